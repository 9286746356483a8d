"""Tables on their way out."""

from typing import IO, Literal

import pandas as pd

_FORMULA = r"^(?=[=+@\t\r]|-(?!\d*\.?\d+$))"  # what a spreadsheet would run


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
