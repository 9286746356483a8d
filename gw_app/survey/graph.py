"""The graph of nearest neighbors, and its communities."""

import numpy as np
import scipy
from numpy.random import Generator

from gw_app.common.arrays import Floats, Ints
from gw_app.common.threads import in_runs
from gw_app.estimator.lanes import compiled

TREE_COLUMNS = 6  # in more, a k-d tree is slower than trying every pair
BLOCK = 256  # rows; the distances between one block and four others stay in the cache


def nearest_neighbors(points: Floats, k: int) -> tuple[Ints, Floats]:
    """Each row's k nearest others, and the distances to them, nearest first."""
    n, p = points.shape
    if p <= TREE_COLUMNS:
        tree = scipy.spatial.KDTree(points)
        found = in_runs(lambda run: tree.query(points[run], range(2, k + 2)), n, 4 * BLOCK)
        return np.vstack([which for _, which in found]), np.vstack([distances for distances, _ in found])
    centered = (points - points.mean(0)).astype(np.float32)
    squares = np.square(centered).sum(1)
    left, right = np.column_stack([-2 * centered, np.ones_like(squares)]), np.vstack([centered.T, squares])
    best, which = np.full((n, k), np.finfo(np.float32).max, np.float32), np.zeros((n, k), np.int64)

    def search(run: slice) -> None:
        for start in range(0, n, 4 * BLOCK):
            _keep_nearest(left[run] @ right[:, start : start + 4 * BLOCK], run.start, start, best[run], which[run])

    in_runs(search, n, BLOCK)
    return which, np.sqrt(np.maximum(best + squares[:, None], 0), dtype=float)


@compiled
def _keep_nearest(scores: Floats, first_row: int, first_other: int, best: Floats, which: Ints) -> None:
    for i in range(len(scores)):
        worst = best[i, -1]
        for start in range(0, scores.shape[1], 32):
            run, nearer = scores[i, start : start + 32], 0
            for j in range(len(run)):  # vectorizes, and nearly always finds none
                nearer += run[j] < worst
            for j in range(len(run) if nearer else 0):
                if run[j] < worst and first_other + start + j != first_row + i:
                    at = best.shape[1] - 1
                    while at and best[i, at - 1] > run[j]:
                        best[i, at], which[i, at], at = best[i, at - 1], which[i, at - 1], at - 1
                    best[i, at], which[i, at] = run[j], first_other + start + j
                    worst = best[i, -1]


def jaccard_graph(neighbors: Ints) -> scipy.sparse.csr_array:
    """Each row tied to its neighbors by the share of neighbors that they have in common."""
    n, k = neighbors.shape
    directed = scipy.sparse.csr_array((_overlaps(neighbors).ravel(), neighbors.ravel(), np.arange(n + 1) * k), (n, n))
    return directed + directed.T


@compiled
def _overlaps(neighbors: Ints) -> Floats:
    n, k = neighbors.shape
    seen_by, overlaps = np.full(n, -1), np.empty((n, k))
    for i in range(n):
        seen_by[i] = i
        for j in neighbors[i]:
            seen_by[j] = i
        for a in range(k):
            shared = 1
            for j in neighbors[neighbors[i, a]]:
                shared += seen_by[j] == i
            overlaps[i, a] = shared / (2 * k + 2 - shared)
    return overlaps


def indicator(groups: Ints) -> scipy.sparse.csr_array:
    """Shape (groups, rows), with a 1 where the row is in the group."""
    return scipy.sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def renumbered(groups: Ints) -> Ints:
    return np.unique(groups, return_inverse=True)[1]


def communities(graph: scipy.sparse.csr_array, resolution: float, rng: Generator) -> Ints:
    """Louvain's method, with the moves repeated on the way back down (Rotta and Noack's multilevel refinement)."""
    groups, order = np.arange(graph.shape[0]), rng.permutation(graph.shape[0])

    def improved(groups: Ints) -> Ints:
        starts, ends = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
        _move_nodes(starts, ends, graph.data, graph.sum(1), order, groups, resolution)
        return renumbered(groups)

    groups = improved(groups)
    if groups.max() + 1 == len(groups):
        return groups
    members = indicator(groups)
    return improved(communities((members @ graph @ members.T).tocsr(), resolution, rng)[groups])


@compiled
def _move_nodes(
    starts: Ints, ends: Ints, weights: Floats, degrees: Floats, order: Ints, groups: Ints, resolution: float
) -> None:
    """Moves each node to the neighboring group that most raises modularity, until none does."""
    n, scale = len(degrees), resolution / degrees.sum()
    totals, ties, tied, due = np.zeros(n), np.zeros(n), np.empty(n, np.int64), np.ones(n, np.bool_)
    for i in range(n):
        totals[groups[i]] += degrees[i]
    while due.any():
        for i in order[due[order]]:
            due[i], count, was = False, 0, groups[i]
            for edge in range(starts[i], starts[i + 1]):
                if ends[edge] != i:
                    group = groups[ends[edge]]
                    if ties[group] == 0:
                        tied[count], count = group, count + 1
                    ties[group] += weights[edge]
            totals[was] -= degrees[i]
            best, most = was, ties[was] + degrees[i] * (1e-9 - scale * totals[was])
            for group in tied[:count]:
                gain, ties[group] = ties[group] - scale * degrees[i] * totals[group], 0
                if gain > most:
                    best, most = group, gain
            totals[best] += degrees[i]
            groups[i] = best
            for edge in range(starts[i], starts[i + 1] if best != was else 0):
                due[ends[edge]] |= groups[ends[edge]] != best
