"""What one member's actions do to another's work. Ann is the admin."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from gw_app.tables import limits
from tests.support.frames import exported, frame, logged, opened, uploaded
from tests.support.lab import act_as, member

TABLE = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 2)), columns=["a", "b"])


@pytest.fixture
def ann(lab):
    return member(lab, "Ann", admin=True)


@pytest.fixture
def bob(lab, ann):
    return member(lab, "Bob")


@pytest.fixture
def view(lab, ann):
    """Of a file that Ann shares, with its log of one entry."""
    view = opened(ann, dataset := uploaded(ann, TABLE))["view"]
    logged(ann, view)
    act_as(lab, "Ann")
    lab.datasets.set_shared(dataset, True)
    lab.log.set_shared(dataset, True)
    return view


def files(client, verb=None, view=None, sure=True):
    """The text of the member's list of files, after pressing a button there."""
    edits = [{"name": "confirm" if sure else "file", "value": [verb, view["source"]["dataset"]]}] if verb else []
    return str(frame(client, tab="start", edits=edits)["panels"]["stored-files"])


def change(client, view, what, **fields):
    return frame(client, "log-strip", dataset=view["source"]["dataset"], change={"what": what, **fields})


def entries(client, view):
    return json.loads(exported(client, "log.json", view).data)["entries"]


def notes(client, view):
    return [(note["author_name"], note["text"]) for entry in entries(client, view) for note in entry["notes"]]


def test_a_frame_in_blocks_shows_only_the_members_own_markers(ann, bob, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_VALUES_HELD", 100)
    TABLE.to_parquet(tmp_path / "offered" / "big.parquet")
    view, places = opened(ann, "folder:big.parquet")["view"], []
    for client, x in ((ann, 40), (bob, -40)):
        logged(client, view | {"center": [x, 0]})
    for client in (ann, bob):
        while (reply := client.post("/api/frame", json={"view": view, "pace": "exact"})).status_code == 202:
            pass
        start = 4 + int.from_bytes(reply.data[:4], "little")
        (mark,) = [m for m in json.loads(reply.data[4:start])["pictures"]["scatter"]["marks"] if m["style"] == "logged"]
        places.append(np.frombuffer(reply.data, np.float32, 1, start + mark["places"]["start"])[0])
    assert places[0] > 1 > 0 > places[1]


@pytest.mark.parametrize("name", ["mine.csv", "new.csv"])
@pytest.mark.parametrize("steps", [["delete"], ["delete", "erase"]])
def test_what_is_uploaded_again_is_private_and_so_is_its_log(name, steps, ann, bob, view):
    for step in steps:
        files(ann, step, view)
    again = opened(ann, uploaded(ann, TABLE, name))["view"]
    assert "not shared" in frame(bob, view=again).get("error", "")
    files(ann, "share", again)
    assert entries(bob, again) == []
    assert len(entries(ann, again)) == (name == "mine.csv" or "erase" in steps)


def test_the_same_content_under_two_names_is_two_data_sets_in_one_file(lab, ann, bob, view):
    second = opened(ann, uploaded(ann, TABLE, "copy.csv"))["view"]
    assert "mine.csv" in files(ann)
    assert "copy.csv" not in files(bob)
    assert len(list(lab.datasets.folder.iterdir())) == 1
    for step in ("delete", "erase"):
        files(ann, step, view)
    assert frame(ann, view=second)["view"] == second


def test_a_stale_tab_cannot_start_sharing(ann, bob, view):
    for _ in range(2):
        change(ann, view, "shared", wanted=False)
        assert entries(bob, view) == []


def test_a_view_is_logged_once(ann, view):
    logged(ann, view)
    assert len(entries(ann, view)) == 1


def test_notes_made_at_once_keep_their_authors(ann, bob, view):
    (entry,) = entries(ann, view)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda client, text: change(client, view, "words", id=entry["id"], text=text), (bob, ann), "ba"))
    change(bob, view, "words", id=entry["id"], text="b")
    assert sorted(notes(ann, view)) == [("Ann", "a"), ("Bob", "b")]


def test_only_the_author_changes_words_and_can_bring_them_back(ann, bob, view):
    (entry,) = entries(ann, view)
    change(ann, view, "words", id=entry["id"], text="first")
    note = entries(ann, view)[0]["notes"][0]["id"]
    for what, fields in [("note deleted", {"id": note}), ("entry deleted", {}), ("words", {"name": "Bob's"})]:
        assert "Only its author" in change(bob, view, what, **{"id": entry["id"]} | fields)["error"]
    change(bob, view, "words", id=entry["id"], replaces=note)
    assert notes(ann, view) == [("Ann", "first")]
    change(ann, view, "words", id=entry["id"], replaces=note, text="second")
    assert notes(bob, view) == [("Ann", "second")]
    change(ann, view, "note deleted", id=note, wanted=False)
    assert notes(bob, view) == [("Ann", "first"), ("Ann", "second")]


def test_a_project_keeps_its_authors_and_long_notes_and_adds_nothing_twice(lab, ann, bob, view):
    def brought_by(client):
        project = exported(ann, "project.gwp", view).data
        return client.put("/api/upload", data=io.BytesIO(project)).json["view"]

    cy, (entry,) = member(lab, "Cy"), entries(ann, view)
    assert [found["author_name"] for found in entries(cy, brought_by(cy))] == ["Ann"]
    for client, letter in ((ann, "a"), (bob, "b")):
        change(client, view, "words", id=entry["id"], text=letter * 20_000)
    for client in (cy, cy, ann):
        there = brought_by(client)
        assert len(entries(client, there)) == 1
        assert notes(client, there) == [("Ann", "a" * 20_000), ("Bob", "b" * 20_000)]
    assert "Ann, via Cy" in str(frame(cy, "log-strip", dataset=brought_by(cy)["source"]["dataset"]))


def test_the_owner_is_warned_and_a_colleague_keeps_his_entries(ann, bob, view):
    entry = logged(bob, view).json["entry"]
    for step in ("delete", "erase"):
        assert "1 colleague logged work" in files(ann, step, view, sure=False)
        files(ann, step, view)
    assert "mine.csv" in files(bob)
    kept = bob.post("/api/own-log", json={"dataset": view["source"]["dataset"], "form": "json"})
    assert [found["id"] for found in json.loads(kept.data)["entries"]] == [entry]
    his = opened(bob, uploaded(bob, TABLE, "his.csv"))["view"]
    assert [found["view"] for found in entries(bob, his)] == [his]
    assert "mine.csv" not in files(bob)


def test_entries_are_copied_from_a_file_that_may_return_and_never_into_a_shared_log(lab, ann, bob, view):
    logged(bob, view)
    files(ann, "unshare", view)
    his = opened(bob, uploaded(bob, TABLE, "his.csv"))["view"]
    files(ann, "share", view)
    assert [sum(entry["mine"] for entry in entries(bob, one)) for one in (view, his)] == [1, 1]

    private = opened(ann, uploaded(ann, TABLE, "private.csv"))["view"]
    logged(ann, private | {"center": [9, 9]})
    for step in ("delete", "erase"):
        files(ann, step, private)
    uploaded(ann, TABLE)
    assert len(entries(bob, view)) == 2


@pytest.mark.parametrize("loss", ["shared", "entry deleted", "file"])
def test_a_colleague_keeps_his_notes_on_entries_that_go(loss, ann, bob, view):
    (entry,) = entries(ann, view)
    change(ann, view, "words", id=entry["id"], text="hers")
    change(bob, view, "words", id=entry["id"], text="his")
    assert "1 note on" not in files(bob)
    if loss == "file":
        assert "1 colleague" in files(ann, "delete", view, sure=False)
        files(ann, "delete", view)
    else:
        change(ann, view, loss, id=entry["id"], wanted=loss != "shared")
    assert "1 note on" in files(bob)
    kept = bob.post("/api/own-log", json={"dataset": view["source"]["dataset"], "form": "json"})
    assert [found["note"] for found in json.loads(kept.data)["entries"]] == ["his"]
    assert "1 note on" not in files(bob, "forget", view)


def test_a_removed_member_shares_nothing(lab, ann, bob):
    view, sample = opened(bob, uploaded(bob, TABLE))["view"], opened(bob)["view"]
    logged(bob, sample)
    act_as(lab, "Bob")
    lab.datasets.set_shared(view["source"]["dataset"], True)
    lab.log.set_shared("pollen", True)
    for action, seen in (("remove", False), ("restore", True)):
        ann.post("/account", data={"do": f"{action} 2"})
        assert ("view" in frame(ann, view=view)) == bool(entries(ann, sample)) == seen
