"""Hands blocks of work to the machine's cores."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from numba import config
from threadpoolctl import ThreadpoolController

BACKGROUND_NICENESS = 5
DRAGGING = 0.1  # seconds after a frame in which background work keeps to one thread, as each competes for the GIL
CORES: int = config.NUMBA_NUM_THREADS


_thread = threading.local()
_last_foreground = -DRAGGING


def work_in_background() -> None:
    """From now on this thread, and the threads that help it, yield the cores to frames."""
    _thread.background = True
    if sys.platform == "linux":  # elsewhere this would lower the whole process
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), max(BACKGROUND_NICENESS, os.nice(0)))


@cache
def _pool(background: bool) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES, "gw-block", work_in_background if background else None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits no threads


def in_parallel[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Results in order. The caller takes over items that no thread has begun, so nesting cannot deadlock."""
    global _last_foreground
    if not hasattr(_thread, "background"):
        _last_foreground = time.monotonic()
    elif time.monotonic() - _last_foreground < DRAGGING:
        return [work(item) for item in items]
    futures = [_pool(hasattr(_thread, "background")).submit(work, item) for item in items[1:]]
    try:
        results = [work(item) for item in items[:1]]
        mine = {n: work(items[n + 1]) for n in reversed(range(len(futures))) if futures[n].cancel()}
        return results + [mine[n] if n in mine else future.result() for n, future in enumerate(futures)]
    finally:
        for future in futures:
            future.cancel()


def in_runs[Result](work: Callable[[slice], Result], n: int, length: int) -> list[Result]:
    """`work` on each run of up to `length` of n items."""
    return in_parallel(work, [slice(start, min(start + length, n)) for start in range(0, n, length)])


class _BlasLimit:
    """Keeps BLAS on one thread while any caller is inside.

    Our matrices are small, and idle BLAS threads spin on the cores that the kernels need.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._controller: ThreadpoolController | None = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._inside:
                self._controller = self._controller or ThreadpoolController()
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._inside += 1
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    self._limit.restore_original_limits()


one_blas_thread = _BlasLimit()
