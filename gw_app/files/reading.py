"""What the readers share. Each is a thin layer over its format's own library."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gw_app.common.errors import InputError
from gw_app.common.wording import listed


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
