"""The lab's members, their passwords and their one-time links."""

import hashlib
import logging
import secrets
import sqlite3
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from cachetools import TTLCache
from werkzeug.security import check_password_hash, generate_password_hash

from gw_app.common.errors import InputError
from gw_app.lab.database import Database

SHORTEST_PASSWORD, LONGEST_PASSWORD, LONGEST_NAME = 10, 500, 60
LINK_DAYS, TOKEN_BYTES = 7, 32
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


class Invitation(NamedTuple):
    id: str
    invitee: str  # the admin's reminder of whom it is for
    expires: float


class Reset(NamedTuple):
    """A reset link opens the member's account to whoever holds it, so each is on record for the member to see."""

    asker: str  # empty for the server's operator
    time: float


def new_token() -> str:
    return secrets.token_urlsafe(TOKEN_BYTES)


def _hashed(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(f"Choose a password of {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
    return generate_password_hash(password)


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
        self.owner_token = new_token()  # lets the owner in where there are no accounts, until the server stops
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

    def sign_in(self, name: str, password: str, address: str, refusal: str = "That name or password is wrong.") -> User:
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
            raise InputError(refusal)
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

    def change_password(self, user: User, old: str, new: str, address: str) -> User:
        """Ends the user's sessions. Returns the user, for a new one."""
        password, stamp = _hashed(new), secrets.token_hex(16)
        self.sign_in(user.name, old, address, "Your present password is wrong.")
        with self._database.transaction() as connection:
            connection.execute("UPDATE users SET password = ?, stamp = ? WHERE id = ?", (password, stamp, user.id))
        log.info("%r changed their password", user.name)
        return replace(user, stamp=stamp)

    def new_link(self, user_id: int | None = None, admin: bool = False, token: str = "", invitee: str = "") -> str:
        """The token of an invitation, or with `user_id` of a reset, which also ends the old password.

        A `token` that was chosen beforehand makes a repeated request harmless.
        """
        token, asker, now = token if len(token) >= TOKEN_BYTES else new_token(), current_user.get().name, time.time()
        with self._database.transaction(write=True) as connection:
            if connection.execute("SELECT 1 FROM links WHERE token = ?", (_digest(token),)).fetchone():
                return token
            connection.execute("UPDATE links SET spent = 1 WHERE user = ? OR (admin AND ?)", (user_id, admin))
            connection.execute(
                "INSERT INTO links (token, user, admin, expires, invitee) VALUES (?, ?, ?, ?, ?)",
                (_digest(token), user_id, admin, now + 86_400 * LINK_DAYS, invitee.strip()[:LONGEST_NAME]),
            )
            if user_id is not None:
                connection.execute(
                    "UPDATE users SET password = '', stamp = ? WHERE id = ?", (secrets.token_hex(16), user_id)
                )
                connection.execute("INSERT INTO resets VALUES (?, ?, ?)", (user_id, asker, now))
        log.info("%r made a link for %s", asker, "a new member" if user_id is None else f"member {user_id}")
        return token

    def invitations(self) -> list[Invitation]:
        """Those that can still be used."""
        query = "SELECT token, invitee, expires FROM links WHERE user IS NULL AND NOT spent AND expires > ? ORDER BY 3"
        with self._database.transaction() as connection:
            return [Invitation(*row) for row in connection.execute(query, (time.time(),))]

    def withdraw(self, invitation_id: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("UPDATE links SET spent = 1 WHERE token = ? AND user IS NULL", (invitation_id,))
        log.info("%r withdrew an invitation", current_user.get().name)

    def resets(self, user: User) -> list[Reset]:
        """The latest first."""
        query = "SELECT asker, time FROM resets WHERE user = ? ORDER BY time DESC"
        with self._database.transaction() as connection:
            return [Reset(*row) for row in connection.execute(query, (user.id,))]

    def is_valid(self, token: str) -> bool:
        try:
            self.link_holder(token)
        except InputError:
            return False
        return True

    def link_holder(self, token: str) -> str:
        """The name whose password this link resets, or "" for an invitation."""
        with self._database.transaction() as connection:
            return str(self._link(connection, token)["name"] or "")

    def _link(self, connection: sqlite3.Connection, token: str) -> sqlite3.Row:
        query = "SELECT user, links.admin, name FROM links LEFT JOIN users ON id = user WHERE token = ? AND expires > ?"
        query += " AND NOT spent"
        link: sqlite3.Row | None = connection.execute(query, (_digest(token), time.time())).fetchone()
        if link is None:
            raise InputError("This link has been used or has expired. Ask the admin for a new one.")
        return link

    def redeem(self, token: str, name: str, password: str) -> User:
        name = " ".join(self.link_holder(token).split() or name.split())
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
            raise InputError(f"Choose a name of up to {LONGEST_NAME} characters.")
        secret = (_hashed(password), secrets.token_hex(16))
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
                connection.execute("UPDATE notes SET author = ? WHERE author = 0", (user_id,))
                connection.execute("UPDATE visits SET user = ? WHERE user = 0", (user_id,))
            connection.execute("UPDATE users SET password = ?, stamp = ? WHERE id = ?", (*secret, user_id))
            connection.execute("UPDATE links SET spent = 1 WHERE token = ?", (_digest(token),))
            log.info("%r set a password", name)
            return _user(connection.execute("SELECT * FROM users WHERE id = ?", (user_id,)).fetchone())

    def set_removed(self, user_id: int, removed: bool) -> None:
        """A removed member cannot sign in, and shares nothing. Their work stays, so this can be undone."""
        if user_id == current_user.get().id:
            raise InputError("You cannot remove yourself.")
        with self._database.transaction() as connection:
            connection.execute(
                "UPDATE users SET removed = :removed, stamp = :stamp WHERE id = :id AND removed != :removed",
                {"removed": removed, "stamp": secrets.token_hex(16), "id": user_id},
            )
            connection.execute("UPDATE links SET spent = 1 WHERE user = ? AND ?", (user_id, removed))
        log.info("%r %s member %d", current_user.get().name, "removed" if removed else "restored", user_id)
