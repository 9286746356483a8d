"""Astronomers' formats, AnnData, and the corners of Parquet, workbooks, ARFF and NumPy."""

from decimal import Decimal

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import Table
from astropy.time import Time
from numpy.testing import assert_allclose, assert_array_equal

import gw_app as gw
from tests.support.files import cells
from tests.support.frames import frame


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


def test_a_fits_null_is_found_before_scaling(path):
    unit = fits.BinTableHDU.from_columns([fits.Column("a", "I", null=-32768, array=[-32768, 0, 2000])])
    unit.writeto(path)
    with fits.open(path, mode="update") as file:
        file[1].header.update(TSCAL1=0.001, TZERO1=15.0)
    assert_allclose(gw.read_table(path)["a"], [np.nan, 15, 17])


def test_a_fits_table_of_text_has_blanks_and_nulls(path):
    columns = [fits.Column("m", "F6.2", null="NaN", array=[7.77, 2.5]), fits.Column("k", "I4", array=[1, 8888])]
    fits.TableHDU.from_columns(columns).writeto(path)
    path.write_bytes(path.read_bytes().replace(b"  7.77", b"NaN   ").replace(b"8888", b"    "))
    assert_array_equal(gw.read_table(path).astype(float), [[np.nan, 1], [2.5, np.nan]])


def test_the_longest_table_of_a_file_is_read_and_another_can_be(path):
    tables = [fits.BinTableHDU(Table({name: np.arange(n)}), name=name) for name, n in (("HEAD", 1), ("STARS", 9))]
    fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(path)
    assert [list(gw.read_table(path, sheet=sheet)) for sheet in (None, "head")] == [["STARS"], ["HEAD"]]
    fits.PrimaryHDU(np.eye(2)).writeto(path, overwrite=True)
    with pytest.raises(gw.InputError, match="images"):
        gw.read_table(path)


@pytest.mark.parametrize("form", ["ascii.ecsv", "fits"])
def test_times_and_coordinates_become_columns(form, path, rng):
    place = SkyCoord(rng.uniform(10, 20, 30) * units.deg, rng.uniform(0, 9, 30) * units.deg)
    Table({"t": Time(59000 + rng.random(30), format="mjd"), "c": place}).write(path, format=form)
    explorer = gw.Explorer(path)
    assert explorer.columns == ["c.ra", "c.dec"]
    assert_allclose(explorer.table["c.ra"], place.ra.deg)
    assert (explorer.table["t"].dt.strftime("%F") == "2020-05-31").all()


def test_a_missions_own_clock_keeps_its_numbers(path):
    Table({"TIME": [1400.25, 1400.5] * units.d}, meta={"TIMESYS": "TDB", "BJDREFI": 2457000}).write(path, format="fits")
    assert list(gw.read_table(path)["TIME"]) == [1400.25, 1400.5]


def test_a_position_in_parts_is_joined(path):
    parts = {"RAh": [1], "RAm": [30], "RAs": [36.0], "DE-": ["-"], "DEd": [0], "DEm": [30], "DEs": [0], "s": [b"\xe9"]}
    Table(parts).write(path, format="fits")
    assert gw.read_table(path).iloc[0, :2].to_dict() == pytest.approx({"RAdeg": 22.65, "DEdeg": -0.5})


def test_parquets_decimals_categories_and_bytes(path, rng):
    prices = [Decimal(n) / 100 for n in rng.integers(9999, size=30).tolist()]
    pd.DataFrame({"price": prices, "k": pd.Categorical(100 + np.arange(30) % 5), "shape": b"\x01\xff"}).to_parquet(path)
    explorer = gw.Explorer(path)
    assert (list(explorer.table), explorer.columns) == (["price", "k"], ["price"])


def test_anndata_without_a_matrix_opens_on_its_embeddings(path, rng):
    data = anndata.AnnData(obs=(source := cells(rng)).obs, var=source.var)
    data.obsm["spatial"] = pd.DataFrame(rng.random((300, 2)), data.obs_names, ["x", "y"])
    data.write_h5ad(path)
    assert gw.Explorer(path).columns == gw.Explorer(data).columns == ["SPATIAL 1", "SPATIAL 2"]


def test_an_old_votable_keeps_gaps_roles_and_its_overflow(path):
    fields = '<FIELD name="k" datatype="int"/><FIELD name="q" datatype="float" arraysize="1" ucd="meta.code.qual"/>'
    rows = "".join(f"<TR><TD>{k}</TD><TD>{n}.5</TD></TR>" for n, k in enumerate(["", 3, 9]))
    path.write_text(
        f'<VOTABLE version="1.1"><RESOURCE><TABLE>{fields}<DATA><TABLEDATA>{rows}</TABLEDATA></DATA></TABLE>'
        '<INFO name="QUERY_STATUS" value="OVERFLOW"/></RESOURCE></VOTABLE>'
    )
    explorer = gw.Explorer(path)
    assert (explorer.columns, explorer.n_rows, list(explorer.table["q"])) == (["k"], 2, [0.5, 1.5, 2.5])
    assert "cut this result short" in explorer.notes[0]


@pytest.mark.parametrize("form", ["ascii.ipac", "ascii.mrt"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tables_of_archives_and_journals(form, path):
    Table({"w1": np.ma.array([1.5, 2.25, 3], mask=[0, 0, 1]), "w2": [10.5, 7, 8]}).write(path, format=form)
    assert_array_equal((table := gw.read_table(path)), [[1.5, 10.5], [2.25, 7], [np.nan, 8]])
    assert list(table) == ["w1", "w2"]


def test_a_librarys_warning_becomes_a_note(path):
    Table({"a": [1.5, 2]}).write(path, format="fits")
    path.write_bytes(path.read_bytes()[:-100])
    assert gw.read_table(path).attrs["notes"] == ["Astropy remarks: File may have been truncated."]


@pytest.mark.parametrize("matrix", [np.asarray, scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
def test_anndata_opens_on_its_components_and_gives_genes_on_request(matrix, path, rng):
    data = cells(rng, matrix)
    data.write_h5ad(path)
    for source in (path, data):
        explorer = gw.Explorer(source)
        assert (explorer.columns, explorer.default_label) == (["PC 1", "PC 2", "PC 3"], "kind")
        chosen = gw.Explorer(source, columns=["g9", "UMAP 1", "G2"])
        assert_array_equal(chosen.table[["G9", "G2"]], scipy.sparse.csr_array(data.X)[:, [9, 2]].toarray())
        with pytest.raises(gw.InputError, match="Names like it: G"):
            gw.Explorer(source, columns=["G9x"])
    assert explorer.populations().labels().index.equals(data.obs_names)


def test_anndata_without_components_gets_them(rng):
    data = cells(rng, scipy.sparse.csr_matrix)
    data.obsm.clear()
    explorer = gw.Explorer(data)
    assert "Computed 50 from the normalized and logged counts" in explorer.notes[0]
    assert sorted(pd.crosstab(explorer.populations().labels(), data.obs["kind"]).to_numpy().ravel()) == [0, 0, 100, 200]
    assert gw.Explorer(anndata.AnnData(data.X[:, :2], var=data.var[:2])).columns == ["G0", "G1"]


def test_hdf5_may_not_lead_to_other_files(path, tmp_path, rng):
    cells(rng).write_h5ad(path)
    cells(rng).write_h5ad(tmp_path / "other")
    with h5py.File(path, "a") as file:
        file["obsm/X_other"] = h5py.ExternalLink(tmp_path / "other", "obsm/X_pca")
    with pytest.raises(gw.InputError, match="outside itself"):
        gw.read_table(path)


def test_parquets_index_periods_and_tensors_are_no_measurements(path, rng):
    table = pd.DataFrame({"x": rng.random(30), "p": pd.period_range("2020-01", periods=30, freq="M")})
    arrow = pa.table(table.set_axis(pd.Index(rng.permutation(300)[:30], name="cell")))
    pq.write_table(arrow.append_column("t", pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((30, 2, 2)))), path)
    explorer = gw.Explorer(path)
    assert (explorer.columns, str(explorer.table["p"][1].date())) == (["x"], "2020-02-01")
    assert explorer.notes[0] == "Skipped t: each cell holds an array."


def test_a_parquet_folder_keeps_its_keys_as_they_are_written(path):
    for plate, kind in (("007", "category"), ("7", "str")):
        (folder := path / "day=3" / f"plate={plate}").mkdir(parents=True)
        pd.DataFrame({"x": [1.5], "g": pd.Series(["a"], dtype=kind)}).to_parquet(folder / "part")
    (path / "README.md").write_text("About")
    table = gw.read_table(path).sort_values("plate")
    assert table.to_dict("list") == {"x": [1.5, 1.5], "g": ["a", "a"], "day": [3, 3], "plate": ["007", "7"]}


def workbook(path):
    book = openpyxl.Workbook()
    lookup, data, notes = book.active, book.create_sheet("Data"), book.create_sheet("Notes")
    for n in range(60):
        lookup.append([n, n / 7])
    lookup.sheet_state, notes["A1"], notes["Z90"] = "hidden", "see", "the book"
    for n, row in enumerate([["% cover", "dose"], *([n / 8, None if n % 4 else 1 + n] for n in range(8))], 4):
        data.cell(n, 2, row[0])
        data.cell(n, 3, row[1])
    data.merge_cells("C5:C8")
    data.merge_cells("C9:C12")
    book.create_sheet("Bad").append(["a"])
    for n in range(1, 4):
        book["Bad"].append([f"{n},234"])
    book.save(path)
    return path


def test_a_workbook_opens_on_the_fullest_sheet_on_show(path):
    table = gw.read_table(workbook(path))
    assert (list(table), list(table["dose"])) == (["% cover", "dose"], [1] * 4 + [5] * 4)


def test_the_preview_has_the_sheets_own_row_numbers_and_a_bad_sheet_hides_no_other(path, workspace, client):
    draft = {"dataset": workspace.datasets.link(workbook(path)).id}
    panels = frame(client, tab="data", data={"draft": draft})["panels"]
    assert "row 4 (found)" in str(panels["data-reading"])
    assert "['5']" in str(panels["data-preview"]).partition("0.125")[0]
    panels = frame(client, tab="data", data={"draft": draft | {"sheet": "Bad"}})["panels"]
    assert "In the sheet Bad" in str(panels["data-title"])
    assert "['Data']" in str(panels["data-reading"])


@pytest.mark.parametrize("row", ["1.5,'a b',{2}", "1.5\t'a b'", '1.5 , "a b" % why', "1.5 'a b' {0.5}"])
def test_arff_rows_as_weka_reads_them(row, path):
    path.write_text(f"@relation r\n@attribute x numeric\n@attribute class{{'a b',c}}\n@data\n{row}\n")
    assert gw.read_table(path).to_dict("list") == {"x": [1.5], "class": ["a b"]}


def test_an_archives_columns_come_without_its_settings(tmp_path):
    np.savez(tmp_path / "t.npz", x=np.arange(9.0), y=np.ones(9), seed=3, edges=np.arange(4), covariance=np.eye(2))
    assert list(gw.read_table(tmp_path / "t.npz")) == ["x", "y"]
    assert gw.read_table(tmp_path / "t.npz", sheet="covariance").shape == (2, 2)
