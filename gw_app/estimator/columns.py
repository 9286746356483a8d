"""What the estimator must know of the columns: scale, rounding, pile-ups and exact dependence."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from gw_app.common.arrays import Flags, Floats, triangle
from gw_app.estimator.lanes import compiled

TAIL = 0.005  # this share at each end is clipped, so that one wild value cannot set the scale
ROUNDED_SHARE = 0.25  # a column is rounded when this share of its values repeats an earlier one
PILE_SHARE = 0.01  # a pile-up holds at least this share of the rows...
PILE_RATIO = 4  # ...and this many times the rows of any of the next few values
DEPENDENCE_LIMIT = 1e-6  # in standard deviations; above single precision's rounding
WIDEST_TAIL = 1.0  # standard deviations

_VARIATES = np.random.default_rng(0).random(8192)
_HALF_NORMAL = ndtri((1 + _VARIATES) / 2)


@dataclass(frozen=True, eq=False)
class Column:
    """One column's summary. `low` and `high` are exact; the rest may come from a sample."""

    name: str
    low: float
    high: float
    median: float
    scale: float  # the standard deviation, with the extreme tails clipped
    step: float  # between rounded values; 0 if they are not rounded
    piles: tuple[float, ...]  # limits at which rows pile up
    tails: tuple[float, ...]  # the signed spread, in standard deviations, of a tail beyond each that could hold them
    edges: Floats  # the midpoints between rounded values

    @classmethod
    def describe(cls, name: str, sample: Floats, low: float, high: float, otherwise: float) -> Column:
        ordered = np.sort(sample)
        median, cut = float(ordered[len(ordered) // 2]), int(np.ceil(TAIL * len(ordered))) if len(ordered) > 20 else 0
        clipped = np.clip(ordered, ordered[cut], ordered[-1 - cut]) - median
        scale = float(clipped.std() or (ordered - median).std() or high - low or otherwise)
        levels, counts = np.unique(ordered, return_counts=True)
        piles = tuple(
            float(limit)
            for limit, level, run in ((low, levels[0], counts), (high, levels[-1], counts[::-1]))
            if level == limit
            and len(run) > 5
            and run[0] >= max(10, PILE_SHARE * len(ordered), PILE_RATIO * run[1:6].max())
        )
        loose = counts[~np.isin(levels, piles)]
        step, edges = 0.0, levels[:0]
        if len(loose) <= (1 - ROUNDED_SHARE) * loose.sum():
            step = float(np.median(np.diff(levels))) if len(levels) > 1 else high - low
            edges = midpoints(levels) if len(levels) > 1 else edges
        tails = tuple(_tail(np.abs(ordered - at) / scale, step / scale) * (1 if at > low else -1) for at in piles)
        return cls(name, low, high, median, scale, step, piles, tails, edges)

    def loosen(self, values: Floats, number: int) -> None:
        """Spreads piled-up and rounded values, in place. Columns of another `number` get other variates."""
        start = 17 * number % (len(_VARIATES) - len(values))
        piled = [np.flatnonzero(values == limit) for limit in self.piles]
        if len(self.edges):
            _spread_between(values, self.edges, _VARIATES[start:])
        for which, limit, tail in zip(piled, self.piles, self.tails, strict=True):
            values[which] = limit + tail * self.scale * _HALF_NORMAL[start + which]


def midpoints(levels: Floats) -> Floats:
    """Between sorted values, and as far beyond the first and the last."""
    padded = np.pad(levels, 1, "reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2


@compiled
def _spread_between(values: Floats, edges: Floats, variates: Floats) -> None:
    for i in range(len(values)):
        above = np.searchsorted(edges, values[i])
        if 0 < above < len(edges):
            values[i] = edges[above - 1] + variates[i] * (edges[above] - edges[above - 1])


def _tail(inward: Floats, step: float) -> float:
    """A detector's limit hides where rows would have been. In a tail as dense as those inside, they are no group."""
    reach = max(0.2, 2.5 * step)
    crowding = (inward == 0).sum() * reach / max(1, ((inward > 0) & (inward < reach)).sum())
    return min(WIDEST_TAIL, crowding * np.sqrt(2 / np.pi))


def dependence(standardized: Floats, resolution: Floats) -> tuple[Flags, Floats]:
    """The columns that earlier ones do not determine, and the (p, r) matrix that rebuilds all from them.

    `resolution` is each column's floating-point rounding, in standard deviations.
    """
    n, p = standardized.shape
    rows = np.column_stack([np.ones(n), standardized])
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)  # or one wild row would line the columns up
    small = triangle(rows)
    basis, free = small[:, :1] / np.linalg.norm(small[:, 0]), np.zeros(p, bool)
    for j, column in enumerate(small.T[1:]):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        limit = max(DEPENDENCE_LIMIT, 2 * resolution[: j + 1].max()) * np.linalg.norm(column)
        if np.linalg.norm(rest) > limit or (standardized[:, j].any() and not free.any()):
            basis, free[j] = np.column_stack([basis, rest / np.linalg.norm(rest)]), True
    rebuild = np.eye(p)[:, free]
    if not free.all():
        rebuild[~free] = np.linalg.lstsq(small[:, np.r_[True, free]], small[:, 1:][:, ~free])[0][1:].T
    return free, rebuild
