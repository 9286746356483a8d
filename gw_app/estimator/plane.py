"""The rows as seen on a plane: a faded scatter, a slice and a projection, from one pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator import kernels
from gw_app.estimator.grid import GRID_SIZE, Grid, cell_centers, gaussians
from gw_app.estimator.rows import Rows
from gw_app.estimator.sampling import Reservoir, Sample
from gw_app.estimator.sums import SAMPLE_SIZE, PartialSums, Summing, WeightedSums
from gw_app.estimator.window import Window

MARGIN = 16  # cells binned beyond each side, so that rows just outside still count
CELLS = GRID_SIZE + 2 * MARGIN
BLUR_RANGE = (1.5, 5.0)  # in cells: wide enough to hide the binning, and a third of the margin
SMOOTHING = 0.4  # of Scott's rule, which assumes one Gaussian and would blur what users look for
DRAWN_ROWS = 5000


@dataclass(frozen=True)
class Plane:
    """Two directions, the coordinates that measure along them, and the part on show."""

    origin: Floats  # (p,) has coordinates (0, 0)
    directions: Floats  # (2, p) one unit of each coordinate
    coordinates: Floats  # (2, p) with coordinates @ directions.T = I
    box: Floats  # (2, 2) the first and last value on show of each coordinate

    def place(self, points: Floats) -> Floats:
        """Points' positions in the box, from 0 to 1."""
        return ((points - self.origin) @ self.coordinates.T - self.box[:, 0]) / self.span

    @property
    def span(self) -> Floats:
        return self.box[:, 1] - self.box[:, 0]

    def slab(self, window: Window, fade: float) -> Window:
        """Smith's η = exp(-fade · d), d being the squared distance from the plane, in window widths."""
        off_plane = window.root - window.root @ self.directions.T @ self.coordinates
        return Window.from_root(window.center, np.sqrt(2 * fade) * off_plane)


@dataclass(frozen=True)
class PlaneView:
    positions: Ints  # of the rows drawn: on large data, a sample that favors those near the plane
    places: Floats  # (rows drawn, 2), from 0 to 1
    weights: Floats  # η, raised to the sampling threshold where a row stands for others
    slice: Grid
    projection: Grid
    one_row: float  # the height that one row on the plane adds to the slice


def data_box(rows: Rows, coordinates: Floats, including: Floats) -> Floats:
    """The range of each coordinate that shows the rows, far outliers aside, and these points."""
    typical = (rows.typical[:: 1 + len(rows.typical) // 5000] - rows.median) @ coordinates.T
    points = (np.atleast_2d(including) - rows.median) @ coordinates.T
    low, high = np.quantile(typical, [0.005, 0.995], axis=0)
    spread = np.where(high > low, high - low, np.abs(coordinates) @ rows.scale + ~coordinates.any(1))
    low = np.minimum(np.maximum(typical.min(0), low - spread / 2), points.min(0)) - spread / 20
    high = np.maximum(np.minimum(typical.max(0), high + spread / 2), points.max(0)) + spread / 20
    return np.column_stack([low, high])


Binned = tuple[Floats, Sample]


class Binning:
    """The pass for one plane's pictures."""

    def __init__(self, rows: Rows, plane: Plane, slab: Window) -> None:
        rows.check(slab)
        self._plane, self._slab, self._anchor, self._n_rows = plane, slab, rows.anchor(slab), rows.n
        self._slopes = GRID_SIZE * plane.coordinates / plane.span[:, None]
        self._anchor_cell = MARGIN + GRID_SIZE * plane.place(self._anchor)

    def __call__(self, block: Rows) -> Binned:
        to_cell = np.ascontiguousarray(np.column_stack([self._slopes, self._anchor_cell]))

        def work(*start: Any) -> tuple[Floats, tuple[Floats, Ints]]:
            reservoir, bins = Reservoir(DRAWN_ROWS), np.zeros((CELLS**2, 2))
            count = kernels.block_plane(
                *start, block.first, reservoir.keys, reservoir.drawn, to_cell, CELLS, MARGIN, bins
            )
            return bins, reservoir.contents(count)

        low, high = -1 - self._anchor_cell, CELLS + 1 - self._anchor_cell
        in_view = None if block.boxes is None else block.boxes.meeting(self._anchor, self._slopes, low, high)
        bins, draws = zip(*block.run(work, self._slab, self._anchor, in_view), strict=True)
        return reduce(np.add, bins), Sample.of(block, draws, DRAWN_ROWS)

    @staticmethod
    def merged(parts: Sequence[Binned]) -> Binned:
        bins, samples = zip(*parts, strict=True)
        return reduce(np.add, bins), Sample.merged(samples)

    def result(self, found: Binned) -> PlaneView:
        plane, bins, sample = self._plane, found[0].reshape(CELLS, CELLS, 2), found[1]
        log_weights = -self._slab.squared_distance(sample.points) / 2
        weights = np.exp(np.maximum(log_weights, sample.log_threshold))
        slab_rows = weights.sum() ** 2 / max(weights @ np.exp(log_weights), 1e-300)
        section, one_row = _smooth(bins[..., 0], plane, self._n_rows, slab_rows)
        projection, _ = _smooth(bins[..., 1], plane, self._n_rows, float(bins[MARGIN:-MARGIN, MARGIN:-MARGIN, 1].sum()))
        return PlaneView(sample.positions, plane.place(sample.points), weights, section, projection, one_row)


def view_plane(rows: Rows, plane: Plane, slab: Window) -> PlaneView:
    binning = Binning(rows, plane, slab)
    return binning.result(rows.fold(binning, Binning.merged))


def view_and_sum(rows: Rows, plane: Plane, slab: Window, window: Window) -> tuple[PlaneView, WeightedSums]:
    """Both from one reading of each block."""
    binning, summing = Binning(rows, plane, slab), Summing(rows, window, SAMPLE_SIZE)
    binned, summed = rows.fold(
        lambda block: (binning(block), summing(block)),
        lambda parts: (Binning.merged([part[0] for part in parts]), PartialSums.merged([part[1] for part in parts])),
    )
    return binning.result(binned), summing.result(summed)


def _smooth(bins: Floats, plane: Plane, n_rows: int, rows_in_view: float) -> tuple[Grid, float]:
    """The share of all rows per unit area, and one row's height in it."""
    cells = np.arange(len(bins), dtype=float)
    blurs = []
    for margin in (bins.sum(0), bins.sum(1)):
        shares = margin / max(float(margin.sum()), 1e-300)
        deviation = np.sqrt(shares @ (cells - shares @ cells) ** 2)
        blurs.append(np.clip(SMOOTHING * deviation * max(rows_in_view, 1) ** (-1 / 6), *BLUR_RANGE))
    across, up = (gaussians(cells[MARGIN:-MARGIN], cells, blur) for blur in blurs)
    unit = GRID_SIZE**2 / abs(plane.span.prod()) / n_rows
    x, y = (cell_centers(*ends) for ends in plane.box)
    values = up @ np.ascontiguousarray(bins) @ across.T * unit
    return Grid(x, y, values, float(rows_in_view)), float(unit / (2 * np.pi * np.prod(blurs)))
