"""A bandwidth per row and component, by leave-one-out likelihood."""

import numpy as np
import scipy

from gw_app.common.arrays import Floats
from gw_app.common.threads import CORES, in_parallel
from gw_app.sections.kernels import leave_one_out

SHARED_ROWS, SHARED_QUERIES = 20_000, 600  # the shared bandwidth is fitted on a sample, then scaled to all rows
SHARED_STEPS = 30
EXACT_ROWS, NEIGHBORHOOD = 6000, 1536  # beyond the first, a row's neighbors are sought among this many nearby rows
PRIOR_ROWS = 1.0  # each row's bandwidth is drawn toward the shared one by this many rows' worth
NARROWEST, WIDEST = 0.5, 4.0  # in shared bandwidths; narrower kernels draw streaks and lone bright points


def shared_bandwidth(scores: Floats, floor: Floats) -> Floats:
    """`scores` is (rows, components), in random order. `floor` is the least variance."""
    n, d = scores.shape
    sample = np.ascontiguousarray(scores[:SHARED_ROWS].T)
    queries = np.arange(min(n, SHARED_QUERIES))
    variance = sample.var(1) * sample.shape[1] ** (-2 / (d + 4)) + floor
    for _ in range(SHARED_STEPS):
        received, offsets = leave_one_out(sample / np.sqrt(variance)[:, None], queries, n)
        before, variance = variance, np.maximum(variance * offsets.sum(1) / max(received.sum(), 1), floor)
        if np.abs(np.log(variance / before)).max() < 0.02:
            break
    return np.sqrt(np.maximum(variance * (sample.shape[1] / n) ** (2 / (d + 4)), floor))


def row_bandwidths(scores: Floats, floor: Floats) -> tuple[Floats, Floats]:
    """The rows, reordered, and their bandwidths: both (components, rows). Further EM steps would only overfit."""
    shared, n = shared_bandwidth(scores, floor), len(scores)
    if n > EXACT_ROWS:
        scores = scores[scipy.spatial.KDTree(scores / shared, leafsize=256, compact_nodes=False).indices]
    scaled = np.ascontiguousarray((scores / shared).T)
    reach = n if n <= EXACT_ROWS else NEIGHBORHOOD
    parts = in_parallel(lambda queries: leave_one_out(scaled, queries, reach), np.array_split(np.arange(n), CORES))
    received, offsets = (sum(part) for part in zip(*parts, strict=True))
    relative = np.sqrt((offsets + PRIOR_ROWS) / (received + PRIOR_ROWS)).clip(NARROWEST, WIDEST)
    return np.ascontiguousarray(scores.T), np.maximum(shared[:, None] * relative, np.sqrt(floor)[:, None])
