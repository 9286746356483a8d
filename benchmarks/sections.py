"""Kernel densities and their slices."""

import tempfile
import warnings

import numpy as np
from playwright.sync_api import sync_playwright
from scipy.stats import gaussian_kde
from sklearn.neighbors import KernelDensity
from statsmodels.nonparametric.kernel_density import KDEMultivariate

import gw_app as gw
from benchmarks.page import frames_per_second
from benchmarks.timing import VERSUS, clustered, header, row, seconds, span, versus
from tests.support.browser import App, Server, launch


def run() -> None:
    header(*VERSUS)
    density = gw.Explorer(clustered(20_000, 5)).density()
    grid, scores = density.slice(0, 1), density.centers.T
    points = np.pad(np.column_stack([axis.ravel() for axis in np.meshgrid(grid.x, grid.y)]), ((0, 0), (0, 3)))
    scipy, tree = (
        gaussian_kde(scores.T),
        KernelDensity(bandwidth=float(np.median(density.bandwidths)), rtol=1e-4).fit(scores),
    )
    peers = {
        "SciPy `gaussian_kde`": lambda: scipy(points.T),
        "scikit-learn `KernelDensity`": lambda: tree.score_samples(points),
    }
    ours = seconds(lambda: density.slice(0, 1))
    for name, work in peers.items():
        versus("128² slice, 20,000 rows", ours, name, seconds(work, 1, warm=False))
    small = clustered(2000, 5)
    with warnings.catch_warnings(action="ignore"):
        theirs = seconds(lambda: KDEMultivariate(small, "ccccc", bw="cv_ml"), 1, warm=False)
    versus("fit, 2,000 rows", seconds(lambda: gw.Explorer(small).density(), 5), "statsmodels `cv_ml`", theirs)
    print()
    header("One class", "Fit", "Slice", "Projection")
    for n in (10**4, 10**5, 10**6):
        explorer = gw.Explorer(clustered(n, 5))
        fit, density = seconds(explorer.density, 1, warm=False), explorer.density()
        row(
            f"{n:,} rows",
            span(fit),
            *(span(seconds(lambda draw=draw: draw(0, 1), 3)) for draw in (density.slice, density.projection)),
        )
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as home, Server(home) as server:
        app = App(launch(playwright), server.link).rest().open_sample("Hipparcos").press("Sections")
        print(f"\nDragging a slice through 18,521 rows: {frames_per_second(app.page, '#hidden-2'):.0f} frames/s")
