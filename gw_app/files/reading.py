"""What the readers share: their options, and what becomes of a library's errors and warnings."""

import re
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from gw_app.common.errors import InputError
from gw_app.common.wording import listed
from gw_app.tables.roles import GUESSES

type Decimal = Literal[".", ","]

MOST_REMARKS = 3
_ONE_LISTENER = threading.RLock()  # Python's warning filters belong to the whole process


@dataclass(frozen=True)
class Options:
    """How to read a file, as `read_table` describes."""

    sheet: str | None = None
    separator: str | None = None
    decimal: Decimal | None = None
    header: int | None = None
    missing_codes: Mapping[str, bool] = field(default_factory=dict)
    missing_words: Mapping[str, bool] = field(default_factory=dict)
    day_first: bool | None = None
    compensate: bool = True
    genes: Sequence[str] = ()
    guesses: int = GUESSES

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ",") or (self.separator is not None and len(self.separator) != 1):
            raise InputError("The separator must be one character, and the decimal mark a point or a comma.")
        if not (isinstance(self.missing_codes, Mapping) and isinstance(self.missing_words, Mapping)):
            raise InputError("Missing codes and words are given as a dict, such as missing_words={'lost': True}.")


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Libraries raise all sorts of errors on a damaged file, in words meant for programmers."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = {"python_calamine": "python-calamine"}.get(str(error.name), str(error.name).partition(".")[0])
        raise InputError(f"Reading {kind} needs {package}. Install it with: pip install {package}") from None
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"The file looks like {kind}, but is damaged, cut short or not to the standard.") from error


@contextmanager
def remarks_of(library: str, notes: list[str]) -> Iterator[None]:
    """Its warnings about the file become notes, without their advice to programmers."""
    me, remarks = threading.get_ident(), dict[str, None]()

    def keep(message: Warning | str, category: type[Warning], *where: Any) -> None:
        of_the_code = issubclass(category, DeprecationWarning | PendingDeprecationWarning | FutureWarning)
        if threading.get_ident() != me or of_the_code or category is ResourceWarning:
            shown(message, category, *where)
        else:
            text = re.sub(r"^.*?\b[WE]\d\d: ", "", " ".join(str(message).split()))  # a VOTable's path and line
            remarks[re.split(r"(?<=\w)[.:] ", text)[0][:160].rstrip(".")] = None

    with _ONE_LISTENER, warnings.catch_warnings(action="always", category=UserWarning):
        shown, warnings.showwarning = warnings.showwarning, keep  # type: ignore[assignment]
        yield
    notes += [f"{library} remarks: {remark}." for remark in list(remarks)[:MOST_REMARKS]]
    if len(remarks) > MOST_REMARKS:
        notes.append(f"{library} has {len(remarks) - MOST_REMARKS} more remarks on this file.")


def chosen_table(names: Sequence[str], wanted: str | None, usual: int, notes: list[str]) -> int:
    """Of a file's several tables, the one with this name or number, counted from 1, or else the usual one."""
    spellings = [(name.casefold(), str(n + 1)) for n, name in enumerate(names)]
    found = [n for k in (0, 1) for n, own in enumerate(spellings) if own[k] == str(wanted).strip().casefold()]
    if wanted is not None and not found:
        raise InputError(f"There is no table {wanted!r}. The file holds {listed(names, 20)}.")
    chosen = usual if wanted is None else found[0]
    if others := [name for n, name in enumerate(names) if n != chosen]:
        notes.append(f"Read {names[chosen]}, and not {listed(others)}.")
    return chosen


def flat_columns(columns: dict[str, Any], notes: list[str]) -> list[str]:
    if nested := [name for name, is_nested in columns.items() if is_nested]:
        notes.append(f"Skipped {listed(nested)}: each cell holds an array.")
    return [name for name in columns if name not in nested]
