"""The last stage: populations as peaks, bars and sheets, and the saddles between them."""

from dataclasses import replace

import numpy as np
import scipy

from gw_app.common.arrays import Floats
from gw_app.common.progress import Progress
from gw_app.common.wording import figure, listed
from gw_app.estimator.boundary import LEAST_DEPTH
from gw_app.estimator.sums import SAMPLE_SIZE
from gw_app.estimator.window import Window
from gw_app.features.describe import describe_peak
from gw_app.features.feature import Feature
from gw_app.follow.confirm import holds_peak, look
from gw_app.follow.trace import band_feature
from gw_app.mixture.study import Study
from gw_app.survey.bands import find_band, level_axes
from gw_app.survey.partition import Partition
from gw_app.survey.propose import fitted_components
from gw_app.survey.search import Boundary

SHOWING_WIDTHS = (2.0, 1.5, 3.0, 1.1, 4.5)  # to try for a feature's window, in its own standard deviations
SHALLOW = 1.4  # a dip of less than this many times is hardly one
ROWS_PER_COLUMN = 30  # with fewer, no shape but a peak can be told


def describe(study: Study, partition: Partition, progress: Progress) -> list[Feature]:
    """The populations in their order, then the saddles."""
    features, bulks = [], partition.bulks()
    for k, name in enumerate(partition.names):
        progress(k / len(partition.names), "Telling peaks from bars and sheets")
        own = [
            found for found in partition.boundaries if k in found.groups and partition.hosts.get(found.groups[0]) != k
        ]
        failed = [] if k in bulks else [found for found in own if not found.parted]
        shaped = _shaped(study, partition, k, is_cut=bool(failed) or k in partition.hosts)
        is_alone = bulks.get(k, not own)  # then no boundary speaks for it, and its own shape must
        confirmed = shaped.confirmed if is_alone else not failed
        summary = shaped.summary + _doubt(partition.names, k, failed)
        features.append(replace(shaped, name=name, confirmed=confirmed, summary=summary))
    for bump, host in partition.hosts.items():
        features[bump] = replace(features[bump], parent=features[host])
    return features + _saddles(study, partition, features)


def _doubt(names: list[str], k: int, failed: list[Boundary]) -> str:
    names = [f"“{name}”" for name in names]
    level = [names[sum(found.groups) - k] for found in failed if found.depth < SHALLOW]
    if level:
        return f" It runs into {listed(level, 2)} with little or no dip: that is a cut through a continuum."
    unsure = [names[sum(found.groups) - k] for found in failed]
    return f" Unseen rows did not confirm the dip between it and {listed(unsure, 2)}." if unsure else ""


def _top(points: Floats, floor: Floats) -> tuple[Floats, Floats]:
    """Where rows are densest, by mean shift, and their covariance."""
    shape, top = fitted_components(points, np.zeros(len(points), int)).shapes[0] + np.diag(floor), np.median(points, 0)
    sphere = np.linalg.inv(np.linalg.cholesky(shape)).T / np.sqrt((len(top) + 1) / len(points) ** (1 / 3))
    for _ in range(20):
        squared = np.square((points - top) @ sphere).sum(1)
        top = np.average(points, 0, np.exp((squared.min() - squared) / 2))
    return top, shape


def _shaped(study: Study, partition: Partition, k: int, is_cut: bool) -> Feature:
    """Confirmed if half of its rows bear out the shape that the others show. A cut makes any top look level."""
    space, membership, positions = study.space, partition.membership(k), partition.described[k]
    rows, mass = study.rows.subset(positions), float(partition.sizes[k] / study.rows.n)
    points, enough = space.points(rows.take(np.arange(rows.n)), study.rng(6)), rows.n >= ROWS_PER_COLUMN * space.p
    if enough and k not in partition.hosts and (band := find_band(study, rows, membership.components)):
        return band_feature(study.rows, *band, membership, mass)
    top, shape = _top(points, space.floor)
    window, level = space.window(top, shape), enough and not is_cut and level_axes(points)[1] == space.p
    unseen = rows.subset(np.arange(1, rows.n, 2))
    peak = Feature(
        kind="peak",
        location=window.center,
        window=_showing(study, window),
        confirmed=not level and rows.n > 1 and holds_peak(unseen, space.window(*_top(points[::2], space.floor))),
        summary="",
        name=partition.names[k],
        shape=space.shape_to_data(shape),
        log_height=space.log_density_to_data(float(membership.mixture.log_density(top[None])[0])),
        membership=membership,
        mass=mass,
    )
    if not level:
        return describe_peak(study, peak)
    plateau = replace(peak, kind="sheet" if space.p > 1 else "bar", dimension=space.p)
    return describe_peak(study, plateau, "A level spread with no single top")


def _showing(study: Study, shaped: Window) -> Window:
    """The first size at which the window itself reads a peak, or else a bar or sheet."""
    rows, second_best = study.enough_for(shaped, SAMPLE_SIZE), []
    for window in map(shaped.scaled, SHOWING_WIDTHS):
        reading = look(rows, window)
        if reading.location is not None and shaped.squared_distance(reading.location) < 2 * rows.p:  # not a neighbor
            if reading.kind == "peak":
                return window
            second_best += [window] * (reading.kind in ("bar", "sheet"))
    return [*second_best, shaped.scaled(SHOWING_WIDTHS[1])][0]


def _saddles(study: Study, partition: Partition, features: list[Feature]) -> list[Feature]:
    """The fullest passes that tie the peaks together."""
    emptiness, passes = np.zeros((len(features), len(features))), {}
    for found in partition.boundaries:
        if found.normal.any() and found.depth > LEAST_DEPTH and all(features[k].kind == "peak" for k in found.groups):
            emptiness[min(found.groups), max(found.groups)] = 1 / found.profile.heights[found.profile.deepest[1]]
            passes[frozenset(found.groups)] = found
    tied = np.argwhere(scipy.sparse.csgraph.minimum_spanning_tree(emptiness).toarray()).tolist()
    saddles = [_saddle(study, passes[frozenset(pair)], (features[pair[0]], features[pair[1]])) for pair in tied]
    return sorted(saddles, key=lambda saddle: (not saddle.confirmed, -(saddle.log_height or 0)))


def _saddle(study: Study, boundary: Boundary, peaks: tuple[Feature, Feature]) -> Feature:
    space, start = study.space, study.space.place(peaks[0].location)
    line = space.place(peaks[1].location) - start
    shape = np.mean([space.shape_of(peak.shape) for peak in peaks if peak.shape is not None], axis=0)
    # One peak's width along the line between the two, and two across it.
    shape = 4 * shape - 3 * np.outer(line, line) / (line @ np.linalg.solve(shape, line) + 1e-12)
    along = np.clip(boundary.normal @ (boundary.low - start) / (boundary.normal @ line or 1), 0.1, 0.9)
    window, depth = space.window(start + along * line, shape), boundary.depth
    empty = boundary.profile.heights.min() < 2
    how_deep = (
        "with almost no rows"
        if empty
        else f"where rows are {figure(depth, depth / 10)} times sparser than on the lower peak"
    )
    evidence = f" On unseen rows, z = {figure(boundary.z, 0.1)}." if np.isfinite(boundary.z) else ""
    return Feature(
        kind="saddle",
        location=window.center,
        window=window,
        confirmed=boundary.parted,
        summary=f"A saddle between “{peaks[0].name}” and “{peaks[1].name}”, {how_deep}.{evidence}",
        log_height=min(peak.log_height or 0 for peak in peaks) - float(np.log(depth)),
        joins=peaks,
        depth=depth,
    )
