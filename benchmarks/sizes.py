"""The grid of table sizes on which everything is timed, and how its results are printed."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import header, row, span

ROWS = [int(float(n)) for n in os.environ.get("GW_ROWS", "1e3 1e5 1e7").split()]
COLUMNS = [int(p) for p in os.environ.get("GW_COLUMNS", "3 10 50").split()]

Timings = dict[str, tuple[float, int] | None]


def parts(n: int, p: int, seed: int = 31) -> Iterator[pd.DataFrame]:
    """Four tilted clusters and a ring, with a label, a million rows at a time. The ring has its center at 0."""
    rng = np.random.default_rng(seed)
    centers, tilts = rng.normal(0, 1, (4, p)), np.eye(p) + rng.normal(0, 0.3, (4, p, p)) / np.sqrt(p)
    centers *= 12 / np.linalg.norm(centers, axis=1, keepdims=True)
    for start in range(0, n, 10**6):
        size = min(10**6, n - start)
        x, kind, angle = rng.standard_normal((size, p)), rng.integers(5, size=size), rng.uniform(0, 2 * np.pi, size)
        for k in range(4):
            x[kind == k] = x[kind == k] @ tilts[k] + centers[k]
        x[kind == 4] *= 0.3
        x[kind == 4, :2] += 4 * np.column_stack([np.cos(angle), np.sin(angle)])[kind == 4]
        yield pd.DataFrame(x, pd.RangeIndex(start, start + size)).add_prefix("c").assign(group=kind)


def written(n: int, p: int, folder: Path) -> Path:
    (path := folder / f"{n}x{p}.parquet").mkdir()
    for number, part in enumerate(parts(n, p)):
        part.to_parquet(path / f"{number:04}.parquet", index=False, use_dictionary=["group"])
    os.sync()
    for file in path.iterdir():  # into the system's cache, so that no timing is the disk's
        file.read_bytes()
    return path


def print_grid(measure: Callable[[int, int], Timings]) -> None:
    """A table per number of columns. A dash is a refusal, such as too few rows."""
    for p in COLUMNS:
        found = [measure(n, p) for n in ROWS]
        header(f"{p} columns", *(f"{n:,} rows" for n in ROWS))
        for task in found[0]:
            row(task, *(f"{span(cell[0])}, {cell[1] / 1e6:,.0f} MB" if (cell := one[task]) else "–" for one in found))
        print()
