"""The frame around the tabs: header, shared state and messages."""

from typing import Any

from dash import Dash, Input, dcc, html
from flask import request

from gw_app.lab.workspace import Source, Workspace
from gw_app.web.shell import exports, guide, log_strip
from gw_app.web.tabs.compare import tab as compare_tab
from gw_app.web.tabs.data import tab as data_tab
from gw_app.web.tabs.explore import tab as explore_tab
from gw_app.web.tabs.holes import tab as holes_tab
from gw_app.web.tabs.sections import tab as sections_tab
from gw_app.web.tabs.start import tab as start_tab
from gw_app.web.tabs.survey import tab as survey_tab
from gw_app.web.ui.widgets import attributes, button, in_page

TABS = {
    "start": ("Start", start_tab),
    "explore": ("Explore", explore_tab),
    "survey": ("Survey", survey_tab),
    "holes": ("Holes", holes_tab),
    "sections": ("Sections", sections_tab),
    "compare": ("Compare", compare_tab),
    "data": ("Data", data_tab),
}


def layout(start: Source, login: bool) -> html.Div:
    header = html.Header(
        [
            html.H1("Gaussian Windows"),
            html.Button(
                [html.Span(id="dataset-title"), html.Span(id="dataset-size", className="quiet")],
                id="dataset-name",
                title="Open another data set",
                className="dataset",
                **attributes(data_tab="start"),
            ),
            html.Nav([html.Button(title, **attributes(data_tab=key)) for key, (title, _) in TABS.items()]),
            guide.welcome(),
            button(
                "Export", "Rows, figures, the log, a report or a link", data_do="popover", aria_controls="export-menu"
            ),
            button("Help", "The tabs, shapes and words, and a tour", data_do="popover", aria_controls="help"),
            html.A("Account", id="account", href="account") if login else None,
            button("◐", "Switch between light and dark", "icon", data_do="theme", aria_label="Light or dark"),
        ]
    )
    panels = [
        html.Section(tab.layout(), id=f"{key}-tab", className="screen", **attributes(aria_label=title))
        for key, (title, tab) in TABS.items()
    ]
    progress = html.Div(
        [
            html.Span(id="doing"),
            html.Progress(id="done", **attributes(aria_label="Share done")),
            button("Cancel", "Stop this work", data_do="cancel"),
        ],
        id="progress",
        role="status",
    )
    toast = html.Div(id="toast", role="status")
    return html.Div(
        [
            header,
            html.Main(panels),
            log_strip.layout(),
            exports.layout(),
            *guide.layout(),
            toast,
            html.Div(id="tooltip", role="tooltip"),
            progress,
            dcc.Store("first-source", data=start.model_dump()),
        ],
        id="app",
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.server.post("/api/cancel")
    def cancel() -> dict[str, Any]:
        workspace.jobs.cancel(str(request.get_json().get("job")))
        return {}

    for _, tab in TABS.values():
        tab.register(app, workspace)
    log_strip.register(app, workspace)
    exports.register(app, workspace)
    app.clientside_callback(in_page("start"), Input("first-source", "data"))
