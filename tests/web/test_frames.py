import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from gw_app.files.samples import SAMPLES
from gw_app.web.tabs.explore.view import View
from tests.support.frames import frame, opened, posted, uploaded

AWKWARD = {
    "one column": lambda rng: rng.normal(size=(300, 1)),
    "two rows": lambda rng: rng.normal(size=(2, 2)),
    "wider than long": lambda rng: rng.normal(size=(6, 12)),
    "collinear": lambda rng: rng.normal(size=(300, 1)) * [1, 2, 3],
    "binary": lambda rng: rng.integers(2, size=(300, 4)),
    "far origin": lambda rng: rng.normal(size=(300, 3)) * [1e-3, 1, 1e20] + 1e9,
}


def random_edit(rng, p):
    values = {
        **dict.fromkeys(["center", "width", "size", "fade"], int(rng.choice([0, 300, 600, 1000]))),
        **dict.fromkeys(["grow", "zoom"], rng.normal()),
        **dict.fromkeys(["everything", "upright", "fit", "go", "closer", "unzoom", "mirror"]),
        **dict.fromkeys(["climb", "trace", "fine", "stability", "dismiss", "spot"]),
        "ride": 400,
        "step": 1,
        "typed-center": str(rng.normal() * 1e4),
        "ignore": bool(rng.integers(2)),
        "move": list(rng.random(2)),
        "tilt": int(rng.integers(-95, 95)),
        "plane": rng.choice(["axes", "columns", "components"]),
        "axis": int(rng.integers(p)),
    }
    name = rng.choice(list(values))
    return {"name": name, "index": int(rng.integers(2 if name in ("axis", "mirror") else p)), "value": values[name]}


@pytest.mark.parametrize("case", [*AWKWARD, *SAMPLES])
def test_no_run_of_edits_crashes_or_shows_nan(case, client, rng):
    view = opened(
        client, uploaded(client, pd.DataFrame(AWKWARD[case](rng)).add_prefix("c")) if case in AWKWARD else case
    )["view"]
    for _ in range(120):
        reply = frame(client, view=view, edits=[random_edit(rng, len(view["center"]))])
        assert "went wrong" not in reply.get("error", "")
        assert "nan" not in str([reply.get("text"), reply.get("controls")])
        view = reply.get("view", view)


@pytest.mark.parametrize("tab", ["survey", "holes", "sections", "data"])
@pytest.mark.parametrize("case", AWKWARD)
def test_every_tab_copes_with_awkward_tables(case, tab, client, rng):
    source = {"dataset": uploaded(client, pd.DataFrame(AWKWARD[case](rng)).add_prefix("c"))}
    reply = frame(client, tab, source=source, state={"selected": 0})
    assert "went wrong" not in reply.get("error", "")
    assert "nan" not in str([reply.get("text"), reply.get("panels")])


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
