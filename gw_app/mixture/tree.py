"""Joins a mixture's components into a tree, by the highest passes between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy
from scipy.special import expit

from gw_app.common.arrays import Floats
from gw_app.mixture.model import Mixture

TIGHT = np.log(0.3)  # a component this much narrower than another sits on it rather than beside it
_BLENDS = expit(np.sinh(np.linspace(-3.7, 3.7, 41)))[
    :, None
]  # dense in the middle, and reaching components of any width


@dataclass(frozen=True, eq=False)
class Group:
    components: tuple[int, ...]
    log_top: float
    sides: tuple[Group, ...] = ()  # the two groups that it joins
    log_pass: float = np.inf  # the density where they join

    def walk(self) -> Iterator[Group]:
        yield self
        for side in self.sides:
            yield from side.walk()


def join_components(mixture: Mixture) -> Group:
    components = mixture.components
    at_centers = mixture.log_parts(components.centers)
    at_centers[:-1][components.log_sizes[:, None] - components.log_sizes < TIGHT] = -np.inf
    tops = np.logaddexp.reduce(at_centers)
    groups = [Group((k,), float(tops[k])) for k in range(len(components))]
    pairs = list(combinations(range(len(components)), 2))
    if not pairs:
        return groups[0]
    lines = np.array([_ridgeline(components.centers[[j, k]], components.shapes[[j, k]]) for j, k in pairs])
    heights = mixture.log_density(lines.reshape(-1, lines.shape[-1])).reshape(len(pairs), -1)
    passes = np.minimum(heights.min(1), tops[pairs].min(1))
    for n in np.argsort(-passes):
        first, second = (groups[k] for k in pairs[n])
        if first is not second:
            log_top = max(first.log_top, second.log_top)
            joined = Group(first.components + second.components, log_top, (first, second), float(passes[n]))
            for k in joined.components:
                groups[k] = joined
    return groups[0]


def _ridgeline(centers: Floats, shapes: Floats) -> Floats:
    """The curve on which two components' tops and the pass between them lie (Ray and Lindsay)."""
    ratios, axes = scipy.linalg.eigh(shapes[0], shapes[1], check_finite=False)
    pull = _BLENDS * np.maximum(ratios, 1e-12)
    return centers[0] + (pull / (pull + 1 - _BLENDS) * ((centers[1] - centers[0]) @ axes)) @ (shapes[1] @ axes).T
