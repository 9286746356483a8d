"""The front door as a whole."""

import inspect
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gw_app as gw
from gw_app.comparison.windows import Comparison
from gw_app.sections.density import Density

WINDOW = gw.Window([0.5, 0], 1)


@pytest.fixture
def table(rng):
    return pd.DataFrame(rng.normal(size=(3000, 2)), columns=["a", "b"]).assign(kind=list("xy") * 1500)


@pytest.mark.parametrize("form", ["memory", "within", "blocks", "thinned"])
def test_an_explorer_is_pickled_with_its_survey(form, table):
    explorer = gw.Explorer(table if form in ("memory", "within") else dd.from_pandas(table, npartitions=3), seed=3)
    explorer = explorer.within(gw.group("kind", "x")) if form == "within" else explorer
    explorer = explorer.thinned if form == "thinned" else explorer
    (peak,), reading = explorer.survey(), explorer.read(WINDOW)
    again = pickle.loads(pickle.dumps(explorer))
    assert (again.seed, again.notes, again.read(WINDOW).n_eff) == (3, explorer.notes, reading.n_eff)
    assert again.members(again.survey(pytest.fail)[0]).equals(explorer.members(peak))


@pytest.mark.parametrize("steps", [[], [{"kind": "derive", "name": "c", "expression": "2 * a"}]])
def test_lazy_weights_line_up_with_a_frame_read_from_parquet(steps, table, tmp_path):
    for n in range(12):
        table.iloc[250 * n : 250 * (n + 1)].to_parquet(tmp_path / f"part.{n}.parquet", index=False)
    frame = dd.read_parquet(tmp_path)
    explorer = gw.Explorer(gw.prepare(frame, steps), ["a", "b"])
    joined = frame.assign(w=explorer.weights(WINDOW, lazy=True)).compute()
    assert len(joined) == len(table)
    assert_allclose(joined["w"], np.exp(-((joined["a"] - 0.5) ** 2 + joined["b"] ** 2) / 2))


def public():
    for thing in (*(getattr(gw, name) for name in gw.__all__), Density, Comparison):
        yield thing
        for name, member in vars(thing).items() if inspect.isclass(thing) and thing is not Comparison else ():
            if not name.startswith("_") and inspect.isfunction(getattr(member, "__func__", member)):
                yield getattr(thing, name)


@pytest.mark.parametrize("thing", list(public()), ids=lambda thing: thing.__qualname__)
def test_each_public_name_has_parameters_results_and_an_example(thing):
    """The examples run as doctests."""
    text = inspect.getdoc(thing)
    assert ">>> " in text
    if not inspect.isclass(thing):
        assert "Returns\n---" in text
        listed = text.partition("Parameters\n---")[2].partition("Returns\n---")[0]
        assert [name for name in inspect.signature(thing).parameters if name != "self" and name not in listed] == []
