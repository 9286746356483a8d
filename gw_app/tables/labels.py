"""Columns that sort rows into a few groups."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from gw_app.common.arrays import Flags, Floats, Ints
from gw_app.common.errors import InputError
from gw_app.common.wording import listed

MOST_GROUPS = 100
MOST_NUMBERED_GROUPS = 20  # a numeric column with more values than this is a measurement
UNLABELLED = "(no label)"


@dataclass(frozen=True)
class Groups:
    names: list[str]
    codes: Ints  # per row, a position in `names`

    @classmethod
    def of(cls, column: pd.Series, positions: Ints | None) -> Groups:
        """Of the rows at these positions, or of all."""
        codes, values = pd.factorize(column, sort=True)
        names = [*map(group_name, values), UNLABELLED]
        codes = np.arange(len(names), dtype=np.min_scalar_type(len(names)))[codes]  # -1 is the last
        codes = codes if positions is None else codes[positions]
        present = np.bincount(codes, minlength=len(names)) > 0
        return cls(list(compress(names, present)), (np.cumsum(present) - 1).astype(codes.dtype)[codes])

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.names))

    def code_of(self, value: object) -> int:
        if group_name(value) not in self.labelled:
            raise InputError(f"There is no class {value!r}. The classes are {listed(self.labelled, 20)}.")
        return self.names.index(group_name(value))

    def refuse_misspelling(self, name: str) -> None:
        """A group may be absent from a table. One that differs only in letter case or padding was mistyped."""
        alike = [other for other in self.names if other.strip().casefold() == name.strip().casefold()]
        if alike and name not in alike:
            raise InputError(f"There is no group {name!r}. Do you mean {alike[0]!r}?")

    def makeup(self, membership: Floats, total: int) -> pd.DataFrame:
        """Of a feature to which each row belongs with this probability, where the rows stand for `total`."""
        rows = np.bincount(self.codes, membership, len(self.names))
        shares = {
            "rows": rows * total / len(self.codes),
            "of feature": rows / max(float(rows.sum()), 1e-300),
            "of group": rows / self.sizes,
        }
        return pd.DataFrame(shares, pd.Index(self.names, name="group")).sort_values("rows", ascending=False)

    @property
    def labelled(self) -> list[str]:
        return [name for name in self.names if name != UNLABELLED]


def group_name(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def in_group(column: pd.Series, group: str) -> Flags:
    codes, values = pd.factorize(column)
    same = [group in (name := group_name(value), name.removesuffix(" 00:00:00")) for value in values]
    return np.array([*same, False])[codes]  # -1 is the last


def misspellings(column: pd.Series) -> dict[str, str]:
    """For labels that differ only in letter case or padding from a commoner one, that one.

    >>> misspellings(pd.Series(["Ctrl", "ctrl ", "Ctrl", "drug"]))
    {'ctrl ': 'Ctrl'}
    """
    usual: dict[str, str] = {}
    labels = [label for label, count in column.value_counts().items() if count and isinstance(label, str)]
    spellings = {label: usual.setdefault(" ".join(label.split()).casefold(), label) for label in labels}
    return {label: right for label, right in spellings.items() if label != right}


def misspelled_columns(table: pd.DataFrame) -> dict[Any, dict[str, str]]:
    """The `misspellings` of each column of labels that has any."""
    names = [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]
    words = (name for name in names if infer_dtype(table[name].head(2000)) in ("string", "categorical"))
    few = (name for name in words if table[name].head(2000).nunique() <= MOST_GROUPS)
    return {name: found for name in few if (found := misspellings(table[name]))}


def could_be_label(column: pd.Series, is_group: bool = False) -> bool:
    most = MOST_NUMBERED_GROUPS if column.dtype.kind in "iufcmM" and not is_group else MOST_GROUPS
    return column.head(2000).nunique() <= most and 1 < column.nunique() <= min(most, len(column) / 2)
