"""FITS, VOTable, ECSV, IPAC and journals' machine-readable tables, through Astropy."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from gw_app.common.arrays import Ints
from gw_app.common.errors import InputError
from gw_app.common.wording import listed
from gw_app.files.reading import Options, chosen_table, flat_columns, reading, remarks_of
from gw_app.tables.columns import distinct_names
from gw_app.tables.roles import Role

# By the first word of a column's UCD, the Virtual Observatory's word for what it holds.
_ROLES: dict[Role, str] = {
    "id": r"meta\.(id|record)\b",
    "group": r"meta\.code\b|src\.class$",
    "time": r"time\.(epoch|start|end|creation)\b",
    "angle": r"pos\.(eq\.ra|\w+\.lon|posang)$",
}
_TIME_SCALES = ("TIME", "UTC", "TAI", "TT", "TDB", "TCB", "TCG", "GPS", "UT1")


def read_fits(path: Path, options: Options, notes: list[str]) -> pd.DataFrame:
    with reading("a FITS table"), remarks_of("Astropy", notes):
        return _as_frame(*_fits_table(path, options, notes), notes)


def _fits_table(path: Path, options: Options, notes: list[str]) -> tuple[Any, list[str]]:
    """The chosen or the longest, and the names of all."""
    from astropy.io import fits
    from astropy.table import MaskedColumn, Table

    with path.open("rb") as stream, fits.open(stream, memmap=False, character_as_bytes=True) as file:
        units = [unit for unit in file if type(unit) in (fits.BinTableHDU, fits.TableHDU)]
        if not units:
            raise InputError("This FITS file holds images, and no table.")
        names = distinct_names([unit.name or f"table {n + 1}" for n, unit in enumerate(units)])
        unit = units[chosen_table(names, options.sheet, int(np.argmax([u.header["NAXIS2"] for u in units])), notes)]
        # A null is a stored value. Astropy looks for it after scaling, and not at all in a table of text.
        stored, in_text = np.ndarray.view(unit.data, np.ndarray), isinstance(unit, fits.TableHDU)
        table = Table() if in_text else Table.read(unit, unit_parse_strict="silent")
        for n, column in enumerate(unit.columns):
            cells = stored[stored.dtype.names[n]]
            if in_text:
                table[column.name] = MaskedColumn(_from_text(cells, column), unit=column.unit)
            elif column.null is not None and cells.dtype.kind in "iu" and (column.bscale or column.bzero):
                table[column.name] = MaskedColumn(unit.data.field(n), mask=cells == column.null, unit=column.unit)
            is_time = str(column.coord_type).partition("(")[0].upper() in _TIME_SCALES
            if column.name in table.colnames and (ucd := "time.epoch" if is_time else unit.header.get(f"TUCD{n + 1}")):
                table[column.name].info.meta = {"ucd": ucd}
    return table, names


def _from_text(cells: np.ndarray, column: Any) -> np.ndarray:
    cells = np.strings.strip(cells)
    missing = (cells == b"") | (cells == str(column.null or "").strip().encode())
    if "A" not in column.format:
        cells = np.where(missing, b"0", np.strings.replace(np.strings.upper(cells), b"D", b"E"))
        cells = cells.astype(np.int64 if "I" in column.format else float)
        if column.bscale or column.bzero:
            cells = cells * (column.bscale or 1) + (column.bzero or 0)
    return np.ma.array(cells, mask=missing)


def write_fits(
    path: Path, options: Options, rows: Ints, added: pd.DataFrame, renamed: Mapping[str, str], target: IO[bytes]
) -> None:
    """These rows with all their columns and units, and more columns."""
    from astropy.table import Table

    def in_ascii(name: str) -> str:
        return name.encode("ascii", "replace").decode()[:68]  # all that a header's card can hold

    with remarks_of("Astropy", []):
        table = _fits_table(path, options, [])[0][rows]
        more = Table.from_pandas(added.reset_index(drop=True))
        kept = [renamed.get(name, name) for name in table.colnames]
        names = distinct_names(list(map(in_ascii, [*kept, *more.colnames])))
        columns = [*table.itercols(), *more.itercols()]
        Table(columns, names=names, meta=table.meta, copy=False).write(content := io.BytesIO(), format="fits")
    target.write(content.getbuffer())


def read_votable(path: Path, options: Options, notes: list[str]) -> pd.DataFrame:
    content = path.read_bytes()
    # Astropy would fetch such a stream, from the network or from this machine's files.
    if re.search(rb"(?i)<[\w:]*STREAM\b[^>]*\bhref|<[\w:]*PARQUET\b|<!ENTITY", content):
        raise InputError("This VOTable points to data outside itself. Save it with its data inside.")
    statuses = re.findall(rb"(?i)<[\w:]*INFO\b[^>]*QUERY_STATUS[^>]*>", content)
    if any(b"OVERFLOW" in status.upper() for status in statuses):
        notes.append("The archive cut this result short at its limit of rows, so these are not all that match.")
    # Before version 1.3, Astropy reads an empty cell of integers as 0.
    content = re.sub(rb"""(VOTABLE\b[^>]*\bversion=["'])v?1\.[012]\b""", rb"\g<1>1.3", content, count=1)
    with reading("a VOTable"), remarks_of("Astropy", notes):
        from astropy.io.votable import parse

        tables = list(parse(io.BytesIO(content), verify="ignore").iter_tables())
        if not tables:
            raise InputError("This VOTable holds no table. The archive may have refused the query.")
        names = distinct_names([table.name or f"table {n + 1}" for n, table in enumerate(tables)])
        chosen = chosen_table(names, options.sheet, int(np.argmax([len(table.array) for table in tables])), notes)
        return _as_frame(tables[chosen].to_table(use_names_over_ids=True), names, notes)


def read_text_table(kind: str, form: str, path: Path, options: Options, notes: list[str]) -> pd.DataFrame:
    with reading(kind), remarks_of("Astropy", notes):
        from astropy.io import ascii as text_tables

        return _as_frame(text_tables.read(path, format=form, guess=False, encoding="utf-8-sig"), [], notes)


def _as_frame(table: Any, sheets: list[str], notes: list[str]) -> pd.DataFrame:
    from astropy.table import Table, represent_mixins_as_columns
    from astropy.time import Time

    table, roles = Table(table, copy=False), dict[str, Role]()
    for name in table.colnames:
        if table[name].shape[1:] == (2,) and _ucd(table[name]) == "time.epoch":  # a Julian date in two parts
            table[name] = Time(*np.asarray(table[name], float).T, format="jd")
        if isinstance(table[name], Time):
            table[name] = np.ma.array(table[name].unmasked.datetime64, mask=table[name].mask).filled(
                np.datetime64("NaT", "ns")
            )
    table = represent_mixins_as_columns(table)  # a coordinate becomes its two angles
    for name in table.colnames:
        ucd = _ucd(table[name])
        if table[name].shape[1:] == (1,):
            table[name] = table[name][:, 0]
        if table[name].dtype.kind == "S":
            text = np.strings.decode(np.asarray(table[name]), "utf-8", "replace")
            table[name] = np.ma.array(text, mask=np.ma.getmaskarray(table[name]))
        if role := next((role for role, pattern in _ROLES.items() if re.match(pattern, ucd)), None):
            roles[name] = role
    _join_sexagesimal(table, notes)
    nested = {name: table[name].ndim > 1 or _holds_arrays(table[name]) for name in table.colnames}
    flat = flat_columns(nested, notes)
    frame = table[flat].to_pandas(index=False) if flat else pd.DataFrame()
    frame.attrs = {"roles": roles, "read with": {"sheets": sheets}}
    return frame


def _ucd(column: Any) -> str:
    return str((column.info.meta or {}).get("ucd", "")).partition(";")[0].strip().lower()


def _join_sexagesimal(table: Any, notes: list[str]) -> None:
    """Journals give each part of a position a column of its own."""
    for name, parts, degrees in (("RAdeg", ["RAh", "RAm", "RAs"], 15), ("DEdeg", ["DEd", "DEm", "DEs", "DE-"], 1)):
        if set(parts) <= set(table.colnames) and name not in table.colnames:
            size = sum(np.ma.asarray(table[part], float) / 60**k for k, part in enumerate(parts[:3]))
            signs = np.where(np.asarray(table["DE-"]) == "-", -1, 1) if "DE-" in parts else 1
            table.add_column(degrees * signs * size, table.colnames.index(parts[0]), name)
            table.remove_columns(parts)
            notes.append(f"Joined {listed(parts)} into {name}.")


def _holds_arrays(column: Any) -> bool:
    return column.dtype.kind == "O" and any(isinstance(cell, np.ndarray) for cell in column[:100])
