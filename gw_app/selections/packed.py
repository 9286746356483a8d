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


class PackedMembership(Frozen):
    columns: tuple[str, ...]
    median: tuple[float, ...]
    scale: tuple[float, ...]
    free: tuple[bool, ...]
    piles: tuple[tuple[int, float, float], ...]
    weights: str
    centers: str
    shapes: str
    tails: str
    log_flat: float
    own: tuple[int, ...]

    @classmethod
    def of(cls, membership: Membership) -> Self:
        to, mixture = membership.standardizer, membership.mixture
        arrays = {name: getattr(to, name).tolist() for name in ("median", "scale", "free")}
        arrays |= {
            name: _packed(getattr(mixture.components, name)) for name in ("weights", "centers", "shapes", "tails")
        }
        own = tuple(map(int, membership.own))
        return cls(columns=to.names, piles=to.piles, log_flat=mixture.log_flat, own=own, **arrays)

    def unpacked(self) -> Membership:
        """Raises ValueError unless the parts fit together: the kernels check no bounds."""
        weights, centers, shapes, tails = map(_unpacked, (self.weights, self.centers, self.shapes, self.tails))
        k, p = len(weights), sum(self.free)
        lengths = {len(self.columns), len(self.median), len(self.scale), len(self.free)}
        in_range = all(0 <= j < p for j, _, _ in self.piles) and all(0 <= own < k for own in self.own)
        if len(lengths) > 1 or not (p and k and in_range):
            raise ValueError("the parts of a feature do not fit together")
        components = Components(weights, centers.reshape(k, p), shapes.reshape(k, p, p), tails.reshape(k))
        standardizer = Standardizer(
            self.columns, np.array(self.median), np.array(self.scale), np.array(self.free), self.piles
        )
        return Membership(standardizer, Mixture(components, self.log_flat), self.own)
