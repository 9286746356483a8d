"""Rows ordered so that each tile fills a small box, which lets a small window skip the far ones.

A skipped row x has at most the weight of its box's nearest point, and lies no farther from the anchor
than its box's farthest corner. Summed over the skipped boxes, that bounds all that they could add to
Σw (1 + |x - anchor|²), and so to each of the weighted sums.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.common.threads import in_runs
from gw_app.estimator.kernels import TILE
from gw_app.estimator.lanes import bits_of, compiled

FEWEST_ROWS = 2**18  # a whole pass over fewer costs less than the reading that follows it
MOST_COLUMNS = 16  # with more, every box spans most of every column
CHUNK = 2**15  # rows handled at once, within the second-level cache
FINEST = 12  # bits per column
DEEPEST = 1000  # powers of two; double precision ends a little further on
SWEEPS = 2  # toward a box's nearest point. The bound holds after any number, and more would barely tighten it


def worth_boxing(n: int, p: int) -> bool:
    return n >= FEWEST_ROWS and p <= MOST_COLUMNS


def box_order(values: Sequence[Floats], typical: Floats) -> Ints:
    """The rows along a Gray-coded Z curve. Its tiles are as tight as a k-d tree's, for one sort."""
    n, p = len(values[0]), len(values)
    depth = min(FINEST, -(-n.bit_length() // p))
    low, high = np.quantile(typical, [0.001, 0.999], axis=0)
    cells_per_unit = 2**depth / np.where(high > low, high - low, 1)
    # A cell's bit flips every lower bit of the key, which keeps successive cells side by side.
    bits = np.arange(2**depth)[:, None] >> np.arange(depth) & 1
    flips = [(2 << np.arange(depth) * p + j) - 1 for j in range(p)]
    codes = [
        np.bitwise_xor.reduce(bits * flip, axis=1).astype(np.uint64) << np.uint64(64 - depth * p) for flip in flips
    ]
    keys, position_bits = np.arange(n, dtype=np.uint64), np.uint64(2 ** n.bit_length() - 1)

    def encode(run: slice) -> None:
        key = np.zeros(run.stop - run.start, np.uint64)
        for j, column in enumerate(values):
            cell = (column[run] - low[j]) * cells_per_unit[j]
            key ^= codes[j].take(cell.clip(0, 2**depth - 1, out=cell).astype(np.intp))
        keys[run] |= key & ~position_bits

    in_runs(encode, n, CHUNK)
    keys.sort()
    keys &= position_bits
    return keys.view(np.int64)


@compiled
def _depths(
    corners: Floats, center: Floats, root: Floats, anchor: Floats, unit: Floats, sweeps: int, out: Ints
) -> None:
    """For each box, a k such that w (1 + |(x - anchor) / unit|²) ≤ 2⁻ᵏ throughout it.

    For any point a, Cauchy and Schwarz give x'Vx ≥ (x'Va)² / a'Va, whose least value over a box is plain.
    """
    r, p = root.shape
    point, mapped = np.empty((p, TILE)), np.empty((r, TILE))
    slope, least, leverage, length = np.empty(TILE), np.empty(TILE), np.empty(TILE), np.empty(TILE)
    for t in range(len(corners)):
        mapped.fill(0.0)
        point.fill(0.0)
        for i in range(TILE):
            least[i], leverage[i], length[i] = 0.0, 1.0, 1e-300
        for sweep in range(sweeps + 2):
            for j in range(p):
                low, high, stiffness, at = corners[t, j], corners[t, p + j], 1e-300, center[j]
                slope.fill(0.0)
                for k in range(r):
                    stiffness += root[k, j] ** 2
                    for i in range(TILE if sweep and root[k, j] else 0):
                        slope[i] += root[k, j] * mapped[k, i]
                if sweep > sweeps:
                    origin, per_unit = anchor[j], 1 / unit[j]
                    for i in range(TILE):
                        least[i] += min(slope[i] * (low[i] - at), slope[i] * (high[i] - at))
                        leverage[i] += (max(high[i] - origin, origin - low[i]) * per_unit) ** 2
                    continue
                for i in range(TILE):
                    moved = min(max(point[j, i] - slope[i] / stiffness, low[i] - at), high[i] - at)
                    slope[i], point[j, i] = moved - point[j, i], moved
                for k in range(r):
                    for i in range(TILE if root[k, j] else 0):
                        mapped[k, i] += root[k, j] * slope[i]
        for k in range(r):
            for i in range(TILE):
                length[i] += mapped[k, i] ** 2
        for i in range(TILE):
            halvings = min(max(least[i], 0.0) / length[i] * least[i] * 0.7213, 4.0 * DEEPEST)
            doublings = (bits_of(leverage[i]) >> 52) - 1022
            out[t * TILE + i] = max(-DEEPEST, min(np.int32(halvings) - doublings, DEEPEST))


@dataclass(frozen=True)
class Reach:
    """How much each tile can matter to one window."""

    depths: Ints

    @cached_property
    def _left_out(self) -> Floats:
        """The bound on all tiles from each depth on."""
        counts = np.bincount(self.depths + DEEPEST, minlength=2 * DEEPEST + 2)
        return np.cumsum(np.ldexp(counts * float(TILE), DEEPEST - np.arange(len(counts)))[::-1])[::-1]

    def cut(self, allowance: float) -> int:
        """The depth from which tiles together add at most `allowance`."""
        return int(np.argmax(self._left_out <= allowance)) - DEEPEST

    def between(self, first: int, stop: int) -> Ints:
        """Nearest first, so that a sample fills with the right rows at once."""
        tiles = np.flatnonzero((self.depths >= first) & (self.depths < stop))
        return tiles[self.depths[tiles].argsort(kind="stable")]


@dataclass(frozen=True)
class Boxes:
    corners: Floats  # each tile's lowest values and then its highest, themselves laid out in tiles
    count: int

    def reach(self, center: Floats, root: Floats, anchor: Floats, unit: Floats) -> Reach:
        depths = np.empty(len(self.corners) * TILE, np.int16)
        sweeps = SWEEPS if np.count_nonzero(root) > len(root) else 0  # an upright window needs none
        _depths(self.corners, np.array(center), np.array(root, order="C"), np.array(anchor), unit, sweeps, depths)
        return Reach(depths[: self.count])

    def meeting(self, origin: Floats, lines: Floats, low: Floats, high: Floats) -> Ints:
        """The tiles that may hold a row with low ≤ lines @ (x - origin) ≤ high."""
        offsets, rising, falling = self.corners - np.tile(origin, 2)[:, None], lines.clip(0), lines.clip(None, 0)
        least, most = np.hstack([rising, falling]) @ offsets, np.hstack([falling, rising]) @ offsets
        return np.flatnonzero(((least <= high[:, None]) & (most >= low[:, None])).all(1).ravel()[: self.count])
