"""Each command from launch to exit, on Parquet, with the process's peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.sizes import Timings, print_grid, written


def timed(*arguments: object) -> tuple[float, int] | None:
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("gw"), *arguments, "--label", "group"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    return None if status else (time.perf_counter() - start, 1024 * usage.ru_maxrss)


def measure(n: int, p: int) -> Timings:
    with tempfile.TemporaryDirectory() as folder:
        path = written(n, p, Path(folder))
        return {
            "`gw survey`": timed("survey", path, "--json"),
            "`gw holes`": timed("holes", path),
            "`gw report`": timed("report", path, "-o", Path(folder, "report.html")),
        }


def run() -> None:
    print_grid(measure)
