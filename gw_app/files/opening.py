"""Whatever users hand in, as a table: whole if it fits in memory, and otherwise in blocks."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from gw_app.files.readers import is_parquet, read
from gw_app.files.reading import Options
from gw_app.files.single_cell import cells_table, is_anndata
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
        Picks the columns to read from the names of all, if the table stays on disk. Of AnnData, it names the genes.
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
    how = Options(**{name: value for name, value in options.items() if value is not None})
    if is_parquet(Path(path)):
        from gw_app.files.parquet import ParquetStore  # Arrow's data sets are slow to import

        store = ParquetStore(Path(path), notes := list[str]())
        if not fits_in_memory(store.n_rows, len(store.columns), store.row_bytes(store.columns)):
            attrs = {"notes": notes, "roles": store.roles, "as read": True, "guesses": how.guesses}
            table = BlockTable(store, columns_among(store, needed), client is not None, client, attrs)
            return table.without_codes(how.missing_codes)
    return read(Path(path), replace(how, genes=[*how.genes, *map(str, needed([]))]))


def as_table(table: Table, needed: Needed = list) -> pd.DataFrame | BlockTable:
    if is_anndata(table):
        table = cells_table(table, list(map(str, needed([]))), notes := list[str]())
        table.attrs["notes"] = notes
    return open_table(table, needed=needed) if isinstance(table, str | os.PathLike) else given_table(table, needed)
