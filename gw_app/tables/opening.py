"""Whatever users hand in, as a table: whole if it fits in memory, and otherwise in blocks."""

import os
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from gw_app.errors import InputError
from gw_app.tables.blocks import BlockTable, Store
from gw_app.tables.cluster import DaskStore, is_dask_frame
from gw_app.tables.codes import without_codes
from gw_app.tables.limits import fits_in_memory
from gw_app.tables.readers import is_parquet, read_table
from gw_app.tables.selection import find_column
lazy from gw_app.tables.parquet import ParquetStore

type Table = pd.DataFrame | BlockTable | ArrayLike | os.PathLike[str]
type Needed = Callable[[Sequence[Any]], Sequence[Hashable]]


def open_table(
    path: str | os.PathLike[str], *, needed: Needed = list, client: Any = None, **options: Any
) -> pd.DataFrame | BlockTable:
    """As `read_table`, but Parquet too large for memory stays on disk.

    Then it is read by the workers of a Dask `client`, if there is one. `needed` picks, from the names of its
    columns, the ones to read.
    """
    if is_parquet(Path(path)):
        store = ParquetStore(Path(path), notes := list[str]())
        if not fits_in_memory(store.n_rows, len(store.columns), store.row_bytes(store.columns)):
            table = BlockTable(store, _among(store, needed), client is not None, client, {"notes": notes})
            return table.without_codes(options.get("missing_codes") or {})
    return read_table(path, **options)


def as_table(table: Table, needed: Needed = list) -> pd.DataFrame | BlockTable:
    if isinstance(table, BlockTable):
        return table
    if isinstance(table, str | os.PathLike):
        return open_table(table, needed=needed)
    if is_dask_frame(table):
        return BlockTable(store := DaskStore(table), _among(store, needed), on_dask=True).without_codes({})
    try:
        # Later edits to the caller's frame do not reach a shallow copy.
        frame = table.copy(deep=False) if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)
    except TypeError, ValueError:
        raise InputError("The table must be a DataFrame, a 2-D array or the path of a file.") from None
    return frame if "codes" in frame.attrs or frame.columns.has_duplicates else without_codes(frame, {})


def _among(store: Store, needed: Needed) -> list[Hashable]:
    names = pd.DataFrame(columns=store.columns)
    return list(dict.fromkeys(find_column(names, name) for name in needed(store.columns)))
