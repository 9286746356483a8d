"""Rows that leave the structure that the others follow."""

from collections.abc import Callable

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.estimator.rows import Rows
from gw_app.mixture.model import Mixture
from gw_app.mixture.study import Study

RARE = 0.01  # a component with a smaller share of the rows may itself be made of strays


def strangeness(study: Study) -> Callable[[Rows], Floats]:
    """The function that gives each row the log of a typical row's density over its own."""
    components, space = study.rough_mixture.components, study.space
    usual = Mixture(components[components.weights >= RARE], -np.inf)
    if not len(usual.components):
        return lambda rows: np.zeros(rows.n)
    typical = np.median(usual.log_density(space.points(study.rows.typical)))
    return lambda rows: rows.each(lambda points: typical - usual.log_density(space.points(points)))
