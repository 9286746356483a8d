"""The coordinates in which mixtures are fitted: independent columns, standardized, with pile-ups spread out."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.random import Generator

from gw_app.common.arrays import Flags, Floats
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window

FARTHEST = 1e4  # standard deviations; wilder values would only cost digits
LEAST_VARIANCE = 1e-12  # a component may be as flat as the digits in a file allow


@dataclass(frozen=True)
class Standardizer:
    """The way from the data's units into a space: all that a stored feature needs of it."""

    names: tuple[str, ...]
    median: Floats
    scale: Floats
    free: Flags
    piles: tuple[tuple[int, float, float], ...]  # a coordinate, its limit, and the signed spread of the tail beyond

    def place(self, points: Floats) -> Floats:
        standardized = points - self.median
        standardized /= self.scale
        return standardized if self.free.all() else standardized[..., self.free]

    def points(self, rows: Floats, rng: Generator | None = None) -> Floats:
        """Rows in this space. Piled-up values are drawn from their tail, or without `rng` put at its mean."""
        points = self.place(rows)
        points.clip(-FARTHEST, FARTHEST, out=points)
        for k, limit, spread in self.piles:
            piled = points[:, k] == limit
            points[piled, k] += spread * (
                np.sqrt(2 / np.pi) if rng is None else np.abs(rng.standard_normal(piled.sum()))
            )
        return points


class Space:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows.without_values()
        self.p = int(rows.free.sum())
        self._lift = rows.rebuild * rows.scale[rows.free]
        piles = [
            (k, (limit - column.median) / column.scale, tail)
            for k, column in enumerate(compress(rows.columns, rows.free))
            for limit, tail in zip(column.piles, column.tails, strict=True)
        ]
        self.standardizer = Standardizer(rows.names, rows.median, rows.scale, rows.free, tuple(piles))
        self._origin = rows.typical[0] - self._lift @ self.place(rows.typical[0])
        self.floor = np.array(
            [_rounding_variance(column) for column in self.points(rows.typical, np.random.default_rng(0)).T]
        )

    def place(self, points: Floats) -> Floats:
        return self.standardizer.place(points)

    def points(self, rows: Floats, rng: Generator | None = None) -> Floats:
        return self.standardizer.points(rows, rng)

    def to_data(self, points: Floats) -> Floats:
        return np.clip(self._origin + points @ self._lift.T, self.rows.low, self.rows.high)

    def shape_to_data(self, shape: Floats) -> Floats:
        return self._lift @ shape @ self._lift.T

    def shape_of(self, covariance: Floats) -> Floats:
        free, scale = self.rows.free, self.rows.scale[self.rows.free]
        return covariance[np.ix_(free, free)] / np.outer(scale, scale) + np.diag(self.floor)

    def window(self, center: Floats, shape: Floats) -> Window:
        """The window, in the data's units, shaped like a Gaussian of this space. It ignores dependent columns."""
        root = np.zeros((self.p, self.rows.p))
        root[:, self.rows.free] = Window.from_covariance(center, shape).root / self.rows.scale[self.rows.free]
        return Window.from_root(self.to_data(center), root)

    def log_density_to_data(self, log_density: float) -> float:
        return log_density - float(np.log(self.rows.scale[self.rows.free]).sum())


def _rounding_variance(values: Floats) -> float:
    """(step / 2)², with the step that would give a component this many ties."""
    counts = np.unique(values, return_counts=True)[1]
    tie_chance = counts @ (counts - 1) / max(1, len(values) * (len(values) - 1))
    step = 4.4 * tie_chance * np.minimum(np.abs(values), 5).mean()
    return float(np.maximum((step / 2) ** 2, LEAST_VARIANCE))
