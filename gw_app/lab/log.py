"""The feature log: what a user found, and the view that shows it."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from gw_app.errors import InputError
from gw_app.lab.database import Database

LONGEST_NAME, LONGEST_NOTE = 200, 20_000


@dataclass(frozen=True)
class Entry:
    id: int
    dataset: str
    name: str
    note: str
    kind: str
    summary: str
    location: dict[str, float]
    view: dict[str, Any]
    created: str

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "Entry":
        fields = {name: row[name] for name in cls.__dataclass_fields__}
        return cls(**fields | {name: json.loads(row[name]) for name in ("location", "view")})


class FeatureLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, dataset: str, kind: str, summary: str, location: dict[str, float], view: dict[str, Any]) -> int:
        """The new entry is named for its kind and its place in the log."""
        with self._database.transaction() as connection:
            added = connection.execute(
                "INSERT INTO entries (dataset, name, kind, summary, location, view)"
                " SELECT ?1, ?2 || ' ' || (count(*) + 1), ?3, ?4, ?5, ?6 FROM entries WHERE dataset = ?1 RETURNING id",
                (dataset, kind.capitalize(), kind, summary, json.dumps(location), json.dumps(view)),
            )
            return int(added.fetchone()[0])

    def merge(self, dataset: str, entries: list[dict[str, Any]]) -> None:
        """Add entries from elsewhere, but not those that are here already."""
        with self._database.transaction() as connection:
            for entry in entries:
                connection.execute(
                    "INSERT INTO entries (dataset, name, note, kind, summary, location, view, created)"
                    " SELECT :dataset, :name, :note, :kind, :summary, :location, :view, :created WHERE NOT EXISTS"
                    " (SELECT 1 FROM entries"
                    " WHERE (dataset, name, note, created, deleted) = (:dataset, :name, :note, :created, 0))",
                    entry
                    | {
                        "dataset": dataset,
                        "location": json.dumps(entry["location"]),
                        "view": json.dumps(entry["view"]),
                    },
                )

    def entries(self, dataset: str) -> list[Entry]:
        with self._database.transaction() as connection:
            rows = connection.execute("SELECT * FROM entries WHERE dataset = ? AND NOT deleted ORDER BY id", (dataset,))
            return [Entry.from_row(row) for row in rows]

    def entry(self, entry_id: int) -> Entry:
        with self._database.transaction() as connection:
            row = connection.execute("SELECT * FROM entries WHERE id = ?", (entry_id,)).fetchone()
        if row is None:
            raise InputError("That log entry does not exist.")
        return Entry.from_row(row)

    def describe(self, entry_id: int, name: str, note: str) -> None:
        if not name.strip():
            raise InputError("A log entry needs a name.")
        if len(name) > LONGEST_NAME or len(note) > LONGEST_NOTE:
            raise InputError(f"A name can have {LONGEST_NAME} characters, and a note {LONGEST_NOTE:,}.")
        with self._database.transaction() as connection:
            connection.execute("UPDATE entries SET name = ?, note = ? WHERE id = ?", (name.strip(), note, entry_id))

    def set_deleted(self, entry_id: int, deleted: bool) -> None:
        with self._database.transaction() as connection:
            connection.execute("UPDATE entries SET deleted = ? WHERE id = ?", (deleted, entry_id))
