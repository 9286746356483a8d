"""The Start tab: recent work, the user's files and the samples."""

import json
import time
from functools import cache
from typing import Any

import numpy as np
from flask import Flask

from gw_app.common.wording import counted, listed
from gw_app.files.samples import SAMPLES
from gw_app.lab.visits import Visit
from gw_app.lab.workspace import Workspace
from gw_app.state.view import View
from gw_app.tables.limits import LARGEST_FILE
from gw_app.web.tabs.start import files as stored_files
from gw_app.web.ui.controls import button, picture_box
from gw_app.web.ui.elements import Element, div, element, quiet
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.pictures import Dots, Picture
from gw_app.web.ui.tab import Context, Tab, asked_for

MOST_RECENT = 5
THUMBNAIL_ROWS = 1500
_SPANS = [("day", 86_400), ("hour", 3600), ("minute", 60)]


def layout() -> list[Element]:
    kinds = "CSV, Excel, Parquet, NumPy, ARFF, FCS, h5ad, FITS, VOTable, ECSV or a project. Click, or drop it anywhere."
    upload = element("strong", "Upload a file"), element("span", kinds)
    own = [
        element("p", "See the shape of data with too many columns to plot.", class_="lead"),
        quiet(
            "Move a soft window through your table. The app says what lies there, how sure that is,"
            " and where to look next."
        ),
        button("Take the one-minute tour", "Find what the pollen data hides", class_="primary", data_do="tour"),
        element("h2", "Your files"),
        element("button", *upload, class_="card upload", data_do="upload", data_limit=LARGEST_FILE),
        div(id="stored-files", class_="stack"),
    ]
    samples = [
        element(
            "button",
            picture_box(f"sample-{key}", "", aria_hidden="true"),
            element("strong", sample.title),
            element("span", sample.about),
            element("span", sample.credit),
            class_="card",
            data_edit="open",
            data_value=json.dumps({"dataset": key}),
        )
        for key, sample in SAMPLES.items()
    ]
    offers = div(id="recent", class_="stack"), element("h2", "Samples"), div(*samples, class_="cards")
    return [div(*own, class_="panel scroll"), div(*offers, class_="panel scroll")]


def frame(on: Context) -> Frame:
    cards = [_card(on.workspace, visit) for visit in on.workspace.visits.latest(MOST_RECENT)]
    return Frame(
        panels={
            "stored-files": stored_files.cards(on.workspace, on.page.start.asking),
            "recent": [element("h2", "Recent work"), div(*cards, class_="cards")] if cards else [],
        },
        pictures={f"sample-{key}": _thumbnail(key) for key in SAMPLES},
    )


def routes(server: Flask, workspace: Workspace) -> None:
    stored_files.routes(server, workspace)

    @server.post("/api/visit")
    def keep() -> dict[str, Any]:
        workspace.visits.keep(asked_for(View))
        return {}

    @server.post("/api/last-visit")
    def last() -> dict[str, Any]:
        visits = workspace.visits.latest(1)
        return {"name": visits[0].dataset.name, "view": visits[0].view.model_dump()} if visits else {}


def _card(workspace: Workspace, visit: Visit) -> Element:
    view, logged = visit.view, workspace.log.entries(visit.dataset.id, 2)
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
        data_edit="show",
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


TAB = Tab("Start", layout, stored_files.EDITS, frame, routes=routes)
