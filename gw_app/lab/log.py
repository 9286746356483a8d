"""The feature log: what a user found, and the view that shows it."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from gw_app.errors import InputError
from gw_app.lab.accounts import current_user
from gw_app.lab.database import Database
from gw_app.lab.datasets import Datasets

LONGEST_NAME, LONGEST_NOTE = 200, 20_000
_VISIBLE = (
    "SELECT entries.*, author = :me AS mine, coalesce((SELECT name FROM users WHERE id = author), '') AS author_name"
    " FROM entries"
    " WHERE (author = :me OR NOT deleted AND (dataset, author) IN (SELECT dataset, author FROM shared_logs))"
)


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
    author_name: str
    edited_by: str
    revision: int
    mine: bool

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "Entry":
        fields = {name: row[name] for name in cls.__dataclass_fields__}
        return cls(**fields | {name: json.loads(row[name]) for name in ("location", "view")})


class FeatureLog:
    """Each member has a log per data set, which the others see and annotate once it is shared."""

    def __init__(self, database: Database, datasets: Datasets) -> None:
        self._database, self._datasets = database, datasets

    def _scope(self, dataset: str) -> dict[str, Any]:
        return {"dataset": self._datasets.get(dataset).id, "me": current_user.get().id}

    def add(self, dataset: str, kind: str, summary: str, location: dict[str, float], view: dict[str, Any]) -> int:
        """The new entry is named for its kind and its place in the log."""
        values = {
            "title": kind.capitalize(),
            "kind": kind,
            "summary": summary,
            "location": json.dumps(location),
            "view": json.dumps(view),
        }
        values |= self._scope(dataset)
        with self._database.transaction() as connection:
            added = connection.execute(
                "INSERT INTO entries (dataset, author, name, kind, summary, location, view)"
                " SELECT :dataset, :me, :title || ' ' || (count(*) + 1), :kind, :summary, :location, :view"
                " FROM entries WHERE dataset = :dataset AND author = :me",
                values,
            )
            return int(added.lastrowid or 0)

    def merge(self, dataset: str, entries: list[dict[str, Any]]) -> None:
        """Add entries from elsewhere, but not those that are here already."""
        scope = self._scope(dataset)
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT INTO entries (dataset, author, name, note, kind, summary, location, view, created, edited_by)"
                " SELECT :dataset, :me, :name, :note, :kind, :summary, :location, :view, :created, :author_name"
                " WHERE NOT EXISTS (SELECT 1 FROM entries WHERE NOT deleted AND"
                " (dataset, author, name, note, created, location)"
                " = (:dataset, :me, :name, :note, :created, :location))",
                [entry | scope | {name: json.dumps(entry[name]) for name in ("location", "view")} for entry in entries],
            )

    def entries(self, dataset: str) -> list[Entry]:
        scope = self._scope(dataset)
        with self._database.transaction() as connection:
            return list(
                map(
                    Entry.from_row,
                    connection.execute(f"{_VISIBLE} AND dataset = :dataset AND NOT deleted ORDER BY id", scope),
                )
            )

    def entry(self, entry_id: int) -> Entry:
        with self._database.transaction() as connection:
            row = connection.execute(
                f"{_VISIBLE} AND id = :id", {"me": current_user.get().id, "id": entry_id}
            ).fetchone()
        if row is None:
            raise InputError("That log entry is not here, or is not shared with you.")
        self._scope(row["dataset"])
        return Entry.from_row(row)

    def describe(self, entry_id: int, name: str, note: str, revision: int) -> bool:
        """`revision` is the one that the editor began from. If another came since, both are kept, and this says so."""
        name, me = name.strip(), current_user.get().name
        if not 0 < len(name) <= LONGEST_NAME or len(note) > LONGEST_NOTE:
            raise InputError(
                f"An entry needs a name of up to {LONGEST_NAME} characters, and its note can have {LONGEST_NOTE:,}."
            )
        self.entry(entry_id)
        with self._database.transaction(write=True) as connection:
            now = connection.execute("SELECT * FROM entries WHERE id = ?", (entry_id,)).fetchone()
            clashed = bool(now["revision"] != revision and (now["name"], now["note"]) != (name, note))
            if clashed:
                name, note = (
                    now["name"],
                    f"{now['note']}\n\n[{me or 'Another tab'}, at the same time, as “{name}”] {note}".strip(),
                )
            connection.execute(
                "UPDATE entries SET name = ?, note = ?, edited_by = ?, revision = revision + 1 WHERE id = ?",
                (name, note, me, entry_id),
            )
        return clashed

    def set_deleted(self, entry_id: int, deleted: bool) -> None:
        if not self.entry(entry_id).mine:
            raise InputError("Only its author can delete a log entry.")
        with self._database.transaction() as connection:
            connection.execute("UPDATE entries SET deleted = ? WHERE id = ?", (deleted, entry_id))

    def is_shared(self, dataset: str) -> bool:
        scope = self._scope(dataset)
        with self._database.transaction() as connection:
            return bool(
                connection.execute(
                    "SELECT 1 FROM shared_logs WHERE (dataset, author) = (:dataset, :me)", scope
                ).fetchone()
            )

    def set_shared(self, dataset: str, shared: bool) -> None:
        scope = self._scope(dataset)
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM shared_logs WHERE (dataset, author) = (:dataset, :me)", scope)
            if shared:
                connection.execute("INSERT INTO shared_logs VALUES (:dataset, :me)", scope)
