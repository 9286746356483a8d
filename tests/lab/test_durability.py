import errno
import io
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import gw_app as gw
from gw_app.lab.backup import back_up
from gw_app.lab.database import MIGRATIONS
from gw_app.lab.project import FORMAT, open_project, write_project
from gw_app.lab.workspace import Workspace
from gw_app.state.view import View
from tests.support.frames import exported, frame, opened, uploaded
from tests.support.kills import lost_writes
from tests.support.lab import act_as, joined

STORED = Path(__file__).parent.parent / "stored"


def test_kills_lose_no_acknowledged_write(tmp_path):
    """`make benchmark ARGS=server` does fifty."""
    acknowledged, lost = lost_writes(tmp_path / "killed", kills=4)
    assert acknowledged > 4
    assert lost == 0


def test_a_full_disk_or_a_broken_upload_harms_nothing(client, workspace, monkeypatch):
    broken = client.put("/api/upload", input_stream=io.BytesIO(b"a\n1\n"), environ_overrides={"CONTENT_LENGTH": "99"})
    assert broken.status_code == 400

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in client.put("/api/upload", data="a\n1\n2\n").json["error"]
    assert (workspace.datasets.listed(), list(workspace.datasets.folder.iterdir())) == ([], [])


@pytest.mark.skipif(sys.platform == "win32", reason="Gunicorn does not run on Windows")
@pytest.mark.parametrize("chunked", [False, True])
def test_gunicorn_stores_no_upload_that_was_cut_off(chunked, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", f"--bind=fd://{listener.fileno()}", "--threads=4"]
        options = {"pass_fds": [listener.fileno()], "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
        with subprocess.Popen([*command, "gw_app.web.server:lab_app()"], **options) as server:
            try:
                token, address = server.stdout.readline().split("=")[1].strip(), listener.getsockname()
                admin = joined(f"http://127.0.0.1:{address[1]}/join?token={token}", "admin")
                framing = "Transfer-Encoding: chunked\r\n\r\n2710" if chunked else "Content-Length: 10000\r\n"
                head = f"Host: localhost\r\nCookie: gw_session={admin.cookies['gw_session']}\r\n{framing}\r\n"
                with socket.create_connection(address) as cut:
                    cut.sendall(f"PUT /api/upload HTTP/1.1\r\n{head}".encode() + b"1,2\n" * 1000)
                    cut.shutdown(socket.SHUT_WR)
                    assert cut.makefile("rb").readline().split()[1] == b"400"
            finally:
                os.killpg(server.pid, signal.SIGKILL)
    assert list((tmp_path / "home" / "uploads").iterdir()) == []


@pytest.mark.parametrize("damage", [lambda content: content[:-9], lambda content: content.replace(b"1", b"7")])
def test_a_damaged_upload_is_refused_until_it_is_uploaded_again(damage, client, workspace, rng):
    table = pd.DataFrame(rng.normal(size=(99, 2)), columns=["a", "b"])
    view = opened(client, dataset := uploaded(client, table))["view"]
    path = workspace.datasets.get(dataset).path
    path.write_bytes(damage(path.read_bytes()))
    assert "mine.csv is damaged" in frame(client, view=view).get("error", "")
    assert "mine.csv is damaged" in exported(client, "project.gwp", view).json["error"]
    assert uploaded(client, table) == dataset
    assert frame(client, view=view)["view"] == view


def test_a_damaged_store_is_named(workspace, tmp_path):
    (tmp_path / "store.sqlite").write_bytes(b"not a database" * 99)
    with pytest.raises(gw.InputError, match="not a database"):
        Workspace(replace(workspace.settings, home=tmp_path))


def old_home(version, tmp_path):
    shutil.copytree(STORED / f"store-{version}", home := tmp_path / "home")
    with closing(sqlite3.connect(home / "store.sqlite")) as connection:
        connection.executescript((home / "store.sql").read_text("utf-8"))
    return home


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_each_version_of_the_store_opens_whole(version, tmp_path, request):
    old_home(version, tmp_path)
    workspace, client = request.getfixturevalue("workspace"), request.getfixturevalue("client")
    (dataset,) = workspace.datasets.listed()
    (entry,) = workspace.log.entries(dataset.id)
    assert (dataset.name, entry.name, entry.note) == ("mine.csv", "Kept", "A note")
    assert frame(client, view=entry.view)["text"]["kind"].endswith("peak")
    assert [visit.view for visit in workspace.visits.latest(5)] == [View(**entry.view)] * (version > 1)


def test_a_labs_notes_keep_their_words_and_credit_from_store_2(tmp_path, request):
    home = old_home(2, tmp_path)
    with closing(sqlite3.connect(home / "store.sqlite")) as connection, connection:
        connection.execute("INSERT INTO users (id, name, folded, admin) VALUES (1, 'Ann', 'ann', 1)")
        connection.execute(r"UPDATE datasets SET owner = 1, path = 'uploads\' || id")  # as on Windows
        for note, editor, revision in [("own", "Ann", 1), ("x" * 39_000, "Bob", 2), ("brought", "Cy", 0), ("", "", 0)]:
            connection.execute(
                "INSERT INTO entries (dataset, author, name, note, kind, summary, location, view, edited_by, revision)"
                " SELECT dataset, 1, name, ?, kind, summary, location, view, ?, ? FROM entries WHERE id = 1",
                (note, editor, revision),
            )
    before = (home / "store.sqlite").read_bytes()
    assert back_up(home, tmp_path / "b.zip") == (1, [])
    assert (home / "store.sqlite").read_bytes() == before
    lab = request.getfixturevalue("lab")
    act_as(lab, "Ann")
    (dataset,) = lab.datasets.listed()
    entries = lab.log.entries(dataset.id)
    assert [(e.author_name, [(len(note.text), note.author_name) for note in e.notes]) for e in entries] == [
        ("Ann", [(3, "Ann")]),
        ("Ann", [(39_000, "Ann and Bob")]),
        ("Cy", [(7, "Cy")]),
        ("Ann", []),
    ]
    write_project(lab, entries[0].view, project := io.BytesIO())
    assert b"x" * 39_000 in zipfile.ZipFile(project).read("gaussian-windows.json")


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_each_version_of_a_project_opens_whole(version, workspace, client, tmp_path):
    with zipfile.ZipFile(tmp_path / "project", "w") as archive:
        for path in (STORED / f"project-{version}").iterdir():
            archive.write(path, path.name)
    view = open_project(workspace, tmp_path / "project")
    assert [(entry.name, entry.note) for entry in workspace.log.entries(view["source"]["dataset"])] == [
        ("Kept", "A note")
    ]
    assert frame(client, view=view)["text"]["kind"].endswith("peak")
    assert "view" in opened(client, view["source"]["dataset"])
