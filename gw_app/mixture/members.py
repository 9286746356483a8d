"""Each row's probability of belonging to a feature."""

from dataclasses import dataclass

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.estimator.rows import Rows
from gw_app.mixture.model import Components, Mixture, Patch, Prior
from gw_app.mixture.space import Space, Standardizer

Vote = tuple[Mixture, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Membership:
    """The summed shares of some of a mixture's components, averaged over the searches that found the feature."""

    standardizer: Standardizer
    votes: tuple[Vote, ...]

    def of(self, rows: Floats) -> Floats:
        points = self.standardizer.points(rows)
        return np.mean(
            [mixture.shares(points)[list(components)].sum(0) for mixture, components in self.votes], axis=0
        ).clip(0, 1)

    def of_all(self, rows: Rows) -> Floats:
        return rows.each(self.of)

    @property
    def components(self) -> Components:
        mixture, which = self.votes[0]
        return mixture.components[list(which)]


def fit_members(space: Space, prior: Prior, rows: Rows, rest: Mixture, start: Components) -> Membership | None:
    """Fit a feature's components to the rows around them, against everything else. None if it dwindles away."""
    points = space.points(rows.take(np.arange(rows.n)), np.random.default_rng(0))
    log_rest = rest.log_density(points)
    near = Mixture(start, -np.inf).log_density(points) > log_rest - 7
    if near.any():
        start = Patch(points[near], log_rest[near], rows.n, prior).fit(start, 40, 0.1)[0]
    if not near.any() or not len(start):
        return None
    return Membership(
        space.standardizer, ((rest.plus(start), tuple(range(len(rest.components), len(rest.components) + len(start)))),)
    )
