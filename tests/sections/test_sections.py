import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import gaussian_kde, norm

import gw_app as gw
from gw_app.files.samples import SAMPLES
from gw_app.sections.kernels import leave_one_out
from tests.support.shapes import blobs


@pytest.fixture
def density(rng):
    return gw.Explorer(blobs([[0, 0, 0, 0], [3, 1, 0, 2]], [200, 100], rng)[0]).density()


def plain_density(density, points, components):
    kernels = norm.pdf(points[:, :, None], density.centers[components], density.bandwidths[components])
    return kernels.prod(1).mean(1)


def test_density_slice_and_projection_match_their_definitions(density):
    at = np.array([0.3, -0.2, 0.1, 0.4])
    section, projection = density.slice(2, 0, at, 16), density.projection(2, 0, 16)
    points = np.tile(at, (256, 1))
    points[:, [2, 0]] = np.column_stack([axis.ravel() for axis in np.meshgrid(section.x, section.y)])
    joint = plain_density(density, points, [0, 1, 2, 3])
    assert_allclose(density.logpdf(points), np.log(joint), atol=1e-9)
    assert_allclose(section.values.ravel(), joint, atol=1e-3 * joint.max())
    assert_allclose(projection.values.ravel(), plain_density(density, points[:, [2, 0]], [2, 0]), atol=1e-4)


def test_the_em_step_matches_its_definition(rng):
    x = rng.normal(size=(80, 3))
    offsets = (x[:, None] - x) ** 2
    shares = np.exp(-offsets.sum(2) / 2) * (1 - np.eye(80))
    shares /= shares.sum(1, keepdims=True)
    received, spread = leave_one_out(np.ascontiguousarray(x.T), np.arange(80), 80)
    assert_allclose(received, shares.sum(0))
    assert_allclose(spread, np.einsum("ij,ijk->kj", shares, offsets))


@pytest.mark.parametrize("n", [1500, 12_000])
def test_unseen_rows_are_predicted_better_than_by_one_bandwidth(n, rng):
    rows = rng.lognormal(0, 0.7, (n + 1000, 3))
    density = gw.Explorer(rows[:n]).density()
    seen, unseen = density.transform(rows[:n]), density.transform(rows[n:])
    assert density.logpdf(unseen).mean() > gaussian_kde(seen.T).logpdf(unseen.T).mean() + 0.05


def test_copies_and_discrete_columns_do_not_collapse_the_kernels(rng):
    rows = rng.normal(size=(400, 3))
    once, thrice, rounded = (gw.Explorer(x).density().bandwidths for x in (rows, np.tile(rows, (3, 1)), rows.round()))
    assert np.median(thrice) == pytest.approx(np.median(once), rel=0.2)
    assert rounded.min() > 0.4


def test_a_far_slice_is_empty(density):
    assert density.slice(0, 1, [0, 0, 9, 0]).rows < 0.01 < 5 < density.slice(0, 1).rows


def test_simplex_hides_its_structure_from_the_centroid_slice():
    explorer = gw.Explorer(SAMPLES["simplex"].load(), label="class")
    density = explorer.density("class 0")
    first = explorer.revealing_slices(density)[0]
    revealing, central = density.slice(first.first, first.second, first.at), density.slice(first.first, first.second)
    assert revealing.values[central.values < 0.01 * revealing.values.max()].sum() > 0.9 * revealing.values.sum()
    assert revealing.rows > 15
    assert explorer.read(density.window(first.first, first.second, first.at)).n_eff > 15


@pytest.mark.parametrize("n", [200, 3000, 30_000])
def test_a_gaussian_reveals_nothing(n, rng):
    explorer = gw.Explorer(rng.normal(size=(n, 6)) @ rng.normal(size=(6, 6)))
    assert explorer.revealing_slices(explorer.density()) == []


def test_vehicles_own_components_beat_both_global_kinds():
    table = SAMPLES["vehicle"].load()
    components = gw.Explorer(table, label="Class").components()
    own = components.explained["class"]
    assert (own[:-1] > np.maximum(components.explained["global"], components.explained["pooled"])[:-1]).all()
    z = table.iloc[:, :18] / table.iloc[:, :18].std()
    spectra = np.array([np.linalg.eigvalsh(rows.cov())[::-1] for _, rows in z.groupby(table["Class"])])
    assert_allclose(own, (spectra.cumsum(1) / spectra.sum(1, keepdims=True)).mean(0))
    assert components.negligible == 0.75


def test_awkward_classes(rng):
    names = np.repeat([f"c{k}" for k in range(40)], 30).astype(object)
    names[:27], names[30:35] = None, "c1"
    table = pd.DataFrame(rng.normal(size=(1200, 3))).assign(kind=names)
    table.iloc[60:90, :3] = 1.0
    explorer = gw.Explorer(table, label="kind")
    assert explorer.density("c39").components == 3
    assert len(explorer.drawable_groups()) == 38
    for group, cause in [("c0", "too few distinct"), ("c2", "too few distinct"), ("c99", "no class")]:
        with pytest.raises(gw.InputError, match=cause):
            explorer.density(group)
    with pytest.raises(gw.InputError, match="needs a label"):
        gw.Explorer(table).density("c1")
