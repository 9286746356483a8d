"""Findings, stored under the digests by which views name them. Only a view can tell anyone a digest."""

import re
import time
import zlib
from collections.abc import Iterable
from typing import Any

from gw_app.common.memory import need
from gw_app.lab.budget import Budget
from gw_app.lab.database import Database
from gw_app.selections.finding import Finding

SPARE_DAYS = 30  # for a finding that only an open tab or a link may know of
UNPACKED_BYTES = 6  # of memory, per byte stored


class Findings:
    def __init__(self, database: Database, budget: Budget) -> None:
        self._database, self._budget = database, budget

    def keep(self, finding: Finding) -> str:
        """Returns its digest."""
        with self._database.transaction() as connection:
            connection.execute(
                "INSERT INTO findings VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET time = excluded.time",
                (finding.digest, zlib.compress(finding.model_dump_json().encode(), 1), time.time()),
            )
        return finding.digest

    def get(self, digest: str) -> Finding | None:
        """None once it has been forgotten. No other finding ever stands in for it."""

        def load() -> Finding:
            with self._database.transaction() as connection:
                (packed,) = connection.execute("SELECT finding FROM findings WHERE digest = ?", (digest,)).fetchone()
            need(UNPACKED_BYTES * len(packed), "Opening this feature")
            return Finding.model_validate_json(zlib.decompress(packed))

        with self._database.transaction() as connection:
            stored = connection.execute("SELECT 1 FROM findings WHERE digest = ?", (digest,)).fetchone()
        return self._budget.kept(("finding", digest), load) if stored else None

    def named_in(self, views: Iterable[dict[str, Any]]) -> dict[str, Finding]:
        digests = {view["finding"]["name"] for view in views if view.get("finding")}
        return {digest: finding for digest in sorted(digests) if (finding := self.get(digest)) is not None}

    def forget_unused(self) -> None:
        with self._database.transaction(write=True) as connection:
            old = connection.execute("SELECT digest FROM findings WHERE time < ?", (time.time() - 86_400 * SPARE_DAYS,))
            unused = {digest for (digest,) in old}
            for (view,) in (
                connection.execute("SELECT view FROM entries UNION ALL SELECT view FROM visits") if unused else ()
            ):
                unused -= set(re.findall("[0-9a-f]{32}", view))
            connection.executemany("DELETE FROM findings WHERE digest = ?", [(digest,) for digest in unused])
