"""Each row's probability of belonging to a feature."""

from dataclasses import dataclass

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.estimator.rows import Rows
from gw_app.mixture.model import Components, Mixture, Patch, Prior
from gw_app.mixture.space import Space, Standardizer

LIKELY = 0.5  # a row is a member above this probability


@dataclass(frozen=True, eq=False)
class Membership:
    """The summed shares of some of a mixture's components."""

    standardizer: Standardizer
    mixture: Mixture
    own: tuple[int, ...]

    def of(self, rows: Floats) -> Floats:
        return self.mixture.shares(self.standardizer.points(rows))[list(self.own)].sum(0).clip(0, 1)

    def of_all(self, rows: Rows) -> Floats:
        return rows.each(self.of)

    @property
    def components(self) -> Components:
        return self.mixture.components[list(self.own)]


def fit_members(space: Space, prior: Prior, rows: Rows, rest: Mixture, start: Components) -> Membership | None:
    """Fit a feature's components to the rows around them, against everything else. None if it dwindles away."""
    points = space.points(rows.take(np.arange(rows.n)), np.random.default_rng(0))
    log_rest = rest.log_density(points)
    near = Mixture(start, -np.inf).log_density(points) > log_rest - 7
    if near.any():
        start = Patch(points[near], log_rest[near], rows.n, prior).fit(start, 40, 0.1)[0]
    if not near.any() or not len(start):
        return None
    first = len(rest.components)
    return Membership(space.standardizer, rest.plus(start), tuple(range(first, first + len(start))))
