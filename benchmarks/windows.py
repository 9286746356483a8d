"""Reading a window and slicing through it, from Python."""

import numpy as np
from KDEpy import FFTKDE

import gw_app as gw
from benchmarks.timing import VERSUS, clustered, header, seconds, versus
from gw_app.common.threads import one_blas_thread
from gw_app.estimator.plane import Plane, view_plane
from gw_app.estimator.sums import weighted_sums


def usual_sums(x: np.ndarray, window: gw.Window) -> tuple:
    d = x - window.center
    w = np.exp(-0.5 * (d @ window.V * d).sum(1))
    return w.sum(), np.average(x, 0, w), np.cov(x.T, aweights=w, ddof=0)


def blocked_sums(x: np.ndarray, window: gw.Window) -> tuple:
    total, first, second = 0.0, 0.0, 0.0
    for start in range(0, len(x), 8192):
        d = x[start : start + 8192] - window.center
        w = np.exp(-0.5 * np.einsum("ij,ij->i", d @ window.V, d))
        total, first, second = total + w.sum(), first + w @ d, second + (d.T * w) @ d
    return total, first, second


def kdepy_slice(x: np.ndarray, window: gw.Window) -> np.ndarray:
    d = x[:, 2:] - window.center[2:]
    w = np.exp(-0.5 * np.einsum("ij,ij->i", d @ window.V[2:, 2:], d))
    return FFTKDE(bw=0.2).fit(x[:, :2], weights=w).evaluate(128)[1]


def compare(n: int, p: int) -> None:
    rng, x = np.random.default_rng(1), clustered(n, p)
    explorer, size = gw.Explorer(x), f"{n:,} × {p}"
    by_column = np.asfortranarray(x)  # the quicker layout for blocked NumPy

    def fresh() -> gw.Window:
        root = (np.eye(p) + rng.normal(0, 0.3 / np.sqrt(p), (p, p))) / np.sqrt(p)
        return gw.Window.from_matrix(x[rng.integers(n)] / 2, root.T @ root)

    def timed(work, *first) -> float:
        windows = [fresh() for _ in range(22)]
        return seconds(lambda: work(*first, windows.pop()), 21 if n * p < 2e7 else 5)

    versus(f"whole `read`, {size}", timed(explorer.read), "usual NumPy sums", timed(usual_sums, x))
    blocked = min(timed(blocked_sums, x), timed(blocked_sums, by_column))
    plane = Plane(np.zeros(p), np.eye(p)[:2], np.eye(p)[:2], np.column_stack([x.min(0), x.max(0)])[:2])
    with one_blas_thread():
        sums = timed(weighted_sums, explorer.rows)
        section = timed(lambda window: view_plane(explorer.rows, plane, plane.slab(window, 0.5)))
    versus(f"sums alone, {size}", sums, "blocked NumPy", blocked)
    versus(f"128² slice, projection and scatter, {size}", section, "KDEpy, slice only", timed(kdepy_slice, x))


def run() -> None:
    header(*VERSUS)
    for n, p in [(1000, 3), (100_000, 10), (1_000_000, 3), (1_000_000, 10), (200_000, 50)]:
        compare(n, p)
