"""Whatever users hand in, as a table: whole if it fits in memory, and otherwise in blocks."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from gw_app.files.readers import is_parquet, read_table
from gw_app.tables.blocks import BlockTable
from gw_app.tables.given import Needed, columns_among, given_table
from gw_app.tables.limits import fits_in_memory

type Table = pd.DataFrame | BlockTable | ArrayLike | os.PathLike[str]


def open_table(
    path: str | os.PathLike[str], *, needed: Needed = list, client: Any = None, **options: Any
) -> pd.DataFrame | BlockTable:
    """As `read_table`, but Parquet that is too large for memory stays on disk.

    Parameters
    ----------
    path : str or Path
    needed : callable, optional
        Picks the columns to read from the names of all, if the table stays on disk.
    client : Dask client, optional
        Its workers then read the table.
    **options
        As for `read_table`.

    Returns
    -------
    DataFrame or table in blocks
        `Explorer`, `Recipe` and `prepare` take either.

    Examples
    --------
    >>> import gw_app as gw
    >>> from gw_app.common.resources import bundled
    >>> gw.Explorer(gw.open_table(bundled("sample_data") / "pollen.csv")).in_blocks
    False
    """
    if is_parquet(Path(path)):
        from gw_app.files.parquet import ParquetStore  # Arrow's data sets are slow to import

        store = ParquetStore(Path(path), notes := list[str]())
        if not fits_in_memory(store.n_rows, len(store.columns), store.row_bytes(store.columns)):
            table = BlockTable(store, columns_among(store, needed), client is not None, client, {"notes": notes})
            return table.without_codes(options.get("missing_codes") or {})
    return read_table(path, **options)


def as_table(table: Table, needed: Needed = list) -> pd.DataFrame | BlockTable:
    return open_table(table, needed=needed) if isinstance(table, str | os.PathLike) else given_table(table, needed)
