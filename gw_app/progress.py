"""How long work reports on itself, and is stopped."""

from collections.abc import Callable

# Called with the share done and a few words. It stops the work by raising.
Progress = Callable[[float, str], None]


def silent(_share: float, _doing: str) -> None:
    pass


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    return lambda share, doing: progress(start + share * (stop - start), doing)
