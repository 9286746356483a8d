"""One installation's stored work, and the tables that it holds open."""

from collections.abc import Callable, Hashable

import pandas as pd

from gw_app.common.progress import Progress, current_progress
from gw_app.explorer import Explorer
from gw_app.lab.accounts import Accounts
from gw_app.lab.budget import Budget
from gw_app.lab.database import STORE, Database
from gw_app.lab.datasets import Datasets
from gw_app.lab.findings import Findings
from gw_app.lab.jobs import Jobs
from gw_app.lab.log import FeatureLog
from gw_app.lab.settings import Settings, make_home
from gw_app.lab.visits import Visits
from gw_app.state.source import Source
from gw_app.tables.blocks import BlockTable, in_memory
from gw_app.tables.cluster import Scheduler
from gw_app.tables.recipe import applied, fitted
from gw_app.tables.steps import Fitted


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
        self.findings = Findings(database, self.budget)
        self.jobs = Jobs(self.budget)
        self._scheduler = Scheduler(settings.scheduler) if settings.scheduler else None

    def _prepared(self, source: Source, steps: int, like: Source | None = None) -> pd.DataFrame | BlockTable:
        """After the first `steps` of the recipe: its own, or else that of `like`, as it was fitted there."""
        dataset, recipe = self.datasets.get(source.dataset), (like or source).recipe

        def make() -> pd.DataFrame | BlockTable:
            if steps:
                table = applied(self._fitted(like or source, steps - 1), self._prepared(source, steps - 1, like))
            else:
                current_progress.get()(0, "Reading the table")
                table = dataset.load(client=self._scheduler, **source.reading)
            in_memory(table)  # a sample is drawn here, where the budget sees it
            return table

        fitted_on = like and steps and self.identity(like.as_read)
        return self.budget.kept((self.identity(source.as_read), recipe[:steps], fitted_on or None), make)

    def _fitted(self, source: Source, step: int) -> Fitted:
        key = ("fitted", source.recipe[: step + 1])
        return self.result(source.as_read, key, lambda: fitted(source.recipe[step], self._prepared(source, step)))

    def table(self, source: Source) -> pd.DataFrame:
        """As read from its file; of a table in blocks, the sample."""
        return in_memory(self._prepared(source, 0))

    def prepared(self, source: Source) -> pd.DataFrame:
        return in_memory(self._prepared(source, len(source.recipe)))

    def explorer(self, source: Source) -> Explorer:
        def make() -> Explorer:
            if source.within is not None:
                return self.explorer(source.but(within=None)).within(source.within)
            return Explorer(self._prepared(source, len(source.recipe)), source.columns, source.label, source.id)

        return self.budget.kept(self.identity(source), make)

    def alongside(self, source: Source, other: Source) -> Explorer:
        """Another data set, as it is read, then prepared by the recipe fitted on `source`, in the same columns."""

        def make() -> Explorer:
            if source.within is not None:
                return self.alongside(source.but(within=None), other).within(source.within)
            return self.explorer(source).alongside(self._prepared(other, len(source.recipe), source))

        return self.result(source, ("alongside", self.identity(other.as_read)), make)

    def identity(self, source: Source) -> Hashable:
        """Stands for the source's rows in a key. It changes when the file does."""
        return self.datasets.get(source.dataset).stamp, source

    def result[Result](self, source: Source, key: Hashable, work: Callable[[], Result]) -> Result:
        """Work on a table, done once for everyone. `key` must name all else that the result depends on."""
        return self.budget.kept((self.identity(source), key), work)

    def search[Result](self, source: Source, key: Hashable, work: Callable[[Progress], Result]) -> Result:
        """As `result`, for work so long that it takes turns with other searches."""
        return self.budget.kept((self.identity(source), key), lambda: work(current_progress.get()), search=True)
