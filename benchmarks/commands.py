"""Each command from launch to exit, on Parquet, with the process's peak memory."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.sizes import Timings, print_grid, written
from benchmarks.timing import peak_memory


def timed(*arguments: object) -> tuple[float, int] | None:
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("gw"), *arguments, "--label", "group"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(IndexError):  # it has just ended
                peak = peak_memory(process.pid)
            time.sleep(0.01)
    return None if process.returncode else (time.perf_counter() - start, peak)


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
