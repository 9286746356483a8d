"""The controls that place and shape the window, and those that choose the picture."""

from urllib.parse import quote

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.wording import figure
from gw_app.estimator.rows import Rows
from gw_app.explorer import Explorer
from gw_app.state.controls import STEPS, center_range
from gw_app.state.versions import MEMBERS, STRAYS
from gw_app.state.view import PlaneKind
from gw_app.web.ui.controls import action, control, labelled, menu, slider
from gw_app.web.ui.elements import Element, div, element

HISTOGRAM_BINS = 48
MOST_COLORS = 100
PLANES = [("axes", "Local axes"), ("columns", "Two columns"), ("components", "Principal components")]


def overall_controls(axes: int) -> list[Element]:
    which = menu("stride", 0, "axis to step along", [(j, f"along local axis {j + 1}") for j in range(axes)])
    steps = [
        action(sign, f"Step half a width {way}", "step", value=value, class_="icon", aria_label=f"Step {way}")
        for sign, way, value in [("◀", "back", -1), ("▶", "forward", 1)]
    ]
    return [
        labelled(
            "size", "Widen or narrow the window in every column at once", slider("size", 0, "size", 0, STEPS), id="size"
        ),
        labelled("tilt", "Lean the window along two columns", slider("tilt", 0, "tilt", -95, 95), id="tilt"),
        element("p", id="tilt-pair", class_="quiet"),
        labelled("step", "Move along one of the reading's axes", which, *steps, id="step"),
    ]


def column_controls(rows: Rows) -> list[Element]:
    def line(part: str, hint: str, j: int, *behind: Element) -> Element:
        name = f"{part} of {rows.names[j]}"
        track = element(
            "div", *behind, slider(part, j, name, 0, STEPS), class_="track", **{f"data_{part}": rows.names[j]}
        )
        return labelled(
            part, f"{hint} {rows.names[j]}", track, control("text", f"typed-{part}", j, f"typed {name}"), class_=part
        )

    def column(j: int, low: float, high: float) -> Element:
        name, mask = rows.names[j], _histogram(rows.typical[:, j], low, high, rows.step[j])
        box = control("checkbox", "ignore", j, f"ignore {name}")
        ignore = element("label", box, "ignore", title="Ignore this column: let all of its values through")
        return element(
            "div",
            div(element("h3", name, title=name), ignore),
            line(
                "center",
                "Where the window sits along",
                j,
                div(class_="histogram", style=f"mask-image: {mask}"),
            ),
            line("width", "The window's standard deviation along", j),
            class_="column",
            style=f"--typed: {max(9, len(figure(max(-low, high), rows.scale[j] / 300)) + 2)}ch",
        )

    return [column(j, low, high) for j, (low, high) in enumerate(zip(*center_range(rows), strict=True))]


def picture_controls(explorer: Explorer, plane: PlaneKind, members: bool) -> list[Element]:
    axes = list(enumerate(explorer.rows.names))
    if plane != "columns":
        axes = [
            (j, f"{'axis' if plane == 'axes' else 'PC'} {j + 1}") for j in range(max(2, int(explorer.rows.free.sum())))
        ]
    colors = [
        ("", "nothing"),
        *([(MEMBERS, "membership")] if members else []),
        (STRAYS, "stray rows"),
        *((name, name) for name in (*explorer.labels, *other_measurements(explorer))),
    ]
    color = labelled(
        "color",
        "Color the rows by a column that is not in use, or mark those that lie far from all structure",
        menu("color", 0, "color", colors),
        id="color",
    )
    fade = slider("fade", 0, "fade", 0, STEPS)
    planes = [
        labelled(
            "", "The plane to look at, through the window's center", menu("plane", 0, "plane", PLANES), id="plane"
        ),
        labelled("x", "The horizontal axis", menu("axis", 0, "horizontal axis", axes), id="x-axis"),
        labelled("y", "The vertical axis", menu("axis", 1, "vertical axis", axes), id="y-axis"),
    ]
    fading = labelled(
        "fade", "How fast rows fade with distance from the plane. It also thins the slice", fade, id="fade"
    )
    if explorer.rows.p == 1:
        return [color]
    return [*planes, color, fading] if explorer.rows.p > 2 else [*planes, color]


def other_measurements(explorer: Explorer) -> list[str]:
    """The numeric columns that are neither in use nor labels, such as genes."""
    numeric = (str(name) for name, dtype in explorer.table.dtypes.items() if dtype.kind in "iuf")
    return [name for name in numeric if name not in explorer.labels and name not in explorer.rows.names][:MOST_COLORS]


def plot_tools() -> Element:
    tools = [
        ("+", "Zoom in (or Shift-drag a box, or Ctrl-scroll)", "zoom", 0, -0.5),
        ("−", "Zoom out", "zoom", 0, 0.5),
        ("⟲", "Frame the window again", "unzoom", 0, None),
        ("↔", "Mirror left and right", "mirror", 0, None),
        ("↕", "Mirror top and bottom", "mirror", 1, None),
    ]
    return div(*(action(*tool, class_="icon", aria_label=tool[1]) for tool in tools), class_="tools")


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
