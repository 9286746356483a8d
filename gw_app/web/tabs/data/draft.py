"""The table that is being set up, and the edits that choose how it is read and which columns it uses."""

import re
from contextlib import suppress
from typing import Any, Literal

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.files.samples import SAMPLES
from gw_app.lab.workspace import Workspace
from gw_app.state.edits import Edits
from gw_app.state.page import DataState
from gw_app.state.source import Source
from gw_app.state.view import View
from gw_app.tables.columns import roles_of
from gw_app.tables.roles import GUESSES, Role
from gw_app.tables.steps import Step
from gw_app.web.ui.tab import Context

MOST_LISTED_COLUMNS = 400
MOST_UNDONE = 30
MEASURED = ("measurement", "angle")
EDITS = Edits()


def draft_of(on: Context) -> Source:
    """By default the table in Explore, or a sample if that is out of reach."""
    draft = on.page.data.draft or (None if on.page.view is None else on.source.but(within=None))
    with suppress(InputError):
        if draft is not None and on.workspace.datasets.get(draft.dataset):
            return draft
    return Source(dataset=next(iter(SAMPLES)))


def redrafted(on: Context, **changes: Any) -> DataState:
    state, draft = on.page.data, draft_of(on)
    return state.but(draft=draft.but(**changes), earlier=(*state.earlier, draft)[-MOST_UNDONE:], problem="")


def numeric_columns(table: pd.DataFrame) -> list[str]:
    return list(table.select_dtypes("number").columns)[:MOST_LISTED_COLUMNS]


def chosen_columns(workspace: Workspace, draft: Source) -> list[str]:
    try:
        return list(draft.columns if draft.columns is not None else workspace.explorer(draft).rows.names)
    except InputError:
        return []


def roles_in(workspace: Workspace, draft: Source) -> dict[Any, Role]:
    return workspace.result(draft.but(columns=None), "roles", lambda: roles_of(workspace.prepared(draft)))


def _names_in_file(table: pd.DataFrame) -> dict[str, str]:
    """By each column's present name."""
    return {name: name for name in table.columns} | {new: old for old, new in table.attrs.get("renamed", {}).items()}


def with_recipe(on: Context, recipe: tuple[Step, ...]) -> DataState:
    """The columns, label and id stay chosen under their new names. Measurements that appear are chosen too."""
    draft = draft_of(on)
    try:
        after = on.workspace.prepared(changed := draft.but(recipe=recipe))
    except InputError:
        return redrafted(on, recipe=recipe)
    before = _names_in_file(after)
    with suppress(InputError):
        before = _names_in_file(on.workspace.prepared(draft))
    present = {old: new for new, old in _names_in_file(after).items() if new in after.columns}
    now = {name: present[old] for name, old in before.items() if old in present}
    columns = None
    if draft.columns is not None:
        kept, roles = {now.get(name) for name in draft.columns}, roles_in(on.workspace, changed)
        new = {name for name, role in roles.items() if role in MEASURED} - set(now.values())
        columns = [name for name in numeric_columns(after) if name in kept or name in new]
    return redrafted(on, recipe=recipe, columns=columns, label=now.get(draft.label or ""), id=now.get(draft.id or ""))


def _reread(on: Context, **changes: Any) -> DataState:
    """The steps that the file opened with follow the new reading, unless the user has changed them."""
    draft, first = draft_of(on), tuple[Step, ...]()
    with suppress(InputError):
        first = on.workspace.first_steps(draft)
    with suppress(InputError):
        if draft.recipe[: len(first)] == first and draft.guesses > 1:
            changes["recipe"] = (*on.workspace.first_steps(draft.but(**changes)), *draft.recipe[len(first) :])
    return redrafted(on, **changes)


def _laid_out(on: Context, **option: Any) -> DataState:
    """These options give the table other columns."""
    chosen = {name: None if value == "" else value for name, value in option.items()}
    return _reread(on, **chosen, columns=None, label=None, id=None)


def _deciding(decided: tuple[tuple[str, Any], ...], value: tuple[str, Any]) -> tuple[tuple[str, Any], ...]:
    return tuple(dict([*decided, value]).items())


@EDITS.add()
def draft(on: Context, value: Source) -> DataState:
    return DataState(draft=value)


@EDITS.add()
def undo_draft(on: Context) -> DataState | None:
    earlier = on.page.data.earlier
    return DataState(draft=earlier[-1], earlier=earlier[:-1]) if earlier else None


def saved_draft(on: Context) -> Source:
    """What discarding returns to."""
    draft = draft_of(on)
    if on.page.view is not None and on.source.dataset == draft.dataset:
        return on.source.but(within=None)
    return (*on.page.data.earlier, draft)[0]


@EDITS.add()
def discard(on: Context) -> DataState:
    return DataState(draft=saved_draft(on), earlier=redrafted(on).earlier)


@EDITS.add()
def sheet(on: Context, value: str) -> DataState:
    return _laid_out(on, sheet=value, header="")


@EDITS.add()
def separator(on: Context, value: str) -> DataState:
    return _laid_out(on, separator=value)


@EDITS.add()
def decimal(on: Context, value: Literal["", ".", ","]) -> DataState:
    return _laid_out(on, decimal=value)


@EDITS.add()
def header(on: Context, value: int | Literal[""]) -> DataState:
    return _laid_out(on, header=value)


@EDITS.add()
def dates(on: Context, value: Literal["", "day", "month"]) -> DataState:
    return _reread(on, day_first=value == "day" if value else None)


@EDITS.add()
def compensate(on: Context, value: bool) -> DataState:
    return _reread(on, compensate=value)


@EDITS.add()
def code(on: Context, value: tuple[str, bool]) -> DataState:
    return _reread(on, missing_codes=_deciding(draft_of(on).missing_codes, value))


@EDITS.add()
def word(on: Context, value: tuple[str, bool]) -> DataState:
    return _reread(on, missing_words=_deciding(draft_of(on).missing_words, value))


@EDITS.add()
def typed_word(on: Context, value: str) -> DataState | None:
    return word(on, (value.strip(), True)) if value.strip() else None


@EDITS.add()
def genes(on: Context, value: str) -> DataState:
    draft = draft_of(on)
    table = on.workspace.table(changed := draft.but(genes=tuple(re.findall(r"[^\s,;]+", value))))
    gone = set(on.workspace.table(draft).columns) - set(table.columns)
    return redrafted(on, genes=changed.genes, columns=draft.columns and [c for c in draft.columns if c not in gone])


@EDITS.add()
def role(on: Context, index: int, value: Role) -> DataState:
    draft = draft_of(on)
    if not 0 <= index < (table := on.workspace.prepared(draft)).shape[1]:
        raise InputError("There is no such column.", "request")
    name, columns = table.columns[index], draft.columns
    if columns is not None:
        columns = tuple(c for c in numeric_columns(table) if (value in MEASURED if c == name else c in columns))
    return _reread(on, roles=_deciding(draft.roles, (_names_in_file(table)[name], value)), columns=columns)


def _reserving(on: Context, part: str, name: str) -> DataState:
    columns = draft_of(on).columns
    return redrafted(on, **{part: name or None}, columns=columns and tuple(c for c in columns if c != name))


@EDITS.add()
def label(on: Context, value: str) -> DataState:
    return _reserving(on, "label", value)


@EDITS.add()
def id_(on: Context, value: str) -> DataState:
    return _reserving(on, "id", value)


@EDITS.add()
def use(on: Context, index: int, value: bool) -> DataState:
    numeric, chosen = numeric_columns(on.workspace.prepared(draft_of(on))), chosen_columns(on.workspace, draft_of(on))
    return redrafted(on, columns=[name for j, name in enumerate(numeric) if (value if j == index else name in chosen)])


@EDITS.add()
def use_all(on: Context, value: bool) -> DataState:
    return redrafted(on, columns=None, guesses=GUESSES) if value else redrafted(on, columns=())


@EDITS.add("journey")
def explore(on: Context) -> View:
    """Recent work on this data set gives way only to another way of preparing it."""
    view = on.opening_view(draft := draft_of(on))
    last = on.workspace.visits.last_view(draft.dataset)
    on.workspace.visits.keep(view, replace=last is None or last.source != draft)
    return view
