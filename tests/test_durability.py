import errno
import io
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import gw_app as gw
from gw_app.cli import main
from gw_app.lab.database import MIGRATIONS
from gw_app.lab.project import open_project
from gw_app.lab.workspace import Workspace
from tests.frames import frame, opened
from tests.kills import lost_writes

STORED = Path(__file__).parent / "stored"


def test_kills_lose_no_acknowledged_write(tmp_path):
    """`make benchmark ARGS=server` does fifty."""
    acknowledged, lost = lost_writes(tmp_path / "killed", kills=4)
    assert acknowledged > 4
    assert lost == 0


def test_a_backup_brings_everything_back(workspace, tmp_path, monkeypatch, capsys):
    dataset = workspace.datasets.upload("mine", io.BytesIO(b"a\n1\n2\n"))
    workspace.log.add(dataset.id, "peak", "A peak.", {"a": 1}, {})
    assert main(["backup", str(tmp_path / "b.zip")]) == 0
    assert main(["restore", str(tmp_path / "b.zip")]) == 1
    assert "stored work already" in capsys.readouterr().err
    monkeypatch.setenv("GW_HOME", str(tmp_path / "new"))
    assert main(["restore", str(tmp_path / "b.zip")]) == 0
    restored = Workspace(replace(workspace.settings, home=tmp_path / "new"))
    assert restored.log.entries(dataset.id) == workspace.log.entries(dataset.id)
    assert restored.datasets.get(dataset.id).path.read_bytes() == b"a\n1\n2\n"


def test_a_full_disk_or_a_broken_upload_harms_nothing(client, workspace, monkeypatch):
    broken = client.put("/api/upload", input_stream=io.BytesIO(b"a\n1\n"), environ_overrides={"CONTENT_LENGTH": "99"})
    assert broken.status_code == 400

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in client.put("/api/upload", data="a\n1\n2\n").json["error"]
    assert (workspace.datasets.listed(), list(workspace.datasets.folder.iterdir())) == ([], [])


def test_a_damaged_store_is_named(workspace, tmp_path):
    (tmp_path / "store.sqlite").write_bytes(b"not a database" * 99)
    with pytest.raises(gw.InputError, match="not a database"):
        Workspace(replace(workspace.settings, home=tmp_path))


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_each_version_of_the_store_opens_whole(version, tmp_path, request):
    shutil.copytree(STORED / f"store-{version}", home := tmp_path / "home")
    with closing(sqlite3.connect(home / "store.sqlite")) as connection:
        connection.executescript((home / "store.sql").read_text("utf-8"))
    workspace, client = request.getfixturevalue("workspace"), request.getfixturevalue("client")
    (dataset,) = workspace.datasets.listed()
    (entry,) = workspace.log.entries(dataset.id)
    assert (dataset.name, entry.name, entry.note) == ("mine.csv", "Kept", "A note")
    assert frame(client, view=entry.view)["text"]["kind"].endswith("peak")
    assert [visit.view for visit in workspace.visits.latest(5)] == [entry.view] * (version > 1)


def test_each_version_of_a_project_opens_whole(workspace, client, tmp_path):
    with zipfile.ZipFile(tmp_path / "project", "w") as archive:
        for path in (STORED / "project-1").iterdir():
            archive.write(path, path.name)
    view = open_project(workspace, tmp_path / "project")
    assert [entry.name for entry in workspace.log.entries(view["source"]["dataset"])] == ["Kept"]
    assert frame(client, view=view)["text"]["kind"].endswith("peak")
    assert "view" in opened(client, view["source"]["dataset"])
