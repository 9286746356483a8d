"""Lays out the Explore tab and wires its controls."""

from dash import Dash, html
from dash.development.base_component import Component
from flask import Response, request

from gw_app.lab.workspace import Workspace
from gw_app.web.tabs.explore import follow, frames, reading_panel, window_panel
from gw_app.web.tabs.explore.view import View
from gw_app.web.ui.controls import answered
from gw_app.web.ui.figures import graph_slot
from gw_app.web.ui.pictures import frame_response
from gw_app.web.ui.widgets import attributes, button, canvas


def layout() -> list[Component]:
    window = [
        html.Div(
            [
                html.H2("Window"),
                html.Span(id="holds", className="quiet", title="The effective number of rows: (Σw)² / Σw²"),
                button("↶", "Undo (Ctrl+Z)", "icon", id="undo", data_do="undo", aria_label="Undo"),
                button("↷", "Redo (Ctrl+Shift+Z)", "icon", id="redo", data_do="redo", aria_label="Redo"),
            ],
            className="heading",
        ),
        html.Div(id="overall-controls"),
        html.Div(
            [
                button("Fit to shape", "Tilt and size the window to match the rows in it", data_edit="fit"),
                button("Untilt", "Line the window up with the columns again", data_edit="upright"),
                button("", "Give every row full weight (V = 0)", id="everything", data_edit="everything"),
            ],
            className="buttons",
        ),
        html.Div(id="column-controls"),
    ]
    pictures = [
        html.Div(id="picture-controls", className="toolbar"),
        html.Div(
            [
                canvas(
                    "scatter",
                    "Rows near the plane. Arrow keys move the window, and plus and minus resize it",
                    data_moves="",
                    tabIndex=0,
                ),
                window_panel.plot_tools(),
            ],
            className="main-picture",
        ),
        canvas("slice", "Density in a slice through the window's center", data_moves=""),
        canvas("projection", "Density of all rows, projected", data_moves=""),
    ]
    reading = [
        html.Div([html.H2("Reading"), html.Span(id="kind", className="badge")], className="heading"),
        html.Div(
            [
                html.P("Opening the data…", id="reading", **attributes(aria_live="polite")),
                html.P(id="support", className="quiet"),
            ],
            className="verdict",
            tabIndex=0,
        ),
        html.Div(
            [
                button("", "Move the window onto what it sees", "primary", id="go", data_edit="go"),
                button("Look closer", "Center the window on what it sees, and narrow it", data_edit="closer"),
                button("Log it", "Keep this view in the feature log", data_do="log", data_once=""),
            ],
            className="buttons",
        ),
        html.Div(
            [
                button("Climb", "Walk to the peak, saddle or valley that this window leads to", data_edit="climb"),
                button("Trace", "Follow the bar or sheet in this window to its ends", data_edit="trace"),
                button("Fine structure", "See where smaller windows disagree with this one", data_edit="fine"),
                button("Stability", "Read again at other sizes and nearby centers", data_edit="stability"),
                button("Hole", "Look for a hole here", data_do="holeHere"),
            ],
            className="buttons compact",
        ),
        html.Div(
            [
                html.Div(id="follow", className="stack"),
                html.P(id="no-axes", className="placeholder"),
                graph_slot("course-chart"),
                graph_slot("axes-chart"),
                html.Details([html.Summary("All the numbers"), html.Div(id="numbers")]),
            ],
            className="details scroll",
        ),
    ]
    return [
        html.Div(window, className="panel left"),
        html.Div(pictures, className="pictures"),
        html.Div(reading, className="panel right"),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    frames.register(app.server, workspace)

    @app.server.post("/api/details")
    def details() -> Response:
        view = View.model_validate_json(request.data)

        def work() -> Response:
            explorer = workspace.explorer(view.source)
            reading, feature = explorer.read(view.window()), follow.feature_of(workspace, view)
            return frame_response(reading_panel.details(reading, feature, explorer.rows))

        return answered(workspace, work)
