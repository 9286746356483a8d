"""A data set as a table, and some of its events as a new file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from gw_app.common.arrays import Floats, Ints
from gw_app.files.fcs.events import RUN, linear_events
from gw_app.files.fcs.segments import HEADER_BYTES, DataSet, data_sets
from gw_app.files.fcs.spillover import KEYWORDS, Spillover, find_spillover
from gw_app.files.reading import Options, chosen_table, reading
from gw_app.tables.columns import distinct_names
from gw_app.tables.roles import names_groups_or_rows

MASS_COFACTOR = 5  # the field's custom for ion counts
_CLOCK = re.compile(r"(?i)(time([\W_]?(stamp|msw|lsw|\d))?|t[ml]sw|hdr-t)")
_BOOKKEEPING = re.compile(r"(?i)hdr-\w+|event[\W_]?(#|count|number|index)?|.*index|row|(sample|file)[\W_]?(id|num\w*)")
_FORWARD, _SIDE = re.compile(r"(?i)(FSC?(?![a-z])|forward)"), re.compile(r"(?i)([VB]?SSC?(?![a-z])|BSC|side)")
_PULSE = re.compile(r"(?i).*(-W|width|length)|center|offset|residual|ratio.*")
_EMBEDDING = re.compile(r"(?i)((opt|bh|fit|vi|t)[-_]?sne|umap|trimap|pca?)[\W_]?[\dxyz].*")
_MASS = re.compile(r".*\d\)?D[id]")
_LAYOUT = re.compile(r"\$(BEGIN|END)(DATA|STEXT|ANALYSIS)|\$P\d+(DATATYPE|G)|\$TIMESTEP")


def _read(path: Path, options: Options, notes: list[str]) -> tuple[DataSet, list[str], Floats, Spillover | None]:
    with reading("FCS"), path.open("rb") as stream:
        found = data_sets(stream, notes)
        titles = [f"data set {n + 1}" for n in range(len(found))]
        data = found[chosen_table(titles, options.sheet, 0, notes)]
        return data, titles, linear_events(stream, data, notes), find_spillover(data, _stained(data), notes)


def _stained(data: DataSet) -> list[int]:
    """The channels that measure a dye or a metal."""
    return [
        j
        for j, (name, marker) in enumerate(zip(data.of_channels("N"), data.of_channels("S"), strict=True))
        if not any(side.match(title) for side in (_FORWARD, _SIDE) for title in (name, marker))
        and not any(other.fullmatch(name) for other in (_CLOCK, _BOOKKEEPING, _PULSE, _EMBEDDING))
    ]


def _column_names(data: DataSet) -> list[str]:
    markers = data.of_channels("S")

    def name(channel: str, marker: str) -> str:
        if not marker or channel.lower() == "time":
            return channel
        return marker if markers.count(marker) == 1 else f"{marker} ({channel})"

    return distinct_names(list(map(name, data.of_channels("N"), markers, strict=True)))


def read_fcs(path: Path, options: Options, notes: list[str]) -> pd.DataFrame:
    """Events on their linear scale, compensated with the file's own matrix, under their markers' names."""
    data, titles, events, spillover = _read(path, options, notes)
    if spillover and options.compensate:
        spillover.undo(events)
        notes.append(f"Compensated {len(spillover.channels)} channels with the file's spillover matrix.")
    names, roles = _column_names(data), {}
    channels = dict(zip(names, data.of_channels("N"), strict=True))
    for (name, channel), kind in zip(channels.items(), data.of_channels("TYPE"), strict=True):
        if _CLOCK.fullmatch(channel) or kind.lower() == "time":
            roles[name] = "time"
        elif _BOOKKEEPING.fullmatch(channel) or kind.lower() == "index":
            roles[name] = "id"
        elif kind.lower() == "classification":
            roles[name] = "group"
    kinds = dict(zip(names, map(str.lower, data.of_channels("TYPE")), strict=True))
    added = [name for name in names if kinds[name] == "calculated" or _EMBEDDING.fullmatch(channels[name])]
    dyes = {names[j]: float(events[j].max()) for j in _stained(data) if names[j] not in (*roles, *added)}
    scatter = [
        next((name for name in names if side.match(channels[name]) or side.match(name)), None)
        for side in (_FORWARD, _SIDE)
    ]
    table = pd.DataFrame(events.T, columns=names, copy=False)
    table.attrs = {
        "read with": {"sheets": titles, "spillover": spillover is not None},
        "roles": roles | {name: "measurement" for name in dyes if not names_groups_or_rows(name)},  # counts may be few
        "channels": {name: channel for name, channel in channels.items() if name != channel},
        "stained": dyes,  # with the largest value of each
        "cofactors": {name: MASS_COFACTOR for name in dyes if _MASS.fullmatch(channels[name])},
        "usual": [name for name in names if name not in added] if added else [],
        "first view": scatter if all(scatter) else [],
    }
    return table


def write_fcs(
    path: Path, options: Options, rows: Ints, added: pd.DataFrame, renamed: Mapping[str, str], target: IO[bytes]
) -> None:
    """FCS 3.1 of these events as they were acquired, with the spillover matrix, and with more channels."""
    data, _, events, spillover = _read(path, options, [])
    added = added.select_dtypes("number")
    channels = distinct_names([name.replace(",", " ") for name in (*data.of_channels("N"), *added.columns)])
    keywords = {key: value for key, value in data.keywords.items() if not (_LAYOUT.fullmatch(key) or key in KEYWORDS)}
    keywords |= {f"$P{n + 1}S": renamed[name] for n, name in enumerate(_column_names(data)) if name in renamed}
    columns = [*events, *added.to_numpy(float, na_value=np.nan).T]
    for n, (channel, values) in enumerate(zip(channels, columns, strict=True), 1):
        top = max(float(keywords.get(f"$P{n}R", 1)), np.max(values, where=np.isfinite(values), initial=1))
        keywords |= {f"$P{n}N": channel, f"$P{n}B": "32", f"$P{n}E": "0,0", f"$P{n}R": f"{np.ceil(top):.0f}"}
    keywords |= {f"$P{n + 1}TYPE": "Calculated" for n in range(len(events), len(channels))}
    if spillover:
        parts = [len(spillover.channels), *(channels[j] for j in spillover.channels), *spillover.matrix.ravel()]
        keywords["$SPILLOVER"] = ",".join(map(str, parts))
    keywords |= {f"${end}{part}": "0" for end in ("BEGIN", "END") for part in ("STEXT", "ANALYSIS")}
    keywords |= {"$BYTEORD": "1,2,3,4", "$DATATYPE": "F", "$MODE": "L", "$NEXTDATA": "0", "$TIMESTEP": "1"}
    keywords |= {"$PAR": str(len(channels)), "$TOT": str(len(rows)), "$ORIGINALITY": "DataModified"}
    target.write(_head(keywords, 4 * len(channels) * len(rows)))
    for first in range(0, len(rows), RUN):
        run = slice(first, first + RUN)
        values = np.column_stack([events[:, rows[run]].T, *(column[run] for column in columns[len(events) :])])
        target.write(values.astype("<f4").tobytes())


def _head(keywords: dict[str, str], data_bytes: int) -> bytes:
    # Some readers mistake a doubled delimiter, so it is one that no value is likely to hold.
    def text(first: int) -> bytes:
        pairs = keywords | {"$BEGINDATA": f"{first:012d}", "$ENDDATA": f"{first + data_bytes - 1:012d}"}
        return "\f".join(["", *(word.replace("\f", " ") for pair in pairs.items() for word in pair), ""]).encode()

    first = HEADER_BYTES + len(text(0))
    data = (first, first + data_bytes - 1) if first + data_bytes <= 10**8 else (0, 0)  # the header has eight digits
    return b"FCS3.1    " + b"".join(b"%8d" % at for at in (HEADER_BYTES, first - 1, *data, 0, 0)) + text(first)
