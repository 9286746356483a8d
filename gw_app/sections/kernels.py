"""Compiled sums over Gaussian kernels. Centers and inverse bandwidths are stored as (components, rows)."""

import math

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator.kernels import decay
from gw_app.estimator.lanes import compiled

FOOTPRINT = 4.5  # bandwidths; a kernel's height there is 4e-5 of its top


@compiled
def _softened(exponents: Floats) -> tuple[float, float]:
    """Replace each e by exp(least - e). Returns the least e and the sum."""
    least = 1e300
    for start in range(0, len(exponents), 64):
        part, below = exponents[start : start + 64], 0
        for i in range(len(part)):
            below += part[i] < least
        if below:
            least = float(part.min())
    total = 0.0
    for i in range(len(exponents)):
        exponents[i] = decay(exponents[i] - least)
        total += exponents[i]
    return least, total


@compiled
def leave_one_out(scaled: Floats, queries: Ints, reach: int) -> tuple[Floats, Floats]:
    """One EM step from a shared bandwidth, in whose units `scaled` is.

    Each query shares itself among up to `reach` rows around it, leaving out itself and its copies.
    Returns what each row received, and the squared offsets that came with it.
    """
    d, n = scaled.shape
    size = min(n, reach)
    received, offsets, shares = np.zeros(n), np.zeros((d, n)), np.empty(size)
    for query in queries:
        first = max(0, min(query - size // 2, n - size))
        shares[:] = 0
        for k in range(d):
            values, own = scaled[k, first:], scaled[k, query]
            for i in range(size):
                shares[i] += (values[i] - own) ** 2 / 2
        for i in range(size):
            shares[i] = shares[i] if shares[i] > 1e-18 else 1e300
        least, total = _softened(shares)
        if least == 1e300:
            continue
        tally = received[first:]
        for i in range(size):
            shares[i] /= total
            tally[i] += shares[i]
        for k in range(d):
            values, own, sums = scaled[k, first:], scaled[k, query], offsets[k, first:]
            for i in range(size):
                sums[i] += shares[i] * (values[i] - own) ** 2
    return received, offsets


@compiled
def exponents_at(centers: Floats, sharpness: Floats, point: Floats, components: Ints, out: Floats) -> None:
    """Add to `out` half of each kernel's squared distance from the point, over these components."""
    for k in components:
        for i in range(len(out)):
            out[i] += ((centers[k, i] - point[k]) * sharpness[k, i]) ** 2 / 2


@compiled
def log_sums(centers: Floats, sharpness: Floats, log_volumes: Floats, points: Floats) -> Floats:
    out, exponents, every = np.empty(len(points)), np.empty(len(log_volumes)), np.arange(len(centers))
    for n in range(len(points)):
        for i in range(len(exponents)):
            exponents[i] = log_volumes[i]
        exponents_at(centers, sharpness, points[n], every, exponents)
        least, total = _softened(exponents)
        out[n] = math.log(total) - least
    return out


@compiled
def section(
    centers: Floats,
    sharpness: Floats,
    point: Floats,
    hidden: Ints,
    first: int,
    second: int,
    x: Floats,
    y: Floats,
    start: int,
    stop: int,
) -> tuple[Floats, float]:
    """The sum of kernels start to stop on a grid over two components, with the hidden ones fixed at `point`.

    Components that are neither shown nor hidden are integrated out. Also returns the rows behind it.
    """
    n, centers, sharpness = stop - start, centers[:, start:stop].copy(), sharpness[:, start:stop].copy()
    heights, behind = np.zeros(n), 0.0
    exponents_at(centers, sharpness, point, hidden, heights)
    for i in range(n):
        heights[i] = decay(heights[i])
        behind += heights[i]
    for k in [*hidden, first, second]:
        for i in range(n):
            heights[i] *= sharpness[k, i] / math.sqrt(2 * math.pi)
    faint = 1e-4 * heights.sum() / n  # all such kernels together are a ten-thousandth of the section
    grid, across = np.zeros((len(y), len(x))), np.empty(len(x))
    for i in range(n):
        if heights[i] <= faint:
            continue
        left, right = _covered(x, centers[first, i], sharpness[first, i])
        bottom, top = _covered(y, centers[second, i], sharpness[second, i])
        places, center, sharp = x[left:], centers[first, i], sharpness[first, i]
        for column in range(right - left):
            across[column] = decay(((places[column] - center) * sharp) ** 2 / 2)
        for row in range(bottom, top):
            line, height = (
                grid[row, left:],
                heights[i] * decay(((y[row] - centers[second, i]) * sharpness[second, i]) ** 2 / 2),
            )
            for column in range(right - left):
                line[column] += height * across[column]
    return grid, behind


@compiled
def _covered(places: Floats, center: float, sharpness: float) -> tuple[int, int]:
    step, size = places[1] - places[0], float(len(places))
    middle, reach = (center - places[0]) / step, FOOTPRINT / sharpness / step
    return int(min(max(middle - reach, 0.0), size)), int(min(max(middle + reach + 1, 0.0), size))
