"""Numbers and directions in plain words."""

from collections.abc import Sequence

import numpy as np

from gw_app.common.arrays import Floats

MINOR_LOADING = 0.3  # of the largest; smaller ones only clutter a direction's name
MOST_TERMS = 3
NAME_END = 14  # characters


def direction_name(standardized: Floats, names: Sequence[str]) -> str:
    """
    >>> direction_name(np.array([0.7, -0.69, 0.1, 0.35]), ["RIDGE", "NUB", "CRACK", "WEIGHT"])
    'RIDGE − NUB + 0.5 WEIGHT'
    """
    relative, major, text = (standardized / np.abs(standardized).max()).tolist(), leading_columns(standardized), ""
    for j in major[:MOST_TERMS]:
        sign = ("−" if relative[j] < 0 else "") if not text else (" − " if relative[j] < 0 else " + ")
        text += sign + ("" if abs(relative[j]) >= 0.95 else f"{abs(relative[j]):.1f} ") + shortened(names[j])
    return text + (" + others" if len(major) > MOST_TERMS else "")


def leading_columns(standardized: Floats) -> list[int]:
    """Those that have a real part in a direction, the greatest first."""
    sizes = np.abs(standardized).tolist()
    least = MINOR_LOADING * max(sizes)
    return sorted((j for j, size in enumerate(sizes) if size >= least), key=lambda j: -sizes[j])


def shortened(name: str) -> str:
    """Long names tend to differ at their ends.

    >>> shortened("Mean fluorescence intensity of the nuclear marker, channel 3")
    'Mean fluoresce…ker, channel 3'
    """
    return name if len(name) <= 2 * NAME_END + 2 else f"{name[:NAME_END]}…{name[-NAME_END:]}"


def figure(value: float, resolution: float | None = None) -> str:
    """Three significant digits, or as many as `resolution` makes meaningful.

    >>> figure(-1234.5), figure(0.000012345), figure(1e9 + 0.123, 0.05)
    ('−1,234', '1.23e−05', '1,000,000,000.12')
    """
    if not np.isfinite(value):
        return "–"
    size = max(abs(value), resolution or 0)
    last = np.floor(np.log10(resolution)) if resolution else np.floor(np.log10(size or 1)) - 2
    if size and not 1e-4 <= size < 1e12 and value:
        digits = int(np.clip(np.floor(np.log10(abs(value))) - last, 0, 15))
        text = f"{value:.{digits}e}"
    else:
        decimals = int(np.clip(-last, 0, 15)) if value else 0
        text = f"{round(value, decimals) + 0.0:,.{decimals}f}"
    return text.replace("-", "−")


def counted(count: float, noun: str) -> str:
    return f"{round(count):,} {noun}{'' if round(count) == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else list(names)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else shown[0]


def percent(share: float) -> str:
    """A share, or a difference of shares.

    >>> percent(0.314), percent(-0.0314)
    ('31%', '−3.1%')
    """
    return f"{figure(100 * share, min(1, 10 * abs(share)))}%"


def with_error(value: float, error: float) -> str:
    return f"{figure(value, error / 3)} ± {figure(error, error / 3)}" if error > 0 else figure(value)
