"""The unaided search: mixtures propose features, and windows on unseen rows confirm them."""

from dataclasses import dataclass, replace

import numpy as np

from gw_app.common.arrays import Flags
from gw_app.common.progress import Progress, part_of
from gw_app.common.wording import figure
from gw_app.estimator.rows import Rows
from gw_app.features.describe import describe_peak, whereabouts
from gw_app.features.feature import Feature
from gw_app.follow.confirm import holds_band, look
from gw_app.follow.crest import Crest
from gw_app.follow.trace import band_feature
from gw_app.mixture.members import Membership
from gw_app.mixture.rest import Place, rows_near
from gw_app.mixture.study import Study
from gw_app.survey.bands import Band, find_bands
from gw_app.survey.candidates import CLEAR, OBVIOUS, SLIGHT, Candidate, Search, Searches, fills_a_box

FEWEST_ROWS = 12
MOST_TENTATIVE = 12
NEARLY_ALL = 0.8  # of a group: a part this large is the group itself, less a neighbor
INSIDE, ASTRIDE = 0.75, 0.3  # shares of a group that lie in another
REPEAT = 0.6  # Jaccard overlap at which another view's group is no news
SAME_TOP = 0.1  # squared window widths
HEAD_START = 0.05  # in overlap, for the main search: broad views agree partly because they are coarse
DEEPEST_COUNTED = 5.0
SHOWING_WIDTH = 2.0  # a feature's window, in its own standard deviations


@dataclass(eq=False)
class _Listed:
    feature: Feature
    members: Flags
    notability: float
    candidate: Candidate | None = None
    crest: Crest | None = None


def survey(study: Study, progress: Progress) -> list[Feature]:
    """Most notable first."""
    if study.rows.n < FEWEST_ROWS:
        return []
    searches = Searches(study, part_of(progress, 0, 0.75))
    whole = [search for search in searches.all if search.half is None]
    progress(0.75, "Looking for bars and sheets")
    bands = [band for search in whole[:1] if not search.broad for band in find_bands(searches, search)]

    peaks = []
    for n, search in enumerate(whole):
        progress(0.85 + 0.1 * n / len(whole), "Testing on unseen rows")
        peaks += [_peak(searches, candidate) for candidate in _worth_listing(searches, searches.candidates(search))]
    bands = [band for band in bands if band.confirmed or not _falls_apart(band, peaks)]
    listed = [_band(study, whole[0], band) for band in bands]
    for peak in sorted(peaks, key=lambda peak: _precedence(peak, whole[0])):
        room = peak.feature.confirmed or sum(not other.feature.confirmed for other in listed) < MOST_TENTATIVE
        if not room or not all(_adds_to(peak, other) for other in listed):
            continue
        under = [band for band in bands if not _stands_on(peak, band)]
        if not under:
            listed.append(peak)
        elif all(band.lumpy for band in under) and _is_a_knot(peak):
            listed.append(replace(peak, feature=replace(peak.feature, confirmed=False)))

    if study.rest is not None and listed:
        listed = _tested_on_the_rest(searches, study.rest, listed)
    progress(0.95, "Drawing the map")
    listed = _nested(study, searches, listed)
    listed.sort(key=lambda item: -item.notability * (2 if item.feature.confirmed else 1))
    return [item.feature for item in listed] + _saddles(study, listed)


def _tested_on_the_rest(searches: Searches, rest: Rows, listed: list[_Listed]) -> list[_Listed]:
    """A feature stays confirmed only if it holds on the rows outside the sample. They can also confirm a small peak."""
    places = [searches.surroundings(item.candidate) if item.candidate else Place.anywhere(rest) for item in listed]

    def tested(item: _Listed, near: Rows) -> _Listed:
        feature = item.feature
        if item.candidate:
            return replace(
                item, feature=replace(feature, confirmed=searches.holds_on(near, item.candidate, feature.confirmed))
            )
        assert item.crest is not None
        held = feature.confirmed and holds_band(near, item.crest.window, item.crest.interior, feature.dimension)
        return replace(item, feature=replace(feature, confirmed=held))

    return list(map(tested, listed, rows_near(searches.rows, rest, places), strict=True))


def _band(study: Study, search: Search, band: Band) -> _Listed:
    feature = band_feature(
        study.rows,
        band.crest,
        band.confirmed,
        Membership(study.space.standardizer, ((search.mixture, band.components),)),
    )
    return _Listed(feature, band.members, DEEPEST_COUNTED * np.sqrt(feature.mass or 0), crest=band.crest)


def _worth_listing(searches: Searches, root: Candidate) -> list[Candidate]:
    found = []
    for candidate in root.walk():
        parts = candidate.parts
        filled = sum(part.mass for part in parts) / candidate.mass
        if any(part.mass > NEARLY_ALL * candidate.mass for part in parts) or not candidate.members.any():
            continue
        candidate.confirmed = candidate.confirmed or searches.confirms(candidate)
        sure_of_whole = candidate.confirmed and not any(inner.confirmed for part in parts for inner in part.walk())
        # A union is a group only if it is further from the rest than its parts are from each other.
        if (
            filled > NEARLY_ALL
            and not sure_of_whole
            and (candidate is root or candidate.dip < min(part.dip for part in parts))
        ):
            continue
        if candidate is root and _has_no_top(searches, candidate):
            candidate.confirmed = False
            if fills_a_box(candidate.search.witnesses[candidate.members]):
                continue
        found.append(candidate)
    return found


def _has_no_top(searches: Searches, root: Candidate) -> bool:
    """Rows that fill a box, or a ring, gather in every direction without being a peak."""
    if root.mass < 0.5:
        return False
    component = root.search.mixture.components[list(root.components)].merged()
    window = searches.study.space.window(component.centers[0], component.shapes[0]).scaled(SHOWING_WIDTH)
    return look(searches.study.rows, window).name.flat_top


def _peak(searches: Searches, candidate: Candidate) -> _Listed:
    space, mixture = searches.study.space, candidate.search.mixture
    window = searches.peak_window(mixture, candidate.core)
    feature = Feature(
        kind="peak",
        location=window.center,
        window=window.scaled(SHOWING_WIDTH),
        confirmed=candidate.confirmed,
        summary="",
        shape=space.shape_to_data(mixture.components[list(candidate.components)].merged().shapes[0]),
        log_height=space.log_density_to_data(float(mixture.log_density(space.place(window.center)[None])[0])),
    )
    inner = min((part.dip for part in candidate.parts if part.mass > candidate.mass / 5), default=0)
    clarity = (1 + min(candidate.dip, DEEPEST_COUNTED)) / (1 + min(inner, DEEPEST_COUNTED) / 2)
    return _Listed(feature, candidate.members, np.sqrt(candidate.mass) * clarity * candidate.stability**2, candidate)


def _precedence(peak: _Listed, first: Search) -> tuple[bool, float]:
    """Confirmed peaks come first, by how well the halves agree on their rows. Later ones only add to these."""
    assert peak.candidate is not None
    if not peak.feature.confirmed:
        return True, -peak.notability
    return False, -peak.candidate.stability - HEAD_START * (peak.candidate.search is first)


def _falls_apart(band: Band, peaks: list[_Listed]) -> bool:
    """Whether confirmed peaks, far apart from everything else, make up most of the band."""
    apart = [p.members for p in peaks if p.candidate and p.feature.confirmed and OBVIOUS < p.candidate.dip < np.inf]
    parts = [members for members in apart if members.sum() < NEARLY_ALL * band.members.sum()]
    return bool((np.any(parts, axis=0) & band.members).sum() > band.members.sum() / 2)


def _stands_on(peak: _Listed, band: Band) -> bool:
    """False for a mere stretch of the band."""
    assert peak.candidate is not None
    if (peak.members & band.members).sum() < peak.members.sum() / 2:
        return True
    small = bool(peak.members.sum() < band.members.sum() / 2)
    return small and not peak.candidate.search.broad and band.has_bump_at(peak.feature.location)


def _is_a_knot(peak: _Listed) -> bool:
    """A stretch of a lumpy band that the searches set apart. It may be a population of its own."""
    found = peak.candidate
    return found is not None and not found.search.broad and found.dip < np.inf


def _adds_to(peak: _Listed, other: _Listed) -> bool:
    """Features nest or lie apart. One search's do so of themselves."""
    if peak.candidate and other.candidate and peak.candidate.search is other.candidate.search:
        return True
    shared, sizes = int((peak.members & other.members).sum()), (int(peak.members.sum()), int(other.members.sum()))
    same_top = peak.feature.window.squared_distance(other.feature.location) < SAME_TOP
    if (
        same_top
        and other.candidate
        and other.feature.confirmed
        and not other.candidate.parts
        and sizes[1] / 5 < sizes[0] < sizes[1]
    ):
        return False
    astride = (
        other.candidate is not None and max(sizes) < 5 * min(sizes) and ASTRIDE < shared / max(1, min(sizes)) < INSIDE
    )
    return shared < REPEAT * (sum(sizes) - shared) and not astride


def _nested(study: Study, searches: Searches, listed: list[_Listed]) -> list[_Listed]:
    """Gives each feature its parent and its words. A peak that confirmed parts mostly fill is only their union."""
    done: list[_Listed] = []

    def lies_in(inner: _Listed, outer: _Listed) -> bool:
        if outer.members.sum() <= inner.members.sum():
            return False
        if inner.candidate and outer.candidate and inner.candidate.search is outer.candidate.search:
            return set(inner.candidate.components) <= set(outer.candidate.components)
        return bool((inner.members & outer.members).sum() >= INSIDE * inner.members.sum())

    for item in sorted(listed, key=lambda item: -item.members.sum()):
        feature = replace(
            item.feature, parent=next((outer.feature for outer in reversed(done) if lies_in(item, outer)), None)
        )
        if item.candidate:
            parts = [inner.members for inner in listed if inner.feature.confirmed and lies_in(inner, item)]
            union = bool(np.any(parts, axis=0).sum() > item.members.sum() / 2)
            feature = replace(
                feature, confirmed=feature.confirmed and not union, membership=searches.membership(item.candidate)
            )
            feature = describe_peak(study, feature, "A group of peaks" if union else "A peak")
        done.append(replace(item, feature=feature))
    return done


def _saddles(study: Study, listed: list[_Listed]) -> list[Feature]:
    """The passes between the listed peaks of each search, highest first."""
    space, saddles = study.space, []
    peaks = {item.candidate: item.feature for item in listed if item.candidate}
    leaves = {
        candidate: peak
        for candidate, peak in peaks.items()
        if not any(
            part in peaks and part.core.top_component == candidate.core.top_component
            for part in candidate.walk()
            if part is not candidate
        )
    }
    for search in dict.fromkeys(candidate.search for candidate in leaves):
        for joined in search.groups:
            tops = [
                max(
                    (c for c in leaves if c.search is search and c.core.top_component in side.components),
                    key=lambda c: c.core.log_top,
                    default=None,
                )
                for side in joined.sides
            ]
            if joined.pass_point is None or tops[0] is None or tops[1] is None:
                continue
            dip = min(tops[0].core.log_top, tops[1].core.log_top) - joined.log_pass
            pair = (leaves[tops[0]], leaves[tops[1]])
            if dip < SLIGHT or pair[0] is pair[1].parent or pair[1] is pair[0].parent:
                continue
            # One component's width along the line between the two, and two across it.
            components = search.mixture.components[list(joined.link)]
            shape, line = components.pooled_shape, components.centers[1] - components.centers[0]
            window = space.window(
                joined.pass_point, 4 * shape - 3 * np.outer(line, line) / (line @ np.linalg.solve(shape, line))
            )
            depth = float(np.exp(min(dip, 700)))
            how_deep = (
                f"where rows are {figure(depth, depth / 10)} times sparser than on the lower peak"
                if depth < 1000
                else "with almost no rows"
            )
            saddles.append(
                Feature(
                    kind="saddle",
                    location=window.center,
                    window=window,
                    confirmed=pair[0].confirmed and pair[1].confirmed and bool(dip > CLEAR / 2),
                    summary=f"A saddle between two peaks, {whereabouts(study.rows, window.center)}, {how_deep}.",
                    log_height=space.log_density_to_data(joined.log_pass),
                    joins=pair,
                    depth=depth,
                )
            )
    return sorted(saddles, key=lambda saddle: (not saddle.confirmed, -(saddle.log_height or 0)))
