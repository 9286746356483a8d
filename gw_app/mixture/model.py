"""Student-t components on a flat background: the model that proposes features and says which rows belong."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.estimator.tiles import tiled
from gw_app.mixture import em

STARTING_TAIL = 30.0
TAME = 4.0  # standard deviations; clipping here keeps outliers from steering a start
CHEAPEST_ROWS = 30  # a smaller component costs no less, or chance alignments of a few rows would pay
BLOCK_ROWS = 16_384


def log_sum(logs: Floats) -> Floats:
    """log Σ exp down the columns. NumPy's and SciPy's own made the scoring of rows a quarter slower."""
    top = logs.max(0)
    return top + np.log(np.exp(np.maximum(logs - top, -100)).sum(0))


@dataclass(frozen=True)
class Prior:
    """What steadies a component's shape."""

    floor: Floats  # (p,) variance added for rounding
    axes: Floats  # (p, p) the principal components, one per row, largest first

    @classmethod
    def of(cls, points: Floats, floor: Floats) -> Self:
        tame = np.clip(points, -TAME, TAME)
        return cls(floor, np.ascontiguousarray(np.linalg.eigh(np.atleast_2d(np.cov(tame.T)))[1].T[::-1]))


@dataclass(frozen=True)
class Components:
    weights: Floats  # (k,) shares of all rows
    centers: Floats  # (k, p)
    shapes: Floats  # (k, p, p) scale matrices
    tails: Floats  # (k,) degrees of freedom

    @classmethod
    def starting(cls, weights: Any, centers: Any, shapes: Any) -> Self:
        return cls(np.array(weights), np.array(centers), np.array(shapes), np.full(len(weights), STARTING_TAIL))

    @classmethod
    def around(cls, groups: Sequence[Floats], total_rows: float, prior: Prior) -> Self:
        """One component for each group of points."""
        centers = [group.mean(0) for group in groups]
        shapes = [
            (group - center).T @ (group - center) / len(group) for group, center in zip(groups, centers, strict=True)
        ]
        for group, shape in zip(groups, shapes, strict=True):
            em.steady(shape, float(len(group)), prior.floor, prior.axes)
        return cls.starting([len(group) / total_rows for group in groups], centers, shapes)

    @property
    def parts(self) -> tuple[Floats, Floats, Floats, Floats]:
        return self.weights, self.centers, self.shapes, self.tails

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(*(part[which] for part in self.parts))

    def __add__(self, other: Self) -> Self:
        return type(self)(*(np.concatenate(pair) for pair in zip(self.parts, other.parts, strict=True)))

    def without(self, which: Any) -> Self:
        return self[np.setdiff1d(np.arange(len(self)), which)]

    def reweighted(self, factor: float) -> Self:
        return type(self)(self.weights * factor, *self.parts[1:])

    @property
    def mass(self) -> float:
        return float(self.weights.sum())

    @property
    def pooled_shape(self) -> Floats:
        return np.tensordot(self.weights / self.mass, self.shapes, 1)

    def merged(self) -> Self:
        """One component that covers them all."""
        center = self.weights @ self.centers / self.mass
        offsets = self.centers - center
        return self.starting(
            [self.mass], [center], [self.pooled_shape + (offsets.T * self.weights / self.mass) @ offsets]
        )

    @cached_property
    def log_sizes(self) -> Floats:
        """The log of each component's geometric mean width."""
        return np.linalg.slogdet(self.shapes)[1] / (2 * self.centers.shape[1])

    def log_densities(self, points: Floats) -> Floats:
        """log(weight × density), shape (components, points)."""
        return em.log_densities(tiled(points.T), *map(np.ascontiguousarray, self.parts))[:, : len(points)]

    def cost(self, total_rows: float) -> float:
        """The log likelihood that these components must earn. Less than BIC asks, since their shapes are steadied."""
        p = self.centers.shape[1]
        return float(
            (
                (p + 1) * (p + 2) / 6 * np.log(np.maximum(self.weights * total_rows, CHEAPEST_ROWS))
                + np.log(total_rows)
            ).sum()
        )


@dataclass(frozen=True)
class Mixture:
    components: Components
    log_flat: float  # the background's density, were it to hold every row

    @property
    def background(self) -> float:
        return max(1 - self.components.mass, em.LEAST_REST)

    def log_parts(self, points: Floats) -> Floats:
        """Each component's log(weight × density), then the background's."""
        flat = np.full(len(points), self.log_flat + np.log(self.background))
        return np.vstack([self.components.log_densities(points), flat])

    def log_density(self, points: Floats) -> Floats:
        blocks = range(0, len(points), BLOCK_ROWS)
        return np.concatenate([log_sum(self.log_parts(points[at : at + BLOCK_ROWS])) for at in blocks])

    def shares(self, points: Floats) -> Floats:
        """Each point's probability of coming from each component, then from the background."""
        parts = self.log_parts(points)
        parts = np.exp(np.maximum(parts - parts.max(0), -100))
        return parts / parts.sum(0)

    def without(self, which: Any) -> Self:
        """The density of everything else."""
        return type(self)(
            self.components.without(which).reweighted(1 / (self.components.without(which).mass + self.background)),
            self.log_flat,
        )

    def plus(self, components: Components) -> Self:
        """With these components last, and the rest scaled down to make room."""
        return type(self)(
            self.components.reweighted(max(1 - components.mass, em.LEAST_REST)) + components, self.log_flat
        )


class Patch:
    """Some rows with a fixed density over them, on which a few components can be tried cheaply."""

    def __init__(self, points: Floats, log_rest: Floats | float, total_rows: float, prior: Prior) -> None:
        self._tiles, self._n = tiled(points.T), len(points)
        self._log_rest = np.zeros(self._tiles.size // points.shape[1])
        self._log_rest[: len(points)] = log_rest
        self._total_rows, self._prior = float(total_rows), prior

    def fit(self, components: Components, steps: int, tolerance: float = 0.3) -> tuple[Components, float]:
        """The improved components, and their log likelihood less their cost."""
        fitted = Components(*(np.array(part, float, order="C") for part in components.parts))
        likelihood = em.refine(
            self._tiles,
            self._n,
            self._total_rows,
            self._log_rest,
            self._prior.floor,
            self._prior.axes,
            *fitted.parts,
            steps,
            tolerance,
        )
        fitted = fitted[fitted.weights > 0]
        return fitted, likelihood - fitted.cost(self._total_rows)
