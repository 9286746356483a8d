"""The Start tab: recent work, the user's files and the samples."""

import time
from functools import cache
from typing import Any

import numpy as np
from dash import Dash, html
from dash.development.base_component import Component
from flask import request

from gw_app.common.frozen import Frozen
from gw_app.common.wording import counted, listed
from gw_app.files.samples import SAMPLES
from gw_app.lab.visits import Visit
from gw_app.lab.workspace import Source, Workspace
from gw_app.tables.limits import LARGEST_FILE
from gw_app.web.tabs.explore.view import View
from gw_app.web.tabs.start import files as stored_files
from gw_app.web.ui.controls import Edit, Element, element, live_route
from gw_app.web.ui.pictures import Dots, Picture
from gw_app.web.ui.widgets import attributes, button, canvas

MOST_RECENT = 5
THUMBNAIL_ROWS = 1500
_SPANS = [("day", 86_400), ("hour", 3600), ("minute", 60)]


class StartState(Frozen):
    edits: list[Edit] = []  # noqa: RUF012


def layout() -> list[Component]:
    kinds = "CSV, Excel, Parquet, NumPy, ARFF, FCS, FITS, VOTable, ECSV or a project. Click, or drop it anywhere."
    own = [
        html.P("See the shape of data with too many columns to plot.", className="lead"),
        html.P(
            "Move a soft window through your table. The app says what lies there, how sure that is,"
            " and where to look next.",
            className="quiet",
        ),
        button("Take the one-minute tour", "Find what the pollen data hides", "primary", data_do="tour"),
        html.H2("Your files"),
        html.Button(
            [html.Strong("Upload a file"), html.Span(kinds)],
            className="card upload",
            **attributes(data_do="upload", data_limit=LARGEST_FILE),
        ),
        html.Div(id="stored-files", className="stack"),
    ]
    samples = [
        html.Button(
            [
                canvas(f"sample-{key}", "", aria_hidden="true"),
                html.Strong(sample.title),
                html.Span(sample.about),
                html.Span(sample.credit),
            ],
            className="card",
            **attributes(data_do="open", data_value=Source(dataset=key).model_dump_json()),
        )
        for key, sample in SAMPLES.items()
    ]
    offers = [html.Div(id="recent", className="stack"), html.H2("Samples"), html.Div(samples, className="cards")]
    return [html.Div(own, className="panel scroll"), html.Div(offers, className="panel scroll")]


def register(app: Dash, workspace: Workspace) -> None:
    stored_files.register(app, workspace)

    @live_route(app, workspace, "start", StartState)
    def frame(_: Source, state: StartState) -> dict[str, Any]:
        questions = [stored_files.apply(edit, workspace) for edit in state.edits]
        cards = [_card(workspace, visit) for visit in workspace.visits.latest(MOST_RECENT)]
        return {
            "panels": {
                "stored-files": stored_files.cards(workspace, questions[-1] if questions else None),
                "recent": [element("h2", "Recent work"), element("div", *cards, class_="cards")] * bool(cards),
            },
            "pictures": {f"sample-{key}": _thumbnail(key) for key in SAMPLES},
        }

    @app.server.post("/api/visit")
    def keep() -> dict[str, Any]:
        view = View.model_validate_json(request.data)
        only_opened = "untouched" in request.args and view.source == Source(dataset=view.source.dataset)
        workspace.visits.keep(view.source.dataset, view.model_dump(mode="json"), replace=not only_opened)
        return {}

    @app.server.post("/api/last-visit")
    def last() -> dict[str, Any]:
        return next(({"name": visit.dataset.name, "view": visit.view} for visit in workspace.visits.latest(1)), {})


def _card(workspace: Workspace, visit: Visit) -> Element:
    view, logged = View.model_validate(visit.view), workspace.log.entries(visit.dataset.id, 2)
    names = [entry.name for entry in logged]
    if more := workspace.log.count(visit.dataset.id) - len(logged):
        names.append(f"{more:,} more")
    age = time.time() - visit.time
    when = next((f"{counted(age // length, unit)} ago" for unit, length in _SPANS if age >= length), "Just now")
    title = element(
        "button",
        visit.dataset.name,
        class_="spread",
        title="Return to where you left off",
        aria_label=f"Continue with {visit.dataset.name}",
        data_do="visit",
        data_value=view.model_dump_json(),
    )
    return element(
        "div",
        title,
        element("span", f"Logged: {listed(names)}" if logged else "Nothing logged"),
        element("span", " · ".join([when, *map(str, view.source.recipe[-1:])])),
        class_="card",
    )


@cache
def _thumbnail(key: str) -> Picture:
    sample = SAMPLES[key]
    points = sample.load()[list(sample.pictured)].dropna()
    values = np.column_stack([points[name].to_numpy().astype(float) for name in points])[
        :: 1 + len(points) // THUMBNAIL_ROWS
    ]
    low, high = np.quantile(values, [0.002, 0.998], axis=0)
    return Picture(dots=Dots(0.06 + 0.88 * (values - low) / (high - low), np.full(len(values), 0.55), np.arange(0)))
