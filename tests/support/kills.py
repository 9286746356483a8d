"""Kills a server at random moments while it stores entries and uploads."""

import json
import random
import threading
from contextlib import suppress

import requests

from gw_app.lab.settings import Settings
from gw_app.lab.workspace import Workspace
from tests.support.browser import Server
from tests.support.frames import posted


def lost_writes(home, kills):
    """The number of writes that were acknowledged, and of those that are missing afterwards."""
    chance, entries, uploads = random.Random(0), [], {}

    def log(owner, url):
        reply = posted(owner, url + "api/frame", {"edits": [{"name": "open", "value": {"dataset": "pollen"}}]}).content
        view = json.loads(reply[4 : 4 + int.from_bytes(reply[:4], "little")])["page"]["view"]
        while True:
            entries.append(posted(owner, url + "api/log", {"view": view | {"fade": chance.random()}}).json()["entry"])
            writing.set()

    def upload(owner, url):
        while True:
            content = ("a,b\n" + "".join(f"{chance.random()},{chance.random()}\n" for _ in range(2000))).encode()
            uploads[owner.put(url + "api/upload?name=u", data=content).json()["source"]["dataset"]] = content

    def until_killed(work, server):
        with suppress(requests.RequestException):
            work(server.session(), server.url)

    for _ in range(kills):
        writing = threading.Event()
        with Server(home) as server:
            writers = [threading.Thread(target=until_killed, args=(work, server)) for work in (log, upload)]
            for writer in writers:
                writer.start()
            assert writing.wait(60)
            threading.Event().wait(chance.uniform(0, 0.4))
        for writer in writers:
            writer.join()
    workspace = Workspace(Settings(home))
    kept = {found.id: found.path.read_bytes() for found in workspace.datasets.listed()}
    lost = set(entries) - {entry.id for entry in workspace.log.entries("pollen")}
    return len(entries) + len(uploads), len(lost) + sum(kept.get(name) != content for name, content in uploads.items())
