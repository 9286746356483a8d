"""Steps that mend names, labels and dates."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field, field_validator

from gw_app.common.errors import InputError
from gw_app.common.wording import listed
from gw_app.tables.columns import find_column, numbers_in, refuse_duplicates
from gw_app.tables.labels import misspellings
from gw_app.tables.step import BaseStep, Record, note_change

SPREADSHEET_ORIGIN = pd.Timestamp("1899-12-30")
LAST_DAY = 2_958_465  # of the year 9999


class Rename(BaseStep):
    kind: Literal["rename"] = "rename"
    names: tuple[tuple[str, Annotated[str, Field(min_length=1, max_length=200)]], ...] = Field(min_length=1)

    @field_validator("names", mode="before")
    @classmethod
    def _as_pairs(cls, names: Any) -> Any:
        """A table has the old names in its first column, and the new ones in its second."""
        if isinstance(names, pd.DataFrame):
            return names.iloc[:, :2].dropna().astype(str).to_numpy().tolist()
        return list(names.items()) if isinstance(names, Mapping) else names

    def __str__(self) -> str:
        return f"rename {listed([f'{old} to {new}' for old, new in self.names], 3)}"

    def matched(self, table: pd.DataFrame) -> dict[Any, str]:
        """The new names, by the table's own. A cytometer's column also answers to its channel."""
        channels = {channel: name for name, channel in table.attrs.get("channels", {}).items() if name in table}
        known = {
            str(title).strip().casefold(): name
            for title, name in [*channels.items(), *((name, name) for name in table)]
        }
        found = {old if old in table else known.get(old.strip().casefold()): new for old, new in self.names}
        if not (found := {name: " ".join(new.split()) for name, new in found.items() if name is not None}):
            find_column(table, self.names[0][0])
        return found

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame:
        new = self.matched(table)
        refuse_duplicates((renamed := table.rename(columns=new)).columns)
        if unmatched := len(self.names) - len(new):
            record["notes"].append(f"{unmatched} of the {len(self.names)} names to change are not in the table.")
        for key in ("roles", "channels", "stained", "cofactors", "changed", "rescaled"):
            record[key] = {new.get(name, name): value for name, value in record.get(key, {}).items()}
        for key in ("usual", "first view"):
            record[key] = [new.get(name, name) for name in record.get(key, [])]
        earlier = record.get("renamed", {})
        record["renamed"] = {old: name for old, name in new.items() if old not in earlier.values()}
        record["renamed"] |= {first: new.get(name, name) for first, name in earlier.items()}
        return renamed


class MergeLabels(BaseStep):
    kind: Literal["merge"] = "merge"
    column: str

    def __str__(self) -> str:
        return f"merge the labels of {self.column} that differ only in letter case or padding"

    def fit(self, table: pd.DataFrame) -> FittedMerge:
        return FittedMerge(column=self.column, spellings=misspellings(table[find_column(table, self.column)]))


class FittedMerge(BaseStep):
    column: str
    spellings: dict[str, str]  # the usual one for each

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame:
        name, table = find_column(table, self.column), table.copy(deep=False)
        note_change(record, str(name), "merged")
        table[name] = table[name].astype("str").replace(self.spellings)
        return table


class SpreadsheetDate(BaseStep):
    kind: Literal["date"] = "date"
    column: str

    def __str__(self) -> str:
        return f"{self.column} as a spreadsheet's date"

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame:
        name, days, table = find_column(table, self.column), numbers_in(table, self.column), table.copy(deep=False)
        if ((days < 0) | (days > LAST_DAY)).any():
            raise InputError(f"{name} cannot be a spreadsheet's date, which counts the days since 1900.")
        note_change(record, str(name), "date of")
        table[name] = SPREADSHEET_ORIGIN + pd.to_timedelta((days * 86_400_000).round(), unit="ms")
        return table
