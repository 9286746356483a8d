"""A fitted mixture as plain values. Arrays are packed as text, which is exact and a third the size of their digits."""

import base64
from typing import Self

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.frozen import Frozen
from gw_app.mixture.members import Membership
from gw_app.mixture.model import Components, Mixture
from gw_app.mixture.space import Standardizer

_NUMBER = "<f8"


def _packed(values: Floats) -> str:
    return base64.b64encode(np.asarray(values, _NUMBER).tobytes()).decode()


def _unpacked(text: str) -> Floats:
    values = np.frombuffer(base64.b64decode(text, validate=True), _NUMBER).astype(float)
    if not np.isfinite(values).all():
        raise ValueError("a value is not finite")
    return values


class _Vote(Frozen):
    """One search's mixture, and those of its components that make up the feature."""

    weights: str
    centers: str
    shapes: str
    tails: str
    log_flat: float
    own: tuple[int, ...]

    def unpacked(self, p: int) -> tuple[Mixture, tuple[int, ...]]:
        k = len(weights := _unpacked(self.weights))
        centers, shapes, tails = _unpacked(self.centers), _unpacked(self.shapes), _unpacked(self.tails)
        if not all(0 <= own < k for own in self.own):
            raise ValueError("there is no such component")
        components = Components(weights, centers.reshape(k, p), shapes.reshape(k, p, p), tails.reshape(k))
        return Mixture(components, self.log_flat), self.own


class PackedMembership(Frozen):
    columns: tuple[str, ...]
    median: tuple[float, ...]
    scale: tuple[float, ...]
    free: tuple[bool, ...]
    piles: tuple[tuple[int, float, float], ...]
    votes: tuple[_Vote, ...]

    @classmethod
    def of(cls, membership: Membership) -> Self:
        votes = [
            _Vote(
                **{
                    name: _packed(getattr(mixture.components, name))
                    for name in ("weights", "centers", "shapes", "tails")
                },
                log_flat=mixture.log_flat,
                own=tuple(map(int, own)),
            )
            for mixture, own in membership.votes
        ]
        to = membership.standardizer
        arrays = {name: getattr(to, name).tolist() for name in ("median", "scale", "free")}
        return cls(columns=to.names, piles=to.piles, votes=tuple(votes), **arrays)

    def unpacked(self) -> Membership:
        """Raises ValueError unless the parts fit together: the kernels check no bounds."""
        p = sum(self.free)
        lengths = {len(self.columns), len(self.median), len(self.scale), len(self.free)}
        if len(lengths) > 1 or not (p and self.votes) or not all(0 <= k < p for k, _, _ in self.piles):
            raise ValueError("the parts of a feature do not fit together")
        arrays = np.array(self.median), np.array(self.scale), np.array(self.free)
        return Membership(Standardizer(self.columns, *arrays, self.piles), tuple(v.unpacked(p) for v in self.votes))
