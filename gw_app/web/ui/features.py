"""Features as the page visits, keeps and draws them."""

from typing import cast

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.common.wording import figure
from gw_app.estimator.plane import Plane
from gw_app.estimator.rows import Rows
from gw_app.features.feature import Feature
from gw_app.lab.workspace import Workspace
from gw_app.selections.finding import Finding
from gw_app.selections.selection import Members
from gw_app.state.versions import MEMBERS
from gw_app.state.view import View
from gw_app.web.ui.controls import rows_table
from gw_app.web.ui.elements import Element, element, glyph
from gw_app.web.ui.pictures import NO_COLOR, Mark
from gw_app.web.ui.tab import Context

MEMBER_LEGEND = ["member, over 90%", "likely, over 50%", "possible, over 10%"]


def visiting(on: Context, view: View, feature: Feature, keep_plane: bool = False) -> View:
    """This view, moved onto a feature, which is stored so that it never has to be found again."""
    explorer = on.explorer
    members = None if feature.membership is None else cast("Members", explorer.selection(feature))
    digest = on.workspace.findings.keep(Finding.of(feature, explorer.rows.names, members))
    color = MEMBERS if feature.membership and not (keep_plane and view.color) else view.color
    plane = view.plane if keep_plane or explorer.rows.free.sum() <= 2 else "axes"
    moved = view.showing(feature.window, explorer)
    return moved.but(finding=moved.pin(digest), check=None, held=None, color=color, plane=plane)


def finding_of(workspace: Workspace, view: View) -> Finding | None:
    """The view's finding, whether or not the window is still on it."""
    finding = None if view.finding is None else workspace.findings.get(view.finding.name)
    return finding if finding is not None and len(finding.location) == len(view.center) else None


def finding_on_show(workspace: Workspace, view: View) -> Finding | None:
    """The view's finding, as long as the window is on it. Only this is exported, logged or compared."""
    return finding_of(workspace, view) if view.is_current(view.finding) else None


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
        element("span", feature.name, class_="name") if feature.name else None,
        element("span", feature.summary, class_="quiet"),
        class_="card feature" if feature.confirmed else "card feature tentative",
        style=f"margin-left: {14 * depth}px",
    )
