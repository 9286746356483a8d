"""Accounts, sharing and limits on a server with a login."""

import io
import json
import re
from dataclasses import replace

import pandas as pd
import pytest

import gw_app as gw
from gw_app.lab.accounts import SOLE_USER, current_user
from gw_app.lab.workspace import Source, Workspace
from gw_app.web.factory import create_app
from tests.frames import frame, opened, uploaded
from tests.lab import PASSWORD

SECRET = "confidential"


@pytest.fixture
def lab(workspace, tmp_path):
    (tmp_path / "offered").mkdir()
    settings = replace(workspace.settings, data_folder=tmp_path / "offered", quota=200_000)
    lab = Workspace(settings)
    lab.app = create_app(lab, Source(dataset="pollen"), login=True)
    yield lab
    current_user.set(SOLE_USER)


def member(lab, name, admin=False):
    client = lab.app.server.test_client()
    reply = client.post(f"/join?token={lab.accounts.new_link(admin=admin)}", data={"name": name, "password": PASSWORD})
    assert reply.status_code == 303
    return client


def act_as(lab, name):
    current_user.set(next(user for user in lab.accounts.users() if user.name == name))


@pytest.fixture
def private(lab, rng):
    """The owner's client, her view of a private upload, and the ids of two private log entries."""
    owner = member(lab, "owner", admin=True)
    view = opened(owner, uploaded(owner, pd.DataFrame(rng.normal(size=(300, 3))).add_prefix(SECRET)))["view"]
    entries = [owner.post("/api/log", json=logged).json["entry"] for logged in (view, opened(owner)["view"])]
    act_as(lab, "owner")
    for entry in entries:
        lab.log.describe(entry, SECRET, SECRET, 0)
    return owner, view, entries


def every_request(lab, view, entries):
    """Each registered route and callback, asked for the private data set and entries."""
    source = view["source"]
    edits = [{"name": name, "value": source["dataset"]} for name in ("share", "delete", "erase", "dataset")]
    bodies = [view, {"view": view}, {"edits": [{"name": "open", "value": source}]}, {"source": source, "row": 0}]
    pollen = opened(member(lab, f"helper {len(lab.accounts.users())}"))["view"]
    states = [{"view": view, "draft": source}, {"view": pollen, "against": f"data:{source['dataset']}", "edits": edits}]
    bodies += [
        pollen,
        *({"source": s, "state": state} for s in (source, {"dataset": "gvhd-control"}) for state in states),
    ]
    exports = ["rows.csv", "picked.parquet", "log.json", "project.gwp", "python"]
    for rule in lab.app.server.url_map.iter_rules():
        paths = {re.sub(r"<[^>]+>", name, rule.rule) for name in (exports if "export" in rule.rule else ["page.css"])}
        for path in paths:
            for method in rule.methods & {"GET", "POST", "PUT"}:
                for body in bodies if method == "POST" else [None]:
                    yield rule.endpoint, method, path, body
    for output, callback in lab.app.callback_map.items():
        for entry in entries if "callback" in callback else []:
            for action in ("show", "edit", "delete"):
                pressed = {"action": action, "entry": entry}
                values = {
                    "source": source,
                    "entry-edited": [entry, 1],
                    "entries-deleted": [entry],
                    "entry-name": "x",
                    "entry-note": "x",
                }

                def filled(part, pressed=pressed, values=values):
                    if part["id"].startswith("{"):
                        return [{"id": pressed, "property": "n_clicks", "value": 1}]
                    return part | {"value": values.get(part["id"], 1)}

                inputs = list(map(filled, callback["inputs"]))
                first = inputs[0][0] if isinstance(inputs[0], list) else inputs[0]
                changed = json.dumps(first["id"], separators=(",", ":")).strip('"') + "." + first["property"]
                outputs = [
                    dict(zip(("id", "property"), part.split("."), strict=True))
                    for part in output.strip(".").split("...")
                    if "." in part
                ]
                body = {
                    "output": output,
                    "outputs": outputs[0] if len(outputs) == 1 else outputs,
                    "inputs": inputs,
                    "state": list(map(filled, callback["state"])),
                    "changedPropIds": [changed],
                }
                yield "callback", "POST", "/_dash-update-component", body


def test_strangers_and_other_members_get_nothing_private(lab, private):
    owner, view, entries = private
    stranger, other = lab.app.server.test_client(), member(lab, "other")
    requests = list(every_request(lab, view, entries))
    owner.post("/api/visit", json=view)
    assert owner.post("/api/last-visit").json["view"] == view != other.post("/api/last-visit").json.get("view")
    for endpoint, method, path, body in requests:
        reply = stranger.open(path, method=method, json=body)
        assert reply.status_code in (302, 401) or endpoint in ("health", "sign_in", "join"), path
        assert SECRET.encode() not in reply.data + other.open(path, method=method, json=body).data, path
    act_as(lab, "owner")
    assert [lab.log.entry(entry).note for entry in entries] == [SECRET] * 2
    assert not lab.datasets.get(view["source"]["dataset"]).shared
    # The same requests do reach the private data for its owner, so the walk above was a real one.
    told = {
        endpoint
        for endpoint, method, path, body in requests
        if path != "/api/start"  # it would delete the data set
        and SECRET.encode() in owner.open(path, method=method, json=body).data
    }
    assert {"callback", "explore_frame", "export", "row"} <= told


def test_sharing_opens_data_and_log_and_simultaneous_edits_lose_nothing(lab, private):
    _, view, (entry, _) = private
    dataset, other = view["source"]["dataset"], member(lab, "other")
    act_as(lab, "owner")
    lab.datasets.set_shared(dataset, True)
    assert frame(other, view=view)["view"] == view
    assert other.post("/api/export/log.json", json=view).get_json(force=True)["entries"] == []
    act_as(lab, "owner")
    lab.log.set_shared(dataset, True)
    assert not lab.log.describe(entry, "hers", "the owner's note", 1)
    act_as(lab, "other")
    assert lab.log.describe(entry, "his", "the other's note", 1)
    (seen,) = lab.log.entries(dataset)
    assert (seen.author_name, seen.edited_by) == ("owner", "other")
    assert all(part in seen.name + seen.note for part in ("hers", "his", "the owner's note", "the other's note"))
    with pytest.raises(gw.InputError, match="its author"):
        lab.log.set_deleted(entry, True)


def test_links_work_once_and_the_admin_resets_and_removes(lab):
    admin, other = member(lab, "admin", admin=True), member(lab, "other")
    assert other.post("/account", data={"do": "invite"}).status_code == 403
    link = re.search(r'value="http://localhost([^"]+)"', admin.post("/account", data={"do": "reset 2"}).text)[1]
    assert other.get("/_dash-layout").status_code == 401
    assert other.post(link, data={"password": "another password"}).status_code == 303
    assert "used or has expired" in other.get(link).text
    admin.post("/account", data={"do": "remove 2"})
    assert other.get("/_dash-layout").status_code == 401
    assert other.post("/login", data={"name": "other", "password": "another password"}).status_code == 400
    admin.post("/account", data={"do": "restore 2"})
    assert other.post("/login", data={"name": "OTHER ", "password": "another password"}).status_code == 303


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


def test_open_tables_stay_within_their_budget(workspace):
    small = Workspace(replace(workspace.settings, memory=3_000_000))
    for sample in ("hipparcos", "simplex", "pollen"):
        assert small.explorer(Source(dataset=sample)) is small.explorer(Source(dataset=sample))
    assert "hipparcos" not in str(list(small._open))
