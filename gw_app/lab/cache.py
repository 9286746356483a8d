"""Tables and results that are kept for later, with the memory that they hold together."""

import time
from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from gw_app.lab.footprint import Buffer, Footprint, footprint

MOST_KEPT = 2000
STALE_SECONDS, STALE_WEIGHINGS = 2, 200  # a value grows as it caches things, and is weighed again after both


@dataclass(eq=False)
class Kept:
    key: Hashable
    value: Any
    weight: Footprint = field(default_factory=Footprint)
    stale_at: float = 0.0
    used_at: float = 0.0
    used_by: int = 0

    def weigh(self) -> Footprint:
        start, weight = time.thread_time(), footprint(self.key, self.value)
        self.stale_at = time.monotonic() + max(STALE_SECONDS, STALE_WEIGHINGS * (time.thread_time() - start))
        return weight


def size_of(some: Iterable[Kept]) -> int:
    """Bytes, with shared buffers counted once."""
    weights = [kept.weight for kept in set(some)]
    buffers = {buffer for weight in weights for buffer in weight.buffers}
    return sum(weight.rest for weight in weights) + sum(size for _, size in buffers)


class Cache:
    """Least recently used first. The caller holds a lock."""

    def __init__(self) -> None:
        self.size = 0
        self._kept: dict[Hashable, Kept] = {}
        self._holders: Counter[Buffer] = Counter()

    def use(self, key: Hashable, user: int) -> Kept | None:
        if (kept := self._kept.pop(key, None)) is not None:
            self._kept[key], kept.used_at, kept.used_by = kept, time.monotonic(), user
        return kept

    def used_since(self, moment: float) -> list[Kept]:
        recent = []
        for kept in reversed(self._kept.values()):
            if kept.used_at < moment:
                break
            recent.append(kept)
        return recent

    def put(self, kept: Kept, weight: Footprint) -> None:
        """Adds a value, or renews its weight."""
        self._count(kept.weight, -1)
        self._kept[kept.key], kept.weight = kept, weight
        self._count(weight, 1)

    def shrink(self, size: int, spared: Collection[Kept]) -> int:
        """Drops values until the rest fit in `size`, or only the spared are left. Returns the bytes freed."""
        before = self.size
        for kept in list(self._kept.values()) if self._is_over(size) else ():
            if kept not in spared and self._is_over(size):
                self._count(self._kept.pop(kept.key).weight, -1)
        return before - self.size

    def _is_over(self, size: int) -> bool:
        return self.size > size or len(self._kept) > MOST_KEPT

    def _count(self, weight: Footprint, change: int) -> None:
        self.size += change * weight.rest
        for buffer in weight.buffers:
            before = self._holders.pop(buffer, 0)
            if before + change:
                self._holders[buffer] = before + change
            self.size += buffer[1] * (bool(before + change) - bool(before))
