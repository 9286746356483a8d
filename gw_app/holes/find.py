"""Searches several random halves, and keeps what the other halves agree on."""

from dataclasses import dataclass
from statistics import median_high

import numpy as np
from scipy.special import chdtri

from gw_app.common.arrays import Floats, Ints
from gw_app.common.errors import InputError
from gw_app.common.progress import Progress
from gw_app.common.threads import in_parallel
from gw_app.common.wording import counted
from gw_app.estimator.window import Window
from gw_app.features.feature import Feature, Trial
from gw_app.holes.measure import NEARLY_EMPTY, ROW_PRICE, hole_feature, measure, walled_directions
from gw_app.holes.search import MOST_DIMENSIONS, Lead, Settings, find_leads, optimized
from gw_app.holes.verdict import Local, Verdict, judge, window_weights
from gw_app.holes.whitened import Whitened
from gw_app.mixture.rest import Place, rows_near
from gw_app.mixture.study import Study

# One split's verdict is partly luck, so each half of several splits is searched and the verdicts vote.
FIRST_SPLITS, MORE_SPLITS = 2, 4
CONFIRMING_VOTES, TENTATIVE_VOTES = 3, 2
CLEARLY_ENCLOSED_Z = 3.5
RING_FAVOR = 4  # no more, or a faint tunnel through a clear hole would stand for it
MOST_ROWS, MOST_SEARCHED = 40_000, 4000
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


def rows_needed(p: int) -> int:
    return max(80, 20 * min(p, MOST_DIMENSIONS), 4 * p)


def find_holes(
    study: Study, near: Window | None, alpha: float | None, n_w: float | None, progress: Progress
) -> list[Feature]:
    if alpha is not None and not 0 < alpha <= 100:
        raise InputError("α must be above 0, and at most 100. The default is a tenth of the number of columns.")
    if n_w is not None and not 5 <= n_w <= study.rows.total / 2:
        raise InputError(f"n_w, the rows in a window, must be between 5 and half of the {study.rows.total:,} rows.")
    rows = study.rows
    positions = study.shuffled(MOST_ROWS) if near is None else _around(study, near)
    if len(positions) < rows_needed(study.space.p):
        return []
    whitened = Whitened.of(study, positions)
    chances = (
        None
        if near is None
        else np.exp(-(squared := near.squared_distance(rows.take(positions))) / 4 + squared.min() / 4)
    )
    settings = Settings(
        alpha, n_w and min(0.5, n_w * rows.n / rows.total / (rows.n if near is None else len(positions)))
    )
    folds, done = 2 * (FIRST_SPLITS + MORE_SPLITS), list[int]()

    def search(fold: int) -> list[Sighting]:
        progress(len(done) / folds, "Searching one half, and testing on the other")
        order = study.rng(9, fold // 2).permutation(len(positions))
        searched = order[fold % 2 :: 2][:MOST_SEARCHED]
        unseen = order[1 - fold % 2 :: 2]
        favored = None if chances is None else (chances[searched] + 1e-100) / (chances[searched] + 1e-100).sum()
        points, found = whitened.points[searched], []
        for lead in find_leads(points, np.linalg.inv(whitened.whiten), favored, settings, study.rng(10, fold)):
            if (verdict := judge(lead, points, whitened.points[unseen])) is not None:
                weights = window_weights(lead.place(points))
                found.append(
                    Sighting(
                        fold,
                        lead,
                        verdict,
                        Local.of(lead.place(points), weights),
                        weights @ points / weights.sum(),
                        searched,
                        unseen,
                    )
                )
        done.append(fold)
        return found

    sightings = [sighting for found in in_parallel(search, range(2 * FIRST_SPLITS)) for sighting in found]
    if sightings:
        sightings += [sighting for found in in_parallel(search, range(2 * FIRST_SPLITS, folds)) for sighting in found]
    sites, rest = _sites(sightings), None
    if sites and study.rest is not None and near is None:
        (fresh,) = rows_near(rows, study.rest, [Place.anywhere(rows)])
        rest = whitened.others(study, fresh.take(fresh.stratified_sample(MOST_ROWS // 2)))
    features = _distinct([f for f in in_parallel(lambda site: _feature(whitened, *site, folds, rest), sites) if f])
    if near is not None:
        features = [f for f in features if near.squared_distance(f.location) < chdtri(max(1, len(near.root)), 0.05)]
    return features


def _around(study: Study, window: Window) -> Ints:
    """The nearest rows: several times those in the window, so that a hole in it has its surroundings."""
    squared = study.rows.squared_distances(window)
    count = int(
        np.clip(10 * np.exp(-squared / 2).sum(), min(study.rows.n, 5 * rows_needed(study.space.p)), study.rows.n)
    )
    return study.rng(11).permutation(np.argpartition(squared, count - 1)[:count])[:MOST_ROWS]


def _votes(sightings: list[Sighting]) -> int:
    return len({sighting.fold for sighting in sightings})


def _sites(sightings: list[Sighting]) -> list[tuple[Sighting, list[Sighting]]]:
    """Sightings grouped by place: each group's most typical one, and all of them. Holes claim theirs first."""
    sites: list[tuple[Sighting, list[Sighting]]] = []
    for kind in ("hole", "gap"):
        while own := [sighting for sighting in sightings if sighting.verdict.kind == kind]:
            groups = [
                [other for other in sightings if max(seed.reach(other.place), other.reach(seed.place)) < SAME_PLACE]
                for seed in own
            ]
            seed, group = max(
                zip(own, groups, strict=True),
                key=lambda pair: (
                    _votes([f for f in pair[1] if f.verdict.kind == kind]),
                    _votes(pair[1]),
                    pair[0].verdict.strength,
                ),
            )
            agreeing = [sighting for sighting in group if sighting.verdict.kind == kind]
            if _votes(agreeing) < TENTATIVE_VOTES:
                break
            if kind == "hole" and _is_open_gap(seed, agreeing, sightings):
                sightings = [sighting for sighting in sightings if sighting not in agreeing]
                continue
            sites.append((seed, group))
            sightings = [sighting for sighting in sightings if sighting not in group]
    return sites


def _is_open_gap(hole: Sighting, agreeing: list[Sighting], sightings: list[Sighting]) -> bool:
    """Of the many windows in a plain gap, a few look barely enclosed by chance."""
    gaps = _votes(
        [other for other in sightings if other.verdict.kind == "gap" and other.reach(hole.place) < SAME_PLACE]
    )
    clear = _votes([sighting for sighting in agreeing if sighting.verdict.strength > CLEARLY_ENCLOSED_Z])
    return gaps >= 1.5 * _votes(agreeing) and clear < gaps / 4


def _feature(
    whitened: Whitened, seed: Sighting, group: list[Sighting], folds: int, rest: Floats | None
) -> Feature | None:
    """Each of the best windows is refitted to all rows, and the one with the emptiest middle describes the site."""
    kind, votes = seed.verdict.kind, _votes(group)
    columns, measured = np.ascontiguousarray(whitened.points[: 2 * MOST_SEARCHED].T), []
    able = [sighting for sighting in group if sighting.verdict.kind == kind]
    for sighting in {
        (f.lead.share, len(f.lead.center)): f for f in sorted(able, key=lambda f: f.verdict.strength)
    }.values():
        lead = sighting.lead
        refined = optimized(columns, lead.shape, lead.center, lead.alpha, lead.share)
        lead = refined if sighting.reach(refined.middle) < sighting.reach(lead.middle) + SAME_PLACE else lead
        dimension = median_high(f.verdict.dimension for f in able if len(f.lead.center) == len(lead.center))
        measured.append((measure(whitened, lead, kind, dimension), sighting, dimension))
    hollow, sighting, dimension = max(measured, key=lambda found: _merit(found[2], found[0].seen, found[0].expected))
    if kind == "hole" and not (dimension := walled_directions(whitened, hollow, max(2, dimension))):
        gaps = [other for other in group if other.verdict.kind == "gap"]
        return _feature(whitened, gaps[0], gaps, folds, rest) if _votes(gaps) >= TENTATIVE_VOTES else None
    own = measure(whitened, sighting.lead, kind, dimension, sighting.searched)
    trial = Trial(
        own.window,
        own.profile.radius,
        whitened.positions[sighting.searched],
        whitened.positions[sighting.unseen],
        votes,
        folds,
    )
    held = rest is None or any(
        (again := judge(f.lead, whitened.points[f.searched], rest)) is not None and again.kind == kind for f in able
    )
    return hole_feature(whitened, hollow, kind, dimension, votes >= CONFIRMING_VOTES and held, trial)


def _merit(dimension: int, seen: int, expected: float) -> float:
    """A hole that is nearly empty even in projection is a ring, though more directions would enclose part of it."""
    ring = dimension == 2 and seen < NEARLY_EMPTY * expected
    return (expected - ROW_PRICE * seen) * (RING_FAVOR if ring else 1)


def _distinct(features: list[Feature]) -> list[Feature]:
    """A window on part of a hole, or around it, finds nothing new."""

    def holds(outer: Feature, inner: Feature) -> bool:
        y = outer.window.root @ (inner.location - outer.location)
        reach = abs(y[0]) / 2 if outer.kind == inner.kind == "gap" else np.linalg.norm(y)
        return outer.profile is not None and bool(reach < outer.profile.radius)

    def merit(feature: Feature) -> tuple[bool, bool, float]:
        return (
            feature.confirmed,
            feature.kind == "hole",
            _merit(feature.dimension, feature.rows_seen or 0, feature.rows_expected or 0),
        )

    kept: list[Feature] = []
    for feature in sorted(features, key=merit, reverse=True):
        if not any(holds(other, feature) or holds(feature, other) for other in kept):
            kept.append(feature)
    return kept


def describe_search(study: Study, features: list[Feature]) -> str:
    """What was found, and what was searched."""
    rows, p = study.rows, study.space.p
    if (distinct := len(study.shuffled(MOST_ROWS))) < rows_needed(p):
        return f"Too few rows to tell: {counted(p, 'dimension')} need {rows_needed(p)} distinct rows, not {distinct}."
    kinds = [feature.kind for feature in features if feature.confirmed]
    found = " and ".join(counted(kinds.count(kind), kind) for kind in dict.fromkeys(kinds))
    verdict = f"{found} held on rows that the search did not see." if kinds else ""
    used = counted(rows.n, "row") if rows.n <= MOST_ROWS else f"{MOST_ROWS:,} of the {rows.total:,} rows"
    where = (
        f"in {counted(p, 'dimension')}"
        if p <= MOST_DIMENSIONS
        else f"in the first {MOST_DIMENSIONS} principal components"
    )
    if p > 2:
        where += f" and in planes through all {p}" if p > MOST_DIMENSIONS else " and in planes through them"
    limit = "A hole that would have held only a few dozen rows, or under 1% of them, can be missed."
    return " ".join(
        filter(None, ["" if "hole" in kinds else "No hole found.", verdict, f"Searched {used} {where}.", limit])
    )
