"""FITS, ECSV and VOTable, through Astropy."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.files.reading import flat_columns, reading


def _read_astropy(kind: str, form: str, path: Path, notes: list[str], **options: Any) -> pd.DataFrame:
    with reading(kind):
        from astropy.table import Table

        table = Table.read(path, format=form, **options)
        table.convert_bytestring_to_unicode()
        return table[flat_columns({name: len(table[name].shape) > 1 for name in table.colnames}, notes)].to_pandas(
            index=False
        )


def read_fits(path: Path, notes: list[str]) -> pd.DataFrame:
    return _read_astropy("a FITS table", "fits", path, notes)


def read_ecsv(path: Path, notes: list[str]) -> pd.DataFrame:
    return _read_astropy("ECSV", "ascii.ecsv", path, notes)


def read_votable(path: Path, notes: list[str]) -> pd.DataFrame:
    # Astropy would fetch such a stream, from the network or from this machine's files.
    if re.search(rb"(?i)<[\w:]*STREAM\b[^>]*\bhref|<[\w:]*PARQUET\b|<!ENTITY", path.read_bytes()):
        raise InputError("This VOTable points to data outside itself. Save it with its data inside.")
    return _read_astropy("a VOTable", "votable", path, notes, use_names_over_ids=True, table_id=0)
