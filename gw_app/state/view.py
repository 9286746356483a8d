"""What Explore shows. Log entries, recent work, projects and links store it."""

import hashlib
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.estimator.plane import Plane
from gw_app.estimator.sizing import window_holding
from gw_app.estimator.window import Window
from gw_app.explorer import Explorer
from gw_app.state.source import Source
from gw_app.state.versions import upgraded

Matrix = list[list[float]]
PlaneKind = Literal["axes", "columns", "components"]

WIDTH_RANGE = (1e-6, 1e4)  # in standard deviations
LEAST_TILT_VARIANCE = 1e-12  # keeps the correlation matrix safely positive definite


class Held(Frozen):
    """A plane and range that stay put, where otherwise they would follow the window."""

    directions: Matrix
    coordinates: Matrix
    box: Matrix
    titles: tuple[str, str]
    lasting: bool = False  # held by a zoom; otherwise only for as long as the user works in the plot

    @classmethod
    def of(cls, plane: Plane, titles: tuple[str, str], origin: Floats) -> Held:
        """Another tab's plane, measured from Explore's origin."""
        box = plane.box + (plane.coordinates @ (plane.origin - origin))[:, None]
        return cls(
            directions=plane.directions.tolist(),
            coordinates=plane.coordinates.tolist(),
            box=box.tolist(),
            titles=titles,
            lasting=True,
        )


class Pinned(Frozen):
    """A result, with the key of the window that it speaks of. Of any other window it says nothing."""

    name: str
    window: str


class View(Frozen):
    version: Literal[3] = 3
    source: Source
    center: list[float]
    width: list[Annotated[float, Field(gt=0)]]  # an ignored column keeps its width for when it returns
    ignored: list[bool]
    everything: bool = False  # all columns are let through, until the window is wanted back
    tilt: Matrix | None = None  # the window's correlations
    plane: PlaneKind = "axes"
    x: int = Field(default=0, ge=0)
    y: int = Field(default=1, ge=0)
    mirrored: tuple[bool, bool] = (False, False)
    held: Held | None = None
    fade: float = Field(default=0.5, ge=0, le=100)
    color: str = ""  # a label column, MEMBERS, STRAYS, or nothing
    stride: int = Field(default=0, ge=0)  # the local axis that the step buttons move along
    tilted: tuple[int, int] | None = None  # the columns that the tilt slider last leaned
    finding: Pinned | None = None  # by its digest
    check: Pinned | None = None  # "fine" or "stability"

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, view: Any) -> Any:
        return upgraded(view) if isinstance(view, dict) else view

    @property
    def ignoring(self) -> list[bool]:
        return [True] * len(self.ignored) if self.everything else self.ignored

    def pin(self, name: str) -> Pinned:
        window: list[Any] = [self.center, self.width, self.ignoring, *(self.tilt or [])]
        values = np.concatenate(window) + 0.0  # JavaScript drops the sign of a zero
        return Pinned(name=name, window=hashlib.sha256(values).hexdigest()[:16])

    def is_current(self, pinned: Pinned | None) -> bool:
        return pinned is not None and pinned == self.pin(pinned.name)

    def window(self) -> Window:
        used = ~np.array(self.ignoring)
        if self.tilt is None or not used.any():
            return Window(self.center, np.where(used, self.width, np.inf))
        root = np.zeros((used.sum(), len(used)))
        try:
            root[:, used] = np.linalg.inv(np.linalg.cholesky(np.array(self.tilt)[np.ix_(used, used)]))
        except ValueError, IndexError:
            raise InputError("The window's tilt is not a positive definite matrix of correlations.") from None
        return Window.from_root(self.center, root / self.width)

    def showing(self, window: Window, explorer: Explorer) -> Self:
        """This view with another window."""
        scale = explorer.rows.scale
        used = np.abs(window.root).sum(0) > 0
        width, tilt = np.array(self.width), np.eye(len(used))
        if used.any():
            _, strengths, axes = np.linalg.svd(window.root[:, used] * scale[used])
            strengths = np.pad(strengths, (0, len(axes) - len(strengths)))
            spreads = 1 / np.clip(strengths, 1 / WIDTH_RANGE[1], 1 / WIDTH_RANGE[0])
            covariance = (axes.T * np.maximum(spreads**2, LEAST_TILT_VARIANCE * spreads.max() ** 2)) @ axes
            deviations = np.sqrt(np.diag(covariance))
            width[used], tilt[np.ix_(used, used)] = (
                deviations * scale[used],
                covariance / np.outer(deviations, deviations),
            )
        upright = np.allclose(tilt, np.eye(len(used)), atol=1e-6)
        return self.but(
            center=window.center.tolist(),
            width=width.tolist(),
            ignored=(~used).tolist(),
            everything=False,
            tilt=None if upright else tilt.tolist(),
        )

    def verify(self, explorer: Explorer) -> None:
        p = len(explorer.columns)
        held = [*(self.tilt or []), *(() if self.held is None else (*self.held.directions, *self.held.coordinates))]
        if {len(self.center), len(self.width), len(self.ignored), *map(len, held)} != {p}:
            raise InputError("This view was made with other columns than the file now has. Open the data set again.")


def opening_view(source: Source, explorer: Explorer) -> View:
    """A window on the middle of the data that holds about a third of it."""
    rows = explorer.rows
    middle = np.clip(rows.typical, rows.median - 6 * rows.scale, rows.median + 6 * rows.scale).mean(0)
    window = window_holding(rows, middle, max(rows.n / 3, min(100, 0.9 * rows.n)), roughly=True)
    # In the middle of a shell even a tiny window weighs many rows alike, though it is near none of them.
    near = rows.p + np.sqrt(3 * rows.p)
    window = window.scaled(max(1, np.sqrt(np.quantile(window.squared_distance(rows.typical), 0.02) / near)))
    named = explorer.table.attrs.get("first view", [])
    first = list(map(rows.names.index, named)) if set(named) <= set(rows.names) else []
    plain = View(
        version=3,
        source=source,
        center=middle.tolist(),
        width=rows.scale.tolist(),
        ignored=[False] * rows.p,
        plane="axes" if rows.free.sum() > 2 and not first else "columns",
        x=first[0] if first else 0,
        y=first[1] if first else 1,
        color=explorer.default_label,
    )
    return plain.showing(window, explorer)
