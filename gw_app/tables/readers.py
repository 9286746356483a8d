"""From a file to a table."""

import os
import warnings
from pathlib import Path

import pandas as pd

from gw_app.errors import InputError
from gw_app.tables.cells import Decimal
from gw_app.tables.delimited import read_delimited


def read_table(
    path: str | os.PathLike[str],
    separator: str | None = None,
    decimal: Decimal | None = None,
    header: int | None = None,
) -> pd.DataFrame:
    """The table in a file. `attrs["notes"]` says what was skipped or changed."""
    notes: list[str] = []
    try:
        with Path(path).open("rb") as stream, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table = read_delimited(stream, notes, separator, decimal, header)
    except OSError as error:
        raise InputError(f"Cannot read {Path(path).name}: {error.strerror or error}.") from None
    table.attrs["notes"] = notes
    return table
