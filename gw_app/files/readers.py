"""From a file to a table. A file's kind is told by its content, not its name."""

import gzip
import os
import re
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.files.arff import read_arff
from gw_app.files.astronomy import read_ecsv, read_fits, read_votable
from gw_app.files.cells import Decimal
from gw_app.files.delimited import read_delimited
from gw_app.files.fcs import read_fcs
from gw_app.files.numpy_files import read_numpy
from gw_app.files.workbooks import write_sheet_as_text
from gw_app.tables.codes import without_codes
from gw_app.tables.columns import distinct_names
from gw_app.tables.limits import check_shape, check_size, need_to_read


def _read_parquet(path: Path, notes: list[str]) -> pd.DataFrame:
    from gw_app.files.parquet import ParquetStore  # Arrow's data sets are slow to import

    return ParquetStore(path, notes).whole()


NUMPY_BYTES = 2.2
# How a file starts, its reader, and the memory that this takes per byte of the file, unless it works that out itself.
_FORMATS = [
    (rb"PAR1", _read_parquet, 0),
    (rb"\x93NUMPY", read_numpy, NUMPY_BYTES),
    (rb"FCS\d\.\d", read_fcs, 0),
    (rb"SIMPLE  =", read_fits, 4.5),
    (rb"# %ECSV", read_ecsv, 12),
    (rb"(?is)\s*<.{0,2000}?VOTABLE", read_votable, 4),
    (rb"(?i)(?:\s|%[^\n]*\n)*+@relation", read_arff, 8),
]


def read_table(
    path: str | os.PathLike[str],
    sheet: str | None = None,
    separator: str | None = None,
    decimal: Decimal | None = None,
    header: int | None = None,
    missing_codes: Mapping[str, bool] | None = None,
) -> pd.DataFrame:
    """The table in a file, or in a folder of Parquet files. Each option overrides a guess.

    Parameters
    ----------
    path : str or Path
    sheet : str, optional
        Of a workbook. By default, the largest.
    separator : str, optional
    decimal : "." or ",", optional
    header : int, optional
        The position of the row of names, or -1 for none.
    missing_codes : dict, optional
        By column, whether a value such as -999 means "missing".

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
    path, notes = Path(path), list[str]()
    if decimal not in (None, ".", ",") or (separator is not None and len(separator) != 1):
        raise InputError("The separator must be one character, and the decimal mark a point or a comma.")
    try:
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            table = _read(path, Path(scratch), notes, sheet, separator, decimal, header)
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror or error}.") from None
    check_shape(*table.shape)
    table.columns = distinct_names([str(name) for name in table.columns])
    table.attrs["notes"] = notes
    return without_codes(table, missing_codes or {})


def _read(
    path: Path,
    scratch: Path,
    notes: list[str],
    sheet: str | None,
    separator: str | None,
    decimal: Decimal | None,
    header: int | None,
) -> pd.DataFrame:
    if is_parquet(path):
        return _read_parquet(path, notes)
    check_size(path.stat().st_size)
    start = _start_of(path)
    if start.startswith(b"\x1f\x8b"):
        path = _unzipped(path, scratch / "plain")
        start = _start_of(path)
    size = path.stat().st_size
    for signature, reader, bytes_per_byte in _FORMATS:
        if re.match(signature, start):
            need_to_read(bytes_per_byte * size)
            return reader(path, notes)
    if re.match(rb"\s*(<[!?a-zA-Z]|[\[{]\s*[\[{\"])", start):
        raise InputError("The file holds HTML, XML or JSON, not a table. Save it as CSV.")
    sheets: list[str] = []
    if zipfile.is_zipfile(path) and start.startswith(b"PK"):
        with zipfile.ZipFile(path) as archive:
            check_size(size := sum(member.file_size for member in archive.infolist()))
            if all(name.endswith(".npy") for name in archive.namelist()):
                need_to_read(NUMPY_BYTES * size)
                return read_numpy(path, notes)
    if start.startswith((b"PK", b"\xd0\xcf\x11\xe0")) and b"\0" in start:
        sheets = write_sheet_as_text(path, size, scratch / "sheet", sheet, notes)
        path, separator = scratch / "sheet", "\t"
    table = read_delimited(path, scratch, notes, separator, decimal, header)
    table.attrs["read with"]["sheets"] = sheets
    return table


def is_parquet(path: Path) -> bool:
    """A folder is taken to hold Parquet files."""
    with suppress(OSError):  # the reader says why
        return path.is_dir() or _start_of(path).startswith(b"PAR1")
    return False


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
