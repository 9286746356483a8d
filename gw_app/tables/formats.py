"""Readers for the formats other than delimited text. Each is a thin layer over the format's own library."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gw_app.errors import InputError
from gw_app.estimator.wording import listed
from gw_app.tables.layout import distinct_names
from gw_app.tables.limits import check_shape, need_to_read

COMPENSATED_ROWS = 2**14  # at once, so that no second copy of the events is made
_ARFF_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))\s+(\S+)""")


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Libraries raise all sorts of errors on a damaged file."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = {"python_calamine": "python-calamine"}.get(str(error.name), str(error.name).partition(".")[0])
        raise InputError(f"Reading {kind} needs {package}. Install it with: pip install {package}") from None
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"The file looks like {kind}, but cannot be read: {str(error)[:200]}") from None


def flat_columns(columns: dict[str, Any], notes: list[str]) -> list[str]:
    if nested := [name for name, is_nested in columns.items() if is_nested]:
        notes.append(f"Skipped {listed(nested)}: each cell holds an array.")
    return [name for name in columns if name not in nested]


def read_numpy(path: Path, notes: list[str]) -> pd.DataFrame:
    with reading("a NumPy array"):
        array = np.load(path, allow_pickle=False)
        if not isinstance(array, np.ndarray):
            with array as archive:
                arrays = dict(archive)
            if all(part.ndim == 1 for part in arrays.values()) and len({len(part) for part in arrays.values()}) == 1:
                return pd.DataFrame(arrays)
            name = max(arrays, key=lambda name: arrays[name].size * (arrays[name].ndim == 2))
            notes += [f"Read the array {name}, the largest table among {listed(list(arrays))}."] * (len(arrays) > 1)
            array = arrays[name]
        if array.ndim not in (1, 2):
            raise InputError(f"The array has {array.ndim} dimensions, and a table has two.")
        table = pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False))
    return table if array.dtype.names else table.set_axis([""] * table.shape[1], axis=1)


def read_arff(path: Path, notes: list[str]) -> pd.DataFrame:
    with reading("ARFF"):
        head, body = re.split(r"(?im)^\s*@data\s*$", path.read_text("utf-8-sig", "replace"), maxsplit=1)
        attributes = _ARFF_ATTRIBUTE.findall(head)
        names = distinct_names(["".join(attribute[:3]) for attribute in attributes])
        kinds = {
            name: "str"
            for name, found in zip(names, attributes, strict=True)
            if found[3].lower() not in ("real", "numeric", "integer")
        }
        if re.search(r"(?m)^\s*\{", body):
            raise InputError("This ARFF file is sparse. Save it in the dense form.")
        body = re.sub(r"(?m)^\s*%.*$", "", body)
        quote = '"' if body.count('"') > body.count("'") else "'"
        return pd.read_csv(
            io.StringIO(body),
            names=names,
            dtype=kinds,
            quotechar=quote,
            escapechar="\\",
            skipinitialspace=True,
            na_values="?",
            keep_default_na=False,
        )


def read_fcs(path: Path, notes: list[str]) -> pd.DataFrame:
    """Events on their linear scale, compensated with the file's own matrix, under their markers' names."""
    with reading("FCS"):
        from flowio import FlowData

        head = FlowData(str(path), only_text=True)
        check_shape(head.event_count, head.channel_count)
        widths = {head.text.get(f"p{n + 1}b") for n in range(head.channel_count)}
        # FlowIO unpacks values of unequal widths into a Python list, and masks integers through three more copies.
        stored = path.stat().st_size * (5 if head.data_type.lower() == "i" else 2)
        need_to_read(stored + head.event_count * (head.channel_count * (8 if len(widths) == 1 else 48) + 24))
        flow = FlowData(str(path))
        events, channels = flow.as_array(), list(flow.pnn_labels)
        if spill := flow.text.get("spillover") or flow.text.get("spill"):
            count, *parts = (part.strip() for part in spill.split(","))
            spilled = [channels.index(name) if name in channels else int(name) - 1 for name in parts[: int(count)]]
            matrix = np.array(parts[int(count) :], float).reshape(len(spilled), len(spilled))
            if not np.array_equal(matrix, np.eye(len(spilled))):
                for run in np.array_split(events, 1 + len(events) // COMPENSATED_ROWS):
                    run[:, spilled] = np.linalg.solve(matrix.T, run[:, spilled].T).T
                notes.append(f"Compensated {len(spilled)} channels with the file's spillover matrix.")
        markers = [marker.strip() for marker in flow.pns_labels]
    names = [
        channel
        if not marker or channel.lower() == "time"
        else marker
        if markers.count(marker) == 1
        else f"{marker} ({channel})"
        for channel, marker in zip(channels, markers, strict=True)
    ]
    return pd.DataFrame(events, columns=names, copy=False)


def _read_astropy(kind: str, form: str, path: Path, notes: list[str], **options: Any) -> pd.DataFrame:
    with reading(kind):
        from astropy.table import Table

        table = Table.read(path, format=form, **options)
        table.convert_bytestring_to_unicode()
        return table[flat_columns({name: len(table[name].shape) > 1 for name in table.colnames}, notes)].to_pandas(
            index=False
        )


def read_fits(path: Path, notes: list[str]) -> pd.DataFrame:
    return _read_astropy("a FITS table", "fits", path, notes)


def read_ecsv(path: Path, notes: list[str]) -> pd.DataFrame:
    return _read_astropy("ECSV", "ascii.ecsv", path, notes)


def read_votable(path: Path, notes: list[str]) -> pd.DataFrame:
    # Astropy would fetch such a stream, from the network or from this machine's files.
    if re.search(rb"(?i)<[\w:]*STREAM\b[^>]*\bhref|<[\w:]*PARQUET\b|<!ENTITY", path.read_bytes()):
        raise InputError("This VOTable points to data outside itself. Save it with its data inside.")
    return _read_astropy("a VOTable", "votable", path, notes, use_names_over_ids=True, table_id=0)
