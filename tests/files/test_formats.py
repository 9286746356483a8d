import gzip
import io
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import gw_app as gw
from gw_app.files.writing import write_table
from gw_app.tables import limits
from tests.support.files import FIRST_ID, cells, stars, write_fcs


@pytest.fixture
def table(rng):
    return pd.DataFrame(
        {"name": [f"n{k}" for k in range(40)], "x": rng.normal(size=40).round(6), "k": rng.integers(50, size=40)}
    )


@pytest.fixture
def path(tmp_path):
    return tmp_path / "no-extension"


def test_parquet_and_gzip(table, path):
    table.to_parquet(path)
    assert_frame_equal(gw.read_table(path), table)
    path.write_bytes(gzip.compress(table.to_csv(index=False).encode()))
    assert_frame_equal(gw.read_table(path), table)


def test_a_workbook_with_a_title_and_two_sheets(table, path):
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"a": [1.5, 2]}).to_excel(book, sheet_name="small", index=False)
        table.to_excel(book, sheet_name="main", index=False, startrow=2, startcol=1)
        book.sheets["main"]["A1"] = "Spring survey"
    assert_frame_equal(gw.read_table(path), table)
    assert list(gw.read_table(path, sheet="small")["a"]) == [1.5, 2]
    with pytest.raises(gw.InputError, match="small and main"):
        gw.read_table(path, sheet="third")


def test_numpy_arrays_but_no_pickles(tmp_path, rng):
    np.save(tmp_path / "a.npy", values := rng.normal(size=(9, 2)))
    np.savez(tmp_path / "b.npz", u=values[:, 0], v=values[:, 1])
    np.save(tmp_path / "c.npy", np.array([{}, {}]))
    assert_allclose(gw.read_table(tmp_path / "a.npy"), values)
    assert list(gw.read_table(tmp_path / "b.npz")) == ["u", "v"]
    with pytest.raises(gw.InputError, match="pickle"):
        gw.read_table(tmp_path / "c.npy")


def test_arff(path):
    path.write_text(
        "% about\n@RELATION r\n@attribute 'a b' real\n@attribute c {1,'x, y'}\n@DATA\n1.5,1\n% gap\n?, 'x, y'\n"
    )
    assert_frame_equal(gw.read_table(path), pd.DataFrame({"a b": [1.5, np.nan], "c": ["1", "x, y"]}))


def test_fcs_is_compensated_and_named_by_marker(path, rng):
    true = write_fcs(path, rng)
    assert list(gw.read_table(path)) == ["CD4", "CD8", "FSC-A"]
    assert_allclose(gw.read_table(path), true, rtol=1e-5)


@pytest.mark.parametrize("form", ["fits", "votable", "ascii.ecsv"])
def test_archives_keep_ids_exact_and_masks_missing(form, path, rng):
    stars(rng).write(path, format=form)
    explorer = gw.Explorer(path)
    assert explorer.table["source_id"][1] == FIRST_ID + 2
    assert (explorer.columns, explorer.n_rows) == (["parallax", "pmra", "pmdec"], 1649)


def test_a_missing_library_is_named(path, rng, monkeypatch):
    cells(rng).write_h5ad(path)
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(gw.InputError, match="pip install anndata"):
        gw.read_table(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PAR1 cut short", "looks like Parquet"),
        (b"SIMPLE  = nonsense", "looks like a FITS"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "damaged or cut short"),
        (b"<html><body>Not found", "HTML"),
        (b'<VOTABLE><STREAM href="file:///x"/>', "outside itself"),
        (gzip.compress(b"1,2\n" * 10**6), "larger than the limit"),
    ],
    ids=range(6),
)
def test_refusals(content, cause, path, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_FILE", 10**6)
    path.write_bytes(content)
    with pytest.raises(gw.InputError, match=cause):
        gw.read_table(path)


def test_plain_codes_go_doubtful_ones_ask_and_real_values_stay(path, rng):
    table = pd.DataFrame(
        {"depth": rng.normal(size=500), "age": rng.integers(20, 92, 500), "bearing": rng.integers(360, size=500)}
    )
    table.iloc[:60] = [-999, 99, 99]
    table.to_csv(path, index=False)
    read = gw.read_table(path)
    assert list(read.isna().sum()) == [60, 0, 0]
    assert [(code["column"], code["missing"]) for code in read.attrs["codes"]] == [("depth", True), ("age", False)]
    assert list(gw.read_table(path, missing_codes={"depth": False, "age": True}).isna().sum()) == [0, 60, 0]
    assert (gw.Explorer(path).n_rows, gw.Explorer(table).n_rows) == (440, 500)
    assert table["depth"][0] == -999


def test_text_stays_text_in_a_spreadsheet():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "-1.5", "-A1", "plain"], "x": -2.0})
    write_table(table, "csv", written := io.BytesIO())
    assert written.getvalue().decode("utf-8-sig").split() == [
        "'=name,x",
        "'=1+1,-2.0",
        "'@x,-2.0",
        "-1.5,-2.0",
        "'-A1,-2.0",
        "plain,-2.0",
    ]
