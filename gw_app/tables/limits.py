"""The largest tables that are read. Each limit is checked before the memory is spent."""

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.common.memory import memory_allowed, need

LARGEST_FILE = 4 * 2**30  # bytes, after decompression
MOST_FILE_COLUMNS = 20_000
MOST_VALUES = 10**9
MOST_VALUES_HELD = 2 * 10**8  # larger Parquet is read in blocks even where it would fit: the app opens sooner
COPIES_AT_WORK = 4  # of a table, to allow for: itself, its tiles and the work on them


def fits_in_memory(rows: int, columns: int, row_bytes: float) -> bool:
    return rows * columns <= MOST_VALUES_HELD and COPIES_AT_WORK * rows * row_bytes <= memory_allowed()


def bytes_in(table: pd.DataFrame) -> int:
    return int(table.memory_usage().sum())


def need_to_read(size: float) -> None:
    need(size, "Reading this file")


def check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise InputError(f"The file is larger than the limit of {LARGEST_FILE / 2**30:g} GB, once unpacked.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MOST_FILE_COLUMNS:
        raise InputError(f"The table has {columns:,} columns, and the limit is {MOST_FILE_COLUMNS:,}.")
    if rows * columns > MOST_VALUES:
        raise InputError(f"The table has {rows * columns:,} values, and the limit is {MOST_VALUES:,}.")
