"""The Export menu and what it hands out."""

import json
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import PurePath
from typing import IO, Any, Literal

import numpy as np
import pandas as pd
from dash import Dash, html
from flask import Response, abort, request, send_file

from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.common.memory import memory_allowed
from gw_app.common.needs import SCORES
from gw_app.estimator.rows import Rows
from gw_app.files.writing import write_table
from gw_app.lab.accounts import current_user
from gw_app.lab.log import Entry
from gw_app.lab.project import write_project
from gw_app.lab.workspace import Source, Workspace
from gw_app.mixture.strays import strangeness
from gw_app.tables.columns import distinct_names
from gw_app.tables.in_use import InUse, Score
from gw_app.tables.labels import rows_of_group
from gw_app.tables.limits import bytes_in
from gw_app.web.report import report_page
from gw_app.web.tabs.explore.follow import feature_of
from gw_app.web.tabs.explore.view import View
from gw_app.web.ui.controls import answered
from gw_app.web.ui.widgets import attributes, button

LOG_FORMAT = 2
SMALL_FILE = 2**24  # bytes; a script reads such a file whole
EXPORT_COPIES = 2  # of the rows: those that are picked, and the writer's
STRAYS = (10, 100_000)  # the fewest and the most listed
MOST_VALUES_FROM_BLOCKS = 3 * 10**7
IN_WINDOW = 0.05  # without a feature, rows with this share of the heaviest weight count as picked


def layout() -> html.Div:
    def line(label: str, hint: str, *offers: tuple[str, str]) -> html.Div:
        buttons = [
            button(text, hint, data_do="download", data_value=name, aria_label=f"{label} as {text}")
            for text, name in offers
        ]
        return html.Div([html.Span(label, title=hint), *buttons])

    lines = [
        line(
            "Picked rows",
            "The members of the feature on show, or else the rows in the window or slice",
            ("CSV", "picked.csv"),
            ("Parquet", "picked.parquet"),
        ),
        line(
            "Stray rows",
            "The 1% of rows that lie furthest from all structure, strangest first; at most 100,000",
            ("CSV", "strays.csv"),
            ("Parquet", "strays.parquet"),
        ),
        line("All rows", "Every row, with its weight and membership", ("CSV", "rows.csv"), ("Parquet", "rows.parquet")),
        line("Feature log", "Names, notes and places", ("CSV", "log.csv"), ("JSON", "log.json")),
        line("Report", "Survey, holes, sections and the log, as one offline page", ("HTML", "report.html")),
        line("Project", "Data, log and view, for another installation", ("file", "project.gwp")),
        html.Div(
            [
                html.Span("This view"),
                button("Copy link", "A link that restores it", data_do="copyLink"),
                button("Copy as Python", "Code that repeats its reading", data_do="copyPython"),
            ]
        ),
        html.Textarea(id="copied", readOnly="readOnly", hidden=True, **attributes(aria_label="What was copied")),
        html.H2("Figures on this tab"),
        html.Div(id="figure-list", className="contents"),
    ]
    return html.Div(
        lines, id="export-menu", className="popover", hidden=True, role="dialog", **attributes(aria_label="Export")
    )


class OwnLog(Frozen):
    dataset: str
    form: Literal["csv", "json"]


def register(app: Dash, workspace: Workspace) -> None:
    @app.server.post("/api/export/<name>")
    def export(name: str) -> Response:
        view = View.model_validate_json(request.data)
        among = (request.args["label"], request.args["group"]) if "label" in request.args else None
        content = answered(workspace, lambda: _file(workspace, partial(_write, workspace, view, name, among)))
        stem = PurePath(" ".join(workspace.datasets.get(view.source.dataset).name.split())).stem
        return send_file(content, "application/octet-stream", as_attachment=True, download_name=f"{stem} {name}")

    @app.server.post("/api/own-log")
    def own_log() -> Response:
        asked = OwnLog.model_validate_json(request.data)
        content = _file(workspace, partial(_write_log, workspace.log.stranded_entries(asked.dataset), asked.form))
        return send_file(content, "application/octet-stream")


def _file(workspace: Workspace, write: Callable[[IO[bytes]], object]) -> IO[bytes]:
    """On disk, where a slow download holds no memory. It goes when it is closed."""
    with ExitStack() as unless_written:
        file = unless_written.enter_context(tempfile.TemporaryFile(dir=workspace.datasets.folder))
        write(file)
        file.seek(0)
        unless_written.pop_all()
    return file


def _write(workspace: Workspace, view: View, name: str, among: tuple[str, str] | None, target: IO[bytes]) -> None:
    what, _, form = name.partition(".")
    if what in ("picked", "strays", "rows") and form in ("csv", "parquet"):
        write_table(_rows(workspace, view, what, among), form, target)  # type: ignore[arg-type]
    elif what == "log":
        _write_log(workspace.log.entries(view.source.dataset), form, target)
    elif what == "report":
        target.write(_report(workspace, view.source).encode())
    elif what == "project":
        write_project(workspace, view.model_dump(mode="json"), target)
    elif what == "python":
        target.write(as_python(workspace, view).encode())
    else:
        abort(404, "There is no such export.")


def _rows(workspace: Workspace, view: View, which: str, among: tuple[str, str] | None) -> pd.DataFrame:
    explorer, feature = workspace.explorer(view.source), feature_of(workspace, view)
    if which == "rows" and explorer.in_blocks:
        raise InputError("This table is too large to download whole. Pick rows, or use weights() in Python.")
    if among:
        explorer.groups(among[0]).code_of(among[1])
    window, membership = view.window(), feature and feature.membership
    scores: dict[str, Score] = {"weight": partial(Rows.weights, window=window)}
    if membership:
        scores["member"] = membership.of_all
    if which == "strays":
        SCORES.state(explorer.rows.n, explorer.rows.p)
        scores["strangeness"] = strangeness(explorer.study)
    least = 0.5 if membership else IN_WINDOW * np.exp(-explorer.sums(window).nearest / 2)
    strays = int(np.clip(explorer.n_rows // 100, *STRAYS))
    row_bytes = bytes_in(explorer.table) / len(explorer.table) + 8 * (2 + len(scores))
    most = int(min(8 * MOST_VALUES_FROM_BLOCKS, memory_allowed() / 8) / row_bytes) if explorer.in_blocks else np.inf

    def state_need(picked: float) -> None:
        size = 16 * len(scores) * len(explorer.table) + EXPORT_COPIES * picked * row_bytes
        SCORES._replace(what="This export").state(explorer.rows.n, explorer.rows.p, size)

    state_need(most if explorer.in_blocks else 0)
    before_copying = None if explorer.in_blocks else state_need  # `scored` may travel to a cluster

    def scored(part: InUse) -> pd.DataFrame:
        table, added = part.table, [part.scores(score) for score in scores.values()]
        number, *names = distinct_names([*table.columns, "row", *scores])[table.shape[1] :]  # its own names stay
        rows = table.assign(**dict(zip(names, added, strict=True)))
        rows.insert(0, number, table.index + 1)
        if before_copying:
            before_copying({"picked": int((added[-1] > least).sum()), "strays": strays, "rows": len(rows)}[which])
        rows = rows[added[-1] > least] if which == "picked" else rows
        return merged([rows_of_group(rows, *among) if among else rows])

    def merged(parts: list[pd.DataFrame]) -> pd.DataFrame:
        rows = pd.concat(parts) if len(parts) > 1 else parts[0]
        if which == "strays":
            return rows.nlargest(strays, rows.columns[-1])
        if len(rows) > most:
            raise InputError(f"That picks over {most:,} rows, too many to download. Narrow the window, or use Python.")
        return rows

    return explorer.whole.fold(scored, merged)


def _write_log(entries: list[Entry], form: str, target: IO[bytes]) -> None:
    if form == "json":
        whole = [asdict(entry) | {"note": entry.note} for entry in entries]
        target.write(json.dumps({"format": LOG_FORMAT, "entries": whole}, indent=1).encode())
        return
    fields = ("name", "kind", "note", "summary", "created")
    records = [
        {name: getattr(entry, name) for name in fields} | {f"at {k}": v for k, v in entry.location.items()}
        for entry in entries
    ]
    write_table(pd.DataFrame(records, columns=None if records else fields), "csv", target)


def _report(workspace: Workspace, source: Source) -> str:
    explorer, name = workspace.explorer(source), workspace.datasets.get(source.dataset).name
    entries = workspace.log.entries(source.dataset)
    key = ("report", current_user.get().id, tuple((entry.id, entry.name, entry.note) for entry in entries))
    return workspace.search(source, key, lambda progress: report_page(explorer, name, entries, progress))


def as_python(workspace: Workspace, view: View) -> str:
    source, window = view.source, view.window()
    dataset = workspace.datasets.get(source.dataset)

    def call(name: str, *arguments: str, **options: Any) -> str:
        given = (f"{key}={value!r}" for key, value in options.items() if value not in (None, {}))
        return f"gw.{name}({', '.join([*arguments, *given])})"

    read = (
        call("sample", repr(dataset.id))
        if dataset.path is None
        else call("open_table" if dataset.size > SMALL_FILE else "read_table", repr(dataset.name), **source.reading)
    )
    lines = ["import gw_app as gw", "", f"table = {read}"]
    if source.recipe:
        lines.append(
            f"table = {call('prepare', 'table', repr([step.model_dump(mode='json') for step in source.recipe]))}"
        )
    columns = list(workspace.explorer(source).columns)
    lines.append(f"explorer = {call('Explorer', 'table', columns=columns, label=source.label, id=source.id)}")
    return "\n".join([*lines, f"window = gw.{window!r}", "reading = explorer.read(window)", "print(reading)", ""])
