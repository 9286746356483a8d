"""NumPy arrays and archives of them."""

from pathlib import Path

import numpy as np
import pandas as pd

from gw_app.common.errors import InputError
from gw_app.common.wording import listed
from gw_app.files.reading import reading


def read_numpy(path: Path, notes: list[str]) -> pd.DataFrame:
    with reading("a NumPy array"):
        array = np.load(path, allow_pickle=False)
        if not isinstance(array, np.ndarray):
            with array as archive:
                arrays = dict(archive)
            if all(part.ndim == 1 for part in arrays.values()) and len({len(part) for part in arrays.values()}) == 1:
                return pd.DataFrame(arrays)
            name = max(arrays, key=lambda name: arrays[name].size if arrays[name].ndim == 2 else 0)
            if len(arrays) > 1:
                notes.append(f"Read the array {name}, the largest table among {listed(list(arrays))}.")
            array = arrays[name]
        if array.ndim not in (1, 2):
            raise InputError(f"The array has {array.ndim} dimensions, and a table has two.")
        table = pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False))
    return table if array.dtype.names else table.set_axis([""] * table.shape[1], axis=1)
