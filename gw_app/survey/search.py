"""The whole search, once, and its result at any level of detail."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np
from numpy.random import Generator

from gw_app.common.arrays import Flags, Floats, Ints
from gw_app.common.progress import Progress
from gw_app.common.threads import in_parallel
from gw_app.estimator.boundary import CONFIRMING_Z, Line, Profile, combined
from gw_app.estimator.sampling import untied
from gw_app.mixture.bumps import LARGEST, Bump, find_bumps
from gw_app.mixture.model import Mixture
from gw_app.mixture.rest import Place, rows_near
from gw_app.mixture.space import Space
from gw_app.mixture.study import Study
from gw_app.survey.confirm import Trial
from gw_app.survey.graph import indicator, renumbered
from gw_app.survey.join import Tree, join
from gw_app.survey.propose import Neighborhoods, Pieces, fitted_components
from gw_app.survey.settings import Settings

FEWEST_ROWS = 12
MOST_HUNTED_VALUES = 40_000_000  # the hunt for bumps holds several copies


@dataclass(frozen=True)
class Boundary:
    """Between two groups. Its profile is that of the searched rows, and its z that of unseen ones."""

    groups: tuple[int, int]
    low: Floats  # a point of the plane through the dip, in the mixture's space
    normal: Floats  # of that plane; zeros around a bump
    profile: Profile
    depth: float
    z: float

    @property
    def parted(self) -> bool:
        return self.z > CONFIRMING_Z


@dataclass(frozen=True, eq=False)
class Search:
    """Its mixture has a component for each piece, and then one for each bump."""

    space: Space
    settings: Settings
    seen: Floats
    unseen: Floats
    pieces: Pieces
    tree: Tree
    bumps: list[Bump]
    _tested: dict[bytes, Boundary] = field(default_factory=dict)

    @classmethod
    def of(cls, study: Study, settings: Settings, seen: Floats, unseen: Floats, bumps: list[Bump]) -> Search:
        """Of several runs, one that found more than most: luck more often joins two groups than parts one."""
        count = 5 if len(seen) < settings.most_rows / 2 else 3
        graph = Neighborhoods(seen, settings.resolution, study.rng(5))
        runs = in_parallel(lambda run: _run(graph, settings, study.rng(6, run)), range(count))
        pieces, tree = sorted(runs, key=lambda run: -run[1].count)[count // 4]
        return cls(study.space, settings, seen, unseen, pieces, tree, bumps)

    @cached_property
    def mixture(self) -> Mixture:
        """Its flat background, of one row, takes those that lie far from all."""
        components = fitted_components(self.seen, self.pieces.owners).reweighted(1 - 1 / len(self.seen))
        plain = Mixture(components, float(-np.log(np.ptp(self.seen, axis=0) + 1e-9).sum()))
        return reduce(Mixture.plus, (bump.component for bump in self.bumps), plain)

    @cached_property
    def trials(self) -> list[Trial]:
        """Where too few rows were left unseen, each half is searched afresh."""
        if len(self.unseen) >= len(self.seen) / 2:
            return [Trial(self.pieces, None, self.pieces.owners, self.pieces.placed(self.unseen))]

        def trial(half: int) -> Trial:
            rng = np.random.default_rng(half)
            pieces, tree = _run(Neighborhoods(self.seen[half::2], self.settings.resolution, rng), self.settings, rng)
            return Trial(pieces, tree, self.pieces.owners[half::2], pieces.placed(self.seen[1 - half :: 2]))

        return in_parallel(trial, [0, 1])

    def groups(self, detail: int = 0, confirmed: bool = False) -> Ints:
        """Each component's group. A bump is one of its own at any detail."""
        groups = self.tree.groups(detail)
        while confirmed and (failed := [found for found in self._between_pieces(groups, detail) if not found.parted]):
            first, second = min(failed, key=lambda found: found.depth).groups
            groups = renumbered(np.where(groups == second, first, groups))
        return np.append(groups, groups.max() + 1 + np.arange(len(self.bumps)))

    def boundaries(self, groups: Ints, detail: int) -> list[Boundary]:
        """Between all neighbors. A bump's leads outward, to the group that it lies in."""
        found = self._between_pieces(groups[: len(self.pieces)], detail)
        for group, bump in zip(groups[len(self.pieces) :].tolist(), self.bumps, strict=True):
            (center,), depth = bump.component.centers, float(np.exp(bump.profile.sag(bump.profile.slackest)[0]))
            found.append(
                Boundary((group, int(groups[self._piece_under(bump)])), center, 0 * center, bump.profile, depth, bump.z)
            )
        return found

    def lesser_bumps(self) -> list[Bump]:
        """Those that hold far fewer rows than the group around them. Any other is only a population's core."""
        groups = self.tree.groups()
        masses = np.bincount(groups, self.mixture.components.weights[: len(groups)])[groups]
        return [bump for bump in self.bumps if bump.component.mass < LARGEST * masses[self._piece_under(bump)]]

    def _piece_under(self, bump: Bump) -> int:
        return int(self.mixture.components[: len(self.pieces)].log_densities(bump.component.centers).argmax())

    def _between_pieces(self, groups: Ints, detail: int) -> list[Boundary]:
        """Unions of this detail's groups stay parted if all their parts are. Others are tested anew."""
        parts, weakest = self.tree.groups(detail), dict[tuple[int, ...], Boundary]()
        wholes = groups[np.unique(parts, return_index=True)[1]]
        for found in sorted(self._tests(parts), key=lambda found: -np.nan_to_num(found.z)):
            weakest[*sorted(wholes[list(found.groups)].tolist())] = found
        held = {(one, other): found for (one, other), found in weakest.items() if one != other and found.parted}
        return [replace(found, groups=pair) for pair, found in held.items()] + self._tests(groups, held)

    def _tests(self, groups: Ints, but: Container[tuple[int, int]] = ()) -> list[Boundary]:
        members = indicator(groups)
        touching = np.argwhere(np.triu(members @ self.pieces.contacts @ members.T, 1)).tolist()
        pairs = [(one, other) for one, other in touching if (one, other) not in but]
        counterparts = [trial.counterparts(groups) for trial in self.trials] if pairs else []

        def boundary(pair: tuple[int, int]) -> Boundary:
            sides = [(own == pair[0], own == pair[1]) for own in (groups, *counterparts)]
            if (key := np.concatenate(sides, axis=1).tobytes()) not in self._tested:
                self._tested[key] = self._test(*sides)
            return replace(self._tested[key], groups=pair)

        return in_parallel(boundary, pairs)

    def _test(self, sides: tuple[Flags, Flags], *in_trials: tuple[Flags, Flags]) -> Boundary:
        near = self.pieces.around_contact(*sides)
        first, second = map(self.pieces.points_of, near)
        line = Line.between(first, second).sharpened(min(len(first), len(second)))
        profile = line.profile(self.pieces.points)
        start, stop = (self.mixture.components[np.flatnonzero(side)].merged().centers[0] for side in near)
        z = combined([trial.z(*own) for trial, own in zip(self.trials, in_trials, strict=True)])
        low = start + profile.bottom * (stop - start)
        return Boundary((0, 1), low, self.pieces.metric @ line.axes[:, 0], profile, profile.depth, z)


def hunted_rows(n: int, p: int) -> int:
    """How many of n rows a search holds at once."""
    return min(n, MOST_HUNTED_VALUES // max(p, 10))


def _run(graph: Neighborhoods, settings: Settings, rng: Generator) -> tuple[Pieces, Tree]:
    pieces = graph.pieces(rng)
    return pieces, join(pieces, settings.scoring)


def search(study: Study, progress: Progress, settings: Settings | None = None) -> Search | None:
    """None where there are too few rows."""
    space, rng, settings = study.space, study.rng(4), settings or Settings()
    points = space.points(study.rows.take(study.shuffled(hunted_rows(study.rows.n, space.p))), rng)
    if len(points) < FEWEST_ROWS or not space.p:
        return None
    progress(0.05, "Finding each row's neighbors")
    drawn = points[: 3 * settings.most_rows]
    if study.rest:
        (rest,) = rows_near(study.rows, study.rest, [Place.anywhere(study.rest)])
        drawn = np.vstack([points[: settings.most_rows], space.points(rest.take(rng.permutation(rest.n)), rng)])
    seen, unseen = np.split(untied(drawn, rng), [min(settings.most_rows, len(points))])
    plain = Search.of(study, settings, seen, unseen, [])

    progress(0.5, "Looking for small groups among all rows")
    bumps = find_bumps(study, points, plain.mixture, fitted_components(seen, plain.groups()[plain.pieces.owners]))
    while bumps:
        progress(0.8, "Sorting the other rows")
        # The bumps' rows go by lot, which leaves no hole in the background.
        left = [rows[sum(bump.shares(rows) for bump in bumps) < rng.random(len(rows))] for rows in (seen, unseen)]
        found = Search.of(study, settings, left[0], left[1], bumps)
        if len(bumps := found.lesser_bumps()) == len(found.bumps):
            return found
    return plain
