"""Windows sized by the rows they hold."""

from functools import cache

import numpy as np
import scipy

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.estimator.rows import Rows
from gw_app.estimator.sums import weighted_sums
from gw_app.estimator.window import Window

ROUNDING_FLOOR = 0.7  # narrower than this share of a rounding step, a window sees ridges that are not there
LOG_SIZES = np.log(np.geomspace(1e-6, 1e6, 81))  # in standard deviations
GUESSING_ROWS, FEWEST_GUESSED = 1000, 10
CLOSE_ENOUGH = 5e-4  # relative to n_eff


def _widths(rows: Rows, log_size: Floats | float) -> Floats:
    return np.maximum(np.multiply.outer(np.exp(log_size), rows.scale), ROUNDING_FLOOR * rows.step)


def _guess(rows: Rows, center: Floats, n_eff: float) -> float:
    """The log size, from a few rows. A window smaller than they can measure is taken to hold level rows."""
    few = rows.typical[:: 1 + len(rows.typical) // GUESSING_ROWS]
    squared = _widths(rows, LOG_SIZES) ** -2 @ np.square(few - center).T
    weights = np.exp(-np.minimum(squared - squared.min(1, keepdims=True), 200) / 2)
    held = np.minimum.accumulate((weights.sum(1) ** 2 / np.square(weights).sum(1))[::-1])[::-1]
    wanted = n_eff * len(few) / rows.n
    measured = max(wanted, min(n_eff, FEWEST_GUESSED))
    log_size = np.interp(np.log(measured), np.log(held), LOG_SIZES) + np.log(wanted / measured) / rows.free.sum()
    return float(np.clip(log_size, *LOG_SIZES[[0, -1]]))


def window_holding(rows: Rows, center: Floats, n_eff: float, roughly: bool = False) -> Window:
    """The window, round in standardized columns, that holds this effective number of rows.

    It holds more where rounding or repeated rows allow no smaller one. `roughly` makes no pass.
    """
    if not n_eff >= 1:
        raise InputError("A window must hold at least one row: n_eff must be 1 or more.")
    everything = Window(center, np.inf)
    rows.check(everything)
    if n_eff >= rows.n:
        return everything

    def sized(log_size: float) -> Window:
        return Window(center, _widths(rows, log_size))

    @cache
    def excess(log_size: float) -> float:
        miss = float(np.log(weighted_sums(rows, sized(log_size)).n_eff / n_eff))
        return miss if abs(miss) > CLOSE_ENOUGH else 0.0

    near = far = _guess(rows, center, n_eff)
    if roughly or not excess(near):
        return sized(near)
    step = -1.3 * excess(near) / int(rows.free.sum())
    while excess(far) * step < 0:
        if not LOG_SIZES[0] < far + step < LOG_SIZES[-1]:
            return sized(LOG_SIZES[0 if step < 0 else -1])
        near, far, step = far, far + step, float(np.clip(3 * step, -2, 2))
    return sized(scipy.optimize.brentq(excess, near, far, xtol=1e-4))


def widened(rows: Rows, window: Window, n_eff: float) -> Window:
    """As far as it takes to hold this many rows, or most of all. It is judged by a sample, and makes no pass."""
    squared = window.squared_distance(rows.typical)
    wanted, squared = min(n_eff / rows.total, 0.85) * len(squared), squared - squared.min()
    for factor in np.geomspace(1, 1e12, 200):
        weights = np.exp(-squared / factor**2 / 2)
        if weights.sum() ** 2 >= wanted * (weights @ weights):
            break
    return window.scaled(factor)
