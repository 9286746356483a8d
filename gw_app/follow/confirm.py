"""Tests of a feature on rows that had no part in finding it."""

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.estimator.fit import LocalFit
from gw_app.estimator.reading import Reading, read
from gw_app.estimator.rows import Rows
from gw_app.estimator.sums import SAMPLE_SIZE, weighted_sums
from gw_app.estimator.window import Window

PEAK_Z = 3.3
LEAST_NARROWING = np.log(1.1)
PEAK_WIDTHS = np.sqrt([1, 2, 4, 8])  # in the peak's own standard deviations
FEWEST_ROWS = 8
PROBES, PROBE_SHARE = 12, 0.5  # this share of so many windows along a bar must name it; sharp bends do not


def look(rows: Rows, window: Window) -> Reading:
    return read(rows, weighted_sums(rows, window, SAMPLE_SIZE))


def holds_peak(unseen: Rows, window: Window) -> bool:
    """`window` has the peak's center and shape. The narrowest decisive window must find its top there."""
    for width in PEAK_WIDTHS:
        wider = window.scaled(width)
        sums = weighted_sums(unseen, wider)
        if sums.n_eff < FEWEST_ROWS:
            continue
        spread = wider.root @ sums.covariance @ wider.root.T
        theta = np.maximum(np.diag(spread), 1e-300)
        error = np.sqrt((2 - 1.25 * np.minimum(theta, 1)) / sums.n_eff)
        if ((-LEAST_NARROWING - np.log(theta)) / error > PEAK_Z).all():
            # With few rows for their columns, the full matrix is mostly noise.
            trust = 1 - np.exp(-sums.n_eff / (10 * len(theta)))
            curvature = np.eye(len(theta)) - trust * spread - (1 - trust) * np.diag(theta)
            if np.linalg.eigvalsh(curvature)[0] > 0:
                offset = width * np.linalg.solve(curvature, wider.root @ sums.shift)
                return bool(np.linalg.norm(offset) < 1 + 2 * np.sqrt(len(theta) / sums.n_eff))
    return False


def holds_band(unseen: Rows, window: Window, nodes: Floats, dimension: int) -> bool:
    """Whether windows along a bar or sheet name it, with no qualification."""
    probes = nodes[np.unique(np.linspace(0, len(nodes) - 1, PROBES).round().astype(int))]
    readings = [look(unseen, window.moved(probe)) for probe in probes]
    plain = [reading for reading in readings if reading.name.doubt is None and reading.name.flat_top is None]
    return bool(
        sum(r.kind in ("bar", "sheet") and r.dimension == dimension for r in plain) >= PROBE_SHARE * len(probes)
    )


def fit_at(rows: Rows, window: Window) -> LocalFit:
    return LocalFit.of(rows, weighted_sums(rows, window))
