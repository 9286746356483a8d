"""A request that cannot be answered at once becomes a job, which runs the whole request on a thread of its own.

Its member asks again until the answer is there. Asking touches no table, and an answer goes to that member alone.
"""

import secrets
import threading
import time
import traceback
from collections.abc import Callable, Hashable
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any

from gw_app.common.errors import InputError
from gw_app.common.progress import current_progress
from gw_app.common.threads import work_in_background
from gw_app.lab.accounts import current_user
from gw_app.lab.budget import Budget, NotNow

PATIENCE = 0.3  # seconds that a request waits before it reports progress instead
MOST_PATIENT = 8  # requests that wait so at once: half of the server's threads
MOST_PER_USER = 16
ABANDONED_SECONDS = 4  # unasked for this long, a job gives way to any that waits
KEPT_SECONDS = 15  # for an answer that nobody fetches


class _Stopped(BaseException):
    """Like NotNow, it must pass every handler of errors."""


@dataclass(eq=False)
class Job:
    id: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    share: float = 0.0
    doing: str = "Working"
    asked: float = field(default_factory=time.monotonic)
    cancelled: bool = False
    ended: threading.Event = field(default_factory=threading.Event)
    answer: Any = None
    error: Exception | None = None


class Pending(Exception):
    """The work goes on. Ask again."""

    def __init__(self, job: Job) -> None:
        self.job = job


class Jobs:
    def __init__(self, budget: Budget) -> None:
        self._budget, self._lock = budget, threading.Lock()
        self._jobs: dict[tuple[int, Hashable], Job] = {}
        self._patient = threading.Semaphore(MOST_PATIENT)

    def answer[Result](self, request: Hashable, work: Callable[[], Result], patience: float = PATIENCE) -> Result:
        """The result of `work`, which must bear repeating. Raises Pending until it is there.

        `request` tells this work from the user's other work.
        """
        key = (current_user.get().id, request)
        self._forget_unfetched()
        if key not in self._jobs:
            try:
                return self._budget.at_once(work)
            except NotNow:
                pass
        job = self._started(key, work)
        if self._patient.acquire(blocking=False):
            job.ended.wait(patience)
            self._patient.release()
        if job.cancelled:
            raise InputError("Stopped.", "stopped")
        if not (job.ended.is_set() and self._forget(key, job)):  # only one request gets it: it may be an open file
            raise Pending(job)
        if job.error is not None:
            raise job.error
        return job.answer

    def cancel(self, job_id: str) -> None:
        with self._lock:
            for (user, request), job in list(self._jobs.items()):
                if (user, job.id) == (current_user.get().id, job_id):
                    job.cancelled = True
                    del self._jobs[user, request]

    def _started(self, key: tuple[int, Hashable], work: Callable[[], Any]) -> Job:
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                if (
                    sum(user == key[0] and not other.ended.is_set() for (user, _), other in self._jobs.items())
                    >= MOST_PER_USER
                ):
                    raise InputError("The server is busy with your other work. Try again in a minute.", "busy")
                job = Job()
                threading.Thread(
                    target=copy_context().run, args=(self._run, key, job, work), daemon=True, name="gw-job"
                ).start()
                self._jobs[key] = job
            job.asked = time.monotonic()
            return job

    def _forget(self, key: tuple[int, Hashable], job: Job) -> bool:
        with self._lock:
            return self._jobs.get(key) is job and bool(self._jobs.pop(key))

    def _forget_unfetched(self) -> None:
        for key, job in self._jobs.copy().items():
            if job.ended.is_set() and job.asked < time.monotonic() - KEPT_SECONDS:
                self._forget(key, job)

    def _run(self, key: tuple[int, Hashable], job: Job, work: Callable[[], Any]) -> None:
        def report(share: float, doing: str) -> None:
            job.share, job.doing = max(job.share, share), doing
            if job.cancelled or (job.asked < time.monotonic() - ABANDONED_SECONDS and self._budget.contended):
                raise _Stopped

        work_in_background()
        current_progress.set(report)
        try:
            job.answer = self._budget.run(work, report)
        except _Stopped:
            self._forget(key, job)
        except BaseException as error:  # a panic in Rust is no Exception
            job.error = _without_frames(error)
        finally:
            job.ended.set()


def _without_frames(error: BaseException) -> Exception:
    """A traceback would keep alive all that the work held, so only its text stays."""
    if not isinstance(error, Exception):
        return RuntimeError("".join(traceback.format_exception(error)))
    if not isinstance(error, InputError):
        error.add_note("".join(traceback.format_exception(error)))
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)
