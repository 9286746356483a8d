"""Uploaded files on disk. Each is named for its uploader and its content, so damage shows."""

import hashlib
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import IO

from gw_app.tables.limits import check_size

FOLDER = "uploads"
NAME_LENGTH = 24


def _digest(uploader: int) -> hashlib._Hash:
    return hashlib.sha256(f"{uploader} ".encode())


def receive(stream: IO[bytes], scratch: Path, uploader: int, check: Callable[[int], None]) -> Path:
    """Streams a file into `scratch`, and returns its path. `check` sees the size so far, and may refuse it."""
    digest, partial = _digest(uploader), scratch / "partial"
    with partial.open("wb") as file:
        while chunk := stream.read(2**20):
            digest.update(chunk)
            file.write(chunk)
            check_size(file.tell())
            check(file.tell())
        file.flush()
        os.fsync(file.fileno())
    return partial.rename(scratch / digest.hexdigest()[:NAME_LENGTH])


def has_content(path: Path, name: str, owner: int) -> bool:
    """Whether the file at `path` holds what `owner` uploaded as `name`."""
    if not path.is_file():
        return False
    status = path.stat()
    # An admin also owns what was uploaded before there were accounts.
    return any(_name_of(path, status.st_mtime_ns, status.st_size, uploader) == name for uploader in (owner, 0))


@lru_cache(1000)
def _name_of(path: Path, _changed: int, _size: int, uploader: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: _digest(uploader)).hexdigest()[:NAME_LENGTH]
