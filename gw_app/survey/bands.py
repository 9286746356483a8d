"""Finds bars and sheets where a mixture has had to string components along them."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy.special import ndtri

from gw_app.common.arrays import Flags, Floats
from gw_app.common.progress import silent
from gw_app.estimator.rows import Rows
from gw_app.estimator.sizing import window_holding
from gw_app.estimator.window import Window
from gw_app.follow.confirm import fit_at, holds_band
from gw_app.follow.crest import Crest, follow, running_dimension
from gw_app.follow.trace import on_crest
from gw_app.mixture.study import Study
from gw_app.mixture.tree import Group
from gw_app.survey.candidates import TWIN, Search, Searches

FEWEST_COMPONENTS = 3
CHAIN_DIP = np.log(6)  # components joined more deeply than this are not one band
WIDTHS = (1.5, 1.0)  # of the window, in the components' pooled standard deviations
ROUND_SHARES, ROUND_ROWS = (0.1, 0.04), 40  # of the components' rows, that a round window holds; and the fewest
NEEDLE = 0.08  # θ across a band so thin that only its bend gives it a thickness
FEWEST_NEEDLES = 5
SHORTEST = 5.0  # window widths
LEVEL_KURTOSIS = -0.7  # rows spread evenly have -1.2
LEVEL_Z = 3.2
BAND_ROWS = 20_000
# Ratios of density along a bar, as logs.
LUMP, BUMP, BROKEN = np.log([1.25, 2, 5])  # its stretches may be populations; one is a peak on it; it is a row of peaks
LUMP_LEVEL = 0.05  # for all pairs of nodes together
FINE = 0.4  # the width, along the bar, of the windows that look for lumps


@dataclass(frozen=True)
class Band:
    crest: Crest
    components: tuple[int, ...]
    members: Flags
    lumpy: bool
    confirmed: bool = False

    def has_bump_at(self, point: Floats) -> bool:
        logs, at = np.log(self.crest.densities), self.crest.nearest_nodes(point[None])[0]
        if self.crest.dimension > 1:
            return bool(logs[at] > np.median(logs) + 2 * BUMP)
        return bool((np.abs(scipy.signal.find_peaks(logs, prominence=BUMP)[0] - at) <= 2).any())


def find_bands(searches: Searches, search: Search) -> list[Band]:
    study = searches.study
    rows = study.rows if study.rows.n <= BAND_ROWS else study.rows.subset(study.shuffled(BAND_ROWS))
    bands = _bands(study, rows, search)
    twins = []
    for half in [other for other in searches.all if bands and other.half is not None and not other.broad]:
        searched, unseen = (_at_most(searches.halves[n]) for n in (int(half.half or 0), int(not half.half)))
        twins += [twin for twin in _bands(study, searched, half) if _holds(unseen, twin.crest)]

    def alike(band: Band, twin: Band) -> bool:
        overlap = (band.members & twin.members).sum() / max(1, int((band.members | twin.members).sum()))
        return bool(twin.crest.dimension == band.crest.dimension and overlap > TWIN)

    return [replace(band, confirmed=any(alike(band, twin) for twin in twins)) for band in bands]


def _chains(group: Group) -> list[Group]:
    """The largest groups with no deep pass between their main components."""
    if len(group.components) < FEWEST_COMPONENTS:
        return []
    parted = any(
        min(side.log_top for side in joined.sides) - joined.log_pass > CHAIN_DIP
        and min(side.mass for side in joined.sides) > group.mass / 8
        for joined in group.walk()
        if joined.sides
    )
    return [chain for side in group.sides for chain in _chains(side)] if parted else [group]


def _bands(study: Study, rows: Rows, search: Search) -> list[Band]:
    components, found = search.mixture.components, []
    free = np.ones(len(components), bool)
    chains = dict.fromkeys([search.root, *_chains(search.root)])
    starts = (start for chain in chains for start in _starts(study, rows, search, chain, free))
    for window, fewest in itertools.chain(_round_starts(study, rows, search, free), starts):
        crest = _crest_through(rows, window)
        if crest is None or (on := on_crest(study, crest, components) & free).sum() < fewest:
            continue
        lumpy = _deepest_dip(rows, crest) > LUMP
        if fewest == FEWEST_COMPONENTS or not lumpy:
            free &= ~on
            own = tuple(np.flatnonzero(on).tolist())
            found.append(Band(crest, own, search.members(own), lumpy))
    return found


def _round_starts(study: Study, rows: Rows, search: Search, free: Flags) -> Iterator[tuple[Window, int]]:
    """With almost no noise, components are needles whose windows stop at every chance gap. Round ones go on."""
    components = search.mixture.components
    for seed in np.argsort(-components.weights)[:3]:
        for share in ROUND_SHARES:
            if not free[seed] or free.sum() < FEWEST_NEEDLES:
                break
            held = max(share * float(components.weights[free].sum()) * rows.n, ROUND_ROWS)
            window = window_holding(rows, study.space.to_data(components.centers[seed]), held)
            theta = fit_at(rows, window).theta
            if (k := running_dimension(theta)) and theta[k] < NEEDLE:
                yield window, FEWEST_NEEDLES


def _starts(study: Study, rows: Rows, search: Search, chain: Group, free: Flags) -> Iterator[tuple[Window, int]]:
    """Windows that might lie on a band, and how many components it would have to explain. `free` changes meanwhile."""
    space, components = study.space, search.mixture.components
    for seed in sorted(chain.components, key=lambda k: -components.weights[k])[:3]:
        alike = [
            k
            for k in chain.components
            if free[k] and abs(components.log_sizes[k] - components.log_sizes[seed]) < np.log(2)
        ]
        for width in WIDTHS:
            if free[seed] and free[list(chain.components)].sum() >= FEWEST_COMPONENTS:
                yield (
                    space.window(components.centers[seed], components[alike].pooled_shape).scaled(width),
                    FEWEST_COMPONENTS,
                )

    # A straight, level band needs few components, too large to see it by. It shows as directions of low kurtosis.
    if not free[list(chain.components)].all():
        return
    points = space.points(rows.take(np.arange(rows.n)))
    points = points[search.mixture.shares(points)[list(chain.components)].sum(0) > study.rng(13).random(len(points))]
    if len(points) < 30 * space.p:
        return
    sphere = np.linalg.cholesky(np.atleast_2d(np.cov(points.T)) + np.diag(space.floor))
    sphered = np.linalg.solve(sphere, (points - points.mean(0)).T)
    fourth, axes = np.linalg.eigh(sphered * np.square(sphered).sum(0) @ sphered.T / len(points))
    level = fourth - (space.p + 2) < LEVEL_KURTOSIS
    if 0 < level.sum() < space.p and _surely_level(axes[:, level].T @ sphered):
        along, across = sphere @ axes[:, level], sphere @ axes[:, ~level]
        onto = across @ np.linalg.inv(sphere @ axes)[~level]
        shape = 0.45**2 * along @ along.T + 4 * onto @ components[list(chain.components)].pooled_shape @ onto.T
        yield space.window(points[np.square(axes[:, level].T @ sphered).sum(0).argmin()], shape), 1


def _surely_level(sphered: Floats) -> bool:
    """Mardia's kurtosis in these directions alone. A small normal cloud always has some that look a little flat."""
    k, n = sphered.shape
    excess = np.mean(np.square(sphered).sum(0) ** 2) - k * (k + 2)
    return bool(excess < min(k * LEVEL_KURTOSIS, -LEVEL_Z * np.sqrt(8 * k * (k + 2) / n)))


def _crest_through(rows: Rows, window: Window) -> Crest | None:
    theta = fit_at(rows, window).theta
    k = running_dimension(theta)
    crest = follow(rows, window, k, silent) if k and theta[k - 1] > 0.55 else None
    if crest is None or min(crest.level_side, np.sqrt(12) * crest.spreads().min()) < SHORTEST:
        return None
    return crest if _deepest_dip(rows, crest) < BROKEN and _holds(rows, crest) else None


def _holds(rows: Rows, crest: Crest) -> bool:
    return holds_band(rows, crest.window, crest.interior, crest.dimension)


def _deepest_dip(rows: Rows, crest: Crest) -> float:
    """In log density along a bar or sheet, between two of its main parts and beyond noise."""
    root, logs, precisions = crest.window.root, [], []
    fine = FINE ** (1 / crest.dimension)
    for node in crest.nodes:
        along = np.linalg.qr(root @ node.tangents.T).Q
        fit = fit_at(rows, Window.from_root(node.point, root + (1 / fine - 1) * along @ along.T @ root))
        limited = fit.theta[fit.theta > 0]  # a needle's height says more of its bend than of its rows
        logs.append(fit.log_density(np.zeros(len(fit.theta))) + np.log(np.minimum(limited / NEEDLE, 1)).sum() / 2)
        precisions.append(fit.sums.n_eff / (1 + len(fit.theta) / 2))
    heights, precision, main = np.array(logs), np.array(precisions), crest.densities > crest.densities.max() / 10
    z = -ndtri(LUMP_LEVEL / len(heights) ** 2)  # any two nodes might be the top and the dip
    # Their precisions are pooled, as if they were level: that a dip holds few rows is evidence, not noise.
    return max(
        (
            float(heights[top] - heights[dip])
            for top, dip in _passes(heights, crest.neighbors())
            if main[top] and heights[top] - heights[dip] > z * np.sqrt(4 / (precision[top] + precision[dip]))
        ),
        default=0.0,
    )


def _passes(heights: Floats, neighbors: Flags) -> Iterator[tuple[int, int]]:
    """Each top but the highest, with the node at which it joins a higher one."""
    tops = np.full(len(heights), -1)
    for node in np.argsort(-heights).tolist():
        highest, *lower = sorted({*tops[neighbors[node]].tolist(), node} - {-1}, key=lambda top: -heights[top])
        yield from ((top, node) for top in lower if top != node)
        tops[np.isin(tops, lower)] = tops[node] = highest


def _at_most(half: Rows) -> Rows:
    return half if half.n <= BAND_ROWS else half.subset(half.stratified_sample(BAND_ROWS))
