"""The lab's members, their passwords and their one-time links."""

import hashlib
import logging
import secrets
import sqlite3
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache

from cachetools import TTLCache
from werkzeug.security import check_password_hash, generate_password_hash

from gw_app.errors import InputError
from gw_app.lab.database import Database

SHORTEST_PASSWORD, LONGEST_PASSWORD, LONGEST_NAME = 10, 500, 60
LINK_DAYS = 7
GUESSES_PER_NAME, GUESSES_PER_ADDRESS, GUESS_MINUTES = 5, 30, 5

log = logging.getLogger("gw.accounts")


@dataclass(frozen=True)
class User:
    id: int
    name: str
    admin: bool = False
    removed: bool = False
    stamp: str = ""  # a session is valid only with the current one


SOLE_USER = User(0, "")  # of an installation with no accounts
current_user: ContextVar[User] = ContextVar("current_user", default=SOLE_USER)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _user(row: sqlite3.Row) -> User:
    return User(row["id"], row["name"], bool(row["admin"]), bool(row["removed"]), row["stamp"])


@cache
def _decoy_hash() -> str:
    """Checked for unknown names, so that they take as long as known ones."""
    return generate_password_hash(secrets.token_hex())


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._guesses: TTLCache[str, int] = TTLCache(100_000, 60 * GUESS_MINUTES)

    def users(self) -> list[User]:
        with self._database.transaction() as connection:
            return [_user(row) for row in connection.execute("SELECT * FROM users ORDER BY id")]

    def signed_in(self, user_id: object, stamp: object) -> User | None:
        return next((u for u in self.users() if u.id == user_id and u.stamp == stamp and not u.removed), None)

    def session_secret(self) -> str:
        with self._database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO secrets VALUES ('session', ?)", (secrets.token_hex(32),))
            return str(connection.execute("SELECT value FROM secrets WHERE name = 'session'").fetchone()[0])

    def sign_in(self, name: str, password: str, address: str) -> User:
        name = name.strip()[:LONGEST_NAME]
        limits = {f"name {name.casefold()}": GUESSES_PER_NAME, f"address {address}": GUESSES_PER_ADDRESS}
        with self._lock:  # counted before the check, so that guesses made at once all count
            if any(self._guesses.get(key, 0) >= limit for key, limit in limits.items()):
                raise InputError(f"Too many wrong passwords. Wait {GUESS_MINUTES} minutes.")
            self._guesses.update({key: self._guesses.get(key, 0) + 1 for key in limits})
        with self._database.transaction() as connection:
            row = connection.execute(
                "SELECT * FROM users WHERE folded = ? AND NOT removed", (name.casefold(),)
            ).fetchone()
        if not check_password_hash(
            row["password"] if row and row["password"] else _decoy_hash(), password[:LONGEST_PASSWORD]
        ):
            log.warning("Wrong password for %r from %s", name, address)
            raise InputError("That name or password is wrong.")
        with self._lock:
            self._guesses.update(
                {key: max(0, self._guesses.get(key, 0) - 1) * key.startswith("address") for key in limits}
            )
        log.info("%r signed in from %s", row["name"], address)
        return _user(row)

    def sign_out(self, user: User) -> None:
        """Ends the user's sessions in every browser."""
        with self._database.transaction() as connection:
            connection.execute("UPDATE users SET stamp = ? WHERE id = ?", (secrets.token_hex(16), user.id))

    def new_link(self, user_id: int | None = None, admin: bool = False) -> str:
        """The token of an invitation, or with `user_id` of a reset, which also ends the old password."""
        token = secrets.token_urlsafe(32)
        with self._database.transaction() as connection:
            connection.execute(
                "DELETE FROM links WHERE expires < ? OR user = ? OR (admin AND ?)", (time.time(), user_id, admin)
            )
            connection.execute(
                "INSERT INTO links VALUES (?, ?, ?, ?)",
                (_digest(token), user_id, admin, time.time() + 86_400 * LINK_DAYS),
            )
            connection.execute(
                "UPDATE users SET password = '', stamp = ? WHERE id = ?", (secrets.token_hex(16), user_id)
            )
        log.info(
            "%r made a link for %s", current_user.get().name, "a new member" if user_id is None else f"member {user_id}"
        )
        return token

    def link_holder(self, token: str) -> str:
        """The name whose password this link resets, or "" for an invitation."""
        with self._database.transaction() as connection:
            return str(self._link(connection, token)["name"] or "")

    def _link(self, connection: sqlite3.Connection, token: str) -> sqlite3.Row:
        query = "SELECT user, links.admin, name FROM links LEFT JOIN users ON id = user WHERE token = ? AND expires > ?"
        link: sqlite3.Row | None = connection.execute(query, (_digest(token), time.time())).fetchone()
        if link is None:
            raise InputError("This link has been used or has expired. Ask the admin for a new one.")
        return link

    def redeem(self, token: str, name: str, password: str) -> User:
        name = " ".join(self.link_holder(token).split() or name.split())
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
            raise InputError(f"Choose a name of up to {LONGEST_NAME} characters.")
        if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
            raise InputError(f"Choose a password of {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
        secret = (generate_password_hash(password), secrets.token_hex(16))
        with self._database.transaction(write=True) as connection:
            link = self._link(connection, token)
            user_id = link["user"]
            if user_id is None:
                if connection.execute("SELECT 1 FROM users WHERE folded = ?", (name.casefold(),)).fetchone():
                    raise InputError("That name is taken.")
                added = connection.execute(
                    "INSERT INTO users (name, folded, admin) VALUES (?, ?, ?)", (name, name.casefold(), link["admin"])
                )
                user_id = added.lastrowid
            if link["admin"]:  # work from before there were accounts becomes the admin's
                connection.execute("UPDATE datasets SET owner = ? WHERE owner = 0", (user_id,))
                connection.execute("UPDATE entries SET author = ? WHERE author = 0", (user_id,))
                connection.execute("UPDATE visits SET user = ? WHERE user = 0", (user_id,))
            connection.execute("UPDATE users SET password = ?, stamp = ? WHERE id = ?", (*secret, user_id))
            connection.execute("DELETE FROM links WHERE token = ?", (_digest(token),))
            log.info("%r set a password", name)
            return _user(connection.execute("SELECT * FROM users WHERE id = ?", (user_id,)).fetchone())

    def set_removed(self, user_id: int, removed: bool) -> None:
        """A removed member cannot sign in. Their work stays, so this can be undone."""
        if user_id == current_user.get().id:
            raise InputError("You cannot remove yourself.")
        with self._database.transaction() as connection:
            connection.execute(
                "UPDATE users SET removed = ?, stamp = ? WHERE id = ?", (removed, secrets.token_hex(16), user_id)
            )
            connection.execute("DELETE FROM links WHERE user = ?", (user_id,))
        log.info("%r %s member %d", current_user.get().name, "removed" if removed else "restored", user_id)
