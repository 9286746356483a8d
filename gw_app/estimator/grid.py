"""Densities on a regular grid."""

from dataclasses import dataclass

import numpy as np

from gw_app.common.arrays import Floats

GRID_SIZE = 128


@dataclass(frozen=True)
class Grid:
    """values[iy, ix] is the density at (x[ix], y[iy]). `rows` is how many rows stand behind it."""

    x: Floats
    y: Floats
    values: Floats
    rows: float


def cell_centers(low: float, high: float, size: int = GRID_SIZE) -> Floats:
    return low + (np.arange(size) + 0.5) * (high - low) / size


def gaussians(at: Floats, centers: Floats, widths: Floats | float) -> Floats:
    """Normal densities, shape (at, centers). A product of two such matrices smooths a whole grid."""
    exponent = np.maximum(-0.5 * ((at[:, None] - centers) / widths) ** 2, -60)  # denormals are slow
    return np.exp(exponent) / (np.sqrt(2 * np.pi) * widths)
