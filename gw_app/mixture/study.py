"""What climbs, traces and surveys of one set of rows share."""

from functools import cached_property

import numpy as np
from numpy.random import Generator

from gw_app.common.arrays import Ints
from gw_app.common.progress import silent
from gw_app.estimator.rows import Rows
from gw_app.estimator.sums import weighted_sums
from gw_app.estimator.window import Window
from gw_app.mixture.model import Mixture, Prior
from gw_app.mixture.search import find_mixture
from gw_app.mixture.space import Space

MOST_CHECKED_FOR_COPIES, FEWEST_ORIGINALS = 200_000, 12
ROUGH_ROWS = 4000  # enough to know a feature's neighbors


class Study:
    def __init__(self, rows: Rows, seed: int, rest: Rows | None = None) -> None:
        """Where `rows` are only a sample, `rest` are the others."""
        self.rows, self.seed, self.rest = rows, seed, rest
        self.space = Space(rows)
        self.prior = Prior.of(self.space.points(rows.typical), self.space.floor)

    def of_part(self, positions: Ints) -> Study:
        """Some of the rows on their own, in the columns that vary among them."""
        values = self.rows.take(positions)
        varying = np.flatnonzero(np.ptp(values, axis=0) > 0)
        if not len(varying):
            return Study(self.rows.subset(positions), self.seed)
        return Study(Rows(list(values.T[varying]), [self.rows.names[j] for j in varying]), self.seed)

    def rng(self, *purpose: int) -> Generator:
        return np.random.default_rng([self.seed, *purpose])

    def shuffled(self, count: int) -> Ints:
        """The positions of up to `count` rows, in random order."""
        if self._originals is not None:
            return self.rng(0).permutation(self._originals)[:count]
        return self.rng(0).choice(self.rows.n, min(count, self.rows.n), replace=False)

    @cached_property
    def _originals(self) -> Ints | None:
        """One of each row, if the table is mostly copies that rounding does not explain. A copy is no unseen row."""
        if self.rows.n > MOST_CHECKED_FOR_COPIES:
            return None
        values = self.rows.take(np.arange(self.rows.n))
        _, first, copies = np.unique(values @ (self.rng(14).random(self.rows.p) / self.rows.scale), True, False, True)
        if copies[copies > 1].sum() < self.rows.n / 2:
            return None
        ties = [np.unique(column, return_counts=True)[1] / len(first) for column in values[first].T]
        by_chance = self.rows.n * np.prod([shares @ shares for shares in ties])
        return np.sort(first) if by_chance < 0.1 and len(first) >= FEWEST_ORIGINALS else None

    def enough_for(self, window: Window, n_eff: float) -> Rows:
        """The rows, thinned as far as leaves `n_eff` in this window."""
        share = n_eff / weighted_sums(self.rows, window).n_eff
        return self.rows if share > 0.5 else self.rows.subset(np.sort(self.shuffled(int(share * self.rows.n))))

    def halves(self, rows: Rows) -> tuple[Rows, Rows]:
        first = self.rng(1).permutation(rows.n) < rows.n // 2
        return rows.subset(np.flatnonzero(first)), rows.subset(np.flatnonzero(~first))

    @cached_property
    def rough_mixture(self) -> Mixture:
        points = self.space.points(self.rows.take(self.shuffled(ROUGH_ROWS)), self.rng(2))
        return find_mixture(points, self.prior, self.rng(3), silent, 1, ROUGH_ROWS)
