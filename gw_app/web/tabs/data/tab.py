"""The Data tab: check how a file was read, prepare it, and choose its columns."""

from contextlib import suppress
from typing import Any, Literal

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.common.wording import counted
from gw_app.files.samples import SAMPLES
from gw_app.lab.workspace import Workspace
from gw_app.state.edits import Edits
from gw_app.state.page import DataState, StepForm
from gw_app.state.source import Source
from gw_app.state.view import View
from gw_app.tables.steps import Step
from gw_app.web.tabs.data import recipe_form
from gw_app.web.ui.controls import action, control, labelled, menu, rows_table
from gw_app.web.ui.elements import Element, div, element
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.tab import Context, Tab

PREVIEW_ROWS, PREVIEW_COLUMNS = 8, 60
MOST_LISTED_COLUMNS = 400
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces", "\x1f": "none"}


EDITS = Edits()
EDITS.add_fields(
    StepForm,
    lambda on, changes: on.page.data.but(form=on.page.data.form.but(**changes), problem=""),
    *StepForm.model_fields,
)


def _draft(on: Context) -> Source:
    """What is being prepared: by default the table in Explore, or a sample if that is out of reach."""
    draft = on.page.data.draft or (None if on.page.view is None else on.source.but(within=None))
    with suppress(InputError):
        if draft is not None and on.workspace.datasets.get(draft.dataset):
            return draft
    return Source(dataset=next(iter(SAMPLES)))


def _redrafted(on: Context, **changes: Any) -> DataState:
    return on.page.data.but(draft=_draft(on).but(**changes), problem="")


def _reread(on: Context, **option: Any) -> DataState:
    chosen = {name: None if value == "" else value for name, value in option.items()}
    return _redrafted(on, **chosen, columns=None, label=None, id=None)


@EDITS.add()
def draft(on: Context, value: Source) -> DataState:
    return DataState(draft=value)


@EDITS.add()
def sheet(on: Context, value: str) -> DataState:
    return _reread(on, sheet=value)


@EDITS.add()
def separator(on: Context, value: str) -> DataState:
    return _reread(on, separator=value)


@EDITS.add()
def decimal(on: Context, value: Literal["", ".", ","]) -> DataState:
    return _reread(on, decimal=value)


@EDITS.add()
def header(on: Context, value: int | Literal[""]) -> DataState:
    return _reread(on, header=value)


@EDITS.add()
def code(on: Context, value: tuple[str, bool]) -> DataState:
    return _redrafted(on, missing_codes=tuple(dict([*_draft(on).missing_codes, value]).items()))


def _with_role(on: Context, role: str, name: str) -> DataState:
    columns = _draft(on).columns
    return _redrafted(on, **{role: name or None}, columns=columns and tuple(c for c in columns if c != name))


@EDITS.add()
def label(on: Context, value: str) -> DataState:
    return _with_role(on, "label", value)


@EDITS.add()
def id_(on: Context, value: str) -> DataState:
    return _with_role(on, "id", value)


@EDITS.add()
def use(on: Context, index: int, value: bool) -> DataState:
    numeric, chosen = _numeric(on.workspace.prepared(_draft(on))), _chosen(on.workspace, _draft(on))
    return _redrafted(on, columns=[name for j, name in enumerate(numeric) if (value if j == index else name in chosen)])


@EDITS.add()
def use_all(on: Context, value: bool) -> DataState:
    return _redrafted(on, columns=None if value else ())


@EDITS.add()
def recipe(on: Context, value: tuple[Step, ...]) -> DataState:
    return _redrafted(on, recipe=value, columns=None)


@EDITS.add()
def add_step(on: Context) -> DataState:
    """A step that fails stays in its boxes, with the reason beside it."""
    workspace, state, draft = on.workspace, on.page.data, _draft(on)
    try:
        before = workspace.prepared(draft)
        longer = draft.but(recipe=(*draft.recipe, recipe_form.step(state.form, before, _chosen(workspace, draft))))
        after = _numeric(workspace.prepared(longer))
    except InputError as error:
        return state.but(problem=str(error))
    kept = draft.columns and [name for name in after if name in draft.columns or name not in before.columns]
    return DataState(draft=longer.but(columns=kept), form=state.form.but(expression="", name=""))


@EDITS.add("journey")
def explore(on: Context) -> View:
    """Recent work on this data set gives way only to another way of preparing it."""
    view = on.opening_view(draft := _draft(on))
    last = on.workspace.visits.last_view(draft.dataset)
    on.workspace.visits.keep(view, replace=last is None or last.source != draft)
    return view


def on_show(on: Context) -> View:
    """The table in the preview."""
    draft = _draft(on)
    return on.view if on.page.view is not None and draft == on.source else on.opening_view(draft)


def layout() -> list[Element]:
    parts = (div(id=f"data-{part}", class_="stack") for part in ("title", "reading", "preview", "recipe", "columns"))
    return [div(*parts, class_="panel scroll")]


def _numeric(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes("number").columns)[:MOST_LISTED_COLUMNS]


def _chosen(workspace: Workspace, draft: Source) -> list[str]:
    try:
        return list(draft.columns if draft.columns is not None else workspace.explorer(draft).rows.names)
    except InputError:
        return []


def frame(on: Context) -> Frame:
    """As much as can be shown: a file that cannot be read yet still offers its reading options."""
    workspace, draft, form, problem = on.workspace, _draft(on), on.page.data.form, on.page.data.problem
    raw = table = None
    guess = ""
    try:
        raw = workspace.table(draft)
        table = workspace.prepared(draft)
        explorer = workspace.explorer(draft)
        guess = "" if draft.label else explorer.default_label
        notes, state = (
            explorer.notes,
            element(
                "span",
                f"{counted(explorer.n_rows, 'row')} × {counted(len(explorer.columns), 'column')} in use",
                class_="quiet",
            ),
        )
        go = [action("Explore this", "Use the table as it is set up here", "explore", class_="primary close")]
    except InputError as error:
        notes, state, go = (
            [] if table is None else table.attrs["notes"],
            element("span", str(error), class_="problem", role="alert"),
            [],
        )
    chosen, numeric = _chosen(workspace, draft), [] if table is None else _numeric(table)
    controls = {
        (name, 0): "" if (value := getattr(draft, name)) is None else value
        for name in ("sheet", "separator", "decimal", "header", "label", "id")
    }
    steps = recipe_form.panel(draft.recipe, form, table)
    return Frame(
        panels={
            "data-title": [
                div(element("h3", workspace.datasets.get(draft.dataset).name), state, *go, class_="heading")
            ],
            "data-reading": _reading_options(raw, draft),
            "data-preview": []
            if table is None
            else [_preview(table), element("ul", *(element("li", note) for note in notes))],
            "data-recipe": [*steps, element("p", problem, class_="problem", role="alert")] if problem else steps,
            "data-columns": [] if table is None else _column_choices(table, guess),
        },
        controls=controls
        | {("use", j): name in chosen for j, name in enumerate(numeric)}
        | recipe_form.controls(form, table),
    )


def _reading_options(raw: pd.DataFrame | None, draft: Source) -> list[Element]:
    found = {} if raw is None else raw.attrs.get("read with")
    parts = []
    if found is not None and draft.dataset not in SAMPLES:

        def option(name: str, label: str, hint: str, choices: dict[Any, str]) -> Element:
            guess = choices.get(found.get(name, "") if found.get(name, "") is not None else -1)
            return labelled(
                label, hint, menu(name, 0, label, [("", f"{guess} (found)" if guess else "find it"), *choices.items()])
            )

        sheets = found.get("sheets") or []
        first = labelled(
            "sheet",
            "The workbook's sheet",
            menu("sheet", 0, "sheet", [("", "the largest"), *((name, name) for name in sorted(sheets))]),
        )
        options = [
            first if sheets else option("separator", "separator", "What parts the cells of a row", SEPARATORS),
            option("decimal", "decimals", "The decimal mark", {".": "point", ",": "comma"}),
            option(
                "header",
                "names",
                "The row that names the columns",
                {-1: "none", **{n: f"row {n + 1}" for n in range(100)}},
            ),
        ]
        parts.append(div(*options, class_="pair"))
    codes = [] if raw is None else raw.attrs["codes"]
    switches = [
        action(
            f"{code['value']:g} in {code['column']}: "
            + ("missing · undo" if code["missing"] else "a number · is it missing?"),
            "Switch",
            "code",
            value=[code["column"], not code["missing"]],
            class_="chip" if code["missing"] else "chip ask",
            data_once="",
        )
        for code in codes[:60]
    ]
    return [*parts, div(*switches, class_="buttons")] if switches else parts


def _preview(table: pd.DataFrame) -> Element:
    part = table.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    kinds = [{"M": "time", "O": "text", "b": "yes/no"}.get(dtype.kind, "number") for dtype in part.dtypes]
    cells = [
        ["" if pd.isna(cell) else f"{cell:.12g}" if isinstance(cell, float) else str(cell)[:40] for cell in part[name]]
        for name in part
    ]
    return div(rows_table(list(part.columns), [kinds, *zip(*cells, strict=True)]), class_="preview")


def _column_choices(table: pd.DataFrame, likely_label: str) -> list[Element]:
    boxes = (element("label", control("checkbox", "use", j, name), name) for j, name in enumerate(_numeric(table)))
    names = [("", "none"), *((name, name) for name in table.columns[:MOST_LISTED_COLUMNS])]
    roles = [
        labelled(
            "label",
            "The column of groups",
            menu("label", 0, "label column", [("", f"{likely_label} (found)" if likely_label else "none"), *names[1:]]),
        ),
        labelled("id", "The column that names rows", menu("id", 0, "id column", names)),
    ]
    every = [
        action("the usual", "Every usable column", "use-all", value=True, class_="link"),
        action("none", "Start with no column", "use-all", value=False, class_="link"),
    ]
    return [
        div(element("h2", "Columns in use"), *every, class_="pair tight"),
        div(*boxes, id="columns", class_="buttons"),
        div(*roles, class_="pair"),
    ]


TAB = Tab("Data", layout, EDITS, frame, on_show)
