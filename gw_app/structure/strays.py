"""Rows that leave the structure that the others follow."""

import numpy as np

from gw_app.arrays import Floats
from gw_app.structure.mixture import Mixture
from gw_app.structure.study import Study

RARE = 0.01  # a bell with a smaller share of the rows may itself be made of strays


def strangeness(study: Study) -> Floats:
    bells = study.rough_mixture.bells
    usual = bells[bells.weights >= RARE]
    if not len(usual):
        return np.zeros(study.rows.n)
    log_density = Mixture(usual, -np.inf).log_density(study.space.points(study.rows.take(np.arange(study.rows.n))))
    return np.median(log_density) - log_density
