"""All stored work in one zip file, taken while the server runs."""

import os
import re
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from gw_app.common.errors import InputError
from gw_app.lab import uploads
from gw_app.lab.database import STORE, Database
from gw_app.lab.settings import make_home

_UPLOAD = re.compile(rf"{uploads.FOLDER}/[0-9a-f]+")
_WORK = ("users", "datasets", "entries")  # a home with none of these has nothing to lose


class Backup(NamedTuple):
    uploads: int
    faults: list[str]  # a sentence for each upload that could not be saved whole


def _uploads_in(connection: sqlite3.Connection) -> list[tuple[str, str, int]]:
    """Of each file: its path, what to call it, and its owner."""
    query = (
        "SELECT path, datasets.name || coalesce(' of ' || users.name, ''), owner"
        " FROM datasets LEFT JOIN users ON users.id = owner WHERE NOT erased GROUP BY path"
    )
    return [tuple(row) for row in connection.execute(query) if _UPLOAD.fullmatch(row[0])]


def back_up(home: Path, target: Path) -> Backup:
    """Uploads never change, so the database's snapshot decides which belong. A faulty one does not cost the rest."""
    if not (home / STORE).exists():
        raise InputError(f"There is no stored work in {home}. Is GW_HOME set?")
    if target.exists():
        raise InputError(f"{target} exists already. Choose another name.")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        snapshot, partial = Path(scratch, STORE), Path(scratch, "backup")
        # Not as a Database, which would upgrade it: a backup is the way back to an earlier version.
        with closing(sqlite3.connect(snapshot)) as copy, closing(sqlite3.connect(home / STORE, timeout=30)) as live:
            try:
                live.backup(copy)
            except sqlite3.DatabaseError as error:
                raise InputError(f"The stored work cannot be read: {error}.") from None
        with (
            closing(Database(shutil.copyfile(snapshot, Path(scratch, "upgraded")))) as upgraded,
            upgraded.transaction() as copy,
        ):
            stored = _uploads_in(copy)
        partial.touch(0o600)  # it holds everyone's data
        saved, faults = 0, []
        with partial.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                archive.write(snapshot, STORE)
                for path, title, owner in stored:
                    try:
                        archive.write(home / path, path)
                    except FileNotFoundError:
                        faults.append(f"{title} is missing from {home / path}, and is not in the backup.")
                        continue
                    saved += 1
                    if not uploads.has_content(home / path, (home / path).name, owner):
                        faults.append(f"{title} is damaged in {home / path}, and so is its copy in the backup.")
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    return Backup(saved, faults)


def restore(source: Path, home: Path) -> list[str]:
    """Into a home with no stored work. The database comes last, so a failure leaves it so.

    Returns a sentence for each upload that the backup lacks.
    """
    make_home(home)
    with closing(Database(home / STORE)) as database, tempfile.TemporaryDirectory(dir=home) as scratch:
        with database.transaction() as connection:
            if any(connection.execute(f"SELECT 1 FROM {table}").fetchone() for table in _WORK):
                raise InputError(
                    f"{home} holds stored work already. Restore into an empty folder, or move that work away."
                )
        with source.open("rb") as file:
            try:
                with zipfile.ZipFile(file) as archive:
                    members = [name for name in archive.namelist() if _UPLOAD.fullmatch(name)]
                    archive.extractall(scratch, [*members, STORE])
            except zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError:
                raise InputError(f"{source} is damaged, or is not a backup. Nothing was restored.") from None
        with closing(Database(Path(scratch, STORE))) as saved, saved.transaction() as old:  # refuses a newer store
            for name in members:
                Path(scratch, name).replace(home / name)
            with database.transaction() as connection:
                old.backup(connection)  # in place: a server may have the file open
            return [f"{title} is not in the backup." for path, title, _ in _uploads_in(old) if path not in members]
