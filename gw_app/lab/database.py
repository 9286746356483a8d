"""The SQLite file that holds stored work, and its format versions."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from gw_app.common.errors import InputError

STORE = "store.sqlite"
OLDEST_SQLITE = (3, 35)  # the first with RETURNING and DROP COLUMN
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
    r"""
    ALTER TABLE datasets ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;  -- the row stays to name the logs made on it
    UPDATE datasets SET path = 'uploads/' || id WHERE path = 'uploads\' || id;
    ALTER TABLE links ADD COLUMN spent INTEGER NOT NULL DEFAULT 0;  -- used or withdrawn
    ALTER TABLE links ADD COLUMN invitee TEXT NOT NULL DEFAULT '';
    CREATE TABLE resets (user INTEGER NOT NULL, asker TEXT NOT NULL, time REAL NOT NULL);
    ALTER TABLE entries ADD COLUMN credit TEXT NOT NULL DEFAULT '';  -- the author that a project file names
    UPDATE entries SET credit = edited_by WHERE revision = 0;
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        entry INTEGER NOT NULL,
        author INTEGER NOT NULL,
        credit TEXT NOT NULL DEFAULT '',
        text TEXT NOT NULL,
        created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        deleted REAL NOT NULL DEFAULT 0  -- when, as for entries
    );
    CREATE INDEX notes_by_entry ON notes (entry);
    -- Whose words a shared note held was not recorded, so it is credited to its author and its last editor.
    INSERT INTO notes (entry, author, credit, text, created)
    SELECT entries.id, author,
        iif(revision = 0 OR edited_by IN ('', users.name), credit, coalesce(users.name || ' and ', '') || edited_by),
        note, created
    FROM entries LEFT JOIN users ON users.id = author WHERE note != '';
    ALTER TABLE entries DROP COLUMN note;
    ALTER TABLE entries DROP COLUMN edited_by;
    ALTER TABLE entries DROP COLUMN revision;
    CREATE TABLE findings (digest TEXT PRIMARY KEY, finding BLOB NOT NULL, time REAL NOT NULL);  -- JSON, deflated
    """,
)


class Database:
    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise InputError(
                f"Storing work needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has"
                f" {sqlite3.sqlite_version}. Use a newer Python, such as conda-forge's."
            )
        self.path = path
        self._thread = threading.local()  # opening a connection costs more than a frame's queries
        try:
            self._upgrade()
        except InputError:
            self.close()
            raise

    def _upgrade(self) -> None:
        with self.transaction() as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > len(MIGRATIONS):
                raise InputError(
                    f"{self.path} was written by a newer Gaussian Windows (format {version}). Upgrade to open it."
                )
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")

    def close(self) -> None:
        """Closes this thread's connection. Windows cannot move or remove a file that is open."""
        if connection := vars(self._thread).pop("connection", None):
            connection.close()

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """On leaving the block, the changes are on disk or none of them is. `write` locks from the first read on.

        A block inside another is part of that one.
        """
        try:
            connection = self._thread.connection = getattr(self._thread, "connection", None) or sqlite3.connect(
                self.path, timeout=30
            )
            connection.row_factory = sqlite3.Row
            with nullcontext() if connection.in_transaction else connection:
                if write and not connection.in_transaction:
                    connection.execute("BEGIN IMMEDIATE")
                yield connection
        except sqlite3.DatabaseError as error:
            logging.getLogger("gw").error("%s: %s", self.path, error)
            raise InputError(f"The stored work cannot be read or written: {error}.") from error
