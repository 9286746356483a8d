"""Dask, which is optional: its frames as blocks, and its workers as the ones that read them."""

import socket
import sys
import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from gw_app.common.errors import InputError
from gw_app.common.progress import Progress
from gw_app.tables.columns import refuse_duplicates
from gw_app.tables.merging import merged

CONNECT_SECONDS = 10
WORKER_SECONDS = 30  # that a pass waits for a cluster with no workers


def is_dask_frame(table: object) -> bool:
    """Whoever has one has imported Dask, so others need not wait for that."""
    return "dask.dataframe" in sys.modules and isinstance(table, sys.modules["dask.dataframe"].DataFrame)


def _need_dask() -> None:
    try:
        import distributed  # noqa: F401
    except ModuleNotFoundError:
        raise InputError('That needs Dask. Install it with: pip install "dask[dataframe,distributed]"') from None


class Scheduler:
    """The connection to a Dask scheduler. Dask's client gives up on one that is away for long, so a new one is made."""

    def __init__(self, address: str) -> None:
        _need_dask()
        self._address, self._lock = address, threading.Lock()
        self._client = self._connect()

    def client(self) -> Any:
        with self._lock:
            if self._client.status != "running":
                lost, self._client = self._client, self._connect()
                with suppress(TimeoutError, OSError):
                    lost.close(timeout=1)
            return self._client

    def _connect(self) -> Any:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port

        try:
            # A client that fails to connect holds up the program's exit.
            socket.create_connection(get_address_host_port(self._address), CONNECT_SECONDS).close()
            return Client(self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError, ValueError:
            raise InputError(f"No Dask scheduler answers at {self._address}.") from None


class DaskStore:
    n_rows = None  # not known without a pass
    keeps_order = False  # after a shuffle or a merge, each pass has its own

    def __init__(self, frame: Any) -> None:
        refuse_duplicates(frame.columns)
        self._frame, self.columns = frame, list(frame.columns)

    def row_bytes(self, columns: Sequence[Hashable]) -> float:
        return 8 * len(columns)

    def parts(self, columns: Sequence[Hashable], block_bytes: int) -> list[Any]:
        return list(self._frame[list(columns)].to_delayed())

    def mapped(self, work: Callable[[Any], Any], columns: Sequence[Hashable], example: Any) -> Any:
        """A Series that Dask knows to be partitioned as the user's frame is. Otherwise it would align the two by
        their index, which starts anew in each file.
        """
        return self._frame.map_partitions(lambda part: work(part[list(columns)]), meta=example)


def _tasks(work: Callable[[int, Any], Any], parts: Sequence[Any]) -> list[Any]:
    from dask.delayed import Delayed, delayed

    shared = delayed(work, traverse=False)  # one copy in the graph, not one per part
    return [
        shared(n, part if isinstance(part, Delayed) else delayed(part, traverse=False)) for n, part in enumerate(parts)
    ]


def fold_on_dask[Result](
    work: Callable[[int, Any], Result],
    merge: Callable[[list[Result]], Result],
    parts: Sequence[Any],
    client: Any,
    progress: Progress,
) -> Result:
    """Results merge in a fixed tree, so the answer is the same whichever workers compute it, or die."""
    from dask.delayed import delayed

    total = merged(_tasks(work, parts), delayed(merge))
    if client is None:
        return total.compute()
    client = client.client() if isinstance(client, Scheduler) else client
    try:
        client.wait_for_workers(1, WORKER_SECONDS)
    except TimeoutError, OSError:
        raise InputError("The Dask cluster has no workers, or does not answer.") from None
    outcome = client.compute(total)
    try:
        while True:
            progress(0, "The cluster is reading all rows")
            with suppress(TimeoutError):
                return outcome.result(0.2)
    except CancelledError:
        raise InputError("The Dask scheduler went away during the work. Try again once it is back.") from None
    finally:
        outcome.release()


def lazy_series(work: Callable[[int, Any], Any], parts: Sequence[Any], example: Any) -> Any:
    _need_dask()
    from dask.dataframe import from_delayed

    return from_delayed(_tasks(work, parts), example, verify_meta=False)
