"""Writes one sheet of a workbook as text. It runs as a script, in a process of its own.

Calamine holds a sheet densely, out to its farthest cell, and aborts the process if it cannot have the memory.
The request comes as JSON on standard input, and each event goes out as a line of JSON.
"""

import csv
import datetime
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

JUDGED_ROWS = 1000  # show how full a sheet is


def _tell(**event: object) -> None:
    print(json.dumps(event), flush=True)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _rows(sheet: Any) -> Iterator[list[object]]:
    """From its first cell on. A cell that is merged down a column of data stands for each of its rows."""
    if not sheet.start:
        return
    (top, left), starts, running = sheet.start, defaultdict(list), dict[int, tuple[int, object]]()
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        starts[first].append((column - left, last))
    for number, row in enumerate(islice(sheet.iter_rows(), top, None), top):
        running |= {j: (last, row[j]) for j, last in starts.get(number, ()) if 0 <= j < len(row)}
        if running and any(isinstance(cell, float | int) for cell in row):
            running = {j: held for j, held in running.items() if held[0] >= number}
            row = [running[j][1] if j in running else cell for j, cell in enumerate(row)]
        yield row


def _write(path: str, target: str, sheet: str | None, skipped: list[str], memory: int) -> None:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    with open(path, "rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    _tell(sheets=book.sheet_names)
    on_show = {found.name for found in book.sheets_metadata if found.visible == SheetVisibleEnum.Visible}
    chosen, best = None, (False, False, -1.0)
    for name in [name for name in book.sheet_names if name not in skipped and sheet in (None, name)]:
        _tell(loading=name)
        loaded = book.get_sheet_by_name(name, load_merged_cells=True)
        _tell(loading=None, empty=None if loaded.height else name)
        rows = list(islice(_rows(loaded), JUDGED_ROWS))
        filled = sum(cell != "" for row in rows for cell in row) * loaded.height / max(1, len(rows))
        if (merit := (filled > 0, name in on_show, filled)) > best:
            chosen, best = loaded, merit
        del loaded, rows
    if chosen is not None:
        with open(target, "w", encoding="utf-8", newline="") as text:
            csv.writer(text, delimiter="\t").writerows(map(_cell_text, row) for row in _rows(chosen))
        _tell(chosen=chosen.name, above=chosen.start[0] if chosen.start else 0)


if __name__ == "__main__":
    try:
        _write(**json.load(sys.stdin))
    except MemoryError:
        sys.exit(1)
    except Exception as error:
        _tell(error=str(error))
