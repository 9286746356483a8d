import pickle
from itertools import pairwise

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import gw_app as gw
from tests.support.shapes import blobs


@pytest.fixture(scope="module")
def table():
    values, kinds = blobs([[0, 0, 0], [9, 0, 0], [0, 9, 0]], [900, 500, 200], np.random.default_rng(4))
    table = pd.DataFrame(values, [f"cell {k}" for k in range(1600)], ["CD3", "CD4", "CD8"]).assign(
        kind=np.array(list("abc"))[kinds]
    )
    table.iloc[7, 0] = np.nan
    return table


@pytest.fixture(scope="module")
def explorer(table):
    return gw.Explorer(table)


def agreement(truth, labels):
    return adjusted_rand_score(pd.factorize(np.asarray(truth))[0], labels.cat.codes)


def test_each_row_has_one_label_on_the_tables_index(table, explorer):
    labels = explorer.populations().labels()
    assert labels.index.equals(table.index)
    assert list(labels.index[labels.isna()]) == ["cell 7"]
    assert agreement(table["kind"], labels) > 0.99
    assert [set(name.split()) for name in labels.cat.categories] == [{"CD3−", "CD4−"}, {"CD3+"}, {"CD4+"}]


def test_labels_summary_features_and_selections_tell_one_story(table, explorer):
    found = explorer.populations()
    labels, summary = found.labels(), found.summary()
    assert summary["confirmed"].all()
    for name, feature in zip(found, explorer.survey(), strict=False):
        own, saved = labels == name, gw.Selection.from_json(found[name].to_json())
        assert feature.name == name
        assert list(own) == list(explorer.selected(saved)) == list(explorer.members(feature) > 0.5)
        assert own.sum() == summary.loc[name, "rows"] == round(feature.mass * explorer.n_rows)
        assert summary.loc[name, "CD4"] == pytest.approx(table.loc[own, "CD4"].median())


def test_other_rows_are_labelled_with_no_search(table, explorer):
    found, other = pickle.loads(pickle.dumps(explorer.populations())), table.iloc[::-1, ::-1].rename(columns=str.lower)
    assert found.labels(other).equals(explorer.populations().labels()[::-1])
    assert list(found.labels(table.head(1))) == list(found.labels()[:1])
    assert found.labels(table.head(3).assign(CD8=1e3)).isna().all()
    lazily = found.labels(dd.from_pandas(table.reset_index(drop=True), npartitions=3), lazy=True)
    assert lazily.compute().equals(found.labels().reset_index(drop=True))


def test_finer_populations_lie_in_coarser_ones(explorer, monkeypatch):
    explorer.populations()
    monkeypatch.setattr("gw_app.explorer.search", pytest.fail)
    levels = [explorer.populations(detail).labels() for detail in range(-3, 4)]
    assert (levels[0].nunique(), levels[3].nunique()) == (2, 3)
    assert levels[6].nunique() > 10
    for coarse, fine in pairwise(levels):
        assert (coarse.groupby(fine, observed=True).nunique() == 1).all()


def test_a_cut_through_a_continuum_is_tentative_and_says_so(explorer):
    fine = explorer.populations(2)
    assert fine.summary()["confirmed"].sum() <= 3 < len(fine)
    assert any("cut through a continuum" in feature.summary for feature in fine.features() if not feature.confirmed)
    assert len(explorer.populations(2, confirmed=True)) == 3


def test_a_boundary_keeps_its_test(rng):
    (boundary,) = (
        gw.Explorer(blobs([[0, 0], [0, 5]], [900, 900], rng)[0] * [1, 100]).populations().boundaries().itertuples()
    )
    assert (boundary.parted, boundary.z > 8, 4 < boundary.depth < 16) == (True, True, True)
    assert abs(boundary.direction[1] * 100) > 3 * abs(boundary.direction[0])
    assert 4 <= boundary.profile.argmin() <= 8


@pytest.mark.parametrize(("n", "p"), [(100, 1), (100, 3), (600, 200), (40_000, 2)])
def test_plain_groups_at_any_size_and_in_any_units(n, p, rng):
    kinds = rng.integers(2, size=n)
    values = rng.normal(size=(n, p)) + np.outer(kinds, np.arange(p) < 5) * 10
    labels = gw.Explorer(values * 10 ** rng.uniform(-3, 3, p)).populations(confirmed=True).labels()
    assert agreement(kinds, labels) > 0.98


@pytest.mark.parametrize(("n", "p"), [(2000, 2), (2000, 6), (900, 200)])
def test_the_logs_of_counts_are_one_population(n, p, rng):
    assert len(gw.Explorer(np.log1p(rng.poisson(3, (n, p)))).populations(confirmed=True)) == 1


@pytest.mark.parametrize(("n", "wild"), [(200, 1e3), (2000, 1e9)])
def test_one_wild_row_changes_no_label(n, wild, rng):
    values, kinds = blobs([[0, 0, 0], [8, 0, 0]], [n // 2] * 2, rng)
    values[0, 0] = wild
    assert agreement(kinds[1:], gw.Explorer(values).populations().labels()[1:]) > 0.97


def test_groups_of_identical_rows_are_checked(rng):
    values = np.vstack([rng.normal(size=(100, 3)), np.full((40, 3), 5), np.full((40, 3), 9)])
    table = pd.DataFrame(values).assign(kind=np.repeat(list("abc"), [100, 40, 40]))
    assert list(gw.Explorer(table).check_clustering("kind")["verdict"]) == ["one peak", "no peak", "no peak"]


def test_handwritten_digits_are_told_apart():
    pixels, digits = load_digits(return_X_y=True)
    explorer = gw.Explorer(pixels)
    assert agreement(digits, explorer.populations().labels()) > 0.65
    assert len(explorer.populations(confirmed=True)) >= 5


def test_a_cluster_on_a_background_keeps_its_size(rng):
    found = gw.Explorer(np.vstack([rng.normal(size=(800, 3)), rng.uniform(-7, 7, (7200, 3))])).survey()
    (cluster,) = (feature for feature in found if feature.confirmed)
    assert (cluster.kind, cluster.parent.confirmed, cluster.mass) == ("peak", False, pytest.approx(0.1, rel=0.15))


def test_too_few_rows_have_no_population(rng):
    found = gw.Explorer(rng.normal(size=(8, 2))).populations()
    assert (len(found), len(found.summary()), len(found.boundaries())) == (0, 0, 0)
    assert found.labels().isna().all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ex: ex.populations(4), "from -3 to 3"),
        (lambda ex: ex.populations("fine"), "from -3 to 3"),
        (lambda ex: ex.populations()["T cells"], "no population 'T cells'"),
        (lambda ex: ex.populations().labels(ex.table[["CD3"]]), "no column 'CD4'"),
    ],
)
def test_mistakes_are_named(call, message, explorer):
    with pytest.raises(gw.InputError, match=message):
        call(explorer)
