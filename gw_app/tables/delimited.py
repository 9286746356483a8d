"""Delimited text, as people and instruments save it."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO

import pandas as pd
from charset_normalizer import from_bytes

from gw_app.errors import InputError
from gw_app.estimator.wording import counted
from gw_app.tables.cells import MISSING_WORDS, Decimal, decimal_mark, interpret, is_exact_text, kind_of
from gw_app.tables.layout import COMMENT, LONGEST_FOOTER, Layout
from gw_app.tables.limits import check_shape

HEAD_BYTES = 2**20  # the layout is judged from the start of the file
HEAD_ROWS = 1000
CHUNK_CHARACTERS = 2**22
SEPARATORS = ("\t", ";", "|", ",")
SPACES, UNSPLIT = " ", "\x1f"  # runs of blanks; and a separator that never occurs, for a single column
_PLAIN_COMMENT = re.compile(r"^# [^\W\d].*\n?", re.MULTILINE)  # a first column of text may hold "#3" or "#fff"
_COMMENT_LINE = re.compile(r"^#(?=[ #A-Za-z])(?!N/A|DIV/0|VALUE!|NUM!|REF!|NAME\?|NULL!).*\n?", re.MULTILINE)


def read_delimited(
    stream: IO[bytes], notes: list[str], separator: str | None, decimal: Decimal | None, header: int | None
) -> pd.DataFrame:
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    text = io.TextIOWrapper(stream, _encoding(head))
    try:
        lines = [line.lstrip("\ufeff") for line in text.readlines(HEAD_BYTES // 4)]
        lines += [line for _ in range(len(lines), 30) if (line := text.readline())]
        if lines and (hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):  # Excel's own hint
            separator, lines[0] = separator or hint[1], "\n"
        separator = separator or _separator(lines[:HEAD_ROWS])
        rows, ends = _split(lines[:HEAD_ROWS], separator)
        if not any(map(any, rows)):
            raise InputError("The file is empty.")
        check_shape(0, max(map(len, rows)))
        if header is not None and header >= len(rows):
            raise InputError(f"The file has no row {header + 1} to take names from.")
        layout = Layout.of(rows, header)
        body = [row for row in rows[layout.start :] if any(row)]
        decimal = decimal or decimal_mark((c for row in body[:300] for c in row if kind_of(c) == "number"), separator)
        skipped = ends[layout.start - 1] if layout.start else 0
        table = _parse(_Body(lines[skipped:], text, layout, separator, notes), rows, decimal, skipped)
    except UnicodeError:
        raise InputError("The file mixes text encodings. Save it again as UTF-8.") from None
    except csv.Error as error:
        raise InputError(f"The file is not a delimited table: {error}.") from None
    notes[:0] = layout_notes(layout, rows)
    table.attrs["read with"] = {"separator": separator, "decimal": decimal, "header": layout.header}
    return tidy(table, decimal, notes)


def layout_notes(layout: Layout, rows: list[list[str]]) -> list[str]:
    extra = sum(any(row) for n, row in enumerate(rows[: layout.start]) if n != layout.header)
    notes = [f"Skipped {counted(extra, 'line')} of titles, comments or units above the data."] if extra else []
    return notes + ["Found no row of names, so the columns are numbered."] * (layout.header is None)


def tidy(table: pd.DataFrame, decimal: Decimal, notes: list[str]) -> pd.DataFrame:
    """Type the columns that are still text, and drop empty rows and unnamed empty columns."""
    for name in table.columns:
        table[name] = interpret(table[name], decimal, notes)
    blank = table.isna()
    table = table.drop(columns=[n for n in table.columns if re.fullmatch(r"column \d+", n) and blank[n].all()])
    empty = blank.all(axis=1)
    if empty.any():
        notes.append(f"Skipped {counted(empty.sum(), 'empty row')}.")
        table = table[~empty].reset_index(drop=True)
    return table


def _encoding(head: bytes) -> str:
    whole_lines = head if len(head) < HEAD_BYTES or b"\0" in head else head[: head.rfind(b"\n") + 1]
    match = from_bytes(whole_lines, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None or "\0" in str(match):
        raise InputError("The file is not text, nor any kind of table that can be read here.")
    return codecs.lookup(match.encoding).name


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """Rows of trimmed cells, and the line on which each ends."""
    lines = [line.replace('"', "") if COMMENT.match(line) else line for line in lines]
    if separator == SPACES:
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    found = [([cell.strip() for cell in row] or [""], reader.line_num) for row in reader]
    return [row for row, _ in found], [end for _, end in found]


def _separator(lines: list[str]) -> str:
    """The one that gives rows of equal length and cells that are numbers."""
    lines = [line for line in lines if line.strip() and not COMMENT.match(line)][:200]

    def merit(separator: str) -> tuple[bool, float]:
        rows = [row for row in _split(lines, separator)[0] if any(row)]
        rows = rows[len(rows) // 3 or len(rows) > 1 :]
        width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
        kinds = [kind_of(cell) for row in rows for cell in row[:50] if cell]
        even = width > 1 and sum(len(row) > width / 2 for row in rows) > 0.6 * len(rows)
        return even, 1 - kinds.count("text") / max(1, len(kinds))

    merits = {separator: merit(separator) for separator in (*SEPARATORS, SPACES, UNSPLIT)}
    best = max(SEPARATORS, key=merits.__getitem__)
    if merits[best][0] and best != ",":
        return best
    loose = SPACES if merits[SPACES][0] and merits[SPACES][1] > merits[UNSPLIT][1] else UNSPLIT
    if not merits[best][0]:
        return loose
    # Commas that split every row may be decimal commas. Then the names hold none.
    names_lack_commas = "," not in lines[0] and all("," in line for line in lines[1:3])
    no_other_names = all(kind_of(cell) != "text" for row in _split(lines[1:], loose)[0] for cell in row)
    spaced_numbers = loose == SPACES and merits[SPACES][1] > max(0.9, merits[best][1])
    return loose if spaced_numbers or (names_lack_commas and no_other_names) else best


class _Body(io.TextIOBase):
    """The rows of data, as a stream without comment lines or the footer."""

    def __init__(self, first: list[str], rest: IO[str], layout: Layout, separator: str, notes: list[str]) -> None:
        self.layout, self.separator, self._notes = layout, separator, notes
        self._chunks = self._read_chunks("".join(first), rest)

    def read(self, size: int | None = -1) -> str:
        return next(self._chunks, "")

    def _read_chunks(self, chunk: str, rest: IO[str]) -> Iterator[str]:
        comments = 0
        while chunk:
            following = rest.read(CHUNK_CHARACTERS) + rest.readline()
            if len(following) < CHUNK_CHARACTERS:
                chunk, following = self._without_footer(chunk + following), ""
            if "#" in chunk:
                chunk, count = (_PLAIN_COMMENT if self.layout.kinds[0] == "text" else _COMMENT_LINE).subn("\n", chunk)
                comments += count
            yield chunk or "\n"
            chunk = following
        if comments:
            self._notes.append(f"Skipped {counted(comments, 'comment line')} among the data.")

    def _without_footer(self, chunk: str) -> str:
        lines = chunk.rstrip("\n\x1a").rsplit("\n", LONGEST_FOOTER)
        last = [_split([line], self.separator)[0][0] for line in lines[1:]]
        length = self.layout.footer_length(last)
        if not length or "".join(lines[-length:]).count('"') % 2:  # an odd quote ends a cell of several lines
            return "\n".join(lines)
        first = lines[-length].strip(self.separator + " ")[:40]
        self._notes.append(
            f"Skipped {counted(sum(map(any, last[-length:])), 'line')} below the data, from {first!r} on."
        )
        return "\n".join(lines[:-length])


def _parse(body: _Body, rows: list[list[str]], decimal: Decimal, skipped: int) -> pd.DataFrame:
    layout = body.layout
    data = [row for row in rows[layout.start :] if any(row) and not COMMENT.match(row[0])]
    named = len(rows[layout.header]) if layout.header is not None else 0
    padded = max((len(row) for row in data if not any(row[len(layout.kinds) :])), default=0)
    names = layout.names(rows, max(len(layout.kinds), named, padded))
    if data and len(data[0]) > len(names):  # pandas would drop the extra cells of a first row in silence
        raise InputError(f"Line {skipped + 1} has {len(data[0])} cells, but the table has {len(names)} columns.")
    # As floats, long ids would lose digits; and labels keep words such as "None".
    long_ids = {j for row in data for j, cell in enumerate(row) if cell.isalnum() and is_exact_text(cell)}
    as_text = [n for j, n in enumerate(names) if j in long_ids or layout.kinds[j : j + 1] in (["text"], ["date"])]
    try:
        return pd.read_csv(
            body,
            sep=r"\s+" if body.separator == SPACES else body.separator,
            names=names,
            index_col=False,
            decimal=decimal,
            skipinitialspace=True,
            dtype=dict.fromkeys(as_text, "str"),
            keep_default_na=False,
            na_values={name: [""] if name in as_text else MISSING_WORDS for name in names},
        )
    except pd.errors.ParserError as error:
        if ragged := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            line = int(ragged[2]) + skipped
            raise InputError(f"Line {line} has {ragged[3]} cells, but the table has {ragged[1]} columns.") from None
        raise InputError("A quotation mark in the file is opened and never closed.") from None
