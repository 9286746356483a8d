"""The second stage: pieces are joined into a tree, weakest boundary first."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from gw_app.common.arrays import Flags, Floats, Ints
from gw_app.common.threads import in_parallel
from gw_app.survey.boundary import Line
from gw_app.survey.graph import renumbered
from gw_app.survey.propose import Pieces

# A boundary's score is the sag of the log density across it, with these terms. docs/methods.md says how they were set.
DOUBT = 3.4  # standard errors are taken off, since the graph cut where rows happened to be sparse
SURE_SAG = 2.0  # a deeper one counts no more, so that one empty stretch does not outvote the rest of a boundary
FALL = 0.27  # per log of density, from the lower of the two groups' tops down to their highest pass
BOTTLENECK = -0.3  # per log of the share of two pieces' edges that cross between them
SIZE = -0.09  # per log of their rows, since larger pieces have relatively less surface
NEIGHBORS, COLUMNS = 0.18, 0.16  # per log of the number of each: the more dimensions, the more a window blurs a dip
WIDER = (-0.55, 0.37)  # the most that the same test, on all pieces around the contact, takes and adds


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


def around_contact(pieces: Pieces, first: Flags, second: Flags, wide: bool = False) -> tuple[Flags, Flags]:
    """Of two groups, the pieces that touch most, with their neighbors, and if `wide` with theirs too.

    A chain of pieces is followed less far, since a straight line across its bend would see a dip.
    """
    closeness = np.where(pieces.contacts > 0, pieces.contacts, -pieces.gaps)
    touching = np.divmod(np.where(np.outer(first, second), closeness, -np.inf).argmax(), len(pieces))

    def grown(piece: int, other: int, group: Flags) -> Flags:
        alone = np.arange(len(pieces)) == piece
        near = alone | group & (pieces.contacts[piece] > 0)
        if _is_on_a_bend(pieces, piece, other):
            return alone
        return near | group & pieces.contacts[near].any(0) if wide and near.sum() > 3 else near

    return grown(touching[0], touching[1], first), grown(touching[1], touching[0], second)


def _is_on_a_bend(pieces: Pieces, piece: int, other: int) -> bool:
    """Whether a piece is a link between `other` and one more, in a chain that turns there by over 25°."""
    links = np.flatnonzero(pieces.contacts[piece] > pieces.contacts[piece].sum() / 10)
    if len(links) != 2 or other not in links:
        return False
    first, second = pieces.gaps[piece, links]
    return bool(pieces.gaps[*links] ** 2 < first**2 + second**2 + 2 * first * second * np.cos(np.radians(25)))


def _sag(pieces: Pieces, first: Flags, second: Flags) -> tuple[float, float]:
    near = first | second | pieces.contacts[first | second].any(0)
    profile = Line.between(pieces.points_of(first), pieces.points_of(second)).profile(pieces.points_of(near))
    sag, error = profile.sag(profile.slackest)
    return min(sag, SURE_SAG), min(error, SURE_SAG / DOUBT)


def _leanings(pieces: Pieces) -> Floats:
    """What the graph alone says of each pair of pieces."""
    sizes, contacts = np.bincount(pieces.owners), pieces.contacts
    entropies = entr(contacts / np.maximum(contacts.sum(1, keepdims=True), 1e-300)).sum(1)
    return (
        BOTTLENECK * np.log(contacts * np.add.outer(1 / pieces.degrees, 1 / pieces.degrees) + 0.003)
        - SIZE * np.log(np.add.outer(1 / sizes, 1 / sizes))
        + NEIGHBORS * np.add.outer(entropies, entropies) / 2
        + COLUMNS * np.log(pieces.points.shape[1])
    )


class _Groups:
    """Sums over the boundaries between groups, which add up as groups join."""

    def __init__(self, pieces: Pieces) -> None:
        self.pieces, self.members = pieces, np.eye(len(pieces), dtype=bool)
        pairs, tests = np.argwhere(np.triu(pieces.contacts)), np.zeros((2, len(pieces), len(pieces)))
        found = in_parallel(lambda pair: _sag(pieces, *self.members[pair]), list(pairs))
        tests[:, pairs[:, 0], pairs[:, 1]] = np.reshape(found, (-1, 2)).T
        sags, errors = (tests + tests.transpose(0, 2, 1)) * pieces.contacts
        self.sums = np.array([pieces.contacts, sags + pieces.contacts * _leanings(pieces), errors**2])
        # A pass that few edges cross is measured poorly, and must not be taken for the highest.
        self.passes = np.where(pieces.contacts, pieces.sparseness + 0.5 / np.sqrt(pieces.contacts + 1e-9), np.inf)
        self.tops = np.diag(pieces.sparseness).copy()

    def scores(self) -> Floats:
        """Infinite for groups that do not touch."""
        (contacts, sags, variances), scores = self.sums, np.full_like(self.passes, np.inf)
        first, second = touch = np.nonzero(np.triu(contacts))
        fall = self.passes[touch] - np.maximum(self.tops[first], self.tops[second])
        scores[touch] = (sags[touch] - DOUBT * np.sqrt(variances[touch])) / contacts[touch] + FALL * fall
        return scores

    def wider_test(self, first: int, second: int) -> float:
        sag, error = _sag(self.pieces, *around_contact(self.pieces, self.members[first], self.members[second]))
        return float(np.clip(1.3 * (sag - 1.4 * error), *WIDER))

    def join(self, first: int, second: int) -> None:
        for values, combine, nothing in ((self.sums, np.add, 0), (self.passes, np.minimum, np.inf)):
            values[..., first, :] = values[..., first] = combine(values[..., first], values[..., second])
            values[..., second, :] = values[..., second] = values[..., first, first] = nothing
        self.members[first] |= self.members[second]
        self.tops[first] = self.tops[[first, second]].min()


def join(pieces: Pieces, cut: float) -> Tree:
    groups, joins, usual = _Groups(pieces), list[tuple[int, int]](), None
    upheld = np.zeros(pieces.contacts.shape, bool)
    while len(joins) < len(pieces) - 1:
        scores = np.where(upheld, np.inf, groups.scores())
        first, second = map(int, np.divmod(scores.argmin(), len(pieces)))
        margin = scores[first, second] - cut
        if usual is None and margin + WIDER[0] > 0:
            usual, upheld[:] = len(joins), False
        elif usual is None and margin + WIDER[1] > 0 and margin + groups.wider_test(first, second) > 0:
            upheld[first, second] = True
        else:
            groups.join(first, second)
            joins.append((first, second))
            upheld[first] = upheld[:, first] = False
    return Tree(joins, 1 if usual is None else len(pieces) - usual)
