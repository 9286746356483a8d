"""Kills the server fifty times during writes and uploads."""

import tempfile
from pathlib import Path

from tests.support.kills import lost_writes


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print("Fifty kills: {} writes acknowledged, {} lost".format(*lost_writes(Path(folder), 50)))
