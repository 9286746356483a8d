import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gw_app as gw


@pytest.fixture
def table(rng):
    return pd.DataFrame(rng.normal(size=(600, 2)), columns=["a", "b"], index=np.arange(600) * 7)


def test_incomplete_rows_are_counted_and_all_keep_their_identity(table):
    table.iloc[3, 0], table.iloc[5, 1] = np.nan, np.inf
    explorer = gw.Explorer(table)
    weights = explorer.weights(gw.Window([0, 0], 1))
    assert explorer.n_rows == 598
    assert explorer.notes == ["Left out 2 rows with missing or infinite values in a and b."]
    assert list(weights.index[weights.isna()]) == [21, 35]
    assert weights[42] == pytest.approx(np.exp(-(table.loc[42] ** 2).sum() / 2))


def test_ids_index_the_weights_exactly(table):
    table["source"] = 2**62 + np.arange(600)
    assert gw.Explorer(table, id="SOURCE").weights(gw.Window([0, 0], 1)).index[1] == 2**62 + 1


def test_unusable_columns_are_left_out_and_named(table):
    table = table.assign(name="x", same=3.0, n=np.arange(600), rare=np.where(np.arange(600) < 9, table["a"], np.nan))
    explorer = gw.Explorer(table)
    assert (explorer.columns, explorer.n_rows) == (["a", "b"], 600)
    for cause in ["name: it holds text", "same: it is constant", "n: it numbers the rows", "rare: most of its values"]:
        assert cause in " ".join(explorer.notes)
    with pytest.raises(gw.InputError, match=r"'same'.*constant"):
        gw.Explorer(table, ["a", "same"])


def test_collinear_columns_are_read_in_their_own_subspace(table):
    explorer = gw.Explorer(table.assign(total=table["a"] + 2 * table["b"] + 5))
    reading = explorer.read(gw.Window([0.2, 0, 6], [1, 1, 3]))
    assert "total" in explorer.notes[0]
    assert (reading.kind, len(reading.axes)) == ("peak", 2)
    assert_allclose(reading.location, [0, 0, 5], atol=0.3)
    assert reading.location @ [1, 2, -1] == pytest.approx(-5)
    assert reading.bell.mass == pytest.approx(1, abs=0.1)


def test_one_wild_row_spoils_nothing(table):
    table.iloc[0] = 3.3e15
    explorer = gw.Explorer(table)
    assert explorer.notes == []
    assert explorer.read(explorer.window_at([0, 0], 400)).kind == "peak"


@pytest.mark.parametrize(
    ("shape", "center", "width", "kind"),
    [((5, 9), 0, 3, "unresolved"), ((500, 3), 1e4, 1, "empty"), ((500, 3), 0, 1e-9, "empty")],
)
def test_thin_windows_say_so_and_stay_finite(shape, center, width, kind, rng):
    reading = gw.Explorer(rng.normal(size=shape)).read(gw.Window(np.full(shape[1], center), width))
    assert (reading.kind, reading.location) == (kind, None)
    for value in (reading.mean, reading.covariance, reading.B, reading.gradient, reading.log_density, reading.n_eff):
        assert np.isfinite(value).all()


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda _: gw.Window.from_matrix([0, 0], [[1, 2], [2, 1]]), "non-negative definite"),
        (lambda _: gw.Window.from_matrix([0, 0], [[1e9, 0], [0, -1e-9]]), "non-negative definite"),
        (lambda _: gw.Window.from_matrix([0, 0], [[1, 0.5], [0, 1]]), "symmetric"),
        (lambda _: gw.Window.from_matrix([0, 0], np.eye(3)), "2 by 2"),
        (lambda _: gw.Window([0, np.nan], 1), "finite"),
        (lambda _: gw.Window([0, 0], [1, 0]), "above zero"),
        (lambda _: gw.Window([0, "x"], 1), "numbers"),
        (lambda t: gw.Explorer(t).read(gw.Window([0], 1)), "has 2 in use"),
        (lambda t: gw.Explorer(t).read(gw.Window([1e200, 0], 1)), "too far"),
        (lambda t: gw.Explorer(t).window_at([0, 0], 0), "at least one row"),
        (lambda t: gw.Explorer(t, ["c"]), "no column 'c'"),
        (lambda t: gw.Explorer(t.head(1)), "1 row"),
        (lambda t: gw.Explorer(t.map(lambda _: "text")), "no usable numeric column"),
        (lambda _: gw.Explorer(np.random.default_rng(0).random((9, 201))), "limit is 200"),
        (lambda _: gw.Explorer("nowhere.csv"), "No such file"),
    ],
)
def test_errors_name_their_cause(attempt, cause, table):
    with pytest.raises(gw.InputError, match=cause):
        attempt(table)


@pytest.mark.parametrize("p", [1, 3, 30])
def test_a_window_holds_the_rows_asked_for(p, rng):
    explorer = gw.Explorer(rng.normal(size=(5000, p)) * 10.0 ** rng.uniform(-3, 3, p))
    assert explorer.read(explorer.window_at(np.zeros(p), 200)).n_eff == pytest.approx(200, rel=0.01)
