"""Joins a mixture's bells into a tree, by the highest passes between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy
from scipy.special import expit

from gw_app.common.arrays import Floats
from gw_app.mixture.model import Mixture, log_sum

TIGHT = np.log(0.3)  # a bell this much narrower than another sits on it rather than beside it
_BLENDS = expit(np.sinh(np.linspace(-3.7, 3.7, 41)))[:, None]  # dense in the middle, and reaching bells of any width


@dataclass(frozen=True, eq=False)
class Group:
    bells: tuple[int, ...]
    mass: float
    top_bell: int
    log_top: float
    sides: tuple[Group, ...] = ()  # the two groups that it joins
    log_pass: float = np.inf  # the density where they join
    pass_point: Floats | None = None
    link: tuple[int, ...] = ()  # the two bells between which the pass lies

    def walk(self) -> Iterator[Group]:
        yield self
        for side in self.sides:
            yield from side.walk()


def join_bells(mixture: Mixture) -> Group:
    bells = mixture.bells
    at_centers = mixture.log_parts(bells.centers)
    at_centers[:-1][bells.log_sizes[:, None] - bells.log_sizes < TIGHT] = -np.inf
    tops = log_sum(at_centers)
    groups = [Group((k,), float(bells.weights[k]), k, float(tops[k])) for k in range(len(bells))]
    pairs = list(combinations(range(len(bells)), 2))
    if not pairs:
        return groups[0]
    lines = np.array([_ridgeline(bells.centers[[j, k]], bells.shapes[[j, k]]) for j, k in pairs])
    heights = mixture.log_density(lines.reshape(-1, lines.shape[-1])).reshape(len(pairs), -1)
    passes = np.minimum(heights.min(1), tops[pairs].min(1))
    for n in np.argsort(-passes):
        first, second = (groups[k] for k in pairs[n])
        if first is not second:
            higher = max(first, second, key=lambda group: group.log_top)
            joined = Group(
                first.bells + second.bells,
                first.mass + second.mass,
                higher.top_bell,
                higher.log_top,
                (first, second),
                float(passes[n]),
                lines[n, heights[n].argmin()],
                pairs[n],
            )
            for k in joined.bells:
                groups[k] = joined
    return groups[0]


def _ridgeline(centers: Floats, shapes: Floats) -> Floats:
    """The curve on which two bells' tops and the pass between them lie (Ray and Lindsay)."""
    ratios, axes = scipy.linalg.eigh(shapes[0], shapes[1], check_finite=False)
    pull = _BLENDS * np.maximum(ratios, 1e-12)
    return centers[0] + (pull / (pull + 1 - _BLENDS) * ((centers[1] - centers[0]) @ axes)) @ (shapes[1] @ axes).T
