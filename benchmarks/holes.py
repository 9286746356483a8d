"""The hole search against the slides' procedure, and its growth with the rows."""

import tracemalloc

import numpy as np
from scipy.optimize import minimize

import gw_app as gw
from benchmarks.timing import VERSUS, header, row, seconds, span, versus
from gw_app.files.samples import SAMPLES
from gw_app.holes.search import PENALTY, SHARES, optimized, starting_points
from gw_app.holes.whitened import Whitened
from gw_app.warmup import compile_kernels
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


def run() -> None:
    compile_kernels()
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
