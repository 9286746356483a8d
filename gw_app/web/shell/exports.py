"""The Export menu and what it hands out."""

import json
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import PurePath
from typing import IO, Any, Literal
from urllib.parse import quote

import pandas as pd
from flask import Flask, Response, abort, send_file

from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.files.reading import Options
from gw_app.files.writing import write_like, write_table
from gw_app.lab.accounts import current_user
from gw_app.lab.log import Entry
from gw_app.lab.project import write_project
from gw_app.lab.workspace import Workspace
from gw_app.selections.selection import Selection
from gw_app.state.page import Page
from gw_app.state.source import Source
from gw_app.state.view import View
from gw_app.tables.originals import beside_originals
from gw_app.web.report import report_page
from gw_app.web.shell.flow import ROW_EXPORTS, on_show
from gw_app.web.ui.controls import button
from gw_app.web.ui.elements import Element, dialog, div, element
from gw_app.web.ui.features import finding_on_show
from gw_app.web.ui.tab import Context, answered, asked_for

LOG_FORMAT = 2
SMALL_FILE = 2**24  # bytes; a script reads such a file whole
OF_THE_SELECTION = (
    "picked",
    "view",
    "python",
)  # other exports are of the page's whole table, whatever class is on show


def layout() -> Element:
    def line(label: str, hint: str, name: str, **forms: str) -> Element:
        buttons = (
            button(text, hint, data_do="download", data_value=f"{name}.{form}", aria_label=f"{label} as {text}")
            for form, text in forms.items()
        )
        own = (
            button(
                "",
                "In the file's own format",
                id=f"own-{name}",
                data_do="download",
                data_value=f"{name}.own",
                aria_label=f"{label} in the file's own format",
            )
            if name in ROW_EXPORTS
            else None
        )
        return div(element("span", label, title=hint), *buttons, own)

    tables = {"csv": "CSV", "parquet": "Parquet"}
    picked = "The members of the feature on show, or else the rows in the window or slice"
    strays = "The 1% of rows that lie furthest from all structure, strangest first; at most 100,000"
    return dialog(
        "export-menu",
        "Export",
        line("Picked rows", picked, "picked", **tables),
        line("Stray rows", strays, "strays", **tables),
        line("All rows", "Every row, with its weight and membership", "rows", **tables),
        line("Feature log", "Names, notes and places", "log", csv="CSV", json="JSON"),
        line("Report", "Survey, holes, sections and the log, as one offline page", "report", html="HTML"),
        line("Project", "Data, log and view, for another installation", "project", gwp="file"),
        div(
            element("span", "This view"),
            button("Copy link", "A link that restores it", data_do="copyLink"),
            button("Copy as Python", "Code that repeats its reading", data_do="copyPython"),
        ),
        element("textarea", id="copied", readonly="readOnly", hidden=True, aria_label="What was copied"),
        element("h2", "Figures on this tab"),
        div(id="figure-list", class_="contents"),
    )


class OwnLog(Frozen):
    dataset: str
    form: Literal["csv", "json"]


def register(server: Flask, workspace: Workspace) -> None:
    @server.post("/api/export/<name>")
    def export(name: str) -> Response:
        """The file is named here, so that its name and its content come from one state."""
        on = Context(workspace, asked_for(Page))

        def work() -> tuple[IO[bytes], str]:
            view = on_show(on)
            if view.source.within is not None and not name.startswith(OF_THE_SELECTION):
                view = view.but(source=view.source.but(within=on.source.within), held=None)
            stem = PurePath(" ".join(workspace.datasets.get(view.source.dataset).name.split())).stem
            title = name.replace(".own", f".{workspace.datasets.get(view.source.dataset).own_format.lower()}")
            return _file(workspace, partial(_write, workspace, view, name)), f"{stem} {title}"

        content, title = answered(workspace, work)
        response = send_file(content, "application/octet-stream", as_attachment=True, download_name=title)
        response.headers["GW-Name"] = quote(title)
        return response

    @server.post("/api/own-log")
    def own_log() -> Response:
        asked = asked_for(OwnLog)
        entries = workspace.log.stranded_entries(asked.dataset)
        content = answered(workspace, lambda: _file(workspace, partial(_write_log, workspace, entries, asked.form)))
        return send_file(content, "application/octet-stream")


def _file(workspace: Workspace, write: Callable[[IO[bytes]], object]) -> IO[bytes]:
    """On disk, where a slow download holds no memory. It goes when it is closed."""
    with ExitStack() as unless_written:
        file = unless_written.enter_context(tempfile.TemporaryFile(dir=workspace.datasets.folder))
        write(file)
        file.seek(0)
        unless_written.pop_all()
    return file


def _write(workspace: Workspace, view: View, name: str, target: IO[bytes]) -> None:
    what, _, form = name.partition(".")
    if what in ROW_EXPORTS and form in ("csv", "parquet"):
        write_table(_rows(workspace, view, what), form, target)  # type: ignore[arg-type]
    elif what in ROW_EXPORTS and form == "own":
        source, rows = view.source, _rows(workspace, view, what)
        if (dataset := workspace.datasets.get(source.dataset)).path is None or not dataset.own_format:
            raise InputError("Only FCS, FITS and h5ad files are written in their own format. Choose CSV or Parquet.")
        renamed = workspace.prepared(source).attrs.get("renamed", {})
        write_like(dataset.path, Options(**source.reading), workspace.table(source), rows, renamed, target)
    elif what == "log":
        _write_log(workspace, workspace.log.entries(view.source.dataset), form, target)
    elif what == "report":
        target.write(_report(workspace, view.source).encode())
    elif what == "project":
        write_project(workspace, view.model_dump(mode="json"), target)
    elif what == "view":
        target.write(view.model_dump_json().encode())
    elif what == "python":
        target.write(as_python(workspace, view).encode())
    else:
        abort(404, "There is no such export.")


def _rows(workspace: Workspace, view: View, which: str) -> pd.DataFrame:
    explorer, finding, window = (
        Context(workspace, Page(view=view)).explorer,
        finding_on_show(workspace, view),
        view.window(),
    )
    picked: Selection | None = None
    if which == "picked":
        picked = explorer.selection(window) if finding is None or finding.members is None else finding.members
    rows = explorer.extract(window, None if finding is None else finding.feature, picked, strays=which == "strays")
    return beside_originals(rows, explorer.table.attrs, workspace.original(view.source)) if view.source.recipe else rows


def _write_log(workspace: Workspace, entries: list[Entry], form: str, target: IO[bytes]) -> None:
    def selection(entry: Entry) -> str | None:
        view = View.model_validate(entry.view) if entry.view else None
        finding = None if view is None else finding_on_show(workspace, view)
        if view is None or finding is None or finding.members is None:
            return None
        return (finding.members if view.source.within is None else view.source.within & finding.members).to_json()

    if form == "json":
        whole = [asdict(entry) | {"note": entry.note, "selection": selection(entry)} for entry in entries]
        target.write(json.dumps({"format": LOG_FORMAT, "entries": whole}, indent=1).encode())
        return
    fields = ("name", "kind", "note", "summary", "created")
    records = [
        {name: getattr(entry, name) for name in fields}
        | {f"at {k}": v for k, v in entry.location.items()}
        | {"author": entry.signature, "note authors": "; ".join(note.signature for note in entry.notes)}
        | {"recipe": json.dumps(entry.view["source"].get("recipe", []) if entry.view else [], ensure_ascii=False)}
        for entry in entries
    ]
    last = ["author", "note authors", "recipe"]
    table = pd.DataFrame(records, columns=None if records else [*fields, *last])
    write_table(table[[*table.columns.drop(last), *last]], "csv", target)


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

    usual = Source(dataset=dataset.id).reading
    options = {name: value for name, value in source.reading.items() if value != usual[name]}
    reader = "open_table" if dataset.size > SMALL_FILE or "guesses" in options else "read_table"
    read = call("sample", repr(dataset.id)) if dataset.path is None else call(reader, repr(dataset.name), **options)
    lines = ["import gw_app as gw", "", f"table = {read}"]
    if source.recipe or workspace.first_steps(source):
        lines.append(
            f"table = {call('prepare', 'table', repr([step.model_dump(mode='json') for step in source.recipe]))}"
        )
    columns = list(workspace.explorer(source).columns)
    lines.append(f"explorer = {call('Explorer', 'table', columns=columns, label=source.label, id=source.id)}")
    if source.within is not None:
        lines.append(f"explorer = explorer.within(gw.Selection.from_json({source.within.to_json()!r}))")
    return "\n".join([*lines, f"window = gw.{window!r}", "reading = explorer.read(window)", "print(reading)", ""])
