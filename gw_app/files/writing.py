"""Tables on their way out."""

from pathlib import Path
from typing import IO, Literal

import pandas as pd

from gw_app.files.astronomy import write_fits
from gw_app.files.fcs.table import write_fcs
from gw_app.files.readers import format_to_write, unpacked
from gw_app.files.reading import Options
from gw_app.files.single_cell import write_h5ad

OWN_FORMATS = {"FCS": write_fcs, "FITS": write_fits, "h5ad": write_h5ad}

_FORMULA = r"^(?=[=+@\t\r]|-(?!\d*\.?\d+$))"  # what a spreadsheet would run


def write_like(
    path: Path, options: Options, original: pd.DataFrame, rows: pd.DataFrame, renamed: dict[str, str], target: IO[bytes]
) -> None:
    """`rows` of the `original` table, in the format of its file. They keep all that the file has, and gain columns."""
    added = rows.drop(columns=[renamed.get(name, name) for name in original.columns], errors="ignore")
    added.attrs = {}
    with unpacked(path) as (plain, _):
        OWN_FORMATS[format_to_write(path)](plain, options, rows.index.to_numpy(), added, renamed, target)


def write_table(table: pd.DataFrame, form: Literal["csv", "parquet"], target: IO[bytes]) -> None:
    """In CSV, text that a spreadsheet would take for a formula gets a leading apostrophe."""
    table = table.astype({name: "str" for name in table.columns if table[name].dtype.kind == "O"})
    table.attrs = {}
    if form == "parquet":
        table.to_parquet(target, index=False)
        return
    for name in [name for name in table.columns if table[name].dtype.kind == "O"]:
        table[name] = table[name].str.replace(_FORMULA, "'", regex=True)
    names = pd.Index(table.columns).astype("str").str.replace(_FORMULA, "'", regex=True)
    table.to_csv(target, mode="wb", index=False, header=list(names), encoding="utf-8-sig")  # Excel needs the mark
