"""Where each member left off in each data set."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gw_app.common.errors import InputError
from gw_app.lab.accounts import current_user
from gw_app.lab.database import Database
from gw_app.lab.datasets import Dataset, Datasets


@dataclass(frozen=True)
class Visit:
    dataset: Dataset
    view: dict[str, Any]
    time: float


class Visits:
    def __init__(self, database: Database, datasets: Datasets) -> None:
        self._database, self._datasets = database, datasets

    def keep(self, dataset: str, view: dict[str, Any], replace: bool = True) -> None:
        """Without `replace`, a view that is kept already stays, and only becomes the latest."""
        values = (current_user.get().id, self._datasets.get(dataset).id, json.dumps(view), time.time())
        with self._database.transaction() as connection:
            connection.execute(
                "INSERT INTO visits VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET time = excluded.time, view = iif(?, excluded.view, view)",
                (*values, replace),
            )

    def latest(self, most: int) -> list[Visit]:
        with self._database.transaction() as connection:
            rows = connection.execute(
                "SELECT * FROM visits WHERE user = ? ORDER BY time DESC", (current_user.get().id,)
            ).fetchall()
        visits: list[Visit] = []
        for row in rows:
            with suppress(InputError):  # deleted, or no longer shared
                visits.append(Visit(self._datasets.get(row["dataset"]), json.loads(row["view"]), row["time"]))
            if len(visits) == most:
                break
        return visits
