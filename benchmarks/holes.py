"""The hole search against the slides' procedure and persistent homology, and its growth with the rows.

GW_PEERS names a Python that has `ripser`, and GW_TIMED a real table, of which the first 20,000 rows are searched.
"""

import os
import time
import tracemalloc

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import gw_app as gw
from benchmarks.populations import measurements, peer
from benchmarks.timing import VERSUS, header, row, seconds, span, versus
from gw_app.files.samples import SAMPLES
from gw_app.holes.search import PENALTY, SHARES, optimized, starting_points
from gw_app.holes.whitened import Whitened
from gw_app.warmup import compile_kernels
from tests.support.shapes import arc, blobs, turned
from tests.support.smith import log_ratio


def plain_search(x: np.ndarray, start: np.ndarray, share: float) -> float:
    p, lower = x.shape[1], np.tril_indices(x.shape[1])

    def objective(flat: np.ndarray) -> float:
        shape = np.zeros((p, p))
        shape[lower] = flat[p:]
        return log_ratio(x, shape, flat[:p], share * len(x), 0.1 * p, PENALTY)

    return minimize(
        objective, np.r_[start, np.eye(p)[lower]], method="L-BFGS-B", options={"maxiter": 40, "ftol": 2e-4}
    ).fun


def shapes(rng: np.random.Generator) -> dict[str, np.ndarray]:
    shell, turn = rng.normal(size=(3000, 3)), rng.uniform(1, 20, 1500)
    shell = np.pad(shell / np.linalg.norm(shell, axis=1, keepdims=True), [(0, 0), (0, 5)])
    made = {
        "Ring in 20 columns": arc(1, 20, 3000, rng, 0.1),
        "Shell in 3 of 8": shell + rng.normal(0, 0.1, shell.shape),
        "Ring beside three clusters": np.vstack(
            [4 * arc(1, 5, 1000, rng, 0.12), blobs(10 + 8 * np.eye(3, 5), [1000] * 3, rng)[0]]
        ),
        "Six clusters, no hole": blobs(7 * np.vstack([np.eye(3), -np.eye(3)]), [500] * 6, rng)[0],
        "Spiral, no hole": np.column_stack([turn * np.cos(turn), turn * np.sin(turn)]) + rng.normal(0, 0.4, (1500, 2)),
    }
    tables = {name: turned(rows, rng) for name, rows in made.items()} | {"Pollen, three": SAMPLES["pollen"].load()}
    if timed := os.environ.get("GW_TIMED"):
        tables["Real table"] = measurements(gw.read_table(timed)).iloc[:20_000]
    return tables


def beside_homology() -> None:
    header("Table", "Our holes, by dimension", "Time", "Ripser's loops; voids", "Time")
    for name, table in shapes(np.random.default_rng(1)).items():
        values, start = pd.DataFrame(table), time.perf_counter()
        holes = [f.dimension for f in gw.Explorer(values).find_holes() if f.confirmed and f.kind == "hole"]
        ours, (counts, theirs) = time.perf_counter() - start, peer("ripser", values / values.std())
        row(name, ", ".join(map(str, holes)) or "none", span(ours), "; ".join(map(str, counts)), span(theirs))
    print()


def run() -> None:
    compile_kernels()
    if "GW_PEERS" in os.environ:
        beside_homology()
    pollen, rng = gw.Explorer(SAMPLES["pollen"].load()), np.random.default_rng(0)
    x = Whitened.of(pollen._study, pollen._study.shuffled(pollen.n_rows // 2)).points
    starts, columns = (
        [(start, share) for share in SHARES for start in starting_points(x, None, 5, rng)],
        np.ascontiguousarray(x.T),
    )
    header(*VERSUS)
    ours = seconds(lambda: [optimized(columns, np.eye(5), start, 0.5, share) for start, share in starts], 3)
    plain = seconds(lambda: [plain_search(x, start, share) for start, share in starts], 1, warm=False)
    versus("15 starts on half of pollen, one thread", ours, "SciPy, numerical gradients", plain)
    print()
    header("Whole `find_holes`", "Time", "Peak memory")
    tables = {"pollen": pollen.table} | {
        f"{n:,} × {p}": rng.normal(size=(n, p)) for n, p in [(10**5, 5), (10**6, 5), (5000, 50)]
    }
    for name, table in tables.items():
        duration = seconds(gw.Explorer(table).find_holes, 1, warm=False)
        explorer = gw.Explorer(table)
        tracemalloc.start()
        explorer.find_holes()
        row(name, span(duration), f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()
