"""The fast path against a plain transcription of Jaeckel's paper."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.linalg import det, inv
from numpy.testing import assert_allclose

import gw_app as gw
from gw_app.estimator.kernels import decay
from gw_app.estimator.sums import SAMPLE_SIZE, SumsCache


def jaeckel(x, center, V):
    d, p = x - center, len(center)
    w = np.exp(-0.5 * np.einsum("ij,jk,ik->i", d, V, d))
    mean = w @ d / w.sum()
    S = (d - mean).T * w @ (d - mean) / w.sum()
    B, r = inv(S) - V, inv(S) @ mean
    height = w.mean() / np.sqrt(det(2 * np.pi * S))
    return SimpleNamespace(w=w, mean=mean, S=S, B=B, r=r, p=p, height=height, h=height * np.exp(-0.5 * mean @ r))


@given(st.integers(1, 14), st.integers(0, 14), st.integers(200, 3000), st.integers(0, 99))
def test_any_window_matches_the_paper(p, rank, n, seed):
    rng = np.random.default_rng(seed)
    x, center, root = rng.normal(size=(n, p)), rng.normal(0, 0.3, p), rng.normal(0, 1 / p, (min(rank, p), p))
    window, explorer = gw.Window.from_matrix(center, root.T @ root), gw.Explorer(x)
    paper, reading = jaeckel(x, center, root.T @ root), explorer.read(window)
    assert_allclose(explorer.weights(window), paper.w, rtol=1e-9)
    assert_allclose([reading.weight_sum, reading.n_eff], [paper.w.sum(), paper.w.sum() ** 2 / (paper.w @ paper.w)])
    for ours, theirs in [
        (reading.mean - center, paper.mean),
        (reading.covariance, paper.S),
        (reading.B, paper.B),
        (reading.gradient, paper.r),
    ]:
        assert_allclose(ours, theirs, atol=1e-9)
    d = x[:3] - center
    assert_allclose(np.exp(reading.log_density), paper.h)
    assert_allclose(reading.density(x[:3]), paper.h * np.exp(-0.5 * (d @ paper.B * d).sum(1) + d @ paper.r))


@pytest.mark.parametrize(("n", "p"), [(150_001, 4), (3000, 200)])
def test_long_and_wide_tables_match_the_paper(n, p, rng):
    x, center, V = rng.normal(size=(n, p)), np.full(p, 0.1), np.eye(p) / p + 0.3 / p
    reading, paper = gw.Explorer(x).read(gw.Window.from_matrix(center, V)), jaeckel(x, center, V)
    assert_allclose(reading.covariance, paper.S, atol=1e-11)
    assert_allclose(reading.B, paper.B, atol=1e-9)


def test_a_peak_has_the_papers_center_shape_height_and_mass(rng):
    x, center, V = rng.normal(0.4, 0.7, (4000, 3)), np.zeros(3), np.diag([1, 0.5, 0.8])
    reading, paper = gw.Explorer(x).read(gw.Window.from_matrix(center, V)), jaeckel(x, center, V)
    mu = inv(paper.B) @ paper.r
    a = paper.height * np.exp(0.5 * paper.mean @ V @ mu)
    assert_allclose(reading.location, mu)
    assert_allclose(reading.bell.covariance, inv(paper.B))
    assert_allclose(
        [np.exp(reading.bell.log_height), reading.bell.mass], [a, a * np.sqrt(det(2 * np.pi * inv(paper.B)))]
    )


def test_a_bar_has_the_papers_axes_and_nearest_point(rng):
    x = np.column_stack([rng.uniform(-6, 6, 9000), rng.normal(0.5, 0.3, 9000), rng.normal(-0.2, 0.5, 9000)])
    reading, paper = gw.Explorer(x).read(gw.Window(np.zeros(3), 1)), jaeckel(x, np.zeros(3), np.eye(3))
    curvatures, axes = np.linalg.eigh(paper.B)
    assert_allclose([axis.curvature for axis in reading.axes], curvatures)
    assert_allclose(reading.location, axes[:, 1:] @ (paper.r @ axes[:, 1:] / curvatures[1:]), atol=1e-12)


def test_thin_models_recover_a_level_and_a_sloping_density(rng):
    x = np.column_stack([rng.uniform(-5, 5, 200_000), rng.exponential(2, 200_000)])
    reading = gw.Explorer(x).read(gw.Window([0, 3], 0.6))
    assert_allclose(reading.exponential.gradient, [0, -0.5], atol=0.05)
    assert reading.exponential.log_density == pytest.approx(np.log(0.05) - 1.5, abs=0.04)
    assert reading.constant.log_density == pytest.approx(np.log(0.05) - 1.5 + 0.045, abs=0.04)
    assert gw.Explorer(x).read(gw.Window([0, 3], [1, np.inf])).constant is None


def test_seeing_everything_gives_standardized_principal_components(rng):
    x = rng.normal(size=(500, 3)) @ rng.normal(size=(3, 3)) * [1, 1e3, 1e-2]
    first = gw.Explorer(x).read(gw.Window(np.zeros(3), np.inf)).axes[0].direction / x.std(0)
    assert abs(first @ np.linalg.eigh(np.corrcoef(x.T))[1][:, -1]) == pytest.approx(np.linalg.norm(first))


@given(st.floats(0, 299))
def test_the_vectorized_exponential_is_accurate(x):
    assert decay(x) == pytest.approx(np.exp(-x), rel=2e-13)


def test_a_far_center_costs_no_digits(rng):
    x = rng.normal(size=(999, 2))
    assert_allclose(gw.Explorer(x).read(gw.Window([1e9, -1e9], np.inf)).covariance, np.cov(x.T, ddof=0), atol=1e-12)


def test_the_sample_of_a_large_window_is_unbiased(rng):
    explorer, window = gw.Explorer(rng.normal(size=(300_000, 2))), gw.Window([0.5, 0], 0.4)
    sums = explorer._sums(window)
    drawn = np.exp(-window.squared_distance(sums.sample.points) / 2)
    assert len(drawn) == pytest.approx(SAMPLE_SIZE, abs=1)
    assert np.maximum(drawn, np.exp(sums.sample.log_threshold)).sum() == pytest.approx(
        np.exp(sums.log_weight_sum), rel=0.05
    )


def test_the_cache_is_bounded_and_safe_across_threads(rng):
    explorer = gw.Explorer(rng.normal(size=(40_000, 5)))
    cache, windows = SumsCache(explorer.rows, limit=200_000), [gw.Window(np.zeros(5), 1 + n % 20) for n in range(200)]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(cache, windows))
    assert [sums.n_eff for sums in found] == [explorer.read(window).n_eff for window in windows]
    assert len(cache._entries) <= 5
    assert cache(windows[0]) is cache(gw.Window(np.zeros(5), 1))
