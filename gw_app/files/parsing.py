"""The rows of a text file, through pandas, with each column of the type that loses nothing."""

import re
import warnings
from collections.abc import Mapping
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gw_app.common.errors import InputError
from gw_app.files.cells import MISSING_WORDS, are_codes, is_exact_text
from gw_app.files.layout import Layout
from gw_app.files.reading import Options


class Body(NamedTuple):
    path: Path
    skipped: int  # lines above the data...
    copied: bool  # ...which a cleaned copy lacks
    dialect: dict[str, Any]  # as pandas takes it


def parsed(
    body: Body, names: list[str], layout: Layout, data: list[list[str]], options: Options
) -> tuple[pd.DataFrame, list[str]]:
    """With the columns of codes that only look like numbers. `data` is the first rows' cells."""
    columns = dict(zip(names, zip_longest(*data, fillvalue=""), strict=False))
    codes = [name for name, cells in columns.items() if options.guesses > 1 and are_codes(name, list(cells))]
    kinds = dict.fromkeys([*codes, *_text_columns(names, layout, data)], "str")
    parse = partial(_parse, body, names, options.missing_words)
    table = parse(kinds)
    if rounded := [name for name in names if _may_be_rounded(table[name])]:  # long ids that come late
        table = parse(kinds | dict.fromkeys(rounded, "str"))
    return table, codes


def _text_columns(names: list[str], layout: Layout, data: list[list[str]]) -> list[str]:
    """As floats, long ids would lose digits; and labels keep words such as "None"."""
    long_ids = {j for row in data for j, cell in enumerate(row) if cell.isalnum() and is_exact_text(cell)}
    return [name for j, name in enumerate(names) if j in long_ids or layout.kinds[j : j + 1] in (["text"], ["date"])]


def _may_be_rounded(column: pd.Series) -> bool:
    if column.dtype != float or ((values := column.to_numpy())[:100] % 1 > 0).any():
        return False
    return bool(2**53 < np.fmax.reduce(values, initial=0) < 2**64 and not (values[np.isfinite(values)] % 1).any())


def _parse(body: Body, names: list[str], words: Mapping[str, bool], kinds: dict[str, str]) -> pd.DataFrame:
    told = [word for word in words if words[word]]
    usual = [word for word in MISSING_WORDS if word not in words]
    try:
        # A column that is numbers in one stretch and text in another is read again from its cells.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                str(body.path),
                compression=None,
                skiprows=0 if body.copied else body.skipped,
                names=names,
                index_col=False,
                dtype=kinds or None,
                keep_default_na=False,
                na_values={name: ["", *told] if kinds.get(name) == "str" else [*usual, *told] for name in names},
                **body.dialect,
            )
    except pd.errors.ParserError as error:
        if ragged := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            line = int(ragged[2]) + body.skipped * body.copied
            raise InputError(f"Line {line} has {ragged[3]} cells, but the table has {ragged[1]} columns.") from None
        raise InputError("A quotation mark in the file is opened and never closed.") from None
