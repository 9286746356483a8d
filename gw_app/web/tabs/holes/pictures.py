"""A hole's pictures and profile, and the cloud of rows around it."""

from typing import Any

import numpy as np

from gw_app.common.wording import counted, direction_name, figure
from gw_app.estimator.plane import view_plane
from gw_app.estimator.rows import Rows
from gw_app.explorer import Explorer
from gw_app.features.feature import Feature
from gw_app.holes.picture import HoleView
from gw_app.state.page import HolesState
from gw_app.web.ui.figures import GRAY, PALETTE, Figure, figure_of
from gw_app.web.ui.pictures import Dots, Mark, Picture, Scale, ellipse, faded_dots

CLOUD_ROWS = 3000
DENSEST_SHOWN = 3.0  # times the rim's density


def axis_titles(rows: Rows, seen: HoleView) -> tuple[str, str]:
    first, second = (
        f"{direction_name(way / rows.scale, rows.names)} (radii)" if way.any() else "" for way in seen.plane.directions
    )
    return first, second


def hole_pictures(rows: Rows, hole: Feature, seen: HoleView, fade: float, only: Any = None) -> tuple[Picture, Picture]:
    """Faded, then plain. `only` holds the positions of the rows to draw."""
    plane, drawn = seen.plane, rows if only is None else rows.subset(only)
    x, y = (Scale.along(plane, k, title, (), {}) for k, title in enumerate(axis_titles(rows, seen)))
    if hole.kind == "gap":
        outline = [Mark(np.array([[at, 0], [at, 1]]), "faint") for at in 0.5 + np.array([-1, 1]) / plane.span[0]]
    else:
        outline = [ellipse(np.full(2, 0.5), np.diag(plane.span**-2), 1, "faint")]

    def picture(title: str, strength: float) -> Picture:
        dots = faded_dots(view_plane(drawn, plane, plane.slab(seen.window, strength)), 0, rows.p == 1)
        return Picture(
            x, y, title, dots if only is None else Dots(dots.places, dots.opacity, only[dots.rows]), marks=outline
        )

    return picture(f"Faded by distance from the plane (c = {figure(fade)})", fade), picture(
        "The same plane, unfaded", 0
    )


def profile_figure(hole: Feature) -> Figure:
    profile = hole.profile
    assert profile is not None
    # Inner shells have almost no volume in many dimensions, so they are pooled until they expect a few rows.
    first = max(1, min(int(np.searchsorted(np.cumsum(profile.expected), 5)) + 1, len(profile.seen) // 2))
    edges = profile.edges[np.r_[0, first : len(profile.edges)]]
    seen, expected = (
        np.add.reduceat(counts, np.r_[0, first : len(counts)]) for counts in (profile.seen, profile.expected)
    )
    expected = np.maximum(expected, 1e-9)
    bars = {
        "type": "bar",
        "x": ((edges[1:] + edges[:-1]) / 2).tolist(),
        "y": np.minimum(seen / expected, DENSEST_SHOWN).tolist(),
        "width": (0.94 * np.diff(edges)).tolist(),
        "error_y": {
            "array": np.minimum(np.sqrt(np.maximum(seen, 1)) / expected, 1).tolist(),
            "color": GRAY,
            "width": 0,
            "thickness": 1.5,
        },
        "marker": {"color": PALETTE[0]},
        "hovertext": [f"{counted(n, 'row')} seen, {figure(e)} expected" for n, e in zip(seen, expected, strict=True)],
        "hoverinfo": "text",
    }
    return figure_of(
        [bars],
        meta="Radial profile",
        xaxis={"title": {"text": "distance from its center, in radii"}, "fixedrange": True},
        yaxis={"title": {"text": "rows seen ÷ expected"}, "rangemode": "nonnegative", "fixedrange": True},
        shapes=[
            {
                "type": "line",
                "xref": "paper",
                "x0": 0,
                "x1": 1,
                "y0": 1,
                "y1": 1,
                "line": {"color": PALETTE[3], "dash": "dash", "width": 1.5},
            }
        ],
        margin={"l": 56, "r": 12, "t": 16, "b": 44},
    )


def cloud_picture(explorer: Explorer, state: HolesState) -> Picture:
    """Drawn on a canvas, so that it turns without WebGL. Nearer rows are darker."""
    positions = explorer.rows.stratified_sample(CLOUD_ROWS)
    scores = explorer.components().overall.leading(3).scores(explorer.rows.take(positions))
    count = scores.shape[1]
    scores = np.pad(scores, ((0, 0), (0, 3 - count))) / (2.3 * np.quantile(np.linalg.norm(scores, axis=1), 0.99))
    (c, d), (s, t) = np.cos(np.radians([state.turn, state.lean])), np.sin(np.radians([state.turn, state.lean]))
    rotation = np.array([[c, 0, s], [0, 1, 0], [-s, 0, c]]) @ np.array([[1, 0, 0], [0, d, -t], [0, t, d]])
    turned = scores @ rotation
    axes = [Mark(0.5 + np.outer([0, 0.42], way[:2]), "fit") for way in rotation[:count]]
    axes += [Mark(0.5 + 0.44 * way[:2], "logged", f"PC {k + 1}") for k, way in enumerate(rotation[:count])]
    return Picture(dots=Dots(0.5 + turned[:, :2], np.clip(0.45 + turned[:, 2], 0.1, 0.9), positions), marks=axes)
