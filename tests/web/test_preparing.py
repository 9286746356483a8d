"""The Data tab's edits, and what exports hold after them."""

import gzip
import io
import json

import anndata
import flowio
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from numpy.testing import assert_allclose, assert_array_equal

import gw_app as gw
from tests.support.files import cells, stars, write_fcs
from tests.support.frames import edited, exported, frame, logged, opened


class Data:
    """The Data tab on a file, one edit at a time."""

    def __init__(self, client, workspace, path):
        self.client, self.source = client, workspace.afresh(workspace.datasets.link(path).id).model_dump()
        self.shown = frame(client, tab="data", data={"draft": self.source})

    def do(self, name, value=None, index=0):
        shown = frame(self.client, **self.shown["page"], edits=[{"name": name, "value": value, "index": index}])
        assert "error" not in shown, shown
        self.shown = shown
        return self

    def add(self, kind, **boxes):
        for name, value in ({"kind": kind} | boxes).items():
            self.do(name, value)
        return self.do("add-step")

    @property
    def draft(self):
        return self.shown["page"]["data"]["draft"]

    @property
    def kinds(self):
        return [step["kind"] for step in self.draft["recipe"]]

    def export(self, name):
        return exported(self.client, name, self.do("explore").shown["page"]["view"]).data


@pytest.fixture
def data(client, workspace):
    return lambda path: Data(client, workspace, path)


@pytest.fixture
def table(tmp_path, rng):
    table = pd.DataFrame(rng.lognormal(size=(200, 3)), columns=list("abc")).assign(batch=rng.integers(3, size=200))
    table.to_csv(tmp_path / "t.csv", index=False)
    return table


@pytest.fixture
def page(data, table, tmp_path):
    return data(tmp_path / "t.csv")


def test_columns_stay_chosen_as_steps_come_move_and_go(page):
    page.do("use", False, 2).add("log").do("kind", "rename").do("new-name", "A", 0).do("add-step")
    assert (page.kinds, page.draft["columns"], page.draft["recipe"][1]["columns"]) == (
        ["rename", "log"],
        ["A", "b"],
        ["A", "b"],
    )
    assert page.do("swap-steps").draft["recipe"][0]["columns"] == ["a", "b"]
    assert page.do("remove-step", index=1).draft["columns"] == ["a", "b"]
    assert page.do("undo-draft").kinds == ["log", "rename"]
    assert page.do("discard").draft == json.loads(json.dumps(page.source))


def test_components_are_of_the_ticked_columns(page):
    page.do("use", False, 2).add("components", count="2")
    assert (page.draft["recipe"][0]["columns"], page.draft["columns"]) == (["a", "b"], ["PC 1", "PC 2"])
    assert page.do("remove-step").draft["columns"] == ["a", "b"]


def test_a_broken_step_can_be_mended_in_the_form(page):
    page.add("derive", name="r", expression="a / b").add("filter", expression="r > 1").do("remove-step")
    assert "no column 'r'" in str(page.shown["panels"]["data-recipe"])
    page.do("edit-step").do("expression", "a > 1").do("add-step")
    assert "Explore this" in str(page.shown["panels"]["data-title"])


def test_expressions_follow_a_column_to_its_other_name(page):
    page.do("kind", "rename").do("new-name", "A 1", 0).do("add-step").add("filter", expression="`A 1` > 1")
    assert page.do("remove-step").draft["recipe"] == [{"kind": "filter", "expression": "a > 1"}]


def test_compare_takes_the_sheet_of_the_same_name(client, workspace, table, tmp_path):
    for name in ("first.xlsx", "second.xlsx"):
        with pd.ExcelWriter(tmp_path / name) as book:
            table.to_excel(book, sheet_name="Day 1", index=False)
            table[:50].to_excel(book, sheet_name="Day 2", index=False)
    first, second = (workspace.datasets.link(tmp_path / name).id for name in ("first.xlsx", "second.xlsx"))
    shown = edited(client, opened(client, first, sheet="Day 2"), ("against", f"data:{second}"), tab="compare")
    assert shown["pictures"]["second"]["title"] == "second.xlsx, Day 2 · 50 rows"


def test_a_role_changes_the_columns_in_use(page):
    assert [page.shown["controls"][name] for name in ("role 3", "use 3")] == ["group", False]
    page.do("role", "measurement", 3).do("role", "time", 0)
    assert [page.shown["controls"][f"use {j}"] for j in range(4)] == [False, True, True, True]


def test_a_filter_speaks_in_the_units_of_the_axes_and_exports_keep_the_originals(page, table):
    rows = pd.read_csv(io.BytesIO(page.add("log", column="a").add("filter", expression="a > 2").export("rows.csv")))
    assert list(rows) == ["row", "a", "log a", "b", "c", "batch", "weight"]
    assert_allclose(rows[["a", "log a"]], np.column_stack([kept := table["a"][table["a"] > 2], np.log10(kept)]))


def test_components_are_exported_beside_their_columns(page, table):
    rows = pd.read_parquet(io.BytesIO(page.add("components", count="2").export("rows.parquet")))
    assert list(rows) == ["row", "a", "b", "c", "batch", "PC 1", "PC 2", "weight"]
    assert_allclose(rows[list(table)], table)


def test_the_log_and_the_report_record_the_recipe(page, client):
    logged(client, view := page.add("log", column="a").do("explore").shown["page"]["view"])
    (recipe,) = pd.read_csv(io.BytesIO(exported(client, "log.csv", view).data))["recipe"]
    assert json.loads(recipe) == view["source"]["recipe"]
    assert "<li>log of a</li>" in exported(client, "report.html", view).text


def test_an_fcs_export_holds_the_acquired_events_and_their_matrix(data, tmp_path, rng):
    true = write_fcs(path := tmp_path / "tube.fcs", rng)
    page = data(path).add("filter", expression="CD4 > 550").do("kind", "rename").do("new-name", "a|b", 1).do("add-step")
    (tmp_path / "out.fcs").write_bytes(page.export("rows.own"))
    before, after = (flowio.FlowData(str(file)) for file in (path, tmp_path / "out.fcs"))
    assert after.pnn_labels == [*before.pnn_labels, "row", "arcsinh CD4", "arcsinh a|b", "weight"]
    assert_array_equal(after.as_array()[:, :4], np.column_stack([before.as_array()[2400:], np.arange(2401, 3001)]))
    assert_allclose(gw.read_table(tmp_path / "out.fcs").iloc[:, :3], true[2400:], rtol=1e-5)
    assert gw.Explorer(tmp_path / "out.fcs").columns == ["CD4", "a|b", "FSC-A"]


def test_a_fits_export_keeps_units_ids_and_arrays(data, tmp_path, rng):
    source = stars(rng)
    source["pmra"].unit, source["flux"] = "mas/yr", rng.random((len(source), 3))
    source.write(content := io.BytesIO(), format="fits")
    (tmp_path / "t.fits.gz").write_bytes(gzip.compress(content.getvalue()))
    back = Table.read(io.BytesIO(data(tmp_path / "t.fits.gz").add("filter", expression="pmra > 8").export("rows.own")))
    assert (back.colnames, back["pmra"].unit) == ([*source.colnames, "row", "weight"], "mas/yr")
    for name in ("source_id", "flux"):
        assert_array_equal(back[name], source[name][source["pmra"] > 8])


def test_an_h5ad_export_keeps_every_gene(data, tmp_path, rng):
    (source := cells(rng)).write_h5ad(tmp_path / "t.h5ad")
    page = data(tmp_path / "t.h5ad").do("genes", "g3").add("filter", expression="kind = 'T'")
    (tmp_path / "out.h5ad").write_bytes(page.export("rows.own"))
    back, expected = anndata.read_h5ad(tmp_path / "out.h5ad"), source[source.obs["kind"] == "T"]
    assert (list(back.obs), list(back.obs_names)) == (["kind", "depth", "row", "weight"], list(expected.obs_names))
    assert_array_equal(back.X, expected.X)
    dots = frame(page.client, view=page.shown["page"]["view"] | {"color": "G3"})["pictures"]["scatter"]["dots"]
    assert (dots["ramp"], len(dots["legend"])) == (True, 7)


def test_a_view_of_the_second_version_keeps_its_columns_and_its_cofactor(client, workspace, table, tmp_path):
    table.assign(below=table["c"].astype(str).mask(table["c"] < 0.5, "<LOD")).to_csv(tmp_path / "t.csv", index=False)
    source = {"dataset": workspace.datasets.link(tmp_path / "t.csv").id}
    source["recipe"] = [{"kind": "arcsinh", "columns": ["a"], "cofactor": 150.0}]
    view = {"version": 2, "source": source, "center": [0, 1, 1, 1], "width": [1] * 4, "ignored": [False] * 4}
    names = {}
    exec(exported(client, "python", view).text.replace("t.csv", str(tmp_path / "t.csv")), names)
    assert names["explorer"].columns == ["arcsinh a", "b", "c", "batch"]
    assert names["reading"].sentence == frame(client, view=view)["text"]["reading"]
    assert_allclose(names["table"]["arcsinh a"], np.arcsinh(table["a"] / 150))
