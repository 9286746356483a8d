"""A table with its columns chosen and its rows laid out: all that an Explorer knows before any window."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from gw_app.common import needs
from gw_app.common.arrays import Flags, Ints
from gw_app.common.errors import InputError
from gw_app.common.wording import counted, listed
from gw_app.estimator.rows import Rows
from gw_app.tables.blocks import BlockTable, in_memory
from gw_app.tables.columns import choose_columns, column_name, complete_rows, find_column, refuse_duplicates, roles_of
from gw_app.tables.first_steps import on_first_scales
from gw_app.tables.in_use import BlocksInUse, InUse
from gw_app.tables.labels import Groups, could_be_label, misspelled_columns
from gw_app.tables.limits import bytes_in

type Test = Callable[[pd.DataFrame], Flags]


@dataclass(frozen=True, eq=False)
class LoadedTable:
    """`held` is in memory, and `whole` is all rows. They differ only for a table in blocks."""

    columns: list[Hashable]
    label: Hashable | None
    id: Hashable | None
    notes: list[str]
    held: InUse
    whole: InUse | BlocksInUse
    again: Callable[[], LoadedTable]  # makes it anew, which takes half the room in a pickle
    original: pd.DataFrame | BlockTable | None = None  # as it was read, where it got steps unasked
    drawn_from: tuple[LoadedTable, Ints] | None = None  # of a sample: the table, and its rows that were drawn

    def __reduce__(self) -> tuple[Any, ...]:
        return self.again, ()

    @property
    def table(self) -> pd.DataFrame:
        return self.held.table

    @cached_property
    def labels(self) -> dict[str, Groups]:
        """The groups of `label`, and of each other column that could be one, over the rows in use."""
        if self.drawn_from is not None:  # a group keeps its number, and so its color, in the sample
            parent, some = self.drawn_from
            return {name: Groups(groups.names, groups.codes[some]) for name, groups in parent.labels.items()}
        needs.LABELS.state(self.held.rows.n, 0)
        roles, stated = roles_of(self.table.drop(columns=self.columns)), self.table.attrs.get("roles", {})
        names = [
            name
            for name, column in self.table.items()
            if name != self.label
            and stated.get(name) != "measurement"
            and could_be_label(column, is_group=roles.get(name) == "group")
        ]
        names = names if self.label is None else [self.label, *names]
        return {str(name): Groups.of(self.table[name], self.held.positions) for name in names}

    def groups(self, label: Hashable | None) -> Groups:
        if not isinstance(label, Hashable):
            raise InputError("A label is the name of a column. Put these groups in the table, and name that column.")
        name = self.label if label is None else find_column(self.table, label)
        if name is None:
            raise InputError("This needs a label: name the column that holds each row's group.")
        if str(name) not in self.labels:
            raise InputError(f"{name} cannot be a label: it has a single value, or too many different ones.")
        return self.labels[str(name)]

    def sample(self, count: int) -> LoadedTable:
        """Up to `count` of the rows in memory, measured by the columns of all."""
        needs.THINNING.state(min(count, self.held.rows.n), self.held.rows.p)
        held = self.held.subset(some := self.held.rows.stratified_sample(count))
        return replace(self, held=held, whole=held, again=partial(self.sample, count), drawn_from=(self, some))

    def rows_where(self, test: Test) -> pd.DataFrame | BlockTable:
        """The rows in use that pass."""
        if isinstance(self.whole, BlocksInUse):
            return self.whole.table.keeping(partial(_complete_and, test, self.columns)).whole_if_it_fits()
        count = int((kept := self.held.passing(test)).sum())
        if count < 2:
            raise InputError(f"That selects {counted(count, 'row')}, and at least two are needed.")
        needs.OPENING.state(count, len(self.columns), (bytes_in(self.table) / len(self.table) + 16) * count)
        return self.table[kept]

    @property
    def scales(self) -> dict[Hashable, float]:
        return dict(zip(self.columns, self.held.rows.scale.tolist(), strict=True))


def _complete_and(test: Test, columns: Sequence[Hashable], block: pd.DataFrame) -> pd.DataFrame:
    block = block[test(block)]
    return block if (complete := complete_rows(block, columns)[1]) is None else block.iloc[complete]


def load(
    source: pd.DataFrame | BlockTable,
    wanted: Sequence[Hashable] | None,
    label: Hashable | None,
    id: Hashable | None,
    scales: Mapping[Hashable, float] | None = None,
    like: Mapping[Any, Any] | None = None,
) -> LoadedTable:
    """`scales` and the `attrs` in `like` are of a table that these rows are compared with. Its columns may be constant
    here.
    """
    again, original = partial(load, source, wanted, label, id, scales, like), source
    refuse_duplicates(in_memory(source).columns)
    table = in_memory(source := on_first_scales(source, like))
    known = {find_column(table, name): scale for name, scale in (scales or {}).items() if name in (wanted or ())}
    label, id = (None if name is None else find_column(table, name) for name in (label, id))
    head = source.head if isinstance(source, BlockTable) and source.share < 1 else None
    reserved = [name for name in (label, id) if name is not None]
    chosen = choose_columns(table, wanted, reserved, head=head, may_be_constant=known)
    needs.OPENING.state(len(table), len(chosen.columns), chosen.copied)
    rows = Rows(chosen.values, list(map(column_name, chosen.columns)), [known.get(name, 1) for name in chosen.columns])
    positions = rows.order
    if rows.n < len(table):
        positions = np.flatnonzero(chosen.complete)[slice(None) if positions is None else positions]
    held, notes = InUse(table, rows, positions), [*table.attrs.get("notes", []), *chosen.notes]
    whole: InUse | BlocksInUse = held
    if isinstance(source, BlockTable):
        whole = BlocksInUse(source, chosen.columns, rows)
        rows.total = whole.rows.n
        notes += whole.notes + _sample_notes(rows)
    else:
        notes += chosen.row_notes
    notes += _rank_notes(rows) + _spelling_notes(table)
    return LoadedTable(chosen.columns, label, id, notes, held, whole, again, None if source is original else original)


def _spelling_notes(table: pd.DataFrame) -> list[str]:
    return [
        f"In {name}, {' and '.join(map(repr, next(iter(found.items()))))} are two groups, though they differ only in"
        " letter case or padding. The step “merge” makes them one."
        for name, found in misspelled_columns(table).items()
    ]


def _sample_notes(rows: Rows) -> list[str]:
    if rows.n == rows.total:
        return []
    return [
        f"The table is read in blocks. Readings, weights and slices in Explore use all {rows.total:,} rows."
        f" Searches, labels and sections use {rows.n:,} drawn at random, and the rest confirm peaks and holes."
    ]


def _rank_notes(rows: Rows) -> list[str]:
    if rows.n <= rows.p:
        return [f"There are too few rows ({rows.n}) to show a shape in {rows.p} columns. Choose fewer columns."]
    names, constant = np.array(rows.names), rows.low == rows.high
    here = " in the sample" if rows.n < rows.total else ""
    causes = []
    if constant.any():
        causes.append(f"These rows do not vary{here} in {listed(names[constant].tolist())}")
    if (dependent := ~rows.free & ~constant).any():
        causes.append(f"Other columns determine {listed(names[dependent].tolist())} exactly{here} (collinear)")
    return [f"{cause}, so shapes are read in {rows.free.sum()} dimensions." for cause in causes]
