"""Long work, run on threads with progress and cancel. Results outlive the request that asked for them."""

import secrets
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any, TypeVar

from cachetools import LRUCache

from gw_app.errors import InputError
from gw_app.estimator.threads import work_in_background
from gw_app.lab.accounts import User, current_user
from gw_app.progress import Progress, current_progress

Result = TypeVar("Result")

PATIENCE = 0.3  # seconds that a request waits before it reports progress instead
MOST_WAITING, MOST_PER_USER = 32, 6
WAITING = "Working, or waiting for a turn"
KEPT_RESULTS = 48  # per open table


@dataclass(eq=False)
class Job:
    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    share: float = 0.0
    doing: str = WAITING
    user: User = field(default_factory=current_user.get)
    cancelled: bool = False
    outcome: Future[Any] = field(default_factory=Future)

    def report(self, share: float, doing: str) -> None:
        self.share, self.doing = max(self.share, share), doing
        if self.cancelled:
            raise InputError("Stopped.")


class Pending(Exception):
    """The work goes on. Ask again."""

    def __init__(self, job: Job) -> None:
        self.job = job


Shelf = LRUCache[Hashable, Job]


def new_shelf() -> Shelf:
    return LRUCache(KEPT_RESULTS)


class Jobs:
    def __init__(self, at_once: int = 2) -> None:
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(at_once)
        self._active: dict[str, Job] = {}

    def result(
        self,
        shelf: Shelf,
        key: Hashable,
        work: Callable[[Progress], Result],
        patience: float | None = PATIENCE,
        doing: str = WAITING,
    ) -> Result:
        """The result on the shelf under `key`, starting the work if need be. Raises Pending until it is there."""
        with self._lock:
            job = shelf.get(key)
            if job is None or job.cancelled:
                own = sum(other.user.id == current_user.get().id for other in self._active.values())
                if len(self._active) >= MOST_WAITING or own >= MOST_PER_USER:
                    raise InputError("The server is busy with other searches. Try again in a minute.")
                job = shelf[key] = Job(doing=doing)
                self._active[job.id] = job
                threading.Thread(
                    target=copy_context().run, args=(self._run, job, work), daemon=True, name="gw-job"
                ).start()
        if wait([job.outcome], patience).not_done:
            raise Pending(job)
        if job.outcome.exception() is not None:
            with self._lock:
                shelf.pop(key, None)
        return job.outcome.result()

    def cancel(self, job_id: str) -> None:
        if (job := self._active.get(job_id)) and job.user.id == current_user.get().id:
            job.cancelled = True

    def _run(self, job: Job, work: Callable[[Progress], Any]) -> None:
        with ExitStack() as turn:
            first, has_turn = threading.Lock(), threading.Event()

            def report(share: float, doing: str) -> None:
                """Work that never reports is short, and so need not wait for a turn."""
                with first:
                    if not has_turn.is_set():
                        while not self._turns.acquire(timeout=0.1):
                            job.report(0, WAITING)
                        turn.callback(self._turns.release)
                        has_turn.set()
                    job.report(share, doing)

            try:
                work_in_background()
                current_progress.set(report)
                job.outcome.set_result(work(report))
            except Exception as error:
                job.outcome.set_exception(error)
            finally:
                with self._lock:
                    del self._active[job.id]
