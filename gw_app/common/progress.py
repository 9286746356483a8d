"""How long work reports on itself, and is stopped."""

from collections.abc import Callable
from contextvars import ContextVar

# Called with the share done and a few words. It stops the work by raising.
Progress = Callable[[float, str], None]


def silent(_share: float, _doing: str) -> None:
    pass


# For passes over a table in blocks, which lie too deep in every call to be handed one.
current_progress: ContextVar[Progress] = ContextVar("current_progress", default=silent)


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    return lambda share, doing: progress(start + share * (stop - start), doing)
