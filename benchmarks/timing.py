"""Shared inputs, a stopwatch and a table printer."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np


def clustered(n: int, p: int, seed: int = 5) -> np.ndarray:
    """Six overlapping, tilted clusters."""
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((n, p))
    for part in np.array_split(rows, 6):
        part[:] = part @ (np.eye(p) + rng.normal(0, 0.3, (p, p)) / np.sqrt(p)) + rng.normal(0, 6 / np.sqrt(p), p)
    return rows[rng.permutation(n)]


def seconds(work: Callable[[], object], repeats: int = 9, warm: bool = True) -> float:
    """The median time. The pause lets the last contestant's BLAS threads stop spinning."""
    time.sleep(0.3)
    if warm:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def peak_memory(pid: int | str = "self") -> int:
    """Bytes, on Linux."""
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])


def measured(work: Callable[[], object], pid: int | str = "self") -> tuple[float, int]:
    """One run's seconds, and the process's peak memory meanwhile."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    start = time.perf_counter()
    work()
    return time.perf_counter() - start, peak_memory(pid)


def span(duration: float) -> str:
    return f"{duration * 1e3:.3g} ms" if duration < 1 else f"{duration:.3g} s"


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def versus(task: str, ours: float, peer: str, theirs: float) -> None:
    row(task, span(ours), peer, span(theirs), f"{theirs / ours:,.1f}×")


VERSUS = ("Task", "Ours", "Peer", "Peer's time", "Speed-up")
