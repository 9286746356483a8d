"""Gaussian Windows: see the shape of data with too many columns to plot."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gw_app.common.errors import InputError
    from gw_app.estimator.reading import Reading
    from gw_app.estimator.window import Window
    from gw_app.explorer import Explorer
    from gw_app.features.feature import Feature
    from gw_app.files.opening import open_table
    from gw_app.files.readers import read_table
    from gw_app.files.samples import sample
    from gw_app.notebook import show
    from gw_app.populations import Populations
    from gw_app.selections.selection import Selection, group, polygon, where
    from gw_app.tables.lags import lagged
    from gw_app.tables.recipe import Recipe, prepare

__all__ = [
    "Explorer",
    "Feature",
    "InputError",
    "Populations",
    "Reading",
    "Recipe",
    "Selection",
    "Window",
    "group",
    "lagged",
    "open_table",
    "polygon",
    "prepare",
    "read_table",
    "sample",
    "show",
    "where",
]

# Imported on first use, so that `gw --help` does not wait for pandas and Numba.
_HOMES = {
    "Explorer": "explorer",
    "Feature": "features.feature",
    "InputError": "common.errors",
    "Populations": "populations",
    "Reading": "estimator.reading",
    "Recipe": "tables.recipe",
    "Selection": "selections.selection",
    "Window": "estimator.window",
    "group": "selections.selection",
    "lagged": "tables.lags",
    "open_table": "files.opening",
    "polygon": "selections.selection",
    "prepare": "tables.recipe",
    "read_table": "files.readers",
    "sample": "files.samples",
    "show": "notebook",
    "where": "selections.selection",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


if sys.platform == "linux":
    from resource import RLIM_INFINITY, RLIMIT_AS, RLIMIT_DATA, getrlimit

    # Arrow's own allocator reserves a gigabyte at once, which `ulimit` would count against us.
    if any(getrlimit(kind)[0] != RLIM_INFINITY for kind in (RLIMIT_AS, RLIMIT_DATA)):
        os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")  # KiB
