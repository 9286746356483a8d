"""Gaussian Windows: see the shape of data with too many columns to plot."""

import os
import sys

# Lazy, so that `gw --help` does not wait for pandas and Numba.
lazy from gw_app.common.errors import InputError
lazy from gw_app.estimator.reading import Reading
lazy from gw_app.estimator.window import Window
lazy from gw_app.explorer import Explorer
lazy from gw_app.features.feature import Feature
lazy from gw_app.files.opening import open_table
lazy from gw_app.files.readers import read_table
lazy from gw_app.files.samples import sample
lazy from gw_app.notebook import show
lazy from gw_app.populations import Populations
lazy from gw_app.selections.selection import Selection, group, polygon, where
lazy from gw_app.tables.lags import lagged
lazy from gw_app.tables.recipe import Recipe, prepare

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

if sys.platform == "linux":
    from resource import RLIM_INFINITY, RLIMIT_AS, RLIMIT_DATA, getrlimit

    # Arrow's own allocator reserves a gigabyte at once, which `ulimit` would count against us.
    if any(getrlimit(kind)[0] != RLIM_INFINITY for kind in (RLIMIT_AS, RLIMIT_DATA)):
        os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")  # KiB
