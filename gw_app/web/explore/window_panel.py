"""The controls that place and shape the window, and those that choose the picture."""

from typing import Any
from urllib.parse import quote

import numpy as np
from dash import dcc, html
from dash.development.base_component import Component

from gw_app.arrays import Floats
from gw_app.explorer import Explorer
from gw_app.web.explore.controls import STEPS, center_range, control_id
from gw_app.web.explore.view import PlaneKind
from gw_app.web.widgets import attributes, button, choice, field, slider

Values = dict[tuple[str, int], Any]

HISTOGRAM_BINS = 48
PLANES = [("axes", "Local axes"), ("columns", "Two columns"), ("components", "Principal components")]


def _slider(values: Values, name: str, index: int = 0, low: int = 0, high: int = STEPS) -> dcc.Slider:
    return slider(control_id(name, index), values[name, index], low, high)


def overall_controls(values: Values) -> list[Component]:
    return [
        field("size", "Widen or narrow the window in every column at once", _slider(values, "size"), id="size"),
        field("tilt", "Lean the window within the plane in view", _slider(values, "tilt", 0, -95, 95), id="tilt"),
    ]


def column_controls(explorer: Explorer, values: Values) -> list[Component]:
    rows = explorer.rows

    def line(part: str, hint: str, j: int, *behind: Component) -> html.Div:
        track = html.Div([*behind, _slider(values, part, j)], className="track", **{f"data-{part}": rows.names[j]})  # type: ignore[arg-type]
        typed = dcc.Input(
            values[f"typed-{part}", j], "text", True, id=control_id(f"typed-{part}", j), autoComplete="off"
        )
        return field(part, f"{hint} {rows.names[j]}", track, typed, className=part)

    def column(j: int, low: float, high: float) -> html.Div:
        ignore = dcc.Checklist({"on": "ignore"}, values["ignore", j], id=control_id("ignore", j))
        mask = {"maskImage": _histogram(rows.typical[:, j], low, high, rows.step[j])}
        return html.Div(
            [
                html.Div(
                    [
                        html.H3(rows.names[j], title=rows.names[j]),
                        field("", "Let every value of this column through", ignore),
                    ]
                ),
                line("center", "Where the window sits along", j, html.Div(className="histogram", style=mask)),
                line("width", "The window's standard deviation along", j),
            ],
            className="column",
        )

    return [column(j, low, high) for j, (low, high) in enumerate(zip(*center_range(rows), strict=True))]


def axis_options(explorer: Explorer, plane: PlaneKind) -> list[tuple[int, str]]:
    rows = explorer.rows
    if plane == "columns":
        return list(enumerate(rows.names))
    return [(j, f"{'axis' if plane == 'axes' else 'PC'} {j + 1}") for j in range(max(2, rows.free.sum()))]


def picture_controls(explorer: Explorer, values: Values) -> list[Component]:
    axes = axis_options(explorer, values["plane", 0])
    colors = [("", "nothing"), *((name, name) for name in explorer.labels)]
    return [
        field(
            "",
            "The plane to look at. It passes through the window's center",
            choice(control_id("plane"), PLANES, values["plane", 0]),
            id="plane",
        ),
        field("x", "The horizontal axis", choice(control_id("axis", 0), axes, values["axis", 0]), id="x-axis"),
        field("y", "The vertical axis", choice(control_id("axis", 1), axes, values["axis", 1]), id="y-axis"),
        field(
            "color",
            "Color the rows by a label",
            choice(control_id("color"), colors, values["color", 0]),
            id="color",
            hidden=len(colors) == 1,
        ),
        field(
            "fade",
            "How fast rows fade with distance from the plane. It also thins the slice",
            _slider(values, "fade"),
            id="fade",
        ),
    ]


def plot_tools() -> html.Div:
    tools = [
        ("+", "Zoom in (or Shift-drag a box, or Ctrl-scroll)", attributes(data_edit="zoom", data_value=-0.5)),
        ("−", "Zoom out", attributes(data_edit="zoom", data_value=0.5)),
        ("⟲", "Frame the window again", attributes(data_edit="unzoom")),
        ("↔", "Mirror left and right", attributes(data_edit="mirror", data_index=0)),
        ("↕", "Mirror top and bottom", attributes(data_edit="mirror", data_index=1)),
    ]
    return html.Div(
        [button(sign, hint, "icon", aria_label=hint, **does) for sign, hint, does in tools], className="tools"
    )


def _histogram(values: Floats, low: float, high: float, step: float) -> str:
    """A CSS image of the histogram. Bins hold whole rounding steps, or they would look like a comb."""
    width = (high - low) / HISTOGRAM_BINS
    width = step * np.ceil(width / step) if step else width
    edges = np.arange(low - step / 2, high + width, width)
    counts = np.histogram(values, edges)[0]
    places = 100 * (edges - low) / (high - low)
    path = "".join(
        f"V{20 - 20 * count / counts.max():.1f}H{end:.1f}" for count, end in zip(counts, places[1:], strict=True)
    )
    frame = 'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 20" preserveAspectRatio="none"'
    svg = f'<svg {frame}><path d="M0 20{path}V20z"/></svg>'
    return f'url("data:image/svg+xml,{quote(svg)}")'
