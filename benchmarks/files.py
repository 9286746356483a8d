"""Reading a clean CSV."""

import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

import gw_app as gw
from benchmarks.timing import VERSUS, clustered, header, seconds, versus


def run() -> None:
    header(*VERSUS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for n in (1000, 1_000_000, 10_000_000):
            csv.write_csv(pa.Table.from_pandas(pd.DataFrame(clustered(n, 10).round(6)).add_prefix("c")), path)
            repeats = 5 if n < 10**7 else 1
            ours, theirs = (
                seconds(lambda read=read: read(path), repeats, n < 10**7) for read in (gw.read_table, pd.read_csv)
            )
            versus(f"`read_table`, {n:,} × 10", ours, "`pandas.read_csv`", theirs)
