"""One class's kernel density on its leading components, with its slices and projections."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.common.threads import CORES, in_parallel, in_runs
from gw_app.estimator.grid import GRID_SIZE, Grid, cell_centers
from gw_app.estimator.rows import RUN_ROWS
from gw_app.estimator.window import Window, numbers
from gw_app.sections import kernels
from gw_app.sections.bandwidths import row_bandwidths
from gw_app.sections.components import Basis

SPAN = 4.0  # standard deviations at each side
SOLID_SIZE = 36
SLAB_WIDTH = 1.5  # of a window made from a slice, in bandwidths


class Density:
    """One class's kernel density on its leading principal components, as `Explorer.density` gives it.

    Attributes
    ----------
    basis : Basis
        The components.
    bandwidths : ndarray, shape (components, rows)
    n_rows : int

    Examples
    --------
    >>> import gw_app as gw
    >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
    >>> density = ex.density("bus")
    >>> density.components
    5
    """

    def __init__(self, points: Floats, basis: Basis, step: Floats, columns: Sequence[Hashable]) -> None:
        """`points` are the class's rows in random order, and `step` is each column's rounding."""
        self.basis, self.columns, self.n_rows = basis, list(columns), len(points)
        self.components = len(basis.variances)
        self.reach = SPAN * np.sqrt(basis.variances)
        floor = np.maximum((step / basis.scale / 2) ** 2 @ basis.axes**2, 1e-6 * basis.variances)
        self.centers, self.bandwidths = row_bandwidths(basis.scores(points), floor)
        self.centroid = self.centers.mean(1)
        self._sharpness = 1 / self.bandwidths

    def transform(self, rows: Any) -> Floats:
        """Rows' scores on the components.

        Parameters
        ----------
        rows : DataFrame or array
            In the data's units.

        Returns
        -------
        ndarray, shape (rows, components)

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> density = ex.density("bus")
        >>> density.transform(ex.table.head(3)).shape
        (3, 5)
        """
        if hasattr(rows, "columns"):
            if missing := [name for name in self.columns if name not in rows.columns]:
                raise InputError(f"These rows have no column {missing[0]!r}.")
            rows = rows[self.columns]
        points = np.atleast_2d(numbers(rows, "The rows"))
        if points.shape[1] != len(self.columns):
            raise InputError(f"Each row needs {len(self.columns)} values, one per column in use.")
        return self.basis.scores(points)

    def logpdf(self, scores: ArrayLike) -> Floats:
        """The exact log density, in time proportional to rows times points.

        Parameters
        ----------
        scores : array, shape (points, components)

        Returns
        -------
        ndarray
            NaN for a point with a missing score.

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> density = ex.density("bus")
        >>> all(density.logpdf(density.centroid) > density.logpdf(density.reach))
        True
        """
        points = np.ascontiguousarray(np.atleast_2d(self._scores(scores)))
        known, out = np.isfinite(points).all(1), np.full(len(points), np.nan)
        volumes = np.log(np.sqrt(2 * np.pi) * self.bandwidths).sum(0)
        parts = in_parallel(
            lambda part: kernels.log_sums(self.centers, self._sharpness, volumes, part),
            np.array_split(points[known], CORES),
        )
        out[known] = np.concatenate(parts) - np.log(self.n_rows)
        return out

    def projection(self, first: int, second: int, size: int = GRID_SIZE) -> Grid:
        """The density of two components, whatever the others are.

        Parameters
        ----------
        first, second : int
            Components, counted from 0.
        size : int
            Cells along each side.

        Returns
        -------
        Grid
            With `x`, `y` and `values[iy, ix]`.

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> density = ex.density("bus")
        >>> density.projection(0, 1).values.shape
        (128, 128)
        """
        return self._grid(first, second, self.centroid, [], size)

    def slice(self, first: int, second: int, at: ArrayLike | None = None, size: int = GRID_SIZE) -> Grid:
        """The joint density on a plane, where the other components are fixed.

        Parameters
        ----------
        first, second : int
            Components, counted from 0.
        at : array of scores, optional
            By default, the centroid.
        size : int
            Cells along each side.

        Returns
        -------
        Grid
            With `x`, `y`, `values[iy, ix]`, and the `rows` behind it.

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> density = ex.density("bus")
        >>> density.slice(0, 1, size=8).values.shape
        (8, 8)
        """
        return self._grid(first, second, self._point(at), self.hidden(first, second), size)

    def solid(self, first: int, second: int, third: int, at: ArrayLike | None = None) -> tuple[Floats, list[Grid]]:
        """A section in three dimensions.

        Parameters
        ----------
        first, second, third : int
            Components, counted from 0.
        at : array of scores, optional
            By default, the centroid.

        Returns
        -------
        ndarray, list of Grid
            The third component's values, and a slice at each.

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> density = ex.density("bus")
        >>> len(density.solid(0, 1, 2)[1])
        36
        """
        self._check(first, second, third)
        levels = cell_centers(-self.reach[third], self.reach[third], SOLID_SIZE)
        point = self._point(at)
        return levels, [
            self.slice(first, second, np.where(np.arange(self.components) == third, level, point), SOLID_SIZE)
            for level in levels
        ]

    def hidden(self, *shown: int) -> list[int]:
        """The components that a picture does not show.

        Parameters
        ----------
        *shown : int

        Returns
        -------
        list of int

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> density = ex.density("bus")
        >>> density.hidden(0, 3)
        [1, 2, 4]
        """
        return [k for k in range(self.components) if k not in shown]

    def window(self, first: int, second: int, at: ArrayLike | None = None) -> Window:
        """A Gaussian window that sees what a slice does.

        Parameters
        ----------
        first, second : int
            Components, counted from 0.
        at : array of scores, optional
            By default, the centroid.

        Returns
        -------
        Window

        Examples
        --------
        >>> import gw_app as gw
        >>> ex = gw.Explorer(gw.sample("vehicle"), label="Class")
        >>> density = ex.density("bus")
        >>> len(density.window(0, 1).root)
        5
        """
        self._check(first, second)
        widths = SLAB_WIDTH * self.typical_bandwidth
        widths[[first, second]] = self.reach[[first, second]] / 2
        return Window.from_root(
            self.basis.point(self._point(at)), (self.basis.axes / self.basis.scale[:, None] / widths).T
        )

    @cached_property
    def typical_bandwidth(self) -> Floats:
        return np.median(self.bandwidths[:, :: 1 + self.n_rows // 20_000], axis=1)

    @property
    def one_row(self) -> float:
        """The height that one row adds to a slice through it."""
        return float(1 / (self.n_rows * np.prod(np.sqrt(2 * np.pi) * self.typical_bandwidth)))

    def _scores(self, scores: ArrayLike) -> Floats:
        points = numbers(scores, "The scores")
        points = points[:, None] if self.components == 1 and points.ndim == 1 else points
        if points.shape[-1:] != (self.components,) or points.ndim > 2:
            raise InputError(f"Each point needs {self.components} scores, one per component.")
        return points

    def _point(self, at: ArrayLike | None) -> Floats:
        point = self.centroid if at is None else self._scores(at).ravel()
        if len(point) != self.components or not np.isfinite(point).all():
            raise InputError(f"`at` must be one point: {self.components} finite scores.")
        return point

    def _check(self, *shown: int) -> None:
        if self.components < len(shown):
            raise InputError(
                f"This picture needs {len(shown)} components, but these rows vary along only {self.components}."
            )
        if len(set(shown)) < len(shown) or not all(k in range(self.components) for k in shown):
            raise InputError(f"Choose {len(shown)} different components, numbered from 0 to {self.components - 1}.")

    def _grid(self, first: int, second: int, point: Floats, hidden: list[int], size: int) -> Grid:
        self._check(first, second)
        x, y = (cell_centers(-self.reach[k], self.reach[k], size) for k in (first, second))
        plane = (self.centers, self._sharpness, np.array(point), np.array(hidden, np.int64), first, second, x, y)
        values, behind = zip(
            *in_runs(lambda run: kernels.section(*plane, run.start, run.stop), self.n_rows, RUN_ROWS), strict=True
        )
        return Grid(x, y, np.sum(values, axis=0) / self.n_rows, sum(behind))
