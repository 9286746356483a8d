"""Compiled passes over a block of rows.

Rows are stored in tiles of shape (columns, TILE), so that every inner loop runs over
contiguous values of one column. Each kernel is serial, releases the GIL and returns results
that merge, so any scheduler can hand out the blocks.
"""

import math
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator.lanes import (
    LANES,
    LINE,
    aligned,
    bit_mask,
    compiled,
    float_from_bits,
    fma,
    load,
    prefetch,
    spread,
    store,
)

TILE = 256  # a tile of ten columns stays in the first-level cache
PITCH = TILE + LINE  # in scratch space: columns a power of two apart would evict each other
GROUP = 3  # columns multiplied at once: 9 sums and 6 factors fill 16 vector registers
NEGLIGIBLE = 300.0  # weights below exp(-300) of the heaviest are zero, which avoids denormals
FAINTEST = 1e-140  # no row with a lower sampling key is drawn


@compiled
def decay(x: float) -> float:
    """exp(-x) for x >= 0, to 1e-13, in a form that vectorizes (the C library's does not)."""
    y = min(x, NEGLIGIBLE)
    halvings = np.int32(y * 1.4426950408889634 + 0.5)
    r = halvings * 0.6931471805599453 - y
    tail = 1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800)))))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * tail)))))
    value: float = series * float_from_bits((1023 - np.int64(halvings)) << 52)
    return value if x < NEGLIGIBLE else 0.0


@compiled
def center_tile(tiles: Floats, t: int, anchor: Floats, offsets: Floats) -> None:
    one = spread(1.0)
    for j in range(len(anchor)):
        origin = spread(-anchor[j])
        for i in range(0, TILE, LANES):
            store(offsets, j * PITCH + i, fma(load(tiles, (t * len(anchor) + j) * TILE + i), one, origin))


@compiled
def _map_pair(
    offsets: Floats, affine: Floats, j: int, first: int, stop: int, i: int, tiles: Floats, ahead: int, pace: int
) -> Any:
    """Rows j and j + 1 of an affine map, whose last column is its shift, for four vectors of rows."""
    u0 = u1 = u2 = u3 = spread(affine[j, -1])
    v0 = v1 = v2 = v3 = spread(affine[j + 1, -1])
    for k in range(first, stop):
        prefetch(tiles, ahead + (k - first) * pace)
        a, b, at = spread(affine[j, k]), spread(affine[j + 1, k]), k * PITCH + i
        x0, x1 = load(offsets, at), load(offsets, at + LANES)
        x2, x3 = load(offsets, at + 2 * LANES), load(offsets, at + 3 * LANES)
        u0, u1, u2, u3 = fma(a, x0, u0), fma(a, x1, u1), fma(a, x2, u2), fma(a, x3, u3)
        v0, v1, v2, v3 = fma(b, x0, v0), fma(b, x1, v1), fma(b, x2, v2), fma(b, x3, v3)
    return (u0, u1, u2, u3), (v0, v1, v2, v3)


@compiled
def tile_distances(
    offsets: Floats, root: Floats, spans: Ints, n_rows: int, out: Floats, tiles: Floats, ahead: int, pace: int
) -> int:
    """out = |root(offsets)|², and infinity past `n_rows`.

    Meanwhile it fetches `tiles` from `ahead` on, `pace` values per step, and returns how far it came.
    Fetched in one burst, the next tile would stall the arithmetic.
    """
    for i in range(0, TILE, 4 * LANES):
        s0 = s1 = s2 = s3 = spread(0.0)
        for pair in range(len(spans)):
            u, v = _map_pair(offsets, root, 2 * pair, spans[pair, 0], spans[pair, 1], i, tiles, ahead, pace)
            ahead += (spans[pair, 1] - spans[pair, 0]) * pace
            s0, s1 = fma(u[0], u[0], fma(v[0], v[0], s0)), fma(u[1], u[1], fma(v[1], v[1], s1))
            s2, s3 = fma(u[2], u[2], fma(v[2], v[2], s2)), fma(u[3], u[3], fma(v[3], v[3], s3))
        for n, total in enumerate((s0, s1, s2, s3)):
            store(out, i + n * LANES, total)
    for i in range(n_rows, TILE):
        out[i] = np.inf
    return ahead


@compiled
def _pace(p: int, spans: Ints, other_steps: int) -> int:
    """The pace that spreads the fetching of one tile over the work on another."""
    steps = other_steps + 1
    for pair in range(len(spans)):
        steps += (spans[pair, 1] - spans[pair, 0]) * (TILE // (4 * LANES))
    return min(LINE, p * TILE // steps + 1)


@compiled
def padded(p: int) -> int:
    """Room for p columns and a column of ones, in whole groups."""
    return (p + GROUP) // GROUP * GROUP


@compiled
def add_weighted(values: Floats, roots: Floats, p: int, sums: Floats, tiles: Floats, ahead: int, pace: int) -> None:
    """Add the products of (values, 1), weighted by roots², to `sums`: one sum per lane. Overwrites `values`."""
    size, zero, one = padded(p), spread(0.0), spread(1.0)
    for i in range(0, TILE, LANES):
        factor = load(roots, i)
        for j in range(p):
            store(values, j * PITCH + i, fma(load(values, j * PITCH + i), factor, zero))
        store(values, p * PITCH + i, factor)
    for j in range(0, size, GROUP):
        for k in range(j, size, GROUP):
            s00 = s01 = s02 = s10 = s11 = s12 = s20 = s21 = s22 = spread(0.0)
            for i in range(0, TILE, LANES):
                prefetch(tiles, ahead)
                left, right, ahead = j * PITCH + i, k * PITCH + i, ahead + pace
                a0, a1, a2 = load(values, left), load(values, left + PITCH), load(values, left + 2 * PITCH)
                b0, b1, b2 = a0, a1, a2
                if j < k:  # on the diagonal, symmetry gives these three
                    b0, b1, b2 = load(values, right), load(values, right + PITCH), load(values, right + 2 * PITCH)
                    s10, s20, s21 = fma(a1, b0, s10), fma(a2, b0, s20), fma(a2, b1, s21)
                s00, s01, s02 = fma(a0, b0, s00), fma(a0, b1, s01), fma(a0, b2, s02)
                s11, s12, s22 = fma(a1, b1, s11), fma(a1, b2, s12), fma(a2, b2, s22)
            for n, total in enumerate((s00, s01, s02, s10, s11, s12, s20, s21, s22)):
                at = ((j + n // GROUP) * size + k + n % GROUP) * LANES
                store(sums, at, fma(total, one, load(sums, at)))


@compiled
def products_from(sums: Floats, p: int) -> Floats:
    """The symmetric matrix that `add_weighted` has been summing."""
    products = np.zeros((p + 1, p + 1))
    for j in range(p + 1):
        for k in range(j, p + 1):
            for lane in range(LANES):
                products[j, k] += sums[(j * padded(p) + k) * LANES + lane]
            products[k, j] = products[j, k]
    return products


@compiled
def _least(values: Floats, bound: float) -> float:
    """min(values, bound). Counting vectorizes, and after the first tiles it is nearly always enough."""
    below = 0
    for i in range(TILE):
        below += values[i] < bound
    for i in range(TILE if below else 0):
        bound = min(bound, values[i])
    return bound


@compiled
def uniform(row: int) -> float:
    """A fixed number in (0, 1) for each row position, evenly spread by the golden ratio."""
    return (np.int32((row + 1) * 2654435769 >> 1 & 0x7FFFFFFF) + 0.5) / 2**31


@compiled
def gather(tiles: Floats, positions: Ints, columns: Floats) -> None:
    """Copy the rows at these positions into `columns`."""
    p = len(columns)
    for n in range(len(positions)):
        coming = positions[min(n + 8, len(positions) - 1)]
        for j in range(p):
            prefetch(tiles, (coming // TILE * p + j) * TILE + coming % TILE)
            columns[j, n] = tiles[positions[n] // TILE, j, positions[n] % TILE]


@compiled
def _keep_best(keys: Floats, drawn: Ints, count: int, wanted: int, low: float) -> tuple[int, float]:
    """Drop low keys until not many more than `wanted` remain. Returns their number and the cut."""
    cut, high = low, 2.0**33  # a weight is at most 1, and a uniform variate at least 2⁻³²
    for attempt in range(64):
        cut = 1.9 * low if attempt == 0 else math.sqrt(low) * math.sqrt(high)  # evenly weighted rows need no more
        above = 0
        for i in range(count):
            above += keys[i] > cut
        if above <= wanted:
            high = cut
        elif above > wanted + wanted // 8:
            low = cut
        else:
            break
    else:
        cut = high
    kept = 0
    for i in range(count):
        keys[kept], drawn[kept] = keys[i], drawn[i]
        kept += keys[kept] > cut
    return kept, cut


@compiled
def _draw(
    weights: Floats, first: int, flags: Ints, keys: Floats, drawn: Ints, count: int, cut: float
) -> tuple[int, float]:
    """Priority sampling: remember the rows with the highest weight / uniform variate."""
    for i in range(TILE):
        flags[i] = weights[i] > cut * uniform(first + i)
    for word in range(0, TILE, 64):
        hits = bit_mask(flags, word)
        while hits:
            i, hits = word + trailing_zeros(hits), hits & (hits - 1)
            keys[count], drawn[count] = weights[i] / uniform(first + i), first + i
            count += 1
    if count + TILE >= len(keys):
        return _keep_best(keys, drawn, count, (len(keys) - TILE) // 2, cut)
    return count, cut


@compiled
def block_sums(
    tiles: Floats,
    which: Ints,
    n_rows: int,
    anchor: Floats,
    root: Floats,
    spans: Ints,
    first: int,
    keys: Floats,
    drawn: Ints,
) -> tuple[float, Floats, float, int]:
    """The weighted sums over these tiles, with weights relative to the nearest row's.

    Returns the nearest row's squared distance, the products of (x - anchor, 1) with itself, the sum of
    squared weights, and how many rows were sampled into `keys` and `drawn`. Rows are numbered from `first`.
    """
    p = len(anchor)
    offsets, sums = aligned(padded(p) * PITCH), aligned(padded(p) ** 2 * LANES)
    squared, roots, weights, flags = aligned(TILE), aligned(TILE), aligned(TILE), np.empty(TILE, np.uint8)
    pace = _pace(p, spans, padded(p) * (padded(p) + GROUP) // (2 * GROUP**2) * (TILE // LANES))
    nearest, squares, count, cut = 1e300, 0.0, 0, FAINTEST
    for n, t in enumerate(which):
        center_tile(tiles, t, anchor, offsets)
        ahead = which[min(n + 1, len(which) - 1)] * p * TILE
        ahead = tile_distances(offsets, root, spans, n_rows - t * TILE, squared, tiles, ahead, pace)
        least = _least(squared, nearest)
        if least < nearest:
            shrink = decay((nearest - least) / 2)
            for i in range(len(sums)):
                sums[i] *= shrink
            for i in range(count):
                keys[i] = max(keys[i] * shrink, FAINTEST)
            nearest, squares, cut = least, squares * shrink**2, max(cut * shrink, FAINTEST)
        for i in range(TILE):
            roots[i] = decay((squared[i] - nearest) / 4)
            weights[i] = roots[i] ** 2
            squares += weights[i] ** 2
        add_weighted(offsets, roots, p, sums, tiles, ahead, pace)
        if len(keys) > TILE:
            count, cut = _draw(weights, first + t * TILE, flags, keys, drawn, count, cut)
    return nearest, products_from(sums, p), squares, count


@compiled
def block_distances(
    tiles: Floats, which: Ints, n_rows: int, anchor: Floats, root: Floats, spans: Ints, out: Floats
) -> None:
    """Each row's squared distance in window widths, into out[tile]."""
    p = len(anchor)
    offsets, pace = aligned(p * PITCH), _pace(p, spans, 0)
    for t in which:
        center_tile(tiles, t, anchor, offsets)
        tile_distances(offsets, root, spans, n_rows - t * TILE, out[t], tiles, (t + 1) * p * TILE, pace)


@compiled
def block_plane(
    tiles: Floats,
    which: Ints,
    n_rows: int,
    anchor: Floats,
    root: Floats,
    spans: Ints,
    first: int,
    keys: Floats,
    drawn: Ints,
    to_cell: Floats,
    cells: int,
    margin: int,
    bins: Floats,
) -> int:
    """Add rows to `bins`, of shape (cells², 2): weighted by their distance from a plane, and unweighted.

    Samples them as `block_sums` does, but not in the grid's margin.
    """
    p = len(anchor)
    offsets, xs, ys = aligned(p * PITCH), aligned(TILE), aligned(TILE)
    squared, weights, inner, cell = aligned(TILE), aligned(TILE), aligned(TILE), np.empty(TILE, np.uint32)
    flags, pace = np.empty(TILE, np.uint8), _pace(p, spans, p * TILE // (4 * LANES))
    outside, count, cut = cells * cells, 0, FAINTEST
    for n, t in enumerate(which):
        center_tile(tiles, t, anchor, offsets)
        ahead = which[min(n + 1, len(which) - 1)] * p * TILE
        ahead = tile_distances(offsets, root, spans, n_rows - t * TILE, squared, tiles, ahead, pace)
        for i in range(0, TILE, 4 * LANES):
            u, v = _map_pair(offsets, to_cell, 0, 0, p, i, tiles, ahead, pace)
            ahead += p * pace
            for lane in range(4):
                store(xs, i + lane * LANES, u[lane])
                store(ys, i + lane * LANES, v[lane])
        for i in range(TILE):
            weights[i] = decay(squared[i] / 2)
        for i in range(TILE):
            reach = max(abs(xs[i] - cells / 2), abs(ys[i] - cells / 2))
            cell[i] = np.int32(ys[i]) * cells + np.int32(xs[i]) if reach < cells / 2 else outside
            inner[i] = weights[i] if reach < cells / 2 - margin else 0.0
        for i in range(min(TILE, n_rows - t * TILE)):
            if cell[i] < outside:
                bins[cell[i], 0] += weights[i]
                bins[cell[i], 1] += 1.0
        count, cut = _draw(inner, first + t * TILE, flags, keys, drawn, count, cut)
    return count
