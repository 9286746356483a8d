"""Accounts, sharing and limits on a server with a login."""

import io
import re

import pandas as pd
import pytest

import gw_app as gw
from gw_app.web.shell.flow import TABS
from tests.support.frames import logged, opened, posted, uploaded
from tests.support.lab import PASSWORD, act_as, member

SECRET = "confidential"


@pytest.fixture
def private(lab, rng):
    """The owner's client, her view of a private upload, and the ids of two private log entries."""
    owner = member(lab, "owner", admin=True)
    view = opened(owner, uploaded(owner, pd.DataFrame(rng.normal(size=(300, 3))).add_prefix(SECRET)))["view"]
    entries = [logged(owner, one).json["entry"] for one in (view, opened(owner)["view"])]
    act_as(lab, "owner")
    for entry in entries:
        lab.log.annotate(entry, SECRET, SECRET)
    return owner, view, entries


def every_request(lab, view, entries):
    """Each registered route, asked for the private data set and entries."""
    source = view["source"]
    verbs = ("share", "delete", "erase", "forget")
    edits = [{"name": "confirm", "value": [verb, source["dataset"]]} for verb in verbs]
    pollen = opened(member(lab, f"helper {len(lab.accounts.users())}"))["view"]
    bodies = [view, source, {"edits": [{"name": "open", "value": source}]}, {"source": source, "row": 0}]
    bodies += [{"view": view, "tab": tab} for tab in TABS if tab != "holes"]
    bodies += [
        {"view": pollen},
        {"view": pollen, "tab": "data", "data": {"draft": source}},
        {"view": pollen, "tab": "compare", "compare": {"other": source}},
        {"view": pollen, "tab": "compare", "edits": [{"name": "against", "value": f"data:{source['dataset']}"}]},
        {"tab": "start", "edits": edits},
    ]
    changes = [
        {"what": what, "id": entry, "name": "x", "text": "x"}
        for entry in entries
        for what in ("words", "entry deleted", "note deleted")
    ]
    bodies += [{"dataset": dataset, "form": "csv", "editing": entries[1]} for dataset in (source["dataset"], "pollen")]
    bodies += [{"dataset": "pollen", "change": change} for change in changes]
    exports = ["rows.csv", "picked.parquet", "log.json", "project.gwp", "python"]
    for rule in lab.app.server.url_map.iter_rules():
        paths = {re.sub(r"<[^>]+>", name, rule.rule) for name in (exports if "export" in rule.rule else ["page.css"])}
        for path in paths:
            for method in rule.methods & {"GET", "POST", "PUT"}:
                for body in bodies if method == "POST" else [None]:
                    yield rule.endpoint, method, path, body


def answer(client, method, path, body):
    return (posted(client, path, body) if method == "POST" else client.open(path, method=method)).data


def test_strangers_and_other_members_get_nothing_private(lab, private):
    owner, view, entries = private
    stranger, other = lab.app.server.test_client(), member(lab, "other")
    requests = list(every_request(lab, view, entries))
    owner.post("/api/visit", json=view)
    assert owner.post("/api/last-visit").json["view"] == view != other.post("/api/last-visit").json.get("view")
    for endpoint, method, path, body in requests:
        reply = stranger.open(path, method=method, json=body)
        assert reply.status_code in (302, 401) or endpoint in ("health", "sign_in", "join"), path
        assert SECRET.encode() not in reply.data + answer(other, method, path, body), path
    act_as(lab, "owner")
    assert [lab.log.entry(entry).note for entry in entries] == [SECRET] * 2
    assert not lab.datasets.get(view["source"]["dataset"]).shared
    # The same requests do reach the private data for its owner, so the walk above was a real one.
    told = {
        endpoint
        for endpoint, method, path, body in requests
        if not (body and body.get("tab") == "start" and "edits" in body)  # it would delete the data set
        and "change" not in (body or {})
        and SECRET.encode() in answer(owner, method, path, body)
    }
    assert {"strip", "frame", "export", "row"} <= told


def test_guessing_is_slowed(lab):
    member(lab, "admin")
    guesser = lab.app.server.test_client()
    replies = [guesser.post("/login", data={"name": "admin", "password": guess}).text for guess in [*"abcde", PASSWORD]]
    assert ["Too many" in reply for reply in replies] == [False] * 5 + [True]


def test_the_folder_offers_its_own_files_only(lab, tmp_path):
    for path in (tmp_path / "offered" / "big.csv", tmp_path / "outside.csv"):
        path.write_text("a,b\n1,2\n2,5\n4,4\n")
    (tmp_path / "offered" / "link.csv").symlink_to(tmp_path / "outside.csv")
    client = member(lab, "anyone")
    assert "view" in opened(client, "folder:big.csv")
    for name in ("../outside.csv", str(tmp_path / "outside.csv"), "link.csv", "", "x\0"):
        assert "not here" in opened(client, f"folder:{name}")["error"]
    assert [found.name for found in lab.datasets.listed()] == ["big.csv"]


def test_quota_deleting_and_undoing(lab):
    member(lab, "anyone")
    act_as(lab, "anyone")
    first = lab.datasets.upload("one", io.BytesIO(b"1" * 150_000))
    with pytest.raises(gw.InputError, match="quota"):
        lab.datasets.upload("two", io.BytesIO(b"2" * 150_000))
    lab.datasets.erase(first.id)  # does nothing before a delete
    lab.datasets.set_deleted(first.id, True)
    lab.datasets.set_deleted(first.id, False)
    assert lab.datasets.get(first.id).path.exists()
    lab.datasets.set_deleted(first.id, True)
    lab.datasets.erase(first.id)
    assert [lab.datasets.upload("two", io.BytesIO(b"2" * 150_000)).path] == list(lab.datasets.folder.iterdir())
