"""Scales that suit a column: the arcsinh that keeps a dye's negative cells together, and where to cut a circle."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy

from gw_app.common.arrays import Floats

JUDGED_ROWS = 20_000
FEWEST_NEGATIVES = 10
ROOM = 1.5  # times the depth of the negative values, since bright cells of other dyes spread further
ARCS = 72


class Rescaling(NamedTuple):
    """How a column's values came from its original ones."""

    kind: Literal["log", "arcsinh", "unwrap"]
    size: float = 1.0  # the cofactor, or the period
    start: float = 0.0  # where an unwrapped circle is cut...
    low: float = 0.0  # ...and where it was before

    def forward(self, original: Any) -> Any:
        with np.errstate(all="ignore"):
            if self.kind == "unwrap":
                return original - self.size * np.floor((original - self.start) / self.size)
            return np.log10(original) if self.kind == "log" else np.arcsinh(original / self.size)

    def back(self, values: Any) -> Any:
        with np.errstate(over="ignore"):
            if self.kind == "unwrap":
                return (values - self.low) % self.size + self.low
            return np.power(10.0, values) if self.kind == "log" else self.size * np.sinh(values)


def rescalings(attrs: Mapping[Any, Any]) -> dict[str, Rescaling]:
    """Of the columns that were transformed under their own names."""
    return {name: Rescaling(*fields) for name, fields in attrs.get("rescaled", {}).items()}


def judged(values: Floats) -> Floats:
    some = values[:: 1 + len(values) // JUDGED_ROWS]
    return some[np.isfinite(some)]


def fitting_cofactor(values: Floats) -> float:
    """Normal noise around zero stays one peak only if the cofactor exceeds its spread, which the negatives show.

    Without them, the dimmest tenth is left linear.
    """
    values = judged(values)
    below, above = values[values < 0], values[values > 0]
    depth = -ROOM * np.quantile(below, 0.05) if len(below) >= FEWEST_NEGATIVES else 0
    return float(f"{max(depth, np.quantile(above, 0.1) if len(above) else 0):.2g}") or 1.0


def unwrapping(angles: Floats) -> Rescaling | None:
    """A cut where the circle is emptiest, if the present one runs through far more rows."""
    if not len(angles := judged(angles)):
        return None
    period = next((turn for turn in (2 * np.pi, 24.0) if np.isclose(np.ptp(angles), turn, rtol=0.005)), 360.0)
    low = -period / 2 if angles.min() < 0 else 0.0
    counts = np.histogram(angles, ARCS, (low, low + period))[0]
    if counts.sum() < len(angles) or not (counts[0] and counts[-1]):
        return None
    beside = counts + np.roll(counts, 1)  # on both sides of each possible cut
    cut = int(np.argmin(beside + scipy.ndimage.gaussian_filter1d(beside / len(angles), ARCS / 8, mode="wrap")))
    if beside[0] < 2 * beside[cut] + 3 * np.sqrt(beside[cut]):
        return None
    start = low + period * cut / ARCS
    return Rescaling("unwrap", period, start - period if start >= period / 2 else start, low)
