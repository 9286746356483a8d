"""Populations beside Leiden and FlowSOM: their F1 on a folder of labelled tables, and their time.

GW_TABLES names the folder. In each Parquet or CSV file the numeric columns are measurements, and `label` holds the
true groups: missing for a row that has none, and "field" for one known to lie outside a rare group. GW_TIMED names the
table that is redrawn to each size for timing. The peers are no dependencies of this project: GW_PEERS names a Python
that has `igraph` and `flowsom`, and without it only our own figures are printed.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

import gw_app as gw
from benchmarks.timing import VERSUS, clustered, header, row, span, versus
from gw_app.warmup import compile_kernels

RACES = [(20_000, "leiden"), (200_000, "flowsom"), (1_000_000, "flowsom")]


def f1(truth: pd.Series, found: np.ndarray) -> float:
    """The mean over the true groups, each matched to a different found one. In `found`, -1 is no group."""
    counts = pd.crosstab(truth.to_numpy(), found)
    scores = 2 * counts / np.add.outer(counts.sum(axis=1).to_numpy(), counts.sum(axis=0).to_numpy())
    matched = scores.drop(index="field", columns=-1, errors="ignore").to_numpy()
    return float(matched[linear_sum_assignment(matched, maximize=True)].sum() / len(matched))


def ours(values: pd.DataFrame, confirmed: bool = False) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    labels = gw.Explorer(values, list(values)).populations(confirmed=confirmed).labels()
    return labels.cat.codes.to_numpy(), time.perf_counter() - start


def peer(name: str, values: pd.DataFrame) -> tuple[np.ndarray, float]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "rows.npy"), values.to_numpy())
        command = [os.environ["GW_PEERS"], Path(__file__).with_name("peers.py"), name, path]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        return np.load(path), float(printed.split()[-1])


def measurements(table: pd.DataFrame) -> pd.DataFrame:
    values = table.drop(columns="label", errors="ignore").select_dtypes("number").astype(float)
    return values.loc[:, values.std() > 0]


def score_folder(folder: Path, peers: list[str]) -> None:
    header("Table", "Ours", "Confirmed only", *peers)
    lines = []
    for path in sorted([*folder.glob("*.parquet"), *folder.glob("*.csv")]):
        table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
        if "label" in table:
            values = measurements(table)
            found = [ours(values), ours(values, True), *(peer(name, values / values.std()) for name in peers)]
            lines.append([f1(table["label"], labels) for labels, _ in found])
            row(path.stem, *(f"{score:.2f}" for score in lines[-1]))
    row("Mean", *(f"{score:.3f}" for score in np.mean(lines, axis=0)))
    print()


def redrawn(values: pd.DataFrame, n: int) -> pd.DataFrame:
    """A table with too few rows is drawn with replacement, and jittered so that no row is a copy."""
    if n <= len(values):
        return values.sample(n, random_state=0)
    drawn = values.sample(n, replace=True, random_state=0, ignore_index=True)
    return drawn + np.random.default_rng(0).normal(size=drawn.shape) * (0.1 * values.std()).to_numpy()


def run() -> None:
    compile_kernels()
    has_peers, timed = "GW_PEERS" in os.environ, os.environ.get("GW_TIMED")
    if folder := os.environ.get("GW_TABLES"):
        score_folder(Path(folder), ["leiden", "flowsom"] if has_peers else [])
    source = measurements(gw.read_table(timed)) if timed else pd.DataFrame(clustered(1_000_000, 25))
    header(*VERSUS[: None if has_peers else 2])
    for n, name in RACES:
        values = redrawn(source, n)
        task, seconds = f"{n:,} × {values.shape[1]}", float(np.median([ours(values)[1] for _ in range(3)]))
        if has_peers:
            versus(task, seconds, name, peer(name, values)[1])
        else:
            row(task, span(seconds))
