"""Excel and OpenDocument workbooks. Sheets have titles, units and footers as text files do, so they become text."""

import json
import subprocess
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from gw_app.common.errors import InputError
from gw_app.common.memory import GB, MB, in_bytes, memory_allowed
from gw_app.common.wording import listed
from gw_app.files import sheet_process
from gw_app.files.reading import reading
from gw_app.tables.limits import need_to_read

BYTES_PER_BYTE = 4  # of memory, for each of the unpacked file: a cell takes 20 or more there, and 80 in Calamine
SPARE = 256 * MB  # for the empty cells among a sheet's values, which take no room in the file
MOST_SPARE = 2 * GB  # for a second try: 3·10⁷ cells. A sheet with more, nearly all empty, has a stray one
MOST_SKIPPED = 20  # sheets that cannot be read
ADVICE = "Delete any cell that lies far from the table, or save the sheet as CSV"


class SheetError(InputError):
    """One sheet cannot be read, though the other `sheets` may."""

    def __init__(self, message: str, sheets: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.sheets = list(sheets)


def write_sheet_as_text(
    path: Path, unpacked: int, target: Path, sheet: str | None, notes: list[str]
) -> tuple[list[str], int]:
    """Writes `sheet`, or else the fullest on show. Returns the sheets, the chosen one first, and the rows above it."""
    memory = int(BYTES_PER_BYTE * unpacked + min(SPARE, memory_allowed() / 2))
    need_to_read(memory)
    skipped: dict[str, str] = {}  # the error, by sheet; none if it is too large
    most = max(memory, int(min(MOST_SPARE, memory_allowed() / 2)))
    with reading("an Excel workbook"):
        import_module("python_calamine")
        while True:
            events = _run(path=str(path), target=str(target), sheet=sheet, skipped=list(skipped), memory=memory)
            last = {name: value for event in events for name, value in event.items()}
            if not last.get("loading") or len(skipped) == MOST_SKIPPED:
                break
            error = last.get("error", "")[:200]
            if not error and memory < most:  # the sheet may be merely sparse
                need_to_read(memory := most)
            else:
                skipped[last["loading"]] = "" if not error or error.startswith("Cell limit") else "it is damaged"
        if "error" in last:
            raise ValueError(last["error"])
    if sheet is not None and sheet not in last.get("sheets", [sheet]):
        raise InputError(f"There is no sheet {sheet!r}. The sheets are {listed(last['sheets'], 20)}.")
    empty, faults = {event.get("empty") for event in events}, []
    too_large = f"too large for {in_bytes(memory)} of memory"
    for reason in dict.fromkeys(skipped.values()):
        names = [name for name in skipped if skipped[name] == reason]
        sheets = f"the {'sheet' if len(names) == 1 else 'sheets'} {listed(names)}"
        faults.append(f"Could not read {sheets}: {reason or f'{too_large}. {ADVICE}'}.")
    if "chosen" not in last or (skipped and last["chosen"] in empty):
        cause = " ".join(faults) or f"Could not read the workbook: {too_large}. Save the sheet as CSV."
        raise SheetError(cause, last.get("sheets", ()))
    others = [name for name in last["sheets"] if name != last["chosen"] and name not in empty]
    if unread := [name for name in others if name not in skipped]:
        notes.append(f"Read the sheet {last['chosen']}, and not {listed(unread)}.")
    notes += faults
    return [last["chosen"], *others], last["above"]


def _run(**request: Any) -> list[dict[str, Any]]:
    command = [sys.executable, "-P", sheet_process.__file__]  # -P: this folder's modules must not hide Python's own
    done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True, errors="replace")
    return [json.loads(line) for line in done.stdout.splitlines()]
