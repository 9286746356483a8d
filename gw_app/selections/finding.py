"""A found feature as a value, which gives its rows again with no new search."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from gw_app.common.frozen import Frozen
from gw_app.features.feature import Feature, FeatureKind
from gw_app.selections.selection import InWindow, Members

_ARRAYS = ("location", "path", "steps", "thickness", "density")
_PLAIN = ("kind", "summary", "confirmed", "mass", "dimension", "closed")


class Finding(Frozen):
    """As much of a `Feature` as the page shows."""

    version: Literal[1] = 1
    kind: FeatureKind
    summary: str
    confirmed: bool
    mass: float | None
    dimension: int
    closed: bool
    location: list[float]
    path: list[list[float]] | None
    steps: list[list[float]] | None
    thickness: list[float] | None
    density: list[float] | None
    around: InWindow
    members: Members | None

    @classmethod
    def of(cls, feature: Feature, columns: Sequence[str], members: Members | None) -> Self:
        around = InWindow.around_nearest(feature.window, columns, 0)
        arrays = {name: None if (v := getattr(feature, name)) is None else v.tolist() for name in _ARRAYS}
        plain = {name: getattr(feature, name) for name in _PLAIN}
        if feature.name:
            plain["summary"] += f" It is the population “{feature.name}”."
        return cls.model_validate(plain | arrays | {"around": around, "members": members})

    @cached_property
    def digest(self) -> str:
        """Names it by its content. Views carry this, since a mixture is too large to travel with each frame."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:32]

    @cached_property
    def feature(self) -> Feature:
        arrays: dict[str, Any] = {name: None if (v := getattr(self, name)) is None else np.array(v) for name in _ARRAYS}
        return Feature(
            **{name: getattr(self, name) for name in _PLAIN} | arrays,
            window=self.around.window,
            membership=None if self.members is None else self.members.membership,
        )
