"""Features as the page names, finds again and draws them."""

from typing import Literal

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.common.wording import figure
from gw_app.estimator.plane import Plane
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window
from gw_app.features.feature import Feature
from gw_app.lab.workspace import Source, Workspace
from gw_app.web.ui.controls import Element, element, rows_table
from gw_app.web.ui.pictures import NO_COLOR, Mark
from gw_app.web.ui.widgets import glyph

Origin = Literal["survey", "climb", "trace", "holes"]
MEMBER_LEGEND = ["member, over 90%", "likely, over 50%", "possible, over 10%"]


class Start(Frozen):
    """The window that a search began from."""

    center: list[float]
    root: list[list[float]]

    @classmethod
    def of(cls, window: Window) -> Start:
        return cls(center=window.center.tolist(), root=window.root.tolist())

    def window(self) -> Window:
        if any(len(row) != len(self.center) for row in self.root):
            raise InputError("The stored window does not match its center.")
        return Window.from_root(self.center, np.reshape(self.root, (-1, len(self.center))))


class FeatureKey(Frozen):
    """How to find a feature again. Every search is seeded, so this is enough."""

    origin: Origin
    start: Start | None = None
    alpha: float | None = None
    n_w: float | None = None
    kind: str = ""
    location: list[float] = []  # noqa: RUF012
    mass: float | None = None

    def naming(self, feature: Feature) -> FeatureKey:
        return self.but(kind=feature.kind, location=feature.location.tolist(), mass=feature.mass)


def found_features(workspace: Workspace, source: Source, key: FeatureKey) -> list[Feature]:
    explorer = workspace.explorer(source)
    if key.origin == "survey":
        return workspace.search(source, "survey", explorer.survey)
    if key.origin == "holes":
        settings = (key.start.window() if key.start else None, key.alpha, key.n_w)
        return workspace.search(source, ("holes", *settings), lambda progress: explorer.find_holes(*settings, progress))
    if key.start is None:
        raise InputError(f"A {key.origin} needs a window to start from.")
    window, search = key.start.window(), explorer.climb if key.origin == "climb" else explorer.trace
    return [workspace.search(source, (key.origin, window), lambda progress: search(window, progress))]


def find_again(workspace: Workspace, source: Source, key: FeatureKey) -> Feature | None:
    """The nearest of its kind: another version's search may place it a little differently."""
    alike = [feature for feature in found_features(workspace, source, key) if feature.kind == key.kind]

    def difference(feature: Feature) -> float:
        return float(feature.window.squared_distance(np.array(key.location))) + abs(
            (feature.mass or 0) - (key.mass or 0)
        )

    return min(alike, key=difference, default=None)


def member_colors(probabilities: Floats) -> Ints:
    return np.select([probabilities > 0.9, probabilities > 0.5, probabilities > 0.1], [0, 1, 2], NO_COLOR).astype(
        np.uint8
    )


def course_marks(plane: Plane, feature: Feature) -> list[Mark]:
    """A bar's center line, a sheet's nodes, or the steps of a climb."""
    if feature.steps is not None:
        return [Mark(plane.place(feature.steps), "trail"), Mark(plane.place(feature.steps), "path", "•")]
    if feature.path is None:
        return []
    if feature.kind == "sheet":
        return [Mark(plane.place(feature.path), "path", "•", 0.7)]
    return [Mark(plane.place(np.vstack([feature.path, feature.path[: int(feature.closed)]])), "path")]


def status(feature: Feature) -> Element:
    if feature.confirmed:
        return element("span", "confirmed", class_="badge", title="It held on rows that the search never saw")
    return element(
        "span",
        "tentative",
        class_="badge tentative",
        title="Unseen rows did not confirm it: it may be chance, or part of something else",
    )


def feature_heading(feature: Feature, name: str) -> Element:
    return element("span", element("strong", f"{glyph(feature.kind)} {name}"), status(feature), class_="heading")


def location_table(rows: Rows, feature: Feature) -> Element:
    columns = [rows.names, map(figure, feature.location, rows.scale / 100, strict=True)]
    if feature.shape is not None:
        columns.append(map(figure, np.sqrt(np.diag(feature.shape))))
    return rows_table(
        ["column", "at", "sd" if feature.kind == "peak" else "reach"][: len(columns)], zip(*columns, strict=True)
    )


def feature_button(feature: Feature, name: str, number: int, selected: bool, depth: int = 0) -> Element:
    title = element(
        "button",
        f"{glyph(feature.kind)} {name}",
        class_="spread",
        aria_pressed=str(selected).lower(),
        aria_label=name,
        data_edit="selected",
        data_value=number,
    )
    return element(
        "div",
        element("span", title, status(feature), class_="heading"),
        element("span", feature.summary, class_="quiet"),
        class_="card feature" if feature.confirmed else "card feature tentative",
        style=f"margin-left: {14 * depth}px",
    )
