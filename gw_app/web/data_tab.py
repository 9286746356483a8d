"""The Data tab: open a sample or a file, and choose its columns."""

from typing import Any

from dash import ALL, Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component
from flask import request

from gw_app.errors import InputError
from gw_app.lab.datasets import LARGEST_UPLOAD
from gw_app.lab.workspace import Source, Workspace
from gw_app.tables.samples import SAMPLES
from gw_app.web.widgets import attributes, button, clicked, command, table

PREVIEW_ROWS, PREVIEW_COLUMNS = 8, 40


def _card(dataset_id: str, title: str, *lines: str) -> html.Button:
    return html.Button(
        [html.Strong(title), *(html.Span(line) for line in lines)], id={"open": dataset_id}, className="card"
    )


def layout() -> list[Component]:
    upload = html.Button(
        [html.Strong("Upload a table"), html.Span("Click, or drop a CSV file anywhere on the page.")],
        className="card upload",
        **attributes(data_do="upload", data_limit=LARGEST_UPLOAD),
    )
    opening = [
        html.H2("Your files"),
        html.Div([upload, html.Div(id="stored-files", className="contents")], className="cards"),
        html.H2("Samples"),
        html.Div([_card(key, s.title, s.about, s.credit) for key, s in SAMPLES.items()], className="cards"),
    ]
    return [html.Div(opening, className="panel scroll"), html.Div(id="current-data", className="panel scroll")]


def register(app: Dash, workspace: Workspace) -> None:
    @app.server.put("/api/upload")
    def upload() -> dict[str, Any]:
        return Source(dataset=workspace.datasets.upload(request.args.get("name", ""), request.stream).id).model_dump()

    @app.callback(Input({"open": ALL}, "n_clicks"), prevent_initial_call=True)
    def open_dataset(_: list[int]) -> None:
        command("open", {"dataset": clicked()["open"]}, tab="explore")

    @app.callback(
        Output("stored-files", "children"),
        Output("current-data", "children"),
        Input("source", "data"),
        prevent_initial_call=True,
    )
    def describe(data: dict[str, Any]) -> tuple[list[html.Button], list[Component]]:
        source = Source(**data)
        explorer = workspace.explorer(source)
        numeric = list(explorer.table.select_dtypes("number").columns)
        preview = explorer.table.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
        return [_card(dataset.id, dataset.name) for dataset in workspace.datasets.stored()], [
            html.H2(workspace.datasets.get(source.dataset).name),
            table(list(preview.columns), preview.astype("str").fillna("").to_numpy().tolist()),
            html.Ul([html.Li(note) for note in explorer.notes]),
            html.H2("Columns in use"),
            dcc.Checklist(numeric, list(explorer.columns), id="columns", inline=True),  # type: ignore[arg-type]
            html.Div(
                button("Use these columns", "Explore the ticked columns", "primary", id="use-columns"),
                className="buttons",
            ),
        ]

    @app.callback(
        Input("use-columns", "n_clicks"), State("columns", "value"), State("source", "data"), prevent_initial_call=True
    )
    def use_columns(_: int, columns: list[str], data: dict[str, Any]) -> None:
        clicked()
        if not columns:
            raise InputError("Tick at least one column.")
        command("open", data | {"columns": columns}, tab="explore")
