"""Gaussian Windows: see the shape of data with too many columns to plot."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gw_app.errors import InputError
    from gw_app.estimator.reading import Reading
    from gw_app.estimator.window import Window
    from gw_app.explorer import Explorer
    from gw_app.notebook import show
    from gw_app.structure.feature import Feature
    from gw_app.tables.lags import lagged
    from gw_app.tables.opening import open_table
    from gw_app.tables.readers import read_table
    from gw_app.tables.recipe import prepare
    from gw_app.tables.samples import sample

__all__ = [
    "Explorer",
    "Feature",
    "InputError",
    "Reading",
    "Window",
    "lagged",
    "open_table",
    "prepare",
    "read_table",
    "sample",
    "show",
]

if sys.platform == "linux":
    from resource import RLIM_INFINITY, RLIMIT_AS, RLIMIT_DATA, getrlimit

    # Arrow's own allocator reserves a gigabyte at once, which `ulimit` would count against us.
    if any(getrlimit(kind)[0] != RLIM_INFINITY for kind in (RLIMIT_AS, RLIMIT_DATA)):
        os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")  # KiB

# Imported on first use, so that `gw --help` does not wait for pandas and Numba.
_HOMES = {
    "Explorer": "explorer",
    "Feature": "structure.feature",
    "InputError": "errors",
    "Reading": "estimator.reading",
    "Window": "estimator.window",
    "lagged": "tables.lags",
    "open_table": "tables.opening",
    "prepare": "tables.recipe",
    "sample": "tables.samples",
    "show": "notebook",
    "read_table": "tables.readers",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
