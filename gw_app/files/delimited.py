"""Delimited text, as people and instruments save it."""

import codecs
import csv
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import pandas as pd
from charset_normalizer import from_bytes

from gw_app.common.errors import InputError
from gw_app.common.wording import counted
from gw_app.files.cells import Interpreter, decimal_mark, kind_of
from gw_app.files.layout import COMMENT, LONGEST_FOOTER, Layout
from gw_app.files.parsing import Body, parsed
from gw_app.files.reading import Options
from gw_app.tables.limits import check_shape, need_to_read

ENCODING_BYTES = 2**20
HEAD_BYTES = 2**17  # the layout is judged from the start of the file
HEAD_ROWS, JUDGED_ROWS = 600, 200
NUMBERED_ROWS = 8  # whose places in the file are kept, for a preview
CHUNK_CHARACTERS = 2**22
STRETCHES, STRETCH_BYTES = 32, 2**14
NUMBER_BYTES, TEXT_COPIES = 25, 5  # at the peak of parsing a number, and of tidying text
_PLAIN_CELL = re.compile(r"[-+]?\d*[.,]?\d*([eE][-+]?\d+)?|NA|NaN|nan")
SEPARATORS = ("\t", ";", "|", ",")
SPACES, UNSPLIT = " ", "\x1f"  # runs of blanks; and a separator that never occurs, for a single column
_PLAIN_COMMENT = re.compile(r"^# [^\W\d].*\n?", re.MULTILINE)  # a first column of text may hold "#3" or "#fff"
_COMMENT_LINE = re.compile(r"^#(?=[ #A-Za-z])(?!N/A|DIV/0|VALUE!|NUM!|REF!|NAME\?|NULL!).*\n?", re.MULTILINE)


def read_delimited(path: Path, scratch: Path, options: Options, notes: list[str], rows_above: int = 0) -> pd.DataFrame:
    """`scratch` is a folder for a cleaned copy, should the file need one. A sheet may have empty `rows_above` it."""
    separator, decimal, header = options.separator, options.decimal, options.header
    encoding = _encoding(path)
    try:
        with path.open(encoding=encoding) as text:
            lines = [line.lstrip("\ufeff") for line in text.readlines(HEAD_BYTES)]
            lines += [line for _ in range(len(lines), 30) if (line := text.readline())]
            if lines and (hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):  # Excel's own hint
                separator, lines[0] = separator or hint[1], "\n"
            separator = separator or _separator(lines[:HEAD_ROWS])
            rows, ends = _split(lines[:HEAD_ROWS], separator)
            _check(rows, header)
            layout = Layout.of(rows, header)
            data = [row for row in rows[layout.start :][:JUDGED_ROWS] if any(row) and not COMMENT.match(row[0])]
            numbers = (
                cell for row in data for cell in row if ("," in cell or "." in cell) and kind_of(cell) == "number"
            )
            has_commas = any("," in cell for row in data for cell in row)
            decimal = decimal or (decimal_mark(numbers, separator) if has_commas or separator == ";" else ".")
            _state_need(path, layout, data)
            skipped = ends[layout.start - 1] if layout.start else 0
            # Pandas reads a file by its path on several cores, so a clean one is not copied.
            copied = encoding != "utf-8" or skipped > 1 or _has_remarks(path, layout, separator)
            if copied:
                with (path := scratch / "body").open("w", encoding="utf-8", newline="") as body:
                    body.writelines(_body("".join(lines[skipped:]), text, layout, separator, notes))
        padded = any(f"{separator} " in line or line.startswith(" ") for line in lines[:HEAD_ROWS])
        dialect = {"sep": r"\s+" if separator == SPACES else separator, "decimal": decimal, "skipinitialspace": padded}
        names = _names(layout, rows, data, skipped, separator == SPACES)
        table, codes = parsed(Body(path, skipped, copied, dialect), names, layout, data, options)
        _refuse_open_quotes(table, separator)
        if separator == SPACES and table.iloc[:, layout.width - 1].hasnans:
            _refuse_short_rows(path, layout.width, skipped, copied)
    except UnicodeError:
        raise InputError("The file mixes text encodings. Save it again as UTF-8.") from None
    except csv.Error as error:
        raise InputError(f"The file is not a delimited table: {error}.") from None
    notes[:0] = layout_notes(layout, rows)
    table = tidy(table, interpreter := Interpreter(decimal, options, notes), codes)
    notes += interpreter.word_notes()
    filled = [n for n in range(layout.start, len(rows)) if any(rows[n]) and not COMMENT.match(rows[n][0])]
    table.attrs["words"] = interpreter.words
    table.attrs["read with"] = {
        "separator": separator,
        "decimal": decimal,
        "header": layout.header,
        "rows above": rows_above,
        "row numbers": [rows_above + n + 1 for n in filled[:NUMBERED_ROWS]],
        "open dates": interpreter.has_open_dates,
    }
    return table


def _state_need(path: Path, layout: Layout, data: list[list[str]]) -> None:
    """The rows are counted in stretches all through the file, and their text is judged from the first."""
    size, lines, seen = path.stat().st_size, 0, 0
    with path.open("rb") as stream:
        for start in range(0, size, max(STRETCH_BYTES, size // STRETCHES)):
            stream.seek(start)
            stretch = stream.read(STRETCH_BYTES)
            lines, seen = lines + (stretch.count(b"\n") or stretch.count(b"\r")), seen + len(stretch)
    rows = size * lines / seen
    text = sum(len(cell) + 8 for row in data for cell in row if not _PLAIN_CELL.fullmatch(cell)) / max(1, len(data))
    need_to_read(rows * (NUMBER_BYTES * len(layout.kinds) + TEXT_COPIES * text))


def _refuse_short_rows(path: Path, width: int, skipped: int, copied: bool) -> None:
    """Between spaces an empty cell leaves no trace, and the values after it would land in the wrong columns."""
    with path.open(encoding="utf-8") as text:
        for number, line in enumerate(text, 1 + skipped * copied):
            if number > skipped and 0 < (cells := len(line.split())) < width:
                raise InputError(
                    f"Line {number} has {counted(cells, 'cell')} for {width} columns, and spaces do not show which"
                    " is missing. Write NA in the gap."
                )


def _check(rows: list[list[str]], header: int | None) -> None:
    if not any(map(any, rows)):
        raise InputError("The file is empty.")
    check_shape(0, max(map(len, rows)))
    if header is not None and header >= len(rows):
        raise InputError(f"The file has no row {header + 1} to take names from.")


def layout_notes(layout: Layout, rows: list[list[str]]) -> list[str]:
    extra = sum(any(row) for n, row in enumerate(rows[: layout.start]) if n != layout.header)
    notes = [f"Skipped {counted(extra, 'line')} of titles, comments or units above the data."] if extra else []
    if layout.header is None:
        notes.append("Found no row of names, so the columns are numbered.")
    return notes


def tidy(table: pd.DataFrame, interpreter: Interpreter, codes: list[str]) -> pd.DataFrame:
    """Type the columns that are still text, and drop empty rows and unnamed empty columns."""
    for name in [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]:
        table[name] = interpreter.typed(table[name], name in codes)
    table = table.drop(columns=[n for n in table.columns if re.fullmatch(r"column \d+", n) and table[n].isna().all()])
    if all(table[name].hasnans for name in table.columns) and (empty := table.isna().all(axis=1)).any():
        interpreter.notes.append(f"Skipped {counted(empty.sum(), 'empty row')}.")
        table = table[~empty].reset_index(drop=True)
    return table


def _encoding(path: Path) -> str:
    with path.open("rb") as stream:
        head = stream.read(ENCODING_BYTES)
    whole_lines = head if len(head) < ENCODING_BYTES or b"\0" in head else head[: head.rfind(b"\n") + 1] or head
    matches = from_bytes(whole_lines, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    match = next((match for match in matches if match.encoding == "utf_8"), matches.best())  # never valid by chance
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
    lines = [line for line in lines if line.strip() and not COMMENT.match(line)][:60]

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


def _has_remarks(path: Path, layout: Layout, separator: str) -> bool:
    """Whether there may be comments among the rows, or a footer."""
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        footer: list[str] = []
        tail = content[-HEAD_BYTES:].decode(errors="replace").replace("\r\n", "\n")
        _without_footer(tail, layout, separator, footer)
        return bool(footer) or "\r" in tail or "\x1a" in tail or content.find(b"#", content.find(b"\n")) >= 0


def _body(chunk: str, rest: IO[str], layout: Layout, separator: str, notes: list[str]) -> Iterator[str]:
    """The rows of data, without comment lines or the footer."""
    comments = 0
    while chunk:
        following = rest.read(CHUNK_CHARACTERS) + rest.readline()
        if len(following) < CHUNK_CHARACTERS:
            chunk, following = _without_footer(chunk + following, layout, separator, notes), ""
        if "#" in chunk:
            chunk, count = (_PLAIN_COMMENT if layout.kinds[0] == "text" else _COMMENT_LINE).subn("\n", chunk)
            comments += count
        yield chunk
        chunk = following
    if comments:
        notes.append(f"Skipped {counted(comments, 'comment line')} among the data.")


def _without_footer(chunk: str, layout: Layout, separator: str, notes: list[str]) -> str:
    lines = chunk.rstrip("\n\x1a").rsplit("\n", LONGEST_FOOTER)
    last = [_split([line], separator)[0][0] for line in lines[1:]]
    length = layout.footer_length(last)
    if not length or "".join(lines[-length:]).count('"') % 2:  # an odd quote ends a cell of several lines
        return "\n".join(lines)
    first = lines[-length].strip(separator + " ")[:40]
    notes.append(f"Skipped {counted(sum(map(any, last[-length:])), 'line')} below the data, from {first!r} on.")
    return "\n".join(lines[:-length])


def _names(
    layout: Layout, rows: list[list[str]], data: list[list[str]], skipped: int, between_spaces: bool
) -> list[str]:
    named = len(rows[layout.header]) if layout.header is not None else 0
    padded = max((len(row) for row in rows[layout.start :] if not any(row[len(layout.kinds) :])), default=0)
    names = layout.names(rows, max(len(layout.kinds), named, padded), between_spaces)
    if data and len(data[0]) > len(names):  # pandas would drop the extra cells of a first row in silence
        raise InputError(f"Line {skipped + 1} has {len(data[0])} cells, but the table has {len(names)} columns.")
    return names


def _refuse_open_quotes(table: pd.DataFrame, separator: str) -> None:
    """An inch mark at the start of a cell swallows the rows up to the next one."""
    for name in [name for name, dtype in table.dtypes.items() if dtype.kind == "O" and table.shape[1] > 1]:
        text = table[name].astype("str")
        for cell in text[text.str.contains("\n", regex=False)].head(100):
            lines = _split(cell.replace('"', "").splitlines(), separator)[0]
            whole = [row for row in lines[1:-1] if len(row) == table.shape[1] and "number" in map(kind_of, row)]
            if len(whole) > len(lines) / 4 or _is_a_row_and_its_next(lines, table.shape[1]):
                raise InputError(
                    f"The quotation mark before {cell.splitlines()[0][:30]!r} is not closed on its line, and swallows"
                    f" {counted(len(lines) - 1, 'row')}. Remove it, or put the cell in quotes and double it."
                )


def _is_a_row_and_its_next(lines: list[list[str]], width: int) -> bool:
    return len(lines) == 2 and len(lines[0] + lines[1]) == width + 1 and "number" in map(kind_of, lines[0][1:])
