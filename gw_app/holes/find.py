"""Holes within each connected body of rows, and the gaps between populations."""

from collections.abc import Callable
from functools import partial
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
from gw_app.holes.bodies import Bodies
from gw_app.holes.measure import NEARLY_EMPTY, ROW_PRICE, hole_feature, measure
from gw_app.holes.rim import walled_directions
from gw_app.holes.search import MOST_DIMENSIONS, STEPS, Settings
from gw_app.holes.verdict import judge
from gw_app.holes.votes import (
    CONFIRMING_VOTES,
    MOST_SEARCHED,
    SAME_PLACE,
    TENTATIVE_VOTES,
    Poll,
    Sighting,
    sites,
    votes,
)
from gw_app.holes.whitened import Whitened
from gw_app.mixture.rest import Place, rows_near
from gw_app.mixture.study import Study

RING_FAVOR = 4  # no more, or a faint tunnel through a clear hole would stand for it
MOST_ROWS = 40_000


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
    progress(0, "Telling separate bodies of rows apart")
    bodies, fresh = Bodies.of(study, positions), rows.take(positions[:0])
    if study.rest is not None and near is None:
        (rest,) = rows_near(rows, study.rest, [Place.anywhere(rows)])
        fresh = rest.take(rest.stratified_sample(MOST_ROWS // 2))
    owners, fresh_owners, polls = bodies.bodies_of(), bodies.bodies_of(fresh), {}
    for body in np.flatnonzero(np.bincount(owners) >= rows_needed(study.space.p)):
        own = positions[owners == body]
        in_table = len(own) * rows.total / (len(positions) if near is None else rows.n)
        is_main = len(own) > len(positions) / 2
        settings = Settings(alpha, n_w and min(0.5, n_w / in_table), effort=1 if is_main else 0.5)
        folds = 4 if is_main and len(own) < 2 * MOST_SEARCHED else 2  # among few rows, one split's verdict is luck
        polls[Poll(study, Whitened.of(study, own), _chances(study, own, near), settings, folds)] = body

    def wanted(found: list[Feature]) -> list[Feature]:
        return [
            f for f in found if near is None or near.squared_distance(f.location) < chdtri(max(1, len(near.root)), 0.05)
        ]

    features, waiting = wanted(bodies.gaps()), list(polls)
    while waiting:
        so_far = f"{_tally(_distinct(features))} confirmed so far. " if any(f.confirmed for f in features) else ""
        _vote(waiting, partial(progress, (1 + waiting[0].folds) / (1 + waiting[0].most_folds), f"{so_far}Searching on"))
        for poll in [poll for poll in waiting if not poll.is_open]:
            waiting.remove(poll)
            others = poll.whitened.others(study, fresh[fresh_owners == polls[poll]]) if len(fresh) else None
            described = in_parallel(partial(_feature, poll, others), sites(poll.sightings))
            features += wanted([feature for feature in described if feature])
    return _distinct(features)


def _chances(study: Study, positions: Ints, near: Window | None) -> Floats | None:
    if near is None:
        return None
    squared = near.squared_distance(study.rows.take(positions))
    return np.exp((squared.min() - squared) / 4) + 1e-100


def _vote(polls: list[Poll], report: Callable[[], None]) -> None:
    """One more split of each body."""

    def search(task: tuple[Poll, int]) -> list[Sighting]:
        report()
        return task[0].search(task[1])

    tasks = [(poll, poll.folds + half) for poll in polls for half in (0, 1)]
    for (poll, _), found in zip(tasks, in_parallel(search, tasks), strict=True):
        poll.sightings, poll.folds = poll.sightings + found, poll.folds + 1


def _around(study: Study, window: Window) -> Ints:
    """The nearest rows: several times those in the window, so that a hole in it has its surroundings."""
    squared = study.rows.squared_distances(window)
    count = int(
        np.clip(10 * np.exp(-squared / 2).sum(), min(study.rows.n, 5 * rows_needed(study.space.p)), study.rows.n)
    )
    return study.rng(11).permutation(np.argpartition(squared, count - 1)[:count])[:MOST_ROWS]


def _feature(poll: Poll, rest: Floats | None, site: tuple[Sighting, list[Sighting]]) -> Feature | None:
    """Each of the best windows is refitted to all rows, and the one with the emptiest middle describes the site."""
    whitened, (seed, group) = poll.whitened, site
    kind = seed.verdict.kind
    columns, measured = np.ascontiguousarray(whitened.points[: 2 * MOST_SEARCHED].T), []
    able = [sighting for sighting in group if sighting.verdict.kind == kind]
    for sighting in {
        (f.lead.share, len(f.lead.center)): f for f in sorted(able, key=lambda f: f.verdict.strength)
    }.values():
        lead = sighting.lead
        refined = lead.further(columns, STEPS)
        lead = refined if sighting.reach(refined.middle) < sighting.reach(lead.middle) + SAME_PLACE else lead
        dimension = median_high(f.verdict.dimension for f in able if len(f.lead.center) == len(lead.center))
        hollow, in_projection = measure(whitened, lead, kind, dimension), dimension == len(lead.center) < len(columns)
        merit = _merit(dimension, hollow.seen, hollow.expected, in_projection=in_projection)
        measured.append((merit, hollow, sighting, dimension))
    _, hollow, sighting, dimension = max(measured, key=lambda found: found[0])
    if kind == "hole" and not (dimension := walled_directions(whitened, hollow, max(2, dimension))):
        gaps = [other for other in group if other.verdict.kind == "gap"]
        return _feature(poll, rest, (gaps[0], gaps)) if votes(gaps) >= TENTATIVE_VOTES else None
    own = measure(whitened, sighting.lead, kind, dimension, sighting.searched)
    trial = Trial(
        own.window,
        own.profile.radius,
        whitened.positions[sighting.searched],
        whitened.positions[sighting.unseen],
        votes(group),
        poll.folds,
    )
    held = rest is None or any(
        (again := judge(f.lead, whitened.points[f.searched], rest)) is not None and again.kind == kind for f in able
    )
    return hole_feature(whitened, hollow, kind, dimension, votes(group) >= CONFIRMING_VOTES and held, trial)


def _merit(dimension: int, seen: int, expected: float, *, in_projection: bool) -> float:
    """A hole that is nearly empty even in projection is a tunnel, though more directions would enclose part of it."""
    is_tunnel = (in_projection or dimension == 2) and seen < NEARLY_EMPTY * expected
    return (expected - ROW_PRICE * seen) * (RING_FAVOR ** (2 / dimension) if is_tunnel else 1)


def _is_boundary(feature: Feature) -> bool:
    return feature.trial is not None and feature.trial.voters == 1


def _distinct(features: list[Feature]) -> list[Feature]:
    """A window on part of a hole, or around it, finds nothing new."""

    def holds(outer: Feature, inner: Feature) -> bool:
        if _is_boundary(outer) and _is_boundary(inner):
            return False
        y = outer.window.root @ (inner.location - outer.location)
        reach = abs(y[0]) / 2 if outer.kind == inner.kind == "gap" else np.linalg.norm(y)
        return outer.profile is not None and bool(reach < outer.profile.radius)

    def merit(feature: Feature) -> tuple[bool, bool, bool, float]:
        in_projection = feature.dimension == len(feature.window.root) < len(feature.location)
        size = _merit(
            feature.dimension, feature.rows_seen or 0, feature.rows_expected or 0, in_projection=in_projection
        )
        return feature.confirmed, feature.kind == "hole", _is_boundary(feature), size  # a boundary knows its direction

    kept: list[Feature] = []
    for feature in sorted(features, key=merit, reverse=True):
        if not any(holds(other, feature) or holds(feature, other) for other in kept):
            kept.append(feature)
    return kept


def _tally(features: list[Feature]) -> str:
    kinds = [feature.kind for feature in features if feature.confirmed]
    return " and ".join(counted(kinds.count(kind), kind) for kind in dict.fromkeys(kinds))


def describe_search(study: Study, features: list[Feature]) -> str:
    """What was found, and what was searched."""
    rows, p = study.rows, study.space.p
    if (distinct := len(study.shuffled(MOST_ROWS))) < rows_needed(p):
        return f"Too few rows to tell: {counted(p, 'dimension')} need {rows_needed(p)} distinct rows, not {distinct}."
    kinds = [feature.kind for feature in features if feature.confirmed]
    verdict = f"{_tally(features)} held on rows that the search did not see." if kinds else ""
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
