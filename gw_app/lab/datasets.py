"""The data sets that the current user may open: samples, uploads, and the lab's folder."""

import hashlib
import logging
import math
import os
import shutil
import sqlite3
import tempfile
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from gw_app.errors import InputError
from gw_app.lab.accounts import SOLE_USER, current_user
from gw_app.lab.database import Database
from gw_app.lab.settings import GB, Settings
from gw_app.tables.blocks import BlockTable
from gw_app.tables.limits import check_size
from gw_app.tables.opening import open_table
from gw_app.tables.samples import SAMPLES

IN_FOLDER = "folder:"
PARQUET_FOLDER = ".parquet"  # a folder with this ending is one table
MOST_LISTED = 500  # of the lab folder's files
TRASH_DAYS = 30
_VISIBLE = (
    "SELECT datasets.*, users.name AS owner_name FROM datasets LEFT JOIN users ON users.id = owner"
    " WHERE (owner = :me OR (shared AND deleted IS NULL))"
)

log = logging.getLogger("gw.datasets")


@dataclass(frozen=True)
class Dataset:
    id: str
    name: str
    path: Path | None  # None for a sample
    owner: str = ""
    mine: bool = False
    shared: bool = False
    deleted: bool = False
    offered: bool = False  # by the lab's folder

    def load(self, **options: Any) -> pd.DataFrame | BlockTable:
        if self.path is None:
            return SAMPLES[self.id].load()
        for folder, folders, files in os.walk(self.path) if self.offered else ():
            if any(Path(folder, name).is_symlink() for name in (*folders, *files)):
                raise InputError(f"{self.name} holds a link, which could lead out of the lab's folder.")
        return open_table(self.path, **options)

    @property
    def size(self) -> float:
        """In bytes. A folder counts as endless."""
        if self.path is None or not self.path.exists():
            return 0
        return math.inf if self.path.is_dir() else self.path.stat().st_size

    @property
    def stamp(self) -> tuple[str, int]:
        """Changes when the file does."""
        return self.id, self.path.stat().st_mtime_ns if self.path and self.path.exists() else 0


class Datasets:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self.folder = settings.home / "uploads"
        self.folder.mkdir(exist_ok=True)

    def get(self, dataset_id: str) -> Dataset:
        """Every use of a data set passes through here, so this is where access is decided."""
        if dataset_id in SAMPLES:
            return Dataset(dataset_id, SAMPLES[dataset_id].title, None)
        if dataset_id.startswith(IN_FOLDER):
            found = [self._in_folder(dataset_id.removeprefix(IN_FOLDER))]
        else:
            found = [*self._stored(" AND datasets.id = :id AND deleted IS NULL", id=dataset_id)]
        if not found or found[0] is None:
            raise InputError("That data set is not here, or is not shared with you.")
        return found[0]

    def listed(self) -> list[Dataset]:
        """The user's own, deleted ones included, then what the lab shares."""
        root = self._settings.data_folder
        paths = sorted(islice(root.rglob("*"), 20 * MOST_LISTED)) if root else []
        paths = [
            path for path in paths if PARQUET_FOLDER not in (p.suffix for p in path.relative_to(root or "").parents)
        ]
        offered = filter(None, (self._in_folder(path.relative_to(root or "").as_posix()) for path in paths))
        return [
            *self._stored(" ORDER BY deleted IS NOT NULL, owner != :me, datasets.rowid DESC"),
            *islice(offered, MOST_LISTED),
        ]

    def _stored(self, clause: str, **values: str) -> list[Dataset]:
        me = current_user.get().id

        def dataset(row: sqlite3.Row) -> Dataset:
            path, owner = self._settings.home / row["path"], row["owner_name"] or ""
            return Dataset(
                row["id"], row["name"], path, owner, row["owner"] == me, bool(row["shared"]), bool(row["deleted"])
            )

        with self._database.transaction() as connection:
            return [dataset(row) for row in connection.execute(_VISIBLE + clause, {"me": me, **values})]

    def _in_folder(self, name: str) -> Dataset | None:
        root = self._settings.data_folder
        if root is None or "\0" in name or any(part.startswith(".") for part in Path(name).parts):
            return None
        path = (root / name).resolve()  # follows links, which may lead outside
        offered = os.path.isfile(path) or (path.suffix == PARQUET_FOLDER and os.path.isdir(path))
        if not (offered and path.is_relative_to(root)):
            return None
        return Dataset(IN_FOLDER + name, name, path, "the lab's folder", shared=True, offered=True)

    def link(self, path: Path) -> Dataset:
        """A file named on the command line, which stays where it is."""
        path = path.resolve()
        return self._register(hashlib.sha256(os.fsencode(path)).hexdigest()[:24], path.name, path, 0)

    def upload(self, name: str, stream: IO[bytes]) -> Dataset:
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            return self.keep(name, self.receive(stream, Path(scratch)))

    def receive(self, stream: IO[bytes], scratch: Path) -> Path:
        """Stream a file to disk. It is named for its owner and content, so the same file finds its log again."""
        digest, partial = hashlib.sha256(f"{current_user.get().id} ".encode()), scratch / "partial"
        with self._database.transaction() as connection:
            used = self._used(connection, "")
        with partial.open("wb") as file:
            while chunk := stream.read(2**20):
                digest.update(chunk)
                file.write(chunk)
                check_size(file.tell())
                self._check_quota(used + file.tell())
            file.flush()
            os.fsync(file.fileno())
        return partial.rename(scratch / digest.hexdigest()[:24])

    def keep(self, name: str, received: Path) -> Dataset:
        size, target = received.stat().st_size, self.folder / received.name
        received.replace(target)
        try:
            return self._register(received.name, name[:200] or "upload", Path(self.folder.name, received.name), size)
        except InputError:
            if not self._stored(" AND datasets.id = :id", id=received.name):
                target.unlink()
            raise

    def _used(self, connection: sqlite3.Connection, besides: str) -> int:
        query = "SELECT total(size) FROM datasets WHERE owner = ? AND id != ?"
        return int(connection.execute(query, (current_user.get().id, besides)).fetchone()[0])

    def _check_quota(self, size: int) -> None:
        if current_user.get() != SOLE_USER and size > self._settings.quota:
            raise InputError(
                f"That would pass your quota of {self._settings.quota / GB:g} GB. Delete and erase older files first."
            )

    def _register(self, dataset_id: str, name: str, path: Path, size: int) -> Dataset:
        me = current_user.get()
        with self._database.transaction(write=True) as connection:
            self._check_quota(self._used(connection, dataset_id) + size)
            connection.execute(
                "INSERT INTO datasets (id, name, path, size, owner) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET name = excluded.name, deleted = NULL",
                (dataset_id, name, str(path), size, me.id),
            )
        log.info("%r added %r (%d bytes)", me.name, name, size)
        return self.get(dataset_id)

    def set_shared(self, dataset_id: str, shared: bool) -> None:
        self._change(dataset_id, "shared = ?", shared)

    def set_deleted(self, dataset_id: str, deleted: bool) -> None:
        self._change(dataset_id, "deleted = ?", time.time() if deleted else None)

    def erase(self, dataset_id: str) -> None:
        """For good, and only after it was deleted."""
        self._change(dataset_id, "deleted = min(deleted, ?)", 1)
        self.empty_trash()

    def _change(self, dataset_id: str, assignment: str, value: Any) -> None:
        me = current_user.get()
        with self._database.transaction() as connection:
            if not connection.execute(
                f"UPDATE datasets SET {assignment} WHERE id = ? AND owner = ?", (value, dataset_id, me.id)
            ).rowcount:
                raise InputError("Only its owner can do that to a data set.")
        log.info("%r set %s to %s on %s", me.name, assignment.split()[0], value, dataset_id)

    def empty_trash(self) -> None:
        """Removes long-deleted uploads, and the remains of uploads that were cut off. Log entries stay."""
        with self._database.transaction() as connection:
            gone = connection.execute(
                "DELETE FROM datasets WHERE deleted < ? RETURNING id", (time.time() - 86_400 * TRASH_DAYS,)
            ).fetchall()
        for row in gone:
            (self.folder / row["id"]).unlink(missing_ok=True)
        for path in self.folder.iterdir():
            if path.is_dir() and path.stat().st_mtime < time.time() - 86_400:
                shutil.rmtree(path, ignore_errors=True)
