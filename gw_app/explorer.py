"""The one front door: the page, the command line and Python all come through here."""

import os
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gw_app.arrays import Floats, Ints
from gw_app.errors import InputError
from gw_app.estimator.reading import Reading, read
from gw_app.estimator.rows import Rows
from gw_app.estimator.sizing import window_holding
from gw_app.estimator.sums import SumsCache
from gw_app.estimator.threads import one_blas_thread
from gw_app.estimator.window import Window
from gw_app.estimator.wording import listed
from gw_app.tables.labels import Groups, could_be_label
from gw_app.tables.readers import read_table
from gw_app.tables.selection import find_column, select

Table: TypeAlias = pd.DataFrame | ArrayLike | os.PathLike[str]


class Explorer:
    """A table, ready to be looked at through windows.

    `table` is a DataFrame, a 2-D array or a file's path. `columns` defaults to every usable
    numeric column. `label` names a column of groups, and `id` one that identifies rows.

    >>> rows = np.random.default_rng(0).normal([5, 0], [1, 20], (2000, 2))
    >>> Explorer(rows).read(Window([5, 0], [1, 20])).kind
    'peak'
    """

    @one_blas_thread()
    def __init__(
        self,
        table: Table,
        columns: Sequence[Hashable] | None = None,
        label: Hashable | None = None,
        id: Hashable | None = None,
        seed: int = 0,
    ) -> None:
        self.table = _as_frame(table)
        self.label, self.id = (None if name is None else find_column(self.table, name) for name in (label, id))
        self.seed = seed
        wanted = [columns] if isinstance(columns, str) else columns
        selection = select(self.table, wanted, [name for name in (self.label, self.id) if name is not None])
        self.columns = selection.columns
        names = [f"column {name}" if isinstance(name, int) else str(name) for name in self.columns]
        self.rows = Rows(selection.values, names)
        self.n_rows = self.rows.n
        self.notes = [*self.table.attrs.get("notes", []), *selection.notes, *_rank_notes(self.rows)]
        self._complete = selection.complete
        self.sums = SumsCache(self.rows)
        self._readings = _recent_readings(self.rows, self.sums)

    @one_blas_thread()
    def window_at(self, center: ArrayLike, n_eff: float = 200) -> Window:
        """A window at `center` that holds this effective number of rows, equally wide in each column's spread."""
        return window_holding(self.rows, center, n_eff)

    @one_blas_thread()
    def read(self, window: Window) -> Reading:
        """What lies in the window, and how sure that is."""
        return self._readings(window)

    @one_blas_thread()
    def weights(self, window: Window) -> pd.Series:
        """w(x) for each row of the table. Rows that were left out have NaN."""
        exponent = self.rows.squared_distances(window)
        exponent *= -0.5
        return self._per_row(np.exp(exponent, out=exponent), "weight")

    @cached_property
    def labels(self) -> dict[str, Groups]:
        """The groups of `label`, and of each other column that could be one, over the rows in use."""
        names = [name for name in self.table.columns if name != self.label and could_be_label(self.table[name])]
        names = names if self.label is None else [self.label, *names]
        return {str(name): Groups.of(self.table[name][self._complete]) for name in names}

    def table_positions(self, positions: Ints) -> Ints:
        """Where rows in use stand in the whole table."""
        return positions if self.n_rows == len(self.table) else self._in_use[positions]

    @cached_property
    def _in_use(self) -> Ints:
        return np.flatnonzero(self._complete)

    def _per_row(self, values: Floats, name: str) -> pd.Series:
        if self.n_rows < len(self.table):
            values, in_use = np.full(len(self.table), np.nan), values
            values[self._complete] = in_use
        index = self.table.index if self.id is None else pd.Index(self.table[self.id])
        return pd.Series(values, index, name=name, copy=False)

    def __repr__(self) -> str:
        return f"<Explorer of {self.n_rows:,} rows in {listed(self.rows.names)}>"


def _recent_readings(rows: Rows, sums: SumsCache) -> Callable[[Window], Reading]:
    """One frame of the page reads the same window several times."""
    return lru_cache(4)(lambda window: read(rows, sums(window)))


def _as_frame(table: Table) -> pd.DataFrame:
    if isinstance(table, str | os.PathLike):
        return read_table(table)
    if isinstance(table, pd.DataFrame):
        return table.copy(deep=False)  # later edits to the caller's frame do not reach this one
    try:
        return pd.DataFrame(table, copy=False)
    except (TypeError, ValueError):
        raise InputError("The table must be a DataFrame, a 2-D array or the path of a file.") from None


def _rank_notes(rows: Rows) -> list[str]:
    if rows.n <= rows.p:
        return [f"There are too few rows ({rows.n}) to show a shape in {rows.p} columns. Choose fewer columns."]
    if rows.free.all():
        return []
    dependent = listed([name for name, free in zip(rows.names, rows.free, strict=True) if not free])
    return [
        f"Other columns determine {dependent} exactly (collinear), so shapes are read in {rows.free.sum()} dimensions."
    ]
