"""The natural next window after a reading."""

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.estimator.reading import Reading
from gw_app.estimator.rows import Rows
from gw_app.estimator.sizing import ROUNDING_FLOOR
from gw_app.estimator.window import Window

FITTED_WIDTH = 2.0  # in the feature's own standard deviations: it sees the shape and masks the neighbors
FITTED_CHANGE = (0.1, 1.5)  # one fit narrows or widens an axis no more than this


def next_center(reading: Reading) -> Floats:
    """The feature's center or crest, or failing that the middle of the rows in view."""
    return reading.mean if reading.location is None else reading.location


def fitted_window(reading: Reading, rows: Rows) -> Window:
    """A window shaped like the rows in view. Along axes where they run on, it keeps its width."""
    fit = reading.shape.fit
    if reading.too_few:
        raise InputError("The window holds too few rows to fit a shape to. Widen it first.")
    if not fit.theta.any():
        shape = FITTED_WIDTH**2 * fit.sums.covariance + np.diag(
            (1e-3 * rows.scale) ** 2 + (ROUNDING_FLOOR * rows.step) ** 2
        )
        return Window.from_covariance(reading.mean, shape)
    thin = np.array([axis.verdict == "concentrated" for axis in reading.axes]) & (fit.theta > 0)
    theta, root = fit.theta[thin], reading.window.root
    change = np.clip(FITTED_WIDTH * np.sqrt(theta / (1 - theta)), *FITTED_CHANGE)
    axes = root @ fit.directions[:, thin] / np.sqrt(theta)
    return Window.from_root(next_center(reading), root + (axes * (1 / change - 1)) @ axes.T @ root)
