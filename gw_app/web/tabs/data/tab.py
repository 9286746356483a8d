"""The Data tab: check how a file was read, prepare it, and choose its columns."""

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.common.wording import counted
from gw_app.files.samples import SAMPLES
from gw_app.files.workbooks import SheetError
from gw_app.state.edits import Edits
from gw_app.state.source import Source
from gw_app.state.view import View
from gw_app.web.tabs.data import draft as drafting
from gw_app.web.tabs.data import reading_panel, recipe_panel, step_form
from gw_app.web.tabs.data.draft import MOST_LISTED_COLUMNS, chosen_columns, draft_of, numeric_columns, roles_in
from gw_app.web.ui.controls import action, control, labelled, menu
from gw_app.web.ui.elements import Element, div, element
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.tab import Context, Tab

# Each is redrawn alone, so that a control is not replaced under the mouse when another part changes.
PANELS = ("title", "reading", "switches", "preview", "notes", "recipe", "cards", "columns", "roles")


def on_show(on: Context) -> View:
    """The table in the preview."""
    draft = draft_of(on)
    return on.view if on.page.view is not None and draft == on.source else on.opening_view(draft)


def layout() -> list[Element]:
    return [div(*(div(id=f"data-{part}", class_="stack") for part in PANELS), class_="panel scroll")]


def frame(on: Context) -> Frame:
    """As much as can be shown: a file that cannot be read yet still offers its reading options."""
    workspace, draft = on.workspace, draft_of(on)
    drawn = Frame(panels={f"data-{part}": [] for part in PANELS}, controls=reading_panel.values(draft))
    raw = table = explorer = None
    try:
        raw = workspace.table(draft)
        table = workspace.prepared(draft)
        explorer = workspace.explorer(draft)
        size = f"{counted(explorer.n_rows, 'row')} × {counted(len(explorer.columns), 'column')} in use"
        state, found = element("span", size, class_="quiet"), raw.attrs.get("read with", {})
    except InputError as error:
        state = element("span", str(error), class_="problem", role="alert")
        found = raw.attrs.get("read with", {}) if raw is not None else reading_panel.UNREAD
        if isinstance(error, SheetError):
            found = found | {"sheets": error.sheets, "separator": None}
    name = element("h3", workspace.datasets.get(draft.dataset).name)
    drawn.panels["data-title"] = [div(name, state, *_buttons(on, draft, explorer is not None), class_="heading")]
    if draft.dataset not in SAMPLES:
        drawn.panels["data-reading"] = reading_panel.options(found)
    if raw is not None:
        drawn.panels["data-switches"] = reading_panel.switches(raw, table, draft)
        recipe_panel.draw(drawn, step_form.Form(on))
    if table is not None:
        notes = table.attrs.get("notes", []) if explorer is None else explorer.notes
        drawn.panels["data-preview"] = [reading_panel.preview(table)]
        drawn.panels["data-notes"] = [element("ul", *(element("li", note) for note in notes))] if notes else []
        drawn.panels["data-columns"] = _column_choices(table)
        drawn.panels["data-roles"] = _label_and_id(
            table, explorer.default_label if explorer and not draft.label else ""
        )
        chosen, roles = chosen_columns(workspace, draft), list(roles_in(workspace, draft).values())
        drawn.controls |= {("use", j): name in chosen for j, name in enumerate(numeric_columns(table))}
        drawn.controls |= {("role", j): role for j, role in enumerate(roles[: reading_panel.PREVIEW_COLUMNS])}
    return drawn


def _buttons(on: Context, draft: Source, usable: bool) -> list[Element]:
    buttons = []
    if on.page.data.earlier:
        buttons.append(action("Undo", "Take back the last change", "undo-draft", aria_label="Undo the last change"))
    if draft != drafting.saved_draft(on):
        buttons.append(action("Discard changes", "Return to the table as Explore has it", "discard", data_once=""))
    if usable:
        buttons.append(action("Explore this", "Use the table as it is set up here", "explore", class_="primary"))
    return [div(*buttons, class_="buttons close")]


def _column_choices(table: pd.DataFrame) -> list[Element]:
    names = numeric_columns(table)
    boxes = (element("label", control("checkbox", "use", j, name), name) for j, name in enumerate(names))
    every = [
        action("the usual", "Every usable measurement", "use-all", value=True, class_="link"),
        action("none", "Start with no column", "use-all", value=False, class_="link"),
    ]
    return [
        div(element("h2", "Columns in use"), *every, class_="pair tight"),
        div(*boxes, id="columns", class_="buttons"),
    ]


def _label_and_id(table: pd.DataFrame, likely_label: str) -> list[Element]:
    names = [(name, name) for name in table.columns[:MOST_LISTED_COLUMNS]]
    labels = [("", f"{likely_label} (found)" if likely_label else "none"), *names]
    label = labelled("label", "The column of groups", menu("label", 0, "label column", labels))
    identifier = labelled("id", "The column that names rows", menu("id", 0, "id column", [("", "none"), *names]))
    return [div(label, identifier, class_="pair")]


TAB = Tab("Data", layout, Edits(drafting.EDITS | step_form.EDITS), frame, on_show)
