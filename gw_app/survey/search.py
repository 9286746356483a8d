"""The whole search, once, and its result at any level of detail."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np
from numpy.random import Generator

from gw_app.common.arrays import Flags, Floats, Ints
from gw_app.common.progress import Progress
from gw_app.common.threads import in_parallel
from gw_app.mixture.members import Membership
from gw_app.mixture.model import Mixture
from gw_app.mixture.rest import Place, rows_near
from gw_app.mixture.space import Space
from gw_app.mixture.study import Study
from gw_app.survey.boundary import Line
from gw_app.survey.bumps import Bump, find_bumps
from gw_app.survey.confirm import Trial, combined
from gw_app.survey.graph import indicator, renumbered
from gw_app.survey.join import Tree, around_contact, join
from gw_app.survey.propose import Pieces, column_weights, fitted_components, propose
from gw_app.survey.settings import Settings

FEWEST_ROWS = 12
RUN_ROWS = 25_000  # in all runs together
MOST_HUNTED_VALUES = 40_000_000  # the hunt for bumps holds several copies


@dataclass(frozen=True)
class Boundary:
    """Between two groups. Its line and profile are those of the searched rows, and its z that of unseen ones."""

    groups: tuple[int, int]
    ends: Floats  # (2, p) in the mixture's space: the middles of the two sides
    normal: Floats  # (p,) the weights of the coordinate along which they part; zeros around a bump
    heights: Floats  # what windows hold, from the first end to the second
    low: int
    depth: float  # how many times more the lower top holds than the low point
    z: float
    parted: bool


@dataclass(frozen=True, eq=False)
class Search:
    """Its mixture has a component for each piece, and then one for each bump."""

    space: Space
    settings: Settings
    pieces: Pieces
    tree: Tree
    bumps: list[Bump]
    mixture: Mixture
    trials: list[Trial]
    _tested: dict[bytes, Boundary] = field(default_factory=dict)

    def groups(self, detail: int = 0, confirmed: bool = False) -> Ints:
        """Each component's group. A bump is one of its own at any detail."""
        groups = self.tree.groups(detail)
        while confirmed and (failed := [found for found in self._between_pieces(groups) if not found.parted]):
            first, second = min(failed, key=lambda found: found.depth).groups
            groups = renumbered(np.where(groups == second, first, groups))
        return np.append(groups, groups.max() + 1 + np.arange(len(self.bumps)))

    def membership(self, components: Flags) -> Membership:
        return Membership(self.space.standardizer, self.mixture, tuple(np.flatnonzero(components).tolist()))

    @cached_property
    def _hosts(self) -> list[int]:
        pieces = self.mixture.components[: len(self.pieces)]
        return [int(pieces.log_densities(bump.component.centers).argmax()) for bump in self.bumps]

    def hosts(self, groups: Ints) -> dict[int, int]:
        """For each bump's group, the one that it lies in."""
        return dict(zip(groups[len(self.pieces) :].tolist(), groups[self._hosts].tolist(), strict=True))

    def boundaries(self, groups: Ints) -> list[Boundary]:
        """Between all neighbors."""
        found = self._between_pieces(groups[: len(self.pieces)])
        for bump, pair in zip(self.bumps, self.hosts(groups).items(), strict=True):
            center, low = bump.component.centers[0], bump.profile.slackest
            depth = float(np.exp(bump.profile.sag(low)[0]))
            found.append(
                Boundary(pair, np.array([center] * 2), 0 * center, bump.profile.heights, low, depth, bump.z, True)
            )
        return found

    def _between_pieces(self, groups: Ints) -> list[Boundary]:
        members, counterparts = indicator(groups), [trial.counterparts(groups) for trial in self.trials]

        def boundary(pair: list[int]) -> Boundary:
            sides = [(own == pair[0], own == pair[1]) for own in (groups, *counterparts)]
            key = np.concatenate(sides, axis=1).tobytes()
            if key not in self._tested:
                self._tested[key] = self._test(*sides)
            return replace(self._tested[key], groups=(pair[0], pair[1]))

        return in_parallel(boundary, np.argwhere(np.triu(members @ self.pieces.contacts @ members.T, 1)).tolist())

    def _test(self, sides: tuple[Flags, Flags], *in_trials: tuple[Flags, Flags]) -> Boundary:
        near = around_contact(self.pieces, *sides, wide=True)
        line = Line.between(*map(self.pieces.points_of, near), sharp=True)
        profile = line.profile(self.pieces.points)
        z = combined([trial.z(*own) for trial, own in zip(self.trials, in_trials, strict=True)])
        return Boundary(
            groups=(0, 1),
            ends=np.vstack([self.mixture.components[np.flatnonzero(side)].merged().centers for side in near]),
            normal=line.axes[:, 0] * self.pieces.column_weights,
            heights=profile.heights,
            low=profile.deepest[1],
            depth=profile.depth,
            z=z,
            parted=z > self.settings.confirming_z,
        )


def hunted_rows(n: int, p: int) -> int:
    """How many of n rows a search holds at once."""
    return min(n, MOST_HUNTED_VALUES // max(p, 10))


def untied(points: Floats, rng: Generator) -> Floats:
    """Tied values are spread evenly between the midpoints to their neighbors, or counts would look like clusters."""
    points = points.copy()
    for column in points.T:
        levels, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        if 1 < len(levels) < len(column):
            padded = np.pad(levels, 1, "reflect", reflect_type="odd")
            edges, tied = (padded[1:] + padded[:-1]) / 2, counts[level] > 1
            column[tied] = rng.uniform(edges[level[tied]], edges[level[tied] + 1])
    return points


def _proposed(points: Floats, settings: Settings, rng: Generator) -> Pieces:
    return propose(points, column_weights(points, settings.resolution, rng), settings.resolution, rng)


def _most_typical(points: Floats, settings: Settings, rng: Generator) -> tuple[Pieces, Tree]:
    """Where a graph is cut is partly luck, so few rows are searched several times. This is the median run."""

    def run(own_rng: Generator) -> tuple[Pieces, Tree]:
        pieces = _proposed(points, settings, own_rng)
        return pieces, join(pieces, settings.cut)

    runs = in_parallel(
        run, rng.spawn(next(count for count in (7, 5, 3, 1) if count * len(points) <= RUN_ROWS or count == 1))
    )
    members = [indicator(tree.groups()[pieces.owners]) for pieces, tree in runs]
    together = np.array([[(one @ other.T).power(2).sum() for one in members] for other in members])  # pairs of rows
    return runs[int((together / np.add.outer(np.diag(together), np.diag(together))).sum(1).argmax())]


def search(study: Study, progress: Progress, settings: Settings | None = None) -> Search | None:
    """None where there are too few rows."""
    space, rng, settings = study.space, study.rng(4), settings or Settings()
    points = space.points(study.rows.take(study.shuffled(hunted_rows(study.rows.n, space.p))), rng)
    if len(points) < FEWEST_ROWS or not space.p:
        return None
    progress(0.05, "Finding each row's neighbors")
    most, drawn = settings.most_rows, points[: 3 * settings.most_rows]
    if study.rest:
        (rest,) = rows_near(study.rows, study.rest, [Place.anywhere(study.rest)])
        drawn = np.vstack([drawn[:most], space.points(rest.take(rng.permutation(rest.n)), rng)])
    seen, unseen = np.split(untied(drawn, rng), [min(most, len(points))])
    (pieces, tree), log_flat = _most_typical(seen, settings, rng), float(-np.log(np.ptp(seen, axis=0) + 1e-9).sum())

    def mixture_of(bumps: list[Bump]) -> Mixture:
        mixture = Mixture(fitted_components(seen, pieces.owners).reweighted(1 - 1 / len(points)), log_flat)
        return reduce(Mixture.plus, (bump.component for bump in bumps), mixture)

    progress(0.4, "Looking for small groups among all rows")
    hosts = fitted_components(seen, tree.groups()[pieces.owners])
    if bumps := find_bumps(study, points, mixture_of([]), hosts, settings.confirming_z):
        # Their rows go by lot, which leaves no hole in the background.
        seen, unseen = (
            rows[sum(bump.shares(rows) for bump in bumps) < rng.random(len(rows))] for rows in (seen, unseen)
        )
        pieces, tree = _most_typical(seen, settings, rng)

    def trial(half: int) -> Trial:
        own = _proposed(seen[half::2], settings, study.rng(5, half))
        overlaps = np.zeros((len(own), len(pieces)))
        np.add.at(overlaps, (own.owners, pieces.owners[half::2]), 1)
        return Trial(own, join(own, settings.cut), overlaps, own.placed(seen[1 - half :: 2]))

    progress(0.8, "Testing on unseen rows")
    if len(unseen) >= len(seen) / 2:
        trials = [Trial(pieces, None, np.eye(len(pieces)), pieces.placed(unseen))]
    else:
        trials = in_parallel(trial, [0, 1])
    return Search(space, settings, pieces, tree, bumps, mixture_of(bumps), trials)
