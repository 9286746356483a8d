"""Pictures described in Python and painted in the page, fast enough to follow the mouse.

Every position is a share of the plot's box, from 0 to 1, so large offsets lose no digits.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.common.wording import figure
from gw_app.estimator.plane import Plane, PlaneView
from gw_app.tables.scales import Rescaling

Style = Literal["window", "faint", "fit", "logged", "path", "trail"]
SOLID_ROWS, SOLID_SHARE = (
    40,
    0.2,
)  # at least this many of the nearest rows are drawn solid, or this share of the slice's
FAINTEST = 0.02
FULL_SLICE_ROWS = 4  # a slice's heat scale reaches at least this many rows, so that a nearly empty one looks empty
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
NO_COLOR = 255  # a row in none of the legend's groups


@dataclass(frozen=True)
class Scale:
    title: str
    ticks: list[tuple[float, str]]

    @classmethod
    def between(cls, title: str, first: float, last: float, count: int = 6, offset: float = 0.0) -> Scale:
        """Round ticks for values that run from offset + first to offset + last."""
        rough = abs(last - first) / count
        power = 10 ** np.floor(np.log10(rough))
        step = power * next(factor for factor in (1, 2, 5, 10) if factor * power >= 0.7 * rough)
        values = step * (np.ceil((offset + min(first, last)) / step) + np.arange(2 * count))
        places = (values - offset - first) / (last - first)
        return cls(title, [(float(at), figure(v, step)) for at, v in zip(places, values, strict=True) if 0 <= at <= 1])

    @classmethod
    def rescaled(cls, title: str, first: float, last: float, scale: Rescaling, count: int = 6) -> Scale:
        """Ticks in a transformed column's original units: its powers of ten, or finer ones where it spans few."""
        if scale.kind == "unwrap":
            even = cls.between(title, first, last, count).ticks
            return cls(
                title, [(at, f"{round(scale.back(round(first + at * (last - first), 9)), 9):g}") for at, _ in even]
            )
        low, high = np.clip(np.sort(scale.back(np.array([first, last]))), -1e300, 1e300)
        top = np.floor(np.log10(max(-low, high, 1e-300)))
        for digits in ([1], [1, 2, 5]):
            sizes = np.outer(10 ** (top - np.arange(30)), digits).ravel()
            sizes = sizes[sizes > scale.size / 4] if scale.kind == "arcsinh" else sizes
            if len(values := [value for value in (0, *sizes, *-sizes) if low <= value <= high * (1 + 1e-9)]) > 2:
                break
        else:
            values = [low + at * (high - low) for at, _ in cls.between(title, low, high, count).ticks]
        ticks: list[tuple[float, str]] = []
        for value in values:
            at = float(np.clip((scale.forward(value) - first) / (last - first), 0, 1))
            if all(abs(at - other) > 0.5 / count for other, _ in ticks):
                ticks.append((at, _power_of_ten(value)))
        return cls(title, sorted(ticks))

    @classmethod
    def along(
        cls,
        plane: Plane,
        k: int,
        title: str,
        columns: Sequence[str],
        rescaled: Mapping[str, Rescaling],
        count: int = 7,
    ) -> Scale:
        """One of a plane's axes. A column's axis shows the data's own values."""
        if not plane.coordinates[k].any():  # the second axis of a table with one column
            return cls(title, [])
        offset = float(plane.origin @ plane.coordinates[k]) if title in columns else 0.0
        if title in rescaled:
            return cls.rescaled(title, plane.box[k, 0] + offset, plane.box[k, 1] + offset, rescaled[title], count - k)
        return cls.between(title, plane.box[k, 0], plane.box[k, 1], count - k, offset)


def _power_of_ten(value: float) -> str:
    """
    >>> [_power_of_ten(value) for value in (0, -100, 2000, 1e4)]
    ['0', '−100', '2,000', '10⁴']
    """
    if found := re.fullmatch(r"(-?)1\.0+e(-0[3-9]|\+0[3-9]|[-+][1-9]\d+)", f"{value:e}"):
        return f"{found[1]}10".replace("-", "−") + str(int(found[2])).translate(_RAISED)
    return f"{value:,.7g}".replace("-", "−")


@dataclass(frozen=True)
class Mark:
    """A line through `places`, or with `text`, that text at each of them."""

    places: Floats
    style: Style
    text: str = ""
    opacity: float = 1.0
    pick: int | None = None  # what a click on it selects


@dataclass(frozen=True)
class Dots:
    places: Floats  # (n, 2)
    opacity: Floats
    rows: Ints  # positions among the rows in use, for naming a row on hover
    colors: Ints | None = None  # positions in `legend`
    legend: list[str] = field(default_factory=list)
    ramp: bool = False  # the legend runs from high values to low ones


@dataclass(frozen=True)
class Heat:
    levels: Ints  # (size, size) from 0 to 255, bottom row first
    bar: Scale | None

    @classmethod
    def of(cls, values: Floats, top: float, title: str | None) -> Heat:
        """Colors go by the square root of density, which keeps faint structure visible."""
        top = max(top, 1e-300)
        ticks = [(0.0, "0"), (0.5, figure(top / 4, top / 40)), (1.0, figure(top, top / 10))]
        return cls(
            (255 * np.sqrt(np.clip(values / top, 0, 1))).astype(np.uint8), Scale(title, ticks) if title else None
        )


@dataclass(frozen=True)
class Picture:
    x: Scale | None = None  # without axes, the picture fills its canvas
    y: Scale | None = None
    title: str = ""
    dots: Dots | None = None
    heat: Heat | None = None
    marks: list[Mark] = field(default_factory=list)


def ellipse(center: Floats, covariance: Floats, radius: float, style: Style) -> Mark:
    variances, axes = np.linalg.eigh(covariance)
    angle = np.linspace(0, 2 * np.pi, 73)
    circle = np.column_stack([np.cos(angle), np.sin(angle)])
    return Mark(center + radius * (circle * np.sqrt(np.maximum(variances, 0))) @ axes.T, style)


def solid_weight(seen: PlaneView, least: float) -> float:
    """The weight that is drawn solid. `least` keeps far rows faint when no row is near."""
    solid = max(SOLID_ROWS, int(SOLID_SHARE * min(seen.slice.rows, 1000)))
    return max(float(np.sort(seen.weights)[-solid:].min(initial=1)), least, 1e-300)


def faded_dots(seen: PlaneView, least: float, one_column: bool) -> Dots:
    opacity = np.minimum(seen.weights / solid_weight(seen, least), 1)
    shown = np.flatnonzero(opacity > FAINTEST)
    shown = shown[np.argsort(opacity[shown], kind="stable")]
    places, positions = seen.places[shown], seen.positions[shown]
    return Dots(spread_at_random(places, positions) if one_column else places, opacity[shown], positions)


def spread_at_random(places: Floats, positions: Ints) -> Floats:
    """For a table of one column: each row keeps a height of its own."""
    return np.column_stack([places[:, 0], 0.1 + 0.8 * (np.sin(positions * 12.9898) * 43758.5453 % 1)])
