"""Quick, rough looks for a dip among a window's rows. They only propose: `boundary` tests."""

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator.lanes import compiled

BINS, REACH = 36, 5.0  # of a histogram, and its reach in standard deviations
FEW_CLUSTERS, RING_DEPTH = 3, 1.5  # so few cut a ring into arcs, whose chords show a dip of up to this many times


@compiled
def lumpiness(values: Floats, count: int) -> Floats:
    """Of each line's first values: the spread, and a weight from 1 up that grows with their surest dip."""
    out, counts, before = np.empty((2, len(values))), np.empty(BINS + 2), np.empty(BINS)
    for j in range(len(values)):
        mean = variance = after = surest = 0.0
        for i in range(count):
            mean += values[j, i] / count
        for i in range(count):
            variance += (values[j, i] - mean) ** 2 / count
        spread = np.sqrt(variance) + 1e-150
        counts[:], gain = 0, BINS / (2 * REACH * spread)
        for i in range(count):
            counts[int(min(max((values[j, i] - mean) * gain + BINS / 2 + 1, 0.0), BINS + 1.0))] += 1
        counts[0] = counts[-1] = 0
        near = counts[:-2] + counts[1:-1] + counts[2:]
        for at in range(BINS):
            before[at] = max(near[at], before[at - 1] if at else 0.0)
        for at in range(BINS - 2, 0, -1):
            after = max(after, near[at + 1])
            top = min(before[at - 1], after)
            surest = max(surest, (top - near[at]) / np.sqrt(top + near[at] + 4))
        out[0, j], out[1, j] = spread, 1 + surest / 2
    return out


@compiled
def likeliest_pairs(points: Floats, most: int) -> tuple[Floats, Ints]:
    """For each count of k-means clusters, the surest dip between neighbors: its rough z, and 1 and 2 for their rows."""
    d, n = points.shape
    centers, owners = np.zeros((most, d)), np.zeros(n, np.int64)
    best, sides = np.zeros(most + 1), np.zeros((most + 1, n), np.int64)
    scatter = _settle(points, centers[:1], owners)
    for k in range(2, most + 1):
        widest, axis = divmod(scatter.argmax(), d)
        step = np.sqrt(scatter[widest, axis] / n) / 4
        centers[k - 1] = centers[widest]
        centers[k - 1, axis] += step
        centers[widest, axis] -= step
        scatter = _settle(points, centers[:k], owners)
        dips = _dips(points, centers[:k], owners)
        around = dips.copy()  # the surest dip on the gentlest way from one cluster to another
        for via in range(k):
            for a in range(k):
                for b in range(k):
                    around[a, b] = min(around[a, b], max(around[a, via], around[via, b]))
        for a in range(k):
            for b in range(a):
                if best[k] < dips[a, b] <= around[a, b]:
                    best[k] = dips[a, b]
                    for i in range(n):
                        sides[k, i] = (owners[i] == a) + 2 * (owners[i] == b)
    return best, sides


@compiled
def _settle(points: Floats, centers: Floats, owners: Ints) -> Floats:
    """Lloyd's steps. Returns each cluster's sum of squares along each direction."""
    (d, n), k = points.shape, len(centers)
    nearest, squared, scatter = np.empty(n), np.empty(n), np.zeros((k, d))
    for _ in range(1 if k == 1 else 4):
        nearest[:] = 1e300
        for c in range(k):
            squared[:] = 0
            for j in range(d):
                for i in range(n):
                    squared[i] += (points[j, i] - centers[c, j]) ** 2
            for i in range(n):
                owners[i] = c if squared[i] < nearest[i] else owners[i]
                nearest[i] = min(nearest[i], squared[i])
        for c in range(k):
            for i in range(n):
                squared[i] = owners[i] == c
            size = squared.sum() + 1e-9
            for j in range(d):
                first = second = 0.0
                for i in range(n):
                    first += squared[i] * points[j, i]
                    second += squared[i] * points[j, i] ** 2
                centers[c, j], scatter[c, j] = first / size, second - first**2 / size
    return scatter


@compiled
def _dips(points: Floats, centers: Floats, owners: Ints) -> Floats:
    """A rough z of the dip between each two clusters, from the rows near each one's middle and between them."""
    (d, n), k = points.shape, len(centers)
    products, inner = np.zeros((k, n)), np.empty((k, k))
    for c in range(k):
        for j in range(d):
            for i in range(n):
                products[c, i] += centers[c, j] * points[j, i]
        for other in range(k):
            inner[c, other] = (centers[c] * centers[other]).sum()
    sizes, spreads, lengths = np.bincount(owners, minlength=k) + 1e-9, np.zeros((k, k)), np.empty((k, k))
    for i in range(n):  # from here on, a row's place on the way from its own center to each other one
        a, own = owners[i], products[owners[i], i]
        for b in range(k):
            products[b, i] += inner[a, a] - inner[a, b] - own
            spreads[a, b] += products[b, i] ** 2 / sizes[a]
    spreads = np.sqrt(spreads) + 1e-150
    for a in range(k):
        lengths[a] = inner[a, a] + np.diag(inner) - 2 * inner[a]
    lows, reach = lengths * spreads / (spreads + spreads.T), 1.4 / (1 / spreads + 1 / spreads.T)
    tops, between = np.zeros((k, k)), np.zeros((k, k))
    for i in range(n):
        a = owners[i]
        for b in range(k):
            tops[a, b] += abs(products[b, i]) < reach[a, b]
            between[a, b] += abs(products[b, i] - lows[a, b]) < reach[a, b]
    tops, between = np.minimum(tops, tops.T), between + between.T
    depth = RING_DEPTH if k <= FEW_CLUSTERS else 1.0
    return (tops - depth * between) / np.sqrt(tops + depth**2 * between + 1)
