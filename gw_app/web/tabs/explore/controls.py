"""Where each control stands for a view, and what a control's position means."""

from typing import Any

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.wording import figure
from gw_app.estimator.rows import Rows
from gw_app.web.tabs.explore.view import Held, View

STEPS = 1000  # sliders run from 0 to this, in whole steps
SLIDER_WIDTHS = np.log([0.02, 10])  # in standard deviations; others can be typed
STRONGEST_FADE = 8.0


def center_range(rows: Rows) -> tuple[Floats, Floats]:
    """The ends of the center sliders. Far outliers would leave the bulk no room."""
    return np.maximum(rows.low, rows.median - 6 * rows.scale), np.minimum(rows.high, rows.median + 6 * rows.scale)


def width_at(position: float) -> float:
    return float(np.exp(np.interp(position, [0, STEPS], SLIDER_WIDTHS)))


def fade_at(position: float) -> float:
    return STRONGEST_FADE * (position / STEPS) ** 3


def fade_position(fade: float) -> int:
    return round(STEPS * min(1, fade / STRONGEST_FADE) ** (1 / 3))


def overall_size(view: View, rows: Rows) -> float:
    """The geometric mean of the widths in use, in standard deviations."""
    used = ~np.array(view.ignored) | all(view.ignored)
    return float(np.exp(np.log(view.width / rows.scale)[used].mean()))


def plane_tilt(view: View, held: Held) -> float:
    """The correlation of the window's outline in the plane."""
    section = view.window().root @ np.transpose(held.directions)
    product = section.T @ section
    return float(-product[0, 1] / np.sqrt(product[0, 0] * product[1, 1])) if product[0, 0] * product[1, 1] else 0.0


def control_values(view: View, rows: Rows, held: Held) -> dict[tuple[str, int], Any]:
    def width_position(width: float) -> int:
        return round(np.interp(np.log(width), SLIDER_WIDTHS, [0, STEPS]))

    values: dict[tuple[str, int], Any] = {
        ("size", 0): STEPS if all(view.ignored) else width_position(overall_size(view, rows)),
        ("tilt", 0): round(100 * plane_tilt(view, held)),
        ("fade", 0): fade_position(view.fade),
        ("plane", 0): view.plane,
        ("axis", 0): view.x,
        ("axis", 1): view.y,
        ("stride", 0): view.stride,
        ("color", 0): view.color,
    }
    for j, (center, width, low, high) in enumerate(zip(view.center, view.width, *center_range(rows), strict=True)):
        values["center", j] = round(np.interp(center, [low, high], [0, STEPS]))
        values["width", j] = width_position(width / rows.scale[j])
        values["typed-center", j] = figure(center, min(width, rows.scale[j]) / 30).replace(",", "")
        values["typed-width", j] = figure(width).replace(",", "")
        values["ignore", j] = view.ignored[j]
    return values


def bands(view: View, rows: Rows) -> list[tuple[float, float] | None]:
    """The window's center and width on each column's histogram, as shares of its length."""
    low, high = center_range(rows)
    places, widths = (view.center - low) / (high - low), view.width / (high - low)
    return [None if ignored else (at, width) for ignored, at, width in zip(view.ignored, places, widths, strict=True)]
