"""Windows sized by the rows they hold."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from gw_app.errors import InputError
from gw_app.estimator.rows import Rows
from gw_app.estimator.sums import weighted_sums
from gw_app.estimator.window import Window

ROUNDING_FLOOR = 0.7  # narrower than this share of a rounding step, a window sees ridges that are not there
SIZE_RANGE = np.log([1e-6, 1e6])  # in standard deviations


def window_holding(rows: Rows, center: ArrayLike, n_eff: float) -> Window:
    """The window, round in standardized columns, that holds this effective number of rows.

    It holds more where rounding or repeated rows allow no smaller one.
    """
    if not n_eff >= 1:
        raise InputError("A window must hold at least one row: n_eff must be 1 or more.")
    everything = Window(center, np.inf)
    rows.check(everything)
    if n_eff >= rows.n:
        return everything

    def sized(log_size: float) -> Window:
        return Window(center, np.maximum(np.exp(log_size) * rows.scale, ROUNDING_FLOOR * rows.step))

    def excess(log_size: float) -> float:
        return float(np.log(weighted_sums(rows, sized(log_size)).n_eff / n_eff))

    direction = -1.0 if excess(0.0) > 0 else 1.0
    near, far = 0.0, direction
    while excess(far) * direction < 0:
        if not SIZE_RANGE[0] < far < SIZE_RANGE[1]:
            return sized(far)
        near, far = far, far + direction
    return sized(brentq(excess, near, far, xtol=1e-4))
