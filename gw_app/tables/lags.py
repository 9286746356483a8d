"""A time series as a cloud of points."""

from typing import Any

import numpy as np
import pandas as pd

from gw_app.common.errors import InputError
from gw_app.tables.columns import MOST_COLUMNS, as_numbers

GAP = 1.5  # a pause of more than this many usual steps is a gap


def lagged(series: Any, lags: int = 5, every: int = 1) -> pd.DataFrame:
    """A time series as a cloud of points: the values 1 to `lags` steps before each time.

    Parameters
    ----------
    series : Series or array
        Time is its index if that holds times or rising numbers, and otherwise the position.
    lags : int
    every : int
        Keep one row in this many, since neighbors in time are nearly alike.

    Returns
    -------
    DataFrame
        No row reaches across a gap in time or a missing value.

    Examples
    --------
    >>> import gw_app as gw
    >>> gw.lagged([1, 2, 3, 4, 5], lags=2, every=2).to_numpy().tolist()
    [[2.0, 1.0], [4.0, 3.0]]
    """
    if not (
        isinstance(lags, int | np.integer)
        and isinstance(every, int | np.integer)
        and 1 <= lags <= MOST_COLUMNS
        and every >= 1
    ):
        raise InputError(
            f"The number of lags must be a whole number from 1 to {MOST_COLUMNS}, and the thinning 1 or more."
        )
    series = series.squeeze(axis=1) if isinstance(series, pd.DataFrame) else series
    if np.ndim(series) != 1:
        raise InputError("Lags are made from one column at a time.")
    series = pd.Series(series)
    if isinstance(series.index, pd.DatetimeIndex | pd.TimedeltaIndex):
        series = series[series.index.notna()].sort_index(kind="stable")
        if series.index.has_duplicates:
            raise InputError(
                f"The time {series.index[series.index.duplicated()][0]} appears twice. Keep one value per time."
            )
        times = series.index.asi8
    elif series.index.dtype.kind in "iuf" and series.index.is_monotonic_increasing and series.index.is_unique:
        times = series.index.to_numpy()
    else:
        times = np.arange(len(series))
    values = as_numbers(series)
    if isinstance(values, str):
        raise InputError(f"Lags cannot be made of {series.name or 'this series'}: {values}.")
    if len(values) <= lags:
        raise InputError(f"{lags} lags need more than {lags} values, and there are {len(values)}.")

    steps = np.diff(times) / np.quantile(np.diff(times), 0.5, method="lower")
    unbroken = (steps < GAP) & (steps > 1 / GAP) & np.isfinite(values[:-1])
    whole = np.lib.stride_tricks.sliding_window_view(unbroken, lags).all(1)
    slots = np.cumsum(np.round(steps))[lags - 1 :]
    kept = lags + np.flatnonzero(whole & ((slots - slots[whole.argmax()]) % every == 0))
    if not len(kept):
        raise InputError(f"The series has no run of {lags + 1} evenly spaced values.")
    prefix = "" if series.name is None else f"{series.name} "
    return pd.DataFrame({f"{prefix}lag {k}": values[kept - k] for k in range(1, lags + 1)}, series.index[kept])
