"""AnnData, as an .h5ad file or in memory. Of its many genes, only those asked for become columns."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import scipy

from gw_app.common.arrays import Floats, Ints
from gw_app.common.errors import InputError
from gw_app.common.wording import listed
from gw_app.files.reading import Options, reading, remarks_of
from gw_app.tables.columns import MOST_COLUMNS, distinct_names
from gw_app.tables.limits import check_shape, need_to_read

COMPONENTS = 50  # as Scanpy computes
VARIABLE_GENES = 2000
RUN_VALUES = 2**23  # of a matrix, read at once
CELL_NAMES = "obs_names"


def is_anndata(table: object) -> bool:
    return all(hasattr(type(table), name) for name in ("obs", "obsm", "var_names"))


@contextmanager
def _opened(path: Path, notes: list[str]) -> Iterator[Any]:
    with reading("AnnData"), remarks_of("AnnData", notes):
        import anndata
        import h5py

        with h5py.File(path) as file:
            if "obs" not in file:
                raise InputError("This HDF5 file is not AnnData. Save its table as .h5ad, Parquet or CSV.")
            need_to_read(2 * _bytes_beside_the_matrix(file))
        data = anndata.read_h5ad(path, backed="r")
        try:
            yield data
        finally:
            data.file.close()


def _bytes_beside_the_matrix(file: Any) -> int:
    """Refuses links, through which HDF5 would read this machine's other files."""
    import h5py

    names, size = list[str](), 0
    file.visit_links(names.append)
    for name in names:
        part = file[name] if isinstance(file.get(name, getlink=True), h5py.HardLink) else None
        if part is None or (isinstance(part, h5py.Dataset) and (part.external or part.is_virtual)):
            raise InputError("This file points to data outside itself. Save it with its data inside.")
        if isinstance(part, h5py.Dataset) and not f"{name}/".startswith(("X/", "raw/X/")):
            size += part.nbytes if part.shape is not None else 0
    return size


def read_h5ad(path: Path, options: Options, notes: list[str]) -> pd.DataFrame:
    with _opened(path, notes) as data:
        table = cells_table(data, options.genes, notes)
    table.attrs["roles"][name := distinct_names([*table.columns, CELL_NAMES])[-1]] = "id"
    table.index.name = name
    return table.reset_index()


def cells_table(data: Any, genes: Sequence[str], notes: list[str]) -> pd.DataFrame:
    """`obs`, the genes, and each embedding, on the cells' names. `attrs["usual"]` has the columns to explore."""
    check_shape(data.n_obs, data.obs.shape[1] + len(genes))
    parts = {
        key.removeprefix("X_"): np.asarray(values, float)
        for key, values in data.obsm.items()
        if isinstance(values, np.ndarray | pd.DataFrame) and values.ndim == 2 and np.asarray(values).dtype.kind in "iuf"
    }
    leading = next((key for key in parts if key.lower() == "pca"), None)
    few = data.n_vars <= MOST_COLUMNS and _has_matrix(data)
    if leading is None and not few and _has_matrix(data):
        parts[leading := "pca"] = _components(data, notes)
    embedded = {
        f"{'PC' if key == leading else key.upper()} {j + 1}": column
        for key in sorted(parts, key=lambda key: key == leading)
        for j, column in enumerate(parts[key].T[:MOST_COLUMNS])
    }
    if leading is None and few:  # a panel of markers, as in cytometry
        measured = dict(zip(distinct_names(list(data.var_names)), _columns(data, range(data.n_vars)).T, strict=True))
        usual = list(measured)
    else:
        measured = _genes(data, [gene for gene in genes if gene not in (*embedded, *data.obs, CELL_NAMES)])
        usual = [name for name in embedded if leading is None or name.startswith("PC ")][:COMPONENTS]
    own = pd.DataFrame(measured | embedded, data.obs_names, copy=False)
    table = pd.concat([own[list(measured)], data.obs, own[list(embedded)]], axis=1)
    table.columns = distinct_names(list(map(str, table.columns)))
    table.attrs = {"usual": usual, "roles": dict.fromkeys(measured, "measurement"), "read with": {"genes": data.n_vars}}
    return table


def _has_matrix(data: Any) -> bool:
    try:
        return data is not None and data.shape[1] > 0 and data.X is not None
    except KeyError:  # as AnnData answers where the file has none
        return False


def _genes(data: Any, genes: Sequence[str]) -> dict[str, Floats]:
    """From `raw` where that has them, as Scanpy's plots take them."""
    sources, places = [source for source in (data.raw, data) if _has_matrix(source)], dict[tuple[int, int], str]()
    known = [{str(name): j for j, name in reversed(list(enumerate(source.var_names)))} for source in sources]
    spellings = {name.casefold(): name for names in known for name in names} if genes else {}
    for gene in genes:
        name = gene if any(gene in names for names in known) else spellings.get(str(gene).strip().casefold())
        if name is None:
            alike = [spellings[near] for near in get_close_matches(str(gene).casefold(), spellings)]
            advice = f" Names like it: {listed(alike)}." if alike else ""
            raise InputError(f"There is no gene or column {gene!r}.{advice}")
        places[next((k, names[name]) for k, names in enumerate(known) if name in names)] = name
    found: dict[str, Floats] = {}
    for k, source in enumerate(sources):
        if own := {j: name for (which, j), name in places.items() if which == k}:
            found |= dict(zip(own.values(), _columns(source, list(own)).T, strict=True))
    return found


def _runs(data: Any) -> Iterator[Any]:
    step = max(1, RUN_VALUES // data.shape[1])
    return (data.X[first : first + step] for first in range(0, data.shape[0], step))


def _columns(data: Any, which: Sequence[int]) -> Floats:
    need_to_read(16 * data.shape[0] * len(which))
    by_column = getattr(data.X, "format", "") == "csc"
    parts = [data.X[:, list(which)]] if by_column else [run[:, list(which)] for run in _runs(data)]
    return np.vstack([part.toarray() if scipy.sparse.issparse(part) else part for part in parts], dtype=float)


def _components(data: Any, notes: list[str]) -> Floats:
    """Of the most variable genes. Counts are first brought to one total per cell, and logged."""
    from sklearn.decomposition import PCA

    runs, held = [], 0
    for run in _runs(data):
        runs.append(scipy.sparse.csr_array(run, dtype=np.float32))
        need_to_read(held := held + 32 * runs[-1].nnz)
    matrix = scipy.sparse.vstack(runs, format="csr")
    if not np.isfinite(matrix.data).all():
        raise InputError("The cells have no components, and their matrix has gaps. Fill them, or add X_pca.")
    if counts := bool((matrix.data % 1 == 0).all() and matrix.data.min(initial=0) >= 0):
        totals = np.maximum(matrix.sum(1), 1)
        matrix = (scipy.sparse.diags_array(np.median(totals) / totals) @ matrix).log1p()
    kept = np.argsort(matrix.mean(0) ** 2 - matrix.power(2).mean(0))[:VARIABLE_GENES]
    count = min(COMPONENTS, len(kept) - 1, data.n_obs - 1)
    scaled = "normalized and logged counts" if counts else "values"
    notes.append(f"The file has no components. Computed {count} from the {scaled} of {len(kept):,} variable genes.")
    return PCA(count, svd_solver="arpack", random_state=0).fit_transform(matrix[:, kept]).astype(float)


def write_h5ad(
    path: Path, options: Options, rows: Ints, added: pd.DataFrame, renamed: Mapping[str, str], target: IO[bytes]
) -> None:
    """These cells with all that the file has of them, and more columns in `obs`."""
    with _opened(path, []) as data, tempfile.TemporaryDirectory() as scratch:
        need_to_read(3 * sum(_stored_bytes(source.X) for source in (data, data.raw) if _has_matrix(source)))
        some = data.to_memory()[rows].copy()
        obs = some.obs.rename(columns=renamed)
        names = distinct_names([*obs.columns, *(name.replace("/", "_") for name in added.columns)])[obs.shape[1] :]
        some.obs = pd.concat([obs, added.set_axis(names, axis=1).set_axis(obs.index)], axis=1)
        some.write_h5ad(Path(scratch, "cells.h5ad"))
        with Path(scratch, "cells.h5ad").open("rb") as written:
            shutil.copyfileobj(written, target)


def _stored_bytes(matrix: Any) -> int:
    return (
        sum(part.nbytes for part in matrix.group.values()) if hasattr(matrix, "group") else getattr(matrix, "nbytes", 0)
    )
