"""A search at one level of detail, applied to rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator.rows import Rows
from gw_app.mixture.members import LIKELY, Membership
from gw_app.mixture.model import Mixture
from gw_app.mixture.space import Standardizer
from gw_app.survey.graph import indicator
from gw_app.survey.names import distinct_names
from gw_app.survey.propose import split
from gw_app.survey.search import Boundary, Search

DESCRIBED_ROWS = 5000  # of each population
BULK = 0.85  # of a group's rows: what else it holds is a fringe


@dataclass(frozen=True, eq=False)
class Labeller:
    """All that is needed to label rows: light enough to send to another machine."""

    standardizer: Standardizer
    mixture: Mixture
    groups: Ints  # of each component
    codes: Ints  # of each group, and last -1 for none

    def of(self, values: Floats) -> Ints:
        shares = indicator(self.groups) @ self.mixture.shares(self.standardizer.points(values))[:-1]
        return self.codes[np.where(shares.max(0) > LIKELY, shares.argmax(0), -1)]

    def of_all(self, rows: Rows) -> Floats:
        return rows.each(lambda values: self.of(values).astype(float))


@dataclass(frozen=True, eq=False)
class Partition:
    """Populations, largest first. A group that wins no row is none."""

    search: Search
    labeller: Labeller
    labels: Ints  # of the rows in memory
    sizes: Ints
    detail: int
    described: list[Ints]  # the positions of some rows of each, in random order
    names: list[str]

    @classmethod
    def of(cls, search: Search, rows: Rows, detail: int, confirmed: bool) -> Partition:
        groups = search.groups(detail, confirmed)
        plain = Labeller(search.space.standardizer, search.mixture, groups, np.append(np.arange(groups.max() + 1), -1))
        labels = plain.of_all(rows).astype(np.int16)
        sizes = np.bincount(labels + 1, minlength=len(plain.codes))[1:]
        order, codes = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)], np.full(len(plain.codes), -1)
        codes[order] = np.arange(len(order))
        rng, members = np.random.default_rng(0), split(np.arange(len(labels)), labels + 1)[1:]
        described = [rng.choice(members[k], min(sizes[k], DESCRIBED_ROWS), replace=False) for k in order]
        quartiles = np.array([np.quantile(rows.take(own), [0.25, 0.5, 0.75], axis=0) for own in described])
        names = distinct_names(quartiles, sizes[order].astype(float), rows.names)
        return cls(
            search, replace(plain, codes=codes), codes.astype(np.int16)[labels], sizes[order], detail, described, names
        )

    def membership(self, population: int) -> Membership:
        own = np.flatnonzero(self.labeller.codes[self.labeller.groups] == population)
        return Membership(self.labeller.standardizer, self.labeller.mixture, tuple(own.tolist()))

    def bulks(self) -> dict[int, bool]:
        """The populations that are a confirmed group but for a fringe, and whether that group is the only one."""
        pieces = slice(len(self.search.pieces))
        sure, own = self.search.groups(self.detail, True)[pieces], self.labeller.codes[self.labeller.groups[pieces]]
        shared = np.zeros((sure.max() + 1, len(self.names) + 1))
        np.add.at(shared, (sure, own), self.search.mixture.components.weights[pieces])
        return dict.fromkeys(
            np.nonzero(shared[:, :-1] > BULK * shared.sum(1, keepdims=True))[1].tolist(), len(shared) == 1
        )

    @cached_property
    def hosts(self) -> dict[int, int]:
        """For each bump, the population that it lies in."""
        return dict(found.groups for found in self.boundaries if not found.normal.any())

    @cached_property
    def boundaries(self) -> list[Boundary]:
        codes = self.labeller.codes.tolist()
        found = [
            replace(boundary, groups=(codes[boundary.groups[0]], codes[boundary.groups[1]]))
            for boundary in self.search.boundaries(self.labeller.groups, self.detail)
        ]
        return [boundary for boundary in found if min(boundary.groups) >= 0]
