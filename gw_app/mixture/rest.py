"""Where a search saw only a sample of the table: the other rows, near what it found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window

ENOUGH_AROUND, ENOUGH_WITHIN = 100_000, 2000  # rows; a test on more would be no surer


@dataclass(frozen=True)
class Place:
    window: Window
    reach: float = np.inf  # a squared distance
    mass: float = 1.0  # of the feature that is to be tested there

    @classmethod
    def anywhere(cls, rows: Rows) -> Place:
        return cls(Window(rows.median, np.inf))


def rows_near(sample: Rows, rest: Rows, places: Sequence[Place]) -> list[Rows]:
    """One pass. A place with many rows gets a random share of them, but a small feature no less than the sample had."""

    def share(place: Place) -> float:
        around = ((sample.squared_distances(place.window) <= place.reach).sum() + 3) * rest.n / sample.n
        return float(max(ENOUGH_AROUND / around, min(ENOUGH_WITHIN / place.mass, sample.n) / rest.n))

    shares = list(map(share, places))

    def collect(block: Rows) -> list[Floats]:
        chances = np.random.default_rng([block.first, 1]).random(block.n)
        return [
            block.take(np.flatnonzero((chances < wanted) & (block.squared_distances(place.window) <= place.reach)))
            for place, wanted in zip(places, shares, strict=True)
        ]

    found = rest.fold(collect, lambda parts: [np.vstack(same) for same in zip(*parts, strict=True)])
    return [sample.like(points.T) for points in found]
