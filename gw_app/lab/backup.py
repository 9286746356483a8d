"""All stored work in one zip file, taken while the server runs."""

import os
import re
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from gw_app.errors import InputError
from gw_app.lab.database import STORE, Database

_MEMBER = re.compile(rf"{re.escape(STORE)}|uploads/[0-9a-f]+")


def back_up(home: Path, target: Path) -> int:
    """Returns the number of uploads. They never change, so the database's snapshot decides which belong."""
    if not (home / STORE).exists():
        raise InputError(f"There is no stored work in {home}. Is GW_HOME set?")
    if target.exists():
        raise InputError(f"{target} exists already. Choose another name.")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        snapshot, partial = Path(scratch, STORE), Path(scratch, "backup")
        with Database(home / STORE).transaction() as live, closing(sqlite3.connect(snapshot)) as copy:
            live.backup(copy)
            uploads = [path for (path,) in copy.execute("SELECT path FROM datasets") if _MEMBER.fullmatch(path)]
        partial.touch(0o600)  # it holds everyone's data
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(snapshot, STORE)
            for path in uploads:
                archive.write(home / path, path)
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    return len(uploads)


def restore(source: Path, home: Path) -> None:
    """Into a home with no stored work. The database is moved in last, so a failure leaves it so."""
    if (home / STORE).exists():
        raise InputError(f"{home} holds stored work already. Restore into an empty folder, or move that work away.")
    (home / "uploads").mkdir(parents=True, exist_ok=True)
    home.chmod(0o700)
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        try:
            with zipfile.ZipFile(source) as archive:
                members = [name for name in archive.namelist() if _MEMBER.fullmatch(name) and name != STORE]
                archive.extractall(scratch, [*members, STORE])
        except (zipfile.BadZipFile, KeyError):
            raise InputError(f"{source} is not a whole backup.") from None
        Database(Path(scratch, STORE))  # refuses a newer or damaged store
        for name in [*members, STORE]:
            Path(scratch, name).replace(home / name)
