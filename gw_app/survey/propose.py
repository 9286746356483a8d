"""The first stage: a neighbor graph cuts the rows into more pieces than there are populations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.random import Generator

from gw_app.common.arrays import Flags, Floats, Ints
from gw_app.mixture.model import Components, Mixture
from gw_app.survey.graph import communities, indicator, jaccard_graph, nearest_neighbors, renumbered

TAME = 2.5  # standard deviations; beyond, values grow as logs. A hard clip would pile rows into a false group
METRIC_ROWS = 3000
MOST_DIRECTIONS = 64  # of more columns, their leading components stand in: each boundary costs the square
NEIGHBORS = (6, 20)  # √n / 2 within these: fewer leave chance islands, and more swallow small groups
TAIL = 5.0  # degrees of freedom. A piece's edges are cut off, so its own tails say nothing
SLIGHT_GAIN = 0.03  # nats per row, by which several components beat one by luck
SLIGHT_CONTACT = 0.02  # of a piece's outside edges


@dataclass(frozen=True, eq=False)
class Pieces:
    """Rows in the graph's metric, and how their pieces touch."""

    points: Floats
    owners: Ints
    metric: Floats  # (p, k): from tamed rows to these points
    contacts: Floats  # (k, k) summed edge weights. All pieces are connected through these
    gaps: Floats  # (k, k) between their centers
    degrees: Floats  # (k,) of all edges, inner ones included
    sparseness: Floats  # (k, k) the log volume per row: at a piece's top on the diagonal, and elsewhere where two meet

    def __len__(self) -> int:
        return len(self.contacts)

    @cached_property
    def _points_by_piece(self) -> list[Floats]:
        return split(self.points, self.owners)

    def points_of(self, pieces: Flags) -> Floats:
        return np.vstack([self.points[:0], *(self._points_by_piece[k] for k in np.flatnonzero(pieces))])

    def around_contact(self, first: Flags, second: Flags) -> tuple[Flags, Flags]:
        """Of two groups, the pieces within two steps of where they touch most. A parabola can follow so little."""
        closeness = np.where(self.contacts > 0, self.contacts, -self.gaps)
        near = np.zeros(len(self), bool)
        near[[*np.divmod(np.where(np.outer(first, second), closeness, -np.inf).argmax(), len(self))]] = True
        steps = (self.contacts > 0) & (np.outer(first, first) | np.outer(second, second))
        for _ in range(2):
            near |= steps[near].any(0)
        return near & first, near & second

    def placed(self, points: Floats) -> Floats:
        """Other rows, in this metric."""
        return _tamed(points) @ self.metric


def split[Values: (Floats, Ints)](points: Values, owners: Ints) -> list[Values]:
    return np.split(points[np.argsort(owners, kind="stable")], np.cumsum(np.bincount(owners))[:-1])


def _tamed(points: Floats) -> Floats:
    return np.clip(points, -TAME, TAME) + np.sign(points) * np.log1p(np.maximum(np.abs(points) - TAME, 0))


def _neighbors(points: Floats) -> tuple[Ints, Floats]:
    return nearest_neighbors(points, min(int(np.clip(np.sqrt(len(points)) / 2, *NEIGHBORS)), len(points) - 1))


def column_weights(points: Floats, resolution: float, rng: Generator) -> Floats:
    """A column counts by its spread between pieces over that within them. That mutes noise, whatever the units."""
    points = _tamed(points[:METRIC_ROWS])
    weights = scale = 1 / np.maximum(points.std(0), 1e-6)
    for _ in range(2):
        owners = communities(jaccard_graph(_neighbors(points * weights)[0]), resolution, rng)
        means = indicator(owners) @ points / np.bincount(owners)[:, None]
        within = np.clip(np.square((points - means[owners]) * scale).mean(0), 1e-3, 1 - 1e-3)
        weights = scale * np.sqrt((1 - within) / within)
    return weights


def _without_wild_rows(points: Floats) -> Floats:
    """They are drawn in toward the others, or one of them would swell every shape through the pooled one."""
    middle = np.median(points[:100], axis=0)
    distances = np.linalg.norm(points - middle, axis=1, keepdims=True) + 1e-12
    return middle + (points - middle) * np.minimum(1, 4 * np.quantile(distances, 0.75, method="lower") / distances)


def fitted_components(points: Floats, owners: Ints) -> Components:
    """A Student t for each group. Its shape is steadied by the pooled one, as if by one more row for each column."""
    n, p = points.shape
    sizes = np.bincount(owners)
    parts = [_without_wild_rows(own) for own in split(points, owners)]
    centers = np.array([own.mean(0) for own in parts])
    scatters = np.array([(own - center).T @ (own - center) for own, center in zip(parts, centers, strict=True)])
    pooled = scatters.sum(0) / sizes.sum()
    pooled += np.diag(3 * p / n * np.diag(pooled) + 1e-12)
    scales = (np.einsum("kij,ji->k", scatters, np.linalg.inv(pooled)) / p + 2) / (sizes + 1)
    shapes = (scatters + p * scales[:, None, None] * pooled) / (sizes + p)[:, None, None]
    return Components(sizes / n, centers, shapes, np.full(len(sizes), TAIL))


def gain_over_one(pieces: Components, points: Floats) -> float:
    """Nats per row by which these components beat a single one, less what their further parameters buy (Akaike)."""
    (n, p), one = points.shape, fitted_components(points, np.zeros(len(points), int))
    gains = Mixture(pieces.reweighted(1 / pieces.mass), -np.inf).log_density(points) - one.log_densities(points)[0]
    return float(gains.mean() - (len(pieces) - 1) * (p * (p + 3) / 2 + 1) / n)


class Neighborhoods:
    """The rows in a metric that mutes noise, each tied to its nearest others. It can be cut in many ways."""

    def __init__(self, points: Floats, resolution: float, rng: Generator) -> None:
        self.resolution, self.metric = resolution, np.diag(column_weights(points, resolution, rng))
        if MOST_DIRECTIONS < points.shape[1] < len(points) / 4:  # the components of few rows are mostly noise
            axes = np.linalg.eigh(np.cov(_tamed(points[:METRIC_ROWS]) @ self.metric, rowvar=False))[1]
            self.metric = self.metric @ axes[:, -MOST_DIRECTIONS:]
        self.points = _tamed(points) @ self.metric
        self.neighbors, distances = _neighbors(self.points)
        self.graph, logs = jaccard_graph(self.neighbors), np.log(distances + 1e-9)
        # The dimension in which neighborhoods grow (Levina and Bickel) turns their radii into volumes.
        dimension = np.clip(1 / max(np.mean(logs[:, -1:] - logs[:, :-1]), 1e-9), 1, points.shape[1] + 1)
        self.log_volumes = dimension * logs[:, -1]

    def pieces(self, rng: Generator) -> Pieces:
        points, neighbors, volumes, rows = self.points, self.neighbors, self.log_volumes, np.arange(len(self.points))
        owners = communities(self.graph, self.resolution, rng)
        for _ in range(2):  # a graph's cuts wind through chance gaps, and these steps straighten them
            offers = np.column_stack([owners, owners[neighbors]])
            likelihoods = fitted_components(points, owners).log_densities(points)[offers, rows[:, None]]
            owners = renumbered(offers[rows, likelihoods.argmax(1)])
        members, k = indicator(owners), owners.max() + 1
        edges, pairs = (members @ self.graph @ members.T).toarray(), (k * owners[:, None] + owners[neighbors]).ravel()
        sums = np.bincount(pairs, (volumes[:, None] + volumes[neighbors]).ravel() / 2, k * k).reshape(k, k)
        counts = np.bincount(pairs, minlength=k * k).reshape(k, k)
        sparseness = np.where(counts + counts.T, (sums + sums.T) / np.maximum(counts + counts.T, 1), volumes.max())
        np.fill_diagonal(sparseness, [np.quantile(own, 0.15) for own in split(volumes, owners)])
        centers = members @ points / members.sum(1)[:, None]
        gaps = np.linalg.norm(centers[:, None] - centers, axis=-1)
        contacts, degrees = _contacts(edges, gaps), edges.sum(1) + 1e-9
        return Pieces(points, owners, self.metric, contacts, gaps, degrees, sparseness)


def _contacts(edges: Floats, gaps: Floats) -> Floats:
    """Without slight contacts, but with a faint one between the nearest pieces of any two islands."""
    contacts = edges - np.diag(np.diag(edges))
    contacts[contacts < SLIGHT_CONTACT * np.minimum.outer(contacts.sum(1), contacts.sum(1))] = 0
    bridges = scipy.sparse.csgraph.minimum_spanning_tree(np.where(contacts > 0, 0, gaps) + 1e-6).toarray()
    return np.where((bridges + bridges.T > 0) & (contacts == 0), 1e-3, contacts)
