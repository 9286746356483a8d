"""One request per frame: apply the edits, then return the new view and everything to paint."""

from typing import Any, Literal

import pandas as pd
from flask import Flask, Response, request

from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.common.wording import counted, percent
from gw_app.estimator.naming import rows_needed
from gw_app.estimator.reading import Reading
from gw_app.explorer import Explorer
from gw_app.follow.fine import FineStructure
from gw_app.lab.workspace import Source, Workspace
from gw_app.web.tabs.explore import follow, window_panel
from gw_app.web.tabs.explore.controls import bands, control_values
from gw_app.web.tabs.explore.edits import apply
from gw_app.web.tabs.explore.planes import held_plane
from gw_app.web.tabs.explore.scene import scene, strangest
from gw_app.web.tabs.explore.view import STRAYS, View, opening_view
from gw_app.web.ui.controls import Edit, answered
from gw_app.web.ui.pictures import frame_response
from gw_app.web.ui.widgets import glyph

HOVER_COLUMNS = 12
MOST_MARKED = 100  # of the latest log entries; more would hide the rows, and slow every frame
_DESTINATIONS = {
    "peak": "Go to the peak",
    "valley": "Go to the bottom",
    "saddle": "Go to the saddle",
    "bar": "Go to the crest",
    "sheet": "Go to the sheet",
    "slope": "Go uphill",
    "empty": "Go to the rows",
}


class FrameRequest(Frozen):
    view: View | None = None
    edits: list[Edit] = []  # noqa: RUF012
    estimated: bool = False  # the edits were made on an estimate
    pace: Literal["hurried", "usual", "exact"] = "usual"  # a table in blocks is exact only when that is asked for


class RowRequest(Frozen):
    source: Source
    row: int


def register(server: Flask, workspace: Workspace) -> None:
    @server.post("/api/explore")
    def explore_frame() -> Response:
        asked = FrameRequest.model_validate_json(request.data)
        return answered(workspace, lambda: frame_response(_content(workspace, asked)))

    @server.post("/api/row")
    def row() -> dict[str, Any]:
        asked = RowRequest.model_validate_json(request.data)
        return {"lines": answered(workspace, lambda: _row_lines(workspace.explorer(asked.source), asked.row))}


def _content(workspace: Workspace, asked: FrameRequest) -> dict[str, Any]:
    view = asked.view
    for edit in asked.edits:
        view = _edited(workspace, view, edit, asked.estimated)
    if view is None:
        raise InputError("Open a data set first.")
    explorer = workspace.explorer(view.source)
    view.verify(explorer)
    estimate = asked.pace == "hurried" or (explorer.in_blocks and asked.pace != "exact")
    content = frame(workspace, view, (estimate and explorer.thinned) or explorer)
    if asked.view is None or asked.view.source != view.source:
        size = f"{counted(explorer.n_rows, 'row')} × {len(explorer.columns)}"
        content["panels"]["column-controls"] = window_panel.column_controls(explorer.rows)
        content["text"] |= {
            "dataset-title": f"{workspace.datasets.get(view.source.dataset).name} ▾",
            "dataset-size": f"{size} · {explorer.whole.left_out:,} left out" if explorer.whole.left_out else size,
        }
    return content


def _row_lines(explorer: Explorer, row: int) -> list[str]:
    if not 0 <= row < explorer.rows.n:
        raise InputError("There is no such row.")
    position = int(explorer.held.table_positions(row))
    others = [name for name in explorer.table.columns if name not in explorer.columns]
    others.sort(key=lambda name: name not in (explorer.id, explorer.label))
    cells = {name: explorer.table[name].iloc[position] for name in [*others[:4], *explorer.columns][:HOVER_COLUMNS]}
    lines = [f"{name}: {'–' if pd.isna(cell) else str(cell)[:60]}" for name, cell in cells.items()]
    return [f"Row {explorer.table.index[position] + 1:,}", *lines]


def _edited(workspace: Workspace, view: View | None, edit: Edit, estimated: bool) -> View | None:
    if edit.name == "open":
        source = Source.model_validate(edit.value)
        return opening_view(source, workspace.explorer(source))
    if edit.name == "show":
        return View.model_validate(edit.value)
    if view is None:
        return None
    explorer = workspace.explorer(view.source)
    view.verify(explorer)
    if edit.name in follow.EDITS:
        return follow.apply(edit, view, workspace)
    return apply(edit, view, (estimated and explorer.thinned) or explorer)


def frame(workspace: Workspace, view: View, explorer: Explorer) -> dict[str, Any]:
    held = held_plane(view, explorer)
    feature, check = follow.feature_of(workspace, view), follow.check_result(workspace, view)
    recipe = view.source.model_dump(mode="json")["recipe"]
    logged = [
        entry
        for entry in workspace.log.entries(view.source.dataset, MOST_MARKED)
        if entry.view["source"].get("recipe") == recipe
    ]
    spots = check.spots if isinstance(check, FineStructure) else ()
    strays = None
    if view.color == STRAYS:
        strays = workspace.result(view.source, "strays", lambda: strangest(workspace.explorer(view.source)))
    pictures, reading = scene(view, held, explorer, logged, feature, spots, strays), explorer.read(view.window())
    share = explorer.n_rows / explorer.rows.total
    return {
        "view": view.model_dump(),
        "estimate": share < 1,
        "pictures": pictures,
        "text": (_estimate_words(reading, share) if share < 1 else _words(reading))
        | {
            "go": _DESTINATIONS.get(reading.kind, "Center on the rows"),
            "everything": "Back to the window" if all(view.ignored) else "See everything",
        },
        "controls": {f"{edit} {j}": value for (edit, j), value in control_values(view, explorer.rows, held).items()}
        | follow.ride_position(view, feature),
        "panels": {
            "overall-controls": window_panel.overall_controls(len(reading.axes)),
            "picture-controls": window_panel.picture_controls(
                explorer, view.plane, bool(feature and feature.membership)
            ),
            "follow": follow.cards(feature, check),
        },
        "bands": bands(view, explorer.rows),
    }


def _holds(count: float) -> str:
    return f"{'holds about' if count < 10**6 else '≈'} {counted(count, 'row')}"


def _words(reading: Reading) -> dict[str, str]:
    return {
        "reading": reading.sentence,
        "kind": f"{glyph(reading.kind)} {reading.kind}",
        "support": " ".join([_support(reading), *reading.notes]),
        "holds": "holds no rows" if reading.kind == "empty" else _holds(reading.n_eff),
    }


def _estimate_words(reading: Reading, share: float) -> dict[str, str]:
    few = reading.kind == "empty" or reading.n_eff < rows_needed(len(reading.axes))
    held = reading.n_eff / share
    return {
        "reading": "Too few rows of the sample lie here to tell." if few else reading.sentence,
        "kind": "estimate" if few else f"{glyph(reading.kind)} {reading.kind} · estimate",
        "support": f"An estimate from {percent(share)} of the rows. The exact reading follows when the window rests.",
        "holds": "" if few else _holds(float(f"{held:.2g}")),
    }


def _support(reading: Reading) -> str:
    if reading.fit.sums.n_rows < rows_needed(len(reading.axes)):
        return "The whole table has fewer rows than that."
    if reading.kind == "empty" or reading.n_eff < rows_needed(len(reading.axes)):
        return "Widen the window, or move it toward the rows."
    rows = f"From about {counted(reading.n_eff, 'row')}"
    if reading.misfit is None:
        return f"{rows}, which agree with the fitted shape."
    along = reading.axes[reading.misfit.axis].name
    return f"{rows}. They are more {reading.misfit.how} than the fit along {along}, so a closer look may show more."
