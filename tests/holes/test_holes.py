import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

import gw_app as gw
from gw_app.cli import main
from gw_app.files.samples import SAMPLES
from gw_app.holes.objective import evaluate
from gw_app.holes.picture import hole_view
from tests.support.shapes import arc, blobs, turned
from tests.support.smith import log_ratio


def confirmed(rows, **options):
    return [found for found in gw.Explorer(rows).find_holes(**options) if found.confirmed]


def hollowed(n, p, enclosed, radius, rng):
    rows = rng.normal(size=(n, p))
    return rows[np.linalg.norm(rows[:, :enclosed] - 0.3, axis=1) > radius]


@pytest.mark.parametrize(("p", "m"), [(1, 1), (4, 4), (5, 2)])
def test_objective_and_gradient_match_the_slides(p, m, rng):
    x, window = (
        rng.normal(size=(500, p)),
        np.vstack([np.tril(np.eye(p, m) + rng.normal(0, 0.2, (p, m))), rng.normal(0, 0.3, m)]),
    )

    def plain(flat):
        return log_ratio(x, flat.reshape(-1, m)[:-1], flat[-m:], 60, 0.4, 0.05)

    value, gradient, _ = evaluate(np.ascontiguousarray(x.T), window, 60.0, 0.4, 0.05, 1.0, np.empty((3 * m + 4, 500)))
    numerical = approx_fprime(window.ravel(), plain, 1e-6).reshape(-1, m)
    assert value == pytest.approx(plain(window.ravel()), abs=1e-6)
    assert_allclose(gradient, np.tril(numerical) if m == p else numerical, atol=1e-4)


def test_a_hole_is_placed_sized_and_counted(rng):
    rows = hollowed(3000, 3, 3, 0.8, rng)
    (hole,) = confirmed(rows * [1, 100, 1e-3])
    assert (hole.kind, hole.dimension) == ("hole", 3)
    assert_allclose(hole.location / [1, 100, 1e-3], 0.3, atol=0.08)
    assert_allclose(np.sqrt(np.diag(hole.shape)) / [1, 100, 1e-3], 0.8, rtol=0.12)
    assert hole.rows_seen < 15
    assert hole.rows_expected == pytest.approx(3000 - len(rows), rel=0.3)


def test_a_tunnel_and_a_gap_are_told_from_a_hole(rng):
    (tunnel,) = confirmed(turned(hollowed(4000, 4, 2, 0.55, rng), rng))
    assert (tunnel.kind, tunnel.dimension) == ("hole", 2)
    assert "tunnel" in tunnel.summary
    assert {found.kind for found in confirmed(blobs([[0, 0, 0], [5.5, 0, 0]], [1000, 1000], rng)[0])} == {"gap"}


def test_a_ring_among_fifty_columns(rng):
    assert confirmed(np.column_stack([arc(1, 2, 3000, rng), rng.normal(size=(3000, 48))]))[0].dimension == 2


@pytest.mark.parametrize(
    "rows",
    [
        lambda rng: rng.random((2000, 3)),
        lambda rng: np.tile(rng.normal(size=(300, 3)), (8, 1)),
        lambda rng: rng.normal(size=(2000, 3)).round(),
        lambda rng: rng.lognormal(size=(100_000, 3)),
        lambda rng: rng.normal(size=(1000, 2)) @ [[1, 0, 1], [0, 1, 1]],
        lambda rng: np.maximum(rng.normal(size=(2000, 3)), -0.5),
    ],
)
def test_no_hole_where_there_is_none(rows, rng):
    explorer = gw.Explorer(rows(rng))
    found = [hole for hole in explorer.find_holes() if hole.confirmed]
    assert found == []
    assert explorer.describe_holes(found).startswith("No hole found. Searched")


def test_too_few_rows_is_said(rng):
    explorer = gw.Explorer(rng.normal(size=(40, 3)))
    assert explorer.describe_holes(explorer.find_holes()).startswith("Too few rows")
    with pytest.raises(gw.InputError, match="α"):
        explorer.find_holes(alpha=-1)


def test_looking_here_finds_a_small_hole_in_much_data(rng):
    rows = hollowed(400_000, 2, 2, 0.04, rng)
    (hole,) = confirmed(rows, near=gw.Window([0.33, 0.28], 0.08))
    assert_allclose(hole.location, 0.3, atol=0.01)


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_pollen_has_three_holes_whatever_the_seed(seed, pollen):
    holes = [hole for hole in gw.Explorer(pollen.table, seed=seed).find_holes() if hole.confirmed]
    assert len(holes) == 3
    for hole in [hole for hole in holes if hole.kind == "hole"]:
        seen = hole_view(pollen.rows, hole, hole.window, hole.profile.radius)
        ink = pollen.weights(seen.plane.slab(seen.window, seen.fade)).to_numpy()
        radii = np.linalg.norm((pollen.table.to_numpy() - hole.location) @ seen.plane.coordinates.T, axis=1)
        assert ink[radii < 0.75].sum() / 0.75**2 < 0.15 * ink[(radii > 1) & (radii < 1.4)].sum() / 0.96


@pytest.mark.parametrize("p", [3, 5])
def test_spheres_are_hollow(p):
    hole = confirmed(SAMPLES[f"sphere-{p}"].load())[0]
    assert (hole.kind, hole.dimension) == ("hole", p)
    assert np.linalg.norm(hole.location) < 0.15


def test_lagged_tides_form_a_ring(tmp_path, capsys):
    lags = gw.lagged(SAMPLES["halifax"].load().set_index("time_utc")["elevation_m"], lags=5, every=3)
    lags.to_csv(tmp_path / "lags.csv")
    assert main(["holes", str(tmp_path / "lags.csv"), "--json"]) == 0
    ring = json.loads(capsys.readouterr().out)[0]
    assert (ring["kind"], ring["dimension"], ring["confirmed"]) == ("hole", 2, True)


def test_no_lag_bridges_a_gap():
    hours = np.r_[0:10, 14:30]
    series = pd.Series(hours.astype(float), pd.Timestamp("2003-01-01") + pd.to_timedelta(hours, "h")).mask(hours == 22)
    lags = gw.lagged(series.iloc[::-1], lags=3)
    assert list(lags["lag 1"]) == [*range(2, 9), *range(16, 22), *range(25, 29)]
    assert (lags["lag 1"] - lags["lag 3"] == 2).all()
    assert list(gw.lagged(series, 3, every=3)["lag 1"]) == [2, 5, 8, 17, 20, 26]
    with pytest.raises(gw.InputError, match="twice"):
        gw.lagged(pd.concat([series, series.head(1)]))


@pytest.mark.parametrize("seed", [0, 1, 7])
def test_the_space_between_two_clouds_is_a_gap_and_never_a_hole(seed):
    rows = np.random.default_rng(seed).normal(size=(600, 3))
    rows[:300] += 5
    assert {feature.kind for feature in gw.Explorer(rows).find_holes()} == {"gap"}


@pytest.mark.parametrize("clusters", [3, 4])
def test_the_space_between_a_few_clusters_is_no_hole(clusters, rng):
    angles = 2 * np.pi * np.arange(clusters) / clusters
    rows = blobs(6 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]), [800] * clusters, rng)[0]
    assert {found.kind for found in gw.Explorer(rows).find_holes()} == {"gap"}


def test_the_space_among_many_clusters_is_no_hole(rng):
    found = confirmed(blobs(7 * np.vstack([np.eye(3), -np.eye(3)]), [500] * 6, rng)[0])
    assert [feature.kind for feature in found] == ["gap"] * 5


def test_a_spiral_encloses_nothing(rng):
    turn = rng.uniform(1, 14, 1200)
    rows = np.column_stack([turn * np.cos(turn), turn * np.sin(turn)]) + rng.normal(0, 0.4, (1200, 2))
    assert {feature.kind for feature in confirmed(rows)} <= {"gap"}


def test_a_ring_beside_clusters_is_found_and_told_as_it_is(rng):
    rows = np.vstack([4 * arc(1, 5, 900, rng, 0.12), blobs(10 + 8 * np.eye(3, 5), [900] * 3, rng)[0]])
    said = []
    found = gw.Explorer(turned(rows, rng)).find_holes(progress=lambda _, doing: said.append(doing))
    assert [feature.dimension for feature in found if feature.kind == "hole"] == [2]
    assert any("3 gaps confirmed so far" in doing for doing in said)


@pytest.mark.parametrize(("enclosed", "p"), [(3, 6), (4, 12)])
def test_a_shell_among_noise_has_its_own_dimension(enclosed, p, rng):
    shell = rng.normal(size=(2000, enclosed))
    rows = np.pad(shell / np.linalg.norm(shell, axis=1, keepdims=True), [(0, 0), (0, p - enclosed)])
    (hole,) = confirmed(turned(rows + rng.normal(0, 0.1, rows.shape), rng))
    assert (hole.kind, hole.dimension) == ("hole", enclosed)


def test_a_gap_is_reported_once_along_the_column_that_parts_the_rows(rng):
    (gap,) = confirmed(blobs([[0, 0], [0, 6]], [700, 800], rng)[0] * [1e3, 1])
    assert "along column 1" in gap.summary
    assert gap.location[1] == pytest.approx(3, abs=0.5)
    assert gap.rows_seen < gap.rows_expected / 3


def test_a_curve_that_crosses_itself_only_in_projection_is_no_ring(rng):
    t = rng.uniform(-1.5, 1.5, 3000)
    rows = np.column_stack([t**2, t**3 - t, t]) + rng.normal(0, 0.03, (3000, 3))
    assert "hole" not in {feature.kind for feature in confirmed(rows)}
