"""A file's data sets: their keywords, and where their events lie."""

from dataclasses import dataclass
from typing import IO

from gw_app.common.errors import InputError
from gw_app.common.wording import counted

HEADER_BYTES = 58
LONGEST_TEXT = 2**26
MOST_DATA_SETS = 2000  # a file may hold a whole plate


@dataclass(frozen=True)
class DataSet:
    keywords: dict[str, str]  # in capitals; none is empty
    spans: list[tuple[int, int]]  # the start and length of its events, by the header and by the keywords

    def of_channels(self, suffix: str, default: str = "") -> list[str]:
        return [self.keywords.get(f"$P{n + 1}{suffix}", default) for n in range(int(self.keywords["$PAR"]))]

    def extent(self, event_bits: int, file_size: int, notes: list[str]) -> tuple[int, int]:
        """The events' first byte, and their number. Where the offsets disagree with that number, it is trusted."""
        stated = int(self.keywords.get("$TOT", 0))
        wanted = -(-stated * event_bits // 8)
        spans = [(start, length if length > 0 else wanted) for start, length in self.spans]  # an end may be zero
        start, length = min(spans, key=lambda span: abs(span[1] - wanted), default=(0, 0))
        if 8 * (length + 1) < event_bits:
            raise InputError("The file holds no events.")
        count = stated if stated > 0 and length >= wanted - 1 else 8 * length // event_bits
        if (present := 8 * (file_size - start) // event_bits) < count:
            raise InputError(f"The file is cut short: it holds {max(0, present):,} of its {count:,} events.")
        if len(set(spans)) > 1:
            notes.append("The header and the keywords place the data differently. Took the place that fits the events.")
        if stated > 0 and abs(length - wanted) == 1:
            notes.append("The data's end is off by a byte, which some instruments write. All events were read.")
        elif stated > 0 and length != wanted:
            room = counted(8 * length // event_bits, "event")
            notes.append(f"The file states {stated:,} events, and its data has room for {room}. Read {count:,}.")
        return start, count


def data_sets(stream: IO[bytes], notes: list[str]) -> list[DataSet]:
    """Each is a file of its own, whose offsets count from its own start."""
    found, base = [_data_set(stream, 0)], 0
    try:
        while (step := int(found[-1].keywords.get("$NEXTDATA", 0))) > 0 and len(found) < MOST_DATA_SETS:
            found.append(_data_set(stream, base := base + step))
    except ValueError, OverflowError:
        notes.append("The file points to a further data set, which is missing or damaged.")
    return found


def _data_set(stream: IO[bytes], base: int) -> DataSet:
    stream.seek(base)
    header = stream.read(HEADER_BYTES)
    offsets = [int(header[at : at + 8].strip(b" \0") or 0) for at in range(10, 42, 8)]
    text = _segment(stream, base + offsets[0], base + offsets[1])
    keywords = _keywords(text, text[:1])
    first, last = _offsets(keywords, "STEXT")
    if 0 < first < last and first != offsets[0]:
        keywords = _keywords(_segment(stream, base + first, base + last), text[:1]) | keywords
    if not header.startswith(b"FCS") or "$PAR" not in keywords:
        raise ValueError("no data set starts here")
    ends = [(offsets[2], offsets[3]), _offsets(keywords, "DATA")]
    return DataSet(keywords, [(base + first, last - first + 1) for first, last in ends if first > 0])


def _offsets(keywords: dict[str, str], segment: str) -> tuple[int, int]:
    return int(keywords.get(f"$BEGIN{segment}", 0)), int(keywords.get(f"$END{segment}", 0))


def _segment(stream: IO[bytes], first: int, last: int) -> bytes:
    stream.seek(first)
    return stream.read(min(max(0, last - first + 1), LONGEST_TEXT))


def _keywords(text: bytes, delimiter: bytes) -> dict[str, str]:
    """A doubled delimiter belongs to the value, except after a keyword, where vendors mean an empty value.

    >>> _keywords(b"/$p1s//$P2S/CD16//32/", b"/")
    {'$P2S': 'CD16/32'}
    """
    parts, keywords = text.removeprefix(delimiter).split(delimiter)[::-1], {}
    while len(parts) > 1:
        key, value = parts.pop(), [parts.pop()]
        while len(parts) > 1 and not parts[-1]:
            parts.pop()
            value.append(parts.pop())
        if words := _decoded(delimiter.join(value)):
            keywords[_decoded(key).upper()] = words
    return keywords


def _decoded(text: bytes) -> str:
    """FCS 3.1 has UTF-8. Earlier files have whatever their computer used, which costs at most an accent."""
    return text.decode(errors="replace").strip(" \0\r\n\t")
