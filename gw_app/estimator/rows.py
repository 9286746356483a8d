"""The rows, laid out for the kernels."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import numpy as np

from gw_app.common.arrays import Floats, Ints, triangle
from gw_app.common.errors import InputError
from gw_app.common.threads import CORES, in_parallel, in_runs
from gw_app.estimator import kernels
from gw_app.estimator.boxes import Boxes, box_order, worth_boxing
from gw_app.estimator.columns import Column, dependence
from gw_app.estimator.kernels import TILE
from gw_app.estimator.tiles import Columns, tiled, tiled_in_parts
from gw_app.estimator.window import Window

SUMMARY_ROWS = 20_000  # enough for a column's median and scale to 1%
THREAD_VALUES = 100_000  # less work than this does not pay for waking a thread
RUN_ROWS, LONG_RUN = 2**14, 2**17  # rows handled at once: with all their columns, or one number each
FARTHEST = 1e100  # in window widths; squared distances must not overflow


class Rows:
    """Finite rows. Values keep their own units: each pass centers them as it reads."""

    first = 0  # the number of its first row, where it is one block of many
    passes: Callable[..., Any] | None = None  # where the rows are in blocks: makes a pass over them

    def __init__(self, values: Sequence[Floats], names: Sequence[str], scales: Sequence[float] | None = None) -> None:
        """`values` holds one array per column. Many rows are reordered: `order` says where each came from.

        A column that is constant takes its scale from `scales`.
        """
        self.n, self.p, self.names = len(values[0]), len(values), tuple(names)
        self.total = self.n  # the rows that these stand for
        spread_out = self.stratified_sample(SUMMARY_ROWS)
        self.typical = np.array([column[spread_out] for column in values], float).T
        self.order = order = box_order(values, self.typical) if worth_boxing(self.n, self.p) else None
        self.tiles, corners = tiled_in_parts(
            self.n, self.p, lambda part: [column[part if order is None else order[part]] for column in values]
        )
        self.boxes = None if order is None else Boxes(tiled(corners.T), len(corners))
        lows, highs = corners[:, : self.p], corners[:, self.p :]
        self.low, self.high = lows.min(0), highs.max(0)
        self.columns = tuple(
            map(Column.describe, names, self.typical.T, self.low, self.high, scales or [1] * self.p, strict=True)
        )
        self.median = np.array([column.median for column in self.columns])
        self.scale = np.array([column.scale for column in self.columns])
        self.step = np.array([column.step for column in self.columns])
        # The extreme rows are included, so that a rare indicator does not look constant.
        extremes = [self.tiles[t, :, self.tiles[t, j].argmin()] for j, t in enumerate(lows.argmin(0))]
        extremes += [self.tiles[t, :, self.tiles[t, j].argmax()] for j, t in enumerate(highs.argmax(0))]
        telling = np.vstack([self.typical[:: 1 + len(spread_out) // 4000], extremes])
        self.free, rebuild = dependence(self.standardize(telling), np.spacing(np.abs(self.median)) / self.scale)
        self.rebuild = rebuild * self.scale[:, None] / self.scale[self.free]

    def like(self, values: Columns, first: int = 0) -> Rows:
        """Other rows, measured by the columns of these."""
        other = copy(self)
        other.n, other.tiles, other.first, other.order, other.boxes = len(values[0]), tiled(values), first, None, None
        return other

    def without_values(self) -> Rows:
        """Only what is known of the columns, which is light enough to send to another machine."""
        bare = self.like(np.empty((self.p, 0)))
        bare.typical = self.typical[:0].copy()
        return bare

    def in_blocks(self, n: int, low: Floats, high: Floats, fold: Callable[..., Any]) -> Rows:
        """The rows that these were sampled from, which only `fold` reaches."""
        whole = self.like(np.empty((self.p, 0)))
        whole.n, whole.total, whole.low, whole.high, whole.passes = n, n, low, high, fold
        return whole

    def subset(self, positions: Ints) -> Rows:
        part = self.like(np.empty((self.p, 0)))
        part.n = len(positions)
        part.tiles, corners = tiled_in_parts(part.n, self.p, lambda some: self.take(positions[some]).T)
        if self.boxes is not None and worth_boxing(part.n, self.p):
            part.boxes = Boxes(tiled(corners.T), len(corners))
        return part

    def fold[Result](self, work: Callable[[Rows], Result], merge: Callable[[list[Result]], Result]) -> Result:
        """The merged results of `work` on each block. Rows in memory are one block."""
        return work(self) if self.passes is None else self.passes(work, merge)

    def standardize(self, points: Floats) -> Floats:
        offsets = points - self.median
        offsets /= self.scale
        return offsets

    def directions_of(self, coordinates: Floats) -> Floats:
        """(p, k): how rows move, on average, per unit of each of k linear coordinates."""
        tame = np.clip(self.standardize(self.typical[:: 1 + len(self.typical) // 5000]), -8, 8)
        spread, lines = np.atleast_2d(np.cov(tame.T)) + 1e-12 * np.eye(self.p), coordinates * self.scale
        return self.scale[:, None] * (spread @ lines.T @ np.linalg.inv(lines @ spread @ lines.T))

    def stratified_sample(self, count: int) -> Ints:
        """Up to `count` row positions, evenly spread and the same on every call."""
        return np.arange(self.n) if self.n <= count else _evenly_drawn(self.n, count)

    def take(self, positions: Ints) -> Floats:
        """Shape (positions, columns)."""
        columns = np.empty((self.p, len(positions)))
        kernels.gather(self.tiles, np.ascontiguousarray(positions, np.int64), columns)
        return columns.T

    def each(self, score: Callable[[Floats], Floats]) -> Floats:
        """A number for every row, worked out a few thousand at a time."""
        out = np.empty(self.n)

        def fill(run: slice) -> None:
            out[run] = score(self.take(np.arange(run.start, run.stop)))

        in_runs(fill, self.n, RUN_ROWS)
        return out

    def check(self, window: Window) -> None:
        if len(window.center) != self.p:
            raise InputError(f"The window has {len(window.center)} columns, but the data has {self.p} in use.")
        reach = np.maximum(np.abs(self.low - window.center), np.abs(self.high - window.center))
        with np.errstate(over="ignore"):
            if (np.abs(window.root) @ reach > FARTHEST).any():
                raise InputError("The window is too narrow, or too far from the rows, to compute with.")

    def anchor(self, window: Window) -> Floats:
        """Roughly where the windowed mean will be. Sums taken about this point lose no digits."""
        _, strength, directions = np.linalg.svd(window.root * self.scale, full_matrices=False)
        pull = strength**2 / (1 + strength**2) * (directions @ self.standardize(window.center))
        return self.median + self.scale * (pull @ directions)

    def run[Result](
        self, work: Callable[..., Result], window: Window, anchor: Floats, which: Ints | None = None
    ) -> list[Result]:
        """One pass over these tiles, or all. On each thread, `work` gets every kernel's first arguments."""
        affine = np.column_stack([window.root, window.root @ (anchor - window.center)])
        if np.count_nonzero(window.root) > self.p:
            affine = triangle(affine)  # a triangle gives the same distances for half the work
        root = np.zeros((len(affine) + len(affine) % 2, self.p + 1))
        root[: len(affine)] = affine
        used = (root[::2, :-1] != 0) | (root[1::2, :-1] != 0)
        spans = np.column_stack([used.argmax(1), self.p - used[:, ::-1].argmax(1)])
        which = np.arange(len(self.tiles)) if which is None else which
        threads = min(CORES, 1 + len(which) * self.p * TILE // THREAD_VALUES)
        shares = [which[k::threads].copy() for k in range(threads)]
        anchor = np.array(anchor)  # read-only arrays would be compiled for separately
        return in_parallel(lambda share: work(self.tiles, share, self.n, anchor, root, spans), shares)

    def squared_distances(self, window: Window) -> Floats:
        """Each row's, from the window's center, in window widths."""
        self.check(window)
        out = np.empty((len(self.tiles), TILE))
        self.run(lambda *start: kernels.block_distances(*start, out), window, self.anchor(window))
        return out.ravel()[: self.n]

    def weights(self, window: Window) -> Floats:
        values = self.squared_distances(window)
        in_runs(lambda run: np.exp(np.multiply(values[run], -0.5, out=values[run]), out=values[run]), self.n, LONG_RUN)
        return values


def _evenly_drawn(n: int, count: int) -> Ints:
    """One from each of `count` runs, at a random place in it, so that no rhythm in the rows can match."""
    ends = np.arange(count + 1) * n // count
    return np.random.default_rng(0).integers(ends[:-1], ends[1:])
