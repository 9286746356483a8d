"""What the text in a cell means: a number, a date, nothing, or just text."""

import re
import unicodedata
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypedDict

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from gw_app.common.errors import InputError
from gw_app.common.wording import counted, listed
from gw_app.files.reading import Decimal, Options
from gw_app.tables.roles import names_groups_or_rows

CellKind = Literal["missing", "number", "date", "text"]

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
_BOUND = rf"[<>≤≥]=? ?{_NUMBER}"
# What a lab could not measure, or did not.
_LIMIT = rf"{_BOUND}|[<>≤≥]=? ?(?i:[LU]?LO[DQ]|M?DL|RL)|BDL|bdl|BLO?Q|LO[DQ]|N/?[DQT]|nd|n\.[a-z]\."
BOUNDS = "< or > a number"  # stands for all bounds, which may be many
MOST_WORDS = 5  # of a column, on offer as meaning "missing"
_KINDS: list[tuple[CellKind, re.Pattern[str]]] = [
    ("missing", re.compile(f"{_MISSING}|{_LIMIT}")),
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


class Word(TypedDict):
    """One that may mean "missing"."""

    column: str
    word: str
    count: int
    missing: bool


@dataclass
class Interpreter:
    """Reads the columns that did not parse as plain numbers, and keeps what it had to guess."""

    decimal: Decimal
    options: Options
    notes: list[str]
    words: list[Word] = field(default_factory=list)
    has_open_dates: bool = False  # whose day or month could come first

    def typed(self, column: pd.Series, is_code: bool) -> pd.Series:
        """As numbers, dates or tidy text. A code stays text."""
        text = column.astype("str").str.strip()
        text = text if text.str.isascii().all() else text.str.normalize("NFC")
        real = [word for word, missing in self.options.missing_words.items() if not missing]
        blank = text.isna() | (text.str.fullmatch(_MISSING) & ~text.isin(real))
        filled = text[~blank]
        if filled.empty:
            return pd.Series(np.nan, column.index, name=column.name)
        if unit := _shared_unit(filled):
            self.notes.append(f"Read {column.name} as numbers, without the {unit!r} after each.")
            filled = filled.str.removesuffix(unit).str.strip()
        head = filled.head(1000)
        if mostly_numbers := head[~head.str.fullmatch(_LIMIT)].str.fullmatch(_NUMBER).mean() > 0.5:
            filled = self._without_words(filled)
        first = kind_of(filled.iloc[0])
        if first == "number" and not is_code and not head.str.fullmatch(_CODE).any():
            numbers = self._numbers(filled if filled.str.isascii().all() else filled.str.normalize("NFKC"))
            if numbers is not None:
                exact = numbers.dtype.kind in "iu" and len(numbers) < len(text) and numbers.abs().max() > 2**53
                return (numbers.convert_dtypes() if exact else numbers).reindex(column.index)
        if first == "date" and filled.str.fullmatch(_DATE).all() and (dates := self._dates(filled)) is not None:
            return dates.reindex(column.index)
        if mostly_numbers:
            return text.where(text.index.isin(filled.index))
        return text.mask(text.isin(["", "NA"] if self._na_is_missing(text, filled) else [""]))  # "None" can be a label

    def _without_words(self, cells: pd.Series) -> pd.Series:
        words = cells[~cells.str.fullmatch(_NUMBER)]
        limits = words.str.fullmatch(_LIMIT)
        words = words.mask(words.str.fullmatch(_BOUND), BOUNDS)
        usual = dict.fromkeys(words[limits].unique(), self.options.guesses > 1)
        decided, counts = usual | dict(self.options.missing_words), words.value_counts()
        for word in dict.fromkeys([*usual, *counts.index[:MOST_WORDS]]):
            missing = decided.get(word, False)
            self.words.append(Word(column=str(cells.name), word=word, count=int(counts[word]), missing=missing))
        return cells.drop(words.index[words.isin([word for word in decided if decided[word]])])

    def _na_is_missing(self, text: pd.Series, others: pd.Series) -> bool:
        """Among codes of two capitals, NA is North America or Namibia."""
        if not (count := int((text == "NA").sum())):
            return True
        is_code = self.options.guesses > 1 and _are_region_codes(others.head(1000))
        missing = self.options.missing_words.get("NA", not is_code)
        self.words.append(Word(column=str(text.name), word="NA", count=count, missing=missing))
        return missing

    def _numbers(self, text: pd.Series) -> pd.Series | None:
        if not text.str.fullmatch(_NUMBER).all():
            return None
        decimal, group = self.decimal, "," if self.decimal == "." else r"\."
        text = text.str.replace("−", "-").str.replace(r"^\((.*)\)$|^(.*)-$", r"-\1\2", regex=True)
        text = text.str.replace(f"[$€£%'’{_SPACES}]", "", regex=True).str.replace("[dD]", "e", regex=True)
        marked = text[has_mark := text.str.contains(group)]
        if marked.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:{group}\d\d)*(?:{group}\d{{3}})+(?:[{decimal}]\d*)?").all():
            if _are_decimals(marked, text[~has_mark]):
                self.notes.append(
                    f"Read {marked.iloc[0]} in {text.name} as a decimal, since thousands would be far out."
                )
            else:
                text = text.str.replace(group, "", regex=True)
        numbers = _plain_numbers(text)
        is_rounded = numbers.dtype.kind not in "iu" and text.head(1000).str.fullmatch(r"\d{19,}").all()  # a long id
        return None if is_rounded or numbers.isna().any() else numbers

    def _dates(self, text: pd.Series) -> pd.Series | None:
        def parsed(form: str | None, day_first: bool = False) -> pd.Series | None:
            try:
                return pd.to_datetime(text, format=form or "mixed", dayfirst=day_first, utc=True).dt.tz_localize(None)
            except ValueError:
                return None

        if re.match(r"\d{4}-\d\d-", text.iloc[0]) and (dates := parsed("ISO8601")) is not None:
            return dates
        parts = text.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").dropna().astype(int)
        day_first = bool((parts[0] > 12).any() or re.match(r"\d\d?\.", text.iloc[0]))
        if (parts <= 12).all(axis=None) and (parts[0] != parts[1]).any():
            self.has_open_dates = True
            if self.options.day_first is None and not day_first:
                self.notes.append(
                    f"Kept {text.name} as text: in {text.iloc[0]!r} either the day or the month could come first."
                    " Choose the order of dates (day_first in Python)."
                )
                return None
            day_first = self.options.day_first is not False
        # Pandas warns where the first date alone would fit another order than the one that all of them have.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            dates = parsed(guess_datetime_format(text.iloc[0], dayfirst=day_first))
            return parsed(None, day_first) if dates is None else dates

    def word_notes(self) -> list[str]:
        notes = []
        for word, missing in dict.fromkeys((found["word"], found["missing"]) for found in self.words):
            alike = [found for found in self.words if (found["word"], found["missing"]) == (word, missing)]
            cells = counted(sum(found["count"] for found in alike), "cell")
            where = f"{listed([found['column'] for found in alike])} ({cells})"
            if missing and word != "NA":
                notes.append(f"Took {'bounds such as <0.05' if word == BOUNDS else word} to mean “missing” in {where}.")
            elif word == "NA" and not missing:
                notes.append(f"Kept NA as a label in {where}. It might mean “missing”.")
        return notes


def _are_region_codes(labels: pd.Series) -> bool:
    return bool(labels.str.fullmatch("[A-Z]{2,5}").all() and (labels.str.len() == 2).any())


def _plain_numbers(text: pd.Series) -> pd.Series:
    return pd.to_numeric(text.str.replace(",", "."), errors="coerce")


def _are_decimals(marked: pd.Series, others: pd.Series) -> bool:
    """Whether a few cells such as 5.123 were typed with the other decimal mark."""
    if not (0 < len(marked) < len(others) and marked.str.fullmatch(_THREE_PLACES.pattern).all()):
        return False
    return bool(_plain_numbers(others).abs().max() < 100 * _plain_numbers(marked).abs().min())


def _shared_unit(text: pd.Series) -> str | None:
    match = re.fullmatch(rf"{_NUMBER} ([^\d\s]{{1,6}})", text.iloc[0])
    return match[1] if match and text.str.fullmatch(f"{_NUMBER} {re.escape(match[1])}").all() else None


def is_exact_text(cell: str) -> bool:
    """Whether parsing this as a float would damage it: a long id, or a code with leading zeros."""
    return bool(re.fullmatch(rf"\d{{16,}}|{_CODE}", cell))


def are_codes(name: str, cells: list[str]) -> bool:
    """Whether these only look like numbers, as plate 001 and well 1E1 do."""
    if cells and "." in cells[0]:
        return False
    cells = [cell for cell in cells if kind_of(cell) != "missing"]
    padded = [bool(re.fullmatch(r"0\d+", cell)) for cell in cells]
    if names_groups_or_rows(name):
        return any(padded) or any(re.fullmatch(r"\d+[DE]\d+", cell) for cell in cells)
    return bool(cells) and all(padded) and min(map(len, cells)) > 2
