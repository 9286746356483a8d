"""What the text in a cell means: a number, a date, nothing, or just text."""

import re
import unicodedata
import warnings
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from gw_app.common.errors import InputError

CellKind = Literal["missing", "number", "date", "text"]
Decimal = Literal[".", ","]

# Pandas matches these exactly while parsing; other spellings of them are caught afterwards.
MISSING_WORDS = (
    *("", "NA", "N/A", "n/a", "NaN", "nan", "-nan", "NULL", "null", "None", "<NA>", "n.a.", "n.d.", "missing"),
    *("-", "--", "---", "–", "—", ".", "?", "***", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
)
_MISSING = "(?i:" + "|".join(map(re.escape, MISSING_WORDS)) + r"|\*+|#+)"
_SPACES = " \u00a0\u202f\u2009"
_GROUPED = rf"\d{{1,3}}(?:[.,'’{_SPACES}]\d{{2,3}})+(?:[.,]\d*)?"
_MAGNITUDE = rf"(?:{_GROUPED}|\d+[.,]?\d*|[.,]\d+|(?i:inf|infinity))(?:[eEdD][-+−]?\d+)?"
_NUMBER = rf"\(?[-+−]?[$€£]?[-+−]?{_MAGNITUDE}[{_SPACES}]?[-%€]?\)?"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:(?:[ T]|, )\d.*)?"
)
_KINDS: list[tuple[CellKind, re.Pattern[str]]] = [
    ("missing", re.compile(_MISSING)),
    ("date", re.compile(_DATE)),
    ("number", re.compile(_NUMBER)),
]
_CODE = r"0\d{4,}"  # a postal code or a catalog number; shorter ones are padded months and hours
_PLAIN_NUMBER = re.compile(r"-?\d+\.?\d*")
_THREE_PLACES = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 and 1.234 could each be either


def kind_of(cell: str) -> CellKind:
    if _PLAIN_NUMBER.fullmatch(cell):  # most cells, told quickly
        return "number"
    plain = unicodedata.normalize("NFKC", cell)
    return next((kind for kind, pattern in _KINDS if pattern.fullmatch(plain)), "text")


def decimal_mark(numbers: Iterable[str], separator: str) -> Decimal:
    """The mark that these numbers use for their decimals."""
    votes, doubtful = {".": 0, ",": 0}, ""
    for cell in numbers:
        marks = re.findall("[.,]", cell)
        if _THREE_PLACES.fullmatch(cell):
            doubtful = cell if "," in cell else doubtful
        elif marks and marks.count(marks[-1]) == 1:
            votes[marks[-1]] += 1
        elif marks:
            votes["," if marks[-1] == "." else "."] += 1
    if any(votes.values()) or not doubtful:
        return "," if votes[","] > votes["."] else "."
    if separator == ";":
        return ","
    raise InputError(
        f"In {doubtful!r} the comma could mark decimals or thousands. "
        "Choose the decimal mark (decimal='.' or decimal=',' in Python)."
    )


def interpret(column: pd.Series, decimal: Decimal, notes: list[str]) -> pd.Series:
    """A column that did not parse as plain numbers, as numbers, dates or tidy text."""
    if column.dtype.kind != "O":
        return column
    text = column.astype("str").str.strip()
    text = text if text.str.isascii().all() else text.str.normalize("NFC")
    blank = text.isna() | text.str.fullmatch(_MISSING)
    filled = text[~blank]
    if filled.empty:
        return pd.Series(np.nan, column.index, name=column.name)
    if unit := _shared_unit(filled):
        notes.append(f"Read {column.name} as numbers, without the {unit!r} after each.")
        filled = filled.str.removesuffix(unit).str.strip()
    first = kind_of(filled.iloc[0])
    if first == "number" and not filled.head(1000).str.fullmatch(_CODE).any():
        numbers = _numbers(filled if filled.str.isascii().all() else filled.str.normalize("NFKC"), decimal)
        if numbers is not None:
            exact = numbers.dtype.kind in "iu" and blank.any() and numbers.abs().max() > 2**53
            return (numbers.convert_dtypes() if exact else numbers).reindex(column.index)
    if first == "date" and filled.str.fullmatch(_DATE).all():
        dates = _dates(filled, notes)
        if dates is not None:
            return dates.reindex(column.index)
    mostly_numbers = filled.head(1000).str.fullmatch(_NUMBER).mean() > 0.5
    return text.mask(blank if mostly_numbers else text.isin(["", "NA"]))  # "None" or "-" can be a label


def _shared_unit(text: pd.Series) -> str | None:
    match = re.fullmatch(rf"{_NUMBER} ([^\d\s]{{1,6}})", text.iloc[0])
    return match[1] if match and text.str.fullmatch(f"{_NUMBER} {re.escape(match[1])}").all() else None


def is_exact_text(cell: str) -> bool:
    """Whether parsing this as a float would damage it: a long id, or a code with leading zeros."""
    return bool(re.fullmatch(rf"\d{{16,}}|{_CODE}", cell))


def _numbers(text: pd.Series, decimal: Decimal) -> pd.Series | None:
    if not text.str.fullmatch(_NUMBER).all():
        return None
    group = "," if decimal == "." else r"\."
    text = text.str.replace("−", "-").str.replace(r"^\((.*)\)$|^(.*)-$", r"-\1\2", regex=True)
    text = text.str.replace(f"[$€£%'’{_SPACES}]", "", regex=True).str.replace("[dD]", "e", regex=True)
    marked = text[text.str.contains(group)]
    if marked.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:{group}\d\d)*(?:{group}\d{{3}})+(?:[{decimal}]\d*)?").all():
        text = text.str.replace(group, "", regex=True)
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
    return None if numbers.isna().any() else numbers


def _dates(text: pd.Series, notes: list[str]) -> pd.Series | None:
    def parsed(form: str | None, day_first: bool = False) -> pd.Series | None:
        try:
            return pd.to_datetime(text, format=form or "mixed", dayfirst=day_first, utc=True).dt.tz_localize(None)
        except ValueError:
            return None

    if re.match(r"\d{4}-\d\d-", text.iloc[0]) and (dates := parsed("ISO8601")) is not None:
        return dates
    parts = text.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").dropna().astype(int)
    day_first = bool((parts[0] > 12).any() or re.match(r"\d\d?\.", text.iloc[0]))
    if not day_first and (parts[1] <= 12).all() and (parts[0] != parts[1]).any():
        notes.append(f"Kept {text.name} as text: in {text.iloc[0]!r} either the day or the month could come first.")
        return None
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        dates = parsed(guess_datetime_format(text.iloc[0], dayfirst=day_first))
        return parsed(None, day_first) if dates is None else dates
