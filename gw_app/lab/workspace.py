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
from gw_app.tables.first_steps import first_steps
from gw_app.tables.recipe import applied, fitted, recorded
from gw_app.tables.step import Fitted
from gw_app.tables.steps import Step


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

    def original(self, source: Source) -> pd.DataFrame | BlockTable:
        """As read from its file, with the user's roles. It gets no steps but those of the source's recipe."""
        dataset = self.datasets.get(source.dataset)

        def read() -> pd.DataFrame | BlockTable:
            current_progress.get()(0, "Reading the table")
            in_memory(table := dataset.load(client=self._scheduler, **source.reading))  # the budget sees the sample
            return table

        table = self.budget.kept((self.identity(source.as_read.but(roles=())), "read"), read)
        roles = (table.attrs.get("roles", {}) if source.guesses > 1 else {}) | dict(source.roles)
        return recorded(table, table.attrs | {"roles": roles, "guesses": source.guesses, "as read": False})

    def _prepared(self, source: Source, steps: int, like: Source | None = None) -> pd.DataFrame | BlockTable:
        """After the first `steps` of the recipe: its own, or else that of `like`, as it was fitted there."""
        if not steps:
            return self.original(source)
        recipe = (like or source).recipe

        def make() -> pd.DataFrame | BlockTable:
            learned = self._fitted(like or source, steps - 1)
            in_memory(table := applied(recipe[steps - 1], learned, self._prepared(source, steps - 1, like)))
            return table

        return self.budget.kept(
            (self.identity(source.as_read), recipe[:steps], like and self.identity(like.as_read)), make
        )

    def _fitted(self, source: Source, step: int) -> Fitted:
        key = ("fitted", source.recipe[: step + 1])
        return self.result(source.as_read, key, lambda: fitted(source.recipe[step], self._prepared(source, step)))

    def table(self, source: Source) -> pd.DataFrame:
        """As read from its file; of a table in blocks, the sample."""
        return in_memory(self.original(source))

    def prepared(self, source: Source, steps: int | None = None) -> pd.DataFrame:
        """After the recipe's first `steps`, or all."""
        return in_memory(self._prepared(source, len(source.recipe) if steps is None else steps))

    def first_steps(self, source: Source) -> tuple[Step, ...]:
        """The recipe that its file opens with."""
        return self.result(source.as_read, "first steps", lambda: tuple(first_steps(self.table(source))))

    def afresh(self, dataset: str) -> Source:
        """How a data set opens where nobody has set it up."""
        return (source := Source(dataset=dataset)).but(recipe=self.first_steps(source))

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
