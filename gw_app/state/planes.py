"""The plane that a view looks at, and how much of it."""

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.wording import direction_name
from gw_app.estimator.fit import LocalFit
from gw_app.estimator.parts import Parting
from gw_app.estimator.plane import Plane, data_box
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window
from gw_app.explorer import Explorer
from gw_app.state.view import Held, View

WINDOW_REACH = 5.0  # widths on show at each side of the center
ROWS_REACH = 5.0  # or this many of the windowed rows' standard deviations, where they are thinner


def held_plane(view: View, explorer: Explorer) -> Held:
    """The view's plane, in the form that can be held still."""
    if view.held is not None:
        return view.held
    rows = explorer.rows
    directions, coordinates, titles = _axes_on_offer(view, explorer)
    if rows.p == 1:
        directions, coordinates, titles = (
            np.array([[1.0], [0]]),
            np.array([[1.0], [0]]),
            [titles[0], "(spread out at random)"],
        )
    x = min(view.x, len(titles) - 1)
    y = min(view.y, len(titles) - 1)
    pair = [x, y if y != x else int(x == 0)]
    box = _box(view, explorer, coordinates[pair])
    return Held(
        directions=directions[pair].tolist(),
        coordinates=coordinates[pair].tolist(),
        box=[ends[::-1] if mirrored else ends for ends, mirrored in zip(box.tolist(), view.mirrored, strict=True)],
        titles=(titles[pair[0]], titles[pair[1]]),
    )


def as_plane(held: Held, explorer: Explorer) -> Plane:
    return Plane(explorer.rows.median, np.array(held.directions), np.array(held.coordinates), np.array(held.box))


def _axes_on_offer(view: View, explorer: Explorer) -> tuple[Floats, Floats, list[str]]:
    rows = explorer.rows
    if view.plane != "columns":
        reading = explorer.read(view.window() if view.plane == "axes" else Window(rows.median, np.inf))
        if reading.parting and reading.kind == "parts" and view.plane == "axes" and len(reading.fit.theta) > 1:
            return _parting_axes(rows, reading.fit, reading.parting)
        if len(reading.axes) > 1:
            directions = np.array([axis.direction for axis in reading.axes])
            coordinates = reading.shape.fit.coordinates.T
            word = "axis" if view.plane == "axes" else "component"
            titles = [f"{word} {j + 1}: {axis.name} (sd)" for j, axis in enumerate(reading.axes)]
            return directions, coordinates / (coordinates * directions).sum(1, keepdims=True), titles
    return np.eye(rows.p), np.eye(rows.p), list(rows.names)


def _parting_axes(rows: Rows, fit: LocalFit, parting: Parting) -> tuple[Floats, Floats, list[str]]:
    """First across the dip, and then the local axes with that taken out."""
    across = parting.across @ fit.directions
    others = np.delete(np.eye(len(across)), np.abs(across).argmax(), axis=1)
    turn, sizes = np.linalg.qr(np.column_stack([across, others]))
    turn *= np.sign(np.diag(sizes))
    directions, coordinates = (fit.directions @ turn).T, (fit.coordinates @ turn).T
    lengths = np.linalg.norm(directions / rows.scale, axis=1, keepdims=True)
    names = [direction_name(way, rows.names) for way in [parting.direction, *directions[1:] / rows.scale]]
    return directions / lengths, coordinates * lengths, [f"axis {j}: {name} (sd)" for j, name in enumerate(names, 1)]


def _box(view: View, explorer: Explorer, coordinates: Floats) -> Floats:
    rows = explorer.rows
    center = coordinates @ (view.center - rows.median)
    low, high = data_box(rows, coordinates, np.array(view.center)).T
    loadings = coordinates * np.where(view.ignoring, 1e6 * rows.scale, view.width)
    reach = WINDOW_REACH * np.sqrt(((loadings if view.tilt is None else loadings @ view.tilt) * loadings).sum(1))
    if view.plane == "axes" and not all(view.ignoring) and (sums := explorer.read(view.window()).fit.sums).n_eff >= 10:
        deviation = np.sqrt(np.abs((coordinates @ sums.covariance * coordinates).sum(1)))
        reach = np.clip(ROWS_REACH * deviation + np.abs(coordinates @ sums.shift), reach / 8, reach)
    reach = np.where(reach > 0, np.maximum(reach, 1e-9 * (np.abs(center) + high - low)), np.inf)
    return np.column_stack([np.maximum(center - reach, low), np.minimum(center + reach, high)])
