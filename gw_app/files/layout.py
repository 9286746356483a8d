"""Where a table lies among titles, comments, units and footers, judged from rows of cells."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from gw_app.files.cells import CellKind, kind_of
from gw_app.tables.columns import distinct_names

Row = Sequence[str]

COMMENT = re.compile(r"\s*(#(?!N/A|DIV/0|VALUE!|NUM!|REF!|NAME\?|NULL!|\d)|//|% )")
LONGEST_PREAMBLE = 30  # rows of "name, value" pairs that may look like data
LONGEST_FOOTER = 20
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average|summe|gesamt)\b.{0,12}", re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/%°µ].*|[kcmnu]?(m|g|s|l|V|Pa|Hz)|deg\w?|mag|mas|sec|min|yr|K|d?bar|hPa|pp[mb]|psu|units?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    kinds: list[CellKind]  # of the body's columns
    header: int | None  # the row of names
    start: int  # the first row of data

    @classmethod
    def of(cls, rows: Sequence[Row], header: int | None = None) -> Layout:
        """`header` is a row's position, or -1 for none; by default it is found."""
        filled = [n for n, row in enumerate(rows) if any(row)]
        plain = [n for n in filled if not COMMENT.match(rows[n][0])] or filled
        body = [rows[n] for n in plain[len(plain) // 3 or 1 :][-100:]] or [rows[n] for n in plain]
        kinds = [_commonest(body, j) for j in range(Counter(map(len, body)).most_common(1)[0][0])]
        shape = cls(kinds, None, 0)
        if header is not None:
            named = None if header < 0 else header
            return cls(kinds, named, shape._after_units(rows, named) if named is not None else plain[0])
        data = list(islice((n for n in plain if shape.is_data(rows[n])), 2 * LONGEST_PREAMBLE))
        if not data or not {"number", "date"} & set(kinds):
            named = next((n for n in plain if _width(rows[n]) >= shape.width), plain[0])
            return cls(kinds, named, named + 1)
        start = data[0]
        above = [n for n in filled if n < start]
        late = [n for n in plain[:LONGEST_PREAMBLE] if n > start and shape.is_heading(rows[n])]
        if late and any(len(rows[n]) != len(rows[late[0]]) for n in plain if n < late[0]) and data[-1] > late[0]:
            above = [n for n in filled if n <= late[-1]]
        named = shape._best_heading(rows, above)
        if named is None and _numeric_names(rows[start], [rows[n] for n in data[1:]]):
            named = start
        return cls(kinds, named, start if named is None else shape._after_units(rows, named))

    @property
    def width(self) -> int:
        return max((j + 1 for j, kind in enumerate(self.kinds) if kind != "missing"), default=1)

    def _measured(self, row: Row) -> list[CellKind]:
        """The row's kinds of cell, in the columns of numbers and dates."""
        return [kind_of(cell) for cell, kind in zip(row, self.kinds, strict=False) if kind in ("number", "date")]

    def is_data(self, row: Row) -> bool:
        measured = self._measured(row)
        return len(row) >= self.width and "text" not in measured and any(kind != "missing" for kind in measured)

    def is_heading(self, row: Row) -> bool:
        measured = self._measured(row)
        return len(row) >= self.width - 1 and measured.count("text") > len(measured) / 2

    def _best_heading(self, rows: Sequence[Row], above: list[int]) -> int | None:
        """The fullest row of names; of equals, the one that is not units, then the lowest."""

        def merit(n: int) -> tuple[bool, int, float, int]:
            names = {cell for cell in rows[n] if cell}
            units = sum(bool(_UNIT.fullmatch(name)) for name in names) / len(names)
            return self.is_heading(rows[n]), min(len(names), self.width), -(units >= 0.5), n

        def fits(n: int) -> bool:
            row = rows[n]
            if COMMENT.match(row[0]):
                return n in above[-2:] and self.width <= len(uncommented(row)) <= len(self.kinds)
            names = sum(map(bool, row))
            return len(row) >= self.width - 1 and names >= min(self.width, max(2, self.width / 2)) - (not row[0])

        return max(filter(fits, above), key=merit, default=None)

    def _after_units(self, rows: Sequence[Row], header: int) -> int:
        """Below the names, the first row that holds a value or could be a row of missing ones."""
        for n in range(header + 1, len(rows)):
            measured, row = self._measured(rows[n]), rows[n]
            wordy = "text" in measured and measured.count("text") >= measured.count("number") + measured.count("date")
            units = wordy and (not {"number", "date"} & set(measured) or any(_UNIT.fullmatch(cell) for cell in row))
            units = units and not self._recurs(row, rows[header + 4 :])
            if any(row) and not COMMENT.match(row[0]) and not (units and n <= header + 3):
                return n
        return len(rows)

    def _recurs(self, row: Row, body: Sequence[Row]) -> bool:
        """Whether its words stand among the numbers further down too, and so are no units."""
        words = {
            cell for cell, kind in zip(row, self.kinds, strict=False) if kind == "number" and kind_of(cell) == "text"
        }
        return any(words & set(later) and "number" in self._measured(later) for later in body)

    def footer_length(self, rows: Sequence[Row]) -> int:
        """How many of these last rows are notes or totals."""
        if not {"number", "date"} & set(self.kinds):
            return 0
        length = 0
        for n, row in enumerate(reversed(rows[-LONGEST_FOOTER:])):
            measured = self._measured(row)
            values = measured.count("number") + measured.count("date")
            summary = any(row) and _SUMMARY.fullmatch(next(cell for cell in row if cell))
            remark = values == 0 and ("text" in measured or len(row) < self.width)
            prose = len(row) != len(self.kinds) and "text" in measured
            if any(row) and (summary or remark or prose):
                length = n + 1
            elif values:
                break
        return length

    def names(self, rows: Sequence[Row], width: int, between_spaces: bool) -> list[str]:
        """Distinct names for `width` columns."""
        given = [] if self.header is None else list(uncommented(rows[self.header], between_spaces))
        if given and len(given) == self.width - 1 == len(self.kinds) - 1 and all(given):
            given.insert(0, "row")  # R leaves its row names' column unnamed
        return distinct_names([*given, *[""] * width][:width])


def uncommented(row: Row, between_spaces: bool = False) -> Row:
    """A row of names, without the mark that makes it a comment.

    >>> [uncommented([cell])[0] for cell in ("# x", "% cover", "# of eggs")], uncommented(["%year"], True)
    (['x', '% cover', '# of eggs'], ['year'])
    """
    is_name = re.match(r"%[ \w]|# of ", row[0]) and not (between_spaces and row[0].startswith("%"))
    is_marked = COMMENT.match(row[0]) or row[0].startswith("%")
    first = row[0].lstrip("#% ") if is_marked and not is_name else row[0]
    return [first, *row[1:]] if first or not row[0] else row[1:]


def _width(row: Row) -> int:
    return max((j + 1 for j, cell in enumerate(row) if cell), default=0)


def _commonest(rows: Sequence[Row], column: int) -> CellKind:
    kinds = Counter(kind_of(row[column]) for row in rows if column < len(row))
    del kinds["missing"]
    return kinds.most_common(1)[0][0] if kinds else "missing"


def _numeric_names(first: Row, rest: Sequence[Row]) -> bool:
    """Whether a row of numbers names the columns, as 0, 1, 2 or a run of wavelengths or years does."""

    def rising_integers(row: Row) -> bool:
        values = [cell for cell in row if kind_of(cell) == "number"]
        whole = [int(cell) for cell in values if cell.isdecimal()]
        return len(whole) == len(values) > 1 and whole == sorted(set(whole))

    fractions = sum(any("." in cell or "," in cell for cell in row[1:]) for row in rest)
    return rising_integers(first) and fractions > 0.9 * len(rest) > 0 and not any(map(rising_integers, rest))
