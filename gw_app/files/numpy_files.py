"""NumPy arrays and archives of them."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from gw_app.common.errors import InputError
from gw_app.common.wording import listed
from gw_app.files.reading import Options, chosen_table, flat_columns, reading

COLUMNS = "the columns"  # of an archive: its arrays of one dimension, side by side


def read_numpy(path: Path, options: Options, notes: list[str]) -> pd.DataFrame:
    with reading("a NumPy array"):
        try:
            loaded = np.load(path, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return _as_frame(loaded, notes)
            with loaded as archive:
                pickled = [name for name in archive if _is_pickled(archive, name)]
                if 0 < len(pickled) < len(archive):
                    notes.append(f"Skipped {listed(pickled)}: pickled objects could run code.")
                plain = [name for name in archive if name not in pickled] or pickled
                return _from_archive({name: archive[name] for name in plain}, options, notes)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise InputError("The file holds pickled objects, which could run code. Save plain arrays.") from None


def _is_pickled(archive: np.lib.npyio.NpzFile, name: str) -> bool:
    with archive.zip.open(f"{name}.npy") as stream:  # type: ignore[union-attr]
        return b"'|O'" in stream.read(128)


def _from_archive(arrays: dict[str, np.ndarray], options: Options, notes: list[str]) -> pd.DataFrame:
    lines = {name: array for name, array in arrays.items() if array.ndim == 1 and not array.dtype.names}
    sizes = {name: array.size for name, array in arrays.items() if array.ndim == 2 or array.dtype.names}
    for length, count in sorted(Counter(map(len, lines.values())).items(), key=np.prod)[-1:]:
        lines, sizes[COLUMNS] = {name: array for name, array in lines.items() if len(array) == length}, length * count
    if not sizes:
        raise InputError("The archive holds no array of one or two dimensions.")
    names = list(sizes)
    name = names[chosen_table(names, options.sheet, int(np.argmax(list(sizes.values()))), notes)]
    if others := [other for other in arrays if other not in sizes and other not in lines]:
        notes.append(f"Skipped {listed(others)}: neither a table nor one of its columns.")
    table = (
        pd.DataFrame({k: _native(v) for k, v in lines.items()}) if name == COLUMNS else _as_frame(arrays[name], notes)
    )
    table.attrs["read with"] = {"sheets": names}
    return table


def _native(array: np.ndarray) -> np.ndarray:
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    return np.strings.decode(array, "utf-8", "replace") if array.dtype.kind == "S" else array


def _as_frame(array: np.ndarray, notes: list[str]) -> pd.DataFrame:
    if array.ndim not in (1, 2):
        raise InputError(f"The array has {array.ndim} dimensions, and a table has two.")
    if array.dtype.names:
        flat = flat_columns({name: array[name].ndim > 1 for name in array.dtype.names}, notes)
        return pd.DataFrame({name: _native(array[name]) for name in flat})
    table = pd.DataFrame(_native(array))
    return table.set_axis([""] * table.shape[1], axis=1)
