"""The same window on two sets of rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.wording import figure, listed, percent
from gw_app.estimator.naming import rows_needed
from gw_app.estimator.reading import Reading

CLEAR_Z = 3.0


class Estimates(NamedTuple):
    """One per column."""

    values: Floats
    se: Floats


@dataclass(frozen=True)
class Share:
    """A share of all rows, with its standard error."""

    value: float
    se: float

    @classmethod
    def of_window(cls, reading: Reading) -> Share:
        n = reading.fit.sums.n_rows
        return cls(reading.weight_sum / n, reading.weight_sum / n * float(np.sqrt(max(0, 1 / reading.n_eff - 1 / n))))

    @classmethod
    def of_members(cls, probabilities: Floats) -> Share:
        """With no members at all, the error is still that of one row."""
        return cls(
            float(probabilities.mean()),
            max(float(probabilities.std() / np.sqrt(len(probabilities))), 1 / len(probabilities)),
        )

    def __str__(self) -> str:
        resolution = max(50 * self.se, 1e-8)
        return (
            f"{figure(100 * self.value, resolution)}% ± {figure(100 * self.se, resolution)}%"
            if self.se
            else percent(self.value)
        )


@dataclass(frozen=True, repr=False)
class Comparison:
    """The second set of rows against the first, as `Explorer.compare` gives it.

    Attributes
    ----------
    masses, difference : Share
        Each side's share of its rows, and the first less the second, each with `value` and `se`.
    shift, stretch : Estimates or None
        Per column, with `values` and `se`. None where either side holds too few rows.
    summary : str

    Examples
    --------
    >>> import numpy as np, gw_app as gw
    >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
    >>> "no clear difference" in ex.compare(gw.Window([0, 0], 1), ex).summary
    True
    """

    readings: tuple[Reading, Reading]
    masses: tuple[Share, Share]  # of a feature's members, or else of the weight in the window
    shift: Estimates | None = None  # of the windowed mean
    stretch: Estimates | None = None  # the ratio of the windowed standard deviations; NaN where a side is constant

    @classmethod
    def of(cls, first: Reading, second: Reading, masses: tuple[Share, Share] | None) -> Comparison:
        masses = masses or (Share.of_window(first), Share.of_window(second))
        if any(reading.kind == "empty" or reading.n_eff < rows_needed(1) for reading in (first, second)):
            return cls((first, second), masses)
        (mean_a, spread_a), (mean_b, spread_b) = first.shape.column_errors(), second.shape.column_errors()
        stretch = np.sqrt(second.fit.sums.variances / first.fit.sums.variances)
        shift = Estimates(second.mean - first.mean, np.hypot(mean_a, mean_b))
        return cls((first, second), masses, shift, Estimates(stretch, stretch * np.hypot(spread_a, spread_b)))

    @property
    def difference(self) -> Share:
        return Share(self.masses[0].value - self.masses[1].value, float(np.hypot(self.masses[0].se, self.masses[1].se)))

    @property
    def summary(self) -> str:
        clear = abs(self.difference.value) > CLEAR_Z * self.difference.se
        text = f"{self.masses[0]} against {self.masses[1]}: a difference of {self.difference}" + (
            "." if clear else ", which could be chance."
        )
        if self.shift is None or self.stretch is None:
            return f"{text} One side has too few rows here to compare place and shape."
        rounding = 1e-12 * np.abs(self.readings[0].mean)  # two constant sides have no other error
        for what, differs in (
            ("place", np.abs(self.shift.values) > CLEAR_Z * self.shift.se + rounding),
            ("spread", np.abs(self.stretch.values - 1) > CLEAR_Z * self.stretch.se),
        ):
            names = [name for name, flag in zip(self.readings[0].columns, differs, strict=True) if flag]
            text += f" The {what} differs in {listed(names)}." if names else f" The {what} shows no clear difference."
        return text

    def __repr__(self) -> str:
        return f"<Comparison: {self.summary}>"
