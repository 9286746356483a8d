"""The largest tables that are read."""

import sys
from pathlib import Path

import psutil

from gw_app.errors import InputError

LARGEST_FILE = 4 * 2**30  # bytes, after decompression
MOST_FILE_COLUMNS = 20_000
MOST_VALUES = 10**9
MOST_VALUES_HELD = 2 * 10**8  # larger Parquet is read in blocks even where it would fit: the app opens sooner
BYTES_PER_VALUE = 32  # of memory to allow, for the table, its tiles and the work on them
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def memory_limit() -> int:
    """The machine's memory, or the least limit on this container or process."""
    limits = [psutil.virtual_memory().total]
    if sys.platform == "linux":
        limits += [
            int(text) for path in _CONTAINER_LIMITS if path.exists() and (text := path.read_text().strip()) != "max"
        ]
        limits += [psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def fits_in_memory(rows: int, columns: int) -> bool:
    return rows * columns <= min(MOST_VALUES_HELD, memory_limit() / BYTES_PER_VALUE)


def check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise InputError(f"The file is larger than the limit of {LARGEST_FILE / 2**30:g} GB, once unpacked.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MOST_FILE_COLUMNS:
        raise InputError(f"The table has {columns:,} columns, and the limit is {MOST_FILE_COLUMNS:,}.")
    if rows * columns > MOST_VALUES:
        raise InputError(f"The table has {rows * columns:,} values, and the limit is {MOST_VALUES:,}.")
