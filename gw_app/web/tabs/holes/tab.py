"""The Holes tab: the search, each hole's picture, and its verdict."""

from typing import Any

import numpy as np
from dash import Dash, html
from dash.development.base_component import Component

from gw_app.common.frozen import Frozen
from gw_app.common.wording import counted, direction_name, figure
from gw_app.estimator.plane import view_plane
from gw_app.estimator.rows import Rows
from gw_app.explorer import Explorer
from gw_app.features.describe import feature_names
from gw_app.features.feature import Feature
from gw_app.holes.find import describe_search
from gw_app.holes.picture import HoleView, hole_view
from gw_app.lab.workspace import Source, Workspace
from gw_app.web.tabs.explore.controls import STEPS, fade_at, fade_position
from gw_app.web.tabs.explore.follow import visiting
from gw_app.web.tabs.explore.view import Held, View, opening_view
from gw_app.web.ui.controls import (
    Element,
    action,
    control,
    element,
    labelled,
    live_route,
    slider,
    typed_number,
    visit_buttons,
)
from gw_app.web.ui.features import FeatureKey, Start, feature_button, feature_heading, found_features, location_table
from gw_app.web.ui.figures import GRAY, PALETTE, Figure, figure_of, graph_slot
from gw_app.web.ui.pictures import Dots, Mark, Picture, Scale, ellipse, faded_dots
from gw_app.web.ui.widgets import canvas, cover

CLOUD_ROWS = 3000
DENSEST_SHOWN = 3.0  # times the rim's density


class HolesState(Frozen):
    selected: int = 0
    fade: dict[int, float] = {}  # noqa: RUF012 - slider positions, by hole
    unseen: bool = False
    alpha: str = ""
    n_w: str = ""
    near: View | None = None
    turn: float = 30
    lean: float = 25


def layout() -> list[Component]:
    search = [
        html.H2("Holes and gaps"),
        html.P(id="holes-account"),
        html.Div(id="holes-list", className="stack"),
        html.Div(id="holes-settings", className="stack"),
    ]
    pictures = [
        html.Div(id="holes-controls", className="toolbar"),
        canvas("hole-faded", "Rows near the plane that shows the hole"),
        canvas("hole-plain", "All rows, projected on the same plane"),
        graph_slot("hole-profile"),
    ]
    cloud = [
        html.H2("Leading principal components"),
        canvas("cloud", "The rows in three dimensions"),
        html.Div(id="cloud-controls"),
    ]
    return [
        cover(),
        html.Div(search, className="panel scroll"),
        html.Div(pictures, className="pictures"),
        html.Div([html.Div(id="holes-detail", className="stack"), *cloud], className="panel scroll"),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    @live_route(app, workspace, "holes", HolesState)
    def frame(source: Source, state: HolesState) -> dict[str, Any]:
        explorer = workspace.explorer(source)
        start = None if state.near is None else Start.of(state.near.window())
        key = FeatureKey(
            origin="holes", start=start, alpha=typed_number(state.alpha, "α"), n_w=typed_number(state.n_w, "n_w")
        )
        holes = found_features(workspace, source, key)
        names, number = feature_names(holes), min(max(state.selected, 0), len(holes) - 1)
        content: dict[str, Any] = {
            "text": {
                "holes-account": "Around the window only. " * (start is not None)
                + describe_search(explorer.study, holes)
            },
            "panels": {
                "holes-list": [feature_button(hole, names[hole], n, n == number) for n, hole in enumerate(holes)],
                "holes-settings": _settings(start is not None),
                "holes-controls": [
                    element(
                        "p",
                        "Nothing to picture. A plane can be found that seems to show a hole even in pure noise.",
                        class_="placeholder no-hole",
                    )
                ],
                "holes-detail": [],
                "cloud-controls": [
                    labelled(name, "Rotate the cloud", slider(name, 0, name, -180, 180)) for name in ("turn", "lean")
                ],
            },
            "controls": {
                "alpha 0": state.alpha,
                "n_w 0": state.n_w,
                "turn 0": state.turn,
                "lean 0": state.lean,
                "unseen 0": state.unseen,
            },
            "pictures": {"cloud": _cloud(explorer, state)},
            "figures": {"hole-profile": profile_figure(holes[number]) if holes else None},
        }
        if holes:
            _show_hole(workspace, source, state, key, holes[number], names[holes[number]], number, content)
        return content


def _show_hole(
    workspace: Workspace,
    source: Source,
    state: HolesState,
    key: FeatureKey,
    hole: Feature,
    name: str,
    number: int,
    content: dict[str, Any],
) -> None:
    explorer, trial = workspace.explorer(source), hole.trial
    assert trial is not None
    assert hole.profile is not None
    radius = trial.radius if state.unseen else hole.profile.radius
    rows, window = (
        (explorer.rows.subset(trial.searched), trial.window) if state.unseen else (explorer.rows, hole.window)
    )
    seen = workspace.result(source, ("hole view", hole, state.unseen), lambda: hole_view(rows, hole, window, radius))
    fade = fade_at(state.fade[number]) if number in state.fade else seen.fade
    faded, plain = hole_pictures(explorer.rows, hole, seen, fade, trial.unseen if state.unseen else None)
    content["pictures"] |= {"hole-faded": faded, "hole-plain": plain}
    content["controls"][f"fade {number}"] = fade_position(fade)

    unseen = element(
        "label",
        control("checkbox", "unseen", 0, "unseen rows only"),
        "unseen rows only",
        title="Draw only rows that had no part in choosing this place or plane",
    )
    content["panels"]["holes-controls"] = [
        labelled(
            "fade",
            "How fast rows fade with distance from the plane",
            slider("fade", number, "fade", 0, STEPS, each=True),
            id="hole-fade",
        ),
        unseen,
    ]
    opening = workspace.result(source, "opening", lambda: opening_view(source, explorer))
    held = Held.of(seen.plane, _titles(explorer.rows, seen), explorer.rows.median)
    view = visiting(opening, explorer, hole, key).but(held=held, fade=fade)
    votes = f"{trial.votes} of {trial.voters} searches, each on half of the rows, found it again on their other half."
    content["panels"]["holes-detail"] = [
        feature_heading(hole, name),
        element("p", votes, class_="quiet"),
        visit_buttons(view.model_dump_json()),
        location_table(explorer.rows, hole),
    ]


def _settings(near: bool) -> list[Element]:
    def typed(label: str, field: str, hint: str) -> Element:
        return labelled(label, hint, control("text", field, 0, label, placeholder="automatic"))

    settings = element(
        "details",
        element("summary", "Search settings"),
        typed("α", "alpha", "The size of the core whose emptiness is sought, relative to the window's rows"),
        typed("n_w", "n_w", "The number of rows in a window. Smaller windows find smaller holes"),
        class_="settings",
    )
    return [*[action("Search everywhere", "Look through all of the data", "near")] * near, settings]


def _titles(rows: Rows, seen: HoleView) -> tuple[str, str]:
    first, second = (
        f"{direction_name(way / rows.scale, rows.names)} (radii)" if way.any() else "" for way in seen.plane.directions
    )
    return first, second


def hole_pictures(rows: Rows, hole: Feature, seen: HoleView, fade: float, only: Any = None) -> tuple[Picture, Picture]:
    """Faded, then plain. `only` holds the positions of the rows to draw."""
    plane, drawn = seen.plane, rows if only is None else rows.subset(only)
    x, y = (Scale.along(plane, k, title, ()) for k, title in enumerate(_titles(rows, seen)))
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


def _cloud(explorer: Explorer, state: HolesState) -> Picture:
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
