"""The Compare tab: the same window, or the whole log, on a second data set or between two groups."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gw_app.common.errors import InputError
from gw_app.common.wording import counted, with_error
from gw_app.comparison.windows import Comparison
from gw_app.explorer import Explorer
from gw_app.files.samples import SAMPLES
from gw_app.lab.workspace import Workspace
from gw_app.selections.selection import group
from gw_app.state.edits import Edits
from gw_app.state.page import CompareState
from gw_app.state.planes import as_plane, held_plane
from gw_app.state.source import Source
from gw_app.state.view import View
from gw_app.web.tabs.explore.scene import outline
from gw_app.web.ui.controls import labelled, menu, picture_box, rows_table
from gw_app.web.ui.elements import Element, div, element, glyph, quiet
from gw_app.web.ui.features import finding_on_show
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.pictures import Picture, Scale, faded_dots
from gw_app.web.ui.tab import Context, Tab

EDITS = Edits()
EDITS.add_fields(CompareState, lambda on, changes: on.page.compare.but(**changes), "first", "second")


class Side(NamedTuple):
    name: str
    explorer: Explorer
    key: Hashable  # stands for its rows, so that a result does not keep them alive


Sides = tuple[Side, Side]


@EDITS.add()
def against(on: Context, value: str) -> CompareState:
    """`value` is "label:" and a column, or "data:" and a data set, which is then read as its user last read it."""
    kind, _, name = value.partition(":")
    if kind != "data":
        return CompareState(label=name or None)
    last = on.workspace.visits.last_view(name)
    other = Source(dataset=name) if last is None else last.source.as_read
    if other.sheet is None and on.source.sheet in _sheets(on.workspace, other):  # none was chosen, so take our own
        other = other.but(sheet=on.source.sheet)
    return CompareState(other=other)


def _sheets(workspace: Workspace, source: Source) -> list[str]:
    return workspace.table(source).attrs.get("read with", {}).get("sheets", [])


def layout() -> list[Element]:
    pictures = picture_box("first", "The first side"), picture_box("second", "The second side")
    return [
        div(element("h2", "Compare"), div(id="compare-controls", class_="stack"), class_="panel scroll"),
        div(*pictures, div(id="compare-log", class_="scroll"), class_="pictures"),
        div(element("h2", "Share of rows"), div(id="compare-result", class_="stack"), class_="panel scroll"),
    ]


def frame(on: Context) -> Frame:
    view, explorer, state = on.view, on.explorer, on.page.compare
    datasets = {found.id: found.name for found in on.workspace.datasets.listed() if not found.deleted}
    datasets |= {key: sample.title for key, sample in SAMPLES.items()}
    offered = [("", "choose…"), *((f"label:{name}", f"groups of {name}") for name in explorer.labels)]
    offered += [(f"data:{key}", name) for key, name in datasets.items() if key != on.source.dataset]
    hint = "Another data set with these columns, or two groups of this one"
    controls, chosen = [labelled("with", hint, menu("against", 0, "compare with", offered), id="against")], ""
    if state.label is not None:
        label, chosen = explorer.groups(state.label), f"label:{state.label}"
        groups, weights = (
            label.labelled,
            np.bincount(label.codes, explorer.rows.weights(view.window()), len(label.names)),
        )
        largest = sorted(groups, key=lambda name: -weights[label.code_of(name)])[:2]
        state = state.but(
            first=state.first if state.first in groups else largest[0],
            second=state.second if state.second in groups else largest[-1],
        )
        options = [(name, name) for name in groups]
        controls += [
            labelled(side, f"The {side} group", menu(side, 0, f"{side} group", options)) for side in ("first", "second")
        ]
    elif state.other is not None:
        chosen = f"data:{state.other.dataset}"
    advice = (
        "The window is the one in Explore. A second data set is read as you last opened it, and prepared by this"
        " one's recipe, with the same components and ranks."
    )
    drawn = Frame(
        controls={("against", 0): chosen, ("first", 0): state.first, ("second", 0): state.second},
        panels={
            "compare-controls": [*controls, quiet(advice)],
            "compare-result": [],
            "compare-log": [element("p", "Choose what to compare with.", class_="placeholder unchosen")],
        },
        settled=state,
    )
    if sides := _sides(on, state):
        drawn.panels["compare-result"] = [_subject(on.workspace, view), *_result(_compared(on, view, sides), sides)]
        drawn.panels["compare-log"] = _log(on, sides)
        drawn.pictures["first"], drawn.pictures["second"] = (
            _picture(view, explorer, side.name, side.explorer) for side in sides
        )
    return drawn


def _sides(on: Context, state: CompareState) -> Sides | None:
    workspace, source = on.workspace, on.source
    if (label := state.label) is not None:

        def only(name: str) -> Side:
            part = source.inside(group(label, name))
            return Side(name, workspace.explorer(part), workspace.identity(part))

        return only(state.first), only(state.second)

    def whole(of: Source, explorer: Explorer) -> Side:
        name = workspace.datasets.get(of.dataset).name
        return Side(name if of.sheet is None else f"{name}, {of.sheet}", explorer, workspace.identity(of))

    if state.other is None:
        return None
    return whole(source, on.explorer), whole(state.other, workspace.alongside(source, state.other))


def _compared(on: Context, view: View, sides: Sides) -> Comparison:
    finding, window, (first, second) = finding_on_show(on.workspace, view), view.window(), sides
    what = window if finding is None or finding.members is None else finding.members
    key = ("compare", finding and finding.digest, window, first.key, second.key)
    return on.workspace.result(on.source, key, lambda: first.explorer.compare(what, second.explorer, window))


def _subject(workspace: Workspace, view: View) -> Element:
    finding = finding_on_show(workspace, view)
    if finding is None or finding.members is None:
        return quiet("Weight inside the window in Explore.")
    return quiet(f"Members of the whole {finding.kind} shown in Explore. {finding.summary}")


def _result(found: Comparison, sides: Sides) -> list[Element]:
    lines = (
        (name, str(mass), f"{glyph(reading.kind)} {reading.kind}")
        for (name, *_), mass, reading in zip(sides, found.masses, found.readings, strict=True)
    )
    parts = [element("p", found.summary), rows_table(["side", "share of its rows", "reads as"], lines)]
    if found.shift is not None and found.stretch is not None:
        shifts = map(with_error, *found.shift, strict=True)
        stretches = (
            with_error(*pair) if np.isfinite(pair).all() else "constant" for pair in zip(*found.stretch, strict=True)
        )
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


def _log(on: Context, sides: Sides) -> list[Element]:
    lines, source = [], on.source
    for entry in on.workspace.log.entries(source.dataset):
        view = View.model_validate(entry.view)
        try:
            if view.source.recipe != source.recipe or tuple(entry.location) != sides[0][1].rows.names:
                raise InputError("made with other columns")
            if view.source.within != source.within:
                raise InputError(
                    f"made {'among all rows' if view.source.within is None else f'where {view.source.within}'}"
                )
            found = _compared(on, view, sides)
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
    dots = faded_dots(side.view_plane(plane, plane.slab(window, view.fade)), usual, side.rows.p == 1)
    x, y = (
        Scale.along(plane, k, title, explorer.rows.names, explorer.rescaled, 5) for k, title in enumerate(held.titles)
    )
    unnamed = replace(dots, rows=dots.rows[:0])  # hover names rows of the data set in Explore only
    return Picture(x, y, f"{name} · {counted(side.n_rows, 'row')}", unnamed, marks=outline(plane, window))


TAB = Tab("Compare", layout, EDITS, frame)
