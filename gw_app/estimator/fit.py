"""The paper's local model, f(x) = h exp(-x'Bx/2 + r'x), on axes that no column's units affect.

The paper takes the eigenvectors of B, which turn when a column changes units. Here the axes
solve V z = θ S⁻¹ z. In coordinates y along them the windowed rows have mean 0 and covariance I,
V is diag(θ) and B is diag(1 - θ). Measured in window widths, the paper's λ is 1/θ - 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gw_app.common.arrays import Flags, Floats
from gw_app.estimator.rows import Rows
from gw_app.estimator.sums import WeightedSums

COLLAPSE_LIMIT = 1e-14  # the least variance that double precision can tell from none
IGNORED_BELOW = 1e-22  # θ of a direction that the window does not limit


@dataclass(frozen=True)
class LocalFit:
    """Axes run from the largest θ to the smallest. With r of them, in p columns:"""

    sums: WeightedSums
    theta: Floats  # (r,) the rows' variance over the window's; 0 where the window is unlimited
    directions: Floats  # (p, r) one windowed standard deviation along each axis
    coordinates: Floats  # (p, r) y = (x - mean) @ coordinates
    center: Floats  # (r,) the window's center in y
    log_height: float  # of the windowed density at its mean, as the window's axes see it

    @classmethod
    def of(cls, rows: Rows, sums: WeightedSums, pinned: Flags | None = None) -> LocalFit:
        """Columns that others determine are left out of the model, and so are `pinned` ones."""
        free, rebuild = rows.free, rows.rebuild
        if pinned is not None:
            free, rebuild = free & ~pinned, rebuild[:, ~pinned[free]]
        root = sums.window.root
        unit = np.maximum(sums.magnitude, 1e-9 / (1 / rows.scale + np.linalg.norm(root, axis=0)))[free]
        variances, vectors = np.linalg.eigh(sums.covariance[np.ix_(free, free)] / np.outer(unit, unit))
        spreads = np.sqrt(np.maximum(variances, COLLAPSE_LIMIT))
        sphere = rebuild @ (unit[:, None] * vectors * spreads)
        _, singular, turn = np.linalg.svd(root @ sphere)
        theta = np.zeros(len(spreads))
        theta[: len(singular)] = np.where(singular**2 > IGNORED_BELOW, singular**2, 0)
        ignored = theta == 0
        if ignored.sum() > 1:  # the window does not order these, so take standardized principal components
            spread = np.sqrt(np.square(sphere).sum(1)) if ignored.all() else rows.scale
            loose = sphere @ turn[ignored].T / np.where(spread > 0, spread, 1)[:, None]
            turn[ignored] = np.linalg.svd(loose, full_matrices=False)[2] @ turn[ignored]
        turn *= leading_signs(sphere @ turn.T / rows.scale[:, None])[:, None]
        directions = sphere @ turn.T
        coordinates = np.zeros_like(directions)
        coordinates[free] = (vectors / spreads / unit[:, None]) @ turn.T
        center, off_axes = -sums.shift @ coordinates, 0.0
        if not free.all():  # the center may lie off the rows' subspace: take its nearest point there
            miss = root @ (-sums.shift - directions @ center)
            center = center + miss @ root @ directions / np.where(ignored, np.inf, theta)
            off_axes = np.square(root @ (sums.shift + directions @ center)).sum()
        log_volume = np.log(np.sqrt(2 * np.pi) * spreads * unit).sum()
        log_height = sums.log_weight_sum - np.log(sums.n_rows) - log_volume + off_axes / 2
        return cls(sums, theta, directions, coordinates, center, float(log_height))

    def sphered(self, points: Floats) -> Floats:
        """y for points in the data's units."""
        return (points - self.sums.mean) @ self.coordinates

    def point(self, y: Floats) -> Floats:
        return self.sums.mean + y @ self.directions.T

    def log_density(self, y: Floats) -> Floats:
        """log f̂ at sphered points."""
        return self.log_height + (self.theta * (y - self.center) ** 2 - y**2).sum(-1) / 2

    @cached_property
    def drift(self) -> Floats:
        """The windowed mean's distance from the center along each axis, in window widths."""
        return -np.sqrt(self.theta) * self.center

    @property
    def B(self) -> Floats:
        return (self.coordinates * (1 - self.theta)) @ self.coordinates.T

    @property
    def gradient(self) -> Floats:
        return -self.coordinates @ self.center

    def stationary(self, curved: Flags) -> Floats:
        """In y, the point nearest the center where f̂ is level along the curved axes: μ̂, or a point of a crest."""
        return np.where(curved, -self.theta * self.center / np.where(curved, 1 - self.theta, 1), self.center)

    def log_mass(self) -> float:
        """log ĉ, the fitted Gaussian's share of all rows. It needs θ < 1 on every axis."""
        top = self.log_density(self.stationary(self.theta < 1)) - self.log_height
        share = self.sums.log_weight_sum - np.log(self.sums.n_rows)
        off_axes = self.sums.window.squared_distance(self.point(self.center))
        return float(share + off_axes / 2 + top - np.log1p(-self.theta).sum() / 2)


def leading_signs(vectors: Floats) -> Floats:
    """Per column, the sign that makes its largest entry positive, so that pictures do not flip at random."""
    return np.where(vectors[np.abs(vectors).argmax(0), np.arange(vectors.shape[1])] < 0, -1.0, 1.0)
