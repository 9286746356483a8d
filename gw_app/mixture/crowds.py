"""Spots where rows crowd more tightly than a mixture explains."""

import numpy as np
import scipy
from scipy.special import gammaln

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator.lanes import compiled
from gw_app.mixture.model import Components, Mixture, Patch, Prior

NEIGHBORS = 12
CELL_ROWS = 256  # neighbors are sought within cells of this many rows, which keeps the time linear
MOST_SPOTS = 24
SEED_ROWS, PATCH_ROWS = 20, 1200
LEAST_EXCESS = np.log(2)


@compiled
def _neighbor_distances(ordered: Floats, stride: int) -> Floats:
    """For every `stride`-th row, the squared distance to its NEIGHBORS-th neighbor among the rows around it."""
    p, n = ordered.shape
    out, squared, nearest = np.empty((n + stride - 1) // stride), np.empty(CELL_ROWS), np.empty(NEIGHBORS + 1)
    size = min(CELL_ROWS, n)
    for m in range(len(out)):
        row = m * stride
        first = max(0, min(row - size // 2, n - size))
        squared[:] = 0
        for j in range(p):
            values, own = ordered[j, first:], ordered[j, row]
            for i in range(size):
                squared[i] += (values[i] - own) ** 2
        nearest[:] = 1e300
        for i in range(size):
            if squared[i] < nearest[NEIGHBORS]:
                at = NEIGHBORS
                while at and nearest[at - 1] > squared[i]:
                    nearest[at], at = nearest[at - 1], at - 1
                nearest[at] = squared[i]
        out[m] = nearest[NEIGHBORS]
    return out


class Crowds:
    def __init__(self, points: Floats, prior: Prior) -> None:
        self._points, self._prior = points, prior
        n, p = points.shape
        order = scipy.spatial.KDTree(points, leafsize=64, balanced_tree=False, compact_nodes=False).indices
        self._columns = np.ascontiguousarray(points.T).take(order, axis=1)
        stride = 1 if n < 5000 else 4
        self._spots = self._columns[:, ::stride].T
        self._reach2 = _neighbor_distances(self._columns, stride) + prior.floor.sum()
        log_ball = p / 2 * np.log(np.pi * self._reach2) - gammaln(p / 2 + 1)
        self._log_density = np.log(NEIGHBORS / n) - log_ball

    def added_to(self, mixture: Mixture, most: int = MOST_SPOTS) -> Mixture:
        """The mixture with a component at each crowd that pays for one."""
        n = len(self._points)
        excess = self._log_density - mixture.log_density(self._spots)
        waiting = np.argsort(-excess)[: 200 * most]
        waiting = waiting[excess[waiting] > LEAST_EXCESS] if n > 2 * SEED_ROWS else waiting[:0]
        for _ in range(most):
            if not len(waiting):
                break
            spot, reach2 = self._spots[waiting[0]], self._reach2[waiting[0]]
            near = self._columns[:, self._nearest(spot)].T
            patch = Patch(near, mixture.log_density(near), n, self._prior)
            component, score = patch.fit(Components.around([near[:SEED_ROWS]], n, self._prior), 25, 0.05)
            waiting = waiting[np.square(self._spots[waiting] - spot).sum(1) > 2 * reach2]
            if len(component) and score > patch.fit(component[:0], 0)[1]:
                mixture = mixture.plus(component)
                waiting = waiting[mixture.shares(self._spots[waiting])[-2] < 0.3] if len(waiting) else waiting
        return mixture

    def _nearest(self, spot: Floats) -> Ints:
        squared = _squared_distances(self._columns, spot)
        near = np.argpartition(squared, min(PATCH_ROWS, len(squared) - 1))[: PATCH_ROWS + 1]
        return near[np.argsort(squared[near])]


@compiled
def _squared_distances(columns: Floats, spot: Floats) -> Floats:
    squared = np.zeros(columns.shape[1])
    for j in range(len(spot)):
        for i in range(len(squared)):
            squared[i] += (columns[j, i] - spot[j]) ** 2
    return squared
