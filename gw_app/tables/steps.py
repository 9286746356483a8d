"""Steps that prepare a table. They are plain data, so a log entry can remember them. Rows keep their index."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Any, Literal, Protocol, cast

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.common.memory import need
from gw_app.common.wording import counted, listed
from gw_app.estimator.fit import leading_signs
from gw_app.tables.columns import MOST_COLUMNS, choose_columns, complete_rows, find_column, gap_notes, numbers_in
from gw_app.tables.expressions import as_condition, evaluate
from gw_app.tables.lags import lagged
from gw_app.tables.limits import bytes_in

EXPRESSION_BYTES = 40  # per row, for the parts of an expression
COMPONENT_ROWS = 20_000  # principal components are fitted on at most this many rows


class Fitted(Protocol):
    """A step that has learned all that it needs. It adds to `notes` what it leaves out."""

    def apply(self, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame: ...


class _Step(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def fit(self, table: pd.DataFrame) -> Fitted:
        """Most steps learn nothing."""
        return cast("Fitted", self)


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
        words = f"{self.kind} of {listed(self.columns)}"
        return f"{words}, cofactor {self.cofactor:g}" if self.kind == "arcsinh" else words

    def fit(self, table: pd.DataFrame) -> Fitted:
        if self.kind != "rank":
            return self
        need(len(table) * (8 * len(self.columns) + 16), "The rank step")
        columns = (numbers_in(table, name) for name in self.columns)
        return FittedRanks(self, [np.sort(values[~np.isnan(values)]) for values in columns])

    def apply(self, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        return self.replacing(
            table, notes, lambda _, x: np.log10(x) if self.kind == "log" else np.arcsinh(x / self.cofactor)
        )

    def replacing(self, table: pd.DataFrame, notes: list[str], change: Callable[[int, Floats], Floats]) -> pd.DataFrame:
        """`change` gets each column's place among `columns`, and its values."""
        need(len(table) * (8 * len(self.columns) + (56 if self.kind == "rank" else 24)), f"The {self.kind} step")
        titles, changed = {}, {}
        for j, given in enumerate(self.columns):
            name = find_column(table, given)
            values, title = numbers_in(table, name), f"{self.kind} {name}"
            with np.errstate(all="ignore"):
                new = change(j, values)
            if title not in titles:  # a column that has been renamed leaves its name free
                _check_new(table, title)
            titles[name], changed[title] = title, _count_lost(int(np.isfinite(values).sum()), new, title, notes)
        # All at once: each change of a frame's columns takes time in proportion to their number.
        parts = [table.drop(columns=list(titles)), pd.DataFrame(changed, table.index, copy=False)]
        order = [titles.get(name, name) for name in table.columns]
        return pd.concat(parts, axis=1)[order]


@dataclass(frozen=True)
class FittedRanks:
    """A value's rank is the share of the first table's values below it, with ties counted as half."""

    step: Transform
    ordered: list[Floats]  # the first table's values, per column

    def apply(self, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        return self.step.replacing(table, notes, self._ranks)

    def _ranks(self, j: int, values: Floats) -> Floats:
        ordered, order, ranks = self.ordered[j], np.argsort(values), np.empty(len(values))
        rising = values[order]  # searching in order stays within the cache
        ranks[order] = (ordered.searchsorted(rising, "left") + ordered.searchsorted(rising, "right") + 1) / 2
        return np.where(np.isnan(values) | (not len(ordered)), np.nan, np.minimum(ranks / len(ordered), 1))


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
        words = f"{self.lags} lags of {self.column}"
        return f"{words}, every {self.every} steps" if self.every > 1 else words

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

    def fit(self, table: pd.DataFrame) -> Fitted:
        """Each usable column is standardized first."""
        from sklearn.utils.extmath import randomized_svd  # slow to import

        chosen = choose_columns(table, None, [], most=None)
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
            chosen.columns, mean, axes.T * leading_signs(axes.T) / scale[:, None], chosen.notes, account
        )


@dataclass(frozen=True)
class FittedComponents:
    """The components replace the columns that they are made of."""

    columns: list[Hashable]
    mean: Floats
    loadings: Floats  # (columns, components), in the columns' own units
    left_out: list[str]  # notes on the other columns
    account: str

    def apply(self, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        (p, k), columns = self.loadings.shape, [find_column(table, name) for name in self.columns]
        need(len(table) * (18 * p + 12 * k + 16), "The components")
        values, complete, gaps = complete_rows(table, columns)
        points, others = np.column_stack(values), table.drop(columns=columns)
        points -= self.mean
        others = others if complete is None else others.iloc[complete]
        scores = pd.DataFrame(points @ self.loadings, others.index, [f"PC {j + 1}" for j in range(k)], copy=False)
        notes += [*self.left_out, *gap_notes(len(table) - len(points), list(compress(columns, gaps))), self.account]
        return pd.concat([others, scores], axis=1)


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
