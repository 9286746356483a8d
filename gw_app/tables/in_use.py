"""A table beside its usable rows, so that a number for each can go back to its place."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gw_app.common.arrays import Flags, Floats, Ints
from gw_app.common.errors import InputError
from gw_app.common.memory import memory_limit
from gw_app.common.threads import in_runs
from gw_app.estimator.rows import LONG_RUN, Rows
from gw_app.tables.blocks import Block, BlockTable, Which, joined
from gw_app.tables.columns import LARGEST, complete_rows, gap_notes
from gw_app.tables.merging import Merge

type Score = Callable[[Rows], Floats]
type Values = Callable[[InUse], Floats | Flags]  # one for each row of the table

SERIES_BYTES = 16  # per row, while a Series is joined from its blocks


@dataclass(frozen=True, eq=False)
class InUse:
    table: pd.DataFrame
    rows: Rows
    positions: Ints | None  # where each of `rows` stands in the table, unless all are there and in order

    @property
    def left_out(self) -> int:
        return len(self.table) - self.rows.n

    def fold[Result](self, work: Callable[[InUse], Result], merge: Merge[Result]) -> Result:
        return work(self)

    def subset(self, some: Ints) -> InUse:
        return InUse(self.table, self.rows.subset(some), self.table_positions(some))

    def passing(self, test: Callable[[pd.DataFrame], Flags]) -> Flags:
        """One per row of the table. Rows that were left out do not pass."""
        passed = test(self.table)
        return passed & ~np.isnan(self.scores(lambda rows: np.zeros(rows.n))) if self.left_out else passed

    def keeping(self, kept: Flags) -> InUse:
        """These rows of the table, all of which are in use."""
        table = self.table[kept]
        return InUse(table, self.rows.like(complete_rows(table, self.rows.names)[0]), None)

    def table_positions(self, some: Any) -> Any:
        return some if self.positions is None else self.positions[some]

    def scores(self, score: Score) -> Floats:
        """One per row of the table. Rows that were left out have NaN."""
        if not self.rows.n:
            return np.full(len(self.table), np.nan)
        if self.positions is None:
            return score(self.rows)
        values = np.full(len(self.table), np.nan) if self.left_out else np.empty(len(self.table))
        found, positions = score(self.rows), self.positions

        def place(run: slice) -> None:
            values[positions[run]] = found[run]

        in_runs(place, self.rows.n, LONG_RUN)
        return values

    def series(
        self, values: Values, name: str, id: Hashable | None, lazy: bool = False, reads_table: bool = False
    ) -> Any:
        if lazy:
            raise InputError("lazy=True is for a Dask frame, or Parquet that is too large for memory.")
        index = self.table.index if id is None else pd.Index(self.table[id])
        return pd.Series(values(self), index, name=name, copy=False)


class BlocksInUse:
    """The same for a table in blocks. `rows` stands for all of its usable rows, and `rest` for those not sampled."""

    def __init__(self, table: BlockTable, columns: Sequence[Hashable], sample: Rows) -> None:
        self.table, self._columns, self._bare = table, list(columns), sample.without_values()

        def tally(block: Block) -> Floats:
            values, _, gaps = complete_rows(block.frame, columns)
            ends = [
                [column.min(initial=np.inf) for column in values],
                [column.max(initial=-np.inf) for column in values],
            ]
            return np.array([[*ends, gaps, np.full(len(gaps), len(values[0]))]])

        lows, highs, gaps, counts = table.fold(tally, np.concatenate, self._columns).transpose(1, 0, 2)
        low, high, n = lows.min(0), highs.max(0), int(counts[:, 0].sum())
        for j in np.flatnonzero(np.maximum(-low, high) > LARGEST).tolist():
            raise InputError(f"Column {columns[j]!r} cannot be used: its values are too large to compute with.")
        self.left_out = table.n_rows - n
        self.notes = gap_notes(self.left_out, [name for name, count in zip(columns, gaps.sum(0), strict=True) if count])
        self.rows = sample.in_blocks(n, low, high, self._passes("all"))
        self.rest = sample.in_blocks(n - sample.n, low, high, self._passes("rest")) if n > sample.n else None

    def _opened[Result](self, work: Callable[[InUse], Result]) -> Callable[[Block], Result]:
        bare, columns = self._bare, self._columns  # the function may travel, and must not take the sample along

        def on_block(block: Block) -> Result:
            values, positions, _ = complete_rows(block.frame, columns)
            return work(InUse(block.frame, bare.like(values, block.first), positions))

        return on_block

    def _passes(self, rows: Which) -> Callable[..., Any]:
        def fold[Result](work: Callable[[Rows], Result], merge: Merge[Result]) -> Result:
            return self.table.fold(self._opened(lambda part: work(part.rows)), merge, self._columns, rows)

        return fold

    def fold[Result](self, work: Callable[[InUse], Result], merge: Merge[Result]) -> Result:
        return self.table.fold(self._opened(work), merge)

    def series(
        self, values: Values, name: str, id: Hashable | None, lazy: bool = False, reads_table: bool = False
    ) -> Any:
        """Unless `values` reads the table itself, only the columns in use are fetched."""
        work = self._opened(lambda part: part.series(values, name, id))
        if lazy:
            return self.table.lazily(work, work(Block(self.table.sample.iloc[:1], 0)).iloc[:0])
        if SERIES_BYTES * self.table.n_rows > memory_limit():
            raise InputError(f"A value for each of {self.table.n_rows:,} rows does not fit in memory. Pass lazy=True.")
        needed = self._columns if id is None or id in self._columns else [*self._columns, id]
        return self.table.fold(work, joined, None if reads_table else needed)
