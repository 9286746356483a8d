"""A Gaussian window: w(x) = exp(-(x - center)' V (x - center) / 2)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gw_app.common.arrays import Floats, frozen
from gw_app.common.errors import InputError
from gw_app.common.wording import listed

# Judged on V scaled to a unit diagonal, so that no column's units decide.
ASYMMETRY_LIMIT = 1e-6  # a matrix inverted in floating point is symmetric to about this
NEGATIVE_LIMIT = 1e-9  # eigenvalues this far below zero are rounding
RANK_LIMIT = 1e-14  # per column; eigenvalues below this are zero


def numbers(values: ArrayLike, what: str) -> Floats:
    try:
        return np.array(values, dtype=float)
    except TypeError, ValueError:
        raise InputError(f"{what} must be made of numbers.") from None


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Window:
    """A soft region of the data, in the data's own units. A pandas Series is matched to columns by name.

    Parameters
    ----------
    center : array or Series
    width : float, array or Series
        One standard deviation for all columns, or one per column. An infinite width ignores its column.

    Attributes
    ----------
    center : ndarray
    V : ndarray
        The weight is exp(-(x - center)' V (x - center) / 2).
    root : ndarray
        One row per direction that the window limits: V = root' root.

    Examples
    --------
    >>> import numpy as np, gw_app as gw
    >>> gw.Window([0, 10], [2, np.inf]).V.tolist()
    [[0.25, 0.0], [0.0, 0.0]]
    """

    center: Floats
    V: Floats
    root: Floats
    columns: tuple[Hashable, ...] | None = None  # known if the center or the widths came as a Series

    def __init__(self, center: ArrayLike, width: ArrayLike) -> None:
        columns = _columns(center) or _columns(width)
        center, width = _center(center), _by_name(width, columns)
        widths = numbers(width, "The window's width")
        if widths.shape not in ((), (1,), center.shape):
            raise InputError(f"The window has {len(center)} center values but {widths.size} widths.")
        if not (widths > 0).all():
            raise InputError("Each width must be above zero. An infinite width ignores its column.")
        widths = np.broadcast_to(widths, center.shape)
        self._set(center, np.diag(1 / widths)[np.isfinite(widths)], columns)

    @classmethod
    def from_matrix(cls, center: ArrayLike, V: ArrayLike) -> Self:
        """A window that may be tilted, singular or unlimited.

        Parameters
        ----------
        center : array or Series
        V : array or DataFrame
            Any non-negative definite matrix, 0 included.

        Returns
        -------
        Window

        Examples
        --------
        >>> import gw_app as gw
        >>> gw.Window.from_matrix([0, 0], [[1, 1], [1, 1]]).root.shape
        (1, 2)
        """
        columns = _columns(center) or _columns(V)
        center, matrix = _center(center), numbers(_by_name(V, columns), "V")
        p = len(center)
        matrix = matrix * np.eye(p) if matrix.ndim == 0 else matrix
        if matrix.shape != (p, p):
            raise InputError(f"V must be {p} by {p} to match the center, but its shape is {matrix.shape}.")
        if not np.isfinite(matrix).all():
            raise InputError("V holds a missing or infinite value.")
        scale = np.sqrt(np.abs(np.diag(matrix)))
        used = scale > 0
        unit = matrix[np.ix_(used, used)] / np.outer(scale[used], scale[used])
        if np.abs(unit - unit.T).max(initial=0) > ASYMMETRY_LIMIT:
            raise InputError("V must be symmetric.")
        values, vectors = np.linalg.eigh((unit + unit.T) / 2)
        if values.min(initial=0) < -NEGATIVE_LIMIT or matrix[~used].any() or matrix[:, ~used].any():
            raise InputError("V is not non-negative definite: it has a negative eigenvalue.")
        kept = values > RANK_LIMIT * p
        root = np.zeros((kept.sum(), p))
        root[:, used] = (vectors[:, kept] * np.sqrt(values[kept])).T * scale[used]
        return cls.from_root(center, root, columns)

    @classmethod
    def from_root(cls, center: ArrayLike, root: Floats, columns: tuple[Hashable, ...] | None = None) -> Self:
        """The window with V = root' root.

        Parameters
        ----------
        center : array or Series
        root : ndarray, shape (directions, columns)
        columns : tuple of names, optional

        Returns
        -------
        Window

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> gw.Window.from_root([0, 0], np.array([[1.0, -1]])).V.tolist()
        [[1.0, -1.0], [-1.0, 1.0]]
        """
        window = object.__new__(cls)
        window._set(_center(center), root, columns)
        return window

    @classmethod
    def from_covariance(cls, center: ArrayLike, covariance: Floats) -> Self:
        """The window shaped like a Gaussian.

        Parameters
        ----------
        center : array or Series
        covariance : ndarray
            Positive definite.

        Returns
        -------
        Window

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> gw.Window.from_covariance([0], np.array([[4.0]])) == gw.Window([0], 2)
        True
        """
        return cls.from_root(center, np.linalg.inv(np.linalg.cholesky(covariance)))

    def _set(self, center: Floats, root: Floats, columns: tuple[Hashable, ...] | None) -> None:
        if not (np.abs(root) < 1e150).all():
            raise InputError("The window is too narrow to compute with.")
        for name, value in (("center", center), ("V", root.T @ root), ("root", root)):
            object.__setattr__(self, name, frozen(value))
        object.__setattr__(self, "columns", columns)

    def in_order(self, columns: Sequence[Hashable]) -> Self:
        """This window for a table with these columns. One that names none is taken to follow their order.

        Parameters
        ----------
        columns : list of names

        Returns
        -------
        Window

        Examples
        --------
        >>> import pandas as pd, gw_app as gw
        >>> gw.Window(pd.Series({"a": 1, "b": 2}), 1).in_order(["b", "a"]).center.tolist()
        [2.0, 1.0]
        """
        if self.columns is None:
            return self
        order = _order(self.columns, columns)
        return self.from_root(self.center[order], self.root[:, order])

    def moved(self, center: ArrayLike) -> Self:
        """The same shape, elsewhere.

        Parameters
        ----------
        center : array or Series

        Returns
        -------
        Window

        Examples
        --------
        >>> import gw_app as gw
        >>> gw.Window([0], 2).moved([5]) == gw.Window([5], 2)
        True
        """
        columns = self.columns or _columns(center)
        return self.from_root(_by_name(center, columns), self.root, columns)

    def scaled(self, factor: float) -> Self:
        """The same shape, wider or narrower.

        Parameters
        ----------
        factor : float

        Returns
        -------
        Window

        Examples
        --------
        >>> import gw_app as gw
        >>> gw.Window([0], 2).scaled(2) == gw.Window([0], 4)
        True
        """
        return self.from_root(self.center, self.root / factor, self.columns)

    def squared_distance(self, points: Floats) -> Floats:
        """From the center, in window widths.

        Parameters
        ----------
        points : ndarray, shape (..., columns)

        Returns
        -------
        ndarray, shape (...)

        Examples
        --------
        >>> import numpy as np, gw_app as gw
        >>> gw.Window([0], 2).squared_distance(np.array([[6]])).tolist()
        [9.0]
        """
        return np.square((points - self.center) @ self.root.T).sum(-1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Window) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[bytes, bytes]:
        return self.center.tobytes(), self.V.tobytes()

    def __repr__(self) -> str:
        return f"Window.from_matrix({self.center.tolist()}, {self.V.tolist()})"


def _columns(values: ArrayLike) -> tuple[Hashable, ...] | None:
    """The names that pandas holds for these values. Mere numbering names nothing."""
    names = tuple(values.keys()) if hasattr(values, "keys") else ()
    return None if all(isinstance(name, int) for name in names) else names


def _order(given: Sequence[Hashable], wanted: Sequence[Hashable]) -> list[int]:
    if len(given) != len(wanted) or set(given) != set(wanted):
        raise InputError(f"These values are for {listed(list(map(str, given)))}, not {listed(list(map(str, wanted)))}.")
    return [given.index(name) for name in wanted]


def _by_name(values: ArrayLike, columns: Sequence[Hashable] | None) -> ArrayLike:
    if columns is None or (given := _columns(values)) is None:
        return values
    plain = np.asarray(values)
    return plain[np.ix_(*[_order(given, columns)] * plain.ndim)]


def _center(center: ArrayLike) -> Floats:
    values = np.atleast_1d(numbers(center, "The window's center"))
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        raise InputError("The window's center must be one finite number per column.")
    return values
