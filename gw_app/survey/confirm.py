"""The third stage: rows that had no part in drawing a boundary say whether it is there."""

from dataclasses import dataclass

import numpy as np

from gw_app.common.arrays import Flags, Floats, Ints
from gw_app.estimator.boundary import dip_test
from gw_app.survey.graph import indicator
from gw_app.survey.join import Tree
from gw_app.survey.propose import Pieces


@dataclass(frozen=True, eq=False)
class Trial:
    """A search of some rows, and others that it never saw."""

    pieces: Pieces
    tree: Tree | None  # None for the main search itself
    owners: Ints  # of its rows, among the main search's pieces
    unseen: Floats

    def counterparts(self, groups: Ints) -> Ints:
        """For each piece, the main search's group that most of its own group lies in.

        Only whole groups are matched. Single pieces would retrace a boundary that the unseen rows helped to draw.
        """
        if self.tree is None:
            return groups
        own = self.tree.cut_into(max(self.tree.count, 2 * groups.max() + 3))
        return (indicator(own[self.pieces.owners]) @ indicator(groups[self.owners]).T).toarray().argmax(1)[own]

    def z(self, first: Flags, second: Flags) -> float:
        """Of the dip between two sets of pieces. NaN if this search saw no such two."""
        if not (first.any() and second.any()):
            return np.nan
        one, other = map(self.pieces.points_of, self.pieces.around_contact(first, second))
        return dip_test(one, other, self.pieces.points, self.unseen)[0] if min(len(one), len(other)) > 3 else np.nan
