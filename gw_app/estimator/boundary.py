"""The test of a boundary: a row of Gaussian windows, from the middle of one group to the middle of another.

Any log-concave density gives a log-concave profile, since the windows weigh all rows and not only the two groups'.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.estimator.kernels import decay
from gw_app.estimator.lanes import compiled

STEPS = np.linspace(0, 1, 13)  # where the windows stand
WIDTH = 0.8  # of a window, in the two groups' standard deviations along the line
LEAST_DEPTH = 1.1  # among very many rows, any slight unevenness would count as a dip
PSEUDO_WEIGHT = 0.5  # in every window, so that an empty one has a log
CONFIRMING_Z = 2.0  # against both tops at once, which a level bar passes far less often than once in 40


@dataclass(frozen=True)
class Profile:
    """What each window holds."""

    heights: Floats
    products: Floats  # of two windows' weights, summed over the rows: the heights' covariance

    @classmethod
    def of(cls, places: Floats, width: float, penalties: Floats | float = 0.0) -> Profile:
        """Of rows at these places along the line, each with the weight exp(-penalty)."""
        weights = _window_weights(places, penalties + np.zeros(len(places)), STEPS, max(width, 0.75 * STEPS[1]))
        return cls(weights.sum(1) + PSEUDO_WEIGHT, weights @ weights.T + PSEUDO_WEIGHT**2 * np.eye(len(STEPS)))

    def _sags(self) -> Floats:
        logs = np.log(self.heights)
        return (1 - STEPS) * logs[0] + STEPS * logs[-1] - logs

    @property
    def slackest(self) -> int:
        """The window, in the middle half of the line, that lies furthest below the chord."""
        return int(np.where(np.abs(STEPS - 0.5) < 0.3, self._sags(), -np.inf).argmax())

    def _slopes(self, at: int) -> Floats:
        slopes = np.zeros(len(STEPS))
        slopes[[0, at, -1]] = 1 - STEPS[at], -1, STEPS[at]
        return slopes / self.heights

    def sag(self, at: int) -> tuple[float, float]:
        """How far the log density lies below the chord between the ends, and its standard error.

        It is positive in a dip and on a shoulder, as Jaeckel's θ is above 1 there.
        """
        return float(self._sags()[at]), float(np.sqrt(self._slopes(at) @ self.products @ self._slopes(at)))

    def sag_z(self, at: int) -> float:
        """How surely a window holds less than the chord says. Unlike `sag`, this bears an empty window."""
        contrast = self._slopes(at)
        contrast[at] /= np.exp(self._sags()[at])
        return self._z(contrast)

    @cached_property
    def deepest(self) -> tuple[int, int, int]:
        """The top on one side, the low point, and the top on the other."""
        before, after = np.maximum.accumulate(self.heights), np.maximum.accumulate(self.heights[::-1])[::-1]
        low = 1 + int((np.minimum(before[:-2], after[2:]) / self.heights[1:-1]).argmax())
        return int(self.heights[:low].argmax()), low, low + 1 + int(self.heights[low + 1 :].argmax())

    @property
    def bottom(self) -> float:
        """The low point's place along the line. The windows nearly as low have a say, since chance picks among them."""
        first, low, second = self.deepest
        between = slice(first + 1, second)
        return float(np.average(STEPS[between], weights=(self.heights[low] / self.heights[between]) ** 4))

    @property
    def depth(self) -> float:
        """How many times more the lower top holds than the low point; 1 where there is no dip."""
        first, low, second = self.deepest
        return max(1.0, float(self.heights[[first, second]].min() / self.heights[low]))

    def dip_z(self, first: int, low: int, second: int) -> float:
        """How surely the low point holds less than both tops."""
        unit = np.eye(len(STEPS))
        return min(self._z(unit[top] - LEAST_DEPTH * unit[low]) for top in (first, second))

    def _z(self, contrast: Floats) -> float:
        return float(contrast @ self.heights / np.sqrt(contrast @ self.products @ contrast))


@compiled
def _window_weights(places: Floats, penalties: Floats, steps: Floats, width: float) -> Floats:
    weights = np.empty((len(steps), len(places)))
    for k in range(len(steps)):
        for i in range(len(places)):
            weights[k, i] = decay(penalties[i] + 0.5 * ((places[i] - steps[k]) / width) ** 2)
    return weights


@dataclass(frozen=True)
class Line:
    """Where the windows stand. They are narrow along Fisher's direction, and wide across it."""

    axes: Floats  # (p, p): from a row to its place along the line, 0 to 1, and then across it...
    shift: Floats  # ...less this
    width: float
    separation: float  # of the two middles, over the sum of the groups' spreads
    bend: Floats | None  # (3, p - 1): where across the line the rows lie, as a parabola in the place
    lengths: Floats  # of the path that each window covers, since a bent one crowds its rows toward the ends
    breadth: float  # the variance across the line
    gain: float  # makes the groups' own rows count as whole rows

    @classmethod
    def between(cls, first: Floats, second: Floats, *, bent: bool = True) -> Line:
        means, (n, p) = (first.mean(0), second.mean(0)), (len(first) + len(second), first.shape[1])
        offsets = np.vstack([first - means[0], second - means[1]])
        pooled, doubt = offsets.T @ offsets / n, 3 * p / (n + 3 * p)
        pooled = (1 - doubt) * pooled + (doubt * np.trace(pooled) / p + 1e-12) * np.eye(p)
        sphere = np.linalg.inv(np.linalg.cholesky(pooled)).T
        turn = np.linalg.qr(((means[1] - means[0]) @ sphere)[:, None], mode="complete")
        axes = sphere @ turn.Q * np.copysign(1, turn.R[0, 0])
        along, across = np.split(offsets @ axes, [1], axis=1)
        along[len(first) :] += abs(turn.R[0, 0])
        (start, narrow), (stop, wide) = map(middle_and_spread, np.split(along[:, 0], [len(first)]))
        length, shift, bend, lengths = max(stop - start, 1e-9), means[0] @ axes, None, np.ones(len(STEPS))
        axes[:, 0], shift[0] = axes[:, 0] / length, (shift[0] + start) / length
        if bent:
            powers, back = _powers((along[:, 0] - start) / length), np.linalg.inv(axes)
            across -= powers @ (bend := _parabola(powers, across))
            lengths = np.linalg.norm(back[0] + (bend[1] + np.outer(2 * STEPS - 1, bend[2])) @ back[1:], axis=1)
        squared = np.einsum("ij,ij->i", across, across)
        breadth = 2 * (float(np.median(squared)) + 1e-9) / np.sqrt(max(p - 1, 1))  # keeps most rows, whatever p
        weights, width = np.exp(-squared / (2 * breadth)), WIDTH * 2 / (1 / narrow + 1 / wide) / length
        gain, separation = weights.sum() / (weights @ weights), length / (narrow + wide)
        return cls(axes, shift, width, separation, bend, lengths / lengths.min(), breadth, gain)

    def sharpened(self, rows: int) -> Line:
        """With windows as narrow as this many rows on a side allow, so that they blur a dip less."""
        return replace(self, width=self.width * min(1, (50 / rows) ** 0.2))

    def places(self, points: Floats) -> Floats:
        """0 at the middle of the first group, and 1 at that of the second."""
        return points @ self.axes[:, 0] - self.shift[0]

    def profile(self, points: Floats) -> Profile:
        turned = points @ self.axes
        turned -= self.shift
        places, across = turned[:, 0], turned[:, 1:]
        if self.bend is not None:
            across -= _powers(places) @ self.bend
        penalties = np.einsum("ij,ij->i", across, across) / (2 * self.breadth) - np.log(self.gain)
        near = np.flatnonzero((np.abs(places - 0.5) < 0.75 + 3 * self.width) & (penalties < 7))
        found = Profile.of(places[near], self.width, penalties[near])
        return Profile(found.heights / self.lengths, found.products / np.outer(self.lengths, self.lengths))


def _powers(places: Floats) -> Floats:
    offsets = np.clip(places - 0.5, -1, 1)
    return np.array([np.ones(len(places)), offsets, offsets**2]).T


def _parabola(powers: Floats, across: Floats) -> Floats:
    """The coefficients of a pure bend, shrunk by as much as noise could explain."""
    terms = np.append(-np.linalg.lstsq(powers[:, :2], powers[:, 2])[0], 1)
    shape = powers @ terms
    shape /= shape @ shape + 1e-12
    bend, noise = shape @ across, shape**2 @ np.einsum("ij,ij->i", across, across)
    return np.outer(terms, bend * max(0, 1 - 2 * noise / (bend @ bend + 1e-12)))


def middle_and_spread(values: Floats) -> tuple[float, float]:
    """The median, and a standard deviation from the quantiles."""
    places = np.array([0.16, 0.5, 0.84]) * len(values) - 0.5
    low, middle, high = np.interp(places, np.arange(len(values)), np.sort(values))
    return float(middle), float(high - low) / 2 + 1e-9


def dip_test(first: Floats, second: Floats, seen: Floats, unseen: Floats) -> tuple[float, Line, Profile]:
    """The z of the dip between two groups of the `seen` rows, on the `unseen` ones, in the windows that show it best.

    With those windows, and their profile of the seen rows.
    """
    line = Line.between(first, second).sharpened(min(len(first), len(second)))
    profile = line.profile(seen)
    if (clear := profile.dip_z(*profile.deepest)) < 2 * CONFIRMING_Z:
        wide = replace(line, width=2 * line.width, breadth=2.5 * line.breadth)  # these hold more of a few rows
        if (other := wide.profile(seen)).dip_z(*other.deepest) > clear:
            line, profile = wide, other
    return line.profile(unseen).dip_z(*profile.deepest), line, profile


def combined(scores: list[float]) -> float:
    """Each half is tested on the other's rows, so the scores add up as independent ones do. NaN stands for none."""
    known = [z for z in scores if not np.isnan(z)]
    return float(np.sum(known) / np.sqrt(len(known))) if known else np.nan
