"""Tables outside memory give the answers of the same tables in it."""

import io
import os
import socket

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import gw_app as gw
from gw_app.cli import main
from gw_app.common.progress import current_progress, silent
from gw_app.estimator.plane import Plane
from gw_app.files import parquet
from gw_app.lab.settings import Settings
from gw_app.lab.workspace import Workspace
from gw_app.mixture.study import Study
from gw_app.state.source import Source
from gw_app.survey.describe import describe
from gw_app.survey.partition import Partition
from gw_app.survey.search import search
from gw_app.tables import blocks, limits
from tests.support.frames import exported, frame, opened, owner_of

N, SAMPLED = 60_000, 6000
WINDOW = gw.Window.from_matrix([0.3, 0, -0.2], [[2, 0.5, 0], [0.5, 1, 0], [0, 0, 3]])


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(4)
    far = rng.random(N) < 0.3
    table = pd.DataFrame(rng.normal(size=(N, 3)) + 7 * far[:, None], columns=list("abc"))
    table = table.assign(kind=np.where(far, "far", "near"), id=2**60 + np.arange(N))
    table.loc[5000:8999, "b"] = np.nan  # a whole row group
    table.loc[[11, 40_000], "c"] = -9999  # too rare for the sample
    return table


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab") / "big.parquet"
    folder.mkdir()
    for n, part in enumerate((table[:25_000], table[25_000:])):
        part.to_parquet(folder / f"{n}.parquet", row_group_size=2500, index=False)
    return folder


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(limits, "MOST_VALUES_HELD", 50_000)
    monkeypatch.setattr(blocks, "SAMPLE_ROWS", (SAMPLED, SAMPLED))
    monkeypatch.setattr(parquet, "PART_ROWS", 4000)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 48_000)


@pytest.fixture(scope="module")
def cluster():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as workers,
        Client(workers, set_as_default=False) as client,
    ):
        yield client


def as_read(table):
    """In a file, its code means missing."""
    return table.replace(-9999, np.nan)


def assert_same(ours, theirs):
    assert ours.kind == theirs.kind
    for name in ("weight_sum", "n_eff", "mean", "covariance", "B", "gradient", "log_density"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-9, atol=1e-12)
    assert_allclose(ours.gradient_se, theirs.gradient_se, rtol=0.15)


@pytest.mark.parametrize("form", ["parquet", "dask"])
def test_readings_weights_and_slices_are_exact(form, table, folder):
    ours = gw.Explorer(folder if form == "parquet" else dd.from_pandas(as_read(table), npartitions=19), id="id")
    theirs = gw.Explorer(as_read(table), id="id")
    assert ours.in_blocks
    assert ours.rows.n < 1.1 * SAMPLED
    assert (ours.n_rows, ours.columns) == (theirs.n_rows, theirs.columns) == (N - 4002, ["a", "b", "c"])
    assert theirs.notes[-1] in ours.notes
    assert_same(ours.read(WINDOW), theirs.read(WINDOW))
    pd.testing.assert_series_equal(ours.weights(WINDOW), theirs.weights(WINDOW), rtol=1e-9)
    pd.testing.assert_series_equal(ours.weights(WINDOW, lazy=True).compute(), theirs.weights(WINDOW), rtol=1e-9)
    assert ours.read(ours.window_at([0, 0, 0], 50)).n_eff == pytest.approx(50, rel=1e-3)

    plane, window = Plane(np.zeros(3), np.eye(2, 3), np.eye(2, 3), np.array([[-3.0, 3]] * 2)), WINDOW.scaled(0.7)
    seen, plain = (explorer.view_plane(plane, plane.slab(window, 1), window) for explorer in (ours, theirs))
    assert_allclose(seen.projection.values, plain.projection.values)
    assert_allclose(seen.slice.values, plain.slice.values, atol=0.01 * plain.slice.values.max())
    assert_same(ours.read(window), theirs.read(window))


@pytest.mark.parametrize("form", ["parquet", "dask"])
def test_columns_and_codes_are_judged_as_in_memory(form, rng, tmp_path):
    table = pd.DataFrame(rng.uniform(0, [3000, 1, 40], (N, 3)), columns=["twice", "both", "real"]).assign(
        event=np.arange(N), wait=pd.to_timedelta(rng.random(N), "s"), flag=pd.array(rng.random(N) < 0.5, "boolean")
    )
    table["zip"] = pd.Series(rng.integers(10_000, 99_999, N)).astype("str")
    table.loc[[300, 301], "twice"], table.loc[[9, 10], "both"], table.loc[[11, 12], "both"] = -999, -999, -9999
    table.loc[77, ["real", "flag", "zip"]] = 99, pd.NA, "K1A0B1"
    frame = dd.from_pandas(table, npartitions=12)
    frame.to_parquet(tmp_path / "parts")
    ours = gw.Explorer(tmp_path / "parts" if form == "parquet" else frame)
    theirs = gw.Explorer(gw.read_table(tmp_path / "parts") if form == "parquet" else table)
    assert ours.columns == theirs.columns == ["twice", "both", "real"]
    assert ours.table.attrs["codes"] == theirs.table.attrs.get("codes", [])
    window = gw.Window([0, 0, 0], [2000, 1, 40])
    assert_allclose(ours.weights(window), theirs.weights(window))  # part.10 comes after part.9


def test_files_of_a_folder_may_differ_in_columns_and_types(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    pd.DataFrame({"a": [1, 2]}).to_parquet(folder / "1.parquet")
    pd.DataFrame({"a": [2.5], "b": [7.0]}).to_parquet(folder / "2.parquet")
    assert_allclose(gw.read_table(folder), [[1, np.nan], [2, np.nan], [2.5, 7]])


def test_the_rest_holds_no_sampled_row_in_whatever_order_rows_come(table):
    frame = dd.from_pandas(table, npartitions=5).map_partitions(lambda part: part.sample(frac=1))
    explorer = gw.Explorer(gw.prepare(frame, [{"kind": "filter", "expression": "a < 8"}]), list("abc"))
    rest = explorer._data.whole.rest.fold(lambda block: block.take(np.arange(block.n))[:, 0], np.concatenate)
    assert len(rest) == explorer.n_rows - explorer.rows.n
    assert not np.isin(rest, explorer.table["a"]).any()


def test_a_survey_speaks_of_all_rows(table, folder):
    explorer = gw.Explorer(folder, ["A", "b", "c"], label="kind")
    near, far = (feature for feature in explorer.survey() if feature.kind == "peak" and feature.confirmed)
    assert (near.mass, far.mass) == pytest.approx((0.7, 0.3), abs=0.02)
    assert explorer.describe().startswith("55,998 rows")
    assert (
        (explorer.members(far).dropna() > 0.5) == (table["kind"] == "far").drop([11, 40_000, *range(5000, 9000)])
    ).all()
    assert explorer.makeup(far)["rows"]["far"] == pytest.approx(0.3 * explorer.n_rows, rel=0.06)
    assert explorer.only("far").n_rows == (explorer.members(far) > 0.5).sum()


def test_the_other_rows_can_refuse_and_can_confirm(rng):
    def with_knot(n, knot):
        return np.vstack([rng.normal(size=(n, 3)), rng.normal(2.5, 0.1, (knot, 3))])

    def knot_is_confirmed(in_sample, in_rest):
        sample = gw.Explorer(with_knot(3000, in_sample)).rows
        study = Study(sample, 0, sample.like(with_knot(60_000, in_rest).T))
        found = describe(study, Partition.of(search(study, silent), sample, 0, False), silent)
        return [feature.confirmed for feature in found if feature.kind == "peak" and feature.location.min() > 2]

    assert knot_is_confirmed(150, 3000) == [True]
    assert knot_is_confirmed(150, 0) == [False]
    assert knot_is_confirmed(13, 260) == [True]


def test_a_hole_must_hold_on_the_other_rows(rng):
    cloud = rng.normal(size=(60_000, 3))
    hollow = cloud[np.linalg.norm(cloud, axis=1) > 1.1]
    explorer = gw.Explorer(dd.from_pandas(pd.DataFrame(hollow), npartitions=3))
    assert [(hole.kind, hole.confirmed) for hole in explorer.find_holes()] == [("hole", True)]
    explorer._study.rest = explorer.rows.like(cloud.T)
    assert [hole.confirmed for hole in explorer.find_holes()] == [False]


def test_recipes_run_on_each_block_and_a_strict_filter_brings_rows_into_memory(table, folder):
    recipe = [{"kind": "derive", "name": "d", "expression": "a * b"}, {"kind": "filter", "expression": "a < 3"}]
    ours = gw.Explorer(gw.prepare(gw.open_table(folder), recipe), list("acd"))
    theirs = gw.Explorer(gw.prepare(gw.read_table(folder), recipe), list("acd"))
    assert ours.in_blocks
    assert_allclose(ours.read(WINDOW).covariance, theirs.read(WINDOW).covariance)
    few = gw.prepare(
        gw.open_table(folder), [{"kind": "filter", "expression": "a > 9"}, {"kind": "rank", "columns": ["a"]}]
    )
    assert few["id"].equals(table["id"][table["a"] > 9])
    with pytest.raises(gw.InputError, match="needs all rows at once"):
        gw.prepare(gw.open_table(folder), [{"kind": "rank", "columns": ["a"]}])


def test_a_pass_reports_and_can_be_stopped(folder):
    def stop(share, _):
        if share > 0.5:
            raise KeyboardInterrupt

    explorer, token = gw.Explorer(folder), current_progress.set(stop)
    with pytest.raises(KeyboardInterrupt):
        explorer.read(WINDOW)
    current_progress.reset(token)


def test_the_command_line_surveys_blocks(folder, capsys):
    assert main(["survey", str(folder), "--columns", "a,b", "--label", "kind"]) == 0
    printed = capsys.readouterr()
    assert "56,000 rows in 2 columns. 2 peaks held" in printed.out
    assert "read in blocks" in printed.err


def test_a_cluster_gives_the_same_reading_though_a_worker_dies(table, cluster, tmp_path):
    fuse = tmp_path / "fuse"

    def risky(part, partition_info=None):
        if partition_info and partition_info["number"] == 7 and fuse.exists():
            fuse.unlink()
            os._exit(1)
        return part

    with cluster.as_current():
        explorer = gw.Explorer(dd.from_pandas(table, npartitions=12).map_partitions(risky), list("abc"))
        before = set(cluster.nthreads())
        fuse.touch()
        assert_same(explorer.read(WINDOW), gw.Explorer(table, list("abc")).read(WINDOW))
    assert not fuse.exists()
    assert set(cluster.nthreads()) != before


@pytest.mark.parametrize("clustered", [False, True])
def test_the_page_shows_an_estimate_and_exports_exact_rows(clustered, table, folder, tmp_path, request):
    address = request.getfixturevalue("cluster").scheduler.address if clustered else None
    workspace = Workspace(Settings(tmp_path / "home", folder.parent, scheduler=address))
    client = owner_of(workspace)
    assert [found.id for found in workspace.datasets.listed()] == ["folder:big.parquet"]
    first = opened(client, "folder:big.parquet", {"name": "grow", "value": -1})
    assert first["estimate"]
    assert "estimate" in first["text"]["kind"]
    exact = frame(client, view=first["view"], pace="exact")
    explorer, window = gw.Explorer(table, list("abc")), gw.Window(first["view"]["center"], first["view"]["width"])
    assert not exact["estimate"]
    assert exact["text"]["holds"] == f"about {explorer.read(window).n_eff:,.0f} rows"

    picked = pd.read_csv(io.BytesIO(exported(client, "picked.csv", first["view"]).data))
    weights = explorer.weights(window)
    assert list(picked["id"]) == list(table["id"][weights > 0.05 * weights.max()])
    assert list(picked["row"] - 1) == list(picked["id"] - 2**60)
    assert "too large" in exported(client, "rows.csv", first["view"]).json["error"]
    assert workspace.explorer(Source(dataset="folder:big.parquet"))._data.whole.table.on_dask == clustered


def test_a_folder_of_parquet_cannot_lead_out_of_the_labs_folder(folder, tmp_path):
    (inside := tmp_path / "lab" / "x.parquet").mkdir(parents=True)
    (inside / "0.parquet").symlink_to(folder / "0.parquet")
    with pytest.raises(gw.InputError, match="holds a link"):
        Workspace(Settings(tmp_path / "home", inside.parent)).table(Source(dataset="folder:x.parquet"))


def test_an_address_that_is_no_scheduler_is_named(capsys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{deaf.getsockname()[1]}", "nonsense://"):
            assert main(["serve", "--scheduler", address, "--no-browser"]) == 1
            assert capsys.readouterr().err == f"gw: No Dask scheduler answers at {address}.\n"


def test_a_scheduler_that_was_away_is_found_again(table, folder, tmp_path):
    def started(port):
        return LocalCluster(
            n_workers=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            scheduler_port=port,
            dashboard_address="127.0.0.1:0",
        )

    with started(0) as first:
        address = first.scheduler_address
        workspace = Workspace(Settings(tmp_path / "home", folder.parent, scheduler=address))
        explorer = workspace.explorer(Source(dataset="folder:big.parquet"))
    with pytest.raises(gw.InputError, match="Dask"):
        explorer.read(WINDOW)
    with started(int(address.rpartition(":")[2])):
        assert_same(explorer.read(WINDOW), gw.Explorer(as_read(table), list("abc")).read(WINDOW))


def test_an_empty_part_and_a_small_budget_still_give_exact_readings(table, tmp_path):
    (folder := tmp_path / "lab" / "t.parquet").mkdir(parents=True)
    for n, part in enumerate([table.iloc[:0], table, table.iloc[:0]]):
        part.to_parquet(folder / f"{n}.parquet", index=False)
    workspace = Workspace(Settings(tmp_path / "home", folder.parent, memory=30 * 2**20))
    explorer = workspace.explorer(Source(dataset="folder:t.parquet"))
    assert_same(
        workspace.budget.run(lambda: explorer.read(WINDOW)), gw.Explorer(as_read(table), list("abc")).read(WINDOW)
    )
