"""The Compare tab: the same window, or the whole log, on a second data set or between two groups."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from dash import Dash, html
from dash.development.base_component import Component

from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.common.wording import counted, with_error
from gw_app.comparison.windows import Comparison
from gw_app.estimator.plane import view_plane
from gw_app.explorer import Explorer
from gw_app.files.samples import SAMPLES
from gw_app.lab.workspace import Source, Workspace
from gw_app.web.tabs.explore.follow import feature_on_show
from gw_app.web.tabs.explore.planes import as_plane, held_plane
from gw_app.web.tabs.explore.scene import outline
from gw_app.web.tabs.explore.view import View
from gw_app.web.ui.controls import Element, element, labelled, live_route, menu, rows_table
from gw_app.web.ui.pictures import Picture, Scale, faded_dots
from gw_app.web.ui.widgets import canvas, cover, glyph


class Side(NamedTuple):
    name: str
    explorer: Explorer
    key: Hashable  # stands for its rows, so that a result does not keep them alive


Sides = tuple[Side, Side]


class CompareState(Frozen):
    view: View
    against: str = ""  # "data:" and a data set, or "label:" and a column
    first: str = ""
    second: str = ""


def layout() -> list[Component]:
    return [
        cover(),
        html.Div([html.H2("Compare"), html.Div(id="compare-controls", className="stack")], className="panel scroll"),
        html.Div(
            [
                canvas("first", "The first side"),
                canvas("second", "The second side"),
                html.Div(id="compare-log", className="scroll"),
            ],
            className="pictures",
        ),
        html.Div(
            [html.H2("Share of rows"), html.Div(id="compare-result", className="stack")], className="panel scroll"
        ),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    @live_route(app, workspace, "compare", CompareState)
    def frame(source: Source, state: CompareState) -> dict[str, Any]:
        view, explorer = state.view, workspace.explorer(source)
        view.verify(explorer)
        datasets = {found.id: found.name for found in workspace.datasets.listed() if not found.deleted} | {
            key: s.title for key, s in SAMPLES.items()
        }
        offered = [(f"label:{name}", f"groups of {name}") for name in explorer.labels]
        offered += [(f"data:{key}", name) for key, name in datasets.items() if key != source.dataset]
        choose = labelled(
            "with",
            "Another data set with these columns, or two groups of this one",
            menu("against", 0, "compare with", [("", "choose…"), *offered]),
            id="against",
        )
        controls, kind = [choose], state.against.partition(":")[0]
        if kind == "label":
            label = explorer.groups(state.against[6:])
            groups = label.labelled
            weights = np.bincount(label.codes, explorer.rows.weights(view.window()), len(label.names))
            largest = sorted(groups, key=lambda group: -weights[label.code_of(group)])[:2]
            state = state.but(
                first=state.first if state.first in groups else largest[0],
                second=state.second if state.second in groups else largest[-1],
            )
            controls += [
                labelled(side, f"The {side} group", menu(side, 0, f"{side} group", [(g, g) for g in groups]))
                for side in ("first", "second")
            ]
        advice = "The window is the one in Explore. A second data set is prepared by the same recipe."
        content: dict[str, Any] = {
            "controls": {f"{name} 0": getattr(state, name) for name in ("against", "first", "second")},
            "panels": {
                "compare-controls": [*controls, element("p", advice, class_="quiet")],
                "compare-result": [],
                "compare-log": [element("p", "Choose what to compare with.", class_="placeholder unchosen")],
            },
        }
        if kind:
            sides = _sides(workspace, source, state)
            content["panels"] |= {
                "compare-result": [_subject(workspace, view), *_result(_compared(workspace, view, sides), sides)],
                "compare-log": _log(workspace, source, sides),
            }
            content["pictures"] = {
                name: _picture(view, explorer, side.name, side.explorer)
                for name, side in zip(("first", "second"), sides, strict=True)
            }
        return content


def _sides(workspace: Workspace, source: Source, state: CompareState) -> Sides:
    explorer, (kind, _, name) = workspace.explorer(source), state.against.partition(":")
    if kind == "label":

        def only(group: str) -> Side:
            part = workspace.result(source, ("only", name, group), lambda: explorer.only(group, name))
            return Side(group, part, (workspace.identity(source), name, group))

        return only(state.first), only(state.second)

    def whole(of: Source) -> Side:
        return Side(workspace.datasets.get(of.dataset).name, workspace.explorer(of), workspace.identity(of))

    return whole(source), whole(Source(dataset=name, recipe=source.recipe, columns=explorer.rows.names))


def _compared(workspace: Workspace, view: View, sides: Sides) -> Comparison:
    target, (first, second) = feature_on_show(workspace, view) or view.window(), sides
    key = ("compare", target, first.key, second.key)
    return workspace.result(view.source, key, lambda: first.explorer.compare(target, second.explorer))


def _subject(workspace: Workspace, view: View) -> Element:
    feature = feature_on_show(workspace, view)
    if feature is None or feature.membership is None:
        return element("p", "Weight inside the window in Explore.", class_="quiet")
    return element("p", f"Members of the whole {feature.kind} shown in Explore. {feature.summary}", class_="quiet")


def _result(found: Comparison, sides: Sides) -> list[Element]:
    lines = (
        (name, str(mass), f"{glyph(reading.kind)} {reading.kind}")
        for (name, *_), mass, reading in zip(sides, found.masses, found.readings, strict=True)
    )
    parts = [element("p", found.summary), rows_table(["side", "share of its rows", "reads as"], lines)]
    if found.shift is not None and found.stretch is not None:
        shifts, stretches = map(with_error, *found.shift, strict=True), map(with_error, *found.stretch, strict=True)
        parts.append(
            rows_table(["column", "shift", "spread ×"], zip(found.readings[0].columns, shifts, stretches, strict=True))
        )
        parts.append(
            element(
                "p",
                f"Shift and spread are those of {sides[1][0]} against {sides[0][0]}, with standard errors.",
                class_="quiet",
            )
        )
    return parts


def _log(workspace: Workspace, source: Source, sides: Sides) -> list[Element]:
    lines = []
    for entry in workspace.log.entries(source.dataset):
        view = View.model_validate(entry.view)
        try:
            if view.source.recipe != source.recipe or tuple(entry.location) != sides[0][1].rows.names:
                raise InputError("made with other columns")
            found = _compared(workspace, view, sides)
            lines.append((f"{glyph(entry.kind)} {entry.name}", *map(str, (*found.masses, found.difference))))
        except InputError as error:
            lines.append((entry.name, "", "", str(error)))
    if not lines:
        return [element("p", "Log features, and all of them are compared here.", class_="placeholder")]
    return [rows_table(["logged feature", sides[0][0], sides[1][0], "difference"], lines)]


def _picture(view: View, explorer: Explorer, name: str, side: Explorer) -> Picture:
    held, window = held_plane(view, explorer), view.window()
    plane = as_plane(held, explorer)
    usual = float(np.exp(-view.fade * max(1, len(window.root) - 2)))
    dots = faded_dots(view_plane(side.whole.rows, plane, plane.slab(window, view.fade)), usual, side.rows.p == 1)
    x, y = (Scale.along(plane, k, title, explorer.rows.names, 5) for k, title in enumerate(held.titles))
    unnamed = replace(dots, rows=dots.rows[:0])  # hover names rows of the data set in Explore only
    return Picture(x, y, f"{name} · {counted(side.n_rows, 'row')}", unnamed, marks=outline(plane, window))
