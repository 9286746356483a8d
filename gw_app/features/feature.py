"""A structural feature of the data."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.common.display import card
from gw_app.estimator.window import Window
from gw_app.mixture.members import Membership

FeatureKind = Literal["peak", "valley", "saddle", "bar", "sheet", "hole", "gap"]


@dataclass(frozen=True)
class Profile:
    """Rows seen and expected in shells around a hole's center."""

    radius: float  # the hole's, in widths of its window
    edges: Floats  # of the shells, in hole radii
    seen: Ints
    expected: Floats


@dataclass(frozen=True)
class Trial:
    """One of the searches that found a hole, and how many agreed."""

    window: Window
    radius: float
    searched: Ints  # positions of rows
    unseen: Ints
    votes: int
    voters: int


@dataclass(frozen=True, eq=False, repr=False)
class Feature:
    """Something that a search found. Positions and matrices are in the data's units, and lengths that span columns
    in standard deviations.

    Attributes
    ----------
    kind : str
        peak, valley, saddle, bar, sheet, hole or gap.
    confirmed : bool
        It held on rows that the search never saw.
    location, window : ndarray, Window
        Where it is, and a window that shows it. The other fields are explained beside them.

    Examples
    --------
    >>> import numpy as np, gw_app as gw
    >>> ex = gw.Explorer(np.random.default_rng(0).normal(size=(900, 2)))
    >>> (peak,) = ex.survey()
    >>> peak.kind, peak.confirmed, round(peak.mass, 1)
    ('peak', True, 1.0)
    """

    kind: FeatureKind
    location: Floats
    window: Window  # one that shows it
    confirmed: bool  # it held on rows that the search never saw
    summary: str  # in plain words
    name: str = ""  # of a population, from what sets it apart
    parent: Feature | None = None
    mass: float | None = None  # share of all rows, background excluded
    dimension: int = 0  # directions in which it runs on; for a hole, those in which it is enclosed
    shape: Floats | None = None  # a peak's covariance; a hole is the ellipsoid with this matrix
    log_height: float | None = None  # of the density at `location`
    path: Floats | None = None  # a bar's center line in order, or a sheet's nodes
    closed: bool = False  # a bar that is a loop
    extent: Floats | None = None  # a bar's length, a sheet's sides or a hole's diameters
    thickness: Floats | None = None  # per node, the cross-section's largest standard deviation
    density: Floats | None = None  # per node, the share of all rows per unit of length or area
    steps: Floats | None = None  # the centers that a climb passed through
    joins: tuple[Feature, ...] = ()  # the peaks on either side of a saddle
    depth: float | None = None  # how many times denser than a saddle its lower peak is
    pile_up: tuple[str, ...] = ()  # columns at whose limit most of its rows lie
    rows_seen: int | None = None  # inside a hole
    rows_expected: float | None = None
    membership: Membership | None = None
    profile: Profile | None = None
    trial: Trial | None = None

    def _repr_html_(self) -> str:
        title = f"{self.kind}, {'confirmed' if self.confirmed else 'tentative'}"
        return card(title, self.summary, ["location"], [[", ".join(f"{value:.6g}" for value in self.location)]])

    def __repr__(self) -> str:
        return f"<Feature {self.kind}, {'confirmed' if self.confirmed else 'tentative'}: {self.summary}>"


def as_records(features: list[Feature]) -> list[dict[str, Any]]:
    """Plain values for JSON. Features refer to each other by position in the list."""

    def plain(value: Any) -> Any:
        match value:
            case Feature():
                return features.index(value)
            case Window():
                return {"center": value.center.tolist(), "V": value.V.tolist()}
            case tuple():
                return [plain(part) for part in value]
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else value

    names = [name for name in Feature.__dataclass_fields__ if name not in ("membership", "profile", "trial")]
    return [{name: plain(getattr(feature, name)) for name in names} for feature in features]
