"""The page around the tabs: header, covers and messages."""

import json
from typing import Any

from gw_app.state.source import Source
from gw_app.web.shell import exports, guide, log_strip
from gw_app.web.shell.flow import EVERYWHERE, TABS
from gw_app.web.ui.controls import action, button
from gw_app.web.ui.elements import Element, as_dash, div, element


def layout(start: Source, login: bool) -> Any:
    """`start` is what a new browser tab opens on."""
    screens = [
        element("section", _cover(), *tab.layout(), id=f"{name}-tab", class_="screen", aria_label=tab.title)
        for name, tab in TABS.items()
    ]
    progress = div(
        element("span", id="doing"),
        element("progress", id="done", aria_label="Share done"),
        button("Cancel", "Stop this work", data_do="cancel"),
        id="progress",
        role="status",
    )
    motions = {key: {name: rule.motion for name, rule in (tab.edits | EVERYWHERE).items()} for key, tab in TABS.items()}
    return as_dash(
        div(
            _header(login),
            element("main", *screens),
            log_strip.layout(),
            exports.layout(),
            *guide.layout(),
            div(id="toast", role="status"),
            div(id="tooltip", role="tooltip"),
            progress,
            id="app",
            data_start=start.model_dump_json(),
            data_motions=json.dumps(motions),
        )
    )


def _header(login: bool) -> Element:
    name = element("span", id="dataset-title"), element("span", id="dataset-size", class_="quiet")
    return element(
        "header",
        element("h1", "Gaussian Windows"),
        element("button", *name, id="dataset-name", title="Open another data set", class_="dataset", data_tab="start"),
        div(id="within"),
        element("nav", *(element("button", tab.title, data_tab=key) for key, tab in TABS.items())),
        guide.welcome(),
        button("Export", "Rows, figures, the log, a report or a link", aria_controls="export-menu"),
        button("Help", "The tabs, shapes and words, and a tour", aria_controls="help"),
        element("a", "Account", id="account", href="account") if login else None,
        button("◐", "Switch between light and dark", class_="icon", data_do="theme", aria_label="Light or dark"),
    )


def _cover() -> Element:
    """Hides a tab for as long as what it has drawn is not of the present state."""
    again = button("Try again", "Start this work again", data_do="retry")
    reset = action("Reset this tab", "Put this tab's settings back as they began", "reset")
    return div(element("span", role="status"), div(again, reset, class_="buttons"), class_="cover")
