"""Jaeckel's strategies, each on a button: climb, trace, fine structure and stability."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt

from gw_app.common.errors import InputError
from gw_app.common.progress import Progress
from gw_app.estimator.window import Window
from gw_app.features.feature import Feature
from gw_app.follow.fine import FineStructure
from gw_app.follow.stability import Stability
from gw_app.selections.finding import Finding
from gw_app.selections.selection import InWindow
from gw_app.state.controls import STEPS, Position, share_at
from gw_app.state.edits import Edits
from gw_app.state.page import HolesState
from gw_app.state.versions import MEMBERS
from gw_app.state.view import View
from gw_app.web.ui.controls import action, labelled, slider
from gw_app.web.ui.elements import Element, div, element, glyph
from gw_app.web.ui.features import finding_of, status, visiting
from gw_app.web.ui.tab import Context

EDITS = Edits()


def _followed(on: Context, name: str, search: Callable[[Window, Progress], Feature]) -> View:
    window = on.view.window()
    feature = on.workspace.search(on.source, (name, window), lambda progress: search(window, progress))
    return visiting(on, on.view, feature, keep_plane=True)


@EDITS.add()
def climb(on: Context) -> View:
    return _followed(on, "climb", on.explorer.climb)


@EDITS.add()
def trace(on: Context) -> View:
    return _followed(on, "trace", on.explorer.trace)


@EDITS.add()
def check(on: Context, value: Literal["fine", "stability"] | None) -> View:
    return on.view.but(check=value and on.view.pin(value))


@EDITS.add()
def spot(on: Context, index: NonNegativeInt) -> View:
    found = check_result(on)
    if not isinstance(found, FineStructure) or index >= len(found.spots):
        raise InputError("The window has moved since that place was found.")
    return on.view.showing(found.spots[index].window, on.explorer).but(held=None)


@EDITS.add()
def dismiss(on: Context) -> View:
    return on.view.but(finding=None, color="" if on.view.color == MEMBERS else on.view.color)


def _finding(on: Context) -> Finding:
    if (finding := finding_of(on.workspace, on.view)) is None:
        raise InputError("There is no feature to go to any more.")
    return finding


@EDITS.add()
def return_(on: Context) -> View:
    moved = on.view.showing((finding := _finding(on)).feature.window, on.explorer)
    return moved.but(finding=moved.pin(finding.digest), held=None)


@EDITS.add("slide")
def ride(on: Context, value: Position) -> View:
    """A window that was on the bar stays on it."""
    view, finding = on.view, _finding(on)
    if (path := finding.feature.path) is None:
        raise InputError("Only a bar can be ridden.")
    center = [np.interp(share_at(value) * (len(path) - 1), np.arange(len(path)), column) for column in path.T]
    moved = view.but(center=center, held=view.held if view.held and view.held.lasting else None)
    return moved.but(finding=moved.pin(finding.digest)) if view.is_current(view.finding) else moved


@EDITS.add()
def hole_here(on: Context) -> HolesState:
    return HolesState(near=InWindow.around_nearest(on.view.window(), on.explorer.rows.names, 0))


def check_result(on: Context) -> FineStructure | Stability | None:
    if on.view.check is None or not on.view.is_current(on.view.check):
        return None
    explorer, window = on.explorer, on.view.window()
    if on.view.check.name == "fine":
        return on.workspace.result(on.source, ("fine", window), lambda: explorer.fine_structure(window))
    return on.workspace.search(on.source, ("stability", window), lambda progress: explorer.stability(window, progress))


def ride_position(view: View, feature: Feature | None) -> dict[tuple[str, int], int]:
    if feature is None or feature.path is None or feature.kind != "bar":
        return {}
    positions = np.linspace(0, len(feature.path) - 1, STEPS // 4 + 1)
    line = np.column_stack([np.interp(positions, np.arange(len(column)), column) for column in feature.path.T])
    return {("ride", 0): 4 * int(feature.window.moved(view.center).squared_distance(line).argmin())}


def cards(view: View, feature: Feature | None, check: FineStructure | Stability | None) -> list[Element]:
    def card(edit: str, title: list[Element], *body: Element | None) -> Element:
        close = action("×", "Put this away", edit, class_="icon close", aria_label="Put this away")
        return div(div(*title, close, class_="heading"), *body, class_="note")

    found = []
    if feature is not None:
        track = slider("ride", 0, "ride along the bar", 0, STEPS)
        is_traced = feature.kind == "bar" and feature.path is not None
        ride = labelled("ride", "Slide the window along the bar", track, id="ride") if is_traced else None
        title = [element("strong", f"{glyph(feature.kind)} {feature.kind}"), status(feature)]
        words = element("p", feature.summary)
        if not view.is_current(view.finding):
            back = action("Back to it", "Put the window on it again", "return", class_="link")
            words = element("p", f"The window has left this {feature.kind}. ", back, class_="quiet")
        found.append(card("dismiss", title, words, ride))
    if isinstance(check, FineStructure):
        spots = (
            action(f"{n + 1}. {spot.summary}", "Move the window there", "spot", n, class_="link")
            for n, spot in enumerate(check.spots)
        )
        found.append(card("check", [element("strong", "Fine structure")], element("p", check.summary), *spots))
    if isinstance(check, Stability):
        found.append(
            card("check", [element("strong", "Stability")], element("p", check.summary), _stability_grid(check))
        )
    return found


def _stability_grid(check: Stability) -> Element:
    """A column per size and a row per center."""
    columns = []
    for size, kinds in zip(check.sizes, check.kinds, strict=True):
        cells = (
            element(
                "span",
                kind[:4] if kind != "unresolved" else "?",
                title=kind,
                class_="agrees" if kind == check.kind else "",
            )
            for kind in kinds
        )
        columns.append(div(*cells, element("b", f"×{size:.2g}")))
    return div(*columns, class_="stability", title="Each column is a size, and each row a nearby center")
