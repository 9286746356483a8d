"""From a file to a table. A file's kind is told by its content, not its name."""

import gzip
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.common.wording import listed
from gw_app.files.arff import read_arff
from gw_app.files.astronomy import read_fits, read_text_table, read_votable
from gw_app.files.delimited import read_delimited
from gw_app.files.fcs.table import read_fcs
from gw_app.files.numpy_files import read_numpy
from gw_app.files.reading import Decimal, Options
from gw_app.files.single_cell import read_h5ad
from gw_app.files.workbooks import SheetError, write_sheet_as_text
from gw_app.tables.codes import without_codes
from gw_app.tables.columns import distinct_names
from gw_app.tables.limits import check_shape, check_size, need_to_read


def _read_parquet(path: Path, options: Options, notes: list[str]) -> pd.DataFrame:
    from gw_app.files.parquet import ParquetStore  # Arrow's data sets are slow to import

    table = (store := ParquetStore(path, notes)).whole()
    table.attrs["roles"] = store.roles
    return table


NUMPY_BYTES = 2.2
# How a file starts, its reader, and the memory that this takes per byte of the file, unless it works that out itself.
_FORMATS: list[tuple[bytes, Callable[[Path, Options, list[str]], pd.DataFrame], float]] = [
    (rb"PAR1", _read_parquet, 0),
    (rb"\x93NUMPY", read_numpy, NUMPY_BYTES),
    (rb"\x89HDF", read_h5ad, 0),
    (rb"FCS\d\.\d", read_fcs, 0),
    (rb"SIMPLE  =", read_fits, 4.5),
    (rb"# %ECSV", partial(read_text_table, "ECSV", "ecsv"), 12),
    (rb"(?:\\.*\n|\s*?\n)*+(?:\|.*\|[ \r]*\n){1,4}+(?!\|).*\w", partial(read_text_table, "an IPAC table", "ipac"), 20),
    (rb"(?:\\.*\n){200}", partial(read_text_table, "an IPAC table", "ipac"), 20),  # its names lie further down
    (rb"# +1 [A-Z_]+ .*\n# +\d+ [A-Z]", partial(read_text_table, "a SExtractor catalog", "sextractor"), 20),
    (rb"(?s).*\nByte-by-byte Description", partial(read_text_table, "a journal's table", "mrt"), 20),
    (rb"(?is)\s*<.{0,2000}?VOTABLE", read_votable, 6),
    (rb"(?i)(?:\s|%[^\n]*\n)*+@relation", read_arff, 8),
]


def read_table(
    path: str | os.PathLike[str],
    sheet: str | None = None,
    separator: str | None = None,
    decimal: Decimal | None = None,
    header: int | None = None,
    missing_codes: Mapping[str, bool] | None = None,
    missing_words: Mapping[str, bool] | None = None,
    day_first: bool | None = None,
    compensate: bool = True,
    genes: Sequence[str] = (),
) -> pd.DataFrame:
    """The table in a file, or in a folder of Parquet files, in the file's own units. Each option overrides a guess.

    Parameters
    ----------
    path : str or Path
    sheet : str, optional
        Of a file with several sheets, tables or data sets. By default the fullest, or of FCS the first.
    separator : str, optional
    decimal : "." or ",", optional
    header : int, optional
        The position of the row of names, or -1 for none.
    missing_codes : dict, optional
        By column, whether a value such as -999 means "missing".
    missing_words : dict, optional
        By word, whether it means "missing".
    day_first : bool, optional
        Whether 01/02/2024 is the first of February.
    compensate : bool
        Whether to undo an FCS file's spillover.
    genes : list of str
        Those of an AnnData file that become columns.

    Returns
    -------
    DataFrame
        `attrs["notes"]` says what was skipped or changed.

    Examples
    --------
    >>> import gw_app as gw
    >>> from gw_app.common.resources import bundled
    >>> gw.read_table(bundled("sample_data") / "pollen.csv").shape
    (3848, 5)
    """
    genes, codes, words = [genes] if isinstance(genes, str) else genes, missing_codes or {}, missing_words or {}
    return read(Path(path), Options(sheet, separator, decimal, header, codes, words, day_first, compensate, genes))


def read(path: Path, options: Options) -> pd.DataFrame:
    notes = list[str]()
    try:
        with unpacked(path) as (plain, scratch):
            table = _read(plain, scratch, options, notes)
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror or error}.") from None
    check_shape(*table.shape)
    table.columns = distinct_names([str(name) for name in table.columns])
    table.attrs |= {"notes": notes, "as read": True, "guesses": options.guesses}
    return without_codes(table, options.missing_codes)


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Path, Path]]:
    """The file without its gzip, and a folder for scratch."""
    with tempfile.TemporaryDirectory() as scratch:
        if not is_parquet(path):
            check_size(path.stat().st_size)
            if _start_of(path).startswith(b"\x1f\x8b"):
                path = _unzipped(path, Path(scratch, "plain"))
        yield path, Path(scratch)


def _read(path: Path, scratch: Path, options: Options, notes: list[str]) -> pd.DataFrame:
    if path.is_dir():
        return _read_parquet(path, options, notes)
    start, size = _start_of(path), path.stat().st_size
    for signature, reader, bytes_per_byte in _FORMATS:
        if re.match(signature, start):
            need_to_read(bytes_per_byte * size)
            return reader(path, options, notes)
    if re.match(rb"\s*(<(?![^<>]*>[,;\t])[!?a-zA-Z]|[\[{]\s*[\[{\"])", start):
        raise InputError("The file holds HTML, XML or JSON, not a table. Save it as CSV.")
    if zipfile.is_zipfile(path) and start.startswith(b"PK"):
        with zipfile.ZipFile(path) as archive:
            check_size(size := sum(member.file_size for member in archive.infolist()))
            if all(name.endswith(".npy") for name in archive.namelist()):
                need_to_read(NUMPY_BYTES * size)
                return read_numpy(path, options, notes)
    if not (start.startswith((b"PK", b"\xd0\xcf\x11\xe0")) and b"\0" in start):
        return read_delimited(path, scratch, options, notes)
    sheets, rows_above = write_sheet_as_text(path, size, scratch / "sheet", options.sheet, notes)
    try:
        table = read_delimited(scratch / "sheet", scratch, replace(options, separator="\t"), notes, rows_above)
    except InputError as error:
        if len(sheets) == 1 or error.code != "input":
            raise
        raise SheetError(f"In the sheet {sheets[0]}: {error} There is also {listed(sheets[1:])}.", sheets) from None
    table.attrs["read with"] |= {"sheets": sheets, "separator": None}
    return table


def is_parquet(path: Path) -> bool:
    """A folder is taken to hold Parquet files."""
    with suppress(OSError):  # the reader says why
        return path.is_dir() or _start_of(path).startswith(b"PAR1")
    return False


def format_to_write(path: Path) -> str:
    """The name of the file's format, if rows can be written back in it."""
    with suppress(OSError, EOFError, zlib.error):
        if (start := _start_of(path)).startswith(b"\x1f\x8b"):
            start = zlib.decompressobj(zlib.MAX_WBITS + 16).decompress(start, 80)
        found = next((reader for signature, reader, _ in _FORMATS if re.match(signature, start)), None)
        return {read_fcs: "FCS", read_fits: "FITS", read_h5ad: "h5ad"}.get(found, "")  # type: ignore[arg-type]
    return ""


def _start_of(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(2**16).removeprefix(b"\xef\xbb\xbf")


def _unzipped(path: Path, target: Path) -> Path:
    try:
        with gzip.open(path) as packed, target.open("wb") as plain:
            while chunk := packed.read(2**24):
                plain.write(chunk)
                check_size(plain.tell())
    except EOFError, zlib.error, gzip.BadGzipFile:
        raise InputError("The compressed file is damaged or cut short.") from None
    return target
