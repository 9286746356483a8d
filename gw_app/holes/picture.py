"""The plane and the fade that show a hole."""

from dataclasses import dataclass

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.needs import PICTURE
from gw_app.estimator.plane import Plane
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window
from gw_app.features.feature import Feature

REACH = 2.3  # hole radii on show at each side
FADES = np.concatenate([[0], np.geomspace(0.05, 8, 24)])
FAINT_INSIDE = 0.08  # ink per area inside the hole, against that on its ring
FEWEST_SHOWN = 60  # effective rows
PURSUIT_ROWS, PURSUIT_STEPS = 6000, 60


@dataclass(frozen=True)
class HoleView:
    window: Window
    plane: Plane  # its coordinates are in hole radii
    fade: float


def hole_view(rows: Rows, hole: Feature, window: Window, radius: float) -> HoleView:
    """`window` is shaped like the hole, enclosed axes first, and `radius` is the hole's in its widths."""
    PICTURE.state(rows.n, rows.p)
    k = len(window.root)
    squared = rows.squared_distances(window)
    near = np.flatnonzero(squared < 2 * (REACH * radius) ** 2 + 2 * k)
    points = rows.take(near[:: 1 + len(near) // PURSUIT_ROWS] if len(near) > 10 else np.argsort(squared)[:10])
    y = (points - window.center) @ window.root.T
    axes = np.eye(k, 2) if k <= 2 or hole.kind == "gap" else _pursue(y, radius, hole.dimension)

    directions = rows.directions_of(window.root)
    box = np.array([[-REACH, REACH]] * 2)
    plane = Plane(window.center, radius * (directions @ axes).T, axes.T @ window.root / radius, box)
    return HoleView(
        window, plane, _least_fade(y @ axes / radius, np.square(y).sum(1) - np.square(y @ axes).sum(1), hole.kind)
    )


def _pursue(y: Floats, radius: float, enclosed: int) -> Floats:
    """Smith's projection pursuit: the plane with the least weight projected near its center."""
    squared = np.square(y).sum(1)
    weights, sharpness = np.exp(-squared / 4), 2 / radius**2

    def crowding(axes: Floats) -> tuple[float, Floats]:
        flat = y @ axes
        ink = weights * np.exp(-sharpness * np.square(flat).sum(1))
        return float(np.log(ink.sum() + 1e-100)), -2 * sharpness * (y.T * ink) @ flat / (ink.sum() + 1e-100)

    found = []
    for second in range(1, min(enclosed, 4)):
        axes, step = np.eye(y.shape[1])[:, [0, second]], 0.3
        value, slope = crowding(axes)
        for _ in range(PURSUIT_STEPS):
            turn = slope - axes @ (axes.T @ slope)
            trial = np.linalg.qr(axes - step * turn / (np.linalg.norm(turn) + 1e-100)).Q
            lower, trial_slope = crowding(trial)
            axes, value, slope, step = (
                (trial, lower, trial_slope, step) if lower < value else (axes, value, slope, step / 2)
            )
        found.append((value, second, axes))
    return min(found)[2]


def _least_fade(flat: Floats, off_plane: Floats, kind: str) -> float:
    """The weakest fade that empties the hole's middle, or the strongest that leaves rows enough to see it by."""
    away = np.abs(flat[:, 0]) if kind == "gap" else np.linalg.norm(flat, axis=1)
    inside, ring = away < 0.75, (away > 1) & (away < 1.4)
    room = 0.75 / 0.4 if kind == "gap" else 0.75**2 / (1.4**2 - 1)
    chosen = 0.0
    for fade in FADES:
        ink = np.exp(-fade * off_plane)
        if ink.sum() ** 2 < FEWEST_SHOWN * (ink @ ink):
            break
        chosen = float(fade)
        if ink[inside].sum() < FAINT_INSIDE * room * ink[ring].sum():
            break
    return chosen
