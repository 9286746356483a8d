"""Standard errors from each row's influence on an estimate, and a check of the fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from gw_app.common.arrays import Flags, Floats
from gw_app.estimator.fit import LocalFit
from gw_app.estimator.lanes import compiled

SKEW_MARGIN, KURTOSIS_MARGIN = 0.1, 0.3  # smaller misfits do not matter, however certain
FIT_CHECK_LEVEL = 0.05


@dataclass(frozen=True)
class Misfit:
    """The clearest way in which the rows depart from the model."""

    how: str  # "lopsided", "bent", "flat-topped" or "heavy-tailed"
    axis: int


@compiled
def _product_moments(first: Floats, second: Floats, less: Floats, weights: Floats) -> Floats:
    out = np.empty((2, len(less)))
    for j in range(len(less)):
        mean = variance = 0.0
        for i in range(len(weights)):
            mean += weights[i] * first[j, i] * (second[j, i] - less[j])
        for i in range(len(weights)):
            variance += (weights[i] * (first[j, i] * (second[j, i] - less[j]) - mean)) ** 2
        out[0, j], out[1, j] = mean, np.sqrt(variance)
    return out


@compiled
def _skews(y: Floats, looks: Floats, weights: Floats, reach: float) -> Floats:
    out, along, squared, three = (
        np.empty((4, len(looks))),
        np.empty((1, len(weights))),
        np.empty((1, len(weights))),
        np.full(1, 3.0),
    )
    for k in range(len(looks)):
        for i in range(len(weights)):
            along[0, i] = 0.0
        for j in range(len(y)):
            for i in range(len(weights) if looks[k, j] else 0):
                along[0, i] += looks[k, j] * y[j, i]
        for i in range(len(weights)):
            squared[0, i] = along[0, i] ** 2
        moments, beyond = _product_moments(along, squared, three, weights), 0.0
        side = 1.0 if moments[0, 0] > 0 else -1.0
        for i in range(len(weights)):
            beyond += weights[i] * (side * along[0, i] < -reach)
        out[0, k], out[1, k], out[2, k] = moments[0, 0], moments[1, 0], beyond
        out[3, k] = _product_moments(squared, squared, 2 * three, weights)[0, 0] + 3
    return out


class Influence:
    """A window's sampled rows, sphered. They are all of its rows unless it holds thousands."""

    def __init__(self, fit: LocalFit) -> None:
        sums = fit.sums
        self.fit, self.points = fit, sums.sample.points
        # Arrays of rows are kept by column: NumPy is several times slower along a short last axis.
        self._offsets = self.points.T - sums.mean[:, None]
        away = sums.window.root @ self._offsets + (sums.window.root @ sums.shift)[:, None]
        log_weights = -np.einsum("ij,ij->j", away, away) / 2
        counted = np.maximum(log_weights, sums.sample.log_threshold)
        top = counted.max(initial=-np.inf)
        self.weights = np.exp(counted - top)  # for means over the sample
        total = self.weights.sum()
        self.weights /= total
        self._squares = self.weights * np.exp(log_weights - top) / total  # for Σπ²(...) over all rows

    @cached_property
    def y(self) -> Floats:
        return (self.fit.coordinates.T @ self._offsets).T

    @cached_property
    def y2(self) -> Floats:
        return self.y * self.y

    def _error(self, influence: Floats) -> Floats:
        return np.sqrt(self._squares @ influence**2)

    def mean_and_error(self, first: Floats, second: Floats, less: Floats | float) -> tuple[Floats, Floats]:
        """The weighted mean of each column of first × (second - less) over the sample, and its standard error."""
        by_column = np.ascontiguousarray(first.T), np.ascontiguousarray(second.T)
        mean, error = _product_moments(*by_column, np.full(first.shape[1], less, float), self.weights)
        return mean, error

    def skews(self, looks: Floats, reach: float) -> Floats:
        """Along each unit vector in y: the skew, its error, the share past `reach` on the steep side, and kurtosis."""
        return _skews(self.y.T, np.ascontiguousarray(looks), self.weights, reach)

    @cached_property
    def skew(self) -> tuple[Floats, Floats]:
        """The third Hermite moment along each axis, and its standard error."""
        return self.mean_and_error(self.y, self.y2, 3)

    @cached_property
    def kurtosis(self) -> tuple[Floats, Floats]:
        mean, error = self.mean_and_error(self.y2, self.y2, 6)
        return mean + 3, error

    @cached_property
    def _spread2(self) -> Floats:
        return np.square(self.y2 - 1)

    @cached_property
    def log_theta_se(self) -> Floats:
        return np.sqrt(self._squares @ self._spread2)

    def column_errors(self) -> tuple[Floats, Floats]:
        """Per column: the standard errors of the windowed mean, and of the log of its standard deviation."""
        offsets = self.points - self.fit.sums.mean
        return self._error(offsets), self._error((offsets**2 / self.fit.sums.variances - 1) / 2)

    def gradient_se(self) -> Floats:
        center = self.fit.center
        return self._error((self.fit.coordinates @ (self.y.T * (1 + self.y @ center) - center[:, None])).T)

    def location_se(self, curved: Flags) -> Floats:
        """Per column, for `fit.stationary(curved)`. A crest's point also moves as its axes turn."""
        theta = self.fit.theta
        gain = np.where(curved, 1 / np.where(curved, 1 - theta, 1), 0)
        across = curved[:, None] != curved
        gaps = np.where(across, theta[:, None] - theta, 1)
        coupling = np.where(across, (gain[:, None] - gain) / gaps, np.outer(gain, gain)) * -theta * self.fit.center
        moves = self.y * (gain + (coupling @ self.y.T).T) - np.diag(coupling)
        return self._error((self.fit.directions @ moves.T).T)

    def _log_density_influence(self, at: Floats) -> Floats:
        along = self.y @ at
        return 1 - (self.y2.sum(1) - len(at)) / 2 + along + (along**2 - at @ at) / 2

    def _share_error(self, influence: Floats) -> float:
        """For the log of a share of all rows, whose number is fixed."""
        return float(np.sqrt(np.maximum(0, self._error(influence) ** 2 - 1 / self.fit.sums.n_rows)))

    def log_density_se(self, at: Floats) -> float:
        return self._share_error(self._log_density_influence(at))

    def log_mass_se(self) -> float:
        theta = self.fit.theta
        at_top = self._log_density_influence(self.fit.stationary(theta < 1))
        return self._share_error(at_top + (self.y2 - 1) @ (0.5 / (1 - theta)))

    def misfit(self) -> Misfit | None:
        """Third and fourth Hermite moments that are too large, allowing for how many are looked at."""
        r = self.y.shape[1]
        z = -ndtri(FIT_CHECK_LEVEL / 2 / (r * r + r))
        weighted = self.y.T * self.weights
        bend, bend_se = weighted @ self.y2 - weighted.sum(1, keepdims=True), np.sqrt(weighted**2 @ self._spread2)
        (skew, skew_se), (kurtosis, kurtosis_se) = self.skew, self.kurtosis
        np.fill_diagonal(bend, skew)
        np.fill_diagonal(bend_se, skew_se)
        third = (np.abs(bend) - z * bend_se) / SKEW_MARGIN
        fourth = (np.abs(kurtosis) - z * kurtosis_se) / KURTOSIS_MARGIN
        if max(third.max(), fourth.max()) <= 1:
            return None
        if fourth.max() > third.max():
            axis = int(fourth.argmax())
            return Misfit("flat-topped" if kurtosis[axis] < 0 else "heavy-tailed", axis)
        moved, along = divmod(int(third.argmax()), r)
        return Misfit("lopsided" if moved == along else "bent", along)

    def profile(self, axis: int, bins: int = 21, reach: float = 2.8) -> tuple[Floats, Floats, Floats]:
        """Along one axis, with the window's own fall-off removed: y, the rows' density and the fit's."""
        theta, center = self.fit.theta[axis], self.fit.center[axis]
        seen, edges = np.histogram(self.y[:, axis], bins, (-reach, reach), weights=self.weights)
        y = (edges[1:] + edges[:-1]) / 2
        log_gain = theta * (y - center) ** 2 / 2
        gain = np.exp(log_gain - log_gain.max())
        return y, gain * seen / (edges[1] - edges[0]), gain * np.exp(-(y**2) / 2) / np.sqrt(2 * np.pi)
