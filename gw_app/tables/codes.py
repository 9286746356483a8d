"""Numbers such as -999 that stand for a missing value."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from gw_app.common.arrays import Floats
from gw_app.common.threads import in_parallel
from gw_app.common.wording import counted, listed

_NINES = re.compile(r"-?9*\.?9+")
FILL_SIZE = 1e20  # file formats fill gaps with 1e20, 1e30 or 9.97e36


class Code(TypedDict):
    """Plain values, so that Parquet can store them among a table's `attrs`."""

    column: str
    value: float
    count: int
    missing: bool  # false where it could be real, until the user says otherwise


Tally = dict[str, Counter[float]]  # per column, how often each of its most extreme values occurs


def without_codes(table: pd.DataFrame, decided: Mapping[str, bool]) -> pd.DataFrame:
    """The table with its plain codes made missing. `attrs["codes"]` lists all that were noticed."""
    codes = find_codes(table, decided, extremes(table), len(table))
    table = masked(table, codes)
    table.attrs |= code_attrs(codes, table.attrs.get("notes", []))
    return table


def _numeric(table: pd.DataFrame) -> Iterator[tuple[str, Floats]]:
    for name, column in table.items():
        if column.dtype.kind in "if":
            yield str(name), column.to_numpy() if column.dtype == float else column.to_numpy(float, na_value=np.nan)


def extremes(table: pd.DataFrame) -> Tally:
    """At each end: up to two values that look like codes, with their counts, and the next value."""
    columns = dict(_numeric(table))
    count = in_parallel if table.size > 10**6 else lambda work, parts: list(map(work, parts))
    return dict(zip(columns, count(_extremes_of, list(columns.values())), strict=True))


def _extremes_of(values: Floats) -> Counter[float]:
    found = Counter[float]()
    for end in (np.fmin, np.fmax):
        rest = values
        for _ in range(3):
            value = float(end.reduce(rest, initial=np.nan))
            if not _looks_like_code(value):
                found.update({value: 0} if np.isfinite(value) else {})
                break
            others = rest != value
            found[value], rest = len(rest) - int(others.sum()), rest[others]
    return found


def find_codes(table: pd.DataFrame, decided: Mapping[str, bool], tally: Tally, n_rows: int) -> list[Code]:
    """`table` may be a sample of the `n_rows` that `tally` covers."""
    codes = [
        code
        for name, values in _numeric(table)
        if any(tally.get(name, {}).values())
        for code in _codes_in(name, values, tally[name], n_rows)
    ]
    sure = {code["value"] for code in codes if code["missing"] and code["count"] < n_rows}
    for code in codes:
        code["missing"] = decided.get(code["column"], code["missing"] or code["value"] in sure)
    return codes


def masked(table: pd.DataFrame, codes: Sequence[Code]) -> pd.DataFrame:
    table, by_name = table.copy(deep=False), {str(name): name for name in table.columns}
    for code in codes:
        if code["missing"] and (name := by_name.get(code["column"])) is not None:
            table[name] = table[name].mask(table[name] == code["value"])
    return table


def code_attrs(codes: list[Code], notes: Sequence[str]) -> dict[str, Any]:
    notes = list(notes)
    for value, missing in dict.fromkeys((code["value"], code["missing"]) for code in codes):
        alike = [code for code in codes if (code["value"], code["missing"]) == (value, missing)]
        where = listed([code["column"] for code in alike])
        where += f" ({counted(sum(code['count'] for code in alike), 'cell')})"
        notes.append(
            f"Took {value:g} to mean “missing” in {where}."
            if missing
            else f"Kept {value:g} as a number in {where}. It might mean “missing”."
        )
    return {"notes": notes, "codes": codes}


def _looks_like_code(value: float) -> bool:
    digits = f"{value:.7g}"
    nines = bool(_NINES.fullmatch(digits.replace("0.", ".", 1))) and (value >= 99 or value <= -0.99)
    round_and_low = value < 0 and (value == -1 or (value % 100 == 0 and len(digits.strip("-0")) == 1))
    return nines or round_and_low or value in (-32768, -32767) or FILL_SIZE <= abs(value) < np.inf


def _codes_in(name: str, values: Floats, ends: Counter[float], n_rows: int) -> list[Code]:
    levels, counts = np.unique(np.append(values[np.isfinite(values)], list(ends)), return_counts=True)
    counts = np.where(counts > 1, counts * n_rows // len(values), 1)
    counts[np.searchsorted(levels, list(ends))] = np.maximum(list(ends.values()), 1)
    suspect = np.zeros(len(levels), bool)
    for end in (slice(0, 2), slice(-2, None)):  # a file may use two codes
        suspect[end] = [_looks_like_code(level) for level in levels[end]]
    real, found = levels[~suspect], list[Code]()
    for value, count in zip(levels[suspect].tolist(), counts[suspect].tolist(), strict=True):
        code = partial(Code, column=name, value=value, count=count)
        if not len(real):
            if abs(value) >= 99 and len(levels) == 1:
                found.append(code(missing=False))
            continue
        gap, spread = max(real[0] - value, value - real[-1]), real[-1] - real[0]
        impossible = value < 0 <= real[0] and value != -1 and gap > spread / 20
        if abs(value) >= FILL_SIZE:
            if gap > 1e6 * np.abs(real).max():
                found.append(code(missing=True))
        elif value != -1 and (gap > spread * (1 if count > 1 else 5) or (impossible and count > 1)):
            found.append(code(missing=len(real) > 1))
        elif gap > 0 and len(real) > 10 and count > max(2, 4 * np.median(counts)) and (value > 0 or real[0] >= 0):
            found.append(code(missing=False))
    return found
