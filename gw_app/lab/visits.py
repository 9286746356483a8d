"""Where each member left off in each data set."""

import time
from contextlib import suppress
from dataclasses import dataclass

from gw_app.common.errors import InputError
from gw_app.lab.accounts import current_user
from gw_app.lab.database import Database
from gw_app.lab.datasets import Dataset, Datasets
from gw_app.state.view import View


@dataclass(frozen=True)
class Visit:
    dataset: Dataset
    view: View
    time: float


class Visits:
    def __init__(self, database: Database, datasets: Datasets) -> None:
        self._database, self._datasets = database, datasets

    def keep(self, view: View, replace: bool = True) -> None:
        """Without `replace`, a view that is kept already stays, and only becomes the latest."""
        values = (
            current_user.get().id,
            self._datasets.get(view.source.dataset).id,
            view.model_dump_json(),
            time.time(),
        )
        with self._database.transaction() as connection:
            connection.execute(
                "INSERT INTO visits VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET time = excluded.time, view = iif(?, excluded.view, view)",
                (*values, replace),
            )

    def last_view(self, dataset: str) -> View | None:
        """It holds the sheet, the decimal mark and the recipe that the user chose for this data set."""
        values = (current_user.get().id, self._datasets.get(dataset).id)
        with self._database.transaction() as connection:
            row = connection.execute("SELECT view FROM visits WHERE (user, dataset) = (?, ?)", values).fetchone()
        return row and View.model_validate_json(row["view"])

    def latest(self, most: int) -> list[Visit]:
        with self._database.transaction() as connection:
            rows = connection.execute(
                "SELECT * FROM visits WHERE user = ? ORDER BY time DESC", (current_user.get().id,)
            ).fetchall()
        visits: list[Visit] = []
        for row in rows:
            with suppress(InputError):  # deleted, or no longer shared
                visits.append(
                    Visit(self._datasets.get(row["dataset"]), View.model_validate_json(row["view"]), row["time"])
                )
            if len(visits) == most:
                break
        return visits
