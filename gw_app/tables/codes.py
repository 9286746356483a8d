"""Numbers such as -999 that stand for a missing value."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gw_app.arrays import Floats
from gw_app.estimator.wording import counted, listed

_NINES = re.compile(r"-?9*\.?9+")
FILL_SIZE = 1e20  # file formats fill gaps with 1e20, 1e30 or 9.97e36


@dataclass(frozen=True)
class Code:
    column: str
    value: float
    count: int
    missing: bool  # false where it could be real, until the user says otherwise


def without_codes(table: pd.DataFrame, decided: Mapping[str, bool]) -> pd.DataFrame:
    """The table with its plain codes made missing. `attrs["codes"]` lists all that were noticed."""
    numeric = {name: table[name] for name in table.columns if table[name].dtype.kind in "if"}
    codes = [code for name, column in numeric.items() for code in _codes_in(str(name), column)]
    sure = {code.value for code in codes if code.missing and code.count < len(table)}
    codes = [replace(code, missing=decided.get(code.column, code.missing or code.value in sure)) for code in codes]
    notes, by_name = list(table.attrs.get("notes", [])), {str(name): name for name in numeric}
    table = table.copy(deep=False)
    for code in codes:
        if code.missing:
            column = table[by_name[code.column]]
            table[by_name[code.column]] = column.mask(column == code.value)
    for value, missing in dict.fromkeys((code.value, code.missing) for code in codes):
        alike = [code for code in codes if (code.value, code.missing) == (value, missing)]
        where = f"{listed([code.column for code in alike])} ({counted(sum(code.count for code in alike), 'cell')})"
        notes.append(
            f"Took {value:g} to mean “missing” in {where}."
            if missing
            else f"Kept {value:g} as a number in {where}. It might mean “missing”."
        )
    table.attrs |= {
        "notes": notes,
        "codes": [vars(code) for code in codes],
    }  # plain values, so that Parquet can store them
    return table


def _looks_like_code(value: float) -> bool:
    digits = f"{value:.7g}"
    nines = bool(_NINES.fullmatch(digits.replace("0.", ".", 1))) and (value >= 99 or value <= -0.99)
    round_and_low = value < 0 and (value == -1 or (value % 100 == 0 and len(digits.strip("-0")) == 1))
    return nines or round_and_low or value in (-32768, -32767) or FILL_SIZE <= abs(value) < np.inf


def _codes_in(name: str, column: pd.Series) -> list[Code]:
    values: Floats = column.to_numpy() if column.dtype == float else column.to_numpy(float, na_value=np.nan)
    if not len(values) or not any(_looks_like_code(float(end.reduce(values))) for end in (np.fmin, np.fmax)):
        return []
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    suspect = np.zeros(len(levels), bool)
    for end in (slice(0, 2), slice(-2, None)):  # a file may use two codes
        suspect[end] = [_looks_like_code(level) for level in levels[end]]
    real, found = levels[~suspect], list[Code]()
    for value, count in zip(levels[suspect].tolist(), counts[suspect].tolist(), strict=True):
        if not len(real):
            found += [Code(name, value, count, False)] * (abs(value) >= 99 and len(levels) == 1)
            continue
        gap, spread = max(real[0] - value, value - real[-1]), real[-1] - real[0]
        impossible = value < 0 <= real[0] and value != -1 and gap > spread / 20
        if abs(value) >= FILL_SIZE:
            found += [Code(name, value, count, True)] * bool(gap > 1e6 * np.abs(real).max())
        elif value != -1 and (gap > spread * (1 if count > 1 else 5) or (impossible and count > 1)):
            found.append(Code(name, value, count, len(real) > 1))
        elif gap > 0 and len(real) > 10 and count > max(2, 4 * np.median(counts)) and (value > 0 or real[0] >= 0):
            found.append(Code(name, value, count, False))
    return found
