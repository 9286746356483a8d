"""The frame around the tabs: header, shared state and messages."""

from typing import Any

from dash import Dash, Input, Output, dcc, html
from flask import request

from gw_app.estimator.wording import counted
from gw_app.lab.workspace import Source, Workspace
from gw_app.web import compare_tab, data_tab, exports, guide, holes_tab, log_strip, sections_tab, start_tab, survey_tab
from gw_app.web.explore import tab as explore_tab
from gw_app.web.widgets import attributes, button, in_page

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
            button("", "Open another data set", "dataset", id="dataset-name", data_tab="start"),
            html.Nav([html.Button(title, **attributes(data_tab=key)) for key, (title, _) in TABS.items()]),
            guide.welcome(),
            button(
                "Export", "Rows, figures, the log, a report or a link", data_do="popover", aria_controls="export-menu"
            ),
            button("Help", "The tabs, shapes and words, and a tour", data_do="popover", aria_controls="help"),
            *[html.A("Account", href="account")] * login,
            button("◐", "Switch between light and dark", "icon", data_do="theme", aria_label="Light or dark"),
        ]
    )
    panels = [
        html.Section(tab.layout(), id=f"{key}-tab", className="screen", **attributes(aria_label=title))
        for key, (title, tab) in TABS.items()
    ]
    stores = [
        dcc.Store("first-source", data=start.model_dump()),
        dcc.Store("source"),  # the data set on show
        dcc.Store("command"),  # an edit of the view, asked for by a Python callback
        dcc.Store("message"),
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
            log_strip.layout(login),
            exports.layout(),
            *guide.layout(),
            toast,
            html.Div(id="tooltip", role="tooltip"),
            progress,
            *stores,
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
    app.clientside_callback(in_page("command"), Input("command", "data"), prevent_initial_call=True)
    app.clientside_callback(in_page("message"), Input("message", "data"), prevent_initial_call=True)

    @app.callback(Output("dataset-name", "children"), Input("source", "data"), prevent_initial_call=True)
    def name_dataset(data: dict[str, Any]) -> list[html.Span]:
        source = Source(**data)
        explorer = workspace.explorer(source)
        size = f"{counted(explorer.n_rows, 'row')} × {len(explorer.columns)}"
        if left_out := explorer.whole.left_out:
            size += f" · {left_out:,} left out"
        return [html.Span(workspace.datasets.get(source.dataset).name + " ▾"), html.Span(size, className="quiet")]
