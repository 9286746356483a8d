"""Climbs from a window to the peak, saddle, valley or crest that it leads to."""

from dataclasses import replace
from typing import cast

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.common.progress import Progress
from gw_app.estimator.moves import NARROWER, THETA_CAP, WIDER, next_center, uphill
from gw_app.estimator.reading import Reading
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window
from gw_app.features.describe import describe_peak
from gw_app.features.feature import Feature, FeatureKind
from gw_app.follow.confirm import look
from gw_app.mixture.members import Membership, fit_members
from gw_app.mixture.model import Components
from gw_app.mixture.study import Study
from gw_app.mixture.tree import TIGHT, join_components

CLIMB_ROWS = 20_000  # per window
MOST_STEPS = 60
MOST_RESIZES = 8
ARRIVED = 0.01  # window widths
ENDS, CRESTS = ("peak", "saddle", "valley"), ("bar", "sheet")
LEAST_DIP = np.log(1.5)  # a shallower pass does not part a peak from the rest of its rows


def climb(study: Study, window: Window, progress: Progress) -> Feature:
    rows = study.enough_for(window, CLIMB_ROWS)
    progress(0.1, "Climbing")
    reading, steps = _ascend(rows, window)
    if reading.location is None:
        raise InputError(f"This window leads to no peak, saddle or crest. Where the climb ended: {reading.sentence}")
    progress(0.4, "Testing on unseen rows")
    location = next_center(reading)
    window = reading.window.moved(location)
    searched, unseen = study.halves(rows)
    twin = _ascend(searched, window.moved(steps[0]))[0]
    again = look(unseen, twin.window)
    confirmed = twin.kind == again.kind == reading.kind and window.squared_distance(next_center(twin)) < 1
    fit = reading.fit
    found = Feature(
        kind=cast("FeatureKind", reading.kind),
        location=location,
        window=window,
        confirmed=bool(confirmed),
        summary=reading.sentence.replace(" in this window", " here"),
        dimension=reading.dimension,
        log_height=float(fit.log_density(fit.sphered(location))),
        steps=np.array([*steps, location]),
    )
    if found.kind != "peak":
        return found
    progress(0.7, "Counting its rows")
    shape = (fit.directions / (1 - np.minimum(fit.theta, THETA_CAP))) @ fit.directions.T
    membership = _members(study, rows, location, shape, float(np.exp(found.log_height or 0)))
    if membership is not None:
        shape = study.space.shape_to_data(membership.components.merged().shapes[0])
    return describe_peak(study, replace(found, shape=shape, membership=membership))


def _target(reading: Reading) -> Floats:
    if reading.location is not None and reading.kind in ENDS and "unresolved" not in reading.name.verdicts:
        return reading.location
    return reading.mean if reading.too_few else uphill(reading)


def _ascend(rows: Rows, window: Window) -> tuple[Reading, list[Floats]]:
    """Newton steps on the log of the smoothed density. Where they stall unnamed, the window is resized.

    Among several groups it takes the one that it stands on. A crest is the end if no wider window shows a top.
    """
    steps, resizes, damping, last = [window.center], 0, 1.0, np.zeros(rows.p)
    stalled: Reading | None = None
    for number in range(MOST_STEPS):
        reading = look(rows, window)
        if reading.parting and reading.kind == "parts" and stalled is None:
            nearest = min(reading.parting.parts, key=lambda part: part.window.squared_distance(window.center))
            window, damping, last = nearest.window, 1.0, 0 * last
            steps.append(window.center)
            continue
        step = _target(reading) - window.center
        damping = damping / 2 if step @ window.V @ last < 0 else min(1.0, 1.5 * damping)
        last, length = step, np.linalg.norm(window.root @ step)
        thin = reading.too_few and reading.kind == "unresolved"
        noise = 0.0 if reading.kind in ENDS and not reading.dimension else 3 * np.sqrt(len(window.root) / reading.n_eff)
        moving = damping * length > ARRIVED and np.linalg.norm(reading.fit.drift) > noise / 10
        if moving and not thin and reading.kind != "parts" and number < MOST_STEPS - 1:
            window = window.moved(window.center + damping * step)
            steps.append(window.center)
            continue
        if reading.kind in ENDS and (stalled is None or reading.name.flat_top is None):
            return reading, steps
        if reading.kind in (*CRESTS, "flat", "edge") and (stalled is None or stalled.kind == "edge"):
            stalled = reading
        no_top = reading.name.doubt == "no single top" or reading.kind in ("parts", "peak")
        resizes += not thin
        if (no_top and stalled is not None) or resizes > MOST_RESIZES or not len(window.root):
            break
        window, damping = window.scaled(NARROWER if no_top else WIDER), 1.0
    return stalled or reading, steps


def _members(study: Study, rows: Rows, location: Floats, shape: Floats, height: float) -> Membership | None:
    """The rough mixture's components that make up this peak, or a new one if it is too small to be among them."""
    space, rough = study.space, study.rough_mixture
    center, shape = space.place(location), space.shape_of(shape)
    log_volume = np.linalg.slogdet(2 * np.pi * shape)[1] / 2
    share = float(
        np.clip(np.exp(np.log(height + 1e-300) - space.log_density_to_data(0) + log_volume), 10 / rows.n, 0.9)
    )
    start = Components.starting([share], [center], [shape])
    own: tuple[int, ...] = ()
    under = int(rough.shares(center[None])[:, 0].argmax())
    if under < len(rough.components) and start.log_sizes[0] - rough.components.log_sizes[under] > TIGHT / 2:
        group = join_components(rough)
        while any(
            part.sides and min(s.log_top for s in part.sides) - part.log_pass > LEAST_DIP for part in group.walk()
        ):
            group = next(side for side in group.sides if under in side.components)
        start, own = rough.components[list(group.components)], group.components
    return fit_members(space, study.prior, rows, rough.without(list(own)), start)
