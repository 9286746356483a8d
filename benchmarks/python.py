"""Every feature from Python. Each table gets a process of its own, whose peak memory is given."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

import gw_app as gw
from benchmarks.sizes import Timings, parts, print_grid
from benchmarks.timing import measured
from gw_app.warmup import compile_kernels


def measure(n: int, p: int) -> Timings:
    compile_kernels()
    table, found, made = pd.concat(parts(n, p)), {}, {}

    def task(name, work, repeats=1):
        try:
            runs = [made.clear() or measured(lambda: made.update({name: work()})) for _ in range(repeats)]
            found[name] = sorted(runs)[repeats // 2]
        except gw.InputError:
            found[name] = None
        return made.pop(name, None)

    ex = task("open", lambda: gw.Explorer(table, label="group"), 3)
    top, jitter = table[table["group"] == 0].iloc[:1000, :p].mean().to_numpy(), np.random.default_rng(0).uniform
    window = gw.Window(top, max(1.5, np.sqrt(p) / 2))
    task("read", lambda: ex.read(window.scaled(jitter(1, 1.1))), 5)
    task("window_at", lambda: ex.window_at(top, 200), 3)
    task("weights", lambda: ex.weights(window), 3)
    task("climb", lambda: ex.climb(window))
    task("trace", lambda: ex.trace(gw.Window(4 * np.eye(p)[1], 1.0)))
    task("fine_structure", lambda: ex.fine_structure(window))
    task("stability", lambda: ex.stability(window))
    feature = task("survey", ex.survey)[0]
    task("members", lambda: ex.members(feature), 3)
    task("strangeness", ex.strangeness, 3)
    task("compare", lambda: ex.compare(feature, ex), 3)
    task("check_clustering", ex.check_clustering)
    task("find_holes", ex.find_holes)
    density = task("density", lambda: ex.density(0))
    task("slice", lambda: density.slice(0, 1), 3)
    task("projection", lambda: density.projection(0, 1), 3)
    task("revealing_slices", lambda: ex.revealing_slices(density))
    return found


def run() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print_grid(lambda n, p: pool.submit(measure, n, p).result())
