"""The feature log, along the bottom of the page."""

import time
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component
from flask import request

from gw_app.lab.log import LONGEST_NAME, LONGEST_NOTE, Entry
from gw_app.lab.workspace import Workspace
from gw_app.web.explore.follow import feature_on_show
from gw_app.web.explore.view import View
from gw_app.web.widgets import attributes, button, clicked, command, glyph


def layout(login: bool) -> html.Footer:
    editor = html.Div(
        [
            html.Label(["Name", dcc.Input(id="entry-name", type="text", maxLength=LONGEST_NAME, autoComplete="off")]),
            html.Label(["Note", dcc.Textarea(id="entry-note", maxLength=LONGEST_NOTE)]),
            html.Div(
                [
                    button("Save", "Keep the name and note", "primary", id="entry-save"),
                    button("Cancel", "Leave it as it was", id="entry-cancel"),
                ],
                className="buttons",
            ),
        ],
        id="entry-editor",
        className="popover",
        hidden=True,
        role="dialog",
        **attributes(aria_label="Log entry"),
    )
    stores = [dcc.Store("log-changed"), dcc.Store("entry-edited"), dcc.Store("entries-deleted", data=[])]
    undo = button("Undo delete", "Bring back the entry deleted last", id="log-undo", hidden=True)
    share = button("", "Whether the lab sees your entries for this data set", id="log-share", hidden=not login)
    return html.Footer([html.H2("Feature log"), html.Div(id="log"), undo, share, editor, *stores])


def log_changed() -> None:
    set_props("log-changed", {"data": time.time()})
    command("repaint")


def _card(entry: Entry) -> html.Div:
    def action(name: str) -> dict[str, Any]:
        return {"entry": entry.id, "action": name}

    editor = f", edited by {entry.edited_by}" if entry.edited_by not in ("", entry.author_name) else ""
    byline = f"{entry.author_name}{editor}: " if not entry.mine or editor else ""
    face = [
        html.Strong(f"{glyph(entry.kind)} {entry.name}"),
        html.Span(byline + (entry.note or entry.summary), className="quiet"),
    ]
    return html.Div(
        [
            html.Button(
                face,
                id=action("show"),
                title=f"Return to this view.\n{entry.summary}\n{byline}{entry.note}",
                className="face",
            ),
            button("✎", "Name and annotate", "icon", id=action("edit"), aria_label=f"Edit {entry.name}"),
            button(
                "×", "Delete", "icon", id=action("delete"), aria_label=f"Delete {entry.name}", hidden=not entry.mine
            ),
        ],
        className="entry",
    )


def register(app: Dash, workspace: Workspace) -> None:
    log = workspace.log

    @app.callback(
        Output("log", "children"), Input("source", "data"), Input("log-changed", "data"), prevent_initial_call=True
    )
    def draw(source: dict[str, Any], _: float) -> list[Component]:
        cards: list[Component] = [_card(entry) for entry in log.entries(source["dataset"])]
        return cards or [
            html.Span("Nothing yet. “Log it” keeps a view, and a click brings it back.", className="quiet")
        ]

    @app.callback(
        Output("log-share", "children"),
        Input("source", "data"),
        Input("log-share", "n_clicks"),
        prevent_initial_call=True,
    )
    def share(source: dict[str, Any], _: int | None) -> str:
        if ctx.triggered_id == "log-share":
            log.set_shared(source["dataset"], not log.is_shared(source["dataset"]))
        return "Stop sharing my log" if log.is_shared(source["dataset"]) else "Share my log"

    @app.server.post("/api/log")
    def add() -> dict[str, Any]:
        view = View.model_validate_json(request.data)
        reading = workspace.explorer(view.source).read(view.window())
        kind: str = "view" if reading.kind in ("unresolved", "empty") else reading.kind
        summary, at = reading.sentence, reading.window.center if reading.location is None else reading.location
        if (feature := feature_on_show(workspace, view)) is not None:
            kind, summary, at = (
                feature.kind,
                feature.summary + " Tentative." * (not feature.confirmed),
                feature.location,
            )
        location = dict(zip(reading.columns, at.tolist(), strict=True))
        return {"entry": log.add(view.source.dataset, kind, summary, location, view.model_dump())}

    @app.callback(
        Input({"entry": ALL, "action": ALL}, "n_clicks"), State("entries-deleted", "data"), prevent_initial_call=True
    )
    def act(_: list[int], deleted: list[int]) -> None:
        pressed = clicked()
        entry = log.entry(pressed["entry"])
        if pressed["action"] == "show":
            command("show", entry.view, tab="explore")
        elif pressed["action"] == "edit":
            set_props("entry-edited", {"data": [entry.id, entry.revision]})
            set_props("entry-name", {"value": entry.name})
            set_props("entry-note", {"value": entry.note})
            set_props("entry-editor", {"hidden": False})
        else:
            log.set_deleted(entry.id, True)
            _remember_deleted([*deleted, entry.id])

    @app.callback(Input("log-undo", "n_clicks"), State("entries-deleted", "data"), prevent_initial_call=True)
    def undo_delete(_: int, deleted: list[int]) -> None:
        if deleted:
            log.set_deleted(deleted[-1], False)
        _remember_deleted(deleted[:-1])

    @app.callback(
        Input("entry-save", "n_clicks"),
        Input("entry-name", "n_submit"),
        Input("entry-cancel", "n_clicks"),
        State("entry-edited", "data"),
        State("entry-name", "value"),
        State("entry-note", "value"),
        prevent_initial_call=True,
    )
    def close_editor(*values: Any) -> None:
        (entry_id, revision), name, note = values[3:]
        if clicked() != "entry-cancel":
            if log.describe(entry_id, name or "", note or "", revision):
                set_props(
                    "message",
                    {"data": {"text": "Someone edited this entry meanwhile. Its note now holds both versions."}},
                )
            log_changed()
        set_props("entry-editor", {"hidden": True})


def _remember_deleted(entry_ids: list[int]) -> None:
    set_props("entries-deleted", {"data": entry_ids})
    set_props("log-undo", {"hidden": not entry_ids})
    log_changed()
