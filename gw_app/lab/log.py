"""The feature log: what a user found, the view that shows it, and the notes that members left on it."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from gw_app.common.errors import InputError
from gw_app.files.samples import SAMPLES
from gw_app.lab.accounts import current_user
from gw_app.lab.database import Database
from gw_app.lab.datasets import IN_FOLDER, TRASH_DAYS, Dataset, Datasets
from gw_app.state.versions import upgraded

LONGEST_NAME, LONGEST_NOTE = 200, 20_000
_SHARED = "(dataset, author) IN (SELECT dataset, author FROM shared_logs) AND NOT coalesce(removed, 0)"
_VISIBLE = f"FROM entries LEFT JOIN users ON users.id = author WHERE (author = :me OR NOT deleted AND {_SHARED})"
_NOTES_ON_ENTRIES = "FROM notes JOIN entries ON entries.id = entry WHERE NOT notes.deleted"
_SIGNED = "author = :me AS mine, coalesce(users.name, '') AS keeper"


@dataclass(frozen=True, kw_only=True)
class _Signed:
    id: int
    created: str
    author_name: str
    added_by: str  # the member who brought it here, if that is not its author
    mine: bool

    @property
    def signature(self) -> str:
        return f"{self.author_name}, via {self.added_by}" if self.added_by else self.author_name


def _signed(row: sqlite3.Row) -> dict[str, Any]:
    author = row["credit"] or row["keeper"]
    added_by = "" if author == row["keeper"] else row["keeper"]
    return {
        "id": row["id"],
        "created": row["created"],
        "author_name": author,
        "added_by": added_by,
        "mine": bool(row["mine"]),
    }


@dataclass(frozen=True, kw_only=True)
class Note(_Signed):
    """A comment on an entry. Only its author can change it."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Entry(_Signed):
    dataset: str
    name: str
    kind: str
    summary: str
    location: dict[str, float]
    view: dict[str, Any]
    notes: tuple[Note, ...]

    @property
    def note(self) -> str:
        """All notes as one text. They are signed, unless all are by the entry's author."""
        signed = any(note.author_name != self.author_name for note in self.notes)
        return "\n\n".join(
            f"{note.author_name}: {note.text}" if signed and note.author_name else note.text for note in self.notes
        )


class StrandedLog(NamedTuple):
    """The user's entries on a data set that is out of reach, and notes on colleagues' entries that are."""

    dataset: str
    name: str
    entries: int
    notes: int
    returns: bool  # the entries, to the user's own upload of the same file


class FeatureLog:
    """Each member has a log per data set, which the others see and annotate once it is shared.

    Every change names the state that is wanted, so that repeating one is harmless.
    """

    def __init__(self, database: Database, datasets: Datasets) -> None:
        self._database, self._datasets = database, datasets

    def _scope(self, dataset: str) -> dict[str, Any]:
        return {"dataset": self._datasets.get(dataset).id, "me": current_user.get().id}

    def _read(self, clause: str, values: dict[str, Any]) -> list[Entry]:
        chosen, notes = f"{_VISIBLE} {clause}", defaultdict(list)
        with self._database.transaction() as connection:
            rows = connection.execute(f"SELECT entries.*, {_SIGNED} {chosen}", values).fetchall()
            query = (
                f"SELECT notes.*, {_SIGNED} FROM notes LEFT JOIN users ON users.id = author"
                f" WHERE NOT deleted AND entry IN (SELECT entries.id {chosen}) ORDER BY created, notes.id"
            )
            for row in connection.execute(query, values) if rows else ():
                notes[row["entry"]].append(Note(**_signed(row), text=row["text"]))
        return [
            Entry(
                **_signed(row),
                **{name: row[name] for name in ("dataset", "name", "kind", "summary")},
                location=json.loads(row["location"]),
                view=view_of(json.loads(row["view"]), row["dataset"]),
                notes=tuple(notes[row["id"]]),
            )
            for row in sorted(rows, key=lambda row: row["id"])
        ]

    def entries(self, dataset: str, most: int = -1, skip: int = 0) -> list[Entry]:
        """Oldest first. With `most`, only that many of the latest, after skipping the very latest `skip`."""
        clause = "AND dataset = :dataset AND NOT deleted ORDER BY entries.id DESC LIMIT :most OFFSET :skip"
        return self._read(clause, self._scope(dataset) | {"most": most, "skip": skip})

    def count(self, dataset: str) -> int:
        scope = self._scope(dataset)
        with self._database.transaction() as connection:
            query = f"SELECT count(*) {_VISIBLE} AND dataset = :dataset AND NOT deleted"
            return int(connection.execute(query, scope).fetchone()[0])

    def entry(self, entry_id: int) -> Entry:
        found = self._read("AND entries.id = :id", {"me": current_user.get().id, "id": entry_id})
        if not found:
            raise InputError("That log entry is not here, or is not shared with you.", "missing")
        if not found[0].mine:
            self._scope(found[0].dataset)
        return found[0]

    def add(self, dataset: str, kind: str, summary: str, location: dict[str, float], view: dict[str, Any]) -> int:
        """The id of the user's entry for this view. A new one is named for its kind and its place in the log."""
        values = {"kind": kind, "summary": summary, "location": json.dumps(location), "view": json.dumps(view)}
        values |= self._scope(dataset) | {"title": kind.capitalize()}
        own = "FROM entries WHERE dataset = :dataset AND author = :me"
        with self._database.transaction(write=True) as connection:
            same = f"SELECT id {own} AND NOT deleted AND (view, summary) = (:view, :summary)"
            if known := connection.execute(same, values).fetchone():
                return int(known["id"])
            added = connection.execute(
                "INSERT INTO entries (dataset, author, name, kind, summary, location, view)"
                f" SELECT :dataset, :me, :title || ' ' || (count(*) + 1), :kind, :summary, :location, :view {own}",
                values,
            )
            return int(added.lastrowid or 0)

    def merge(self, dataset: str, entries: Sequence[dict[str, Any]]) -> None:
        """Adds the entries and notes from elsewhere that are not here yet, each credited to its author."""

        def identity(entry: dict[str, Any]) -> str:
            return json.dumps([entry[name] for name in ("created", "kind", "summary", "location")])

        scope, here = self._scope(dataset), defaultdict(list)
        with self._database.transaction(write=True) as connection:
            for known in sorted(self.entries(dataset), key=lambda known: not known.mine):
                here[identity(vars(known))].append(known)
            for entry in entries:
                twins = here[identity(entry)]
                twin = twins.pop(0) if twins else None
                query = "SELECT text FROM notes WHERE entry = ?"  # what was deleted or reworded here stays so
                said = {text for (text,) in connection.execute(query, (twin and twin.id,))}
                notes = [note for note in entry["notes"] if note["text"] not in said]
                entry_id: int | None
                if twin is not None and (twin.mine or not notes):
                    entry_id = twin.id
                else:  # on a colleague's entry, the new notes would be shared unasked
                    notes, stored = entry["notes"], {name: json.dumps(entry[name]) for name in ("location", "view")}
                    entry_id = connection.execute(
                        "INSERT INTO entries (dataset, author, name, kind, summary, location, view, created, credit)"
                        " VALUES (:dataset, :me, :name, :kind, :summary, :location, :view, :created, :author_name)",
                        entry | scope | stored,
                    ).lastrowid
                connection.executemany(
                    "INSERT INTO notes (entry, author, credit, text, created)"
                    " VALUES (:entry, :me, :author_name, :text, :created)",
                    [note | scope | {"entry": entry_id} for note in notes],
                )

    def annotate(self, entry_id: int, name: str | None = None, text: str = "", replaces: int | None = None) -> None:
        """Renames the user's own entry, and adds a note to any. `replaces` is an earlier note of the user's."""
        entry, text, me = self.entry(entry_id), text.strip(), current_user.get().id
        name = entry.name if name is None else name.strip()
        if not 0 < len(name) <= LONGEST_NAME or len(text) > LONGEST_NOTE:
            raise InputError(
                f"An entry needs a name of up to {LONGEST_NAME} characters, and a note can have {LONGEST_NOTE:,}."
            )
        if name != entry.name and not entry.mine:
            raise InputError("Only its author can rename a log entry.")
        values = {"entry": entry_id, "me": me, "text": text, "replaces": replaces, "now": time.time()}
        own = "(entry, author) = (:entry, :me) AND NOT deleted"
        with self._database.transaction(write=True) as connection:
            if name != entry.name:
                connection.execute("UPDATE entries SET name = ? WHERE id = ?", (name, entry_id))
            connection.execute(
                f"UPDATE notes SET deleted = :now WHERE id = :replaces AND text != :text AND {own}", values
            )
            connection.execute(
                "INSERT INTO notes (entry, author, text) SELECT :entry, :me, :text"
                f" WHERE :text != '' AND NOT EXISTS (SELECT 1 FROM notes WHERE text = :text AND {own})",
                values,
            )

    def set_deleted(self, entry_id: int, deleted: bool) -> None:
        self._set_deleted("entries", entry_id, deleted, "Only its author can delete a log entry.")

    def set_note_deleted(self, note_id: int, deleted: bool) -> None:
        self._set_deleted("notes", note_id, deleted, "Only its author can delete a note.")

    def _set_deleted(self, table: str, row_id: int, deleted: bool, refusal: str) -> None:
        with self._database.transaction() as connection:
            values = (time.time() if deleted else 0, row_id, current_user.get().id)
            if not connection.execute(f"UPDATE {table} SET deleted = ? WHERE (id, author) = (?, ?)", values).rowcount:
                raise InputError(refusal)

    def last_deleted(self, dataset: str) -> int | None:
        """The user's entry that an undo would bring back."""
        return self._last_deleted("entries", "dataset", dataset)

    def last_deleted_note(self, entry_id: int) -> int | None:
        return self._last_deleted("notes", "entry", entry_id)

    def _last_deleted(self, table: str, column: str, value: object) -> int | None:
        query = f"SELECT id FROM {table} WHERE ({column}, author) = (?, ?) AND deleted > ? ORDER BY deleted DESC"
        with self._database.transaction() as connection:
            row = connection.execute(
                query, (value, current_user.get().id, time.time() - 86_400 * TRASH_DAYS)
            ).fetchone()
        return row and row["id"]

    def is_shared(self, dataset: str) -> bool:
        scope = self._scope(dataset)
        with self._database.transaction() as connection:
            query = "SELECT 1 FROM shared_logs WHERE (dataset, author) = (:dataset, :me)"
            return bool(connection.execute(query, scope).fetchone())

    def set_shared(self, dataset: str, shared: bool) -> None:
        scope = self._scope(dataset) if shared else {"dataset": dataset, "me": current_user.get().id}
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM shared_logs WHERE (dataset, author) = (:dataset, :me)", scope)
            if shared:
                connection.execute("INSERT INTO shared_logs VALUES (:dataset, :me)", scope)

    def colleagues_on(self, dataset: str) -> int:
        """How many other members have entries or notes on a data set of the user's."""
        query = (
            "SELECT count(DISTINCT author) FROM (SELECT author FROM entries WHERE dataset = :dataset AND NOT deleted"
            f" UNION SELECT notes.author {_NOTES_ON_ENTRIES} AND dataset = :dataset)"
            " WHERE author != :me AND (:dataset, :me) IN (SELECT id, owner FROM datasets)"
        )
        with self._database.transaction() as connection:
            return int(connection.execute(query, {"dataset": dataset, "me": current_user.get().id}).fetchone()[0])

    def stranded(self) -> list[StrandedLog]:
        query = (
            "SELECT dataset, name FROM (SELECT dataset FROM entries WHERE author = :me AND NOT deleted"
            f" UNION SELECT dataset {_NOTES_ON_ENTRIES} AND notes.author = :me) LEFT JOIN datasets ON id = dataset"
        )
        with self._database.transaction() as connection:
            rows = connection.execute(query, {"me": current_user.get().id}).fetchall()
        found = []
        for dataset, name in rows:
            entries, notes = self._stranded_on(dataset)
            if entries or notes:
                title = SAMPLES[dataset].title if dataset in SAMPLES else name or dataset.partition(IN_FOLDER)[2]
                found.append(
                    StrandedLog(dataset, title or "An erased file", len(entries), len(notes), bool(name and entries))
                )
        return found

    def _stranded_on(self, dataset: str) -> tuple[list[Entry], list[Note]]:
        values, in_reach = {"dataset": dataset, "me": current_user.get().id}, self._datasets.is_listed(dataset)
        query = (
            f"SELECT notes.*, 1 AS mine, :name AS keeper {_NOTES_ON_ENTRIES} AND dataset = :dataset"
            " AND notes.author = :me AND entries.author != :me"
            f" AND NOT (:in_reach AND entry IN (SELECT entries.id {_VISIBLE} AND dataset = :dataset))"
        )
        with self._database.transaction() as connection:
            rows = connection.execute(query, values | {"in_reach": in_reach, "name": current_user.get().name})
            notes = [Note(**_signed(row), text=row["text"]) for row in rows]
        return [] if in_reach else self._read("AND dataset = :dataset AND author = :me AND NOT deleted", values), notes

    def stranded_entries(self, dataset: str) -> list[Entry]:
        """A note whose entry is out of reach stands as an entry of its own, which tells nothing of the other."""
        entries, notes = self._stranded_on(dataset)
        blank: dict[str, Any] = {"dataset": dataset, "kind": "note", "summary": "", "location": {}, "view": {}}
        for note in notes:
            signed = {name: value for name, value in vars(note).items() if name != "text"}
            entries.append(Entry(**signed, **blank, name="On a colleague's entry", notes=(note,)))
        return entries

    def delete_stranded(self, dataset: str) -> None:
        with self._database.transaction(write=True):
            entries, notes = self._stranded_on(dataset)
            for entry in entries:
                self.set_deleted(entry.id, True)
            for note in notes:
                self.set_note_deleted(note.id, True)

    def adopt(self, dataset: Dataset) -> None:
        """Copies the user's stranded entries on the same content into a private log. Erased files give theirs up."""
        if self.is_shared(dataset.id):
            return
        twins = self._datasets.twins(dataset, (log.dataset for log in self.stranded() if log.entries))
        for twin, erased in twins.items():
            with self._database.transaction(write=True):
                entries, _ = self._stranded_on(twin)
                self.merge(dataset.id, [asdict(entry) for entry in entries])
                for entry in entries if erased else ():
                    self.set_deleted(entry.id, True)


def view_of(view: dict[str, Any], dataset: str) -> dict[str, Any]:
    """A stored view of any version, on the data set that holds its data here."""
    view = upgraded(view)
    return view | {"source": view["source"] | {"dataset": dataset}}
