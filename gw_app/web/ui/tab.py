"""What a tab is made of, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Literal

from flask import Flask, request
from pydantic import BaseModel, ValidationError

from gw_app.common.errors import InputError
from gw_app.explorer import Explorer
from gw_app.lab.workspace import Workspace
from gw_app.state.edits import Edits
from gw_app.state.page import Page
from gw_app.state.source import Source
from gw_app.state.view import View, opening_view
from gw_app.web.ui.elements import Element
from gw_app.web.ui.frame import Frame

type Pace = Literal["hurried", "usual", "exact"]  # a table in blocks is exact only when that is asked for


@dataclass(frozen=True)
class Context:
    """One state of the page, and the means to work on it."""

    workspace: Workspace
    page: Page
    pace: Pace = "usual"

    @property
    def view(self) -> View:
        if self.page.view is None:
            raise InputError("Open a data set first.")
        return self.page.view

    @property
    def source(self) -> Source:
        return self.view.source

    @cached_property
    def explorer(self) -> Explorer:
        self.view.verify(explorer := self.workspace.explorer(self.source))
        return explorer

    def opening_view(self, source: Source) -> View:
        return self.workspace.result(source, "opening", lambda: opening_view(source, self.workspace.explorer(source)))


@dataclass(frozen=True)
class Tab:
    title: str
    layout: Callable[[], list[Element]]
    edits: Edits
    frame: Callable[[Context], Frame]
    on_show: Callable[[Context], View] = attrgetter("view")  # what Visit, Log it and Export act on
    routes: Callable[[Flask, Workspace], None] | None = None


def asked_for[Model: BaseModel](model: type[Model]) -> Model:
    """The present request's body. Any other value that fails its check is a bug, and no fault of the request."""
    try:
        return model.model_validate_json(request.get_data())
    except ValidationError as error:
        first = error.errors()[0]
        if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
            raise cause from None
        where = ".".join(map(str, first["loc"])) or "content"
        raise InputError(f"The request's {where} is not valid: {first['msg']}.", "request") from None


def answered[Result](workspace: Workspace, work: Callable[[], Result]) -> Result:
    """The answer to the present request, for work that touches a table. Until it is there, the reply is a 202."""
    return workspace.jobs.answer((request.full_path, request.get_data()), work)
