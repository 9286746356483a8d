"""All steps of a recipe, and those among them that add columns or drop rows."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, TypeAdapter, ValidationError

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.common.memory import need
from gw_app.common.wording import counted, listed
from gw_app.estimator.fit import leading_signs
from gw_app.tables.columns import MOST_COLUMNS, choose_columns, complete_rows, find_column, gap_notes, numbers_in
from gw_app.tables.expressions import as_condition, evaluate
from gw_app.tables.lags import lagged
from gw_app.tables.limits import bytes_in
from gw_app.tables.step import BaseStep, Fitted, Record, check_new, count_lost
from gw_app.tables.tidying import MergeLabels, Rename, SpreadsheetDate
from gw_app.tables.transforms import Transform, Unwrap

EXPRESSION_BYTES = 40  # per row, for the parts of an expression
COMPONENT_ROWS = 20_000  # principal components are fitted on at most this many rows


class Derive(BaseStep):
    kind: Literal["derive"] = "derive"
    name: str = Field(min_length=1, max_length=200)
    expression: str

    def __str__(self) -> str:
        return f"{self.name} = {self.expression}"

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame:
        check_new(table, self.name)
        need(EXPRESSION_BYTES * len(table), "The new column")
        if record.get("usual"):
            record["usual"].append(self.name)
        values, table = evaluate(self.expression, table), table.copy(deep=False)
        table[self.name] = (
            count_lost(len(table), values.to_numpy(float, na_value=np.nan), self.name, record)
            if values.dtype.kind == "f"
            else values
        )
        return table


class Filter(BaseStep):
    kind: Literal["filter"] = "filter"
    expression: str

    def __str__(self) -> str:
        return f"keep rows where {self.expression}"

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame:
        kept = self.rows_of(table)
        record["notes"].append(self.note(len(kept), len(table)))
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


class Lags(BaseStep):
    kind: Literal["lags"] = "lags"
    column: str
    time: str | None = None  # without one, rows are taken to be evenly spaced
    lags: int = 5
    every: int = 1

    def __str__(self) -> str:
        words = f"{self.lags} lags of {self.column}"
        return f"{words}, every {self.every} steps" if self.every > 1 else words

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame:
        """The lags replace the other measurements; times and labels stay."""
        need(len(table) * (80 + 24 * min(self.lags, MOST_COLUMNS) / max(1, self.every)) + bytes_in(table), "The lags")
        times = table.index if self.time is None else pd.Index(table[find_column(table, self.time)])
        if self.time is not None and (times.dtype.kind not in "iufmM" or times.dropna().has_duplicates):
            raise InputError(f"{self.time} cannot be the time: it must hold dates or numbers, each only once.")
        series = pd.Series(numbers_in(table, self.column), times)
        lags = lagged(series if self.time is None else series[times.notna()].sort_index(), self.lags, self.every)
        rows = table.iloc[np.flatnonzero(times.notna())[times.dropna().get_indexer(lags.index)]]
        record["notes"].append(f"Made {counted(len(lags), 'row')} of lags. None reaches across a gap in time.")
        record["usual"] = []
        return pd.concat([rows.select_dtypes(exclude="number"), lags.set_axis(rows.index)], axis=1)


class PrincipalComponents(BaseStep):
    kind: Literal["components"] = "components"
    count: int = Field(default=10, ge=1, le=MOST_COLUMNS)
    columns: tuple[str, ...] | None = None  # by default, every usable one

    def __str__(self) -> str:
        words = f"first {self.count} principal components"
        return words if self.columns is None else f"{words} of {listed(self.columns)}"

    def fit(self, table: pd.DataFrame) -> Fitted:
        """Each usable column is standardized first."""
        from sklearn.utils.extmath import randomized_svd  # slow to import

        chosen = choose_columns(table, self.columns, [], most=None)
        p = len(chosen.values)
        need(
            chosen.copied + 8 * min(len(table), COMPONENT_ROWS) * (3 * p + 6 * min(p, self.count + 10)),
            "The components",
        )
        mean, scale = np.array([(values.mean(), values.std()) for values in chosen.values]).T
        sample = (
            np.column_stack([values[:: 1 + len(values) // COMPONENT_ROWS] for values in chosen.values]) - mean
        ) / scale
        _, strengths, axes = randomized_svd(sample, min(self.count, *sample.shape), n_iter=7, random_state=0)
        held = np.square(strengths).sum() / np.square(sample).sum()
        account = f"{len(axes)} components hold {held:.0%} of the variance of {p:,} columns."
        return FittedComponents(
            chosen.columns,
            mean,
            axes.T * leading_signs(axes.T) / scale[:, None],
            chosen.notes,
            account,
            self.columns is not None,
        )


@dataclass(frozen=True)
class FittedComponents:
    """The components replace the columns that they are made of."""

    columns: list[Hashable]
    mean: Floats
    loadings: Floats  # (columns, components), in the columns' own units
    left_out: list[str]  # notes on the other columns
    account: str
    alone: bool  # the columns that were not chosen for them stay out of use

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame:
        (p, k), columns = self.loadings.shape, [find_column(table, name) for name in self.columns]
        need(len(table) * (18 * p + 12 * k + 16), "The components")
        values, complete, gaps = complete_rows(table, columns)
        points, others = np.column_stack(values), table.drop(columns=columns)
        points -= self.mean
        others = others if complete is None else others.iloc[complete]
        scores = pd.DataFrame(points @ self.loadings, others.index, [f"PC {j + 1}" for j in range(k)], copy=False)
        record["notes"] += [
            *self.left_out,
            *gap_notes(len(table) - len(points), list(compress(columns, gaps))),
            self.account,
        ]
        for name in scores:
            check_new(others, name)
        record["usual"] = list(scores) if self.alone else []
        return pd.concat([others, scores], axis=1)


Step = Annotated[
    Transform | Unwrap | Derive | Filter | Lags | PrincipalComponents | Rename | MergeLabels | SpreadsheetDate,
    Field(discriminator="kind"),
]
_STEP: TypeAdapter[Step] = TypeAdapter(Step)


def as_step(step: Step | Mapping[str, Any]) -> Step:
    try:
        return _STEP.validate_python(step)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"The step's {first['loc'][:2][-1] if first['loc'] else 'kind'} is not valid: {first['msg']}."
        ) from None
