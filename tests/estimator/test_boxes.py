"""Skipping far rows must not change an answer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gw_app as gw
from gw_app.estimator import kernels
from gw_app.estimator.plane import Plane, view_plane
from gw_app.estimator.sums import TOLERANCE, weighted_sums

N = 300_000


@pytest.fixture(scope="module")
def clusters():
    rng = np.random.default_rng(8)
    x = (rng.normal(size=(N, 4)) + 4 * rng.normal(size=(5, 4))[rng.integers(5, size=N)]) * [1, 1e3, 1e-3, 1] + [
        0,
        1e6,
        0,
        0,
    ]
    x[:5, 3] = 1e7
    return x, gw.Explorer(x)


def unboxed(rows):
    return rows.like(rows.take(np.arange(rows.n)).T)


def some_window(x, seed, rank, size, away):
    rng, scale = np.random.default_rng(seed), np.array([1, 1e3, 1e-3, 1])
    root = np.eye(4)[:rank] if seed % 2 else rng.normal(size=(rank, 4)) * 10 ** rng.uniform(-1, 1, (rank, 1))
    return gw.Window.from_root(x[rng.integers(5, N)] + away * scale, root / scale / size)


WINDOWS = st.integers(0, 999), st.integers(1, 4), st.sampled_from([0.003, 0.05, 0.3, 1]), st.sampled_from([0, 0, 9])


@given(*WINDOWS)
def test_no_row_exceeds_its_boxs_bound(clusters, seed, rank, size, away):
    x, explorer = clusters
    rows, window = explorer.rows, some_window(x, seed, rank, size, away)
    points, anchor = rows.take(np.arange(N)), rows.anchor(window)
    log_share = np.log1p(np.square((points - anchor) / rows.scale).sum(1)) - window.squared_distance(points) / 2
    depths = rows.boxes.reach(window.center, window.root, anchor, rows.scale).depths
    assert (log_share <= -np.log(2) * depths[np.arange(N) // kernels.TILE]).all()


@given(*WINDOWS)
def test_the_sums_are_those_of_the_full_pass(clusters, seed, rank, size, away):
    x, explorer = clusters
    window = some_window(x, seed, rank, size, away)
    ours, full = weighted_sums(explorer.rows, window), weighted_sums(unboxed(explorer.rows), window)
    assert ours.nearest == full.nearest
    assert_allclose(
        [ours.log_weight_sum, ours.n_eff], [full.log_weight_sum, full.n_eff], rtol=TOLERANCE, atol=TOLERANCE
    )
    assert (np.abs(ours.shift - full.shift) <= TOLERANCE * full.magnitude).all()
    assert (np.abs(ours.covariance - full.covariance) <= TOLERANCE * np.outer(full.magnitude, full.magnitude)).all()


def test_a_small_window_reads_few_tiles(clusters, monkeypatch):
    x, explorer = clusters
    window, read, kernel = explorer.window_at(x[99], 100), [], kernels.block_sums
    monkeypatch.setattr(
        kernels, "block_sums", lambda tiles, which, *more: read.extend(which) or kernel(tiles, which, *more)
    )
    weights = np.exp(-window.squared_distance(x) / 2)
    assert_allclose(explorer.read(window).covariance, np.cov(x.T, aweights=weights, ddof=0), rtol=1e-9)
    assert len(set(read)) == len(read) < len(explorer.rows.tiles) / 5


def test_a_plane_skips_only_rows_that_are_out_of_view(clusters):
    x, explorer = clusters
    lines = np.array([[1, -1e-3, 0, 0], [0, 0, 1e3, 0]])
    plane = Plane(x[99], np.linalg.pinv(lines).T, lines, np.array([[1.0, -1], [-0.5, 0.5]]))
    slab = plane.slab(explorer.window_at(x[99], 500), 0.5)
    ours, full = view_plane(explorer.rows, plane, slab), view_plane(unboxed(explorer.rows), plane, slab)
    assert ours.projection.rows == full.projection.rows > 1000
    assert_allclose(ours.slice.values, full.slice.values)


def test_reordered_rows_keep_their_ids_labels_and_gaps(clusters):
    x = clusters[0]
    table = pd.DataFrame(x[:, :3], index=np.arange(N)[::-1], columns=list("abc")).assign(
        side=np.where(x[:, 0] > 1, "r", "l")
    )
    table.iloc[7::1000, 1] = np.nan
    explorer, window = gw.Explorer(table, label="side"), gw.Window(x[99, :3], [1, 1e3, 1e-3])
    assert explorer.rows.boxes is not None
    plain = pd.Series(np.exp(-window.squared_distance(table[list("abc")].to_numpy()) / 2), table.index, name="weight")
    pd.testing.assert_series_equal(explorer.weights(window), plain, rtol=1e-9, atol=1e-200)
    assert ((explorer.rows.take(np.arange(999))[:, 0] > 1) == (explorer.groups().codes[:999] == 1)).all()
    assert explorer.only("r").table.equals(table.dropna().query("a > 1"))
