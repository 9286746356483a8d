"""What is exported, logged or compared belongs to the present state, and a finding is a value."""

import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gw_app as gw
from gw_app.lab import findings
from gw_app.lab.project import open_project
from gw_app.lab.settings import Settings
from gw_app.lab.workspace import Workspace
from gw_app.state.view import View
from tests.support.frames import edited, exported, frame, logged, opened, owner_of, posted, uploaded
from tests.support.shapes import blobs

RELEASED = Path(__file__).parent.parent / "stored" / "every-kind"


@pytest.fixture
def table(rng):
    values, kinds = blobs([[0, 0], [8, 0]], [600, 300], rng)
    return pd.DataFrame(values, columns=["a", "b"]).assign(kind=np.array(["near", "far"])[kinds])


@pytest.fixture
def on_peak(client, table):
    """Explore, after a visit to the smaller peak from the Survey tab."""
    return edited(
        client, edited(client, opened(client, uploaded(client, table)), ("selected", 1), tab="survey"), ("visit",)
    )


def in_explore(client, shown, *edits):
    return edited(client, shown, *edits, tab="explore")


def rows(client, page, name="picked.csv"):
    return pd.read_csv(io.BytesIO(posted(client, f"/api/export/{name}", page).data))


def test_a_window_that_has_left_its_peak_exports_and_logs_itself(client, workspace, on_peak):
    assert set(rows(client, {"view": on_peak["view"]})["kind"]) == {"far"}
    for edit in [("typed-center", "-2.5"), ("grow", -2)]:
        moved = in_explore(client, on_peak, edit)
        assert "has left this peak" in str(moved["panels"]["follow"])
        assert "member" not in rows(client, {"view": moved["view"]})
        entry = workspace.log.entry(logged(client, moved["view"]).json["entry"])
        assert entry.summary == moved["text"]["reading"]
    assert "member" in rows(client, in_explore(client, moved, ("return",))["page"])


@pytest.mark.parametrize("check", ["fine", "stability"])
def test_a_check_speaks_of_its_own_window_only(check, client):
    checked = edited(client, opened(client), ("check", check))
    assert edited(client, checked, ("fade", 100))["panels"]["follow"] == checked["panels"]["follow"] != []
    assert edited(client, checked, ("center", 600))["panels"]["follow"] == []


def test_a_logged_feature_gives_its_rows_with_no_search_here_and_elsewhere(
    client, on_peak, table, tmp_path, monkeypatch
):
    expected = rows(client, {"view": on_peak["view"]})
    logged(client, on_peak["view"])
    (entry,) = json.loads(exported(client, "log.json", on_peak["view"]).data)["entries"]
    assert list(np.flatnonzero(gw.Selection.from_json(entry["selection"]).holds(table)) + 1) == list(expected["row"])
    project = exported(client, "project.gwp", opened(client, entry["dataset"])["view"]).data

    monkeypatch.setattr(gw.Explorer, "survey", pytest.fail)
    monkeypatch.setattr(findings, "SPARE_DAYS", -1)
    for home in ("home", "elsewhere"):
        later = owner_of(workspace := Workspace(Settings(tmp_path / home)))
        view = later.put("/api/upload", data=project).json["view"]
        workspace.findings.forget_unused()
        (kept,) = workspace.log.entries(view["source"]["dataset"])
        pd.testing.assert_frame_equal(rows(later, {"view": kept.view}), expected)


def test_a_finding_that_is_forgotten_leaves_its_window(client, workspace, on_peak, monkeypatch):
    monkeypatch.setattr(findings, "SPARE_DAYS", -1)
    workspace.findings.forget_unused()
    assert frame(client, view=on_peak["view"])["panels"]["follow"] == []


def test_another_table_starts_every_tab_afresh(client, table):
    surveyed = edited(client, opened(client, uploaded(client, table)), ("selected", 1), tab="survey")
    other = edited(client, surveyed, ("open", {"dataset": "vowel"}), draw=False)
    reply = posted(client, "/api/export/picked.csv", other["page"])
    assert (reply.headers["GW-Name"], "V2" in reply.text) == ("Vowels%20picked.csv", True)


def test_the_data_tab_exports_its_preview(client, table):
    steps = [("expression", "a > 4"), ("add-step",), ("kind", "rank"), ("add-step",)]
    found = rows(
        client, edited(client, opened(client, uploaded(client, table)), *steps, tab="data")["page"], "rows.csv"
    )
    assert (len(found), "rank a" in found) == ((table["a"] > 4).sum(), True)


def test_a_slice_of_one_class_comes_back_with_that_class(client, workspace):
    sections = edited(client, opened(client, "vehicle"), ("group", "bus"), tab="sections")
    view = workspace.log.entry(posted(client, "/api/log", sections["page"]).json["entry"]).view
    shown = frame(client, view=view)
    assert (shown["text"]["dataset-size"], "Class is bus" in str(shown["panels"]["within"])) == ("218 rows × 18", True)
    assert set(rows(client, shown["page"])["Class"]) == {"bus"}
    assert len(rows(client, sections["page"], "rows.csv")) == 846
    assert edited(client, shown, ("widen",))["text"]["dataset-size"] == "846 rows × 18"
    exec(exported(client, "python", view).text, names := {})
    assert names["reading"].sentence == shown["text"]["reading"]


@pytest.fixture
def vans(client):
    """Sections on a slice of Vehicle's vans, and Explore after a visit to it."""
    sections = edited(client, opened(client, "vehicle"), ("group", "van"), ("x", 2), ("at", 40, 4), tab="sections")
    return sections, edited(client, sections, ("visit",))


def test_a_visit_to_a_slice_leaves_sections_and_data_as_they_were(client, vans):
    drafted = edited(client, vans[0], ("expression", "Comp > 90"), ("add-step",), tab="data")
    back = edited(client, edited(client, drafted, ("visit",), tab="sections"), tab="sections")
    assert back["page"]["view"]["source"]["within"]["name"] == "van"
    assert (back["page"]["sections"], back["page"]["data"]) == (vans[0]["page"]["sections"], drafted["page"]["data"])
    assert back["pictures"] == vans[0]["pictures"]


def test_the_size_slider_nudges_a_slice(client, vans):
    shown = in_explore(client, vans[1])
    nudged = in_explore(client, shown, ("size", shown["controls"]["size 0"] - 1))
    assert np.divide(nudged["view"]["width"], shown["view"]["width"]) == pytest.approx(1, abs=0.02)


def test_compare_keeps_to_the_class_on_both_sides_and_in_the_log(client, vans):
    copy = uploaded(client, gw.sample("vehicle"))
    assert "place shows no clear difference" in compared(client, vans[1], f"data:{copy}")
    posted(client, "/api/log", vans[0]["page"])
    among_all = edited(client, vans[0], ("against", f"data:{copy}"), tab="compare")
    assert "made where Class is van" in str(among_all["panels"]["compare-log"])


def test_back_to_the_window_remembers_the_ignored_columns(client):
    ignoring = edited(client, opened(client), ("ignore", True, 2))
    assert edited(client, ignoring, ("everything",), ("everything",))["view"] == ignoring["view"]


def test_the_tilt_slider_shows_a_tilted_window_in_any_plane(client):
    leaned = edited(client, opened(client), ("tilt", 60), ("center", 520))
    assert leaned["controls"]["tilt 0"] == 60
    for plane in ("axes", "components"):
        assert abs(edited(client, opened(client), ("fit",), ("plane", plane))["controls"]["tilt 0"]) > 30


def compared(client, shown, against):
    return str(edited(client, shown, ("against", against), tab="compare")["panels"]["compare-result"])


def test_compare_prepares_the_second_table_as_the_first_was(client, table):
    first, second = (uploaded(client, table[["a", "b"]] + shift, f"{shift}.csv") for shift in (0, 3))
    shown = opened(client, first, {"name": "everything"}, recipe=[{"kind": "components", "count": 2}])
    assert "The place differs" in compared(client, shown, f"data:{second}")


def test_compare_reads_the_second_table_as_its_user_chose(client, table, tmp_path):
    def workbook(name, first_day):
        with pd.ExcelWriter(tmp_path / name) as book:
            pd.concat([table[["a", "b"]] + first_day] * 2).to_excel(book, sheet_name="Day 1", index=False)
            table[["a", "b"]].to_excel(book, sheet_name="Day 2", index=False)
        dataset = client.put(f"/api/upload?name={name}", data=(tmp_path / name).read_bytes()).json["source"]["dataset"]
        return edited(client, opened(client, dataset), ("sheet", "Day 2"), ("explore",), tab="data")

    control, patient = workbook("control.xlsx", 2), workbook("patient.xlsx", -2)
    result = compared(client, patient, f"data:{control['view']['source']['dataset']}")
    assert "control.xlsx, Day 2" in result
    assert "The place shows no clear difference" in result


def test_compare_takes_a_group_in_which_a_column_is_constant(client, table):
    dosed = table.assign(dose=np.where(table["kind"] == "far", 0, table["b"] ** 2))
    result = compared(client, opened(client, uploaded(client, dosed), {"name": "everything"}), "label:kind")
    assert "constant" in result
    assert "differs in a and dose" in result


def test_a_newer_view_is_refused(client):
    assert "newer" in frame(client, view=opened(client)["view"] | {"version": 99})["error"]


@pytest.mark.parametrize("form", ["store", "project"])
def test_entries_of_every_kind_from_the_first_view_open_whole(form, tmp_path, monkeypatch):
    """Both were written with views of version 1, in store 2 and project 1."""
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as old:
        old.executescript((RELEASED / "store.sql").read_text("utf-8"))
        expected = old.execute("SELECT dataset, name, note, kind, summary, view FROM entries").fetchall()
    if form == "store":
        shutil.copytree(RELEASED / "uploads", tmp_path / "home" / "uploads")
        shutil.copy(tmp_path / "old.sqlite", tmp_path / "home" / "store.sqlite")
    client = owner_of(workspace := Workspace(Settings(tmp_path / "home")))
    if form == "project":
        assert "view" in frame(client, view=open_project(workspace, RELEASED / "project.gwp"))
    else:
        assert "view" in frame(client, view=client.post("/api/last-visit").json["view"])
    for search in ("survey", "find_holes", "climb", "trace"):
        monkeypatch.setattr(gw.Explorer, search, pytest.fail)
    entries = workspace.log.entries(expected[0][0])
    assert {entry.kind for entry in entries} == {
        "peak",
        "valley",
        "saddle",
        "bar",
        "sheet",
        "hole",
        "gap",
        "slope",
        "flat",
        "edge",
        "view",
    }
    for entry, (_, *words, stored) in zip(entries, expected, strict=True):
        assert [entry.name, entry.note, entry.kind, entry.summary] == words
        before, shown = json.loads(stored), frame(client, view=entry.view)
        for part in ("center", "width", "tilt", "held"):
            assert shown["view"][part] == before[part]
        assert View(**shown["view"]).ignoring == before["ignored"]
        assert shown["view"]["finding"] is None
