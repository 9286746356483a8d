"""One request per frame: apply the edits, then return the new view and everything to paint."""

from typing import Any

import pandas as pd
from flask import Flask, Response, request

from gw_app.errors import InputError
from gw_app.estimator.naming import rows_needed
from gw_app.estimator.reading import Reading
from gw_app.estimator.wording import counted
from gw_app.frozen import Frozen
from gw_app.lab.workspace import Source, Workspace
from gw_app.structure.fine import FineStructure
from gw_app.web.explore import follow, window_panel
from gw_app.web.explore.controls import bands, control_values
from gw_app.web.explore.edits import apply
from gw_app.web.explore.planes import held_plane
from gw_app.web.explore.scene import scene
from gw_app.web.explore.view import View, opening_view
from gw_app.web.live import Edit
from gw_app.web.pictures import frame_response
from gw_app.web.widgets import glyph

HOVER_COLUMNS = 12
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


class RowRequest(Frozen):
    source: Source
    row: int


def register(server: Flask, workspace: Workspace) -> None:
    @server.post("/api/explore")
    def explore_frame() -> Response:
        asked = FrameRequest.model_validate_json(request.data)
        view = asked.view
        for edit in asked.edits:
            view = _edited(workspace, view, edit)
        if view is None:
            raise InputError("Open a data set first.")
        content = frame(workspace, view)
        if asked.view is None or asked.view.source != view.source:
            content["panels"]["column-controls"] = window_panel.column_controls(workspace.explorer(view.source).rows)
        return frame_response(content)

    @server.post("/api/row")
    def row() -> dict[str, Any]:
        asked = RowRequest.model_validate_json(request.data)
        explorer = workspace.explorer(asked.source)
        if not 0 <= asked.row < explorer.n_rows:
            raise InputError("There is no such row.")
        position = int(explorer.table_positions(asked.row))  # type: ignore[arg-type]
        others = [name for name in explorer.table.columns if name not in explorer.columns]
        others.sort(key=lambda name: name not in (explorer.id, explorer.label))
        cells = {name: explorer.table[name].iloc[position] for name in [*others[:4], *explorer.columns][:HOVER_COLUMNS]}
        lines = [f"{name}: {'–' if pd.isna(cell) else str(cell)[:60]}" for name, cell in cells.items()]
        return {"lines": [f"Row {explorer.table.index[position] + 1:,}", *lines]}


def _edited(workspace: Workspace, view: View | None, edit: Edit) -> View | None:
    if edit.name == "open":
        source = Source.model_validate(edit.value)
        return opening_view(source, workspace.explorer(source))
    if edit.name == "show":
        return View.model_validate(edit.value)
    if view is None:
        return None
    explorer = workspace.explorer(view.source)
    view.verify(explorer)
    return follow.apply(edit, view, workspace) if edit.name in follow.EDITS else apply(edit, view, explorer)


def frame(workspace: Workspace, view: View) -> dict[str, Any]:
    explorer = workspace.explorer(view.source)
    view.verify(explorer)
    reading = explorer.read(view.window())
    held = held_plane(view, explorer)
    feature, check = follow.feature_of(workspace, view), follow.check_result(workspace, view)
    recipe = view.source.model_dump(mode="json")["recipe"]
    logged = [
        entry for entry in workspace.log.entries(view.source.dataset) if entry.view["source"].get("recipe") == recipe
    ]
    spots = check.spots if isinstance(check, FineStructure) else ()
    return {
        "view": view.model_dump(),
        "pictures": scene(view, held, reading, explorer, logged, feature, spots),
        "text": {
            "reading": reading.sentence,
            "kind": f"{glyph(reading.kind)} {reading.kind}",
            "support": " ".join([_support(reading), *reading.notes]),
            "holds": "holds no rows" if reading.kind == "empty" else f"holds about {counted(reading.n_eff, 'row')}",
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


def _support(reading: Reading) -> str:
    if reading.kind == "empty" or reading.n_eff < rows_needed(len(reading.axes)):
        return "Widen the window, or move it toward the rows."
    rows = f"From about {counted(reading.n_eff, 'row')}"
    if reading.misfit is None:
        return f"{rows}, which agree with the fitted shape."
    along = reading.axes[reading.misfit.axis].name
    return f"{rows}. They are more {reading.misfit.how} than the fit along {along}, so a closer look may show more."
