import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gw_app as gw
from gw_app.tables.columns import roles_of
from gw_app.tables.scales import Rescaling, fitting_cofactor
from gw_app.web.ui.pictures import Scale
from tests.support.files import write_stained

N = 400


@pytest.fixture
def saved(tmp_path):
    def saved(columns):
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
        return tmp_path / "t.csv"

    return saved


def test_roles_come_from_values_and_then_names(saved, rng):
    few, real = rng.integers(1, 7, N), rng.random(N)
    expected = {
        "measurement": {
            "n_spots": few,
            "reaction time": real,
            "sample mass": real,
            "pm_ra": real,
            "x": real,
            "k": few + 20,
            "patient_height": few + 170,
            "Mo": few + 30,
            "clock_speed": real,
        },
        "group": {
            "leiden_0.5": few,
            "FlowSOM": 10 * few,
            "O2_FLAG_W": few + 1,
            "STNNBR": few + 99,
            "odd": few,
            "age_group": few + 9,
            "batch_num": few + 9,
        },
        "id": {"kept": 500 + np.arange(N), "objid": 7 * rng.permutation(N), "match": 2**60 + rng.permutation(N)},
        "time": {
            "when": 20240100 + few,
            "Time (s)": np.r_[np.sort(real[9:]), real[:9]],
            "MJD": real,
            "year": 2000 + few,
            "at": 1.7e9 + 9.5 * np.arange(N),
        },
        "angle": {"RAJ2000": 360 * real, "glon": 20 * real, "phi": (9 * rng.normal(size=N)) % 360},
    }
    table = gw.read_table(saved({name: values for own in expected.values() for name, values in own.items()}))
    assert roles_of(table) == {name: role for role, own in expected.items() for name in own}


def test_a_table_of_ratings_is_measurements(saved, rng):
    assert (
        len(gw.Explorer(saved({f"q{j}": rng.integers(1, 6, N) for j in range(5)} | {"x": rng.random(N)})).columns) == 6
    )


def test_numbers_from_python_are_taken_as_given(rng):
    values = np.column_stack(
        [np.r_[[99.0] * 50, rng.normal(size=N - 50)], rng.normal(size=N) % 360, rng.integers(3, size=N)]
    )
    for table in (values, pd.DataFrame(values, columns=["x", "ra", "k"])):
        explorer = gw.Explorer(table)
        assert explorer.notes == []
        assert_allclose(explorer.table, values)


@pytest.mark.parametrize(("low", "middle"), [(0, 0), (-180, 180)])
def test_a_cluster_across_the_end_of_a_circle_is_one(low, middle, saved, rng):
    angles = (middle + 3 * rng.normal(size=1500) - low) % 360 + low
    explorer = gw.Explorer(path := saved({"lon": angles, "lat": rng.normal(size=1500)}))
    assert [feature.kind for feature in explorer.survey()] == ["peak"]
    assert_allclose(explorer.rescaled["lon"].back(explorer.table["lon"]), angles, atol=1e-9)
    assert_allclose(explorer.extract()["lon"], angles)
    assert explorer.populations().labels(path).notna().mean() > 0.99
    assert not gw.Explorer(saved({"lon": rng.uniform(low, low + 360, 1500)})).rescaled


@pytest.mark.parametrize("spread", [0.3, 40, 900])
def test_a_fitted_cofactor_leaves_the_negatives_one_peak(spread, rng):
    values = np.r_[rng.normal(0, spread, 5000), spread * rng.lognormal(4, 0.5, 2000)]
    assert spread < fitting_cofactor(values) < 5 * spread


def test_a_flow_file_opens_on_scales_that_do_not_split_zero(tmp_path, rng):
    write_stained(path := tmp_path / "tube.fcs", rng)
    explorer = gw.Explorer(path)
    assert (list(explorer.rescaled), len(explorer.populations(confirmed=True).names)) == (["CD4", "CD8"], 2)
    too_small = gw.prepare(gw.read_table(path), [{"kind": "arcsinh", "columns": ["CD4", "CD8"], "cofactor": 150}])
    assert len(gw.Explorer(too_small).populations(confirmed=True).names) > 2


def test_a_users_own_scale_gets_no_second_and_another_file_gets_the_first_ones(tmp_path, rng):
    write_stained(tmp_path / "a", rng)
    write_stained(tmp_path / "b", rng, spread=200)
    table = gw.read_table(tmp_path / "a")
    assert not gw.Explorer(gw.prepare(table, [])).rescaled
    assert list(gw.Explorer(table.assign(CD4=np.arcsinh(table["CD4"] / 900))).rescaled) == ["CD8"]
    first = gw.Explorer(table)
    assert first.alongside(tmp_path / "b").rescaled == first.rescaled
    with pytest.raises(gw.InputError, match="different scales"):
        first.compare(gw.where("CD4 > 2"), gw.Explorer(tmp_path / "b"))


def test_a_recipe_keeps_the_cofactors_of_its_first_table(rng):
    first = pd.DataFrame({"x": rng.normal(0, 100, N)})
    recipe = gw.Recipe([{"kind": "arcsinh", "columns": ["x"]}]).fit(first)
    assert_allclose(
        recipe.transform(9 * first)["arcsinh x"], np.arcsinh(9 * first["x"] / fitting_cofactor(first["x"].to_numpy()))
    )


def test_ticks_are_in_the_original_units():
    scale = Rescaling("arcsinh", 200)
    ticks = Scale.rescaled("x", scale.forward(-1000), scale.forward(1e5), scale).ticks
    assert [label for _, label in ticks][-3:] == ["10³", "10⁴", "10⁵"]
    assert scale.back(np.interp(ticks[-2][0], [0, 1], scale.forward(np.array([-1000, 1e5])))) == pytest.approx(1e4)
    assert [label for _, label in Scale.rescaled("ra", -11, 11, Rescaling("unwrap", 360, -180), 2).ticks] == [
        "350",
        "0",
        "10",
    ]
    assert [label for _, label in Scale.rescaled("x", *np.log10([30.5, 34.5]), Rescaling("log"), 4).ticks] == [
        "31",
        "32",
        "33",
        "34",
    ]


def test_names_labels_and_dates_are_mended_by_steps():
    table = pd.DataFrame({"FL1": [1.0, 2, 4], "arm": ["Ctrl", "ctrl ", "Ctrl"], "day": [45292, 45292.5, np.nan]})
    assert "'ctrl ' and 'Ctrl' are two groups" in gw.Explorer(table).notes[-1]
    names = pd.DataFrame({"channel": ["fl1", "FL9"], "marker": ["CD3", "CD4"]})
    steps = [{"kind": "rename", "names": names}, {"kind": "merge", "column": "arm"}, {"kind": "date", "column": "day"}]
    mended = gw.prepare(table, steps)
    assert (list(mended), set(mended["arm"])) == (["CD3", "arm", "day"], {"Ctrl"})
    assert list(mended["day"][:2]) == [pd.Timestamp("2024-01-01"), pd.Timestamp("2024-01-01 12:00")]
    with pytest.raises(gw.InputError, match="Two columns are named 'arm'"):
        gw.prepare(table, [{"kind": "rename", "names": {"FL1": "arm"}}])
