"""A table that is handed over in Python, as a DataFrame or in blocks. Its numbers are taken as given."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from gw_app.common.errors import InputError
from gw_app.tables.blocks import BlockTable, Store
from gw_app.tables.cluster import DaskStore, is_dask_frame
from gw_app.tables.columns import find_column

type Needed = Callable[[Sequence[Any]], Sequence[Hashable]]


def given_table(table: pd.DataFrame | BlockTable | ArrayLike, needed: Needed = list) -> pd.DataFrame | BlockTable:
    if isinstance(table, BlockTable):
        return table
    if is_dask_frame(table):
        return BlockTable(store := DaskStore(table), columns_among(store, needed), on_dask=True).without_codes(None)
    try:
        # Later edits to the caller's frame do not reach a shallow copy.
        return table.copy(deep=False) if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)
    except TypeError, ValueError:
        raise InputError("The table must be a DataFrame, a 2-D array or the path of a file.") from None


def columns_among(store: Store, needed: Needed) -> list[Hashable]:
    names = pd.DataFrame(columns=store.columns)
    return list(dict.fromkeys(find_column(names, name) for name in needed(store.columns)))
