"""A bar or sheet, followed out from one window."""

import numpy as np
from scipy.special import chdtri

from gw_app.common.arrays import Flags, Floats
from gw_app.common.errors import InputError
from gw_app.common.progress import Progress, part_of
from gw_app.common.wording import direction_name, figure, percent
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window
from gw_app.features.feature import Feature
from gw_app.follow.confirm import holds_band, look
from gw_app.follow.crest import Crest, follow, running_dimension
from gw_app.mixture.members import Membership, fit_members
from gw_app.mixture.model import Components
from gw_app.mixture.study import Study

TRACE_ROWS = 3000  # per window; more would not move the line visibly
MEMBER_ROWS = 6000
BEND = 0.2  # window widths
MOST_COMPONENTS = 40
SHORTEST = 0.5  # window widths, as a standard deviation along the crest


def trace(study: Study, window: Window, progress: Progress) -> Feature:
    rows = study.enough_for(window, TRACE_ROWS)
    reading = look(rows, window)
    if reading.location is not None and reading.dimension:
        window = window.moved(reading.location)
    k = reading.dimension if reading.kind in ("bar", "sheet") else running_dimension(reading.fit.theta)
    crest = follow(rows, window, k, part_of(progress, 0, 0.5)) if k and reading.kind != "empty" else None
    if crest is None or crest.spreads().min() < SHORTEST:
        advice = "Put the window on one, two or three times as wide as it is thick."
        raise InputError(f"No bar or sheet runs through this window. {reading.sentence} {advice}")
    searched, unseen = study.halves(rows)
    twin = follow(searched, window, k, part_of(progress, 0.5, 0.9))
    confirmed = twin is not None and holds_band(unseen, window, twin.interior, k)
    progress(0.9, "Counting its rows")
    membership = _members(study, rows, crest)
    mass = None if membership is None else min(1.0, membership.components.mass)
    return band_feature(study.rows, crest, confirmed, membership, mass)


def on_crest(study: Study, crest: Crest, components: Components) -> Flags:
    """Which components are stretches of this bar or sheet."""
    space = study.space
    centers, k = space.to_data(components.centers), crest.dimension
    found = np.zeros(len(components), bool)
    # A component on a bend is thick even where the rows have no noise.
    units = np.outer(study.rows.scale, study.rows.scale)
    slack = space.shape_of(BEND**2 * np.linalg.pinv(crest.window.V * units) * units)
    for n, at in enumerate(crest.nearest_nodes(centers)):
        node = crest.nodes[at]
        tube = space.shape_of(node.cross_section + node.tangents.T @ node.tangents) + slack
        offset = space.place(centers[n]) - space.place(node.point)
        # A component on a bend has its center inside the bend, and is thick to match.
        near = offset @ np.linalg.solve(tube + components.shapes[n] / 2, offset) < chdtri(k + 1, 0.1)
        widths = np.sort(np.linalg.eigvals(np.linalg.solve(tube, components.shapes[n])).real)
        found[n] = near and np.log(widths[:-k]).mean() < np.log(4)
    return found


def _members(study: Study, rows: Rows, crest: Crest) -> Membership | None:
    """Components strung along the crest, fitted against the rest of the data."""
    space = study.space
    shares = crest.densities * crest.cell
    mass = min(float(shares.sum()), 0.95)
    if mass * rows.n > 2 * MEMBER_ROWS:
        rows = study.rows.subset(study.shuffled(int(MEMBER_ROWS / mass)))
    places = crest.path @ crest.window.root.T
    count = int(np.clip(mass * rows.n / (15 * space.p), 2, min(MOST_COMPONENTS, max(2, len(places) // 2))))
    chosen, away = [], np.full(len(places), np.inf)
    for _ in range(count):
        chosen.append(int(away.argmax()))
        away = np.minimum(away, np.linalg.norm(places - places[chosen[-1]], axis=1))
    reach = max(1.0, float(away.max()))
    nodes = [crest.nodes[n] for n in chosen]
    start = Components.starting(
        mass * shares[chosen] / shares[chosen].sum(),
        [space.place(node.point) for node in nodes],
        [space.shape_of(node.cross_section + 0.5 * reach**2 * node.tangents.T @ node.tangents) for node in nodes],
    )
    rough = study.rough_mixture
    covered = rough.shares(start.centers)[:-1].max(1) > 0.5
    tiny = rough.components.weights < 3 * mass  # a far heavier component under the crest is its background
    rest = rough.without(
        np.flatnonzero(
            on_crest(study, crest, rough.components)
            | (covered & tiny & (rough.components.log_sizes < start.log_sizes.mean() + 0.5))
        )
    )
    return fit_members(space, study.prior, rows, rest, start)


def band_feature(
    rows: Rows, crest: Crest, confirmed: bool, membership: Membership | None, mass: float | None
) -> Feature:
    path, k = crest.path, crest.dimension
    places = rows.standardize(path)
    # One window width along the crest, in standard deviations: a length, an area or a volume.
    tangents = np.array([node.tangents for node in crest.nodes]) / rows.scale
    units = np.sqrt(np.linalg.det(tangents @ tangents.transpose(0, 2, 1)))
    sections = np.array([node.cross_section for node in crest.nodes]) / np.outer(rows.scale, rows.scale)
    normal = np.eye(rows.p) - np.linalg.pinv(tangents) @ tangents
    thickness = np.sqrt(np.abs(np.linalg.eigvalsh(normal @ sections @ normal)[:, -1]))
    extent: Floats
    if k == 1:
        extent = np.array(
            [np.linalg.norm(np.diff(np.vstack([places, places[: int(crest.closed)]]), axis=0), axis=1).sum()]
        )
        chord = places[-1] - places[0]
        course = (
            "A closed loop"
            if crest.closed
            else "A curved bar"
            if extent[0] > 1.15 * np.linalg.norm(chord)
            else f"A bar along {direction_name(chord, rows.names)}"
        )
        summary = f"{course}, {figure(extent[0])} sd long"
    else:
        extent = np.ptp(places @ np.linalg.svd(places - places.mean(0), full_matrices=False)[2][:k].T, axis=0)
        summary = f"A {k}-dimensional sheet, {' by '.join(map(figure, extent))} sd across"
    summary += f" and {figure(float(np.median(thickness)))} sd thick" + (
        f", with {percent(mass)} of the rows." if mass else "."
    )
    densest = path[crest.densities.argmax()]
    return Feature(
        kind="bar" if k == 1 else "sheet",
        location=densest,
        window=crest.window.moved(densest),
        confirmed=confirmed,
        summary=summary
        if crest.complete
        else f"{summary} It runs on past the part traced: a wider window would cover more.",
        mass=mass,
        dimension=k,
        path=path,
        closed=crest.closed,
        extent=extent,
        thickness=thickness,
        density=crest.densities / units,
        membership=membership,
    )
