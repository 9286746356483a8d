"""A user's files: uploading, listing, sharing and deleting them."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from dash import Dash
from flask import request

from gw_app.common.errors import InputError
from gw_app.common.wording import counted
from gw_app.lab.datasets import TRASH_DAYS, Dataset
from gw_app.lab.log import StrandedLog
from gw_app.lab.project import is_project, open_project
from gw_app.lab.workspace import Source, Workspace
from gw_app.tables.limits import LARGEST_FILE
from gw_app.web.tabs.explore.view import View
from gw_app.web.ui.controls import Edit, Element, action, answered, element

VERBS: dict[str, Callable[[Workspace, str], None]] = {
    "share": lambda workspace, dataset: workspace.datasets.set_shared(dataset, True),
    "unshare": lambda workspace, dataset: workspace.datasets.set_shared(dataset, False),
    "delete": lambda workspace, dataset: workspace.datasets.set_deleted(dataset, True),
    "undelete": lambda workspace, dataset: workspace.datasets.set_deleted(dataset, False),
    "erase": lambda workspace, dataset: workspace.datasets.erase(dataset),
    "forget": lambda workspace, dataset: workspace.log.delete_stranded(dataset),
}
SURE = 1  # an edit's index, once its question has been answered


class Question(NamedTuple):
    """Asked in a file's card, before a change that cannot be undone or that reaches others."""

    edit: Edit
    text: str
    answer: str


def register(app: Dash, workspace: Workspace) -> None:
    @app.server.put("/api/upload")
    def upload() -> dict[str, Any]:
        request.max_content_length = LARGEST_FILE
        with tempfile.TemporaryDirectory(dir=workspace.datasets.folder) as scratch:
            received = workspace.datasets.receive(request.stream, Path(scratch))
            if is_project(received):
                view = workspace.budget.run(lambda: open_project(workspace, received))
                return {"view": View.model_validate(view).model_dump()}
            dataset = workspace.datasets.keep(request.args.get("name", ""), received)
        workspace.log.adopt(dataset)
        return {"source": Source(dataset=dataset.id).model_dump()}

    @app.server.post("/api/inspect")
    def inspect() -> dict[str, bool]:
        """`review` asks the page to show the preview first."""
        source = Source.model_validate_json(request.data)

        def look() -> dict[str, bool]:
            try:
                return {"usable": True, "review": bool(workspace.explorer(source).notes)}
            except InputError:
                return {"usable": False, "review": True}

        return answered(workspace, look)


def apply(edit: Edit, workspace: Workspace) -> Question | None:
    """Makes the change, unless it returns a question."""
    if edit.name == "keep":
        return None
    if edit.name not in VERBS:
        raise InputError(f"There is no control named {edit.name!r}.")
    if edit.index != SURE and (question := _question(edit, workspace)):
        return question
    VERBS[edit.name](workspace, str(edit.value))
    return None


def _question(edit: Edit, workspace: Workspace) -> Question | None:
    others = workspace.log.colleagues_on(str(edit.value))
    warning = (
        f"{counted(others, 'colleague')} logged work on this file. They keep their words, but lose the data."
        if others
        else ""
    )
    if edit.name == "erase":
        return Question(edit, f"The data cannot be brought back. Your log is kept. {warning}".strip(), "Yes, erase it")
    if edit.name == "forget":
        return Question(edit, "What you wrote here will be gone.", "Yes, delete them")
    shared = any(found.id == edit.value and found.shared for found in workspace.datasets.listed())
    if edit.name in ("delete", "unshare") and warning and shared:
        return Question(edit, warning, "Yes, delete it" if edit.name == "delete" else "Yes, stop sharing")
    return None


def cards(workspace: Workspace, question: Question | None) -> list[Element]:
    def card(dataset: str, title: Element, below: list[Element], faded: bool) -> Element:
        if question is not None and question.edit.value == dataset:
            yes = action(question.answer, "Go ahead", question.edit.name, SURE, dataset, class_="link", data_once="")
            no = action("No, keep it", "Leave it as it is", "keep", class_="link", data_once="")
            below = [element("p", question.text, class_="problem", role="alert"), _line(yes, no)]
        return element("div", title, *below, class_="card tentative" if faded else "card")

    return [
        *(card(found.id, _title(found), [_offers(found)], found.deleted) for found in workspace.datasets.listed()),
        *(card(log.dataset, element("strong", log.name), _rescue(log), True) for log in workspace.log.stranded()),
    ]


def _line(*buttons: Element) -> Element:
    return element("span", *buttons, class_="pair tight")


def _offer(text: str, hint: str, verb: str, dataset: str, name: str) -> Element:
    return action(text, hint, verb, value=dataset, class_="link", aria_label=f"{text}: {name}", data_once="")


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
