"""A window's weighted sums, and the cache that keeps them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache

from gw_app.common.arrays import Floats, Ints, frozen
from gw_app.estimator import kernels
from gw_app.estimator.boxes import DEEPEST
from gw_app.estimator.rows import Rows
from gw_app.estimator.sampling import Reservoir, Sample
from gw_app.estimator.window import Window

SAMPLE_SIZE = 4096  # gives standard errors to a few percent, and skewness to 0.04
CACHE_BYTES, CACHED_WINDOWS = 32 * 2**20, 16
TOLERANCE = 1e-9  # the most that skipped rows can add, relative to Σw and to the windowed variance in any direction
THINNEST = 1e-6  # in squared widths; below this the tolerance would be finer than double precision
WIDE = 40.0  # where most rows are within this squared distance, too few can be skipped to pay for the search
LIKELY_WEIGHT = 20.0  # Σw of a small window. One that holds less takes a second, wider look


@dataclass(frozen=True)
class WeightedSums:
    window: Window
    n_rows: int
    nearest: float  # the nearest row's squared distance, in window widths
    log_weight_sum: float  # log Σw, which stays finite for far windows
    n_eff: float  # (Σw)² / Σw²
    mean: Floats  # x̄_w
    shift: Floats  # x̄_w less the window's center, without the rounding of a large origin
    covariance: Floats  # S_w
    magnitude: Floats  # of the values summed, per column: S_w is known to 1e-16 of its square
    sample: Sample

    @property
    def variances(self) -> Floats:
        """Per column; NaN where the rows differ by no more than the rounding of the sums."""
        variances = np.diag(self.covariance)
        return np.where(variances > 1e-14 * self.magnitude**2, variances, np.nan)


@dataclass(frozen=True)
class PartialSums:
    """Over some of the rows, with weights relative to the nearest one's."""

    nearest: float
    products: Floats  # of (x - anchor, 1) with itself
    squares: float
    sample: Sample

    @classmethod
    def merged(cls, parts: Sequence[PartialSums]) -> PartialSums:
        totals = _added([(part.nearest, part.products, part.squares) for part in parts])
        return cls(*totals, Sample.merged([part.sample for part in parts]))


def _added(parts: Sequence[tuple[float, Floats, float]]) -> tuple[float, Floats, float]:
    nearest, products, squares = map(np.array, zip(*parts, strict=True))
    factors = np.exp((nearest.min() - nearest) / 2)
    return float(nearest.min()), (factors[:, None, None] * products).sum(0), float(factors**2 @ squares)


class Summing:
    """The pass for one window's sums, in time proportional to the rows near it times columns squared."""

    def __init__(self, rows: Rows, window: Window, sample_size: int) -> None:
        rows.check(window)
        self._window, self._anchor, self._size, self._n_rows = window, rows.anchor(window), sample_size, rows.n

    def __call__(self, block: Rows) -> PartialSums:
        if block.boxes is None or np.median(self._window.squared_distance(block.typical[::400])) < WIDE:
            return self._over(block, None)
        unit = 1 / np.maximum(1 / block.scale, np.linalg.norm(self._window.root, axis=0))
        reach = block.boxes.reach(self._window.center, self._window.root, self._anchor, unit)
        cut = max(reach.cut(TOLERANCE * LIKELY_WEIGHT), int(reach.depths.min()) + 1)
        found = self._over(block, reach.between(-DEEPEST, cut))
        while (needed := reach.cut(_allowance(found, unit))) > cut:
            found, cut = PartialSums.merged([found, self._over(block, reach.between(cut, needed))]), needed
        return found

    def _over(self, block: Rows, which: Ints | None) -> PartialSums:
        def work(*start: Any) -> tuple[tuple[float, Floats, float], tuple[Floats, Ints]]:
            reservoir = Reservoir(self._size)
            nearest, products, squares, count = kernels.block_sums(*start, block.first, reservoir.keys, reservoir.drawn)
            return (nearest, products, squares), reservoir.contents(count, -nearest / 2)

        totals, draws = zip(*block.run(work, self._window, self._anchor, which), strict=True)
        return PartialSums(*_added(totals), Sample.of(block, draws, self._size))

    def result(self, found: PartialSums) -> WeightedSums:
        total = found.products[-1, -1]
        offset, second = found.products[-1, :-1] / total, found.products[:-1, :-1] / total
        return WeightedSums(
            window=self._window,
            n_rows=self._n_rows,
            nearest=found.nearest,
            log_weight_sum=float(np.log(total) - found.nearest / 2),
            n_eff=float(total**2 / found.squares),
            mean=frozen(self._anchor + offset),
            shift=frozen(self._anchor - self._window.center + offset),
            covariance=frozen(second - np.outer(offset, offset)),
            magnitude=np.sqrt(np.diag(second)),
            sample=found.sample,
        )


def _allowance(found: PartialSums, unit: Floats) -> float:
    """What the rows not yet summed may add."""
    total, first = found.products[-1, -1], found.products[-1, :-1]
    scatter = (found.products[:-1, :-1] - np.outer(first, first) / total) / np.outer(unit, unit)
    thinnest = np.clip(np.linalg.eigvalsh(scatter)[0] / total, THINNEST, 1)
    return float(TOLERANCE * thinnest * total * np.exp(-found.nearest / 2))


def weighted_sums(rows: Rows, window: Window, sample_size: int = 0) -> WeightedSums:
    summing = Summing(rows, window, sample_size)
    return summing.result(rows.fold(summing, PartialSums.merged))


class SumsCache:
    """The latest windows' sums for one set of rows. Safe across threads, and bounded in memory."""

    def __init__(self, rows: Rows, limit: int = CACHE_BYTES) -> None:
        self._rows = rows
        self._lock = threading.Lock()
        entry_bytes = 8 * (SAMPLE_SIZE * (rows.p + 2) + 4 * rows.p**2) + 2000
        self._entries: LRUCache[Window, WeightedSums] = LRUCache(max(1, min(CACHED_WINDOWS, limit // entry_bytes)))

    def __call__(self, window: Window) -> WeightedSums:
        return self.known(window) or self.keep(weighted_sums(self._rows, window, SAMPLE_SIZE))

    def known(self, window: Window) -> WeightedSums | None:
        with self._lock:
            return self._entries.get(window)

    def keep(self, sums: WeightedSums) -> WeightedSums:
        with self._lock:
            self._entries[sums.window] = sums
        return sums
