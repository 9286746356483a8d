"""The reading in detail: axes with error bars, profiles and the paper's numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.wording import figure, listed, with_error
from gw_app.estimator.naming import noise_margin
from gw_app.estimator.reading import Reading
from gw_app.estimator.rows import Rows
from gw_app.features.feature import Feature
from gw_app.web.ui.controls import rows_table
from gw_app.web.ui.elements import Element, element
from gw_app.web.ui.figures import GRAY, PALETTE, Figure, figure_of, plain_text
from gw_app.web.ui.frame import Frame

MOST_AXES = 6  # beyond this, only those that matter are drawn
MOST_MATRIX_COLUMNS = 12
ROW_HEIGHT = 46
SPREAD_RANGE = np.log([0.04, 2.6])
_WORDS = {
    "concentrated": "bunched",
    "dipping": "dips",
    "flat": "runs on",
    "unresolved": "unsure",
    "edge": "edge",
    "ignored": "whole range",
}
_DOINGS = {
    "concentrated": "gather in",
    "dipping": "dip in",
    "flat": "run on in",
    "unresolved": "are too noisy to tell in",
    "edge": "stop abruptly in",
    "ignored": "are let through in",
}


def details(reading: Reading, feature: Feature | None, rows: Rows) -> Frame:
    """A frame of its own, since it is drawn only once the mouse rests."""
    waiting = "With more rows in the window, its axes and profiles appear here."
    return Frame(
        text={"no-axes": waiting if reading.too_few else _overview(reading)},
        figures={
            "course-chart": _course_figure(feature, rows),
            "axes-chart": None if reading.too_few else _axes_figure(reading),
        },
        panels={"numbers": _paper_numbers(reading)},
    )


def _course_figure(bar: Feature | None, rows: Rows) -> Figure | None:
    """A bar's density and thickness from end to end."""
    if bar is None or bar.kind != "bar" or bar.path is None:
        return None
    places = rows.standardize(bar.path)
    along = np.cumsum(np.linalg.norm(np.diff(places, axis=0, prepend=places[:1]), axis=1))
    lines = [
        ("share of rows per sd", bar.density, PALETTE[0], "y"),
        ("thickness (sd)", bar.thickness, PALETTE[3], "y2"),
    ]
    upright = {"rangemode": "tozero", "fixedrange": True, "nticks": 4}
    return figure_of(
        [
            {
                "x": along.tolist(),
                "y": np.asarray(y).tolist(),
                "name": name,
                "line": {"color": color},
                "yaxis": axis,
                "mode": "lines",
            }
            for name, y, color, axis in lines
        ],
        xaxis={"title": {"text": "along the bar (sd)", "standoff": 2}, "fixedrange": True},
        yaxis=upright,
        yaxis2=upright | {"overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"},
        showlegend=True,
        meta="Along the bar",
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "x": -0.1, "itemwidth": 30},
        margin={"l": 34, "r": 34, "t": 24, "b": 36},
        height=150,
    )


def _leading_axes(reading: Reading) -> list[int]:
    """All of a few. Of many, the three widest, the thinnest, and any that the sentence or the fit check points to."""
    if (count := len(reading.axes)) <= MOST_AXES:
        return list(range(count))
    edges = [j for j, axis in enumerate(reading.axes) if axis.verdict == "edge"][:1]
    noted = [*edges, reading.name.wall, reading.misfit.axis if reading.misfit else None]
    return sorted({0, 1, 2, count - 1, *(j for j in noted if j is not None)})


def _overview(reading: Reading) -> str:
    if len(reading.axes) <= MOST_AXES:
        return ""
    if reading.kind == "parts":
        return f"The widest and the thinnest of {len(reading.axes)} directions, over all parts together:"
    tally = Counter(axis.verdict for axis in reading.axes)
    counts = listed([f"{_DOINGS[verdict]} {count}" for verdict, count in tally.most_common()])
    return f"Of {len(reading.axes)} directions, the rows {counts}. These matter most:"


def _axes_figure(reading: Reading) -> Figure:
    shown = _leading_axes(reading)
    margins = noise_margin(reading.shape.fit) / 2
    spreads: dict[str, list[Any]] = {"x": [], "y": [], "error": [], "text": []}
    seen_x, seen_y, fit_x, fit_y, labels = [], [], [], [], []
    for row, j in enumerate(shown):
        axis = reading.axes[j]
        name = axis.name if len(axis.name) <= 36 else axis.name[:35] + "…"
        label = f"<b>{j + 1}</b> {plain_text(name)} · <b>{_WORDS[axis.verdict]}</b>"
        labels.append({"text": label, "x": 0, "xref": "paper", "xanchor": "left", "y": -row - 0.18, "showarrow": False})
        if axis.theta > 0:
            spreads["x"].append(float(np.clip(np.log(axis.theta) / 2, *(SPREAD_RANGE + np.array([0.1, -0.1])))))
            spreads["y"].append(-row - 0.68)
            spreads["error"].append(float(margins[j]))
            spreads["text"].append(
                f"λ = {figure(axis.curvature)} ± {figure(axis.curvature_se)}<br>scale {figure(axis.scale)} sd"
            )
        y, seen, fitted = reading.shape.profile(j)
        tallest = min(max(seen.max(), fitted.max()), 1.5 * seen.max()) or fitted.max()  # a dip's fit soars at its ends
        height, fitted = 0.58 / tallest, np.where(fitted <= tallest, fitted, np.nan)
        seen_x += [y[0], *y, y[-1], None]
        seen_y += [-row - 0.97, *(-row - 0.97 + height * seen), -row - 0.97, None]
        fit_x += [*y, None]
        fit_y += [*(None if np.isnan(value) else -row - 0.97 + height * value for value in fitted), None]
    profile = {"xaxis": "x2", "mode": "lines", "hoverinfo": "skip"}
    fixed = {"fixedrange": True, "showgrid": False, "zeroline": False, "title": {"standoff": 2}}
    ticks = [0.1, 0.3, 1, 2]
    return figure_of(
        [
            {"x": spreads["x"], "y": spreads["y"], "mode": "markers", "marker": {"size": 8, "color": PALETTE[0]}}
            | {"error_x": {"array": spreads["error"], "width": 3}, "hovertext": spreads["text"], "hoverinfo": "text"},
            profile
            | {
                "x": seen_x,
                "y": seen_y,
                "fill": "toself",
                "fillcolor": GRAY + "77",
                "line": {"width": 0, "shape": "hvh"},
            },
            profile | {"x": fit_x, "y": fit_y, "line": {"color": PALETTE[3], "width": 1.5}},
        ],
        xaxis=fixed
        | {"domain": [0, 0.55], "range": SPREAD_RANGE.tolist(), "tickvals": np.log(ticks).tolist(), "ticktext": ticks}
        | {"title": {"text": "spread (1 is flat)", "standoff": 2}},
        xaxis2=fixed
        | {"domain": [0.62, 1], "tickvals": [-2, 0, 2], "title": {"text": "rows, and the fit", "standoff": 2}},
        yaxis={"range": [-len(shown), 0], "visible": False, "fixedrange": True},
        shapes=[
            {
                "type": "line",
                "x0": 0,
                "x1": 0,
                "y0": -row - 0.42,
                "y1": -row - 0.95,
                "line": {"color": GRAY, "width": 1},
            }
            for row in range(len(shown))
        ],
        annotations=labels,
        meta="Axes and profiles",
        margin={"l": 0, "r": 0, "t": 0, "b": 40},
        height=ROW_HEIGHT * len(shown) + 44,
    )


def _paper_numbers(reading: Reading) -> list[Element]:
    totals = [("Σw, the weight sum", figure(reading.weight_sum)), ("effective rows", figure(reading.n_eff))]
    for name, model in (("constant", reading.constant), ("exponential", reading.exponential)):
        if model is not None:
            totals.append((f"log ĥ, {name} model", figure(model.log_density)))
    if reading.kind == "empty" or reading.n_eff < len(reading.axes) + 2:
        return [
            rows_table(["total", "value"], totals),
            element("p", "The full model needs more rows than columns.", class_="placeholder"),
        ]
    totals.append(("log ĥ, density at the center", with_error(reading.log_density, reading.log_density_se)))
    if reading.bell:
        totals.append(("log â, the peak's height", figure(reading.bell.log_height)))
        totals.append(("ĉ, its mass with background", with_error(reading.bell.mass, reading.bell.mass_se)))
    per_column: dict[str, Iterable[str]] = {
        "column": reading.columns,
        "x̄_w": map(figure, reading.mean, np.sqrt(np.abs(np.diag(reading.covariance))) / 30, strict=True),
        "r̂": map(with_error, reading.gradient, reading.gradient_se, strict=True),
    }
    if reading.location is not None and reading.location_se is not None:
        per_column["nearest point" if reading.dimension else "μ̂"] = map(
            with_error, reading.location, reading.location_se, strict=True
        )
    axes = [(str(j + 1), with_error(a.curvature, a.curvature_se), figure(a.scale)) for j, a in enumerate(reading.axes)]
    parts: list[Element] = [
        rows_table(["total", "value"], totals),
        rows_table(list(per_column), zip(*per_column.values(), strict=True)),
        rows_table(["axis", "λ", "scale (sd)"], axes),
    ]
    if len(reading.columns) <= MOST_MATRIX_COLUMNS:
        matrices = {"S_w": reading.covariance, "B̂": reading.B} | (
            {"Σ̂": reading.bell.covariance} if reading.bell else {}
        )
        parts += [_matrix(name, reading.columns, matrix) for name, matrix in matrices.items()]
    return parts


def _matrix(name: str, columns: Sequence[str], matrix: Floats) -> Element:
    return rows_table(
        [name, *columns], ([column, *map(figure, row)] for column, row in zip(columns, matrix, strict=True))
    )
