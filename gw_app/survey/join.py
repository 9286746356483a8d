"""The second stage: pieces are joined into a tree, weakest boundary first."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from gw_app.common.arrays import Flags, Floats, Ints
from gw_app.estimator.boundary import Line, Profile
from gw_app.survey.graph import renumbered
from gw_app.survey.propose import SLIGHT_GAIN, Pieces, fitted_components, gain_over_one
from gw_app.survey.settings import Scoring

CHANCE_ROWS = 1000  # among more, a chance gap is too narrow to pass for a boundary
CHANCE_Z = 1.5  # on the rows that drew the boundary, so far less than confirms one
CHANCE_GAIN = 0.3  # nats per row: skew or a level top gives less, and the arms of a spiral more


@dataclass(frozen=True)
class Tree:
    """Leaves, and the order in which they join."""

    joins: list[tuple[int, int]]  # a leaf from each side
    count: int  # of populations

    def groups(self, detail: int = 0) -> Ints:
        """Each leaf's group. Every step of detail multiplies their number alike: 3 gives the leaves, and -3 two."""
        extreme = len(self.joins) + 1 if detail > 0 else min(2, self.count)
        return self.cut_into(round(self.count * (extreme / self.count) ** (abs(detail) / 3)))

    def cut_into(self, count: int) -> Ints:
        groups = np.arange(len(self.joins) + 1)
        for first, second in self.joins[: max(0, len(groups) - count)]:
            groups[groups == groups[second]] = groups[first]
        return renumbered(groups)


class _Groups:
    """Sums over the boundaries between groups, which add up as groups join."""

    def __init__(self, pieces: Pieces, scoring: Scoring) -> None:
        self.pieces, self.scoring, self.members = pieces, scoring, np.eye(len(pieces), dtype=bool)
        contacts, (sags, errors) = pieces.contacts, np.zeros((2, len(pieces), len(pieces)))
        for pair in np.argwhere(np.triu(contacts)):
            line, around = self._line(*self.members[pair], bent=False)
            sags[pair, pair[::-1]], errors[pair, pair[::-1]] = _sag(line.profile(around))
        self.sizes = np.bincount(pieces.owners)
        neighbors = entr(contacts / (contacts.sum(1, keepdims=True) + 1e-300)).sum(1)  # the log of their number
        sags += (
            scoring.piece_crossing * _log_crossing(contacts, pieces.degrees)
            - scoring.piece_rows * np.log(np.add.outer(1 / self.sizes, 1 / self.sizes))
            + scoring.neighbors * np.add.outer(neighbors, neighbors) / 2
            + scoring.columns * np.log(pieces.points.shape[1])
        )
        self.sums, self.degrees = np.array([contacts, contacts * sags, (contacts * errors) ** 2]), pieces.degrees.copy()
        # A pass that few edges cross is measured poorly, and must not be taken for the highest.
        self.passes = np.where(contacts, pieces.sparseness + 0.5 / np.sqrt(contacts + 1e-9), np.inf)
        self.tops = np.diag(pieces.sparseness).copy()

    def _line(self, first: Flags, second: Flags, *, bent: bool) -> tuple[Line, Floats]:
        """Between two sets of pieces, with the rows that its windows can reach."""
        pieces = self.pieces
        line = Line.between(pieces.points_of(first), pieces.points_of(second), bent=bent)
        return line, pieces.points_of(first | second | pieces.contacts[first | second].any(0))

    def heights(self) -> Floats:
        """Of each boundary, with no allowance for chance: the order in which they are tried. Infinite for none."""
        with np.errstate(invalid="ignore"):
            fall = self.passes - np.maximum.outer(self.tops, self.tops)
            return np.where(np.triu(self.sums[0]), self.sums[1] / self.sums[0] + self.scoring.fall * fall, np.inf)

    def stands(self, first: int, second: int, height: float) -> bool:
        scoring, (contact, _, variance) = self.scoring, self.sums[:, first, second]
        crossing = _log_crossing(self.sums[0], self.degrees)[first, second]
        margin = height - scoring.doubt * np.sqrt(variance) / contact + scoring.group_crossing * crossing - scoring.cut
        least, most = scoring.wider_range
        if not -most < margin <= -least:
            return bool(margin > 0)
        sides = self.pieces.around_contact(self.members[first], self.members[second])
        line, around = self._line(*sides, bent=True)
        sag, error = _sag(line.profile(around))
        apart = min(line.separation, 4) - np.sqrt(3)
        if margin + scoring.wider * (sag - scoring.doubt * error) + scoring.separation * apart > 0:
            return True
        sharp = self._sharpened(line, sides).profile(around)
        return sharp.depth > scoring.plain_dip[0] and sharp.dip_z(*sharp.deepest) > scoring.plain_dip[1]

    def _sharpened(self, line: Line, sides: tuple[Flags, Flags]) -> Line:
        return line.sharpened(min(int(self.sizes[side].sum()) for side in sides))

    def is_chance(self, first: int, second: int) -> bool:
        """Among few rows, a graph finds gaps in any cloud. These two show no dip, and together they look like one."""
        pieces, both = self.pieces, self.members[first] | self.members[second]
        if self.sizes[both].sum() > CHANCE_ROWS:
            return False
        sides = pieces.around_contact(self.members[first], self.members[second])
        line, around = self._line(*sides, bent=True)
        plain, sharp = line.profile(around), self._sharpened(line, sides).profile(around)
        own = both[pieces.owners]
        points, owners = pieces.points[own], pieces.owners[own]
        places, halves = line.places(points)[:, None], self.members[first][owners].astype(int)
        dips = max(plain.sag_z(plain.slackest), sharp.dip_z(*sharp.deepest)) > CHANCE_Z
        if dips and gain_over_one(fitted_components(places, halves), places) > SLIGHT_GAIN:
            return False
        return gain_over_one(fitted_components(points, renumbered(owners)), points) < CHANCE_GAIN

    def join(self, first: int, second: int) -> None:
        for values, combine, nothing in ((self.sums, np.add, 0), (self.passes, np.minimum, np.inf)):
            values[..., first, :] = values[..., first] = combine(values[..., first], values[..., second])
            values[..., second, :] = values[..., second] = values[..., first, first] = nothing
        self.members[first] |= self.members[second]
        self.degrees[first] += self.degrees[second]
        self.tops[first] = self.tops[[first, second]].min()


def _sag(profile: Profile) -> tuple[float, float]:
    """With its error. Both are bounded, or one empty stretch would outvote the rest."""
    sag, error = profile.sag(profile.slackest)
    return min(sag, 2.0), min(error, 0.6)


def _log_crossing(contacts: Floats, degrees: Floats) -> Floats:
    """Of the share of two groups' edges that cross between them. A chance gap in a thin line leaves none."""
    return np.log(contacts * np.add.outer(1 / degrees, 1 / degrees) + 0.003)


def join(pieces: Pieces, scoring: Scoring) -> Tree:
    """A boundary that stands is tried again once either side has grown. Once all stand, the tree is finished."""
    groups, joins = _Groups(pieces, scoring), list[tuple[int, int]]()
    stands, is_real = np.zeros((2, len(pieces), len(pieces)), bool)
    count = 0
    while len(joins) < len(pieces) - 1:
        heights = groups.heights()
        # Chance is judged last, or the pieces on either side of a real boundary would be judged alone.
        untried = next((left for held in (stands, is_real) if (left := np.isfinite(heights) & ~held).any()), None)
        if untried is None:
            count, stands[:] = len(pieces) - len(joins), False
            continue
        first, second = map(int, np.divmod(np.where(untried, heights, np.inf).argmin(), len(pieces)))
        if stands[first, second] and not groups.is_chance(first, second):
            is_real[first, second] = True
        elif not (count or stands[first, second]) and groups.stands(first, second, heights[first, second]):
            stands[first, second] = True
        else:
            groups.join(first, second)
            joins.append((first, second))
            for held in (stands, is_real):
                held[first] = held[:, first] = False
    return Tree(joins, count or 1)
