"""The matrix that says how much of each dye reaches the other detectors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.wording import listed
from gw_app.files.fcs.events import RUN
from gw_app.files.fcs.segments import DataSet

KEYWORDS = ("$SPILLOVER", "SPILLOVER", "$SPILL", "SPILL", "$COMP")
COMPENSATED = re.compile(
    r"(?i)(?:fj)?comp[-_ ](.+)|<(.+)>|(.+)[-_ ]comp"
)  # how FlowJo and others rename such a channel
WORST_CONDITION = 1e10


@dataclass(frozen=True)
class Spillover:
    channels: list[int]
    matrix: Floats  # a row for each dye, and a column for each detector

    def undo(self, events: Floats) -> None:
        """In place, on (channels, events)."""
        inverse = np.linalg.inv(self.matrix).T
        for first in range(0, events.shape[1], RUN):
            events[self.channels, first : first + RUN] = inverse @ events[self.channels, first : first + RUN]


def find_spillover(data: DataSet, stained: Sequence[int], notes: list[str]) -> Spillover | None:
    """None where there is nothing to undo. An empty matrix under one keyword may stand beside a real one."""
    if any(key.startswith("$DFC") and re.search("[1-9]", value) for key, value in data.keywords.items()):
        notes.append("The instrument compensated these events as it measured them ($DFC), so that is not repeated.")
    found = (_spillover(data.keywords[key], data, stained, notes) for key in KEYWORDS if key in data.keywords)
    return next(filter(None, found), None)


def _spillover(text: str, data: DataSet, stained: Sequence[int], notes: list[str]) -> Spillover | None:
    """A matrix without names is of all channels, or of the `stained` ones."""
    names = data.of_channels("N")
    size, *parts = (part.strip() for part in text.strip(", ").split(","))
    try:
        n = int(size)
        if not n:
            return None
        titles, matrix = parts[: -n * n], np.array(parts[-n * n :], float).reshape(n, n)
        unnamed = list(range(n) if n == len(names) else stained)
        places = [_place(title, data) for title in titles] or [*unnamed]
        present = [k for k, place in zip(range(n), places, strict=True) if place is not None]
    except ValueError:
        notes.append("The file's spillover matrix is incomplete, so nothing was compensated.")
        return None
    done = {_plain("".join(found.groups(""))) for name in names if (found := COMPENSATED.fullmatch(name))}
    channels = [place for place in places if place is not None]
    if done & set(map(_plain, titles)) or any(COMPENSATED.fullmatch(names[j]) for j in channels):
        notes.append("The channels' names say that they are compensated already, so they were left as they are.")
        return None
    if absent := [title for title, place in zip(titles, places, strict=False) if place is None]:
        notes.append(f"The spillover matrix names {listed(absent)}, which the file lacks. Their spillover stays in.")
    matrix = matrix[np.ix_(present, present)] / (100 if np.allclose(np.diag(matrix), 100) else 1)
    if np.array_equal(matrix, np.eye(len(matrix))):
        return None
    if len(set(channels)) < len(channels) or not np.isfinite(matrix).all() or np.linalg.cond(matrix) > WORST_CONDITION:
        notes.append("The file's spillover matrix has no inverse, so nothing was compensated.")
        return None
    return Spillover(channels, matrix)


def _plain(name: str) -> str:
    """Programs replace the signs in a channel's name, and change its letter case."""
    return re.sub(r"[\W_]", "", name).casefold()


def _place(title: str, data: DataSet) -> int | None:
    names = data.of_channels("N")
    if title in names:
        return names.index(title)
    for spellings in (names, data.of_channels("S"), [str(n + 1) for n in range(len(names))]):
        if (plain := list(map(_plain, spellings))).count(_plain(title)) == 1:
            return plain.index(_plain(title))
    return None
