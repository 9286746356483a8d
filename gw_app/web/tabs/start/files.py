"""A user's files: uploading, listing, sharing and deleting them."""

import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from flask import Flask, request

from gw_app.common.errors import InputError
from gw_app.common.wording import counted
from gw_app.lab.datasets import TRASH_DAYS, Dataset
from gw_app.lab.log import StrandedLog
from gw_app.lab.project import is_project, open_project
from gw_app.lab.workspace import Workspace
from gw_app.state.edits import Edits
from gw_app.state.page import FileVerb, StartState
from gw_app.state.source import Source
from gw_app.tables.limits import LARGEST_FILE
from gw_app.web.ui.controls import action
from gw_app.web.ui.elements import Element, div, element
from gw_app.web.ui.tab import Context, answered, asked_for

VERBS: dict[FileVerb, Callable[[Workspace, str], None]] = {
    "share": lambda workspace, dataset: workspace.datasets.set_shared(dataset, True),
    "unshare": lambda workspace, dataset: workspace.datasets.set_shared(dataset, False),
    "delete": lambda workspace, dataset: workspace.datasets.set_deleted(dataset, True),
    "undelete": lambda workspace, dataset: workspace.datasets.set_deleted(dataset, False),
    "erase": lambda workspace, dataset: workspace.datasets.erase(dataset),
    "forget": lambda workspace, dataset: workspace.log.delete_stranded(dataset),
}
EDITS = Edits()


class Question(NamedTuple):
    """Asked in a file's card, before a change that cannot be undone or that reaches others."""

    text: str
    answer: str


@EDITS.add()
def file(on: Context, value: tuple[FileVerb, str]) -> StartState:
    """Makes the change, unless it calls for a question."""
    return StartState(asking=value) if _question(on.workspace, *value) else confirm(on, value)


@EDITS.add()
def confirm(on: Context, value: tuple[FileVerb, str] | None) -> StartState:
    if value is not None:
        VERBS[value[0]](on.workspace, value[1])
    return StartState()


def routes(server: Flask, workspace: Workspace) -> None:
    @server.put("/api/upload")
    def upload() -> dict[str, Any]:
        request.max_content_length = LARGEST_FILE
        with tempfile.TemporaryDirectory(dir=workspace.datasets.folder) as scratch:
            received = workspace.datasets.receive(request.stream, Path(scratch))
            if is_project(received):
                view = workspace.budget.run(lambda: open_project(workspace, received))
                return {"view": view}
            dataset = workspace.datasets.keep(request.args.get("name", ""), received)
        workspace.log.adopt(dataset)
        return {"source": Source(dataset=dataset.id).model_dump()}

    @server.post("/api/inspect")
    def inspect() -> dict[str, Any]:
        """How to open a file: where the user left it, or else afresh. `review` asks for the preview first."""
        dataset = asked_for(Source).dataset
        last = workspace.visits.last_view(dataset)

        def look() -> dict[str, Any]:
            source = Source(dataset=dataset) if last is None else last.source
            try:
                source = workspace.afresh(dataset) if last is None else source
                explorer = workspace.explorer(source)
            except InputError:
                return {"review": source.model_dump()}
            with suppress(InputError):  # the file may have changed since
                if last is not None:
                    last.verify(explorer)
                    return {"journey": {"name": "show", "value": last.model_dump()}}
            journey = {"name": "open", "value": source.model_dump()}
            return {"journey": journey, "review": source.model_dump() if explorer.notes or source.recipe else None}

        return answered(workspace, look)


def _question(workspace: Workspace, verb: FileVerb, dataset: str) -> Question | None:
    others = workspace.log.colleagues_on(dataset)
    warning = (
        f"{counted(others, 'colleague')} logged work on this file. They keep their words, but lose the data."
        if others
        else ""
    )
    if verb == "erase":
        return Question(f"The data cannot be brought back. Your log is kept. {warning}".strip(), "Yes, erase it")
    if verb == "forget":
        return Question("What you wrote here will be gone.", "Yes, delete them")
    shared = any(found.id == dataset and found.shared for found in workspace.datasets.listed())
    if verb in ("delete", "unshare") and warning and shared:
        return Question(warning, "Yes, delete it" if verb == "delete" else "Yes, stop sharing")
    return None


def cards(workspace: Workspace, asking: tuple[FileVerb, str] | None) -> list[Element]:
    def card(dataset: str, title: Element, below: list[Element], faded: bool) -> Element:
        if asking is not None and asking[1] == dataset and (question := _question(workspace, *asking)):
            yes = action(question.answer, "Go ahead", "confirm", value=asking, class_="link", data_once="")
            no = action("No, keep it", "Leave it as it is", "confirm", class_="link", data_once="")
            below = [element("p", question.text, class_="problem", role="alert"), _line(yes, no)]
        return div(title, *below, class_="card tentative" if faded else "card")

    return [
        *(card(found.id, _title(found), [_offers(found)], found.deleted) for found in workspace.datasets.listed()),
        *(card(log.dataset, element("strong", log.name), _rescue(log), True) for log in workspace.log.stranded()),
    ]


def _line(*buttons: Element) -> Element:
    return element("span", *buttons, class_="pair tight")


def _offer(text: str, hint: str, verb: str, dataset: str, name: str) -> Element:
    return action(text, hint, "file", value=(verb, dataset), class_="link", aria_label=f"{text}: {name}", data_once="")


def _title(found: Dataset) -> Element:
    if found.deleted:
        return element("s", found.name)
    source = Source(dataset=found.id).model_dump_json()
    name = element("strong", found.name)
    return element("button", name, title="Open this file", class_="link", data_do="openFile", data_value=source)


def _offers(found: Dataset) -> Element:
    if not found.mine:
        return element("span", f"from {found.owner}", class_="quiet")
    if found.deleted:
        offers = [("Undo delete", "Bring it back", "undelete"), ("Erase for good", "Free its space now", "erase")]
    else:
        offers = [("Delete", f"It can be brought back for {TRASH_DAYS} days", "delete")]
        if found.shared:
            offers.insert(0, ("Stop sharing", "Make it private again", "unshare"))
        elif found.owner:
            offers.insert(0, ("Share", "Let the whole lab open it", "share"))
    return _line(*(_offer(*offer, found.id, found.name) for offer in offers))


def _rescue(log: StrandedLog) -> list[Element]:
    downloads = [
        element(
            "button",
            form.upper(),
            title="Download your entries and their notes",
            aria_label=f"Log of {log.name} as {form.upper()}",
            class_="link",
            data_do="downloadLog",
            data_value=json.dumps({"dataset": log.dataset, "form": form, "name": log.name}),
        )
        for form in ("csv", "json")
    ]
    kept = ["1 entry" if log.entries == 1 else f"{log.entries:,} entries"] if log.entries else []
    if log.notes:
        kept.append(f"{counted(log.notes, 'note')} on colleagues' entries")
    about = f"This is gone or no longer shared. Your words are kept: {' and '.join(kept)}."
    if log.returns:
        about += " Upload the same file to get back to work on it."
    forget = _offer("Delete the log", "Delete your entries on this file", "forget", log.dataset, log.name)
    return [element("p", about, class_="quiet"), _line(*downloads, forget)]
