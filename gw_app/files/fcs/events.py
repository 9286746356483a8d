"""From stored numbers to values on a linear scale."""

import os
import re
from typing import IO

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.files.fcs.segments import DataSet
from gw_app.tables.limits import check_shape, need_to_read

RUN = 2**14  # events at once, so that no second copy is made; a multiple of 8, so that packed runs end on a byte


def linear_events(stream: IO[bytes], data: DataSet, notes: list[str]) -> Floats:
    """(channels, events), not compensated."""
    keywords = data.keywords
    if keywords.get("$MODE", "L").upper() != "L":
        raise InputError("This FCS file holds histograms, not events. Export it in list mode.")
    check_shape(0, int(keywords["$PAR"]))
    kinds = [kind.upper() for kind in data.of_channels("DATATYPE", keywords["$DATATYPE"])]
    if "*" in data.of_channels("B"):
        stream.seek(data.spans[0][0])
        need_to_read(40 * data.spans[0][1])
        values = np.array(stream.read(data.spans[0][1]).replace(b",", b" ").split(), float).reshape(-1, len(kinds)).T
    else:
        values = _stored(stream, data, kinds, notes)
    scales = zip(data.of_channels("E", "0,0"), data.of_channels("G", "1"), data.of_channels("R", "0"), strict=True)
    for row, kind, name, (amplifier, gain, top) in zip(values, kinds, data.of_channels("N"), scales, strict=True):
        decades, bottom = (*map(float, amplifier.split(",")), 0)[:2]
        if name.lower() == "time":
            row *= _factor(keywords.get("$TIMESTEP", "1"))
        elif decades > 0 and kind in "IA":
            row[:] = (bottom or 1) * 10 ** (decades * row / float(top))
        elif _factor(gain) != 1:
            row /= _factor(gain)
    return values


def _factor(text: str) -> float:
    """Vendors write 0 or NA for none, and some a decimal comma."""
    return (float(text.replace(",", ".")) if re.fullmatch(r"[\d.,]+(?i:e[-+]?\d+)?", text) else 0) or 1


def _stored(stream: IO[bytes], data: DataSet, kinds: list[str], notes: list[str]) -> Floats:
    widths = [int(bits) * (8 if kind == "A" else 1) for bits, kind in zip(data.of_channels("B"), kinds, strict=True)]
    start, count = data.extent(sum(widths), stream.seek(0, os.SEEK_END), notes)
    check_shape(count, len(kinds))
    need_to_read(8 * (count * (len(kinds) + 2) + 4 * RUN * len(kinds)))
    order = [int(place) - 1 for place in re.findall(r"\d", data.keywords.get("$BYTEORD", "1,2,3,4"))]
    # Instruments keep flags in the bits above a channel's range.
    masks = [2 ** min((round(float(top)) - 1).bit_length(), 64) - 1 for top in data.of_channels("R", "1e20")]
    packed, ends = any(width % 8 for width in widths), np.cumsum(widths)
    values = np.empty((len(kinds), count))
    stream.seek(start)
    for first in range(0, count, RUN):
        size = min(RUN, count - first)
        raw = np.frombuffer(stream.read(-(-size * sum(widths) // 8)), np.uint8)
        if packed:
            raw = np.unpackbits(raw, count=size * sum(widths), bitorder="big" if order[0] else "little")
        for j, cells in enumerate(np.split(raw.reshape(size, -1), ends[:-1] // (1 if packed else 8), axis=1)):
            numbers = _from_bits(cells, bool(order[0])) if packed else _from_bytes(cells, kinds[j], order)
            masked = kinds[j] == "I" and masks[j] > 1
            values[j, first : first + size] = numbers & np.uint64(masks[j]) if masked else numbers
    return values


def _from_bits(bits: np.ndarray, highest_first: bool) -> np.ndarray:
    return bits[:, :: -1 if highest_first else 1] @ 2 ** np.arange(bits.shape[1], dtype=np.uint64)


def _from_bytes(cells: np.ndarray, kind: str, order: list[int]) -> np.ndarray:
    width, plain = cells.shape[1], order in (sorted(order), sorted(order, reverse=True))
    if kind == "A":
        return cells.view(f"S{width}")[:, 0].astype(float)
    if plain and width in (1, 2, 4, 8):
        return cells.view(f"{'>' if order[0] else '<'}{'u' if kind == 'I' else 'f'}{width}")[:, 0]
    places = np.arange(width)[:: -1 if order[0] else 1] if plain else np.argsort(np.argsort(order[:width]))
    whole = cells @ 256 ** places.astype(np.uint64)
    return whole if kind == "I" else whole.astype(f"u{width}").view(f"f{width}")
