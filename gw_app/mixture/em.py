"""Compiled expectation-maximization for Student-t components on top of a fixed density."""

import math

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator.kernels import (
    PITCH,
    TILE,
    add_weighted,
    center_tile,
    decay,
    padded,
    products_from,
    tile_distances,
)
from gw_app.estimator.lanes import LANES, aligned, bits_of, compiled, float_from_bits

HEAVIEST_TAIL, LIGHTEST_TAIL = 3.0, 200.0  # degrees of freedom
FEWEST_ROWS = 4.0  # a component with fewer is dropped
LEAST_REST = 1e-7  # the fixed density's weight stays above this, so that it can recover


@compiled
def _log(x: float) -> float:
    """log(x) for x >= 1, to 1e-12, in a form that vectorizes."""
    doublings = (bits_of(x * math.sqrt(2)) >> 52) - 1023
    mantissa = float_from_bits(bits_of(x) - (doublings << 52))
    s = (mantissa - 1) / (mantissa + 1)
    q = s * s
    series = 1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * (1 / 11 + q / 13)))))
    return np.int32(doublings) * 0.6931471805599453 + 2 * s * series


@compiled
def _polygammas(x: float) -> tuple[float, float]:
    """Digamma and trigamma."""
    first = second = 0.0
    while x < 12:
        first, second, x = first - 1 / x, second + 1 / x**2, x + 1
    q = 1 / x**2
    first += math.log(x) - 0.5 / x - q * (1 / 12 - q * (1 / 120 - q / 252))
    return first, second + (1 + 0.5 / x + q * (1 / 6 - q * (1 / 30 - q / 42))) / x


@compiled
def _prepare(weights: Floats, shapes: Floats, tails: Floats) -> tuple[Floats, Ints, Floats]:
    """Each component's inverse Cholesky factor as the kernels want it, and its weighted log height."""
    count, p = len(shapes), shapes.shape[1]
    pairs = (p + 1) // 2
    roots, heights, lower = np.zeros((count, 2 * pairs, p + 1)), np.empty(count), np.zeros((p, p))
    spans = np.zeros((pairs, 2), np.int64)
    for pair in range(pairs):
        spans[pair, 1] = min(2 * pair + 2, p)
    for k in range(count):
        nu = tails[k]
        heights[k] = math.log(max(weights[k], 1e-300)) + math.lgamma((nu + p) / 2) - math.lgamma(nu / 2)
        for i in range(p):
            for j in range(i + 1):
                rest = shapes[k, i, j]
                for m in range(j):
                    rest -= lower[i, m] * lower[j, m]
                lower[i, j] = rest / lower[j, j] if j < i else math.sqrt(max(rest, 1e-14 * shapes[k, i, i]))
            heights[k] -= math.log(lower[i, i] * math.sqrt(math.pi * nu))
            roots[k, i, i] = 1.0
            for m in range(i):
                for j in range(m + 1):
                    roots[k, i, j] -= lower[i, m] * roots[k, m, j]
            for j in range(i + 1):
                roots[k, i, j] /= lower[i, i]
    return roots, spans, heights


@compiled
def log_densities(tiles: Floats, weights: Floats, centers: Floats, shapes: Floats, tails: Floats) -> Floats:
    """log(weight × density) of each component at each row, shape (components, rows and padding)."""
    count, p = centers.shape
    roots, spans, heights = _prepare(weights, shapes, tails)
    out, offsets, squared = np.empty((count, len(tiles), TILE)), aligned(p * PITCH), aligned(TILE)
    for t in range(len(tiles)):
        for k in range(count):
            center_tile(tiles, t, centers[k], offsets)
            tile_distances(offsets, roots[k], spans, TILE, squared, tiles, 0, 0)
            height, power, inverse, line = heights[k], (tails[k] + p) / 2, 1 / tails[k], out[k, t]
            for i in range(TILE):
                line[i] = height - power * _log(1 + squared[i] * inverse)
    return out.reshape(count, len(tiles) * TILE)


@compiled
def _expect(
    tiles: Floats,
    n: int,
    log_rest: Floats,
    rest: float,
    weights: Floats,
    centers: Floats,
    shapes: Floats,
    tails: Floats,
) -> tuple[float, Floats, Floats]:
    """The log likelihood; per component, the sums for `add_weighted`; and its rows and their Σ log(1 + d²/ν)."""
    count, p = centers.shape
    roots, spans, heights = _prepare(weights, shapes, tails)
    size = padded(p) ** 2 * LANES
    offsets, sums, tallies = aligned(padded(p) * PITCH), aligned(count * size), np.zeros((count, 2))
    stretch, logs, shares = np.empty((count, TILE)), np.empty((count, TILE)), np.empty((count, TILE))
    top, total, factors = aligned(TILE), aligned(TILE), aligned(TILE)
    likelihood, log_weight = 0.0, math.log(rest)
    for t in range(len(tiles)):
        rows, fixed = min(TILE, n - t * TILE), log_rest[t * TILE :]
        for i in range(TILE):
            top[i] = fixed[i] + log_weight
        for k in range(count):
            center_tile(tiles, t, centers[k], offsets)
            tile_distances(offsets, roots[k], spans, TILE, stretch[k], tiles, 0, 0)
            height, power, inverse = heights[k], (tails[k] + p) / 2, 1 / tails[k]
            for i in range(TILE):
                stretch[k, i] = 1 + stretch[k, i] * inverse
                logs[k, i] = _log(stretch[k, i])
                top[i] = max(top[i], height - power * logs[k, i])
        for i in range(TILE):
            total[i] = decay(max(0.0, top[i] - fixed[i] - log_weight))
        for k in range(count):
            height, power = heights[k], (tails[k] + p) / 2
            for i in range(TILE):
                shares[k, i] = decay(max(0.0, top[i] - height + power * logs[k, i]))
                total[i] += shares[k, i]
        for i in range(TILE):
            likelihood += top[i] + _log(max(total[i], 1.0)) if i < rows else 0.0
            total[i] = 1 / total[i] if i < rows else 0.0
        for k in range(count):
            held, spread, gain = 0.0, 0.0, 1 + p / tails[k]
            for i in range(TILE):
                share = shares[k, i] * total[i]
                held, spread = held + share, spread + share * logs[k, i]
                factors[i] = math.sqrt(share * gain / stretch[k, i])
            tallies[k, 0], tallies[k, 1] = tallies[k, 0] + held, tallies[k, 1] + spread
            if held > 1e-6:
                center_tile(tiles, t, centers[k], offsets)
                add_weighted(offsets, factors, p, sums[k * size :], tiles, 0, 0)
    return likelihood, sums.reshape(count, size), tallies


@compiled
def _next_tail(nu: float, p: int, mean_log: float, mean_weight: float) -> float:
    """One Fisher scoring step in 1/ν. The usual EM step for ν crawls."""
    (di_sum, tri_sum), (di, tri) = _polygammas((nu + p) / 2), _polygammas(nu / 2)
    score = (di_sum - di - mean_log + 1 - mean_weight) / 2
    information = (tri - tri_sum) / 4 - p * (nu + p + 4) / (2 * nu * (nu + p) * (nu + p + 2))
    step = min(0.05, max(-0.05, score / (information * nu**2)))
    return 1 / min(1 / HEAVIEST_TAIL, max(1 / LIGHTEST_TAIL, 1 / nu - step))


@compiled
def steady(shape: Floats, rows: float, floor: Floats, axes: Floats) -> None:
    """Few rows cannot support a tilt, so turn the shape toward the data's own axes. Then allow for rounding."""
    p = len(shape)
    doubt, variances = math.exp(-rows / (2 * p)), np.zeros(p)
    if doubt > 1e-14:
        for m in range(p):
            for i in range(p):
                for j in range(p):
                    variances[m] += axes[m, i] * shape[i, j] * axes[m, j]
        for i in range(p):
            for j in range(p):
                shape[i, j] *= 1 - doubt
            for m in range(p):
                for j in range(p):
                    shape[i, j] += doubt * variances[m] * axes[m, i] * axes[m, j]
    for i in range(p):
        shape[i, i] = max(shape[i, i], 0.0) + floor[i]


@compiled
def refine(
    tiles: Floats,
    n: int,
    total_rows: float,
    log_rest: Floats,
    floor: Floats,
    axes: Floats,
    weights: Floats,
    centers: Floats,
    shapes: Floats,
    tails: Floats,
    steps: int,
    tolerance: float,
) -> float:
    """Improve the components in place, and return the log likelihood. A dropped component gets weight 0.

    The components share the rows with a fixed density, which also owns the rows that are not among these n.
    """
    count, p = centers.shape
    likelihood = -np.inf
    for step in range(steps + 1):
        rest = max(1 - float(weights.sum()), LEAST_REST)
        latest, sums, tallies = _expect(tiles, n, log_rest, rest, weights, centers, shapes, tails)
        latest += (total_rows - n) * math.log(rest)
        if step == steps or (step > 2 and abs(latest - likelihood) < tolerance):
            return latest
        likelihood = latest
        for k in range(count):
            rows, products = tallies[k, 0], products_from(sums[k], p)
            weights[k] = rows / total_rows if rows >= FEWEST_ROWS else 0.0
            if rows < FEWEST_ROWS:
                continue
            weight = products[p, p]
            for i in range(p):
                centers[k, i] += products[i, p] / weight
                for j in range(p):
                    shapes[k, i, j] = (products[i, j] - products[i, p] * products[j, p] / weight) / weight
            steady(shapes[k], rows, floor, axes)
            tails[k] = _next_tail(tails[k], p, tallies[k, 1] / rows, weight / rows)
    return likelihood
