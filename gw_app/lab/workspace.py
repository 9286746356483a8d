"""One installation's stored work, and the tables that it holds open."""

import threading
from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached
from pydantic import Field

from gw_app.errors import InputError
from gw_app.explorer import Explorer
from gw_app.frozen import Frozen
from gw_app.lab.accounts import Accounts
from gw_app.lab.database import STORE, Database
from gw_app.lab.datasets import Datasets
from gw_app.lab.jobs import Jobs, Result, Shelf, new_shelf
from gw_app.lab.log import FeatureLog
from gw_app.lab.settings import Settings
from gw_app.lab.visits import Visits
from gw_app.progress import Progress
from gw_app.tables.blocks import BlockTable, in_memory
from gw_app.tables.cells import Decimal
from gw_app.tables.cluster import connect
from gw_app.tables.recipe import Step, prepare

MOST_OPEN = 64
QUICK_BYTES = 2**24  # a smaller file is read before progress could be shown


class Source(Frozen):
    """A data set: how to read it, how to prepare it, and which columns to use."""

    dataset: str
    sheet: str | None = None
    separator: str | None = None
    decimal: Decimal | None = None
    header: int | None = None
    missing_codes: tuple[tuple[str, bool], ...] = ()
    recipe: tuple[Step, ...] = Field(default=(), max_length=100)
    columns: tuple[str, ...] | None = None
    label: str | None = None
    id: str | None = None

    @property
    def reading(self) -> dict[str, Any]:
        """The options for `read_table`."""
        return {name: getattr(self, name) for name in ("sheet", "separator", "decimal", "header")} | {
            "missing_codes": dict(self.missing_codes)
        }


class Workspace:
    def __init__(self, settings: Settings) -> None:
        self.settings, home = settings, settings.home
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot store work in {home}: {error.strerror}. Set GW_HOME to another folder.") from None
        database = Database(home / STORE)
        self.accounts = Accounts(database)
        self.datasets = Datasets(database, settings)
        self.log = FeatureLog(database, self.datasets)
        self.visits = Visits(database, self.datasets)
        self.jobs, self._opening = Jobs(), new_shelf()
        self._client = connect(settings.scheduler) if settings.scheduler else None
        self._shelves: WeakKeyDictionary[Explorer, Shelf] = WeakKeyDictionary()
        self._open: LRUCache[Hashable, Any] = LRUCache(settings.memory, self._weight)
        # With a condition, requests that need the same table wait for one load.
        self._kept = cached(self._open, lambda key, _: key, condition=threading.Condition())(lambda _, make: make())

    def _weight(self, kept: pd.DataFrame | BlockTable | Explorer) -> int:
        """Bytes, but so limited that the table in use always fits. An explorer keeps its table alive."""
        table, rows = (kept.table, kept.rows.tiles.nbytes) if isinstance(kept, Explorer) else (in_memory(kept), 0)
        return int(
            np.clip(table.memory_usage().sum() + rows, self.settings.memory // MOST_OPEN, self.settings.memory // 2)
        )

    def _read(self, source: Source) -> pd.DataFrame | BlockTable:
        dataset = self.datasets.get(source.dataset)
        return self._kept(
            (dataset.stamp, repr(source.reading)), lambda: dataset.load(client=self._client, **source.reading)
        )

    def _prepared(self, source: Source) -> pd.DataFrame | BlockTable:
        def make() -> pd.DataFrame | BlockTable:
            in_memory(table := prepare(self._read(source), source.recipe))  # sampled here, not under the cache's lock
            return table

        key = (self.datasets.get(source.dataset).stamp, repr(source.reading), source.recipe)
        return self._kept(key, make) if source.recipe else self._read(source)

    def table(self, source: Source) -> pd.DataFrame:
        """As read from its file; of a table in blocks, the sample."""
        return in_memory(self._read(source))

    def prepared(self, source: Source) -> pd.DataFrame:
        return in_memory(self._prepared(source))

    def explorer(self, source: Source) -> Explorer:
        key = (self.datasets.get(source.dataset).stamp, source)
        return self._kept(key, lambda: Explorer(self._prepared(source), source.columns, source.label, source.id))

    def opened(self, source: Source) -> Explorer:
        """As `explorer`, but raises Pending while a large table is read."""
        dataset = self.datasets.get(source.dataset)
        if (key := (dataset.stamp, source)) not in self._open and dataset.size > QUICK_BYTES:
            # The job keeps no table, or it would outlive its place in the cache.
            self.jobs.result(self._opening, key, lambda _: bool(self.explorer(source)), doing="Reading the table")
            self._opening.pop(key, None)
        return self.explorer(source)

    def result(self, source: Source, key: Hashable, work: Callable[[Progress], Result]) -> Result:
        """Long work on an open table, done once. Raises Pending while it runs."""
        return self.jobs.result(self._shelves.setdefault(self.explorer(source), new_shelf()), key, work)
