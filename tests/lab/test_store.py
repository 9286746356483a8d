import io
import sqlite3
from contextlib import closing

import pytest

import gw_app as gw
from gw_app.lab.workspace import Workspace


def test_the_log_outlives_its_workspace(workspace, tmp_path):
    first, second = (
        workspace.log.add("pollen", "peak", "A peak.", {"a": 0.1}, {"source": {}, "fade": n}) for n in range(2)
    )
    workspace.log.annotate(first, "'); DROP TABLE entries; --", "Ünïcode")
    workspace.log.set_deleted(second, True)
    (entry,) = Workspace(workspace.settings).log.entries("pollen")
    assert (entry.name, entry.note, entry.location) == ("'); DROP TABLE entries; --", "Ünïcode", {"a": 0.1})
    workspace.log.set_deleted(second, False)
    assert workspace.log.entries("pollen")[1].name == "Peak 2"


def test_a_newer_store_is_refused_untouched(workspace, tmp_path):
    path = tmp_path / "home" / "store.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(gw.InputError, match="newer"):
        Workspace(workspace.settings)
    assert path.read_bytes() == before


def test_an_uploads_name_is_never_a_path(workspace, tmp_path):
    dataset = workspace.datasets.upload("../../x.csv", io.BytesIO(b"a\n1\n2\n"))
    assert dataset.path.parent == tmp_path / "home" / "uploads"
