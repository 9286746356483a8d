"""A window's weighted sums, and the cache that keeps them."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache

from gw_app.arrays import Floats, Ints, frozen
from gw_app.estimator import kernels
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window

SAMPLE_SIZE = 4096  # gives standard errors to a few percent, and skewness to 0.04
CACHE_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Sample:
    """A priority sample (Duffield, Lund and Thorup): each row is in it with chance min(1, w / threshold).

    Counting a drawn row as max(w, threshold) gives unbiased sums. With few rows, all are drawn.
    """

    positions: Ints
    log_threshold: float

    @classmethod
    def merge(cls, blocks: Iterable[tuple[Floats, Ints]], size: int) -> "Sample":
        keys, positions = (np.concatenate(part) for part in zip(*blocks, strict=True))
        if len(keys) <= size:
            return cls(positions, -np.inf)
        cut = np.partition(keys, -size - 1)[-size - 1]
        return cls(positions[keys >= cut][: size + 1], float(cut))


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


def weighted_sums(rows: Rows, window: Window, sample_size: int = 0) -> WeightedSums:
    """One pass over the rows, in time proportional to rows times columns squared."""
    rows.check(window)
    anchor = rows.anchor(window)
    blocks = rows.run(kernels.block_sums, window, anchor, sample_size)
    nearest = min(block[0] for block in blocks)
    factors = [np.exp((nearest - block[0]) / 2) for block in blocks]
    products = np.tensordot(factors, [block[1] for block in blocks], 1)
    squares = np.square(factors) @ [block[2] for block in blocks]
    total = products[-1, -1]
    moments = products / total
    offset, second = moments[-1, :-1], moments[:-1, :-1]
    return WeightedSums(
        window=window,
        n_rows=rows.n,
        nearest=nearest,
        log_weight_sum=float(np.log(total) - nearest / 2),
        n_eff=float(total**2 / squares),
        mean=frozen(anchor + offset),
        shift=frozen(anchor - window.center + offset),
        covariance=frozen(second - np.outer(offset, offset)),
        magnitude=np.sqrt(np.diag(second)),
        sample=Sample.merge((block[3:] for block in blocks), sample_size),
    )


class SumsCache:
    """The latest windows' sums for one set of rows. Safe across threads, and bounded in memory."""

    def __init__(self, rows: Rows, limit: int = CACHE_BYTES) -> None:
        self._rows = rows
        self._lock = threading.Lock()
        entry_bytes = 8 * (SAMPLE_SIZE + 4 * rows.p**2) + 2000
        self._entries: LRUCache[Window, WeightedSums] = LRUCache(max(1, limit // entry_bytes))

    def __call__(self, window: Window) -> WeightedSums:
        with self._lock:
            sums = self._entries.get(window)
        if sums is None:
            sums = weighted_sums(self._rows, window, SAMPLE_SIZE)
            with self._lock:
                self._entries[window] = sums
        return sums
