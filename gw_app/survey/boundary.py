"""The test of a boundary: a row of Gaussian windows, from the middle of one group to the middle of another.

Any log-concave density gives a log-concave profile, since the windows weigh all rows and not only the two groups'.
"""

from dataclasses import dataclass, replace

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.estimator.kernels import decay
from gw_app.estimator.lanes import compiled

STEPS = np.linspace(0, 1, 13)  # where the windows stand
INNER = slice(3, -3)  # those that can be the boundary
WIDTH = 0.8  # of a window, in the two groups' standard deviations along the line
LEAST_DEPTH = 1.1  # among very many rows, a bend alone gives a shallower dip
PSEUDO_WEIGHT = 0.5  # in every window, so that an empty one has a log


@dataclass(frozen=True)
class Profile:
    """What each window holds."""

    heights: Floats
    products: Floats  # of two windows' weights, summed over the rows: the heights' covariance

    @classmethod
    def of(cls, places: Floats, penalties: Floats, width: float) -> Profile:
        """Of rows at these places along the line, each with the weight exp(-penalty) in each window."""
        weights = _window_weights(places, np.broadcast_to(penalties, (len(STEPS), len(places))).copy(), STEPS, width)
        pseudo = PSEUDO_WEIGHT**2 * np.eye(len(STEPS))
        return cls(weights.sum(1) + PSEUDO_WEIGHT, weights @ weights.T + pseudo)

    def _sags(self) -> Floats:
        logs = np.log(self.heights)
        return (1 - STEPS) * logs[0] + STEPS * logs[-1] - logs

    @property
    def slackest(self) -> int:
        return INNER.start + int(self._sags()[INNER].argmax())

    def sag(self, at: int) -> tuple[float, float]:
        """How far the log density lies below the chord between the ends, and its standard error.

        It is positive in a dip and on a shoulder, as Jaeckel's θ is above 1 there.
        """
        slopes = np.zeros(len(STEPS))
        slopes[[0, at, -1]] = 1 - STEPS[at], -1, STEPS[at]
        slopes /= self.heights
        return float(self._sags()[at]), float(np.sqrt(slopes @ self.products @ slopes))

    @property
    def deepest(self) -> tuple[int, int, int]:
        """The top on one side, the low point, and the top on the other."""
        before, after = np.maximum.accumulate(self.heights), np.maximum.accumulate(self.heights[::-1])[::-1]
        low = 1 + int((np.minimum(before[:-2], after[2:]) / self.heights[1:-1]).argmax())
        return int(self.heights[:low].argmax()), low, low + 1 + int(self.heights[low + 1 :].argmax())

    @property
    def depth(self) -> float:
        """How many times more the lower top holds than the low point; 1 where there is no dip."""
        first, low, second = self.deepest
        return max(1.0, float(self.heights[[first, second]].min() / self.heights[low]))

    def sag_z(self, at: int) -> float:
        """How surely a window holds less than the chord says. Unlike `sag`, this bears an empty window."""
        chord, contrast = self.heights[at] * np.exp(self._sags()[at]), np.zeros(len(STEPS))
        contrast[[0, at, -1]] = (1 - STEPS[at]) * chord / self.heights[0], -1, STEPS[at] * chord / self.heights[-1]
        return self._z(contrast)

    def _z(self, contrast: Floats) -> float:
        return float(contrast @ self.heights / np.sqrt(contrast @ self.products @ contrast))

    def dip_z(self, first: int, low: int, second: int) -> float:
        """How surely the low point holds less than both tops."""
        unit = np.eye(len(STEPS))
        return min(self._z(unit[top] - LEAST_DEPTH * unit[low]) for top in (first, second))


@compiled
def _window_weights(places: Floats, penalties: Floats, steps: Floats, width: float) -> Floats:
    weights = np.empty((len(steps), len(places)))
    for k in range(len(steps)):
        for i in range(len(places)):
            weights[k, i] = decay(penalties[k, i] + 0.5 * ((places[i] - steps[k]) / width) ** 2)
    return weights


@dataclass(frozen=True)
class Line:
    """Where the windows stand. They are narrow along Fisher's direction, and wide across it."""

    origin: Floats
    axes: Floats  # (p, p): from a row's offset to its place along the line, and then across it
    ends: tuple[float, float]
    width: float  # as a share of the length
    breadth: float  # the variance across the line
    gain: float  # makes the groups' own rows count as whole rows
    course: Floats  # (windows, p - 1) where across the line each stands

    @classmethod
    def between(cls, first: Floats, second: Floats, *, sharp: bool = False) -> Line:
        """`sharp` windows narrow as the rows allow, so that they blur a dip less, and keep to the rows round a bend."""
        n, p = len(first) + len(second), first.shape[1]
        means = first.mean(0), second.mean(0)
        offsets = np.vstack([first - means[0], second - means[1]])
        pooled, doubt = offsets.T @ offsets / n, 3 * p / (n + 3 * p)
        pooled = (1 - doubt) * pooled + (doubt * np.trace(pooled) / p + 1e-12) * np.eye(p)
        sphere = np.linalg.inv(np.linalg.cholesky(pooled)).T
        turn = np.linalg.qr(((means[1] - means[0]) @ sphere)[:, None], mode="complete")
        axes = sphere @ turn.Q * np.copysign(1, turn.R[0, 0])
        origin, sphered = (means[0] + means[1]) / 2, offsets @ axes
        along = np.split(sphered[:, 0], [len(first)])
        (start, narrow), (stop, wide) = (
            middle_and_spread(own + (mean - origin) @ axes[:, 0]) for own, mean in zip(along, means, strict=True)
        )
        length = max(stop - start, 1e-9)
        across = np.einsum("ij,ij->i", sphered[:, 1:], sphered[:, 1:])
        # As narrow as keeps most of the groups' rows, in any number of columns.
        breadth = 2 * (float(np.median(across)) + 1e-9) / np.sqrt(max(p - 1, 1))
        weights = np.exp(-across / (2 * breadth))
        width = WIDTH * 2 / (1 / narrow + 1 / wide) / length
        if sharp:
            width *= min(1, (50 / min(len(first), len(second))) ** 0.2)
        width = max(width, 0.75 * STEPS[1])
        gain = float(weights.sum() / (weights @ weights))
        line = cls(origin, axes, (start, start + length), width, breadth, gain, np.zeros((len(STEPS), p - 1)))
        if not sharp:
            return line
        own = np.vstack([first, second])
        held = _window_weights(line.places(own), np.zeros((len(STEPS), n)), STEPS, width)
        return replace(line, course=held @ ((own - origin) @ axes[:, 1:]) / (held.sum(1, keepdims=True) + p))

    def places(self, points: Floats) -> Floats:
        """0 at the middle of the first group, and 1 at that of the second."""
        return ((points - self.origin) @ self.axes[:, 0] - self.ends[0]) / (self.ends[1] - self.ends[0])

    def profile(self, points: Floats) -> Profile:
        places = self.places(points)
        near = np.abs(places - 0.5) < 0.5 + 3 * self.width
        across = (points[near] - self.origin) @ self.axes[:, 1:]
        squared = np.einsum("ij,ij->i", across, across)
        if self.course.any():
            squared = squared - 2 * self.course @ across.T + np.square(self.course).sum(1, keepdims=True)
        return Profile.of(places[near], squared / (2 * self.breadth) - np.log(self.gain), self.width)


def middle_and_spread(values: Floats) -> tuple[float, float]:
    """The median, and a standard deviation from the quantiles."""
    low, middle, high = np.interp(
        np.array([0.16, 0.5, 0.84]) * len(values) - 0.5, np.arange(len(values)), np.sort(values)
    )
    return float(middle), float(high - low) / 2 + 1e-9
