"""Work states its need for memory before it starts, so that it can wait or be refused, and never runs out midway."""

import sys
from contextvars import ContextVar
from pathlib import Path
from typing import Protocol

import psutil

from gw_app.common.errors import InputError

MB, GB = 2**20, 2**30
NEGLIGIBLE = MB  # asking would cost more than it could save
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


class Account(Protocol):
    """Whatever the running work gets its memory from."""

    @property
    def limit(self) -> int: ...
    def claim(self, size: int, what: str) -> None: ...


class _Process:
    """A script or a command may use all that the machine allows."""

    @property
    def limit(self) -> int:
        return memory_limit()

    def claim(self, size: int, what: str) -> None:
        if size > 64 * MB and size > (left := self.limit - psutil.Process().memory_info().rss):
            raise InputError(
                f"{what} needs about {in_bytes(size)} of memory, and {in_bytes(max(0, left))} are left."
                " Use fewer rows or columns.",
                "memory",
            )


current_account: ContextVar[Account] = ContextVar("current_account", default=_Process())  # noqa: B039 - it has no state


def need(size: float, what: str) -> None:
    """States the most that the work from here on will allocate, its result included.

    Parameters
    ----------
    size
        Bytes. Several statements for one result do not add up: the largest counts.
    what
        The work, as the subject of a sentence.

    Raises
    ------
    InputError
        If that much can never be had.
    """
    if size > NEGLIGIBLE:
        current_account.get().claim(int(size), what)


def memory_allowed() -> int:
    """The most that the running work could ever have, in bytes."""
    return current_account.get().limit


def memory_limit() -> int:
    """The machine's memory, or the least limit on this container or process."""
    limits = [psutil.virtual_memory().total]
    if sys.platform == "linux":
        limits += [
            int(text) for path in _CONTAINER_LIMITS if path.exists() and (text := path.read_text().strip()) != "max"
        ]
        limits += [psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def in_bytes(size: float) -> str:
    """
    >>> in_bytes(0.35 * GB), in_bytes(12.34 * GB)
    ('358 MB', '12.3 GB')
    """
    return f"{size / GB:,.1f} GB" if size >= GB else f"{size / MB:,.0f} MB"
