"""The Explore tab: its layout, its edits, and what it asks for besides frames."""

import numpy as np
import pandas as pd
from flask import Flask, Response

from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.explorer import Explorer
from gw_app.lab.workspace import Workspace
from gw_app.state import window_edits
from gw_app.state.edits import Edits
from gw_app.state.page import Page
from gw_app.state.source import Source
from gw_app.state.view import View
from gw_app.web.tabs.explore import follow, frames, reading_panel, window_panel
from gw_app.web.ui.controls import action, button, log_button, picture_box
from gw_app.web.ui.elements import Element, div, element
from gw_app.web.ui.features import finding_of
from gw_app.web.ui.figures import graph_slot
from gw_app.web.ui.tab import Context, Tab, answered, asked_for

HOVER_COLUMNS = 12
ON_ESTIMATES = frozenset(window_edits.EDITS)  # searches always use all rows


class RowRequest(Frozen):
    source: Source
    row: int


def layout() -> list[Element]:
    window = [
        div(
            element("h2", "Window"),
            element("span", id="holds", class_="quiet", title="The effective number of rows: (Σw)² / Σw²"),
            button("↶", "Undo (Ctrl+Z)", class_="icon", id="undo", data_do="undo", aria_label="Undo"),
            button("↷", "Redo (Ctrl+Shift+Z)", class_="icon", id="redo", data_do="redo", aria_label="Redo"),
            class_="heading",
        ),
        div(id="overall-controls"),
        div(
            action("Fit to shape", "Tilt and size the window to match the rows in it", "fit"),
            action("Untilt", "Line the window up with the columns again", "upright"),
            action("", "Give every row full weight (V = 0)", "everything", id="everything"),
            class_="buttons",
        ),
        div(id="column-controls"),
    ]
    keys = "Rows near the plane. Arrow keys move the window, and plus and minus resize it"
    pictures = [
        div(id="picture-controls", class_="toolbar"),
        div(picture_box("scatter", keys, data_moves="", tabindex=0), window_panel.plot_tools(), class_="main-picture"),
        picture_box("slice", "Density in a slice through the window's center", data_moves=""),
        picture_box("projection", "Density of all rows, projected", data_moves=""),
    ]
    reading = [
        div(element("h2", "Reading"), element("span", id="kind", class_="badge"), class_="heading"),
        div(
            element("p", "Opening the data…", id="reading", aria_live="polite"),
            element("p", id="support", class_="quiet"),
            class_="verdict",
            tabindex=0,
        ),
        div(
            action("", "The natural next window", "go", 0, id="go", class_="primary move", data_once=""),
            *(
                action("", "Another place to go from here", "go", n, id=f"go-{n}", class_="move", data_once="")
                for n in (1, 2, 3)
            ),
            action("Look closer", "Center the window on what it sees, and narrow it", "closer"),
            log_button("Keep this view in the feature log"),
            class_="buttons",
        ),
        div(
            action("Climb", "Walk to the peak, saddle or crest that this window leads to", "climb"),
            action("Trace", "Follow the bar or sheet in this window to its ends", "trace"),
            action("Fine structure", "See where smaller windows disagree with this one", "check", value="fine"),
            action("Stability", "Read again at other sizes and nearby centers", "check", value="stability"),
            action("Hole", "Look for a hole here", "hole-here", data_tab="holes"),
            class_="buttons compact",
        ),
        div(
            div(id="follow", class_="stack"),
            element("p", id="no-axes", class_="placeholder"),
            graph_slot("course-chart"),
            graph_slot("axes-chart"),
            element("details", element("summary", "All the numbers"), div(id="numbers")),
            class_="details scroll",
        ),
    ]
    return [div(*window, class_="panel left"), div(*pictures, class_="pictures"), div(*reading, class_="panel right")]


def routes(server: Flask, workspace: Workspace) -> None:
    @server.post("/api/details")
    def details() -> Response:
        view = asked_for(View)

        def work() -> Response:
            explorer, finding = Context(workspace, Page(view=view)).explorer, finding_of(workspace, view)
            feature = None if finding is None else finding.feature
            return reading_panel.details(explorer.read(view.window()), feature, explorer.rows).response()

        return answered(workspace, work)

    @server.post("/api/row")
    def row() -> dict[str, list[str]]:
        asked = asked_for(RowRequest)
        return {"lines": answered(workspace, lambda: _row_lines(workspace.explorer(asked.source), asked.row))}


def _row_lines(explorer: Explorer, position: int) -> list[str]:
    if not 0 <= position < explorer.rows.n:
        raise InputError("There is no such row.", "request")
    row = explorer.table_rows(np.array([position]))
    others = [name for name in row.columns if name not in explorer.columns]
    others.sort(key=lambda name: name not in (explorer.id, explorer.label))
    cells = {name: row[name].iloc[0] for name in [*others[:4], *explorer.columns][:HOVER_COLUMNS]}
    cells |= {name: f"{scale.back(cells[name]):.6g}" for name, scale in explorer.rescaled.items() if name in cells}
    lines = [f"{name}: {'–' if pd.isna(cell) else str(cell)[:60]}" for name, cell in cells.items()]
    return [f"Row {row.index[0] + 1:,}", *lines]


TAB = Tab("Explore", layout, Edits(window_edits.EDITS | follow.EDITS), frames.frame, routes=routes)
