"""What each kind of work says that it needs, beside what it takes."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from astropy.table import Table
from flowio import create_fcs

import gw_app as gw
from benchmarks.timing import clustered, header, measured, row
from gw_app.common.memory import GB, MB, current_account
from gw_app.lab.footprint import give_back
from gw_app.warmup import compile_kernels

SIZES = [(20_000, 25), (10**6, 2), (10**6, 10), (10**5, 50)]
Work = tuple[str, Callable[[], object]]


class Ledger:
    limit, stated = 64 * GB, 0

    def claim(self, size: int, what: str) -> None:
        self.stated = max(self.stated, size)


def stated_and_taken(work: Callable[[], object]) -> str:
    def tried() -> None:
        with suppress(gw.InputError):  # such as a climb that arrives nowhere
            work()

    give_back()
    current_account.set(ledger := Ledger())
    before = psutil.Process().memory_info().rss
    return f"{(measured(tried)[1] - before) / MB:,.0f} of {ledger.stated / MB:,.0f}"


def on_rows(table: pd.DataFrame) -> Iterator[Work]:
    yield "open", partial(gw.Explorer, table, label="group")
    explorer = gw.Explorer(table, label="group")
    window = explorer.window_at(explorer.rows.typical[0], len(table) / 20)
    yield "labels", lambda: explorer.labels
    for name in ("survey", "find_holes", "check_clustering", "components", "density", "strangeness"):
        yield name, getattr(explorer, name)
    for name in ("climb", "trace", "fine_structure", "stability"):
        yield name, partial(getattr(explorer, name), window)
    yield "only", partial(explorer.only, "1")
    steps = [{"kind": "components"}, {"kind": "rank", "columns": ["c0"]}, {"kind": "filter", "expression": "c0 > -9"}]
    for step in steps:
        yield f"{step['kind']} step", partial(gw.prepare, table, [step])


def on_files(table: pd.DataFrame, folder: Path) -> Iterator[Work]:
    numbers = table.drop(columns="group")
    table.to_csv(folder / "t.csv", index=False, float_format="%.6g")
    table.to_parquet(folder / "t.parquet")
    np.savez(folder / "t.npz", numbers)
    with (folder / "t.fcs").open("wb") as file:
        create_fcs(file, numbers.to_numpy().ravel().tolist(), list(numbers))
    Table.from_pandas(table).write(folder / "t.fits")
    tenth = numbers.iloc[::10]  # these are slow to write
    for name, form in (("tenth.ecsv", "ascii.ecsv"), ("tenth.vot", "votable")):
        Table.from_pandas(tenth).write(folder / name, format=form)
    attributes = "".join(f"@attribute {name} real\n" for name in tenth)
    (folder / "tenth.arff").write_text(f"@relation t\n{attributes}@data\n{tenth.to_csv(header=False, index=False)}")
    for path in sorted(folder.iterdir()):
        yield f"read {path.name}", partial(gw.read_table, path)


def run() -> None:
    compile_kernels()
    found: dict[str, list[str]] = {}
    for n, p in SIZES:
        table = pd.DataFrame(clustered(n, p)).add_prefix("c").assign(group=(np.arange(n) % 3).astype(str))
        with tempfile.TemporaryDirectory() as folder:
            for works in (on_rows(table), on_files(table, Path(folder))):
                for name, work in works:
                    found.setdefault(name, []).append(stated_and_taken(work))
    header("MB taken, of those stated", *(f"{n:,} × {p}" for n, p in SIZES))
    for name, cells in found.items():
        row(name, *cells)
