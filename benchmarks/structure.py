"""Climb and trace."""

import numpy as np

import gw_app as gw
from benchmarks.timing import VERSUS, clustered, header, seconds, versus
from gw_app.warmup import compile_kernels
from tests.support.shapes import arc


def run() -> None:
    compile_kernels()
    header(*VERSUS)
    x, rng = clustered(1_000_000, 10), np.random.default_rng(0)
    ring = arc(0.8, 10, 1_000_000, rng)
    for task, rows, window in [("climb", x, gw.Window(x[0], 1.2)), ("trace", ring, gw.Window(np.eye(10)[1], 0.2))]:
        explorers = [gw.Explorer(rows) for _ in range(3)]
        read = seconds(lambda e=explorers[0], w=window: e.read(w.scaled(rng.uniform(1, 1.1))))
        ours = seconds(lambda t=task, e=explorers, w=window: getattr(e.pop(), t)(w), 3, warm=False)
        versus(f"first {task}, 1,000,000 × 10", ours, "100 plain reads", 100 * read)
