"""The form that adds a step to a recipe."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gw_app.state.edits import typed_number
from gw_app.state.page import StepForm
from gw_app.tables.steps import Step, as_step
from gw_app.web.ui.controls import action, control, labelled, menu
from gw_app.web.ui.elements import Element, div, element

KINDS = {
    "filter": "Keep rows",
    "derive": "New column",
    "log": "Logarithm",
    "arcsinh": "Arcsinh",
    "rank": "Rank",
    "lags": "Make lags",
    "components": "Principal components",
}
EVERY_COLUMN = "\x01all"
ROW_ORDER = "\x01order"


def _filled(form: StepForm, table: pd.DataFrame) -> StepForm:
    columns, times = ([key for key, _ in options] for options in (_columns(form.kind, table), _times(table)))
    return form.but(
        column=form.column if form.column in columns else next(iter(columns), ""),
        time=form.time if form.time in times else times[0],
    )


def controls(form: StepForm, table: pd.DataFrame | None) -> dict[tuple[str, int], Any]:
    return {(name, 0): value for name, value in (form if table is None else _filled(form, table))}


def step(form: StepForm, table: pd.DataFrame, in_use: Sequence[str]) -> Step:
    form = _filled(form, table)
    fields: dict[str, Any] = {name: typed_number(getattr(form, name), name) for name in _NUMBERS.get(form.kind, ())}
    match form.kind:
        case "filter":
            fields["expression"] = form.expression
        case "derive":
            fields |= {"name": form.name.strip() or form.expression, "expression": form.expression}
        case "lags":
            fields |= {"column": form.column, "time": None if form.time == ROW_ORDER else form.time}
        case "log" | "arcsinh" | "rank":
            fields["columns"] = in_use if form.column == EVERY_COLUMN else [form.column]
    return as_step({"kind": form.kind, **fields})


_NUMBERS = {"arcsinh": ("cofactor",), "lags": ("lags", "every"), "components": ("count",)}
_HINTS = {
    "cofactor": "Values within this distance of zero stay linear. Too small a one splits zero into two false peaks",
    "lags": "How many earlier values make up a row",
    "every": "Keep one row in this many, since neighbors in time are nearly alike",
    "count": "How many components to keep",
}


def _columns(kind: str, table: pd.DataFrame) -> list[tuple[str, str]]:
    columns = [(name, name) for name in table.select_dtypes("number").columns[:400]]
    return columns if kind == "lags" else [(EVERY_COLUMN, "every column in use"), *columns]


def _times(table: pd.DataFrame) -> list[tuple[str, str]]:
    dated, numeric = (table.select_dtypes(kinds).columns[:400] for kinds in (["datetime", "datetimetz"], "number"))
    return [*((name, name) for name in dated), (ROW_ORDER, "the rows' order"), *((name, name) for name in numeric)]


def panel(recipe: Sequence[Step], form: StepForm, table: pd.DataFrame | None) -> list[Element]:
    steps = [
        element(
            "div",
            f"{n + 1}. {step}",
            action(
                "×",
                "Remove this step",
                "recipe",
                value=[other.model_dump() for k, other in enumerate(recipe) if k != n],
                class_="icon",
                aria_label=f"Remove step {n + 1}",
                data_once="",
            ),
            class_="heading",
        )
        for n, step in enumerate(recipe)
    ]
    if table is None:
        return [element("h2", "Prepare"), *steps] if steps else []

    def typed(name: str, hint: str, **more: Any) -> Element:
        return labelled(name if name != "expression" else "", hint, control("text", name, 0, name, **more), class_=name)

    boxes = [labelled("", "What the step does", menu("kind", 0, "kind of step", KINDS.items()), id="step-kind")]
    if form.kind in ("filter", "derive"):
        first = next(iter(table.select_dtypes("number").columns), "x")
        first = first if first.isidentifier() else f"`{first}`"
        if form.kind == "derive":
            boxes.append(typed("name", "The new column's name"))
        example = f"{first} > 0" if form.kind == "filter" else f"2 * log10({first})"
        boxes.append(
            typed("expression", "Put a name with spaces or signs between backticks", placeholder=f"such as {example}")
        )
    elif form.kind != "components":
        boxes.append(
            labelled("of", "The column to change", menu("column", 0, "column to change", _columns(form.kind, table)))
        )
        if form.kind == "lags":
            boxes.append(labelled("time", "The column that says when", menu("time", 0, "time column", _times(table))))
    boxes += [typed(name, _HINTS[name]) for name in _NUMBERS.get(form.kind, ())]
    add = action("Add step", "Apply this step to the table", "add-step", data_once="")
    return [element("h2", "Prepare"), *steps, div(*boxes, add, class_="pair form")]
