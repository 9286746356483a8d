"""Small, tight groups on a wide background. No dip need part them from it, so a mixture proposes them."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from gw_app.common.arrays import Floats
from gw_app.common.progress import silent
from gw_app.common.threads import in_parallel
from gw_app.estimator.boundary import STEPS, WIDTH, Profile, middle_and_spread
from gw_app.estimator.window import Window
from gw_app.mixture.crowds import Crowds
from gw_app.mixture.model import Components, Mixture, Patch
from gw_app.mixture.rest import Place, rows_near
from gw_app.mixture.search import find_mixture
from gw_app.mixture.study import Study
from gw_app.mixture.tree import TIGHT

FEWEST_ROWS = 1000  # with fewer, the graph's own pieces are as small as any bump that could be confirmed
MIXTURE_COLUMNS = 10  # in more, a mixture is slow, and a group that is not very tight has a dip around it anyway
MIXTURE_ROWS = 12_000  # it is fitted to these, and then all rows are searched for crowds that it misses
TRIES = 6  # in more columns, the most crowded spots alone are fitted
LARGEST = 0.45  # of the rows of the population around it
SURROUNDINGS = 10  # times a bump's rows: how far out its test looks
LEAST_Z = 2.5  # more than a boundary needs, since many crowds are tried
LEAST_SAG = 0.2  # with many rows, any lopsided cloud shows a slighter one
HOLLOW = np.log(3)  # if all else is this much thinner at its middle than at its ends, it is a stretch of a bar
PROMINENCE = 1.3  # how many times more a window on a bump must hold than one beside it


@dataclass(frozen=True)
class Bump:
    component: Components
    others: Mixture  # the density of all else, in the search that found it
    profile: Profile  # of the unseen rows, by their log distance from it
    z: float

    def shares(self, points: Floats) -> Floats:
        return self.others.plus(self.component).shares(points)[-2]

    def overlaps(self, other: Bump) -> bool:
        return bool(max(self.shares(other.component.centers)[0], other.shares(self.component.centers)[0]) > 0.1)


def _log_radii(component: Components, points: Floats) -> Floats:
    window = Window.from_covariance(component.centers[0], component.shapes[0])
    return np.log(window.squared_distance(points) + 1e-12) / 2


def find_bumps(study: Study, points: Floats, pieces: Mixture, hosts: Components) -> list[Bump]:
    """Each half of the rows is searched, and tested on the other. `hosts` has a component for each population.

    The rows of one cloud, however heavy its tails, thin out ever faster with the log of their distance. Around a bump
    they thin out and then level off, so the profile sags.
    """
    if len(points) < FEWEST_ROWS:
        return []
    seen, known = [points] if study.rest else [points[::2], points[1::2]], pieces.components

    def hunt(half: int) -> list[tuple[Components, Mixture, int]]:
        if study.space.p <= MIXTURE_COLUMNS:
            found = find_mixture(seen[half], study.prior, study.rng(7, half), silent, 2, MIXTURE_ROWS)
            small = found.components.weights < LARGEST * hosts.weights.max()
        else:
            found = Crowds(seen[half], study.prior).added_to(pieces, TRIES)
            under = known.log_sizes[known.log_densities(found.components.centers).argmax(0)]
            small = (found.components.log_sizes < under + TIGHT / 2) & (np.arange(len(under)) >= len(known))
        return [(found.components[[k]], found.without([k]), half) for k in np.flatnonzero(small)]

    crowds = [crowd for found in in_parallel(hunt, range(len(seen))) for crowd in found]
    tests = [
        (shells, seen[-1 - half])
        for crowd, others, half in crowds
        if (shells := _Shells.around(crowd, others, seen[half], hosts))
    ]
    if study.rest and tests:
        around = rows_near(study.rows, study.rest, [shells.place(study) for shells, _ in tests])
        unseen = [study.space.points(near.take(np.arange(near.n))) for near in around]
        tests = [(shells, rows) for (shells, _), rows in zip(tests, unseen, strict=True)]
    bumps: list[Bump] = []
    for bump in sorted((shells.on(rows) for shells, rows in tests), key=lambda bump: -bump.z):
        is_new = not any(bump.overlaps(other) for other in bumps)
        sags = bump.z > LEAST_Z and bump.profile.sag(bump.profile.slackest)[0] > LEAST_SAG
        if sags and is_new and len(refitted := _refitted(study, points, bump.others, bump.component)):
            bumps.append(replace(bump, component=refitted))
    return bumps


@dataclass(frozen=True)
class _Shells:
    """Windows in the log of the distance from a crowd, from its own rows out to its surroundings."""

    crowd: Components
    others: Mixture
    inner: float
    outer: float
    width: float
    at: int  # where the profile of the searched rows sags most
    rivals: Floats  # the densest spots just outside it

    @classmethod
    def around(cls, crowd: Components, others: Mixture, seen: Floats, hosts: Components) -> _Shells | None:
        """None unless it is small and tight beside the population around it, which runs on under it."""
        radii, size = _log_radii(crowd, seen), max(2, round(crowd.mass * len(seen)))
        order = np.argpartition(radii, count := min(SURROUNDINGS * size, len(seen) // 2))[: count + 1]
        own, around = np.split(order := order[radii[order].argsort()], [min(size, count)])
        beside = np.bincount(hosts.log_densities(seen[around]).argmax(0))
        host = hosts[np.flatnonzero(beside >= beside.max() / 2)].merged()  # a graph may have cut a level background
        fills_a_gap = np.quantile(others.log_density(seen[own]), 0.8) > others.log_density(crowd.centers)[0] + HOLLOW
        if fills_a_gap or crowd.mass > LARGEST * host.mass or crowd.log_sizes[0] > host.log_sizes[0] - np.log(2):
            return None
        inner, spread = middle_and_spread(radii[own])
        length = max(radii[around[: max(3 * size, int(host.mass * len(seen) / 2) - size)][-1]] - inner, 1e-9)
        width = WIDTH * spread / length / 2
        spots = seen[around.take(np.linspace(size // 2, 2 * size, 32).astype(int), mode="clip")]
        rivals = spots[np.argsort(-_weights(crowd, spots, seen[order]).sum(1))[: len(spots) // 4]]
        return cls(
            crowd, others, inner, inner + length, width, Profile.of((radii - inner) / length, width).slackest, rivals
        )

    def place(self, study: Study) -> Place:
        reach = np.exp(2 * (self.outer + 3 * max(self.width, STEPS[1]) * (self.outer - self.inner)))
        return Place(study.space.window(self.crowd.centers[0], self.crowd.shapes[0]), reach, self.crowd.mass)

    def on(self, unseen: Floats) -> Bump:
        """It must also be denser than its rivals, as no stretch of a level cloud's edge is."""
        radii = _log_radii(self.crowd, unseen)
        profile = Profile.of((radii - self.inner) / (self.outer - self.inner), self.width)
        weights = _weights(self.crowd, np.vstack([self.crowd.centers, self.rivals]), unseen[radii < self.outer + 0.5])
        excess = weights[0] - PROMINENCE * weights[1:].mean(0)
        z = min(profile.sag_z(self.at), float(excess.sum() / np.sqrt(excess @ excess + 1e-9)))
        return Bump(self.crowd, self.others, profile, z)


def _weights(crowd: Components, centers: Floats, points: Floats) -> Floats:
    """(centers, points): in windows of the crowd's shape, wide enough for its rows in any number of columns."""
    root = Window.from_covariance(crowd.centers[0], crowd.shapes[0]).root.T / max(1, np.sqrt(centers.shape[1] / 4))
    return np.exp(-np.minimum(scipy.spatial.distance.cdist(centers @ root, points @ root, "sqeuclidean") / 2, 600))


def _refitted(study: Study, points: Floats, others: Mixture, crowd: Components) -> Components:
    """On both halves."""
    count = min(int(SURROUNDINGS * crowd.mass * len(points)), len(points) - 1)
    near = points[np.argpartition(_log_radii(crowd, points), count)[: count + 1]]
    return Patch(near, others.log_density(near), len(points), study.prior).fit(crowd, 30, 0.05)[0]
