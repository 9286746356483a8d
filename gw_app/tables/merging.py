"""The order in which the results of many blocks merge."""

from collections.abc import Callable, Iterable

type Merge[Result] = Callable[[list[Result]], Result]

FAN_IN = 8  # results merged at once


def merged[Result](results: Iterable[Result], merge: Merge[Result]) -> Result:
    """In a fixed tree, as they come: few wait at a time, and the answer does not depend on who computes what."""
    levels: list[list[Result]] = [[] for _ in range(12)]
    for result in results:
        for level in levels:
            level.append(result)
            if len(level) < FAN_IN:
                break
            result, level[:] = merge(level.copy()), []
    waiting = [result for level in reversed(levels) for result in level]
    return waiting[0] if len(waiting) == 1 else merge(waiting)
