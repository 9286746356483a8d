"""The largest tables that are read."""

from gw_app.errors import InputError

LARGEST_FILE = 4 * 2**30  # bytes, after decompression
MOST_FILE_COLUMNS = 20_000
MOST_VALUES = 10**9


def check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise InputError(f"The file is larger than the limit of {LARGEST_FILE / 2**30:g} GB, once unpacked.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MOST_FILE_COLUMNS:
        raise InputError(f"The table has {columns:,} columns, and the limit is {MOST_FILE_COLUMNS:,}.")
    if rows * columns > MOST_VALUES:
        raise InputError(f"The table has {rows * columns:,} values, and the limit is {MOST_VALUES:,}.")
