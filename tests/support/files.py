"""Small instrument and archive files, written on the spot."""

import anndata
import numpy as np
import pandas as pd
from astropy.table import MaskedColumn, Table
from flowio import create_fcs

from tests.support.shapes import blobs

FIRST_ID = 5853498713190525697


def write_fcs(path, rng):
    """Two populations, mixed by a spillover matrix. Returns the true values."""
    true = blobs([[200, 200, 500], [900, 250, 500]], [2400, 600], rng, 40)[0]
    spill = np.array([[1, 0.3], [0.1, 1]])
    measured = np.column_stack([true[:, :2] @ spill, true[:, 2]])
    text = {"spillover": "2,FL1-A,FL2-A," + ",".join(map(str, spill.ravel()))}
    with path.open("wb") as file:
        create_fcs(file, measured.ravel().tolist(), ["FL1-A", "FL2-A", "FSC-A"], ["CD4", "CD8", ""], text)
    return true


def write_stained(path, rng, spread=700):
    """Cells that are negative for both dyes, spread widely around zero, and a third that are bright in CD4."""
    events = rng.normal([5e4, 2e4, 0, 0], [8e3, 4e3, spread, spread], (3000, 4))
    events[:1000, 2] += rng.lognormal(10.5, 0.3, 1000)
    with path.open("wb") as file:
        create_fcs(file, events.ravel().tolist(), ["FSC-A", "SSC-A", "FL1-A", "FL2-A"], ["", "", "CD4", "CD8"])


def cells(rng, matrix=np.asarray):
    """AnnData of 200 T cells and 100 B cells, with counts of 250 genes."""
    kinds = np.repeat([0, 1], [200, 100])
    data = anndata.AnnData(matrix(rng.poisson(rng.gamma(1, 2, (2, 250))[kinds]).astype(np.float32)))
    data.obs_names, data.var_names = [f"cell{n}" for n in range(300)], [f"G{j}" for j in range(250)]
    data.obs["kind"], data.obs["depth"] = pd.Categorical.from_codes(kinds, ["T", "B"]), rng.random(300)
    data.obsm["X_pca"], data.obsm["X_umap"] = rng.normal(size=(300, 3)) + 9 * kinds[:, None], rng.normal(size=(300, 2))
    return data


def stars(rng):
    """A field with a tight cluster in its last 150 rows, 64-bit ids, and one masked parallax."""
    values = np.vstack([rng.normal(0, 5, (1500, 3)), rng.normal(9, 0.2, (150, 3))])
    table = Table(values, names=["parallax", "pmra", "pmdec"])
    table["parallax"] = MaskedColumn(table["parallax"], mask=np.arange(1650) == 3)
    table.add_column(FIRST_ID + 2 * np.arange(1650), name="source_id", index=0)
    return table
