"""Groups that several independent searches agree on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gw_app.common.arrays import Flags, Floats
from gw_app.common.progress import Progress
from gw_app.common.threads import in_parallel
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window
from gw_app.follow.confirm import FEWEST_ROWS, holds_dip, holds_peak, look
from gw_app.mixture.members import Membership
from gw_app.mixture.model import Mixture
from gw_app.mixture.rest import Place
from gw_app.mixture.search import find_broad_mixture, find_mixture
from gw_app.mixture.study import Study
from gw_app.mixture.tree import Group, join_components

MOST_ROWS, MOST_VALUES = 4_000_000, 40_000_000  # in the hunt for small groups, which holds several copies
BROAD_VIEWS = (2, 3, 5)  # numbers of principal components that wide tables are also searched in
WIDE = 6  # columns
BOX_KURTOSIS = -0.7  # mean excess over all directions; a box has -1.2
MINOR = 0.1  # a component this much lighter than its group's heaviest does not say where the group's top is
SMALL_GROUP = 100  # rows
WITNESSES = 12_000  # rows on which groups are compared
TWIN, SAME = 0.5, 0.7  # Jaccard overlaps
CORE_SHARE = 0.2  # a top with less than this of its group's rows is a feature inside the group
MOST_VOTES_ROWS = 100_000  # on more rows than this one search is steady enough to say who belongs
# Dips in log density, from a top down to the pass that joins it to the rest.
SLIGHT, CLEAR, OBVIOUS = np.log(1.05), np.log(2), np.log(20)


@dataclass(eq=False)
class Search:
    """One mixture, fitted to all rows or to one half, in all columns or from a broad view."""

    mixture: Mixture
    half: int | None
    broad: bool
    witnesses: Floats = field(init=False)  # rows on which all searches are compared

    @cached_property
    def root(self) -> Group:
        return join_components(self.mixture)

    @cached_property
    def groups(self) -> list[Group]:
        return list(self.root.walk())

    @cached_property
    def shares(self) -> Floats:
        return self.mixture.shares(self.witnesses).astype(np.float32)

    def members(self, components: tuple[int, ...]) -> Flags:
        return self.shares[list(components)].sum(0) > 0.5

    @cached_property
    def _all_members(self) -> Floats:
        return np.array([self.members(group.components) for group in self.groups], np.float32)

    def best_match(self, members: Flags) -> tuple[Group, float]:
        shared = self._all_members @ members.astype(np.float32)
        overlaps = shared / np.maximum(self._sizes + members.sum() - shared, 1)
        return self.groups[overlaps.argmax()], float(overlaps.max())

    @cached_property
    def _sizes(self) -> Floats:
        return self._all_members.sum(1)

    def outlet(self, group: Group) -> Group | None:
        """The join at which this group meets the rest."""
        return next((joined for joined in self.groups if group in joined.sides), None)


@dataclass(eq=False)
class Candidate:
    search: Search
    core: Group
    components: tuple[int, ...]  # the core's, and lesser ones that lean on it
    dip: float  # from its top to its pass
    parts: list[Candidate]
    members: Flags
    stability: float  # its mean overlap with its twins in the two halves
    confirmed: bool = False

    @property
    def mass(self) -> float:
        return float(self.search.mixture.components.weights[list(self.components)].sum())

    def walk(self) -> Iterator[Candidate]:
        yield self
        for part in self.parts:
            yield from part.walk()


def hunted_rows(n: int, p: int) -> int:
    """How many of n rows a survey holds at once."""
    return min(n, MOST_ROWS, MOST_VALUES // p)


class Searches:
    def __init__(self, study: Study, progress: Progress) -> None:
        self.study = study
        space, rng = study.space, study.rng(4)
        order = study.shuffled(hunted_rows(study.rows.n, space.p))
        points = space.points(study.rows.take(order), rng)
        self.rows = study.rows
        views = [0, *(k for k in BROAD_VIEWS if space.p >= max(WIDE, k + 2))]
        plan = [(half, view) for view in views for half in (None, 0, 1)]
        if len(views) == 1 and len(points) <= MOST_VOTES_ROWS:
            plan.append((None, 0))  # a second opinion: which components a search settles on is partly luck
        done = [0.0] * len(plan)

        def run(task: int) -> Search:
            def report(share: float, doing: str) -> None:
                done[task] = max(done[task], share)
                progress(float(np.mean(done)), doing)

            half, view = plan[task]
            part, own_rng = points if half is None else points[half::2], study.rng(5, task)
            if view:
                return Search(find_broad_mixture(part, study.prior, own_rng, report, view), half, True)
            return Search(find_mixture(part, study.prior, own_rng, report), half, False)

        self.all = [search for search in in_parallel(run, range(len(plan))) if len(search.mixture.components)]
        points = points[:0].copy()  # the halves take their place in memory
        self.halves: list[Rows] = [study.rows.subset(np.sort(order[half::2])) for half in (0, 1)]
        witnesses = [space.points(study.rows.take(order[:WITNESSES]))]
        for components in (search.mixture.components for search in self.all if len(order) > WITNESSES):
            for k in np.flatnonzero(components.weights * WITNESSES < 30):  # too rare to have witnesses of its own
                witnesses.append(
                    rng.multivariate_normal(components.centers[k], components.shapes[k], 20, method="eigh")
                )
        for search in self.all:
            search.witnesses = np.vstack(witnesses)

    def twins(self, members: Flags) -> list[tuple[Search, Group, float]]:
        """The best match in each search of a half, best first."""
        found = [(search, *search.best_match(members)) for search in self.all if search.half is not None]
        return sorted(found, key=lambda twin: -twin[2])

    def candidates(self, search: Search) -> Candidate:
        """The search's tree, with each lesser bump given to the group that it leans on."""
        return self._condense(search, search.root, np.inf, [])

    def _candidate(self, search: Search, core: Group, dip: float, components: tuple[int, ...]) -> Candidate:
        members = search.members(components)
        twins = self.twins(members)
        stability = np.mean([max((j for s, _, j in twins if s.half == half), default=0) for half in (0, 1)])
        return Candidate(search, core, components, dip, [], members, float(stability))

    def _condense(
        self, search: Search, top: Group, dip: float, leaning: list[tuple[int, tuple[int, ...]]]
    ) -> Candidate:
        """`leaning` pairs a component with the outside components that lean on it."""
        whole = self._candidate(
            search, top, dip, top.components + tuple(k for _, components in leaning for k in components)
        )
        if leaning and (bare := self._candidate(search, top, dip, top.components)).stability > whole.stability + 0.1:
            whole, leaning = bare, []
        group, leaning, boxlike = top, list(leaning), bool(top.sides) and fills_a_box(search.witnesses[whole.members])
        while group.sides:
            light, heavy = sorted(group.sides, key=lambda side: side.mass)
            on_light = [pair for pair in leaning if pair[0] in light.components]
            leaning = [pair for pair in leaning if pair[0] not in light.components]
            light_dip, heavy_dip = (side.log_top - group.log_pass for side in (light, heavy))
            part = self._condense(search, light, light_dip, on_light)
            if self._stands_apart(part, heavy_dip, boxlike):
                whole.parts.append(part)
                if heavy_dip > (SLIGHT if light.mass > heavy.mass / 4 else CLEAR):
                    whole.parts.append(self._condense(search, heavy, heavy_dip, leaning))
                    break
            else:
                whole.parts += part.parts
                leaning.append((next(k for k in group.link if k in heavy.components), part.components))
                if heavy_dip > OBVIOUS and heavy.mass < CORE_SHARE * whole.mass:
                    core = self._condense(search, heavy, heavy_dip, [])
                    if core.stability > SAME:
                        core.confirmed = self.confirms(core)
                        whole.parts.append(core)
                        break
            group = heavy
        return whole

    def _stands_apart(self, part: Candidate, other_dip: float, boxlike: bool) -> bool:
        """The deeper the dip, the less the searches must agree. Half of a small group supports little, too."""
        # Components that tile a box agree from search to search, so there windows must see the peak and its dip.
        if boxlike and part.dip < OBVIOUS and not (self._shows_dip(part) and self._shows_top(self.rows, part)):
            return False
        if part.dip > SLIGHT and part.stability > TWIN / 2:
            part.confirmed = self.confirms(part)
        if part.confirmed or part.dip < SLIGHT or (part.dip < CLEAR and other_dip < SLIGHT):
            return part.confirmed
        small = part.mass * self.rows.n < SMALL_GROUP
        agreed = SAME - (SAME - TWIN) * (part.dip > CLEAR) - (SAME - TWIN) * small
        return part.stability > agreed

    def _shows_top(self, rows: Rows, found: Candidate) -> bool:
        name = look(rows, self.peak_window(found.search.mixture, found.core)).name
        return name.kind not in ("edge", "flat", "slope") and name.doubt != "edge or crest" and not name.flat_top

    def _shows_dip(self, found: Candidate) -> bool:
        return self._dips(
            self.rows, self.peak_window(found.search.mixture, found.core), found.search.outlet(found.core)
        )

    def _dips(self, rows: Rows, window: Window, outlet: Group | None) -> bool:
        return (
            outlet is None
            or outlet.pass_point is None
            or holds_dip(rows, window, self.study.space.to_data(outlet.pass_point))
        )

    def confirms(self, candidate: Candidate) -> bool:
        """Whether the group's twin, found in one half, is a peak of its own in the other."""
        twins = self.twins(candidate.members)
        for half in (0, 1):
            for search, twin, _ in [found for found in twins if found[0].half == half and found[2] > TWIN][:1]:
                window, unseen = self.peak_window(search.mixture, twin), self.halves[1 - half]
                outlet = search.outlet(twin)
                parted = candidate.dip > OBVIOUS or (outlet is not None and self._dips(unseen, window, outlet))
                if parted and holds_peak(unseen, window):
                    return candidate.dip > OBVIOUS or self._shows_dip(candidate)
        return False

    def surroundings(self, found: Candidate) -> Place:
        """Where `holds_on` looks."""
        window, outlet = self.peak_window(found.search.mixture, found.core), found.search.outlet(found.core)
        to_pass = 0.0
        if found.dip <= OBVIOUS and outlet is not None and outlet.pass_point is not None:
            to_pass = float(np.sqrt(window.squared_distance(self.study.space.to_data(outlet.pass_point))))
        return Place(window, (to_pass + 3 * (np.sqrt(len(window.root)) + 2)) ** 2, found.mass)

    def holds_on(self, unseen: Rows, found: Candidate, confirmed: bool) -> bool:
        """On rows that no search saw. A group that was too small for the halves to confirm must show a top as well."""
        window, outlet = self.peak_window(found.search.mixture, found.core), found.search.outlet(found.core)
        small = found.mass * self.rows.n < SMALL_GROUP and found.dip > CLEAR
        return (
            unseen.n >= FEWEST_ROWS
            and holds_peak(unseen, window)
            and (found.dip > OBVIOUS or self._dips(unseen, window, outlet))
            and (confirmed or (small and self._shows_top(unseen, found)))
        )

    def peak_window(self, mixture: Mixture, group: Group) -> Window:
        """At the group's top, with its shape."""
        components = mixture.components[list(group.components)]
        main = Mixture(components[components.weights > MINOR * components.weights.max()], -np.inf)
        top = main.summit(main.components.centers[main.log_density(main.components.centers).argmax()])
        return self.study.space.window(top, components.merged().shapes[0])

    def membership(self, candidate: Candidate) -> Membership:
        votes = [(candidate.search.mixture, candidate.components)]
        for search in self.all if self.study.rows.n <= MOST_VOTES_ROWS else []:
            twin, overlap = search.best_match(candidate.members)
            if search is not candidate.search and overlap > SAME:
                votes.append((search.mixture, twin.components))
        return Membership(self.study.space.standardizer, tuple(votes))


def fills_a_box(points: Floats) -> bool:
    n, p = points.shape
    if n < 10 * p:
        return False
    radius2 = n * np.square(np.linalg.svd(points - points.mean(0), full_matrices=False)[0]).sum(1)
    return bool(np.mean(radius2**2) / p - (p + 2) * (n - 1) / (n + 1) < BOX_KURTOSIS)
