"""Rows that leave the structure that the others follow."""

from collections.abc import Callable

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator.rows import Rows
from gw_app.mixture.model import Mixture
from gw_app.mixture.study import Study

FEWEST_STRAYS = 10
RARE = 0.01  # a component with a smaller share of the rows may itself be made of strays


def stray_count(n: int, most: int) -> int:
    """How many of n rows are listed as strays: one in a hundred."""
    return min(n, most, max(FEWEST_STRAYS, n // 100))


def strangest(study: Study, count: int) -> Ints:
    """The positions of the rows that lie furthest from all structure, strangest last."""
    scores = strangeness(study)(study.rows)
    positions = np.argpartition(scores, -count)[-count:]
    return positions[scores[positions].argsort()]


def strangeness(study: Study) -> Callable[[Rows], Floats]:
    """The function that gives each row the log of a typical row's density over its own."""
    components, space = study.rough_mixture.components, study.space
    usual = Mixture(components[components.weights >= RARE], -np.inf)
    if not len(usual.components):
        return lambda rows: np.zeros(rows.n)
    typical = np.median(usual.log_density(space.points(study.rows.typical)))
    return lambda rows: rows.each(lambda points: typical - usual.log_density(space.points(points)))
