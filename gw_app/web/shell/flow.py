"""The one flow of state: the page sends its state and its edits, and gets the new state with that state's frame."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from flask import Flask, Response, request

from gw_app.common.errors import InputError
from gw_app.common.wording import counted
from gw_app.explorer import Explorer
from gw_app.lab.workspace import Workspace
from gw_app.state.edits import Edit, Edits
from gw_app.state.page import Page, Part, TabName
from gw_app.state.source import Source
from gw_app.state.view import View
from gw_app.web.tabs.compare import tab as compare
from gw_app.web.tabs.data import tab as data
from gw_app.web.tabs.explore import tab as explore
from gw_app.web.tabs.explore.window_panel import column_controls
from gw_app.web.tabs.holes import tab as holes
from gw_app.web.tabs.sections import tab as sections
from gw_app.web.tabs.start import tab as start
from gw_app.web.tabs.survey import tab as survey
from gw_app.web.ui.controls import action
from gw_app.web.ui.elements import element
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.tab import Context, Pace, Tab, answered, asked_for

TABS: dict[TabName, Tab] = {
    "start": start.TAB,
    "explore": explore.TAB,
    "survey": survey.TAB,
    "holes": holes.TAB,
    "sections": sections.TAB,
    "compare": compare.TAB,
    "data": data.TAB,
}
ROW_EXPORTS = ("picked", "strays", "rows")
EVERYWHERE = Edits()  # any tab may send these


class FrameRequest(Page):
    edits: tuple[Edit, ...] = ()
    pace: Pace = "usual"
    estimated: bool = False  # the edits were made on an estimate
    draw: bool = True  # false for edits of a tab that is no longer on show
    built_for: Source | None = None  # the table whose header and sliders the page has


@dataclass(frozen=True)
class _OnEstimate(Context):
    """An edit made on an estimate moves the window by what the user saw."""

    @cached_property
    def explorer(self) -> Explorer:
        return (whole := super().explorer).thinned or whole


def on_show(context: Context) -> View:
    """The view that stands for whatever the page's tab is showing."""
    return TABS[context.page.tab].on_show(context)


@EVERYWHERE.add("journey")
def open_(on: Context, value: Source) -> View:
    """A fresh look, which leaves recent work on that data set as it was."""
    view = on.opening_view(value)
    if on.page.view is not None:  # the view that a page starts on is nobody's work
        on.workspace.visits.keep(view, replace=False)
    return view


@EVERYWHERE.add("journey")
def show(on: Context, value: View) -> View:
    return value


@EVERYWHERE.add("journey")
def visit(on: Context) -> View:
    return on_show(on)


@EVERYWHERE.add("journey")
def widen(on: Context) -> View:
    """From some of the rows to all, with the same window."""
    return on.view.but(source=on.source.but(within=None), held=None, finding=None, check=None)


@EVERYWHERE.add()
def reset(on: Context) -> Part | None:
    return None if on.page.tab == "explore" else getattr(Page(), on.page.tab)


def register(server: Flask, workspace: Workspace) -> None:
    @server.post("/api/frame")
    def frame() -> Response:
        asked = asked_for(FrameRequest)
        return answered(workspace, lambda: _respond(workspace, asked))

    @server.post("/api/cancel")
    def cancel() -> dict[str, str]:
        workspace.jobs.cancel(str(request.get_json().get("job")))
        return {}

    for tab in TABS.values():
        if tab.routes is not None:
            tab.routes(server, workspace)


def _respond(workspace: Workspace, asked: FrameRequest) -> Response:
    """The new state and its frame reach the page together, or neither does."""
    page = Page.model_construct(**{name: getattr(asked, name) for name in Page.model_fields})
    for edit in asked.edits:
        theirs = page.model_copy(update={"tab": edit.tab or page.tab})
        edits = EVERYWHERE if edit.name in EVERYWHERE else TABS[theirs.tab].edits
        estimated = asked.estimated and edit.name in explore.ON_ESTIMATES
        if (part := edits.apply(edit, (_OnEstimate if estimated else Context)(workspace, theirs))) is not None:
            page = page.with_part(part)
    if not asked.draw:
        return Frame().response(page)
    context = Context(workspace, page, asked.pace)
    frame = TABS[page.tab].frame(context)
    if page.view is not None and page.view.source != asked.built_for:
        _add_what_goes_with_the_table(frame, context)
    return frame.response(page)


def _add_what_goes_with_the_table(frame: Frame, on: Context) -> None:
    """Only Explore opens the table for this. Start and Data must work while it cannot be opened."""
    within, frame.panels["within"], frame.text["dataset-size"] = on.source.within, [], ""
    with suppress(InputError):
        dataset = on.workspace.datasets.get(on.source.dataset)
        frame.text["dataset-title"] = f"{dataset.name} ▾"
        frame.text |= {f"own-{name}": dataset.own_format for name in ROW_EXPORTS}
    if within is not None:
        leave = action("×", "Return to all rows", "widen", class_="icon", aria_label="Return to all rows")
        frame.panels["within"] = [element("span", f"› {within}", title=f"Only the rows where {within}"), leave]
    if on.page.tab == "explore":
        explorer = on.explorer
        size = f"{counted(explorer.n_rows, 'row')} × {len(explorer.columns)}"
        frame.text["dataset-size"] = f"{size} · {explorer.left_out:,} left out" if explorer.left_out else size
        frame.panels["column-controls"] = column_controls(explorer.rows)
