"""Reading a clean CSV, and a cytometer's file."""

import tempfile
import tracemalloc
from array import array
from pathlib import Path

import flowio
import numpy as np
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
        events, names = 1000 * clustered(10**6, 20).astype(np.float32), [f"FL{j}-A" for j in range(20)]
        spillover = ",".join(map(str, [20, *names, *(np.eye(20) + 0.02).ravel()]))
        with (path := Path(folder, "tube.fcs")).open("wb") as file:
            flowio.create_fcs(file, array("f", events.tobytes()), names, metadata_dict={"spillover": spillover})
        ours, theirs = seconds(lambda: gw.read_table(path), 5), seconds(lambda: flowio.FlowData(path).as_array(), 5)
        versus("`read_table`, FCS of 10⁶ × 20, compensated", ours, "FlowIO, not compensated", theirs)
        tracemalloc.start()
        gw.read_table(path)
        print(f"\nIts peak is {tracemalloc.get_traced_memory()[1] / events.nbytes:.1f} times the file's values.")
        tracemalloc.stop()
