"""Where to look next, after a reading."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.common.wording import percent, shortened
from gw_app.estimator.naming import rows_needed
from gw_app.estimator.parts import Part
from gw_app.estimator.reading import Reading
from gw_app.estimator.rows import Rows
from gw_app.estimator.sizing import ROUNDING_FLOOR, widened
from gw_app.estimator.window import Window

FITTED_WIDTH = 2.0  # in the feature's own standard deviations: it sees the shape and masks the neighbors
FITTED_CHANGE = (0.1, 1.5)  # one fit narrows or widens an axis no more than this
WIDER, NARROWER, SPOT = 1.4, 0.6, 0.3
ARRIVED, OFF_CENTER = 0.15, 0.4  # window widths
STRIDE = 1.5  # standard deviations of the rows in view
MORE = 2.5  # times the rows in view, that a wider look takes in
ENOUGH = 4  # times the rows that a name needs
THETA_CAP = 0.9  # on nearly level ground Newton's step would run off
_PLACES = {"peak": "peak", "valley": "bottom", "saddle": "saddle", "bar": "crest", "sheet": "sheet"}


@dataclass(frozen=True)
class Move:
    label: str
    window: Callable[[], Window]  # worked out only if the move is made


def moves(reading: Reading, rows: Rows) -> list[Move]:
    """The best first. Following the first leads to a feature with a name."""
    window, doubt, enough = reading.window, reading.name.doubt, ENOUGH * rows_needed(rows.p)

    def to(part: Part) -> Move:
        return Move(f"Go to {shortened(part.name)} ({percent(part.share)})", lambda: part.window)

    more = max(enough, MORE * reading.n_eff * rows.total / reading.fit.sums.n_rows)
    wider = Move("Look wider", lambda: widened(rows, window.moved(next_center(reading)).scaled(WIDER), more))
    to_it = Move(f"Go to the {_PLACES.get(reading.kind)}", lambda: window.moved(next_center(reading)))
    on_a_row = partial(_on_a_row, reading)
    there = [] if reading.location is None or window.squared_distance(reading.location) < ARRIVED**2 else [to_it]
    if reading.parting:
        return [*map(to, reading.parting.parts), *(there or [wider])]
    match reading.kind:
        case "empty":
            return [Move("Go to the rows", lambda: widened(rows, on_a_row(), enough))]
        case "slope":
            return [Move("Go uphill", lambda: window.moved(uphill(reading))), wider]
        case "edge":
            inward = Move("Center on the rows", lambda: window.moved(reading.mean))
            return [inward, wider] if np.abs(reading.fit.drift).max() > OFF_CENTER else [wider, *_sides(reading, rows)]
        case "unresolved" if doubt == "no single top":
            one_spot = Move("Look at one spot", lambda: widened(rows, _limited(rows, on_a_row()).scaled(SPOT), enough))
            return [one_spot, *_sides(reading, rows)]
        case "unresolved" | "flat":
            return [wider] if len(window.root) else []
        case "peak" if reading.name.wall is None and reading.name.flat_top is None:
            return [*there, wider]
        case "peak":  # it may be two that no dip parts
            return [*there, wider, *_sides(reading, rows)]
    return [*there, *_sides(reading, rows), wider]


def next_center(reading: Reading) -> Floats:
    """The feature's center or crest, or failing that the middle of the rows in view."""
    return reading.mean if reading.location is None else reading.location


def uphill(reading: Reading) -> Floats:
    """Newton's step on the log of the smoothed density, no longer than two widths or the way to the rows."""
    fit = reading.fit
    step = -fit.center / (1 - np.minimum(fit.theta, THETA_CAP))
    length = np.sqrt(fit.theta @ step**2)
    return fit.point(fit.center + step * min(1, max(2, float(np.linalg.norm(fit.drift))) / max(length, 1e-12)))


def _sides(reading: Reading, rows: Rows) -> list[Move]:
    """Each way along the widest axis: out of a dip, or toward the ends of a bar."""
    step = reading.shape.fit.directions[:, 0]
    column = shortened(rows.names[np.abs(step / rows.scale).argmax()])

    def side(way: int) -> Window:
        return _limited(rows, reading.window).moved(np.clip(reading.mean + way * STRIDE * step, rows.low, rows.high))

    return [Move(f"Go to {word} {column}", partial(side, way)) for word, way in (("higher", 1), ("lower", -1))]


def _limited(rows: Rows, window: Window) -> Window:
    return window if len(window.root) else Window(window.center, 2 * rows.scale)


def _on_a_row(reading: Reading) -> Window:
    """The window on the row that it weighs most."""
    points = reading.fit.sums.sample.points if len(reading.fit.sums.sample.points) else reading.mean[None]
    return reading.window.moved(points[reading.window.squared_distance(points).argmin()])


def fitted_window(reading: Reading, rows: Rows) -> Window:
    """A window shaped like the rows in view. Along axes where they run on, it keeps its width."""
    fit = reading.shape.fit
    if reading.too_few:
        raise InputError("The window holds too few rows to fit a shape to. Widen it first.")
    if not fit.theta.any():
        shape = FITTED_WIDTH**2 * fit.sums.covariance + np.diag(
            (1e-3 * rows.scale) ** 2 + (ROUNDING_FLOOR * rows.step) ** 2
        )
        return Window.from_covariance(reading.mean, shape)
    thin = np.array([axis.verdict == "concentrated" for axis in reading.axes]) & (fit.theta > 0)
    theta, root = fit.theta[thin], reading.window.root
    change = np.clip(FITTED_WIDTH * np.sqrt(theta / (1 - theta)), *FITTED_CHANGE)
    axes = root @ fit.directions[:, thin] / np.sqrt(theta)
    return Window.from_root(next_center(reading), root + (axes * (1 / change - 1)) @ axes.T @ root)
