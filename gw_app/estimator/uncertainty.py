"""Standard errors from each row's influence on an estimate, and a check of the fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from gw_app.arrays import Flags, Floats
from gw_app.estimator.fit import LocalFit

SKEW_MARGIN, KURTOSIS_MARGIN = 0.1, 0.3  # smaller misfits do not matter, however certain
FIT_CHECK_LEVEL = 0.05


@dataclass(frozen=True)
class Misfit:
    """The clearest way in which the rows depart from the model."""

    how: str  # "lopsided", "bent", "flat-topped" or "heavy-tailed"
    axis: int


class Influence:
    """A window's sampled rows, sphered. They are all of its rows unless it holds thousands."""

    def __init__(self, fit: LocalFit, points: Floats) -> None:
        sums = fit.sums
        offsets = points - sums.mean
        log_weights = -np.square((offsets + sums.shift) @ sums.window.root.T).sum(1) / 2
        counted = np.maximum(log_weights, sums.sample.log_threshold)
        top = counted.max(initial=-np.inf)
        total = np.exp(counted - top).sum()
        self.fit, self.points = fit, points
        self.y = offsets @ fit.coordinates
        self.weights = np.exp(counted - top) / total  # for means over the sample
        self._squares = self.weights * np.exp(log_weights - top) / total  # for Σπ²(...) over all rows

    @cached_property
    def _y2(self) -> Floats:
        return self.y**2

    def _error(self, influence: Floats) -> Floats:
        return np.sqrt(self._squares @ influence**2)

    def mean_and_error(self, values: Floats) -> tuple[Floats, Floats]:
        """The weighted mean of each column of `values` over the sample, and its standard error."""
        mean = self.weights @ values
        return mean, np.sqrt(self.weights**2 @ (values - mean) ** 2)

    @cached_property
    def log_theta_se(self) -> Floats:
        return self._error(self._y2 - 1)

    def column_errors(self) -> tuple[Floats, Floats]:
        """Per column: the standard errors of the windowed mean, and of the log of its standard deviation."""
        offsets = self.points - self.fit.sums.mean
        return self._error(offsets), self._error((offsets**2 / np.diag(self.fit.sums.covariance) - 1) / 2)

    def gradient_se(self) -> Floats:
        center = self.fit.center
        return self._error((self.y * (1 + self.y @ center)[:, None] - center) @ self.fit.coordinates.T)

    def location_se(self, curved: Flags) -> Floats:
        """Per column, for `fit.stationary(curved)`. A crest's point also moves as its axes turn."""
        theta = self.fit.theta
        gain = np.where(curved, 1 / np.where(curved, 1 - theta, 1), 0)
        across = curved[:, None] != curved
        gaps = np.where(across, theta[:, None] - theta, 1)
        coupling = np.where(across, (gain[:, None] - gain) / gaps, np.outer(gain, gain)) * -theta * self.fit.center
        return self._error((self.y * (gain + self.y @ coupling.T) - np.diag(coupling)) @ self.fit.directions.T)

    def _log_density_influence(self, at: Floats) -> Floats:
        along = self.y @ at
        return 1 - (self._y2.sum(1) - len(at)) / 2 + along + (along**2 - at @ at) / 2

    def _share_error(self, influence: Floats) -> float:
        """For the log of a share of all rows, whose number is fixed."""
        return float(np.sqrt(np.maximum(0, self._error(influence) ** 2 - 1 / self.fit.sums.n_rows)))

    def log_density_se(self, at: Floats) -> float:
        return self._share_error(self._log_density_influence(at))

    def log_mass_se(self) -> float:
        theta = self.fit.theta
        at_top = self._log_density_influence(self.fit.stationary(theta < 1))
        return self._share_error(at_top + (self._y2 - 1) @ (0.5 / (1 - theta)))

    def misfit(self) -> Misfit | None:
        """Third and fourth Hermite moments that are too large, allowing for how many are looked at."""
        y, y2, r = self.y, self._y2, self.y.shape[1]
        z = -ndtri(FIT_CHECK_LEVEL / 2 / (r * r + r))
        weighted, spread = y * self.weights[:, None], y2 - 1
        bend, bend_se = weighted.T @ spread, np.sqrt((weighted**2).T @ spread**2)
        skew, skew_se = self.mean_and_error(y * (y2 - 3))
        np.fill_diagonal(bend, skew)
        np.fill_diagonal(bend_se, skew_se)
        kurtosis, kurtosis_se = self.mean_and_error(y2 * (y2 - 6) + 3)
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
