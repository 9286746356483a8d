"""Fine structure: where small windows disagree with a large window's fit."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.special import gammainc, gammaincc

from gw_app.common.errors import InputError
from gw_app.common.wording import counted, figure
from gw_app.estimator.naming import rows_needed
from gw_app.estimator.reading import Reading
from gw_app.estimator.rows import Rows
from gw_app.estimator.sizing import widened
from gw_app.estimator.window import Window

CENTERS = 150
SHARES = (0.3, 0.06, 0.012)  # of the window's rows, that a sub-window at its middle would hold
LEVEL = 0.05  # for all looks together
LEAST_RATIO = 1.5
MOST_SPOTS, MOST_AXES = 6, 5
OTHER_WIDTH = 3.0  # of a spot's window along the other axes, in the rows' standard deviations


@dataclass(frozen=True)
class Spot:
    window: Window
    ratio: float  # rows seen over rows that the large fit expects
    p_value: float  # allowing for the number of looks

    @property
    def summary(self) -> str:
        if self.ratio > 1:
            return f"{figure(self.ratio, self.ratio / 10)} times the rows that the fit expects"
        return f"{self.ratio:.0%} of the rows that the fit expects"


@dataclass(frozen=True)
class FineStructure:
    looks: int
    spots: tuple[Spot, ...]  # clearest first

    @property
    def summary(self) -> str:
        if not self.spots:
            return f"No fine structure: {self.looks} smaller windows all agree with this window's fit."
        places = counted(len(self.spots), "place")
        return f"Of {self.looks} smaller windows, those at {places} disagree with the fit by more than chance."


def fine_structure(reading: Reading, rows: Rows, rng: Generator) -> FineStructure:
    """In many columns no two rows are near each other, so only the axes that depart most from the fit are looked at."""
    seen, needed = reading.shape, rows_needed(len(reading.axes))
    if reading.kind == "empty" or reading.n_eff < 2 * needed:
        raise InputError("The window holds too few rows to look for fine structure. Widen it first.")
    # Copies of a row are one piece of evidence, and a lattice of rounded values is no structure.
    points, copies = np.unique(seen.points, axis=0, return_inverse=True)
    weights, values = np.bincount(copies, seen.weights), points.T.copy()
    for j, column in enumerate(rows.columns):
        column.loosen(values[j], j)
    drawn = rng.choice(len(weights), min(CENTERS, int(np.count_nonzero(weights))), replace=False, p=weights)
    surprise = np.abs(seen.kurtosis[0]) / (seen.kurtosis[1] + 1e-9) + np.abs(seen.skew[0])
    axes = np.sort(np.argsort(-surprise)[:MOST_AXES])
    y, r = seen.fit.sphered(values.T)[:, axes], len(axes)
    centers, others = y[drawn], np.delete(seen.fit.coordinates, axes, axis=1).T / OTHER_WIDTH
    squared = np.square(centers).sum(1)[:, None] + np.square(y).sum(1) - 2 * centers @ y.T
    looks, found = len(drawn) * len(SHARES), []
    for share in SHARES:
        variance = 1 / (share ** (-2 / r) - 1)
        kernel = np.exp(-np.minimum(squared / (2 * variance), 300))
        # Under the fit the windowed rows are a unit Gaussian, so the kernel's mean and mean square are known.
        mean, mean_square = (
            (v / (1 + v)) ** (r / 2) * np.exp(-np.minimum(np.square(centers).sum(1) / (2 + 2 * v), 100))
            for v in (variance, variance / 2)
        )
        unit = kernel @ weights**2 / (kernel @ weights) * mean_square / mean
        observed = np.maximum(kernel @ weights - weights[drawn], 0)  # a center's own row is no evidence
        # Weighted counts are treated as Poisson ones of the same mean and variance.
        unit = np.maximum(unit, np.where(observed > mean, np.sqrt(unit * weights[drawn]), 0))
        mean = np.maximum(mean, np.minimum(observed, weights[drawn]))  # far out, it is a vanishing part of a row
        count, expected = observed / unit, mean / unit
        tails = np.where(count > expected, gammainc(np.maximum(count, 1e-9), expected), gammaincc(count + 1, expected))
        for n in np.flatnonzero(
            (2 * looks * tails < LEVEL) & (np.abs(np.log(observed / mean + 1e-9)) > np.log(LEAST_RATIO))
        ):
            center = seen.fit.point(np.bincount(axes, centers[n], seen.y.shape[1]))
            window = Window.from_root(center, np.vstack([seen.fit.coordinates.T[axes] / np.sqrt(variance), others]))
            found.append(Spot(window, float(observed[n] / mean[n]), float(2 * looks * tails[n])))
    spots: list[Spot] = []
    for spot in sorted(found, key=lambda spot: (spot.p_value, -abs(np.log(spot.ratio + 1e-9)))):
        if all(
            min(spot.window.squared_distance(s.window.center), s.window.squared_distance(spot.window.center)) > 9
            for s in spots
        ):
            spots.append(spot)
    return FineStructure(
        looks, tuple(replace(s, window=widened(rows, s.window, 1.5 * needed)) for s in spots[:MOST_SPOTS])
    )
