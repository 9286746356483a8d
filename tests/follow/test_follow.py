"""Climb, trace, fine structure and stability."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gw_app as gw
from tests.support.shapes import arc, blobs, slab


def test_a_climb_finds_center_shape_height_and_mass_without_background(rng):
    rows = np.vstack([rng.normal([1, 2, 0], [0.5, 1, 0.7], (2000, 3)), rng.uniform(-8, 8, (8000, 3))])
    explorer = gw.Explorer(rows)
    peak = explorer.climb(gw.Window([2.5, 0, 1], 1))
    assert (peak.kind, peak.confirmed) == ("peak", True)
    assert_allclose(peak.steps[[0, -1]], [[2.5, 0, 1], [1, 2, 0]], atol=0.1)
    assert_allclose(np.sqrt(np.diag(peak.shape)), [0.5, 1, 0.7], rtol=0.1)
    assert np.exp(peak.log_height) == pytest.approx(0.2 / (2 * np.pi) ** 1.5 / 0.35, rel=0.15)
    assert peak.mass == pytest.approx(0.2, rel=0.06)
    assert explorer.members(peak)[:2000].mean() > 0.9


def test_a_climb_stays_with_the_saddle_or_valley_in_view(rng):
    pair = gw.Explorer(blobs([[-2, 0], [2, 0]], [6000, 6000], rng)[0])
    saddle = pair.climb(gw.Window([0.2, 0.3], [0.8, 2]))
    assert (saddle.kind, saddle.confirmed) == ("saddle", True)
    assert_allclose(saddle.location, 0, atol=0.15)
    assert pair.climb(gw.Window([3, 1], 1)).mass == pytest.approx(0.5, abs=0.03)
    level = rng.uniform(-5, 5, (40_000, 2))
    assert (
        gw.Explorer(level[rng.random(40_000) > np.exp(-(level**2).sum(1) / 3)]).climb(gw.Window([0.3, 0], 1)).kind
        == "valley"
    )


def test_a_climb_finds_a_small_peak_on_a_large_one(rng):
    rows = np.vstack([rng.normal(size=(100_000, 3)), rng.normal(1, 0.03, (150, 3))])
    assert gw.Explorer(rows).climb(gw.Window([1.03, 1, 1], 0.06)).mass * len(rows) == pytest.approx(150, rel=0.15)


def test_a_climb_invents_no_peak(rng):
    with pytest.raises(gw.InputError, match="no peak"):
        gw.Explorer(rng.random((4000, 2)) * 2).climb(gw.Window([0.7, 0.7], 0.2))


def test_a_climb_arrives_on_a_crest(rng):
    crest = gw.Explorer(arc(1, 2, 4000, rng)).climb(gw.Window([0.9, 0.9], 0.2))
    assert (crest.kind, crest.confirmed) == ("bar", True)
    assert np.linalg.norm(crest.location) == pytest.approx(1, abs=0.05)


def test_a_climb_among_several_groups_takes_the_one_it_stands_on(rng):
    rows = blobs([[0, 0, 0], [8, 0, 0], [0, 8, 0]], [1500, 600, 900], rng)[0]
    peak = gw.Explorer(rows).climb(gw.Window([7, 0, 0], 8))
    assert peak.kind == "peak"
    assert np.linalg.norm(peak.location - [8, 0, 0]) < 0.5


def test_fine_structure_on_a_wide_table_gives_spots_that_can_be_read():
    explorer = gw.Explorer(gw.sample("vehicle"))
    spots = explorer.fine_structure(explorer.window_at(explorer.rows.median, 800)).spots
    assert spots
    assert all(spot.ratio < 100 and not explorer.read(spot.window).too_few for spot in spots)


@pytest.mark.parametrize("turn", [1, 0.6])
def test_a_trace_follows_a_curve(turn, rng):
    rows = arc(turn, 4, 5000, rng)
    bar = gw.Explorer(rows).trace(gw.Window([0.1, 1.1, 0, 0], 0.2))
    assert (bar.kind, bar.closed, bar.confirmed) == ("bar", turn == 1, True)
    assert np.abs(np.linalg.norm(bar.path, axis=1) - 1).mean() < 0.015
    angles = np.unwrap(np.arctan2(bar.path[:, 1], bar.path[:, 0]))
    assert abs(np.sign(np.diff(angles)).sum()) == len(angles) - 1
    assert np.ptp(angles) == pytest.approx(2 * np.pi * turn, abs=0.22)
    assert bar.mass == pytest.approx(1, abs=0.02)


def test_a_bars_profile_and_mass_on_a_background(rng):
    rows = np.vstack([slab(1, 3, 6000, rng, 0.2), rng.uniform(-7, 7, (6000, 3))])
    explorer = gw.Explorer(rows)
    bar, scale = explorer.trace(gw.Window([0, 0, 0], 0.5)), explorer.rows.scale
    assert bar.mass == pytest.approx(0.5, abs=0.03)
    assert bar.extent[0] * scale[0] == pytest.approx(10, abs=0.6)
    assert np.median(bar.thickness) * scale[1] == pytest.approx(0.2, rel=0.2)
    assert np.median(bar.density) / scale[0] == pytest.approx(0.05, rel=0.1)


@pytest.mark.parametrize("k", [2, 3])
def test_a_trace_covers_a_sheet(k, rng):
    explorer = gw.Explorer(slab(k, 4, 40_000, rng))
    sheet = explorer.trace(gw.Window(np.zeros(4), 1.1))
    assert (sheet.kind, sheet.dimension, sheet.confirmed) == ("sheet", k, True)
    assert (np.ptp(sheet.path[:, :k], axis=0) > 8).all()
    assert np.abs(sheet.path[:, k:] - 0.3).mean() < 0.05
    assert sheet.mass == pytest.approx(1, abs=0.06)


def test_a_peak_is_not_traced(rng):
    with pytest.raises(gw.InputError, match="No bar or sheet"):
        gw.Explorer(rng.normal(size=(3000, 3)) * [1, 0.8, 0.3]).trace(gw.Window(np.zeros(3), 2))


def test_fine_structure_finds_a_hidden_clump(rng):
    rows = np.vstack([rng.normal(size=(3000, 4)), rng.normal(0.5, 0.1, (120, 4))])
    spot = gw.Explorer(rows).fine_structure(gw.Window(np.zeros(4), 1.5)).spots[0]
    assert spot.ratio > 2
    assert_allclose(spot.window.center, 0.5, atol=0.3)


@pytest.mark.parametrize(("n", "p"), [(300, 2), (2000, 5), (30_000, 3), (3000, 15)])
def test_fine_structure_allows_for_its_many_looks(n, p, rng):
    found = [gw.Explorer(rng.normal(size=(n, p))).fine_structure(gw.Window(np.zeros(p), 2)).spots for _ in range(30)]
    assert sum(map(bool, found)) <= 3


def test_stability_shows_where_a_bar_turns_flat(rng):
    found = gw.Explorer(slab(1, 2, 20_000, rng)).stability(gw.Window([0, 0.3], 0.5))
    assert found.kind == "bar"
    assert 0.25 < found.holds[0] < 1 < found.holds[1]
    assert "bar" not in found.kinds[0]


@pytest.mark.parametrize("spoil", [lambda x: np.round(1.5 * x), lambda x: np.repeat(x[:700], 4, axis=0)])
def test_rounded_or_repeated_rows_are_no_fine_structure(spoil, rng):
    assert gw.Explorer(spoil(rng.normal(size=(3000, 3)))).fine_structure(gw.Window([0, 0, 0], 1.5)).spots == ()
