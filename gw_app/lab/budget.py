"""One budget of memory for tables, results and the work that makes them.

Work runs under a lease, which holds the kept values that it uses and the memory that it has claimed. Work that
lacks memory or a turn gives up all that it holds, waits until everything it has asked for can be had at once, and
starts again. So nothing waits while holding what another needs, and each new start gets further than the last.
"""

import threading
import time
import traceback
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gw_app.common.errors import Code, InputError
from gw_app.common.memory import MB, current_account, in_bytes
from gw_app.common.progress import Progress, silent
from gw_app.lab.accounts import current_user
from gw_app.lab.cache import Cache, Kept, size_of
from gw_app.lab.footprint import give_back

SEARCHES_AT_ONCE = 2
MOST_WAITING, MOST_PER_USER = 32, 6  # searches
PROMPT_BYTES = 8 * MB  # a request may use this much without becoming a job
SMALL_SHARE = 1 / 16  # work this small need not queue, and may pass the budget by twice as much, all together
IN_USE_SECONDS = 2  # between two frames, a table is still in use
YIELD_SECONDS = 10  # after waiting this long, work may evict such a table after all
LOOK_SECONDS = 0.1
WAITING_FOR = {"turn": "Waiting for a turn", "memory": "Waiting for memory", "value": "Waiting for the same work"}


class NotNow(BaseException):
    """The work cannot go on yet. No handler of errors may swallow this, so it is not an Exception."""


@dataclass(eq=False)
class Lease:
    budget: Budget
    prompt: bool  # it may only use what is kept already
    progress: Progress = silent
    user: int = field(default_factory=lambda: current_user.get().id)
    began: float = field(default_factory=time.monotonic)
    pins: list[Kept] = field(default_factory=list)
    claims: list[int] = field(default_factory=lambda: [0])  # one for each value in the making, outermost first
    allowance: int = 0  # for pins and claims together: asked for while it waits, and promised once it runs
    turn: bool = False  # to search: likewise
    lacks: str = ""  # a key of WAITING_FOR
    awaited: Hashable = None
    refusals: dict[Hashable, tuple[str, Code]] = field(
        default_factory=dict
    )  # a frame may ask twice for what cannot be had

    @property
    def limit(self) -> int:
        return self.budget.limit

    def claim(self, size: int, what: str) -> None:
        self.budget.claim(self, size, what)


class Budget:
    def __init__(self, limit: int) -> None:
        self.limit, self._cache = limit, Cache()
        self._changed = threading.Condition()
        self._running: set[Lease] = set()
        self._waiting: set[Lease] = set()
        self._making: set[Hashable] = set()

    @property
    def kept_bytes(self) -> int:
        return self._cache.size

    @property
    def contended(self) -> bool:
        """Whether any work waits for what the running work holds."""
        with self._changed:
            return any(lease.lacks != "value" for lease in self._waiting)

    def at_once[Result](self, work: Callable[[], Result]) -> Result:
        """Runs work that needs only what is kept. Raises NotNow if it needs more."""
        with self._leased(Lease(self, prompt=True)):
            return work()

    def run[Result](self, work: Callable[[], Result], progress: Progress = silent) -> Result:
        """Runs work to its end, in this thread. It may be started several times, so it must bear repeating."""
        lease = Lease(self, False, progress)
        while True:
            try:
                with self._leased(lease):
                    return work()
            except NotNow:
                pass
            self._wait(lease)

    def kept[Result](self, key: Hashable, make: Callable[[], Result], search: bool = False) -> Result:
        """The value under `key`, made if need be. It stays until the work that asked for it ends.

        Everyone gets the same value, so `key` must name all that it depends on. A `search` takes a turn.
        """
        lease = current_account.get()
        if not isinstance(lease, Lease):
            return self.run(lambda: self.kept(key, make, search))
        with self._changed:
            if (kept := self._cache.use(key, lease.user)) is not None:
                lease.pins.append(kept)
                return kept.value
            self._begin(lease, key, search)
            outer_pins = len(lease.pins)
        lease.claims.append(0)
        try:
            kept = Kept(key, make())
            weight = kept.weigh()
            with self._changed:
                self._cache.put(kept, weight)
                self._cache.use(key, lease.user)
                lease.pins.insert(outer_pins, kept)
                outer_pins += 1
                lease.turn &= not search
            return kept.value
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)  # their arrays must go before the claim does
            if isinstance(error, InputError):
                lease.refusals[key] = str(error), error.code
                lease.turn &= not search
            raise
        finally:
            with self._changed:
                self._making.remove(key)
                self._changed.notify_all()
            self._unpin(lease, outer_pins)

    def _begin(self, lease: Lease, key: Hashable, search: bool) -> None:
        if key in lease.refusals:
            raise InputError(*lease.refusals[key])
        if lease.prompt:
            raise NotNow
        if key in self._making:
            lease.awaited = key
            raise NotNow
        if search and not lease.turn:
            queue = [other.user for other in self._waiting | self._running if other.turn]
            if len(queue) >= MOST_WAITING or queue.count(lease.user) >= MOST_PER_USER:
                raise InputError("The server is busy with other searches. Try again in a minute.", "busy")
            lease.turn = True
            if not self._has_turn(lease):
                raise NotNow
        self._making.add(key)

    def claim(self, lease: Lease, size: int, what: str) -> None:
        if lease.prompt and size > PROMPT_BYTES:
            raise NotNow
        if lease.prompt or size <= lease.claims[-1]:
            return
        with self._changed:
            total = size_of(lease.pins) + sum(lease.claims[:-1]) + size
            if total > self.limit:
                raise InputError(
                    f"{what} needs about {in_bytes(total)} of memory, and the app may use {in_bytes(self.limit)}."
                    " Use fewer rows or columns, or raise GW_MEMORY_GB.",
                    "memory",
                )
            if total > lease.allowance and not self._has_room(lease, total):
                lease.allowance = total
                raise NotNow
            lease.claims[-1] = size
        self._make_room()

    def _has_turn(self, lease: Lease) -> bool:
        ahead = {other for other in self._waiting if other.began < lease.began and other.lacks == "turn"}
        return sum(other.turn for other in (self._running | ahead) - {lease}) < SEARCHES_AT_ONCE

    def _has_room(self, lease: Lease, total: int) -> bool:
        """Whether `total` fits beside all that others use or were promised. What is merely kept can be evicted."""
        others, now = self._running - {lease}, time.monotonic()
        in_use = [kept for other in others for kept in other.pins]
        if now < lease.began + YIELD_SECONDS:
            in_use += [kept for kept in self._cache.used_since(now - IN_USE_SECONDS) if kept.used_by != lease.user]
        taken = size_of([*in_use, *lease.pins]) - size_of(lease.pins)
        taken += sum(max(sum(other.claims), other.allowance - size_of(other.pins)) for other in others)
        if total - size_of(lease.pins) <= SMALL_SHARE * self.limit:
            return taken + total <= (1 + 2 * SMALL_SHARE) * self.limit
        ahead = (other.allowance for other in self._waiting if other.began < lease.began and other.lacks != "value")
        return taken + max(ahead, default=0) + total <= self.limit

    def _wait(self, lease: Lease) -> None:
        with self._changed:
            try:
                self._waiting.add(lease)
                while lacks := self._lacking(lease):
                    lease.lacks = lacks
                    lease.progress(0, WAITING_FOR[lacks])
                    self._changed.wait(LOOK_SECONDS)
                lease.awaited = None
                self._running.add(lease)
            finally:
                self._waiting.remove(lease)

    def _lacking(self, lease: Lease) -> str:
        if lease.awaited in self._making:
            return "value"
        if lease.turn and not self._has_turn(lease):
            return "turn"
        return "" if not lease.allowance or self._has_room(lease, lease.allowance) else "memory"

    @contextmanager
    def _leased(self, lease: Lease) -> Iterator[None]:
        with self._changed:
            self._running.add(lease)
        lease.claims[:] = [0]
        token = current_account.set(lease)
        try:
            yield
        finally:
            current_account.reset(token)
            try:
                self._unpin(lease, 0)
            finally:
                with self._changed:
                    self._running.remove(lease)

    def _unpin(self, lease: Lease, first: int) -> None:
        """Ends the innermost claim, and lets go of the values that were pinned under it."""
        used, now = set(lease.pins[first:]), time.monotonic()
        weights = [(kept, kept.weigh()) for kept in used if lease.claims[-1] or kept.stale_at < now]
        if lease.claims[-1] > SMALL_SHARE * self.limit:
            give_back()
        with self._changed:
            for kept, weight in weights:
                self._cache.put(kept, weight)
            del lease.pins[first:], lease.claims[-1]
        self._make_room()

    def _make_room(self) -> None:
        with self._changed:
            claimed = sum(sum(lease.claims) for lease in self._running)
            freed = self._cache.shrink(self.limit - claimed, {kept for lease in self._running for kept in lease.pins})
        if freed > PROMPT_BYTES:
            give_back()
