import urllib.request

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gw_app as gw
from tests.support.frames import exported, frame, logged, opened
from tests.support.shapes import blobs

TABLE = pd.DataFrame({"x": [100.0, 10, 0, -5], "a b": [1, 2, 3, 4], "kind": list("uuvv")})


def test_steps_keep_each_rows_identity_and_count_what_they_lose():
    recipe = [
        {"kind": "derive", "name": "r", "expression": "sqrt(X) * `a b`^2"},
        {"kind": "filter", "expression": "1 < `a b` <= 3 or kind = 'nothing'"},
        {"kind": "log", "columns": ["x"]},
        {"kind": "rank", "columns": ["a b"]},
    ]
    table = gw.prepare(TABLE, recipe)
    assert list(table.index) == [1, 2]
    assert_allclose(table[["log x", "rank a b", "r"]], [[1, 0.5, 4 * 10**0.5], [np.nan, 1, 0]])
    assert [note for note in table.attrs["notes"] if "no value for 1 row" in note] == [
        "r has no value for 1 row.",
        "log x has no value for 1 row.",
    ]
    assert list(TABLE) == ["x", "a b", "kind"]


@pytest.mark.parametrize(
    "expression",
    ["__import__('os')", "x.values", "[x]", "kind * 10**9", "x +", "lambda: 1", "nope", "x > 'a'", "(" * 400],
)
def test_only_arithmetic_runs(expression):
    with pytest.raises(gw.InputError):
        gw.prepare(TABLE, [{"kind": "derive", "name": "r", "expression": expression}])


def test_components_open_a_very_wide_table(rng):
    rows = blobs([np.zeros(600), np.full(600, 0.5)], [150, 150], rng)[0]
    explorer = gw.Explorer(gw.prepare(pd.DataFrame(rows), [{"kind": "components", "count": 3}]))
    assert [feature.kind for feature in explorer.survey() if feature.confirmed] == ["peak", "peak", "saddle"]


def test_a_comparison_finds_mass_shift_and_stretch_with_honest_errors(rng):
    def compared():
        first, second = gw.Explorer(rng.normal(size=(2000, 2))), gw.Explorer(rng.normal([0.5, 0], [1, 2], (1000, 2)))
        found = first.compare(gw.Window([0, 0], 2), second)
        return np.column_stack([found.shift, found.stretch, [found.difference.value, found.difference.se]])

    values, errors = np.transpose([compared() for _ in range(150)], (1, 0, 2))
    assert_allclose(values.mean(0)[:4], [0.4, 0, 1, np.sqrt(2 / 0.8)], atol=0.02)
    assert_allclose(errors.mean(0), values.std(0), rtol=0.2)


def test_two_labels_are_compared_in_the_page(client):
    view = opened(client, "vehicle")["view"]
    logged(client, view)
    panels = frame(client, view=view, tab="compare", compare={"label": "Class"})["panels"]
    assert "a difference of" in str(panels["compare-result"])
    assert "logged feature" in str(panels["compare-log"])


def test_copied_python_repeats_the_reading(client):
    source = {"dataset": "gvhd-patient", "recipe": [{"kind": "arcsinh", "columns": ["CD4"]}]}
    shown = frame(client, edits=[{"name": "open", "value": source}, {"name": "fit"}])
    names = {}
    exec(exported(client, "python", shown["view"]).text, names)
    assert names["reading"].sentence == shown["text"]["reading"]
    assert f"{names['reading'].n_eff:,.0f}" in shown["text"]["holds"]


def test_show_serves_a_frame_and_results_display_as_text(rng):
    table = pd.DataFrame(rng.normal(size=(300, 2)), columns=["<b>", "y"])
    running = gw.show(table, open_browser=False, block=False)
    assert urllib.request.urlopen(running.url.replace("?", "_dash-layout?")).status == 200
    explorer = gw.Explorer(table)
    assert "&lt;b&gt;" in explorer.read(gw.Window([0, 0], [1, 5]))._repr_html_()
    assert "confirmed" in explorer.survey()[0]._repr_html_()
