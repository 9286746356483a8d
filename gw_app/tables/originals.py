"""Prepared rows, beside the values that their file has."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from gw_app.common.memory import need
from gw_app.tables.blocks import Block, BlockTable, in_memory, joined
from gw_app.tables.columns import distinct_names
from gw_app.tables.limits import bytes_in


def beside_originals(
    rows: pd.DataFrame, record: Mapping[Any, Any], original: pd.DataFrame | BlockTable
) -> pd.DataFrame:
    """`rows` come from a table with the `attrs` in `record`, and keep the index of the `original`.

    A column's own name goes to its original values, and one such as `arcsinh CD4` follows it.
    """
    renamed, changed, held = record.get("renamed", {}), record.get("changed", {}), in_memory(original)
    lacking = [name for name in held.columns if (own := renamed.get(name, name)) in changed or own not in rows.columns]
    if not (lacking or changed):
        return rows
    need(2 * len(rows) * bytes_in(held[lacking]) / max(1, len(held)), "The original values")
    found = original.fold(partial(_among, rows.index), joined) if isinstance(original, BlockTable) else original
    before = found[lacking].loc[rows.index].rename(columns=renamed)
    columns = list[tuple[Any, pd.Series]]()
    for name, values in rows.items():
        plain = next((own for own in (name, str(name).partition(" ")[2]) if own in before.columns), None)
        if plain is not None:
            columns.append((plain, before.pop(plain)))
        columns.append((f"{changed[name]} {name}" if name in changed else name, values))
    columns[1:1] = before.items()  # those that components or lags replaced, after the row's number
    names = distinct_names([str(name) for name, _ in columns])
    return pd.concat([values for _, values in columns], axis=1, keys=names)


def _among(wanted: pd.Index, block: Block) -> pd.DataFrame:
    return block.frame[block.frame.index.isin(wanted)]
