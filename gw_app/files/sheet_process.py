"""Writes one sheet of a workbook as text. It runs as a script, in a process of its own.

Calamine holds a sheet densely, out to its farthest cell, and aborts the process if it cannot have the memory.
The request comes as JSON on standard input, and each event goes out as a line of JSON.
"""

import csv
import datetime
import json
import sys
from contextlib import suppress
from itertools import islice


def _tell(**event: object) -> None:
    print(json.dumps(event), flush=True)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _write(path: str, target: str, sheet: str | None, skipped: list[str], memory: int) -> None:
    from python_calamine import CalamineWorkbook

    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    with open(path, "rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    _tell(sheets=book.sheet_names)
    chosen = None
    for name in [name for name in book.sheet_names if name not in skipped and sheet in (None, name)]:
        _tell(loading=name)
        loaded = book.get_sheet_by_name(name)
        _tell(loading=None, empty=None if loaded.height else name)
        if chosen is None or loaded.height * loaded.width > chosen.height * chosen.width:
            chosen = loaded
        del loaded
    if chosen is not None:
        with open(target, "w", encoding="utf-8", newline="") as text:
            rows = islice(chosen.iter_rows(), chosen.start[0], None) if chosen.start else ()  # from its first cell
            csv.writer(text, delimiter="\t").writerows(map(_cell_text, row) for row in rows)
        _tell(chosen=chosen.name)


if __name__ == "__main__":
    try:
        _write(**json.load(sys.stdin))
    except MemoryError:
        sys.exit(1)
    except Exception as error:
        _tell(error=str(error))
