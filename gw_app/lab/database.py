"""The SQLite file that holds stored work, and its format versions."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gw_app.errors import InputError

STORE = "store.sqlite"
# Script n brings a store from version n to n + 1. A released script never changes.
MIGRATIONS = (
    """
    CREATE TABLE users (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        folded TEXT NOT NULL UNIQUE,  -- the name, without letter case
        password TEXT NOT NULL DEFAULT '',  -- a salted hash
        stamp TEXT NOT NULL DEFAULT '',
        admin INTEGER NOT NULL,
        removed INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE links (token TEXT PRIMARY KEY, user INTEGER, admin INTEGER NOT NULL, expires REAL NOT NULL);
    CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE datasets (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        path TEXT NOT NULL,  -- relative to the store for uploads
        size INTEGER NOT NULL,
        owner INTEGER NOT NULL,  -- 0 where there are no accounts
        shared INTEGER NOT NULL DEFAULT 0,
        deleted REAL,  -- when
        created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    );
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        dataset TEXT NOT NULL,
        author INTEGER NOT NULL,
        name TEXT NOT NULL,
        note TEXT NOT NULL DEFAULT '',
        kind TEXT NOT NULL,
        summary TEXT NOT NULL,
        location TEXT NOT NULL,  -- JSON: column name to value
        view TEXT NOT NULL,  -- JSON
        created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        edited_by TEXT NOT NULL DEFAULT '',
        revision INTEGER NOT NULL DEFAULT 0,
        deleted INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE shared_logs (dataset TEXT NOT NULL, author INTEGER NOT NULL, PRIMARY KEY (dataset, author));
    CREATE INDEX entries_by_dataset ON entries (dataset);
    """,
    """
    CREATE TABLE visits (
        user INTEGER NOT NULL,
        dataset TEXT NOT NULL,
        view TEXT NOT NULL,  -- JSON
        time REAL NOT NULL,
        PRIMARY KEY (user, dataset)
    );
    """,
)


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread = threading.local()  # opening a connection costs more than a frame's queries
        with self.transaction() as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > len(MIGRATIONS):
                raise InputError(
                    f"{path} was written by a newer Gaussian Windows (format {version}). Upgrade to open it."
                )
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """On leaving the block, the changes are on disk or none of them is. `write` locks from the first read on."""
        try:
            connection = self._thread.connection = getattr(self._thread, "connection", None) or sqlite3.connect(
                self.path, timeout=30
            )
            connection.row_factory = sqlite3.Row
            with connection:
                if write:
                    connection.execute("BEGIN IMMEDIATE")
                yield connection
        except sqlite3.DatabaseError as error:
            logging.getLogger("gw").error("%s: %s", self.path, error)
            raise InputError(f"The stored work cannot be read or written: {error}.") from error
