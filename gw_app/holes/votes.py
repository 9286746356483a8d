"""One split's verdict is partly luck, so halves of several splits are searched, and their verdicts vote."""

from dataclasses import dataclass, field

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.holes.search import Lead, Settings, find_leads
from gw_app.holes.verdict import Local, Verdict, judge, window_weights
from gw_app.holes.whitened import Whitened
from gw_app.mixture.study import Study

CONFIRMING_VOTES, TENTATIVE_VOTES = 3, 2
CLEARLY_ENCLOSED_Z = 3.5
MOST_SEARCHED = 4000
SAME_PLACE = 0.45  # mean squared distance per enclosed direction, in local standard deviations


@dataclass(frozen=True, eq=False)
class Sighting:
    fold: int
    lead: Lead
    verdict: Verdict
    local: Local
    place: Floats  # whitened
    searched: Ints
    unseen: Ints

    def reach(self, point: Floats) -> float:
        y = self.local.sphered(self.lead.place(point))
        enclosed = self.verdict.dimension
        return float(np.square(y[:enclosed]).sum() / max(enclosed, 2))


@dataclass(eq=False)
class Poll:
    """The searches of one body of rows so far."""

    study: Study
    whitened: Whitened
    chances: Floats | None  # favors rows as starts
    settings: Settings
    fewest_folds: int
    folds: int = 0
    sightings: list[Sighting] = field(default_factory=list)

    def search(self, fold: int) -> list[Sighting]:
        whitened, order = self.whitened, self.study.rng(9, fold // 2).permutation(len(self.whitened.positions))
        searched, unseen = order[fold % 2 :: 2][:MOST_SEARCHED], order[1 - fold % 2 :: 2]
        favored = None if self.chances is None else self.chances[searched] / self.chances[searched].sum()
        points, tested, found = whitened.points[searched], whitened.points[unseen], []
        for lead in find_leads(
            points, np.linalg.inv(whitened.whiten), favored, self.settings, self.study.rng(10, fold)
        ):
            if (verdict := judge(lead, points, tested)) is not None:
                weights = window_weights(z := lead.place(points))
                place = weights @ points / weights.sum()
                found.append(Sighting(fold, lead, verdict, Local.of(z, weights), place, searched, unseen))
        return found

    @property
    def most_folds(self) -> int:
        return 3 * self.fewest_folds

    @property
    def is_open(self) -> bool:
        """Whether more votes are likely to change the verdict on any place."""
        if self.folds < self.fewest_folds:
            return True
        hopeful = 1 if self.folds < self.most_folds - 2 else TENTATIVE_VOTES
        return self.folds < self.most_folds and any(
            hopeful <= votes(group) < CONFIRMING_VOTES for _, group in sites(self.sightings, 1)
        )


def votes(sightings: list[Sighting]) -> int:
    return len({sighting.fold for sighting in sightings})


def sites(sightings: list[Sighting], fewest: int = TENTATIVE_VOTES) -> list[tuple[Sighting, list[Sighting]]]:
    """Sightings grouped by place: each group's most typical one, and all of them. Holes claim theirs first."""
    found: list[tuple[Sighting, list[Sighting]]] = []
    for kind in ("hole", "gap"):
        while own := [sighting for sighting in sightings if sighting.verdict.kind == kind]:
            groups = [
                [other for other in sightings if max(seed.reach(other.place), other.reach(seed.place)) < SAME_PLACE]
                for seed in own
            ]
            seed, group = max(
                zip(own, groups, strict=True),
                key=lambda pair: (
                    votes([f for f in pair[1] if f.verdict.kind == kind]),
                    votes(pair[1]),
                    pair[0].verdict.strength,
                ),
            )
            agreeing = [sighting for sighting in group if sighting.verdict.kind == kind]
            if votes(agreeing) < fewest:
                break
            if kind == "hole" and _is_open_gap(seed, agreeing, sightings):
                sightings = [sighting for sighting in sightings if sighting not in agreeing]
                continue
            found.append((seed, group))
            sightings = [sighting for sighting in sightings if sighting not in group]
    return found


def _is_open_gap(hole: Sighting, agreeing: list[Sighting], sightings: list[Sighting]) -> bool:
    """Of the many windows in a plain gap, a few look barely enclosed by chance."""
    gaps = votes([other for other in sightings if other.verdict.kind == "gap" and other.reach(hole.place) < SAME_PLACE])
    clear = votes([sighting for sighting in agreeing if sighting.verdict.strength > CLEARLY_ENCLOSED_Z])
    return gaps >= 1.5 * votes(agreeing) and clear < gaps / 4
