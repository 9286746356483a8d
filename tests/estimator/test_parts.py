import numpy as np
import pandas as pd
import pytest

import gw_app as gw
from gw_app.estimator.moves import moves
from tests.support.shapes import arc, blobs


def seen_whole(rows):
    return gw.Explorer(rows).read(gw.Window(np.median(rows, 0), 2 * rows.std(0)))


def test_parts_are_named_by_the_column_that_parts_them(rng):
    table = pd.DataFrame(rng.normal(size=(3000, 12)) * np.geomspace(1, 1e4, 12)).rename(columns=lambda j: f"CD{j}")
    table.loc[:899, "CD0"] += 7
    explorer = gw.Explorer(table)
    reading = explorer.read(gw.Window(np.zeros(12), np.inf))
    assert (reading.kind, reading.location) == ("parts", None)
    assert reading.sentence.endswith("along CD0.")
    low, high = reading.parting.parts
    assert (low.name, high.name) == ("low CD0", "high CD0")
    assert high.share == pytest.approx(0.3, abs=0.04)
    for part, place in ((low, 0), (high, 7)):
        assert explorer.read(part.window).location[0] == pytest.approx(place, abs=0.3)


@pytest.mark.parametrize(("count", "p"), [(2, 1), (3, 2), (5, 10), (8, 40)])
def test_several_groups_are_parts(count, p, rng):
    centers = 7 * np.eye(count, p, -1)
    assert seen_whole(blobs(centers, rng.integers(300, 900, count), rng)[0]).kind == "parts"


@pytest.mark.parametrize(
    "law",
    [
        lambda rng, size: rng.standard_t(3, size),
        lambda rng, size: rng.random(size),
        lambda rng, size: np.log1p(rng.poisson(2, size)),
        lambda rng, size: np.maximum(0, rng.normal(0.6, 1, size)),
        lambda rng, size: arc(0.5, size[1], size[0], rng),
        lambda rng, size: np.sort(rng.normal(size=size), axis=0) + rng.normal(0, 0.1, size),
    ],
)
def test_one_group_is_not_parts(law, rng):
    kinds = [seen_whole(law(rng, (n, p))).kind for n in (100, 600, 3000) for p in (2, 3, 5, 12, 30)]
    assert kinds.count("parts") <= 1


@pytest.mark.parametrize(
    ("center", "width"), [([3, 3, 0], 20), ([3, 3, 0], np.inf), ([40, 0, 0], 0.5), ([0, 0, 0], 0.02), ([0, 0, 2], 0.7)]
)
def test_the_first_move_leads_to_a_named_feature(center, width, rng):
    explorer = gw.Explorer(blobs([[0, 0, 0], [8, 0, 0], [0, 8, 0]], [1500, 600, 900], rng)[0])
    reading = explorer.read(gw.Window(center, width))
    for _ in range(5):
        if reading.kind != "peak":
            reading = explorer.read(moves(reading, explorer.rows)[0].window())
    assert reading.kind == "peak"


def test_from_inside_a_shell_the_move_gets_to_the_rows():
    explorer = gw.Explorer(gw.sample("sphere-3"))
    (move,) = moves(explorer.read(gw.Window([0, 0, 0], 0.05)), explorer.rows)
    assert move.label == "Go to the rows"
    assert not explorer.read(move.window()).too_few


def test_an_even_ring_has_no_parts(rng):
    kinds = [gw.Explorer(5 * arc(1, 2, 1500, rng)).read(gw.Window([0, 0], 7)).kind for _ in range(30)]
    assert kinds.count("parts") <= 1


def test_one_wild_row_does_not_lead_the_moves_astray(rng):
    rows = blobs([[0, 0, 0], [8, 0, 0]], [900, 600], rng)[0]
    rows[0, 1] = 1e9
    explorer = gw.Explorer(rows)
    parts = explorer.read(gw.Window([0, 0, 0], np.inf)).parting.parts
    assert [explorer.read(part.window).kind for part in parts] == ["peak", "peak"]
