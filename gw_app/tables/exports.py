"""Tables on their way out."""

import io
from typing import Literal

import pandas as pd

_FORMULA = r"^(?=[=+@\t\r]|-(?!\d*\.?\d+$))"  # what a spreadsheet would run


def table_bytes(table: pd.DataFrame, form: Literal["csv", "parquet"]) -> bytes:
    """In CSV, text that a spreadsheet would take for a formula gets a leading apostrophe."""
    table = table.astype({name: "str" for name in table.columns if table[name].dtype.kind == "O"})
    table.attrs = {}
    if form == "parquet":
        return table.to_parquet(index=False)
    for name in [name for name in table.columns if table[name].dtype.kind == "O"]:
        table[name] = table[name].str.replace(_FORMULA, "'", regex=True)
    names = pd.Index(table.columns).astype("str").str.replace(_FORMULA, "'", regex=True)
    buffer = io.BytesIO()
    table.to_csv(buffer, index=False, header=list(names), encoding="utf-8-sig")  # Excel needs the mark to read UTF-8
    return buffer.getvalue()
