"""Files that are small on disk and large in memory."""

import tracemalloc
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.table import Table
from flowio import create_fcs

import gw_app as gw
from gw_app import cli
from gw_app.common.memory import MB
from gw_app.files import workbooks
from gw_app.lab.workspace import Workspace
from gw_app.state.source import Source


def workbook(path, far_sheet, cell):
    book = openpyxl.Workbook()
    book.active.title = "Data"
    for row in [["a", "b"], *([n, n * n % 7] for n in range(50))]:
        book.active.append(row)
    book.create_sheet("Notes")["A1"] = "notes"
    book[far_sheet][cell] = "x"
    book.save(path)
    return path


@pytest.mark.parametrize("cell", ["CA1048576", "XFD1048576"])
def test_a_far_cell_costs_only_its_own_sheet(cell, tmp_path, capfd):
    table = gw.read_table(workbook(tmp_path / "t.xlsx", "Notes", cell))
    assert table.shape == (50, 2)
    assert "the sheet Notes: too large" in " ".join(table.attrs["notes"])
    with pytest.raises(gw.InputError, match="sheet Data: too large"):
        gw.read_table(workbook(tmp_path / "u.xlsx", "Data", cell), sheet="Data")
    assert capfd.readouterr() == ("", "")


def test_a_sheets_rows_are_counted_from_its_first_cell(tmp_path):
    pd.DataFrame({"a": [1, 2], "b": [3, 5]}).to_excel(tmp_path / "t.xlsx", startrow=3, startcol=2, index=False)
    assert gw.read_table(tmp_path / "t.xlsx", header=0).to_dict("list") == {"a": [1, 2], "b": [3, 5]}


def test_a_sheet_that_is_merely_sparse_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "SPARE", 40 * MB)
    notes = gw.read_table(workbook(tmp_path / "t.xlsx", "Notes", "CA20000")).attrs["notes"]
    assert notes == ["Read the sheet Data, and not Notes."]


def test_short_first_rows_do_not_inflate_a_files_need(workspace, tmp_path):
    head = ",".join(f"c{j}" for j in range(10))
    (tmp_path / "t.csv").write_text(
        head + "\n" + "1,,,,,,,,,\n" * 13_000 + (",".join(["0.123456789012"] * 10) + "\n") * 40_000
    )
    small = Workspace(replace(workspace.settings, memory=30 * MB))
    assert len(small.table(Source(dataset=small.datasets.link(tmp_path / "t.csv").id))) == 53_000


def fcs(path, values):
    with path.open("wb") as file:
        create_fcs(file, values.ravel().tolist(), list("abcd"))


WRITERS = {
    "t.csv": lambda path, values: pd.DataFrame(values.round()).to_csv(path),
    "t.csv.gz": lambda path, values: pd.DataFrame(values.round()).to_csv(path),
    "t.npz": lambda path, values: np.savez_compressed(path, values),
    "t.fits": lambda path, values: Table(values).write(path),
    "t.fcs": fcs,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_too_large_for_the_budget_is_refused_before_it_is_read(name, workspace, tmp_path):
    WRITERS[name](tmp_path / name, np.ones((400_000, 4)))
    small = Workspace(replace(workspace.settings, memory=10 * MB))
    source = Source(dataset=small.datasets.link(tmp_path / name).id)
    with pytest.raises(gw.InputError, match=r"Reading this file needs about \d+ MB of memory"):
        small.table(source)


def test_long_text_in_parquet_counts_by_its_bytes(workspace, tmp_path, rng):
    text = pa.DictionaryArray.from_arrays(np.zeros(300_000, np.int32), ["x" * 1000])
    pq.write_table(pa.table({"a": rng.normal(size=300_000), "text": text}), tmp_path / "t", store_schema=False)
    small = Workspace(replace(workspace.settings, memory=250 * MB))
    explorer = small.explorer(Source(dataset=small.datasets.link(tmp_path / "t").id))
    assert (explorer.n_rows, explorer.in_blocks) == (300_000, True)
    assert explorer.table.memory_usage().sum() < 40 * MB


def test_an_fcs_file_takes_little_more_than_its_events(tmp_path, rng):
    with (tmp_path / "t.fcs").open("wb") as file:
        spill = {"spillover": "4,a,b,c,d," + ",".join(map(str, (np.eye(4) + 0.1).ravel()))}
        create_fcs(file, rng.random(4 * 200_000).tolist(), list("abcd"), metadata_dict=spill)
    tracemalloc.start()
    size = gw.read_table(tmp_path / "t.fcs").memory_usage().sum()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * size


def test_a_command_that_runs_out_of_memory_says_so(monkeypatch, capsys):
    monkeypatch.setattr(cli, "_open", lambda _: np.empty(2**50))
    assert cli.main(["survey", "any.csv"]) == 1
    assert "not enough memory" in capsys.readouterr().err


def test_a_transform_changes_the_columns_once(monkeypatch, rng):
    table, copies, copy = pd.DataFrame(rng.normal(size=(5, 300))).add_prefix("c"), [], pd.DataFrame.copy
    monkeypatch.setattr(pd.DataFrame, "copy", lambda *given, **named: copies.append(1) or copy(*given, **named))
    changed = gw.prepare(table, [{"kind": "arcsinh", "columns": list(table)[1:], "cofactor": 2}])
    assert len(copies) < 10
    assert list(changed)[:2] == ["c0", "arcsinh c1"]
    assert changed["arcsinh c299"].equals(np.arcsinh(table["c299"] / 2).rename("arcsinh c299"))
