"""The Data tab: check how a file was read, prepare it, and choose its columns."""

from typing import Any

import pandas as pd
from dash import Dash, html
from dash.development.base_component import Component

from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.common.wording import counted
from gw_app.files.samples import SAMPLES
from gw_app.lab.workspace import Source, Workspace
from gw_app.web.tabs.data import recipe_form
from gw_app.web.tabs.data.recipe_form import StepForm
from gw_app.web.ui.controls import Edit, Element, action, control, element, labelled, live_route, menu, rows_table

PREVIEW_ROWS, PREVIEW_COLUMNS = 8, 60
MOST_LISTED_COLUMNS = 400
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces", "\x1f": "none"}


class DataState(Frozen):
    draft: Source | None = None  # what is being prepared; by default, what Explore shows
    form: StepForm = StepForm()
    edits: list[Edit] = []  # noqa: RUF012


def layout() -> list[Component]:
    parts = [
        html.Div(id=f"data-{part}", className="stack") for part in ("title", "reading", "preview", "recipe", "columns")
    ]
    return [html.Div(parts, className="panel scroll")]


def register(app: Dash, workspace: Workspace) -> None:
    @live_route(app, workspace, "data", DataState)
    def frame(source: Source, state: DataState) -> dict[str, Any]:
        draft, form, problem = state.draft or source, state.form, ""
        for edit in state.edits:
            try:
                draft, form = _edited(workspace, draft, form, edit)
            except InputError as error:
                problem = str(error)
        try:
            workspace.datasets.get(draft.dataset)
        except InputError:  # deleted, or no longer shared
            draft = Source(dataset=next(iter(SAMPLES)))
        content = _describe(workspace, draft, form)
        content["panels"]["data-recipe"] += [element("p", problem, class_="problem", role="alert")] * bool(problem)
        return content | {"state": {"draft": draft.model_dump(), "form": form.model_dump()}}


def _edited(workspace: Workspace, draft: Source, form: StepForm, edit: Edit) -> tuple[Source, StepForm]:
    value = edit.value
    match edit.name:
        case "sheet" | "separator" | "decimal" | "header":
            return draft.but(**{edit.name: None if value == "" else value}, columns=None, label=None, id=None), form
        case "code":
            return draft.but(missing_codes=tuple((dict(draft.missing_codes) | {value[0]: value[1]}).items())), form
        case "label" | "id":
            return draft.but(
                **{edit.name: value or None}, columns=draft.columns and tuple(c for c in draft.columns if c != value)
            ), form
        case "use":
            name, chosen = _numeric(workspace.prepared(draft))[edit.index], _chosen(workspace, draft)
            return draft.but(
                columns=[c for c in _numeric(workspace.prepared(draft)) if (value if c == name else c in chosen)]
            ), form
        case "use-all":
            return draft.but(columns=None if value else ()), form
        case "recipe":
            return draft.but(recipe=value, columns=None), form
        case "add-step":
            before = workspace.prepared(draft)
            longer = draft.but(recipe=(*draft.recipe, form.step(before, _chosen(workspace, draft))))
            after = workspace.prepared(longer)
            new = [name for name in _numeric(after) if name not in before.columns]
            kept = draft.columns and [name for name in _numeric(after) if name in draft.columns or name in new]
            return longer.but(columns=kept), form.but(expression="", name="")
    return draft, form.but(**{edit.name: value})


def _numeric(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes("number").columns)[:MOST_LISTED_COLUMNS]


def _chosen(workspace: Workspace, draft: Source) -> list[str]:
    try:
        return list(draft.columns if draft.columns is not None else workspace.explorer(draft).rows.names)
    except InputError:
        return []


def _describe(workspace: Workspace, draft: Source, form: StepForm) -> dict[str, Any]:
    """As much as can be shown: a file that cannot be read yet still offers its reading options."""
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
        go = [
            element(
                "button",
                "Explore this",
                title="Use the table as it is set up here",
                class_="primary close",
                data_do="open",
                data_value=draft.model_dump_json(),
            )
        ]
    except InputError as error:
        notes, state, go = (
            [] if table is None else table.attrs["notes"],
            element("span", str(error), class_="problem", role="alert"),
            [],
        )
    chosen, numeric = _chosen(workspace, draft), [] if table is None else _numeric(table)
    controls = {
        f"{name} 0": "" if (value := getattr(draft, name)) is None else value
        for name in ("sheet", "separator", "decimal", "header", "label", "id")
    }
    return {
        "panels": {
            "data-title": [
                element("div", element("h3", workspace.datasets.get(draft.dataset).name), state, *go, class_="heading")
            ],
            "data-reading": _reading_options(raw, draft),
            "data-preview": []
            if table is None
            else [_preview(table), element("ul", *(element("li", note) for note in notes))],
            "data-recipe": recipe_form.panel(draft.recipe, form, table),
            "data-columns": [] if table is None else _column_choices(table, guess),
        },
        "controls": controls | {f"use {j}": name in chosen for j, name in enumerate(numeric)} | form.controls(table),
    }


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
        parts.append(element("div", *options, class_="pair"))
    codes = [] if raw is None else raw.attrs["codes"]
    switches = [
        action(
            f"{code['value']:g} in {code['column']}: "
            + ("missing · undo" if code["missing"] else "a number · is it missing?"),
            "Switch",
            "code",
            value=[code["column"], not code["missing"]],
            class_="chip" + " ask" * (not code["missing"]),
            data_once="",
        )
        for code in codes[:60]
    ]
    return parts + [element("div", *switches, class_="buttons")] * bool(switches)


def _preview(table: pd.DataFrame) -> Element:
    part = table.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    kinds = [{"M": "time", "O": "text", "b": "yes/no"}.get(dtype.kind, "number") for dtype in part.dtypes]
    cells = [
        ["" if pd.isna(cell) else f"{cell:.12g}" if isinstance(cell, float) else str(cell)[:40] for cell in part[name]]
        for name in part
    ]
    return element("div", rows_table(list(part.columns), [kinds, *zip(*cells, strict=True)]), class_="preview")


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
        element("div", element("h2", "Columns in use"), *every, class_="pair tight"),
        element("div", *boxes, id="columns", class_="buttons"),
        element("div", *roles, class_="pair"),
    ]
