"""A table too large for memory. Work runs on each block of rows, and the results merge."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import pandas as pd

from gw_app.common.arrays import Flags
from gw_app.common.errors import InputError
from gw_app.common.memory import MB, memory_allowed, need
from gw_app.common.progress import current_progress
from gw_app.common.threads import CORES, in_parallel
from gw_app.tables.cluster import DaskStore, fold_on_dask, lazy_series
from gw_app.tables.codes import Tally, code_attrs, extremes, find_codes, masked
from gw_app.tables.limits import fits_in_memory, need_to_read
from gw_app.tables.merging import Merge, merged

Step = Callable[[pd.DataFrame], pd.DataFrame]
Which = Literal["all", "sample", "rest"]

HEAD_ROWS = 1000
BLOCK_BYTES = 16 * MB  # read at once by each thread
BLOCK_COPIES = 4  # that a thread makes of its block
SAMPLE_SHARE, PASS_SHARE = 1 / 8, 1 / 4  # of the memory allowed; the rest is for the work on the sample
SAMPLE_VALUES, MOST_SAMPLE_VALUES = 10**7, 5 * 10**7
SAMPLE_ROWS = (200_000, 2_000_000)  # fewer would miss small groups, and more would slow the searches
NUMBERING = 4_000_000_007  # between the first numbers of two parts; odd, so that their draws differ


class Store(Protocol):
    @property
    def columns(self) -> Sequence[Any]: ...
    @property
    def n_rows(self) -> int | None: ...
    @property
    def keeps_order(self) -> bool: ...
    def row_bytes(self, columns: Sequence[Any]) -> float: ...
    def parts(self, columns: Sequence[Any], block_bytes: int) -> Sequence[Any]: ...


class Block(NamedTuple):
    frame: pd.DataFrame
    first: int  # a number for its first row, which no other block's rows share


@dataclass(frozen=True, eq=False, repr=False)
class BlockTable:
    """Parquet or a Dask frame, of which only a sample is held. `Explorer` and `prepare` take it for a DataFrame."""

    store: Store
    columns: Sequence[Hashable]  # those that are read
    on_dask: bool = False
    client: Any = None  # by default, Dask's own
    attrs: dict[str, Any] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    head: pd.DataFrame | None = None  # the first rows as stored, which show whether a column only counts them
    memory: int = field(default_factory=memory_allowed)

    @cached_property
    def row_bytes(self) -> float:
        return max(8, self.store.row_bytes(self.columns))

    @cached_property
    def n_rows(self) -> int:
        if self.store.n_rows is not None and not self.steps:
            return self.store.n_rows
        return self.fold(lambda block: len(block.frame), lambda counts: sum(counts), self.columns[:1])

    @property
    def share(self) -> float:
        """Of the rows, in the sample. Unless that holds all, at least as many are left to confirm with."""
        width = max(1, len(self.columns))
        size = min(np.clip(SAMPLE_VALUES // width, *SAMPLE_ROWS), MOST_SAMPLE_VALUES // width)
        size = min(size, min(SAMPLE_SHARE * self.memory, 8 * MOST_SAMPLE_VALUES) // self.row_bytes)
        return 1.0 if self.n_rows <= size else float(min(0.5, size / self.n_rows))

    @cached_property
    def sample(self) -> pd.DataFrame:
        """Rows drawn at random, the same every time."""
        self._need_to_gather(self.share)
        drawn = self.fold(lambda block: block.frame, joined, rows="sample")
        drawn.attrs = self.attrs
        return drawn

    @property
    def _block_bytes(self) -> int:
        return int(min(BLOCK_BYTES, PASS_SHARE * self.memory / BLOCK_COPIES))

    @property
    def _threads(self) -> int:
        return int(np.clip(PASS_SHARE * self.memory // (BLOCK_COPIES * BLOCK_BYTES), 1, CORES))

    def _need_to_gather(self, share: float) -> None:
        """Joining the parts copies them."""
        need_to_read(2 * share * self.n_rows * self.row_bytes + self._threads * BLOCK_COPIES * self._block_bytes)

    def fold[Result](
        self,
        work: Callable[[Block], Result],
        merge: Merge[Result],
        columns: Sequence[Hashable] | None = None,
        rows: Which = "all",
    ) -> Result:
        """One pass. `columns` are the ones that `work` needs."""
        needs_all = self.steps or (rows != "all" and not self.store.keeps_order)
        parts = self.store.parts(self.columns if needs_all or not columns else columns, self._block_bytes)
        if not parts:
            raise InputError("The table has no rows.")
        threads = self._threads
        need(threads * BLOCK_COPIES * self._block_bytes, "Reading all rows")
        on_part, progress = self._on_part(work, merge, rows), current_progress.get()
        if self.on_dask:
            return fold_on_dask(on_part, merge, parts, self.client, progress)

        def read(number: int) -> Result:
            progress(number / len(parts), "Reading all rows")
            return on_part(number, parts[number])

        rounds = (range(start, min(start + threads, len(parts))) for start in range(0, len(parts), threads))
        return merged((result for numbers in rounds for result in in_parallel(read, numbers)), merge)

    def lazily(self, work: Callable[[Block], pd.Series], example: pd.Series) -> Any:
        """The results as a Dask Series, which nothing has computed yet."""
        on_part = self._on_part(work, joined, "all")
        if isinstance(self.store, DaskStore):
            return self.store.mapped(partial(on_part, 0), self.columns, example)
        return lazy_series(on_part, self.store.parts(self.columns, self._block_bytes), example)

    def keeping(self, step: Step) -> BlockTable:
        """With a step that drops rows, each on its own merits."""
        step(self.sample.iloc[:1])  # a mistake in it shows before any pass
        return replace(self, steps=(*self.steps, step))

    def changing(self, step: Step) -> BlockTable:
        """With a step that changes each row on its own."""
        return self._knowing(step(self.sample), steps=(*self.steps, step))

    def recording(self, attrs: dict[str, Any]) -> BlockTable:
        return self._knowing(self.sample, attrs=attrs)

    def whole_if_it_fits(self) -> pd.DataFrame | BlockTable:
        if not fits_in_memory(self.n_rows, len(self.columns), self.row_bytes):
            return self
        self._need_to_gather(1)
        whole = self.fold(lambda block: block.frame, joined)
        whole.attrs = self.attrs
        return whole

    def _knowing(self, sample: pd.DataFrame, **changes: Any) -> BlockTable:
        """A table with the same rows, which need not be counted or sampled again."""
        table, sample = replace(self, **changes), sample.copy(deep=False)
        sample.attrs = table.attrs
        vars(table).update(n_rows=self.n_rows, sample=sample)
        return table

    def without_codes(self, decided: Mapping[str, bool] | None) -> BlockTable:
        """The first pass. It draws the sample, and keeps what a sample would miss: the first rows, and the extremes.

        Where nothing can be `decided`, as in a table from Python, every number is taken as given.
        """
        self._need_to_gather(self.share)
        drawn = partial(_drawn, share=self.share, keeps_order=self.store.keeps_order)

        def look(block: Block) -> tuple[pd.DataFrame, pd.DataFrame, Tally]:
            frame = block.frame
            return (
                frame[drawn(frame, block.first)],
                frame.head(HEAD_ROWS).copy(),
                {} if decided is None else extremes(frame),
            )

        def merge(parts: list[tuple[pd.DataFrame, pd.DataFrame, Tally]]) -> tuple[pd.DataFrame, pd.DataFrame, Tally]:
            samples, heads, tallies = zip(*parts, strict=True)
            tally: Tally = defaultdict(Counter)
            for name, counts in (entry for part in tallies for entry in part.items()):
                tally[name].update(counts)
            return joined(list(samples)), joined(list(heads)).head(HEAD_ROWS), tally

        sample, head, tally = self.fold(look, merge)
        codes = [] if decided is None else find_codes(sample, decided, tally, self.n_rows)
        attrs = self.attrs | code_attrs(codes, self.attrs.get("notes", []))
        return self._knowing(masked(sample, codes), attrs=attrs, head=head)

    def _on_part[Result](
        self, work: Callable[[Block], Result], merge: Merge[Result], rows: Which
    ) -> Callable[..., Result]:
        """A function that holds nothing of this table, and so is light to send."""
        steps: tuple[Step, ...] = (partial(masked, codes=self.attrs.get("codes", [])), *self.steps)
        drawn = None if rows == "all" else partial(_drawn, share=self.share, keeps_order=self.store.keeps_order)

        def blocks(number: int, part: Any) -> Iterator[Block]:
            first = number * NUMBERING
            for stored in [part] if isinstance(part, pd.DataFrame) else part:
                frame = stored if drawn is None else stored[drawn(stored, first) == (rows == "sample")]
                for step in steps:
                    frame = step(frame)
                yield Block(frame, first)
                first += len(stored)

        return lambda number, part: merged(map(work, blocks(number, part)), merge)


def _drawn(frame: pd.DataFrame, first: int, share: float, keeps_order: bool) -> Flags:
    """Which of a block's rows are in the sample. Where they come in another order each time, their values rank them."""
    drawn = np.random.default_rng(first).random(len(frame)) < share
    if not keeps_order and len((numbers := frame.select_dtypes("number")).columns):
        drawn[pd.util.hash_pandas_object(numbers, index=False).to_numpy().argsort()] = drawn.copy()
    return drawn


def joined(parts: list[Any]) -> Any:
    return pd.concat(parts)


def in_memory(table: pd.DataFrame | BlockTable) -> pd.DataFrame:
    """All of a table that fits, or else its sample."""
    return table.sample if isinstance(table, BlockTable) else table
