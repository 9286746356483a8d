"""Which columns and rows of a table can be used, and a word on each that cannot."""

import re
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_complex_dtype, is_numeric_dtype

from gw_app.common.arrays import Flags, Floats, Ints
from gw_app.common.errors import InputError
from gw_app.common.memory import need
from gw_app.common.wording import counted, listed
from gw_app.tables.labels import could_be_label
from gw_app.tables.roles import Role, roles_of_numbers

MOST_COLUMNS = 200
LARGEST, SMALLEST = 1e100, 1e-100  # beyond these, squares of values or of their range overflow
SPARSE = 0.5  # a column with a smaller share of the fullest column's values is not used by default
_NOT_MEASURED = {"id": "it numbers the rows", "group": "it numbers groups", "time": "it is a clock or a date"}


@dataclass(frozen=True)
class ColumnChoice:
    columns: list[Hashable]
    values: list[Floats]  # one array per column, of the complete rows only
    complete: Flags  # per row of the table
    notes: list[str]  # on the columns left out
    row_notes: list[str]
    copied: int  # bytes of `values` that are not the table's own


def column_name(name: Hashable) -> str:
    return f"column {name}" if isinstance(name, int) else str(name)


def distinct_names(given: Sequence[str]) -> list[str]:
    """
    >>> distinct_names(["a", "", "a"])
    ['a', 'column 2', 'a (2)']
    """
    names: dict[str, None] = {}
    for j, name in enumerate(given):
        base = name = " ".join(name.split()) or f"column {j + 1}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        names[name] = None
    return list(names)


def find_column(table: pd.DataFrame, name: Hashable) -> Hashable:
    """The table's column of this name. Letter case and padding count only to tell two apart."""
    if name in table.columns:
        return name
    plain = str(name).strip().casefold()
    alike = [column for column in table.columns if plain in (str(column).strip().casefold(), column_name(column))]
    if len(alike) != 1:
        raise InputError(f"There is no column {name!r}. The columns are {listed([str(c) for c in table.columns], 30)}.")
    return alike[0]


def refuse_duplicates(names: pd.Index) -> None:
    if names.has_duplicates:
        raise InputError(f"Two columns are named {names[names.duplicated()][0]!r}. Rename one.")


def choose_columns(
    table: pd.DataFrame,
    wanted: Sequence[Hashable] | None,
    reserved: Sequence[Hashable],
    most: int | None = MOST_COLUMNS,
    head: pd.DataFrame | None = None,
    may_be_constant: Container[Hashable] = (),
) -> ColumnChoice:
    """The wanted columns, or by default every usable one that is not reserved as label or id.

    If `table` is only a sample, `head` is the first rows of the whole.
    """
    refuse_duplicates(table.columns)
    if len(table) < 2:
        raise InputError(f"The table has {counted(len(table), 'row')}; at least two are needed.")
    names = [name for name in table.columns if name not in reserved]
    if wanted is not None:
        if not len(wanted):
            raise InputError("Choose at least one column.")
        names = list(dict.fromkeys(find_column(table, name) for name in wanted))
    left_out: dict[str, list[str]] = {}

    def leave_out(name: Hashable, reason: str) -> None:
        if wanted is not None:
            raise InputError(f"Column {name!r} cannot be used: {reason}.")
        left_out.setdefault(reason, []).append(str(name))
        values.pop(name, None)

    kinds = table.dtypes
    converted = sum(kinds[name] != np.float64 and kinds[name].kind in "iuf" for name in names)
    need(len(table) * (8 * converted + len(names) + 8), "Opening this table")
    values: dict[Hashable, Floats] = {}
    for name in names:
        column = as_numbers(table[name])
        if isinstance(column, str):
            leave_out(name, column)
        elif wanted is None and head is not None and table[name].dtype.kind == "O":
            leave_out(name, "it holds text")  # whether all of it is digits, a sample cannot tell
        else:
            values[name] = column
    if wanted is None:
        first = {name: numbers_in(head, name) for name in values if head is not None and name in head}
        usual = set(table.attrs.get("usual", ())) & set(values)
        for name, role in roles_of_numbers(table, values, first).items():
            if role in _NOT_MEASURED:
                leave_out(name, _NOT_MEASURED[role])
            elif usual and name not in usual:
                leave_out(name, "it is there to be chosen, or to color by")
    present = {name: np.isfinite(column) for name, column in values.items()}
    counts = {name: np.count_nonzero(flags) for name, flags in present.items()}
    for name, count in counts.items():
        if count == 0 or (wanted is None and count < SPARSE * max(counts.values())):
            leave_out(name, "most of its values are missing" if count else "it has no values")
        elif reason := _unusable_range(
            values[name] if count == len(table) else values[name][present[name]], name in may_be_constant
        ):
            leave_out(name, reason if head is None else f"{reason}, at least in the sample")

    gappy = sorted((name for name in values if counts[name] < len(table)), key=counts.__getitem__)
    while (
        wanted is None
        and len(gappy) > 1
        and np.logical_and.reduce([present[name] for name in gappy]).sum() < SPARSE * counts[gappy[-1]]
    ):
        leave_out(gappy.pop(0), "its gaps would cost most of the rows")
    gappy = [name for name in values if name in gappy]
    complete = np.logical_and.reduce([np.ones(len(table), bool), *(present[name] for name in gappy)])
    gaps = listed([str(name) for name in gappy]) if gappy else ""
    if gappy:
        if complete.sum() < 2:
            raise InputError(f"Fewer than two rows are complete: values are missing in {gaps}. Choose fewer columns.")
        need(len(table) * (8 * converted + 9 * len(values)), "Opening this table")
        values = {name: column[complete] for name, column in values.items()}
        for name in list(values):
            if _unusable_range(values[name], name in may_be_constant):
                leave_out(name, "it is constant in the complete rows")

    notes = [
        f"Left out {listed(columns)}: {_plural(reason) if len(columns) > 1 else reason}."
        for reason, columns in left_out.items()
    ]
    if not values:
        raise InputError(" ".join(["The table has no usable numeric column.", *notes]))
    if may_be_constant and all(column.min() == column.max() for column in values.values()):
        raise InputError("These rows are all the same, and have no shape.")
    if most is not None and len(values) > most:
        raise InputError(f"There are {len(values):,} columns; the limit is {most}. Choose fewer, or take components.")
    copied = sum(column.nbytes for name, column in values.items() if gappy or kinds[name] != np.float64)
    row_notes = gap_notes(len(table) - complete.sum(), gappy)
    return ColumnChoice(list(values), list(values.values()), complete, notes, row_notes, copied)


def gap_notes(left_out: int, gappy: Sequence[Hashable]) -> list[str]:
    if not gappy:
        return []
    return [f"Left out {counted(left_out, 'row')} with missing or infinite values in {listed(list(map(str, gappy)))}."]


def numbers_in(table: pd.DataFrame, name: Hashable) -> Floats:
    values = as_numbers(table[find_column(table, name)])
    if isinstance(values, str):
        raise InputError(f"Column {name!r} cannot be used: {values}.")
    return values


def complete_rows(table: pd.DataFrame, columns: Sequence[Hashable]) -> tuple[list[Floats], Ints | None, Ints]:
    """In columns already chosen: the complete rows' values, their positions unless all are, and each column's gaps."""
    values = [numbers_in(table, name) for name in columns]
    present = np.array([np.isfinite(column) for column in values])
    if present.all():
        return values, None, np.zeros(len(values), int)
    positions = np.flatnonzero(present.all(0))
    return [column[positions] for column in values], positions, len(table) - present.sum(1)


def _plural(reason: str) -> str:
    forms = {
        "it is a clock or a date": "they are clocks or dates",
        "it is": "they are",
        "it has": "they have",
        "it holds": "they hold",
        "it numbers": "they number",
        "its": "their",
    }
    return re.sub(rf"\b({'|'.join(forms)})\b", lambda match: forms[match[1]], reason)


def as_numbers(column: pd.Series) -> Floats | str:
    """The column's values, or why they are not numbers."""
    if is_bool_dtype(column):
        return "it holds true and false, not measurements"
    if is_numeric_dtype(column) and not is_complex_dtype(column):
        return column.to_numpy(float, na_value=np.nan) if column.dtype != float else column.to_numpy()
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return f"it holds {'dates or times' if column.dtype.kind in 'mM' else 'categories'}, not real numbers"
    first = column.iloc[np.flatnonzero(column.notna())[:100]]
    if len(first) and pd.to_numeric(first, errors="coerce").isna().mean() > 0.5:
        return "it holds text"
    parsed = pd.to_numeric(column, errors="coerce")
    strays = column[parsed.isna() & column.notna()]
    if len(strays):
        return f"it holds text among its numbers, such as {str(strays.iloc[0])[:30]!r}"
    return parsed.to_numpy(float, na_value=np.nan)


def roles_of(table: pd.DataFrame) -> dict[Hashable, Role]:
    """Of every column."""
    converted = {name: as_numbers(column) for name, column in table.items()}
    numbers = {name: values for name, values in converted.items() if not isinstance(values, str)}
    roles = table.attrs.get("roles", {}) | roles_of_numbers(table, numbers, {})

    def of_text(column: pd.Series) -> Role:
        return "time" if column.dtype.kind in "mM" else "group" if could_be_label(column) else "id"

    return {name: roles.get(name) or of_text(table[name]) for name in table.columns}


def _unusable_range(values: Floats, may_be_constant: bool) -> str | None:
    low, high = values.min(), values.max()
    if low == high:
        return None if may_be_constant else "it is constant"
    if max(-low, high) > LARGEST or high - low < SMALLEST:
        return "its values are too large or too small to compute with, so change its units"
    return None
