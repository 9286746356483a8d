import io
import os
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from gw_app.cli import main
from gw_app.lab.workspace import Workspace


@pytest.fixture
def dataset(workspace):
    dataset = workspace.datasets.upload("mine", io.BytesIO(b"a\n1\n2\n"))
    workspace.log.add(dataset.id, "peak", "A peak.", {"a": 1}, {"source": {}})
    return dataset


@pytest.fixture
def backup(tmp_path):
    return str(tmp_path / "b.zip")


@pytest.fixture
def move(workspace, tmp_path, monkeypatch):
    """Turns the command to a new home, and gives its settings."""

    def move():
        monkeypatch.setenv("GW_HOME", str(tmp_path / "new"))
        return replace(workspace.settings, home=tmp_path / "new")

    return move


def test_a_backup_brings_everything_back_and_overwrites_nothing(workspace, dataset, backup, move, capsys):
    assert main(["backup", backup]) == 0
    assert main(["restore", backup]) == 1
    assert "stored work already" in capsys.readouterr().err
    settings = move()
    assert main(["restore", backup]) == 0
    restored = Workspace(settings)
    assert restored.log.entries(dataset.id) == workspace.log.entries(dataset.id)
    assert restored.datasets.get(dataset.id).path.read_bytes() == b"a\n1\n2\n"


def test_a_home_that_was_only_started_takes_a_restore_even_while_it_runs(dataset, backup, move):
    main(["backup", backup])
    started = Workspace(move())
    started.accounts.new_link(admin=True)
    assert main(["restore", backup]) == 0
    assert len(started.log.entries(dataset.id)) == 1


def test_faulty_uploads_are_named_and_the_rest_is_saved(workspace, dataset, backup, move, capsys):
    workspace.datasets.upload("lost.csv", io.BytesIO(b"a\n3\n4\n")).path.unlink()
    workspace.datasets.upload("cut.csv", io.BytesIO(b"a\n5\n6\n")).path.write_bytes(b"a\n5")
    assert main(["backup", backup]) == 0
    said = capsys.readouterr().err
    assert "lost.csv is missing" in said
    assert "cut.csv is damaged" in said
    settings = move()
    assert main(["restore", backup]) == 0
    assert Workspace(settings).datasets.get(dataset.id).path.exists()


def test_damage_anywhere_in_a_backup_is_harmless_or_named(dataset, backup, tmp_path, monkeypatch, capsys):
    main(["backup", backup])
    whole, refused = Path(backup).read_bytes(), 0
    for at in range(0, len(whole), 23):
        Path(backup).write_bytes(whole[:at] + b"\xff\xff" + whole[at + 2 :])
        monkeypatch.setenv("GW_HOME", str(home := tmp_path / f"home {at}"))
        if main(["restore", backup]):
            refused += 1
            assert "is damaged" in capsys.readouterr().err
        elif "mine is not in the backup" not in capsys.readouterr().err:
            assert (home / "uploads" / dataset.path.name).read_bytes() == b"a\n1\n2\n"
    assert refused > 20


def test_backup_and_restore_keep_to_the_rules_of_windows(dataset, backup, move, monkeypatch):
    def sync_writable_only(handle):
        os.write(handle, b"")

    def replace_closed_only(path, target):
        assert str(path) not in [file.path for file in psutil.Process().open_files()]
        os.replace(path, target)

    monkeypatch.setattr(os, "fsync", sync_writable_only)
    monkeypatch.setattr(Path, "replace", replace_closed_only)
    assert main(["backup", backup]) == 0
    move()
    assert main(["restore", backup]) == 0
