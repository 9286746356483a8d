"""What people type in Python when they have not read the reference."""

import numpy as np
import pandas as pd
import pytest

import gw_app as gw


@pytest.fixture
def table(rng):
    return pd.DataFrame(rng.normal([0, 10, 100], [1, 2, 3], (500, 3)), columns=["a", "b", "c"])


def test_series_are_matched_to_columns_by_name(table):
    explorer, center, width = gw.Explorer(table), table.mean(), table.std()
    expected = explorer.weights(gw.Window(center.to_numpy(), width.to_numpy()))
    matrix = pd.DataFrame(np.diag(width**-2), width.index, width.index)
    for window in [
        gw.Window(center[::-1], width),
        gw.Window(center, width[::-1]),
        gw.Window(center[::-1] + 1, 2 * width).moved(center).scaled(0.5),
        gw.Window.from_matrix(center[::-1], matrix),
    ]:
        np.testing.assert_allclose(explorer.weights(window), expected)
    assert explorer.window_at(center[::-1]) == explorer.window_at(center.to_numpy())
    with pytest.raises(gw.InputError, match="These values are for"):
        explorer.read(gw.Window(center.rename({"a": "z"}), 1))


def test_a_table_is_compared_as_its_explorer_is(table):
    explorer, window, other = gw.Explorer(table), gw.Window([0, 10, 100], 3), table[["c", "b", "a"]] + 1
    assert explorer.compare(window, other).summary == explorer.compare(window, gw.Explorer(table + 1)).summary


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda explorer: explorer.read([0, 0, 0]), "needs a Window"),
        (lambda explorer: explorer.climb([0, 0, 0]), "needs a Window"),
        (lambda explorer: explorer.find_holes(near=[0, 0, 0]), "needs a Window"),
        (lambda explorer: explorer.members(0), "needs one Feature"),
        (lambda explorer: explorer.check_clustering(np.zeros(500)), "name of a column"),
        (lambda explorer: explorer.components().needed("all"), "these ways"),
        (lambda explorer: explorer.density().slice("a", "b"), "numbered from 0"),
    ],
)
def test_the_wrong_kind_of_argument_is_named(table, call, message):
    with pytest.raises(gw.InputError, match=message):
        call(gw.Explorer(table))


def test_a_numbered_label_is_no_measurement_unless_chosen(table):
    table["Class"] = np.arange(len(table)) % 3
    explorer = gw.Explorer(table)
    assert (explorer.columns, explorer.default_label) == (["a", "b", "c"], "Class")
    assert gw.Explorer(table, ["a", "Class"]).columns == ["a", "Class"]
