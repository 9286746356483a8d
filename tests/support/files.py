"""Small instrument and archive files, written on the spot."""

import numpy as np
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


def stars(rng):
    """A field with a tight cluster in its last 150 rows, 64-bit ids, and one masked parallax."""
    values = np.vstack([rng.normal(0, 5, (1500, 3)), rng.normal(9, 0.2, (150, 3))])
    table = Table(values, names=["parallax", "pmra", "pmdec"])
    table["parallax"] = MaskedColumn(table["parallax"], mask=np.arange(1650) == 3)
    table.add_column(FIRST_ID + 2 * np.arange(1650), name="source_id", index=0)
    return table
