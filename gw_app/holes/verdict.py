"""Is it a hole, a gap or nothing? Every choice is made on the searched rows, and tested on the others."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import gammainc, xlogy

from gw_app.common.arrays import Floats
from gw_app.holes.search import Lead

NORMAL_Z = 2.5  # the middle is emptier than normal rows would leave it
ENCLOSED_Z = 2.7  # no log-concave density looks like this in the directions after the widest
GAP_Z = 4.5  # nor along the widest
CORE_TAIL = 0.01  # the nearest rows keep further from the center than level rows would
GAP_FLANK_Z, HOLE_FLANK_Z = 3.0, -0.5  # rows are denser on both sides: a skewed cloud's tail is not log-concave either
FAINTEST = 1e-7  # rows with less weight change no test, and in clustered data they are most
TIGHTENINGS = (0, 0.5, 1, 2, 4)  # 1/β: extra weighting by the local Gaussian
CORE_ROWS = np.array([10, 20, 40, 80])
CORE_RADII = np.linspace(0.3, 1, 8)  # in the rows' typical distance from the center
SHELL_VOLUME = 5.0  # of ball and shell together, in the ball's, in 3 to 6 dimensions
FLANKS = np.linspace(-2.4, 2.4, 17)  # in the local standard deviation along the widest axis


@dataclass(frozen=True)
class Local:
    """The rows' weighted mean and covariance in a lead's window: Smith's μ_l and Σ_l."""

    mean: Floats
    sphere: Floats  # y = (z - mean) @ sphere, widest axis first
    theta: Floats

    @classmethod
    def of(cls, z: Floats, weights: Floats) -> Local:
        mean = weights @ z / weights.sum()
        theta, axes = np.linalg.eigh(((z - mean).T * weights) @ (z - mean) / weights.sum())
        theta = np.maximum(theta[::-1], 1e-12)
        return cls(mean, axes[:, ::-1] / np.sqrt(theta), theta)

    def sphered(self, z: Floats) -> Floats:
        return (z - self.mean) @ self.sphere


@dataclass(frozen=True)
class Verdict:
    kind: Literal["hole", "gap"]
    dimension: int
    strength: float  # the test's z


def window_weights(z: Floats) -> Floats:
    return np.exp(-np.minimum(np.einsum("ij,ij->i", z, z) / 2, 200))


def emptier_than_normal(z: Floats, alpha: float) -> float:
    """By how many standard errors p̄ lies below its value for normal rows."""
    w = window_weights(z)
    w /= w.sum()
    y = Local.of(z, w).sphered(z)
    h = np.exp(-np.minimum(np.square(y).sum(1) / (2 * alpha), 200))
    psi = h + y @ (w * h @ y) / alpha + (y @ ((y.T * w * h) @ y) * y).sum(1) / (2 * alpha)
    return float(((alpha / (1 + alpha)) ** (z.shape[1] / 2) - w @ h) / (np.linalg.norm(w * (psi - w @ psi)) + 1e-100))


def _overspread(a: Floats, weights: Floats) -> Floats:
    """z for the first 1, 2, ... columns of `a` being wider than the window, which Brascamp and Lieb rule out."""
    excess = np.tri(a.shape[1]) @ (np.square(a.T - (weights @ a / weights.sum())[:, None]) - 1)
    return excess @ weights / np.sqrt(excess**2 @ weights**2 + 2 * (weights @ weights / weights.sum()) ** 2 + 1e-200)


def _core_tails(y: Floats, counts: Floats) -> Floats:
    logs = np.log(np.sort(np.square(y).sum(1))[: int(counts.max()) + 1] + 1e-200) / 2
    n = np.minimum(counts, len(logs) - 1).astype(int)
    return gammainc(n, y.shape[1] * (n * logs[n] - np.cumsum(logs)[n - 1]))


def _flank_contrasts(y: Floats, theta: Floats) -> Floats:
    """z for [i, j]: more rows near place i than near place j along the widest axis."""
    across = np.square(y[:, 1:]) @ np.maximum(theta[1:], 0.5)
    kernel = np.exp(-np.minimum(((y[:, :1] - FLANKS) / 0.35) ** 2 + across[:, None], 200) / 2)
    totals, products = kernel.sum(0), kernel.T @ kernel
    return (totals[:, None] - totals) / np.sqrt(np.diag(products)[:, None] + np.diag(products) - 2 * products + 1e-3)


def _flanked(y: Floats, tested: Floats, theta: Floats) -> float:
    """z for the lower of two flanks being denser than a low point between them."""
    contrasts, places = _flank_contrasts(y, theta), range(1, len(FLANKS) - 1)
    sides = [(int(contrasts[:at, at].argmax()), at, at + 1 + int(contrasts[at + 1 :, at].argmax())) for at in places]
    left, low, right = max(sides, key=lambda side: contrasts[[side[0], side[2]], side[1]].min())
    return float(_flank_contrasts(tested, theta)[[left, right], low].min())


def _walls(y: Floats, radius: float) -> tuple[float, float]:
    """z for a shell being denser than the ball inside it: all of it, and its sparser end."""
    k, radii = y.shape[1], np.linalg.norm(y, axis=1)
    outer = radius * SHELL_VOLUME ** (1 / np.clip(k, 3, 6))
    core, shell = np.count_nonzero(radii < radius), (radii >= radius) & (radii < outer)
    along, volume = y[shell, 0], (outer / radius) ** k - 1

    def contrast(rows: int, share: float) -> float:
        total, chance = max(rows + core, 1), share * volume / (1 + share * volume)
        deviance = 2 * (xlogy(rows, rows / (total * chance)) + xlogy(core, core / (total * (1 - chance))))
        return float(np.sign(rows - total * chance) * np.sqrt(max(deviance, 0)))

    ends = min(contrast(int((along * side > 0).sum()), 0.5) for side in (1, -1))
    return contrast(len(along), 1), ends


def enclosure(z: Floats, local: Local, tested: Floats) -> tuple[float, int, float]:
    """Chooses weights and axes on z. Returns `tested`'s z for being enclosed, in how many directions, and for a gap."""
    best_hole, best_gap = (-np.inf, -np.inf, 1), (-np.inf, -np.inf)
    for tightening in TIGHTENINGS:
        root = local.sphere * np.sqrt(local.theta + tightening)
        weights, tested_weights = (
            window_weights(rows) * window_weights(np.sqrt(tightening) * local.sphered(rows)) for rows in (z, tested)
        )
        spread = Local.of(z @ root, weights)
        axes = root @ (spread.sphere * np.sqrt(spread.theta))
        own, theirs = z @ axes, tested @ axes
        best_gap = max(best_gap, (_overspread(own[:, :1], weights)[0], _overspread(theirs[:, :1], tested_weights)[0]))
        if z.shape[1] > 1:
            scores = _overspread(own[:, 1:], weights)
            m = int(scores.argmax())
            best_hole = max(best_hole, (scores[m], _overspread(theirs[:, 1:], tested_weights)[m], m + 2))
    return best_hole[1], best_hole[2], best_gap[1]


def judge(lead: Lead, searched: Floats, unseen: Floats) -> Verdict | None:
    z, tested = lead.place(searched), lead.place(unseen)
    in_view = tested[window_weights(tested) > FAINTEST]
    if window_weights(in_view).sum() < z.shape[1] + 2 or emptier_than_normal(in_view, lead.alpha) < NORMAL_Z:
        return None
    local = Local.of(z, window_weights(z))
    enclosed, dimension, parted = enclosure(z[window_weights(z) > FAINTEST], local, in_view)
    y, tested_y = local.sphered(z), local.sphered(tested)

    radius = max(np.sqrt(y.shape[1]) * CORE_RADII, key=lambda radius: _walls(y, radius)[0])
    ends = _walls(tested_y, radius)[1]

    # With many rows, a hole that is not quite empty shows only in a larger core.
    counts = np.append(CORE_ROWS, [lead.share * len(searched) / 2] if ends > GAP_FLANK_Z else []).clip(10)
    count = counts[_core_tails(y, counts).argmin()] * len(unseen) / len(searched)
    hollow = _core_tails(tested_y, np.array([count]))[0] < CORE_TAIL and ends > HOLE_FLANK_Z
    if hollow and enclosed > ENCLOSED_Z:
        return Verdict("hole", dimension, enclosed)
    if parted > GAP_Z and (hollow or _flanked(y, tested_y, local.theta) > GAP_FLANK_Z):
        return Verdict("gap", 1, parted)
    return None
