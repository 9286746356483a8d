"""Some of a table's rows with their scores, as an export has them."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.common.memory import memory_allowed
from gw_app.common.needs import EXPORT
from gw_app.tables.columns import distinct_names
from gw_app.tables.in_use import InUse, Score
from gw_app.tables.limits import bytes_in
from gw_app.tables.loaded import LoadedTable, Test
from gw_app.tables.originals import beside_originals

MOST_BYTES_FROM_BLOCKS = 240 * 10**6
COPIES = 3  # of the rows that are picked: themselves, their tiles and the writer's


def scored_rows(data: LoadedTable, scores: Mapping[str, Score], test: Test | None, top: int | None) -> pd.DataFrame:
    """The rows that pass `test`, or the `top` ones by the last score, or else all."""
    row_bytes, most = bytes_in(data.table) / len(data.table) + 8 * (2 + len(scores)), None

    def state_need(count: float) -> None:
        EXPORT.state(
            data.held.rows.n, len(data.columns), 16 * len(scores) * len(data.table) + COPIES * count * row_bytes
        )

    if data.whole is not data.held:
        if test is None and top is None:
            raise InputError("This table is too large to download whole. Pick rows, or use weights() in Python.")
        state_need(most := int(min(MOST_BYTES_FROM_BLOCKS, memory_allowed() / 8) / row_bytes))
    elif test is not None:
        state_need(0)
        state_need(int((kept := data.held.passing(test)).sum()))
        return _with_originals(data, _scored(scores, None, None, data.held.keeping(kept)))
    else:
        state_need(top or len(data.table))
    return _with_originals(data, data.whole.fold(partial(_scored, scores, test, top), partial(_merged, top, most)))


def _with_originals(data: LoadedTable, rows: pd.DataFrame) -> pd.DataFrame:
    return rows if data.original is None else beside_originals(rows, data.table.attrs, data.original)


def _scored(scores: Mapping[str, Score], test: Test | None, top: int | None, part: InUse) -> pd.DataFrame:
    part = part if test is None else part.keeping(part.passing(test))
    table = part.table
    number, *names = distinct_names([*map(str, table.columns), "row", *scores])[table.shape[1] :]  # its own names stay
    rows = table.assign(**{name: part.scores(score) for name, score in zip(names, scores.values(), strict=True)})
    rows.insert(0, number, table.index + 1 if table.index.dtype.kind in "iu" else table.index)
    return _merged(top, None, [rows])


def _merged(top: int | None, most: int | None, parts: list[pd.DataFrame]) -> pd.DataFrame:
    rows = pd.concat(parts) if len(parts) > 1 else parts[0]
    if top is not None:
        return rows.nlargest(top, rows.columns[-1])
    if most is not None and len(rows) > most:
        raise InputError(f"That picks over {most:,} rows, too many to download. Narrow the window, or use Python.")
    return rows
