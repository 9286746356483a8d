"""Principal components of standardized columns, three ways."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.common.errors import InputError
from gw_app.estimator.fit import leading_signs
from gw_app.estimator.rows import Rows
from gw_app.estimator.sums import weighted_sums
from gw_app.estimator.window import Window

Way = Literal["global", "pooled", "class"]
TARGET_SHARE = 0.8
NEGLIGIBLE = 0.5  # of an equal share of a class's variance


@dataclass(frozen=True)
class Basis:
    """scores = (x - mean) / scale @ axes."""

    mean: Floats
    scale: Floats
    axes: Floats  # (p, k), the loadings
    variances: Floats  # (k,)
    total_variance: float  # of all p components

    @classmethod
    def of(cls, mean: Floats, scale: Floats, covariance: Floats) -> Basis:
        variances, axes = np.linalg.eigh(covariance)
        return cls(
            mean,
            scale,
            (axes * leading_signs(axes))[:, ::-1],
            np.maximum(variances[::-1], 0),
            float(np.trace(covariance)),
        )

    def leading(self, count: int) -> Basis:
        """Up to `count` components, of those along which the rows vary at all."""
        count = min(count, int((self.variances > 1e-10 * self.variances[0]).sum()))
        return Basis(self.mean, self.scale, self.axes[:, :count], self.variances[:count], self.total_variance)

    def scores(self, points: Floats) -> Floats:
        return (points - self.mean) @ (self.axes / self.scale[:, None])

    def point(self, scores: Floats) -> Floats:
        return self.mean + scores @ self.axes.T * self.scale


@dataclass(frozen=True)
class Components:
    overall: Basis
    pooled: Basis  # of the covariance within classes
    classes: dict[str, Basis]
    explained: dict[Way, Floats]  # the Pareto curves: cumulative share of a class's variance, averaged over classes
    negligible: float  # the share of a class's own components with under half an equal share of its variance

    def needed(self, way: Way, share: float = TARGET_SHARE) -> int:
        """The number of components that reach this share."""
        if way not in self.explained:
            raise InputError(f"Components come in these ways: {', '.join(self.explained)}.")
        return int(np.searchsorted(self.explained[way], share - 1e-12)) + 1


def find_components(rows: Rows, codes: Ints | None, names: Sequence[str]) -> Components:
    """Without `codes` the rows are one class. A class whose rows are all alike has no components."""

    def moments(part: Rows) -> tuple[Floats, Floats]:
        sums = weighted_sums(part, Window(rows.median, np.inf))
        return sums.mean, sums.covariance

    mean, total = moments(rows)
    scale = np.where(rows.low < rows.high, np.sqrt(np.abs(np.diag(total))), rows.scale)
    unit = np.outer(scale, scale)
    found = {}
    for k, name in enumerate(names):
        part = rows if codes is None else rows.subset(np.flatnonzero(codes == k))
        center, covariance = moments(part)
        if np.trace(covariance / unit) > 1e-12:
            found[name] = (part.n, center, covariance / unit)
    found = found or {"all rows": (rows.n, mean, total / unit)}
    within = np.average(
        [covariance for _, _, covariance in found.values()], axis=0, weights=[n for n, _, _ in found.values()]
    )
    overall, pooled = Basis.of(mean, scale, total / unit), Basis.of(mean, scale, within)
    classes = {name: Basis.of(center, scale, covariance) for name, (_, center, covariance) in found.items()}

    def curve(bases: Sequence[Basis]) -> Floats:
        variances = [
            (basis.axes * (covariance @ basis.axes)).sum(0)
            for basis, (_, _, covariance) in zip(bases, found.values(), strict=True)
        ]
        return np.mean([np.cumsum(along) / along.sum() for along in variances], axis=0)

    return Components(
        overall,
        pooled,
        classes,
        {
            "global": curve([overall] * len(found)),
            "pooled": curve([pooled] * len(found)),
            "class": curve(list(classes.values())),
        },
        float(np.mean([basis.variances < NEGLIGIBLE * basis.variances.mean() for basis in classes.values()])),
    )
