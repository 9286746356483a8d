"""Where each control stands for a view, and what a control's position means."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from gw_app.common.arrays import Floats
from gw_app.common.wording import figure
from gw_app.estimator.rows import Rows
from gw_app.state.view import LEAST_TILT_VARIANCE, Held, View
from gw_app.tables.scales import Rescaling

STEPS = 1000  # sliders run from 0 to this, in whole steps
SLIDER_WIDTHS = np.log([0.02, 10])  # in standard deviations; others can be typed
STRONGEST_FADE = 8.0
OPEN_RATIO = 500  # an axis this many times wider than a window's narrowest lets all rows through, as a slice's do
LEAST_TILT = 0.005  # the slider shows hundredths

type Position = Annotated[float, Field(ge=0, le=STEPS)]


def center_range(rows: Rows) -> tuple[Floats, Floats]:
    """The ends of the center sliders. Far outliers would leave the bulk no room."""
    spare = np.where(rows.low < rows.high, 0, rows.scale)  # for a column that is constant in these rows
    return np.maximum(rows.low - spare, rows.median - 6 * rows.scale), np.minimum(
        rows.high + spare, rows.median + 6 * rows.scale
    )


def share_at(position: float) -> float:
    return position / STEPS


def width_at(position: float) -> float:
    return float(np.exp(np.interp(position, [0, STEPS], SLIDER_WIDTHS)))


def fade_at(position: float) -> float:
    return STRONGEST_FADE * (position / STEPS) ** 3


def fade_position(fade: float) -> int:
    return round(STEPS * min(1, fade / STRONGEST_FADE) ** (1 / 3))


def overall_size(view: View, rows: Rows) -> float:
    """The geometric mean of the widths in use, in standard deviations. Those of a tilted window are along its axes."""
    used = ~np.array(view.ignored) | all(view.ignored)
    widths = (view.width / rows.scale)[used]
    if view.tilt is not None:
        variances = np.linalg.eigvalsh(np.array(view.tilt)[np.ix_(used, used)] * np.outer(widths, widths))
        widths = np.sqrt(variances.clip(LEAST_TILT_VARIANCE * variances.max()))
        widths = widths[widths < OPEN_RATIO * widths.min()]
    return float(np.exp(np.log(widths).mean()))


def _correlations(view: View) -> Floats:
    """Of the window's outline in each plane of two columns."""
    V = view.window().V
    lengths = np.sqrt(np.where(np.diag(V) > 0, np.diag(V), 1))
    return np.eye(len(V)) * np.diag(V) / lengths**2 - V / np.outer(lengths, lengths)


def tilted_pair(view: View, rows: Rows, held: Held) -> tuple[int, int] | None:
    """The two columns that the tilt slider leans.

    A window is upright along its own local axes, however it is tilted, so there the slider turns to columns.
    """
    used = ~np.array(view.ignoring)
    if used.sum() < 2:
        return None
    loadings = np.where(used, np.abs(held.directions / rows.scale), -1)
    first = int(loadings[0].argmax())
    loadings[1, first] = -1
    in_view = first, int(loadings[1].argmax())
    if view.plane == "columns" and used[list(in_view)].all():
        return in_view
    leaning, last = np.abs(_correlations(view)) if view.tilt else np.zeros((rows.p, rows.p)), view.tilted
    if (
        last
        and last[0] != last[1]
        and all(0 <= j < rows.p and used[j] for j in last)
        and (view.held or leaning[last] > LEAST_TILT)
    ):
        return last
    return divmod(int(leaning.argmax()), rows.p) if leaning.max() > LEAST_TILT else in_view


def tilt_words(view: View, rows: Rows, pair: tuple[int, int] | None) -> str:
    if pair is None:
        return ""
    elsewhere = view.tilt and abs(_correlations(view)[pair]) <= LEAST_TILT
    return f"of {rows.names[pair[0]]} and {rows.names[pair[1]]}{'; others are tilted' if elsewhere else ''}"


def control_values(
    view: View, rows: Rows, rescaled: dict[str, Rescaling], pair: tuple[int, int] | None
) -> dict[tuple[str, int], Any]:
    def width_position(width: float) -> int:
        return round(np.interp(np.log(width), SLIDER_WIDTHS, [0, STEPS]))

    values: dict[tuple[str, int], Any] = {
        ("size", 0): STEPS if all(view.ignoring) else width_position(overall_size(view, rows)),
        ("tilt", 0): round(100 * _correlations(view)[pair]) if pair and view.tilt else 0,
        ("fade", 0): fade_position(view.fade),
        ("plane", 0): view.plane,
        ("axis", 0): view.x,
        ("axis", 1): view.y,
        ("stride", 0): view.stride,
        ("color", 0): view.color,
    }
    ignoring = view.ignoring
    for j, (center, width, low, high) in enumerate(zip(view.center, view.width, *center_range(rows), strict=True)):
        values["center", j] = round(np.interp(center, [low, high], [0, STEPS]))
        values["width", j] = width_position(width / rows.scale[j])
        resolution = min(width, rows.scale[j]) / 30
        if scale := rescaled.get(rows.names[j]):
            center, resolution = scale.back(center), abs(scale.back(center + resolution) - scale.back(center))
        values["typed-center", j] = figure(center, resolution).replace(",", "")
        values["typed-width", j] = figure(width).replace(",", "")
        values["ignore", j] = ignoring[j]
    return values


def bands(view: View, rows: Rows) -> list[tuple[float, float] | None]:
    """The window's center and width on each column's histogram, as shares of its length."""
    low, high = center_range(rows)
    places, widths = (view.center - low) / (high - low), view.width / (high - low)
    return [None if ignored else (at, width) for ignored, at, width in zip(view.ignoring, places, widths, strict=True)]
