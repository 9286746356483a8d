"""The rows, laid out for the kernels."""

from collections.abc import Callable, Sequence
from copy import copy
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from gw_app.arrays import Floats, Ints, triangle
from gw_app.errors import InputError
from gw_app.estimator import kernels
from gw_app.estimator.columns import Column, dependence
from gw_app.estimator.kernels import TILE
from gw_app.estimator.lanes import aligned
from gw_app.estimator.threads import CORES, in_parallel
from gw_app.estimator.window import Window

Result = TypeVar("Result")

SUMMARY_ROWS = 20_000  # enough for a column's median and scale to 1%
BLOCK_VALUES = 100_000  # less work than this does not pay for waking a thread
FARTHEST = 1e100  # in window widths; squared distances must not overflow


def tiled(values: Sequence[Floats] | Floats) -> Floats:
    """Columns laid out as (tiles, columns, TILE). The last tile is filled with repeats."""
    full, rest = divmod(len(values[0]), TILE)
    tiles = aligned((full + bool(rest)) * len(values) * TILE).reshape(-1, len(values), TILE)
    for j, column in enumerate(values):
        tiles[:full, j] = column[: full * TILE].reshape(full, TILE)
        tiles[full:, j] = column[full * TILE :][np.arange(TILE) % rest] if rest else 0
    return tiles


class Rows:
    """Finite rows with no constant column. Values keep their own units: each pass centers them as it reads."""

    def __init__(self, values: Sequence[Floats], names: Sequence[str]) -> None:
        """`values` holds one array per column."""
        self.n, self.p = len(values[0]), len(values)
        self.tiles = tiled(values)
        spread_out = self.lottery_draw(SUMMARY_ROWS)

        def describe(j: int) -> tuple[Column, list[int]]:
            stored = self.tiles[:, j]
            lows, highs = stored.min(1), stored.max(1)
            low, high = int(lows.argmin()), int(highs.argmax())
            ends = [low * TILE + int(stored[low].argmin()), high * TILE + int(stored[high].argmax())]
            return Column.describe(names[j], values[j][spread_out].astype(float), lows[low], highs[high]), ends

        stored = in_parallel(describe, range(self.p))
        self.columns = tuple(column for column, _ in stored)
        self.names = tuple(names)
        self.median = np.array([column.median for column in self.columns])
        self.scale = np.array([column.scale for column in self.columns])
        self.step = np.array([column.step for column in self.columns])
        self.low = np.array([column.low for column in self.columns])
        self.high = np.array([column.high for column in self.columns])
        # The extreme rows are included, so that a rare indicator does not look constant.
        self.typical = self.take(spread_out)
        telling = np.vstack([self.typical[:: 1 + len(spread_out) // 4000], self.take(np.ravel([e for _, e in stored]))])
        self.free, rebuild = dependence(self.standardize(telling), np.spacing(np.abs(self.median)) / self.scale)
        self.rebuild = rebuild * self.scale[:, None] / self.scale[self.free]

    def subset(self, positions: Ints) -> "Rows":
        """Some of the rows, measured by the columns of all."""
        part = copy(self)
        part.n, part.tiles = len(positions), tiled(self.take(positions).T)
        return part

    def standardize(self, points: Floats) -> Floats:
        return (points - self.median) / self.scale

    def directions_of(self, coordinates: Floats) -> Floats:
        """(p, k): how rows move, on average, per unit of each of k linear coordinates."""
        tame = np.clip(self.standardize(self.typical[:: 1 + len(self.typical) // 5000]), -8, 8)
        spread, lines = np.atleast_2d(np.cov(tame.T)) + 1e-12 * np.eye(self.p), coordinates * self.scale
        return self.scale[:, None] * (spread @ lines.T @ np.linalg.inv(lines @ spread @ lines.T))

    def lottery_draw(self, count: int) -> Ints:
        """About `count` row positions, evenly spread and the same on every call."""
        return np.arange(self.n) if self.n <= count else kernels.lottery_winners(self.n, count / self.n)

    def take(self, positions: Ints) -> Floats:
        return kernels.gather(self.tiles, positions.astype(np.int64, copy=False))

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

    def run(self, kernel: Callable[..., Result], window: Window, anchor: Floats, *arguments: Any) -> list[Result]:
        """One pass: the kernel's results for each block of rows."""
        affine = np.column_stack([window.root, window.root @ (anchor - window.center)])
        if np.count_nonzero(window.root) > self.p:
            affine = triangle(affine)  # a triangle gives the same distances for half the work
        root = np.zeros((len(affine) + len(affine) % 2, self.p + 1))
        root[: len(affine)] = affine
        used = (root[::2, :-1] != 0) | (root[1::2, :-1] != 0)
        spans = np.column_stack([used.argmax(1), self.p - used[:, ::-1].argmax(1)])
        blocks = min(CORES, 1 + self.tiles.size // BLOCK_VALUES)
        bounds = [len(self.tiles) * block // blocks for block in range(blocks + 1)]
        anchor = np.array(anchor)  # read-only arrays would be compiled for separately
        return in_parallel(
            lambda block: kernel(self.tiles, *block, self.n, anchor, root, spans, *arguments), list(pairwise(bounds))
        )

    def squared_distances(self, window: Window) -> Floats:
        """Each row's, from the window's center, in window widths."""
        self.check(window)
        out = np.empty((len(self.tiles), TILE))
        self.run(kernels.block_distances, window, self.anchor(window), out)
        return out.ravel()[: self.n]
