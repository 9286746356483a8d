"""A lab that asks for more memory than it has. GW_SOAK_SECONDS sets how long, and GW_MEMORY_GB how much it has."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import requests
from flowio import create_fcs

from benchmarks.timing import clustered, header, peak_memory, row, span
from gw_app.common.memory import GB, MB, in_bytes
from tests.support.browser import Server
from tests.support.lab import admin_link, invitation, joined

MEMBERS, COLUMNS = 10, 10
CAP = 2 * GB
LONGEST_WAIT = 600  # seconds; a job that takes longer is taken never to end


class Member:
    """Asks as the page does, and keeps the outcome and the duration of each request."""

    def __init__(self, session: requests.Session, url: str) -> None:
        self.session, self.url = session, url
        self.outcomes: list[tuple[str, str, float]] = []

    def ask(self, task: str, route: str, cancel_after: float = np.inf, **content: object) -> dict:
        start = time.perf_counter()
        while (reply := self.session.post(f"{self.url}api/{route}", json=content)).status_code == 202:
            if (waited := time.perf_counter() - start) > min(cancel_after, LONGEST_WAIT):
                self.session.post(f"{self.url}api/cancel", json=reply.json())
                self.outcomes.append((task, "cancelled" if waited < LONGEST_WAIT else "never ended", waited))
                return {}
            time.sleep(0.1)
        outcome = {200: "answered", 400: "refused"}.get(reply.status_code, f"status {reply.status_code}")
        self.outcomes.append((task, outcome, time.perf_counter() - start))
        return (
            json.loads(reply.content[4 : 4 + int.from_bytes(reply.content[:4], "little")]) if reply.ok else reply.json()
        )

    def upload(self, path: Path) -> dict:
        start = time.perf_counter()
        with path.open("rb") as file:
            reply = self.session.put(f"{self.url}api/upload?name={path.name}", data=file)
        self.outcomes.append(
            ("upload", "answered" if reply.ok else f"status {reply.status_code}", time.perf_counter() - start)
        )
        return reply.json()["source"]

    def open(self, source: dict, task: str = "open") -> dict:
        return self.ask(task, "frame", edits=[{"name": "open", "value": source}])

    def drag(self, view: dict, rng: np.random.Generator) -> None:
        for _ in range(10):
            self.ask("drag", "frame", view=view, edits=[{"name": "center", "value": rng.uniform(300, 700)}])
            time.sleep(0.1)

    def work(self, path: Path, seed: int, until: float) -> None:
        rng = np.random.default_rng(seed)
        while time.perf_counter() < until:
            step = {"kind": "filter", "expression": f"c0 < {rng.uniform(1, 9)}"}
            source = self.upload(path) | {"recipe": [step]}
            if view := self.open(source, "filter").get("page", {}).get("view"):
                self.drag(view, rng)
                self.ask("compare", "frame", view=view, tab="compare", compare={"label": "group"})
                self.ask("survey", "frame", rng.choice([np.inf, rng.uniform(0.5, 20)]), view=view, tab="survey")


@contextmanager
def lab(folder: Path, count: int, **environment: str) -> Iterator[tuple[psutil.Process, list[Member]]]:
    with Server(folder / "home", GW_BEHIND_PROXY="1", **environment) as server:
        admin = joined(admin_link(server), "admin")
        members = [Member(joined(invitation(admin, server.url), f"member {n}"), server.url) for n in range(count)]
        time.sleep(8)  # until the kernels are loaded
        yield psutil.Process(server.process.pid), members


def soak(folder: Path) -> None:
    duration, budget = float(os.environ.get("GW_SOAK_SECONDS", 300)), float(os.environ.get("GW_MEMORY_GB", 1)) * GB
    shares = np.linspace(0.6, 1.4, MEMBERS) / MEMBERS
    paths = [folder / f"{n}.{'csv' if n % 2 else 'parquet'}" for n in range(MEMBERS)]
    for seed, (path, share) in enumerate(zip(paths, shares, strict=True)):
        n = int(3 * budget * share / (16 * COLUMNS))  # an open table takes 16 bytes for each value
        table = (
            pd.DataFrame(clustered(n, COLUMNS, seed))
            .add_prefix("c")
            .assign(group=np.array(list("xyz"))[np.arange(n) % 3])
        )
        table.to_parquet(path) if path.suffix == ".parquet" else pa.csv.write_csv(pa.table(table.round(5)), path)
    with lab(folder, MEMBERS, GW_MEMORY_GB=str(budget / GB)) as (process, members), ThreadPoolExecutor(MEMBERS) as pool:
        idle, start = process.memory_info().rss, time.perf_counter()
        list(pool.map(Member.work, members, paths, range(MEMBERS), [start + duration] * MEMBERS))
        took, peak = time.perf_counter() - start, peak_memory(process.pid)
    outcomes = pd.DataFrame([one for member in members for one in member.outcomes], columns=["task", "outcome", "time"])
    header("Request", "Outcomes", "Median", "Longest")
    for task, some in outcomes.groupby("task", sort=False):
        counts = ", ".join(f"{count} {outcome}" for outcome, count in Counter(some["outcome"]).items())
        row(task, counts, span(some["time"].median()), span(some["time"].max()))
    print(
        f"\nThe last job ended after {took:.0f} s. Idle {in_bytes(idle)}, peak {in_bytes(peak)}:"
        f" {(peak - idle) / budget:.2f}× the budget of {in_bytes(budget)} above idle.\n"
    )


def oversized(folder: Path) -> Iterator[Path]:
    book = openpyxl.Workbook()
    for values in [list("abc"), *clustered(200, 3).tolist()]:
        book.active.append(values)
    for n in range(4):
        notes = book.create_sheet(f"notes {n}")
        notes["A1"] = notes["CA1048576"] = "x"
    book.save(path := folder / "far cells.xlsx")
    yield path
    table = pa.table(pd.DataFrame(clustered(10**6, 10)).add_prefix("c"))
    text = pa.DictionaryArray.from_arrays(np.arange(10**6, dtype=np.int32) % 7, [str(n) * 1000 for n in range(7)])
    pq.write_table(table.append_column("text", text), path := folder / "long text.parquet", store_schema=False)
    yield path
    with (path := folder / "5e6 by 30.fcs").open("wb") as file:
        create_fcs(file, np.random.default_rng(0).random(30 * 5 * 10**6, np.float32), [f"c{j}" for j in range(30)])
    yield path


def capped(folder: Path) -> None:
    def cap(pid: int = 0) -> None:
        resource.prlimit(pid, resource.RLIMIT_DATA, (CAP, CAP))

    header(f"Under a cap of {in_bytes(CAP)}", "In the page", "A colleague's frames", "`gw survey`")
    with lab(folder, 2, GW_MEMORY_GB=str(CAP / GB / 2)) as (process, (member, colleague)), ThreadPoolExecutor() as pool:
        cap(process.pid)
        view = colleague.open({"dataset": "hipparcos"})["page"]["view"]

        def drag_until(stop: threading.Event) -> None:
            while not stop.is_set():
                colleague.drag(view, np.random.default_rng(0))

        for path in oversized(folder):
            colleague.outcomes.clear()
            dragging = pool.submit(drag_until, stop := threading.Event())
            reply = member.open(member.upload(path))
            stop.set()
            dragging.result()
            frames = Counter(outcome for _, outcome, _ in colleague.outcomes)
            command = [sys.executable, "-c", "from gw_app.cli import main; main()", "survey", path]
            said = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
            row(
                f"{path.name}, {path.stat().st_size / MB:.3g} MB",
                reply.get("error") or reply["text"]["dataset-size"],
                ", ".join(f"{count} {outcome}" for outcome, count in frames.items()),
                said.stdout.partition(".")[0] or said.stderr.splitlines()[-1],
            )
        print(f"\nThe server's peak was {in_bytes(peak_memory(process.pid))}.")


def run() -> None:
    for part in (soak, capped):
        with tempfile.TemporaryDirectory() as folder:
            part(Path(folder))
