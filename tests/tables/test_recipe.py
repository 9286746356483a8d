import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gw_app as gw

STEPS = [{"kind": "rank", "columns": ["a"]}, {"kind": "components", "count": 2}]


@pytest.fixture
def table(rng):
    return pd.DataFrame(rng.normal(size=(500, 3)) @ rng.normal(size=(3, 3)), columns=list("abc")).round(1)


def test_components_are_the_first_tables(table):
    other, theirs = table + 300, make_pipeline(StandardScaler(), PCA(2)).fit(table)
    ours = gw.Recipe(STEPS[1:]).fit(table).transform(other[["c", "a", "b"]])
    assert_allclose(ours.abs(), np.abs(theirs.transform(other)), rtol=1e-6)


def test_ranks_are_the_first_tables(table):
    table.loc[3, "a"] = np.nan
    recipe = gw.Recipe(STEPS[:1])
    assert_allclose(recipe.fit_transform(table)["rank a"], table["a"].rank(pct=True))
    assert_allclose(recipe.transform(table.head(9))["rank a"], table["a"].rank(pct=True).head(9))
    assert (recipe.transform(table + 300)["rank a"].dropna() == 1).all()


def test_a_fitted_recipe_is_pickled_and_runs_on_blocks(table):
    recipe = pickle.loads(pickle.dumps(gw.Recipe(STEPS).fit(table)))
    ours = gw.Explorer(recipe.transform(dd.from_pandas(table, npartitions=3)))
    assert_allclose(ours.table, gw.prepare(table, STEPS))


def test_an_unfitted_recipe_and_a_missing_column_are_named(table):
    with pytest.raises(gw.InputError, match="Fit the recipe"):
        gw.Recipe(STEPS).transform(table)
    with pytest.raises(gw.InputError, match="no column 'c'"):
        gw.Recipe(STEPS).fit(table).transform(table[["a", "b"]])
