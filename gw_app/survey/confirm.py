"""The third stage: rows that had no part in drawing a boundary say whether it is there."""

from dataclasses import dataclass, replace

import numpy as np

from gw_app.common.arrays import Flags, Floats, Ints
from gw_app.survey.boundary import Line
from gw_app.survey.graph import indicator
from gw_app.survey.join import Tree, around_contact
from gw_app.survey.propose import Pieces

FEWEST_ON_A_SIDE = 4  # rows
SHAPES = ((1, 1), (2, 2.5))  # factors of the windows' width and breadth: larger ones hold more of a few rows


@dataclass(frozen=True, eq=False)
class Trial:
    """A search of some rows, and others that it never saw."""

    pieces: Pieces
    tree: Tree | None  # None for the main search itself
    overlaps: Floats  # (its pieces, the main search's) the rows that they share
    unseen: Floats

    def counterparts(self, groups: Ints) -> Ints:
        """For each piece, the main search's group that most of its own group lies in.

        Only whole groups are matched. Single pieces would retrace a boundary that the unseen rows helped to draw.
        """
        if self.tree is None:
            return groups
        own = self.tree.cut_into(max(self.tree.count, 2 * groups.max() + 3))
        return (indicator(own) @ self.overlaps @ indicator(groups).T).argmax(1)[own]

    def z(self, first: Flags, second: Flags) -> float | None:
        """Of the dip between two sets of pieces, chosen on the searched rows. None if this search saw no such two."""
        if not (first.any() and second.any()):
            return None
        sides = [self.pieces.points_of(side) for side in around_contact(self.pieces, first, second, wide=True)]
        if min(map(len, sides)) < FEWEST_ON_A_SIDE:
            return None
        return dip_z(Line.between(*sides, sharp=True), self.pieces.points, self.unseen)


def dip_z(line: Line, seen: Floats, unseen: Floats) -> float:
    """On the unseen rows, in the windows that show it best on the others."""
    lines = [replace(line, width=line.width * along, breadth=line.breadth * across) for along, across in SHAPES]
    line, profile = max(
        ((line, line.profile(seen)) for line in lines), key=lambda pair: pair[1].dip_z(*pair[1].deepest)
    )
    return line.profile(unseen).dip_z(*profile.deepest)


def combined(scores: list[float | None]) -> float:
    """Each half is tested on the other's rows, so the scores add up as independent ones do. NaN for none."""
    known = [z for z in scores if z is not None]
    return float(np.sum(known) / np.sqrt(len(known))) if known else np.nan
