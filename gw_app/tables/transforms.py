"""Steps that put columns on another scale."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from gw_app.common.arrays import Floats
from gw_app.common.memory import need
from gw_app.common.wording import listed
from gw_app.tables.columns import column_name, find_column, numbers_in
from gw_app.tables.scales import Rescaling, fitting_cofactor
from gw_app.tables.step import BaseStep, Fitted, Record, check_new, count_lost, note_change

type Cofactor = Annotated[float, Field(gt=0)]  # arcsinh is linear within this distance of zero


class Transform(BaseStep):
    kind: Literal["log", "arcsinh", "rank"]
    columns: tuple[str, ...] = Field(min_length=1)
    cofactor: Cofactor | tuple[Cofactor, ...] | None = None  # for all, for each, or else fitted to each
    keep_name: bool = False

    @model_validator(mode="after")
    def _has_a_cofactor_for_each(self) -> Self:
        if isinstance(self.cofactor, tuple) and len(self.cofactor) != len(self.columns):
            raise ValueError("give one cofactor, or one for each column")
        return self

    @property
    def cofactors(self) -> tuple[float, ...]:
        return self.cofactor if isinstance(self.cofactor, tuple) else (self.cofactor or 1,) * len(self.columns)

    def __str__(self) -> str:
        words, low, high = f"{self.kind} of {listed(self.columns)}", min(self.cofactors), max(self.cofactors)
        if self.kind != "arcsinh" or self.cofactor is None:
            return words
        return f"{words}, cofactor {low:g}" if low == high else f"{words}, cofactors {low:g} to {high:g}"

    def with_cofactors(self, table: pd.DataFrame) -> Self:
        if self.kind != "arcsinh" or self.cofactor is not None:
            return self
        known = table.attrs.get("cofactors", {})
        fitted = (known.get(name) or fitting_cofactor(numbers_in(table, name)) for name in self.columns)
        return self.model_copy(update={"cofactor": tuple(map(float, fitted))})

    def fit(self, table: pd.DataFrame) -> Fitted:
        if self.kind != "rank":
            return self.with_cofactors(table)
        need(len(table) * (8 * len(self.columns) + 16), "The rank step")
        columns = (numbers_in(table, name) for name in self.columns)
        return FittedRanks(self, [np.sort(values[~np.isnan(values)]) for values in columns])

    def rescaling(self, j: int) -> Rescaling:
        return Rescaling("log") if self.kind == "log" else Rescaling("arcsinh", self.cofactors[j])

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame:
        return self.replacing(table, record, lambda j, values: self.rescaling(j).forward(values))

    def replacing(self, table: pd.DataFrame, record: Record, change: Callable[[int, Floats], Floats]) -> pd.DataFrame:
        """`change` gets each column's place among `columns`, and its values."""
        need(len(table) * (8 * len(self.columns) + (56 if self.kind == "rank" else 24)), f"The {self.kind} step")
        titles, changed = {}, {}
        for j, given in enumerate(self.columns):
            name = find_column(table, given)
            values, words = numbers_in(table, name), f"{self.kind} {name}"
            title = titles[name] = name if self.keep_name else words
            if self.keep_name:
                note_change(record, column_name(name), self.kind, None if self.kind == "rank" else self.rescaling(j))
            elif title not in titles:  # a column that has been renamed leaves its name free
                check_new(table, words)
            with np.errstate(all="ignore"):
                changed[title] = count_lost(int(np.isfinite(values).sum()), change(j, values), words, record)
        # All at once: each change of a frame's columns takes time in proportion to their number.
        parts = [table.drop(columns=list(titles)), pd.DataFrame(changed, table.index, copy=False)]
        order = [titles.get(name, name) for name in table.columns]
        return pd.concat(parts, axis=1)[order]


@dataclass(frozen=True)
class FittedRanks:
    """A value's rank is the share of the first table's values below it, with ties counted as half."""

    step: Transform
    ordered: list[Floats]  # the first table's values, per column

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame:
        return self.step.replacing(table, record, self._ranks)

    def _ranks(self, j: int, values: Floats) -> Floats:
        ordered, order, ranks = self.ordered[j], np.argsort(values), np.empty(len(values))
        rising = values[order]  # searching in order stays within the cache
        ranks[order] = (ordered.searchsorted(rising, "left") + ordered.searchsorted(rising, "right") + 1) / 2
        return np.where(np.isnan(values) | (not len(ordered)), np.nan, np.minimum(ranks / len(ordered), 1))


class Unwrap(BaseStep):
    kind: Literal["unwrap"] = "unwrap"
    column: str
    start: float = -180
    period: float = Field(default=360, gt=0)

    def __str__(self) -> str:
        return f"angle {self.column} runs from {self.start:g} to {self.start + self.period:g}".replace(" -", " −")

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame:
        need(32 * len(table), "The unwrapped angle")
        name, angles, table = find_column(table, self.column), numbers_in(table, self.column), table.copy(deep=False)
        rescaling = Rescaling("unwrap", self.period, self.start, -self.period / 2 if (angles < 0).any() else 0.0)
        note_change(record, column_name(name), "unwrapped", rescaling)
        table[name] = rescaling.forward(angles)
        return table
