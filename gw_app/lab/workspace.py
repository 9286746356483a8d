"""One installation's stored work, and the tables that it holds open."""

import os
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from weakref import WeakKeyDictionary

import pandas as pd
from cachetools import LRUCache, cached
from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict

from gw_app.errors import InputError
from gw_app.explorer import Explorer
from gw_app.lab.database import Database
from gw_app.lab.datasets import Dataset, Datasets
from gw_app.lab.jobs import Jobs, Result, Shelf, new_shelf
from gw_app.lab.log import FeatureLog
from gw_app.progress import Progress

OPEN_TABLES = 4


class Source(BaseModel):
    """A data set and the columns in use."""

    model_config = ConfigDict(frozen=True)

    dataset: str
    columns: tuple[str, ...] | None = None


def default_home() -> Path:
    return Path(os.environ.get("GW_HOME") or user_data_path("gaussian-windows", appauthor=False)).expanduser()


class Workspace:
    def __init__(self, home: Path) -> None:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot store work in {home}: {error.strerror}. Set GW_HOME to another folder.") from None
        database = Database(home / "store.sqlite")
        self.datasets = Datasets(database, home)
        self.jobs = Jobs()
        self._shelves: WeakKeyDictionary[Explorer, Shelf] = WeakKeyDictionary()
        self.log = FeatureLog(database)
        # With a condition, requests that need the same table wait for one load.
        self._table = cached(LRUCache(OPEN_TABLES), lambda d: d.stamp, condition=threading.Condition())(Dataset.load)
        self._explorer = cached(LRUCache(OPEN_TABLES), lambda d, c: (d.stamp, c), condition=threading.Condition())(
            self._open
        )

    def table(self, dataset_id: str) -> pd.DataFrame:
        return self._table(self.datasets.get(dataset_id))

    def explorer(self, source: Source) -> Explorer:
        return self._explorer(self.datasets.get(source.dataset), source.columns)

    def result(self, source: Source, key: Hashable, work: Callable[[Progress], Result]) -> Result:
        """Long work on an open table, done once. Raises Pending while it runs."""
        return self.jobs.result(self._shelves.setdefault(self.explorer(source), new_shelf()), key, work)

    def _open(self, dataset: Dataset, columns: tuple[str, ...] | None) -> Explorer:
        return Explorer(self._table(dataset), columns)
