"""The SQLite file that holds stored work, and its format versions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gw_app.errors import InputError

# Script n brings a store from version n to n + 1. A released script never changes.
MIGRATIONS = (
    """
    CREATE TABLE datasets (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        path TEXT NOT NULL,  -- relative to the store for uploads
        created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    );
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        dataset TEXT NOT NULL,
        name TEXT NOT NULL,
        note TEXT NOT NULL DEFAULT '',
        kind TEXT NOT NULL,
        summary TEXT NOT NULL,
        location TEXT NOT NULL,  -- JSON: column name to value
        view TEXT NOT NULL,  -- JSON
        created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        deleted INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX entries_by_dataset ON entries (dataset);
    """,
)


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self.transaction() as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > len(MIGRATIONS):
                raise InputError(
                    f"{path} was written by a newer Gaussian Windows (format {version}). Upgrade to open it."
                )
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """On leaving the block, the changes are on disk or none of them is."""
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as connection, connection:
                connection.row_factory = sqlite3.Row
                yield connection
        except sqlite3.DatabaseError as error:
            raise InputError(f"The stored work in {self.path.name} cannot be read or written: {error}.") from error
