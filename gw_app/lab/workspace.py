"""One installation's stored work, and the tables that it holds open."""

from collections.abc import Callable, Hashable
from typing import Any

import pandas as pd
from pydantic import Field

from gw_app.common.frozen import Frozen
from gw_app.common.progress import Progress, current_progress
from gw_app.explorer import Explorer
from gw_app.files.cells import Decimal
from gw_app.lab.accounts import Accounts
from gw_app.lab.budget import Budget
from gw_app.lab.database import STORE, Database
from gw_app.lab.datasets import Datasets
from gw_app.lab.jobs import Jobs
from gw_app.lab.log import FeatureLog
from gw_app.lab.settings import Settings, make_home
from gw_app.lab.visits import Visits
from gw_app.tables.blocks import BlockTable, in_memory
from gw_app.tables.cluster import Scheduler
from gw_app.tables.recipe import Step, prepare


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
    """Tables and results are kept for all members together. Each use first checks that the user may open the data."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        make_home(settings.home)
        database = Database(settings.home / STORE)
        self.accounts = Accounts(database)
        self.datasets = Datasets(database, settings)
        self.log = FeatureLog(database, self.datasets)
        self.visits = Visits(database, self.datasets)
        self.budget = Budget(settings.memory)
        self.jobs = Jobs(self.budget)
        self._scheduler = Scheduler(settings.scheduler) if settings.scheduler else None

    def _prepared(self, source: Source, steps: int) -> pd.DataFrame | BlockTable:
        """After the recipe's first `steps`."""
        dataset = self.datasets.get(source.dataset)

        def make() -> pd.DataFrame | BlockTable:
            if steps:
                table = prepare(self._prepared(source, steps - 1), [source.recipe[steps - 1]])
            else:
                current_progress.get()(0, "Reading the table")
                table = dataset.load(client=self._scheduler, **source.reading)
            in_memory(table)  # a sample is drawn here, where the budget sees it
            return table

        return self.budget.kept((dataset.stamp, repr(source.reading), source.recipe[:steps]), make)

    def table(self, source: Source) -> pd.DataFrame:
        """As read from its file; of a table in blocks, the sample."""
        return in_memory(self._prepared(source, 0))

    def prepared(self, source: Source) -> pd.DataFrame:
        return in_memory(self._prepared(source, len(source.recipe)))

    def explorer(self, source: Source) -> Explorer:
        def make() -> Explorer:
            return Explorer(self._prepared(source, len(source.recipe)), source.columns, source.label, source.id)

        return self.budget.kept(self.identity(source), make)

    def identity(self, source: Source) -> Hashable:
        """Stands for the source's rows in a key. It changes when the file does."""
        return self.datasets.get(source.dataset).stamp, source

    def result[Result](self, source: Source, key: Hashable, work: Callable[[], Result]) -> Result:
        """Work on a table, done once for everyone. `key` must name all else that the result depends on."""
        return self.budget.kept((self.identity(source), key), work)

    def search[Result](self, source: Source, key: Hashable, work: Callable[[Progress], Result]) -> Result:
        """As `result`, for work so long that it takes turns with other searches."""
        return self.budget.kept((self.identity(source), key), lambda: work(current_progress.get()), search=True)
