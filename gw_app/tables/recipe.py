"""Steps that prepare a table. They are plain data, so a log entry can remember them. Rows keep their index."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
lazy from sklearn.utils.extmath import randomized_svd

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.common.memory import need
from gw_app.common.wording import counted, listed
from gw_app.estimator.fit import leading_signs
from gw_app.tables.blocks import BlockTable
from gw_app.tables.cluster import is_dask_frame
from gw_app.tables.columns import MOST_COLUMNS, find_column, numbers_in, select
from gw_app.tables.expressions import as_condition, evaluate
from gw_app.tables.given import given_table
from gw_app.tables.lags import lagged
from gw_app.tables.limits import bytes_in

EXPRESSION_BYTES = 40  # per row, for the parts of an expression
COMPONENT_ROWS = 20_000  # principal components are fitted on at most this many rows


class _Step(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _count_lost(before: int, after: Floats, what: str, notes: list[str]) -> Floats:
    after = np.where(np.isfinite(after), after, np.nan)
    if lost := before - int(np.isfinite(after).sum()):
        notes.append(f"{what} has no value for {counted(lost, 'row')}.")
    return after


class Transform(_Step):
    kind: Literal["log", "arcsinh", "rank"]
    columns: tuple[str, ...] = Field(min_length=1)
    cofactor: float = Field(default=150, gt=0)  # arcsinh is linear within this distance of zero

    def __str__(self) -> str:
        return f"{self.kind} of {listed(self.columns)}" + f", cofactor {self.cofactor:g}" * (self.kind == "arcsinh")

    def apply(self, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        need(len(table) * (8 * len(self.columns) + (56 if self.kind == "rank" else 24)), f"The {self.kind} step")
        titles, changed = {}, {}
        for given in self.columns:
            name = find_column(table, given)
            values, title = numbers_in(table, name), f"{self.kind} {name}"
            with np.errstate(all="ignore"):
                if self.kind == "rank":
                    new = pd.Series(values).rank(pct=True).to_numpy()
                else:
                    new = np.log10(values) if self.kind == "log" else np.arcsinh(values / self.cofactor)
            if title not in titles:  # a column that has been renamed leaves its name free
                _check_new(table, title)
            titles[name], changed[title] = title, _count_lost(int(np.isfinite(values).sum()), new, title, notes)
        # All at once: each change of a frame's columns takes time in proportion to their number.
        parts = [table.drop(columns=list(titles)), pd.DataFrame(changed, table.index, copy=False)]
        order = [titles.get(name, name) for name in table.columns]
        return pd.concat(parts, axis=1)[order]


class Derive(_Step):
    kind: Literal["derive"] = "derive"
    name: str = Field(min_length=1, max_length=200)
    expression: str

    def __str__(self) -> str:
        return f"{self.name} = {self.expression}"

    def apply(self, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        _check_new(table, self.name)
        need(EXPRESSION_BYTES * len(table), "The new column")
        values, table = evaluate(self.expression, table), table.copy(deep=False)
        table[self.name] = (
            _count_lost(len(table), values.to_numpy(float, na_value=np.nan), self.name, notes)
            if values.dtype.kind == "f"
            else values
        )
        return table


class Filter(_Step):
    kind: Literal["filter"] = "filter"
    expression: str

    def __str__(self) -> str:
        return f"keep rows where {self.expression}"

    def apply(self, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        kept = self.rows_of(table)
        notes.append(self.note(len(kept), len(table)))
        return kept

    def rows_of(self, table: pd.DataFrame) -> pd.DataFrame:
        need(EXPRESSION_BYTES * len(table), "The filter")
        kept = as_condition(evaluate(self.expression, table), table)
        need(np.mean(kept) * (bytes_in(table) + 16 * len(table)) if len(table) else 0, "The filter")
        return table[kept]

    def note(self, kept: int, offered: int) -> str:
        if not kept:
            raise InputError(f"No row has {self.expression}.")
        return f"Kept the {kept:,} of {offered:,} rows where {self.expression}."


class Lags(_Step):
    kind: Literal["lags"] = "lags"
    column: str
    time: str | None = None  # without one, rows are taken to be evenly spaced
    lags: int = 5
    every: int = 1

    def __str__(self) -> str:
        return f"{self.lags} lags of {self.column}" + f", every {self.every} steps" * (self.every > 1)

    def apply(self, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        """The lags replace the other measurements; times and labels stay."""
        need(len(table) * (80 + 24 * min(self.lags, MOST_COLUMNS) / max(1, self.every)) + bytes_in(table), "The lags")
        times = table.index if self.time is None else pd.Index(table[find_column(table, self.time)])
        if self.time is not None and (times.dtype.kind not in "iufmM" or times.dropna().has_duplicates):
            raise InputError(f"{self.time} cannot be the time: it must hold dates or numbers, each only once.")
        series = pd.Series(numbers_in(table, self.column), times)
        lags = lagged(series if self.time is None else series[times.notna()].sort_index(), self.lags, self.every)
        rows = table.iloc[np.flatnonzero(times.notna())[times.dropna().get_indexer(lags.index)]]
        notes.append(f"Made {counted(len(lags), 'row')} of lags. None reaches across a gap in time.")
        return pd.concat([rows.select_dtypes(exclude="number"), lags.set_axis(rows.index)], axis=1)


class PrincipalComponents(_Step):
    kind: Literal["components"] = "components"
    count: int = Field(default=10, ge=1, le=MOST_COLUMNS)

    def __str__(self) -> str:
        return f"first {self.count} principal components"

    def apply(self, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        """They replace the columns that they are made of, each standardized first."""
        chosen = select(table, None, [], most=None)
        p = len(chosen.values)
        fitting = 8 * min(len(table), COMPONENT_ROWS) * (2 * p + 6 * min(p, self.count + 10))
        need(chosen.copied + fitting + len(table) * (16 * p + 12 * min(p, self.count) + 16), "The components")
        points = np.column_stack(chosen.values)
        points -= points.mean(0)
        points /= points.std(0)
        sample = points[:: 1 + len(points) // COMPONENT_ROWS]
        _, strengths, axes = randomized_svd(sample, min(self.count, *sample.shape), n_iter=7, random_state=0)
        scores = pd.DataFrame(points @ (axes.T * leading_signs(axes.T)), table.index[chosen.complete]).rename(
            columns=lambda k: f"PC {k + 1}"
        )
        held = np.square(strengths).sum() / np.square(sample).sum()
        notes += [
            *chosen.notes,
            *chosen.row_notes,
            f"{len(axes)} components hold {held:.0%} of the variance of {len(chosen.columns):,} columns.",
        ]
        return pd.concat([table.drop(columns=chosen.columns)[chosen.complete], scores], axis=1)


def _check_new(table: pd.DataFrame, name: str) -> None:
    if name in table.columns:
        raise InputError(f"There is already a column named {name!r}.")


Step = Annotated[Transform | Derive | Filter | Lags | PrincipalComponents, Field(discriminator="kind")]
_STEP: TypeAdapter[Step] = TypeAdapter(Step)


def as_step(step: Step | Mapping[str, Any]) -> Step:
    try:
        return _STEP.validate_python(step)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"The step's {first['loc'][-1] if first['loc'] else 'kind'} is not valid: {first['msg']}."
        ) from None


def prepare(table: pd.DataFrame | BlockTable, recipe: Iterable[Step | Mapping[str, Any]]) -> pd.DataFrame | BlockTable:
    """The table after each step. `attrs["notes"]` counts what the steps left out.

    >>> prepare(pd.DataFrame({"x": [100, 0]}), [{"kind": "log", "columns": ["x"]}]).attrs["notes"]
    ['log x has no value for 1 row.']
    """
    table = given_table(table) if is_dask_frame(table) else table
    attrs, notes = dict(table.attrs), list(table.attrs.get("notes", []))
    for step in map(as_step, recipe):
        table = _on_blocks(step, table, notes) if isinstance(table, BlockTable) else step.apply(table, notes)
    if isinstance(table, BlockTable):
        return table.noting(notes)
    table = table.copy(deep=False)
    table.attrs = attrs | {"notes": notes}
    return table


def _on_blocks(step: Step, table: BlockTable, notes: list[str]) -> pd.DataFrame | BlockTable:
    if isinstance(step, Filter):
        kept = table.keeping(step.rows_of)
        notes.append(step.note(kept.n_rows, table.n_rows))
        return kept.whole_if_it_fits()
    if step.kind in ("log", "arcsinh", "derive"):
        return table.changing(lambda block: step.apply(block, []))
    raise InputError(f"The step “{step}” needs all rows at once, and they do not fit in memory. Keep fewer rows first.")
