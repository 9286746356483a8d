import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull, Delaunay

import gw_app as gw
from gw_app.tables import blocks
from tests.support.shapes import blobs


@pytest.fixture(scope="module")
def table():
    values, kinds = blobs([[0, 0, 0], [7, 0, 0]], [2000, 1000], np.random.default_rng(5))
    table = pd.DataFrame(values, [f"cell {n}" for n in range(3000)], list("abc"))
    table.iloc[::100, 2] = np.nan
    return table.assign(kind=np.array(["near", "far"])[kinds])


@pytest.fixture(scope="module")
def kinds(table):
    """One selection of each kind, with the rows that it should hold."""
    explorer, window = gw.Explorer(table), gw.Window([0, 0, 0], [1, 2, np.inf])
    weights, far = explorer.weights(window), explorer.survey()[1]
    return [
        (gw.where("a > 1"), table["a"] > 1),
        (gw.polygon("a", "b", [(0, 0), (0, 2), (2, 0)]), table.eval("a >= 0 and b >= 0 and a + b < 2")),
        (gw.group("kind", "far"), table["kind"] == "far"),
        (explorer.selection(window), weights > 0.05 * weights.max()),
        (explorer.selection(far), explorer.members(far) > 0.5),
    ]


FORMULAS = st.recursive(
    st.integers(0, 4),
    lambda part: st.tuples(st.sampled_from("&|"), part, part) | st.tuples(st.just("~"), part),
    max_leaves=6,
)


def worked_out(formula, leaves):
    if isinstance(formula, int):
        return leaves[formula]
    first, *second = (worked_out(part, leaves) for part in formula[1:])
    return ~first if formula[0] == "~" else first & second[0] if formula[0] == "&" else first | second[0]


@given(FORMULAS)
def test_any_combination_holds_the_right_rows_and_survives_json(table, kinds, formula):
    selections, rows = zip(*kinds, strict=True)
    selection = worked_out(formula, selections)
    again = gw.Selection.from_json(selection.to_json())
    assert again == selection == pickle.loads(pickle.dumps(selection))
    expected = worked_out(formula, rows) & table["c"].notna()
    pd.testing.assert_series_equal(gw.Explorer(table).selected(again), expected, check_names=False)


def test_blocks_give_the_same_rows(table, kinds, monkeypatch):
    monkeypatch.setattr(blocks, "SAMPLE_ROWS", (500, 500))
    explorer = gw.Explorer(dd.from_pandas(table, npartitions=4, sort=False), list("abc"), label="kind")
    for selection, rows in kinds:
        expected = rows & table["c"].notna()
        assert (
            list(explorer.selected(selection))
            == list(explorer.selected(selection, lazy=True).compute())
            == list(expected)
        )
        assert list(explorer.within(selection).table.index) == list(table.index[expected])


def test_a_feature_needs_only_its_columns_in_another_table(table, kinds):
    other = table[["c", "b", "a"]].dropna().rename(columns=str.upper)
    assert list(kinds[-1][0].holds(other)) == list(kinds[-1][1][other.index])
    with pytest.raises(gw.InputError, match="no column 'c'"):
        kinds[-1][0].holds(table[["a", "b"]])


def test_a_polygon_agrees_with_a_triangulation_and_shares_no_row_with_its_neighbor(rng):
    corners, points = rng.normal(size=(12, 2)), pd.DataFrame(rng.normal(size=(5000, 2)))
    inside = gw.polygon(0, 1, corners[ConvexHull(corners).vertices]).holds(points)
    assert list(inside) == list(Delaunay(corners).find_simplex(points) >= 0)
    grid = pd.DataFrame([(x, y) for x in range(4) for y in range(4)])
    halves = [gw.polygon(0, 1, [(0, 0), corner, (4, 4)]).holds(grid) for corner in ((4, 0), (0, 4))]
    assert (halves[0] ^ halves[1]).all()


def test_within_keeps_the_index_and_columns_that_are_constant_there(table):
    dosed = table.assign(dose=np.where(table["kind"] == "far", 5.0, table["b"] ** 2))
    explorer = gw.Explorer(dosed)
    far = explorer.within(gw.group("kind", "far"))
    assert (far.columns, far.n_rows) == (explorer.columns, 990)
    assert far.weights(gw.Window([7, 0, 0, 5], 2)).index[0] == "cell 2001"
    assert "do not vary in dose" in far.notes[-1]
    assert [feature.kind for feature in far.survey()] == ["peak"]
    assert far.within(gw.where("b > 0"), ["a", "b"]).columns == ["a", "b"]
    compared = explorer.only("near", "kind").compare(gw.Window([0, 0, 0, 0], np.inf), far)
    assert compared.shift.values[3] == pytest.approx(4, abs=0.1)
    assert list(np.isnan(compared.stretch.values)) == [False, False, False, True]


def test_a_selection_is_compared_by_its_own_rows(table):
    gate, explorer = gw.where("a > 3"), gw.Explorer(table)
    others_moved = table.assign(b=table["b"].where(gate.holds(table), table["b"] + 5))
    assert "place shows no clear difference" in explorer.compare(gate, others_moved).summary
    assert "too few rows" in explorer.compare(gate, table.assign(a=table["a"] - 99)).summary
    assert len(explorer.extract(selection=gate)) == gate.holds(table.dropna()).sum()


def test_a_date_names_its_group():
    days = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2020-01-02"])})
    assert gw.group("day", "2020-01-01").holds(days).tolist() == [True, False]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ex: ex.within(gw.where("a > 99")), "selects 0 rows"),
        (lambda ex: ex.selected(gw.group("kind", "FAR")), "mean 'far'"),
        (lambda ex: gw.group("kind", ["far", "near"]), "one value"),
        (lambda ex: gw.where("a >"), "cannot be read"),
        (lambda ex: gw.where("a > 1").holds(np.eye(2)), "DataFrame"),
        (lambda ex: ex.extract(gw.where("a > 1")), "selection="),
        (lambda ex: gw.prepare(ex.table, gw.Recipe([])), "transform"),
        (lambda ex: ex.selected("a > 1"), "needs a Selection"),
        (lambda ex: gw.where("a > 1") and gw.where("b > 1"), "with &"),
        (lambda ex: gw.where("a > 1") & "b > 1", "only with another"),
        (lambda ex: gw.polygon("a", "b", [(0, 0), (1, np.nan), (2, 2)]), "finite"),
        (lambda ex: gw.Selection.from_json("{}"), "not a selection"),
        (lambda ex: gw.Selection.from_json('{"format": 99}'), "newer"),
        (lambda ex: gw.Selection.from_json(ex.selection(ex.survey()[0]).to_json().replace("true,", "", 1)), "not a"),
    ],
)
def test_mistakes_are_named(call, message, table):
    with pytest.raises(gw.InputError, match=message):
        call(gw.Explorer(table))
