import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gw_app.files.samples import SAMPLES
from gw_app.state import window_edits
from gw_app.state.versions import MEMBERS, STRAYS
from gw_app.state.view import View
from gw_app.web.shell.flow import TABS
from tests.support.frames import edited, frame, opened, posted, uploaded

AWKWARD = {
    "one column": lambda rng: rng.normal(size=(300, 1)),
    "two rows": lambda rng: rng.normal(size=(2, 2)),
    "wider than long": lambda rng: rng.normal(size=(6, 12)),
    "collinear": lambda rng: rng.normal(size=(300, 1)) * [1, 2, 3],
    "binary": lambda rng: rng.integers(2, size=(300, 4)),
    "constant in a group": lambda rng: np.column_stack([np.arange(400) % 2, rng.normal(size=(400, 2))]),
    "far origin": lambda rng: rng.normal(size=(300, 3)) * [1e-3, 1, 1e20] + 1e9,
}


VALUES = {
    **dict.fromkeys(["center", "width", "size", "fade", "ride"], lambda rng: int(rng.choice([0, 300, 600, 1000]))),
    **dict.fromkeys(["grow", "zoom"], lambda rng: rng.normal()),
    **dict.fromkeys(
        ["typed-center", "typed-width"], lambda rng: str(rng.choice([1, 1e4, 1e-25, 1e25, 1e308]) * rng.normal())
    ),
    **dict.fromkeys(["axis", "stride"], lambda rng: int(rng.integers(3))),
    "step": lambda rng: 1,
    "ignore": lambda rng: bool(rng.integers(2)),
    "move": lambda rng: list(rng.random(2)),
    "box": lambda rng: rng.random((2, 2)).tolist(),
    "tilt": lambda rng: int(rng.integers(-95, 95)),
    "plane": lambda rng: rng.choice(["axes", "columns", "components"]),
    "color": lambda rng: rng.choice(["", MEMBERS, STRAYS]),
    "check": lambda rng: rng.choice(["fine", "stability", None]),
}
# These can be refused for good reasons: nothing to climb or ride, too few rows or columns, a value out of range.
REFUSABLE = {"climb", "trace", "check", "spot", "ride", "return", "tilt", "fit", "typed-center", "typed-width"}
REFUSABLE |= {"zoom", "box"}


def random_edit(rng, p):
    name = rng.choice(list(TABS["explore"].edits))
    assert name in VALUES or "value" not in TABS["explore"].edits[name].types
    index = int(rng.integers(2 if name in ("axis", "mirror") else p))
    return {"name": name, "index": index, "value": VALUES[name](rng) if name in VALUES else None}


def awkward(client, case, rng):
    table = pd.DataFrame(AWKWARD[case](rng)).add_prefix("c")
    within = {"kind": "rule", "expression": "c0 == 1"} if case == "constant in a group" else None
    return opened(client, uploaded(client, table), within=within)


@pytest.mark.parametrize("case", [*AWKWARD, *SAMPLES])
def test_no_run_of_edits_crashes_or_shows_nan(case, client, rng):
    view = (awkward(client, case, rng) if case in AWKWARD else opened(client, case))["view"]
    for _ in range(60):
        reply = frame(client, view=view, edits=[edit := random_edit(rng, len(view["center"]))])
        assert "error" not in reply or (reply["code"] == "input" and edit["name"] in REFUSABLE), (edit, reply)
        assert "nan" not in str([reply.get("text"), reply.get("controls")])
        view = reply.get("view", view)


@pytest.mark.parametrize("tab", ["survey", "holes", "sections", "data"])
@pytest.mark.parametrize("case", AWKWARD)
def test_every_tab_copes_with_awkward_tables(case, tab, client, rng):
    reply = edited(client, awkward(client, case, rng), tab=tab, survey={"selected": 0})
    assert "error" not in reply or (tab, reply["code"]) == ("sections", "input"), reply
    assert "nan" not in str([reply.get("text"), reply.get("panels")])
    assert "error" in reply or "view" in edited(client, reply, ("visit",))


@pytest.mark.parametrize("error", [TypeError, IndexError, ValueError])
def test_a_bug_in_an_edit_is_not_the_users_mistake(error, client, monkeypatch):
    def broken(*_):
        raise error

    monkeypatch.setattr(window_edits, "moves", broken)
    reply = posted(client, "/api/frame", {"view": opened(client)["view"], "edits": [{"name": "go"}]})
    assert (reply.status_code, reply.json["code"]) == (500, "bug")


@pytest.mark.parametrize("edit", [("center", "middle"), ("center", 5, 99), ("axis", 1, 2), ("move", [1]), ("fly",)])
def test_an_edit_of_the_wrong_type_is_the_pages_mistake(edit, client):
    assert edited(client, opened(client), edit)["code"] == "request"


def test_tilting_leans_the_window_and_keeps_its_widths(client):
    before = opened(client)["view"]
    after = frame(client, view=before, edits=[{"name": "plane", "value": "columns"}, {"name": "tilt", "value": 60}])[
        "view"
    ]
    assert after["tilt"][0][1] == pytest.approx(0.6)
    assert_allclose(after["width"], before["width"])


def test_fitting_lines_the_window_up_with_a_bar(client, rng):
    along = rng.uniform(-9, 9, 5000)
    table = pd.DataFrame({"a": along + rng.normal(0, 0.3, 5000), "b": -along})
    view = opened(client, uploaded(client, table), {"name": "fit"})["view"]
    assert view["tilt"][0][1] < -0.8


def test_seeing_everything_is_a_zero_matrix_and_can_be_left(client):
    everything = opened(client, "pollen", {"name": "everything"})["view"]
    assert not View(**everything).window().V.any()
    assert frame(client, view=everything, edits=[{"name": "everything"}])["view"] == opened(client)["view"]


@pytest.mark.parametrize(
    ("name", "text", "cause"), [("typed-center", "1,5", "point for decimals"), ("typed-width", "-1", "above zero")]
)
def test_typing_mistakes_are_named(name, text, cause, client):
    assert cause in opened(client, "pollen", {"name": name, "value": text})["error"]


def test_hover_names_the_row_of_the_file(client):
    table = pd.DataFrame({"star": list("abcd"), "x": [1, np.nan, 3, 9]})
    reply = posted(client, "/api/row", {"source": {"dataset": uploaded(client, table)}, "row": 1})
    assert reply.json["lines"] == ["Row 3", "star: c", "x: 3.0"]
