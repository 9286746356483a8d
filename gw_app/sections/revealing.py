"""Searches for the slices that differ most from their projection."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.random import Generator
from scipy.special import chdtrc

from gw_app.common.arrays import Floats
from gw_app.common.progress import Progress
from gw_app.sections.density import Density

OFFSETS = 60  # per plane, each at one of the rows
TEST_ROWS = 20_000
SLAB_SHARE, SLAB_RANGE = 0.05, (40, 600)  # the rows nearest to a slice, on which it is tested
LEVEL = 0.01  # for all planes and offsets together
LEAST_DIFFERENCE = 0.3  # Hellinger distance
FEWEST_BEHIND, AMPLE_BEHIND = 4, 15  # rows
DRAWN_PER_PLANE, KEPT_PER_PLANE = 12, 2
SEARCH_SIZE = 40


@dataclass(frozen=True)
class RevealingSlice:
    first: int
    second: int
    at: Floats  # component scores of a point on it
    difference: float  # Hellinger distance from the projection: 0 if alike, 1 if they do not overlap
    rows: float  # behind it
    p_value: float  # allowing for every slice looked at


def hellinger(a: Floats, b: Floats) -> float:
    return float(np.sqrt(max(0, 1 - np.sqrt(a * b).sum() / max(np.sqrt(a.sum() * b.sum()), 1e-300))))


def revealing_slices(density: Density, most: int, rng: Generator, progress: Progress) -> list[RevealingSlice]:
    """Best first. If hidden components were independent of the shown ones, every slice would match the projection."""
    scores = density.centers.T[rng.permutation(density.n_rows)[:TEST_ROWS]]
    slab = int(np.clip(SLAB_SHARE * len(scores), *SLAB_RANGE))
    planes = list(combinations(range(density.components), 2))
    if density.components < 3 or len(scores) < 2 * slab:
        return []
    side = int(np.clip(np.sqrt(slab / 5), 3, 6))
    bins = np.argsort(np.argsort(scores, axis=0), axis=0) * side // len(scores)
    found = []
    for n, (first, second) in enumerate(planes):
        progress(n / len(planes), "Looking for revealing slices")
        hidden = scores[:, density.hidden(first, second)] / density.typical_bandwidth[density.hidden(first, second)]
        cells = bins[:, first] * side + bins[:, second]
        expected = np.bincount(cells, minlength=side**2) * slab / len(scores)
        tests = []
        for row in range(OFFSETS):
            near = np.argpartition(np.square(hidden - hidden[row]).sum(1), slab)[:slab]
            misfit = (np.bincount(cells[near], minlength=side**2) - expected) ** 2 / np.maximum(expected, 2)
            tests.append((misfit.sum() / (1 - slab / len(scores)), row))
        projection, own = density.projection(first, second, SEARCH_SIZE), []
        for statistic, row in sorted(tests, reverse=True)[:DRAWN_PER_PLANE]:
            p_value = float(chdtrc(side**2 - 1, statistic)) * OFFSETS * len(planes)
            if p_value < LEVEL:
                section = density.slice(first, second, scores[row], SEARCH_SIZE)
                own.append(
                    RevealingSlice(
                        first, second, scores[row], hellinger(section.values, projection.values), section.rows, p_value
                    )
                )
        found += _distinct(density, [s for s in own if s.difference > LEAST_DIFFERENCE and s.rows >= FEWEST_BEHIND])
    return sorted(found, key=_merit, reverse=True)[:most]


def _merit(found: RevealingSlice) -> float:
    """A slice through few rows differs from anything, so it counts for less."""
    return found.difference * found.rows / (found.rows + AMPLE_BEHIND)


def _distinct(density: Density, slices: list[RevealingSlice]) -> list[RevealingSlice]:
    kept: list[RevealingSlice] = []
    for found in sorted(slices, key=_merit, reverse=True):
        hidden = density.hidden(found.first, found.second)
        if all(np.linalg.norm(((found.at - other.at) / density.reach)[hidden]) > 0.3 for other in kept):
            kept.append(found)
    return kept[:KEPT_PER_PLANE]
