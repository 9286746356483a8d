"""A user's files: uploading, listing, sharing and deleting them."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from dash import Dash
from flask import request

from gw_app.errors import InputError
from gw_app.lab.datasets import TRASH_DAYS, Dataset, Datasets
from gw_app.lab.project import is_project, open_project
from gw_app.lab.workspace import Source, Workspace
from gw_app.tables.limits import LARGEST_FILE
from gw_app.web.explore.view import View
from gw_app.web.live import Edit, Element, action, element

VERBS: dict[str, Callable[[Datasets, str], None]] = {
    "share": partial(Datasets.set_shared, shared=True),
    "unshare": partial(Datasets.set_shared, shared=False),
    "delete": partial(Datasets.set_deleted, deleted=True),
    "undelete": partial(Datasets.set_deleted, deleted=False),
    "erase": Datasets.erase,
}


def register(app: Dash, workspace: Workspace) -> None:
    @app.server.put("/api/upload")
    def upload() -> dict[str, Any]:
        request.max_content_length = LARGEST_FILE
        with tempfile.TemporaryDirectory(dir=workspace.datasets.folder) as scratch:
            received = workspace.datasets.receive(request.stream, Path(scratch))
            if is_project(received):
                return {"view": View.model_validate(open_project(workspace, received)).model_dump()}
            source = Source(dataset=workspace.datasets.keep(request.args.get("name", ""), received).id)
        return {"source": source.model_dump()}

    @app.server.post("/api/inspect")
    def inspect() -> dict[str, bool]:
        """`review` asks the page to show the preview first."""
        try:
            return {"usable": True, "review": bool(workspace.opened(Source.model_validate_json(request.data)).notes)}
        except InputError:
            return {"usable": False, "review": True}


def apply(edit: Edit, workspace: Workspace) -> None:
    if edit.name not in VERBS:
        raise InputError(f"There is no control named {edit.name!r}.")
    VERBS[edit.name](workspace.datasets, str(edit.value))


def cards(workspace: Workspace) -> list[Element]:
    def card(found: Dataset) -> Element:
        def offer(text: str, hint: str, verb: str) -> Element:
            return action(text, hint, verb, value=found.id, class_="link", aria_label=f"{text}: {found.name}")

        if found.deleted:
            offers = [
                offer("Undo delete", "Bring it back", "undelete"),
                offer("Erase for good", "Free its space now", "erase"),
            ]
            return element(
                "div", element("s", found.name), element("span", *offers, class_="pair tight"), class_="card tentative"
            )
        sharing = (
            offer("Stop sharing", "Make it private again", "unshare")
            if found.shared
            else offer("Share", "Let the whole lab open it", "share")
        )
        offers = [
            *[sharing] * bool(found.owner),
            offer("Delete", f"It can be brought back for {TRASH_DAYS} days", "delete"),
        ]
        about = (
            element("span", *offers, class_="pair tight")
            if found.mine
            else element("span", f"from {found.owner}", class_="quiet")
        )
        return element(
            "div",
            element(
                "button",
                element("strong", found.name),
                title="Open this file",
                class_="link",
                data_do="openFile",
                data_value=Source(dataset=found.id).model_dump_json(),
            ),
            about,
            class_="card",
        )

    return [card(found) for found in workspace.datasets.listed()]
