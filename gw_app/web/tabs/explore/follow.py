"""Jaeckel's strategies, each on a button: climb, trace, fine structure and stability."""

from typing import Any

import numpy as np

from gw_app.common.errors import InputError
from gw_app.explorer import Explorer
from gw_app.features.feature import Feature
from gw_app.follow.fine import FineStructure
from gw_app.follow.stability import Stability
from gw_app.lab.workspace import Workspace
from gw_app.web.tabs.explore.controls import STEPS
from gw_app.web.tabs.explore.view import MEMBERS, Check, View
from gw_app.web.ui.controls import Edit, Element, action, element, labelled, slider
from gw_app.web.ui.features import FeatureKey, Start, find_again, found_features, status
from gw_app.web.ui.widgets import glyph

EDITS = {"climb", "trace", "fine", "stability", "ride", "spot", "dismiss"}


def apply(edit: Edit, view: View, workspace: Workspace) -> View:
    explorer, start = workspace.explorer(view.source), Start.of(view.window())
    if edit.name in ("climb", "trace"):
        key = FeatureKey(origin=edit.name, start=start)  # type: ignore[arg-type]
        return visiting(view, explorer, found_features(workspace, view.source, key)[0], key, keep_plane=True)
    if edit.name in ("fine", "stability"):
        checked = view.but(check=Check(kind=edit.name, start=start))  # type: ignore[arg-type]
        check_result(workspace, checked)
        return checked
    if edit.name == "dismiss":
        return (
            view.but(check=None)
            if edit.index
            else view.but(feature=None, color="" if view.color == MEMBERS else view.color)
        )
    if (
        edit.name == "spot"
        and isinstance(found := check_result(workspace, view), FineStructure)
        and edit.index < len(found.spots)
    ):
        return view.showing(found.spots[edit.index].window, explorer).but(held=None)
    feature = feature_of(workspace, view)
    if edit.name != "ride" or feature is None or feature.path is None:
        raise InputError("There is nothing to go to any more.")
    along = edit.value / STEPS * (len(feature.path) - 1)
    return view.but(
        center=[np.interp(along, np.arange(len(column)), column) for column in feature.path.T],
        held=view.held if view.held and view.held.lasting else None,
    )


def visiting(view: View, explorer: Explorer, feature: Feature, key: FeatureKey, keep_plane: bool = False) -> View:
    """This view, moved onto a feature."""
    color = MEMBERS if feature.membership and not (keep_plane and view.color) else view.color
    plane = view.plane if keep_plane or explorer.rows.free.sum() <= 2 else "axes"
    return view.showing(feature.window, explorer).but(
        feature=key.naming(feature), check=None, held=None, color=color, plane=plane
    )


def feature_of(workspace: Workspace, view: View) -> Feature | None:
    return None if view.feature is None else find_again(workspace, view.source, view.feature)


def feature_on_show(workspace: Workspace, view: View) -> Feature | None:
    """The view's feature, as long as the window is still on it."""
    feature = feature_of(workspace, view)
    return feature if feature is not None and np.array_equal(feature.window.center, view.center) else None


def check_result(workspace: Workspace, view: View) -> FineStructure | Stability | None:
    if view.check is None:
        return None
    explorer, window = workspace.explorer(view.source), view.check.start.window()
    if view.check.kind == "fine":
        return workspace.result(view.source, ("fine", window), lambda: explorer.fine_structure(window))
    return workspace.search(view.source, ("stability", window), lambda progress: explorer.stability(window, progress))


def ride_position(view: View, feature: Feature | None) -> dict[str, Any]:
    if feature is None or feature.path is None or feature.kind != "bar":
        return {}
    positions = np.linspace(0, len(feature.path) - 1, STEPS // 4 + 1)
    line = np.column_stack([np.interp(positions, np.arange(len(column)), column) for column in feature.path.T])
    return {"ride 0": 4 * int(feature.window.moved(view.center).squared_distance(line).argmin())}


def cards(feature: Feature | None, check: FineStructure | Stability | None) -> list[Element]:
    def card(index: int, title: list[Element], *body: Element) -> Element:
        close = action("×", "Put this away", "dismiss", index, class_="icon close", aria_label="Put this away")
        return element("div", element("div", *title, close, class_="heading"), *body, class_="note")

    found = []
    if feature is not None:
        ride = labelled(
            "ride", "Slide the window along the bar", slider("ride", 0, "ride along the bar", 0, STEPS), id="ride"
        )
        title = [element("strong", f"{glyph(feature.kind)} {feature.kind}"), status(feature)]
        found.append(card(0, title, element("p", feature.summary), *[ride] * (feature.kind == "bar")))
    if isinstance(check, FineStructure):
        spots = (
            action(f"{n + 1}. {spot.summary}", "Move the window there", "spot", n, class_="link")
            for n, spot in enumerate(check.spots)
        )
        found.append(card(1, [element("strong", "Fine structure")], element("p", check.summary), *spots))
    if isinstance(check, Stability):
        found.append(card(1, [element("strong", "Stability")], element("p", check.summary), _stability_grid(check)))
    return found


def _stability_grid(check: Stability) -> Element:
    """A column per size and a row per center."""
    columns = []
    for size, kinds in zip(check.sizes, check.kinds, strict=True):
        cells = (
            element(
                "span", kind[:4] if kind != "unresolved" else "?", title=kind, class_="agrees" * (kind == check.kind)
            )
            for kind in kinds
        )
        columns.append(element("div", *cells, element("b", f"×{size:.2g}")))
    return element("div", *columns, class_="stability", title="Each column is a size, and each row a nearby center")
