"""The data sets that the current user may open: samples, uploads, and the lab's folder."""

import hashlib
import logging
import math
import os
import secrets
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.common.memory import GB
from gw_app.files.opening import open_table
from gw_app.files.readers import format_to_write
from gw_app.files.samples import SAMPLES
from gw_app.lab import uploads
from gw_app.lab.accounts import SOLE_USER, current_user
from gw_app.lab.database import Database
from gw_app.lab.settings import Settings
from gw_app.tables.blocks import BlockTable

IN_FOLDER = "folder:"
PARQUET_FOLDER = ".parquet"  # a folder with this ending is one table
MOST_LISTED = 500  # of the lab folder's files
TRASH_DAYS = 30
_VISIBLE = (
    "SELECT datasets.*, users.name AS owner_name FROM datasets LEFT JOIN users ON users.id = owner"
    " WHERE NOT erased AND (owner = :me OR (shared AND deleted IS NULL AND NOT coalesce(removed, 0)))"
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
    uploader: int | None = None

    def verify(self) -> None:
        """Refuses an upload that is no longer as it came."""
        if (
            self.path
            and self.uploader is not None
            and not uploads.has_content(self.path, self.path.name, self.uploader)
        ):
            fault = "damaged" if self.path.exists() else "missing"
            raise InputError(f"The stored copy of {self.name} is {fault}. Upload it again, under the same name.")

    def load(self, **options: Any) -> pd.DataFrame | BlockTable:
        if self.path is None:
            return SAMPLES[self.id].load()
        self.verify()
        for folder, folders, files in os.walk(self.path) if self.offered else ():
            if any(Path(folder, name).is_symlink() for name in (*folders, *files)):
                raise InputError(f"{self.name} holds a link, which could lead out of the lab's folder.")
        return open_table(self.path, **options)

    @property
    def own_format(self) -> str:
        """Its format's name, if rows can be written back in it."""
        return "" if self.path is None else format_to_write(self.path)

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
        self.folder = settings.home / uploads.FOLDER
        self._files = threading.Lock()  # data sets with the same content share one file

    def get(self, dataset_id: str) -> Dataset:
        """Every use of a data set passes through here, so this is where access is decided."""
        if dataset_id in SAMPLES:
            return Dataset(dataset_id, SAMPLES[dataset_id].title, None)
        if dataset_id.startswith(IN_FOLDER):
            found = [self._in_folder(dataset_id.removeprefix(IN_FOLDER))]
        else:
            found = [*self._stored(" AND datasets.id = :id AND deleted IS NULL", id=dataset_id)]
        if not found and self.is_listed(dataset_id):
            raise InputError("You deleted this file. Press “Undo delete” under Start to bring it back.", "missing")
        if not found or found[0] is None:
            raise InputError("That data set is not here, or is not shared with you.", "missing")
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
            *self._stored(" ORDER BY owner != :me, datasets.rowid DESC"),
            *islice(offered, MOST_LISTED),
        ]

    def is_listed(self, dataset_id: str) -> bool:
        """Whether the user can open this data set, or can bring it back."""
        if dataset_id.startswith(IN_FOLDER):
            return self._in_folder(dataset_id.removeprefix(IN_FOLDER)) is not None
        return dataset_id in SAMPLES or bool(self._stored(" AND datasets.id = :id", id=dataset_id))

    def _stored(self, clause: str, **values: str) -> list[Dataset]:
        me = current_user.get().id

        def dataset(row: sqlite3.Row) -> Dataset:
            return Dataset(
                row["id"],
                row["name"],
                self._settings.home / row["path"],
                row["owner_name"] or "",
                mine=row["owner"] == me,
                shared=bool(row["shared"]),
                deleted=bool(row["deleted"]),
                uploader=row["owner"] if row["path"].startswith(f"{uploads.FOLDER}/") else None,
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
        key = hashlib.sha256(os.fsencode(path)).hexdigest()[: uploads.NAME_LENGTH]
        return self._register(key, path.name, str(path), 0)

    def upload(self, name: str, stream: IO[bytes]) -> Dataset:
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            return self.keep(name, self.receive(stream, Path(scratch)))

    def receive(self, stream: IO[bytes], scratch: Path) -> Path:
        """Streams a file to disk, within the user's quota. It is not a data set until it is kept."""
        with self._database.transaction() as connection:
            used = self._used(connection, "")
            # A file that is here already takes no more room, and may be on its way to repair its stored copy.
            query = "SELECT coalesce(max(size), 0) FROM datasets WHERE owner = ? AND NOT erased"
            (largest,) = connection.execute(query, (current_user.get().id,)).fetchone()

        def check(size: int) -> None:
            if size > largest:
                self._check_quota(used + size)

        return uploads.receive(stream, scratch, current_user.get().id, check)

    def keep(self, name: str, received: Path) -> Dataset:
        """The same content under the same name is the same data set, and finds its log again."""
        name, size, me = name[:200] or "upload", received.stat().st_size, current_user.get().id
        with self._database.transaction() as connection:
            query = "SELECT DISTINCT path FROM datasets WHERE (size, owner) = (?, ?)"
            alike = [path for (path,) in connection.execute(query, (size, me))]
        twins = (path for path in alike if uploads.has_content(received, PurePosixPath(path).name, me))
        path = next(twins, f"{uploads.FOLDER}/{received.name}")
        with self._files:
            received.replace(self._settings.home / path)
            try:
                return self._register(received.name, name, path, size)
            finally:
                self._remove_if_unused(path)

    def twins(self, dataset: Dataset, others: Iterable[str]) -> dict[str, bool]:
        """Those of these uploads, in reach or not, that have the content of `dataset`, and whether each is erased."""
        with self._database.transaction() as connection:
            query = "SELECT * FROM datasets WHERE id = ? AND size = ?"
            rows = [row for other in others for row in connection.execute(query, (other, dataset.size))]
        return {
            row["id"]: bool(row["erased"])
            for row in rows
            if dataset.path and uploads.has_content(dataset.path, PurePosixPath(row["path"]).name, row["owner"])
        }

    def _used(self, connection: sqlite3.Connection, besides: str) -> int:
        files = "SELECT DISTINCT path, size FROM datasets WHERE owner = ? AND path != ? AND NOT erased"
        return int(
            connection.execute(f"SELECT total(size) FROM ({files})", (current_user.get().id, besides)).fetchone()[0]
        )

    def _check_quota(self, size: int) -> None:
        if current_user.get() != SOLE_USER and size > self._settings.quota:
            raise InputError(
                f"That would pass your quota of {self._settings.quota / GB:g} GB. Delete and erase older files first."
            )

    def _register(self, free_id: str, name: str, path: str, size: int) -> Dataset:
        """`free_id` is taken if no data set has it. One that was deleted comes back private, and so does its log."""
        me = current_user.get()
        with self._database.transaction(write=True) as connection:
            self._check_quota(self._used(connection, path) + size)
            query = "SELECT id, deleted FROM datasets WHERE (owner, path, name) = (?, ?, ?)"
            known = connection.execute(query, (me.id, path, name)).fetchone()
            taken = connection.execute("SELECT 1 FROM datasets WHERE id = ?", (free_id,)).fetchone()
            dataset_id = known["id"] if known else secrets.token_hex(uploads.NAME_LENGTH // 2) if taken else free_id
            if known is None or known["deleted"]:
                connection.execute(
                    "REPLACE INTO datasets (id, name, path, size, owner) VALUES (?, ?, ?, ?, ?)",
                    (dataset_id, name, path, size, me.id),
                )
                connection.execute("DELETE FROM shared_logs WHERE (dataset, author) = (?, ?)", (dataset_id, me.id))
        log.info("%r added %r (%d bytes)", me.name, name, size)
        return self.get(dataset_id)

    def _remove_if_unused(self, path: str) -> None:
        with self._database.transaction() as connection:
            used = connection.execute("SELECT 1 FROM datasets WHERE path = ? AND NOT erased", (path,)).fetchone()
        if not used and path.startswith(f"{uploads.FOLDER}/"):
            (self._settings.home / path).unlink(missing_ok=True)

    def set_shared(self, dataset_id: str, shared: bool) -> None:
        self._change(dataset_id, "shared = ?", shared)

    def set_deleted(self, dataset_id: str, deleted: bool) -> None:
        self._change(dataset_id, "deleted = iif(erased, deleted, ?)", time.time() if deleted else None)

    def erase(self, dataset_id: str) -> None:
        """For good, and only after it was deleted."""
        if self.is_listed(dataset_id):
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
        with self._files:
            with self._database.transaction() as connection:
                gone = connection.execute(
                    "UPDATE datasets SET erased = 1 WHERE deleted < ? AND NOT erased RETURNING path",
                    (time.time() - 86_400 * TRASH_DAYS,),
                ).fetchall()
                connection.execute("DELETE FROM datasets WHERE erased AND id NOT IN (SELECT dataset FROM entries)")
            for (path,) in gone:
                self._remove_if_unused(path)
        for path in self.folder.iterdir():
            if path.is_dir() and path.stat().st_mtime < time.time() - 86_400:
                shutil.rmtree(path, ignore_errors=True)
