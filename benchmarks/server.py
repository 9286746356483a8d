"""Ten people dragging while a survey runs. GW_SOAK_SECONDS sets how long they drag."""

import json
import os
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import requests

from benchmarks.timing import clustered, header, row, span
from tests.support.browser import Server
from tests.support.frames import posted
from tests.support.lab import admin_link, invitation, joined

RATE = 5  # frames per second and person
SOURCE = {"dataset": "folder:table.csv"}


def drag(member: requests.Session, url: str, number: int, duration: float) -> list[float]:
    def frame(**asked: object) -> dict:
        while (reply := member.post(url + "api/frame", json=asked)).status_code == 202:
            pass
        reply.raise_for_status()
        return json.loads(reply.content[4 : 4 + int.from_bytes(reply.content[:4], "little")])["page"]["view"]

    view = frame(
        edits=[{"name": "open", "value": SOURCE}, {"name": "typed-center", "index": 1, "value": str(number / 10)}]
    )
    rng, times, start = np.random.default_rng(number), [], time.perf_counter() + 1
    for n in range(int(duration * RATE)):
        time.sleep(max(0, start + (n + rng.random()) / RATE - time.perf_counter()))
        asked = time.perf_counter()
        view = frame(view=view, built_for=view["source"], edits=[{"name": "center", "value": rng.uniform(300, 700)}])
        times.append(time.perf_counter() - asked)
        assert view["center"][1] == number / 10, "someone else's view"
    return times


def survey_until(member: requests.Session, url: str, stop: threading.Event) -> int:
    """One survey after another, each on another order of the columns."""
    rng, count = np.random.default_rng(0), 0
    while not stop.is_set():
        source = SOURCE | {"columns": [f"c{j}" for j in rng.permutation(10)]}
        reply = posted(member, url + "api/frame", {"tab": "survey", "edits": [{"name": "open", "value": source}]})
        reply.raise_for_status()
        count += 1
    return count


def run() -> None:
    duration = float(os.environ.get("GW_SOAK_SECONDS", 600))
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(clustered(100_000, 10)).add_prefix("c").to_csv(Path(folder, "table.csv"), index=False)
        with Server(Path(folder, ".home"), GW_BEHIND_PROXY="1", GW_DATA=folder, GW_MEMORY_GB="0.3") as server:
            admin = joined(admin_link(server), "admin")
            members = [joined(invitation(admin, server.url), f"member {n}") for n in range(10)]
            alone, stop, memory = drag(members[0], server.url, 0, 10), threading.Event(), []
            with ThreadPoolExecutor(11) as pool:
                surveys = pool.submit(survey_until, admin, server.url, stop)
                drags = [pool.submit(drag, member, server.url, n, duration) for n, member in enumerate(members)]
                while not all(future.done() for future in drags):
                    memory.append(psutil.Process(server.process.pid).memory_info().rss / 1e6)
                    time.sleep(1)
                stop.set()
            together = [frame for future in drags for frame in future.result()]
        header("Dragging on 100,000 × 10", "Median frame", "95th percentile")
        for name, times in (("one person", alone), (f"ten people, during {surveys.result()} surveys", together)):
            row(name, span(np.median(times)), span(np.quantile(times, 0.95)))
        fifths = ", ".join(f"{part.mean():.0f}" for part in np.array_split(memory, 5))
        print(f"\nMemory over {duration:.0f} s, by fifths: {fifths} MB")
