"""The form that adds or changes a step: what its boxes mean, and the edits of a recipe."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from gw_app.common.errors import InputError
from gw_app.state.edits import Edits, typed_number
from gw_app.state.page import DataState, StepForm
from gw_app.state.source import Source
from gw_app.tables.columns import numbers_in
from gw_app.tables.expressions import with_names
from gw_app.tables.scales import fitting_cofactor
from gw_app.tables.steps import PrincipalComponents, Step, as_step
from gw_app.tables.tidying import Rename
from gw_app.tables.transforms import Transform, Unwrap
from gw_app.web.tabs.data.draft import MOST_LISTED_COLUMNS, chosen_columns, draft_of, numeric_columns, with_recipe
from gw_app.web.ui.tab import Context

EVERY_COLUMN = "\x01all"
ROW_ORDER = "\x01order"
TRANSFORMS = ("log", "arcsinh", "rank")
NUMBERS = {"unwrap": ("start",), "lags": ("lags", "every"), "components": ("count",)}
COFACTOR_REACH = 2.0  # powers of ten, to each side of the fitted one
EDITS = Edits()


@dataclass(frozen=True)
class Form:
    """The boxes, beside the table that the step would get."""

    on: Context

    @cached_property
    def draft(self) -> Source:
        return draft_of(self.on)

    @property
    def typed(self) -> StepForm:
        return self.on.page.data.form

    @property
    def edited(self) -> Step | None:
        editing = self.typed.editing
        return None if editing is None or editing >= len(self.draft.recipe) else self.draft.recipe[editing]

    @cached_property
    def position(self) -> int:
        """Names and expressions come before the last changes of scale, and so speak in the units of the axes."""
        if self.edited is not None and self.typed.editing is not None:
            return self.typed.editing
        recipe = list(self.draft.recipe)
        while self.typed.kind in ("filter", "derive", "rename") and recipe and _keeps_names(recipe[-1]):
            recipe.pop()
        return len(recipe)

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.on.workspace.prepared(self.draft, self.position)

    @cached_property
    def in_use(self) -> list[str]:
        """Of this step's table."""
        chosen = chosen_columns(self.on.workspace, self.draft)
        return [name for name in numeric_columns(self.table) if name in chosen or name in self.typed.included]

    @cached_property
    def column_choices(self) -> list[tuple[str, str]]:
        names = numeric_columns(self.table)
        if self.typed.kind == "merge":
            names = [name for name, dtype in self.table.dtypes.items() if dtype.kind == "O"][:MOST_LISTED_COLUMNS]
        every = [(EVERY_COLUMN, "every column in use")] if self.typed.kind in TRANSFORMS else []
        return [*every, *((name, name) for name in names)]

    @cached_property
    def time_choices(self) -> list[tuple[str, str]]:
        dated = self.table.select_dtypes(["datetime", "datetimetz"]).columns[:MOST_LISTED_COLUMNS]
        numeric = numeric_columns(self.table)
        return [*((name, name) for name in dated), (ROW_ORDER, "the rows' order"), *((name, name) for name in numeric)]

    @property
    def column(self) -> str:
        return _among(self.typed.column, self.column_choices)

    @property
    def time(self) -> str:
        return _among(self.typed.time, self.time_choices)

    @property
    def cards(self) -> list[str]:
        """The columns that have boxes of their own."""
        if self.typed.kind == "rename":
            return list(self.table.columns[:MOST_LISTED_COLUMNS])
        if self.typed.kind not in TRANSFORMS:
            return []
        return self.in_use if self.column == EVERY_COLUMN else [self.column]

    def card(self, index: int) -> str:
        if not 0 <= index < len(self.cards):
            raise InputError("There is no such column.", "request")
        return self.cards[index]

    def includes(self, name: str) -> bool:
        usual = self.edited is None and name not in self.table.attrs.get("changed", {})
        return self.column != EVERY_COLUMN or self.typed.included.get(name, usual)

    def fitted_cofactor(self, name: str) -> float:
        return self.on.workspace.result(
            self.draft.as_read,
            ("cofactor", self.draft.recipe[: self.position], name),
            lambda: self.table.attrs.get("cofactors", {}).get(name) or fitting_cofactor(numbers_in(self.table, name)),
        )

    def cofactor(self, name: str) -> float:
        for_all = typed_number(self.typed.cofactor, "cofactor")
        return self.typed.cofactors.get(name) or for_all or self.fitted_cofactor(name)

    def step(self) -> Step:
        form, edited = self.typed, self.edited
        fields: dict[str, Any] = {name: typed_number(getattr(form, name), name) for name in NUMBERS.get(form.kind, ())}
        match form.kind:
            case "filter":
                fields["expression"] = form.expression
            case "derive":
                fields |= {"name": form.name.strip() or form.expression, "expression": form.expression}
            case "lags":
                fields |= {"column": self.column, "time": None if self.time == ROW_ORDER else self.time}
            case "log" | "arcsinh" | "rank":
                if not (columns := list(filter(self.includes, self.cards))):
                    raise InputError("Tick at least one column.")
                fields |= {"columns": columns, "keep_name": edited.keep_name if isinstance(edited, Transform) else True}
                fields["cofactor"] = list(map(self.cofactor, columns)) if form.kind == "arcsinh" else None
            case "components":  # a table that is too wide to open has no columns in use yet
                fields["columns"] = edited.columns if isinstance(edited, PrincipalComponents) else self.in_use or None
            case "rename":
                if not (names := {old: new for old, new in form.names.items() if new.strip() not in ("", old)}):
                    raise InputError("Type a new name beside a column, or take the names from a table.")
                fields["names"] = names
            case _:
                fields |= {"column": self.column} | (
                    {"period": edited.period} if isinstance(edited, Unwrap) and form.kind == "unwrap" else {}
                )
        return as_step({"kind": form.kind, **fields})

    def recipe(self) -> tuple[Step, ...]:
        """With the form's step. Later steps follow their columns to their new names."""
        step, edited, recipe = self.step(), self.edited, self.draft.recipe
        later = recipe[self.position + (edited is not None) :]
        if isinstance(step, Rename):
            old, new = edited.matched(self.table) if isinstance(edited, Rename) else {}, step.matched(self.table)
            names = {old.get(name, name): new.get(name, name) for name in self.table.columns}
            later = tuple(_following(names, other) for other in later)
        return (*recipe[: self.position], step, *later)


def _among(value: str, choices: list[tuple[str, str]]) -> str:
    return value if value in dict(choices) else next(iter(dict(choices)), "")


def _keeps_names(step: Step) -> bool:
    return isinstance(step, Unwrap) or (isinstance(step, Transform) and step.keep_name and step.kind != "rank")


def _following(names: dict[str, str], step: Step) -> Step:
    fields = step.model_dump()
    fields |= {key: names.get(fields[key], fields[key]) for key in ("column", "time") if key in fields}
    if "expression" in fields:
        fields["expression"] = with_names(fields["expression"], names)
    if fields.get("columns"):
        fields["columns"] = [names.get(name, name) for name in fields["columns"]]
    return as_step(fields)


def _typing(on: Context, changes: dict[str, Any]) -> DataState:
    return on.page.data.but(form=on.page.data.form.but(**changes), problem="")


EDITS.add_fields(StepForm, _typing, "kind", "column", "time", "name", "expression", "start", "lags", "every", "count")


def _positive(text: str) -> float | None:
    if (number := typed_number(text, "cofactor")) is not None and not 1e-100 < number < 1e100:
        raise InputError("A cofactor must be above 0.")
    return number


@EDITS.add()
def cofactor(on: Context, value: str) -> DataState:
    _positive(value)
    return _typing(on, {"cofactor": value, "cofactors": {}})


@EDITS.add()
def typed_cofactor(on: Context, index: int, value: str) -> DataState:
    name = (form := Form(on)).card(index)
    return _typing(on, {"cofactors": form.typed.cofactors | {name: _positive(value) or form.fitted_cofactor(name)}})


@EDITS.add("slide")
def slid_cofactor(on: Context, index: int, value: Annotated[float, Field(ge=-100, le=100)]) -> DataState:
    fitted = (form := Form(on)).fitted_cofactor(form.card(index))
    return typed_cofactor(on, index, f"{fitted * 10 ** (COFACTOR_REACH * value / 100):.2g}")


@EDITS.add()
def include(on: Context, index: int, value: bool) -> DataState:
    return _typing(on, {"included": on.page.data.form.included | {Form(on).card(index): value}})


@EDITS.add()
def new_name(on: Context, index: int, value: str) -> DataState:
    return _typing(on, {"names": on.page.data.form.names | {Form(on).card(index): value}})


@EDITS.add()
def names_from(on: Context, value: str) -> DataState:
    """`value` is a data set with the present names in its first column, and the new ones in its second."""
    names = on.workspace.table(Source(dataset=value, header=-1))  # a first row of titles names no column
    if names.shape[1] < 2 or len(names) > 10 * MOST_LISTED_COLUMNS or names.iloc[:, :2].dropna().empty:
        raise InputError("That table needs the present names in its first column, and the new ones in its second.")
    step = as_step({"kind": "rename", "names": names})
    assert isinstance(step, Rename)
    return _typing(on, {"names": on.page.data.form.names | step.matched(Form(on).table)})


def _step_at(on: Context, index: int) -> Step:
    if not 0 <= index < len(recipe := draft_of(on).recipe):
        raise InputError("There is no such step.", "request")
    return recipe[index]


@EDITS.add()
def edit_step(on: Context, index: int) -> DataState:
    step = _step_at(on, index)
    boxes = {name: value for name, value in step if name in StepForm.model_fields and name != "cofactor"}
    boxes = {name: f"{value:g}" if isinstance(value, int | float) else value for name, value in boxes.items()}
    if isinstance(step, Transform):
        boxes["included"] = dict.fromkeys(step.columns, True)
        boxes["column"] = step.columns[0] if len(step.columns) == 1 else EVERY_COLUMN
        if step.kind == "arcsinh" and step.cofactor is not None:
            boxes["cofactors"] = dict(zip(step.columns, step.cofactors, strict=True))
    elif isinstance(step, Rename):
        boxes["names"] = dict(step.names)
    elif step.kind == "lags":
        boxes["time"] = step.time or ROW_ORDER
    return on.page.data.but(form=StepForm(editing=index, **boxes), problem="")


@EDITS.add()
def cancel_step(on: Context) -> DataState:
    return on.page.data.but(form=StepForm(), problem="")


@EDITS.add()
def add_step(on: Context) -> DataState:
    """A step that fails stays in its boxes, with the reason beside it."""
    form = Form(on)
    try:
        recipe = form.recipe()
        on.workspace.prepared(form.draft.but(recipe=recipe), form.position + 1)
    except InputError as error:
        return on.page.data.but(problem=str(error))
    return with_recipe(on, recipe).but(form=StepForm())


@EDITS.add()
def offered_step(on: Context, value: Step) -> DataState:
    return with_recipe(on, (*draft_of(on).recipe, value))


@EDITS.add()
def remove_step(on: Context, index: int) -> DataState:
    step, recipe = _step_at(on, index), draft_of(on).recipe
    later = recipe[index + 1 :]
    if isinstance(step, Rename):
        later = tuple(_following({new: old for old, new in step.names}, other) for other in later)
    return with_recipe(on, (*recipe[:index], *later)).but(form=StepForm())


@EDITS.add()
def swap_steps(on: Context, index: int) -> DataState:
    """This one and the next."""
    first, second, recipe = _step_at(on, index), _step_at(on, index + 1), draft_of(on).recipe
    if isinstance(first, Rename):
        second = _following({new: old for old, new in first.names}, second)
    elif isinstance(second, Rename):
        first = _following(dict(second.names), first)
    return with_recipe(on, (*recipe[:index], second, first, *recipe[index + 2 :])).but(form=StepForm())
