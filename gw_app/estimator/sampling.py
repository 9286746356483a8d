"""The rows that stand for a window's many: in its standard errors, and in its scatterplot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator.columns import midpoints
from gw_app.estimator.kernels import FAINTEST, TILE
from gw_app.estimator.rows import Rows


class Reservoir:
    """Room for one kernel's draws."""

    def __init__(self, size: int) -> None:
        self.keys, self.drawn = np.empty(2 * size + TILE), np.empty(2 * size + TILE, np.int64)

    def contents(self, count: int, log_unit: float = 0.0) -> tuple[Floats, Ints]:
        kept = self.keys[:count] > FAINTEST
        return np.log(self.keys[:count][kept]) + log_unit, self.drawn[:count][kept]


@dataclass(frozen=True)
class Sample:
    """A priority sample (Duffield, Lund and Thorup): each row is in it with chance min(1, w / threshold).

    Counting a drawn row as max(w, threshold) gives unbiased sums. With few rows, all are drawn.
    """

    keys: Floats  # log(w / uniform variate)
    positions: Ints
    points: Floats
    size: int

    @classmethod
    def of(cls, rows: Rows, draws: Sequence[tuple[Floats, Ints]], size: int) -> Sample:
        keys, positions = (np.concatenate(part) for part in zip(*draws, strict=True))
        best = _best(keys, size)
        return cls(keys[best], positions[best], rows.take(positions[best] - rows.first), size)

    @classmethod
    def merged(cls, parts: Sequence[Sample]) -> Sample:
        keys, size = np.concatenate([part.keys for part in parts]), parts[0].size
        best = _best(keys, size)
        positions, columns = np.concatenate([s.positions for s in parts]), np.hstack([s.points.T for s in parts])
        return cls(keys[best], positions[best], columns.take(best, axis=1).T, size)

    @property
    def log_threshold(self) -> float:
        return float(self.keys.min()) if len(self.keys) > self.size else -np.inf


def _best(keys: Floats, size: int) -> Ints:
    cut = np.partition(keys, -size - 1)[-size - 1] if len(keys) > size else -np.inf
    return np.flatnonzero(keys >= cut)[: size + 1]


def untied(points: Floats, rng: Generator) -> Floats:
    """Tied values are spread evenly between the midpoints to their neighbors, or counts would look like clusters."""
    points = points.copy()
    for column in points.T:
        levels, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        if 1 < len(levels) < len(column):
            edges, tied = midpoints(levels), counts[level] > 1
            column[tied] = rng.uniform(edges[level[tied]], edges[level[tied] + 1])
    return points
