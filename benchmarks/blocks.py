"""Parquet that does not fit under a memory cap, read here and on a cluster that loses a worker."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pandas as pd

import gw_app as gw
from benchmarks.sizes import written
from benchmarks.timing import header, measured, row, span
from benchmarks.windows import blocked_sums
from gw_app.warmup import compile_kernels

CAP = 2 * 10**9
CAPPED = "import sys, gw_app, benchmarks.blocks as blocks; blocks.capped(blocks.Path(sys.argv[1]))"
COLUMNS = [f"c{j}" for j in range(5)]
WINDOW = gw.Window([0, 4, 0, 0, 0], 1.0)


def report(task: str, work) -> object:
    made = []
    took, peak = measured(lambda: made.append(work()))
    row(task, span(took), f"{peak / 1e6:,.0f} MB")
    return made[0]


def arrow_and_numpy(path: Path) -> float:
    files = (pd.read_parquet(file, columns=COLUMNS).to_numpy() for file in sorted(path.iterdir()))
    return sum(blocked_sums(x, WINDOW)[0] for x in files)


def capped(path: Path) -> None:
    compile_kernels()
    explorer = report("open", lambda: gw.Explorer(path, COLUMNS))
    assert explorer.in_blocks
    reading = report("read", lambda: explorer.read(WINDOW))
    report("window_at", lambda: explorer.window_at(WINDOW.center, 1000))
    features = report("survey", explorer.survey)
    report("find_holes", explorer.find_holes)
    assert sorted(f.kind for f in features if f.confirmed and f.kind != "saddle") == ["bar", *["peak"] * 4]
    total = report("peer: PyArrow and blocked NumPy, sums only", lambda: arrow_and_numpy(path))
    assert abs(total / reading.weight_sum - 1) < 1e-9
    np.save(path.with_suffix(".npy"), reading.covariance)


def on_cluster(path: Path, covariance: np.ndarray) -> list[float]:
    import dask.dataframe as dd
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50) as client:
        explorer = report("two Dask workers: open", lambda: gw.Explorer(dd.read_parquet(path), COLUMNS))
        explorer.read(WINDOW.scaled(2))
        whole = report("two Dask workers: read", lambda: explorer.read(WINDOW))
        victim = next(iter(client.run(os.getpid).values()))
        again = gw.Explorer(dd.read_parquet(path), COLUMNS)
        threading.Timer(explorer.n_rows / 1e8, os.kill, (victim, signal.SIGKILL)).start()
        hurt = report("two Dask workers: read, one killed midway", lambda: again.read(WINDOW))
        assert victim not in client.run(os.getpid).values()
    return [np.abs(reading.covariance / covariance - 1).max() for reading in (whole, hurt)]


def run() -> None:
    for n in (15 * 10**6, 10**8):
        with tempfile.TemporaryDirectory() as folder:
            path = written(n, 5, Path(folder))
            header(f"{n:,} × 5", "Time", "Peak memory")
            command = f'ulimit -d {CAP // 1024} && exec "$0" -c "$1" "$2"'
            subprocess.run(["sh", "-c", command, sys.executable, CAPPED, path], check=True)
            differences = on_cluster(path, np.load(path.with_suffix(".npy")))
            print(f"\nThe cluster's covariance differs by {max(differences):.0e} at most.\n")
