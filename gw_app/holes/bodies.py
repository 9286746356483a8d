"""The connected bodies of rows, and the gaps between populations. Both come from a quick survey."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from gw_app.common.arrays import Floats, Ints
from gw_app.estimator.boundary import Line
from gw_app.estimator.sampling import untied
from gw_app.features.feature import Feature, Trial
from gw_app.holes.measure import hole_feature, measure_gap
from gw_app.holes.whitened import Whitened
from gw_app.mixture.study import Study
from gw_app.survey.search import Boundary, Search
from gw_app.survey.settings import Settings

SURVEYED_ROWS, TESTED_ROWS = 3000, 9000
GAP_DEPTH, PARTING_DEPTH = 2.0, 5.0  # a dip so deep is a gap, and no rim can run across one of the second depth


@dataclass(frozen=True, eq=False)
class Bodies:
    """A hole's rim is connected, so it lies within one body: populations with no deep dip between them."""

    study: Study
    positions: Ints
    points: Floats
    search: Search

    @classmethod
    def of(cls, study: Study, positions: Ints) -> Bodies:
        """`positions` must be in random order."""
        rng, half = study.rng(13), min(SURVEYED_ROWS, len(positions) // 2)
        points = study.space.points(study.rows.take(positions), rng)
        seen, unseen = np.split(untied(points[: half + TESTED_ROWS], rng), [half])
        return cls(study, positions, points, Search.of(study, Settings(most_rows=SURVEYED_ROWS), seen, unseen, []))

    @cached_property
    def _boundaries(self) -> list[Boundary]:
        return self.search.boundaries(self.search.groups(), 0)

    def _pieces_of(self, points: Floats) -> Ints:
        return self.search.mixture.components.log_densities(points).argmax(0)

    @cached_property
    def _pieces(self) -> Ints:
        return self._pieces_of(self.points)

    def _ties(self, strengths: list[float]) -> Floats:
        ties = np.zeros((self.search.tree.count,) * 2)
        for boundary, strength in zip(self._boundaries, strengths, strict=True):
            ties[boundary.groups] = strength
        return ties

    def bodies_of(self, values: Floats | None = None) -> Ints:
        """The number of each row's body. By default, of the rows that these were found in."""
        ties = self._ties([not (found.parted and found.depth > PARTING_DEPTH) for found in self._boundaries])
        pieces = self._pieces if values is None else self._pieces_of(self.study.space.points(values))
        return scipy.sparse.csgraph.connected_components(ties, directed=False)[1][self.search.groups()[pieces]]

    def gaps(self) -> list[Feature]:
        """The fullest passes that tie the populations together, where those are deep."""
        ties = self._ties([1 / found.profile.heights[found.profile.deepest[1]] for found in self._boundaries])
        passes = scipy.sparse.csgraph.minimum_spanning_tree(ties).toarray()
        deep = [
            found for found in self._boundaries if passes[found.groups] and found.parted and found.depth > GAP_DEPTH
        ]
        weights = np.linalg.norm(
            self.search.pieces.metric, axis=1
        )  # which mute noise, where whitening would amplify it
        whitened = Whitened(
            self.study.rows, self.study.space, self.positions, self.points * weights, 0 * weights, np.diag(weights)
        )
        return [gap for found in deep if (gap := self._gap(whitened, found))]

    def _gap(self, whitened: Whitened, boundary: Boundary) -> Feature | None:
        """Between the pieces that face each other, since the rest of a curved population may lie anywhere."""
        search, half = self.search, len(self.search.seen)
        facing = search.pieces.around_contact(*(search.groups() == group for group in boundary.groups))
        sides = [side[self._pieces] for side in facing]
        if min(np.count_nonzero(side[:half]) for side in sides) < 4:
            return None
        line = Line.between(*(whitened.points[:half][side[:half]] for side in sides), bent=False)
        both = whitened.points[sides[0] | sides[1]]
        hollow = measure_gap(whitened, line, both)
        trial = Trial(hollow.window, hollow.profile.radius, self.positions[:half], self.positions[half:], 1, 1)
        return hole_feature(whitened, hollow, "gap", 1, True, trial)
