"""The Sections tab: slices beside projections, class by class."""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeInt

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.common.wording import counted, figure, listed
from gw_app.estimator.plane import Plane
from gw_app.explorer import Explorer
from gw_app.lab.workspace import Workspace
from gw_app.sections.classes import MOST_IN_DENSITY
from gw_app.sections.density import Density
from gw_app.selections.selection import Group, group
from gw_app.state.edits import Edits
from gw_app.state.page import SectionsState
from gw_app.state.source import Source
from gw_app.state.view import Held, View
from gw_app.web.tabs.sections import pictures
from gw_app.web.ui.controls import action, labelled, menu, picture_box, slider, visit_buttons
from gw_app.web.ui.elements import Element, div, element
from gw_app.web.ui.figures import graph_slot
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.pictures import Picture
from gw_app.web.ui.tab import Context, Tab

MODES = {
    "pair": "Slice and projection",
    "matrix": "All pairs",
    "classes": "Classes",
    "solid": "3-D",
    "components": "Components",
}
SLIDER_REACH = 400  # steps at each side, to the end of an axis
GALLERY = 8
MOST_COMPARED = 48


EDITS = Edits()
EDITS.add_fields(
    SectionsState,
    lambda on, changes: on.page.sections.but(**changes),
    "label",
    "group",
    "shared",
    "mode",
    "x",
    "y",
    "z",
    "level",
)


@EDITS.add("slide")
def at(on: Context, index: int, value: Annotated[float, Field(ge=-SLIDER_REACH, le=SLIDER_REACH)]) -> SectionsState:
    return on.page.sections.but(at=on.page.sections.at | {index: value})


@EDITS.add()
def centroid(on: Context) -> SectionsState:
    return on.page.sections.but(at={})


@EDITS.add()
def enlarge(on: Context, value: tuple[NonNegativeInt, NonNegativeInt, dict[int, float] | None]) -> SectionsState:
    x, y, at = value
    return on.page.sections.but(mode="pair", x=x, y=y, at=on.page.sections.at if at is None else at)


@dataclass(frozen=True)
class _Scene:
    workspace: Workspace
    source: Source
    explorer: Explorer
    state: SectionsState  # with every choice made valid
    density: Density
    at: Floats
    one_class: bool  # the page is cut down to the class on show, so no other is offered

    def density_of(self, group: str | None) -> Density:
        return _density(self.workspace, self.source, self.state, group)


def layout() -> list[Element]:
    middle = [
        div(id="sections-modes", class_="toolbar"),
        div(id="sections-pictures"),
        graph_slot("sections-figure"),
        div(id="sections-tables", class_="scroll"),
    ]
    gallery = element("h2", "Revealing slices"), element("p", id="gallery-account", class_="quiet"), div(id="gallery")
    return [
        div(
            div(id="sections-controls", class_="stack"),
            div(visit_buttons(), id="sections-visit"),
            class_="panel scroll",
        ),
        div(*middle, class_="pictures"),
        div(*gallery, class_="panel scroll"),
    ]


def _density(workspace: Workspace, source: Source, state: SectionsState, group: str | None) -> Density:
    explorer, shared = workspace.explorer(source), state.shared == "shared" or state.mode == "classes"
    label = state.label or None
    return workspace.result(
        source, ("density", label, group, shared), lambda: explorer.density(group, label=label, shared_axes=shared)
    )


def _scene(on: Context) -> _Scene:
    workspace, source, explorer, state = on.workspace, on.source, on.explorer, on.page.sections
    within, whole, one_class = source.within, source.but(within=None), False
    if isinstance(within, Group) and within.name in workspace.explorer(whole).drawable_groups(within.label):
        # A class is drawn as it is among all rows, so that a visit to a slice leaves the pictures as they were.
        source, explorer, one_class = whole, workspace.explorer(whole), True
        state = state.but(label=within.label, group=within.name, mode="pair" if state.mode == "classes" else state.mode)
    label = state.label if state.label == "" or state.label in explorer.labels else explorer.default_label
    groups = explorer.drawable_groups(label) if label else []
    state = state.but(
        label=label if groups else "", group=state.group if state.group in groups else next(iter(groups), None)
    )
    density = _density(workspace, source, state, state.group)
    if density.components < 2:
        raise InputError("Slices and projections need rows that vary in at least two directions.")
    shown = list(dict.fromkeys(k for k in (state.x, state.y, state.z, 0, 1, 2) if k < density.components))
    state = state.but(x=shown[0], y=shown[1], z=shown[min(2, len(shown) - 1)])
    at = np.array(
        [
            state.at[k] / SLIDER_REACH * reach if k in state.at else density.centroid[k]
            for k, reach in enumerate(density.reach)
        ]
    )
    return _Scene(workspace, source, explorer, state, density, at, one_class)


def frame(on: Context) -> Frame:
    scene = _scene(on)
    state, density = scene.state, scene.density
    boxes, drawn = _middle(scene)
    account, gallery, thumbnails = _gallery(scene)
    chart, tables = None, []
    if state.mode == "solid":
        chart = pictures.solid_figure(density, state.x, state.y, state.z, scene.at, state.level / 100)
    elif state.mode == "components":
        components = scene.explorer.components(state.label or None)
        chart, tables = (
            pictures.pareto_figure(components),
            pictures.component_tables(components, density, scene.explorer.rows.names),
        )
    modes = [
        action(title, title, "mode", value=mode, aria_pressed=str(mode == state.mode).lower())
        for mode, title in MODES.items()
        if mode != "classes" or (state.label and not scene.one_class)
    ]
    return Frame(
        panels={
            "sections-controls": _controls(scene),
            "sections-modes": modes,
            "sections-pictures": [div(*boxes, class_=f"mode-{state.mode}")],
            "sections-tables": tables,
            "gallery": gallery,
        },
        text={"gallery-account": account}
        | {f"at-{k}": figure(at, density.reach[k] / 200) for k, at in enumerate(scene.at)},
        controls={(name, 0): value for name, value in state if name != "at"}
        | {("at", k): round(at * SLIDER_REACH / density.reach[k]) for k, at in enumerate(scene.at)},
        pictures=drawn | thumbnails,
        figures={"sections-figure": chart},
        settled=state,
    )


def _controls(scene: _Scene) -> list[Element]:
    state, density, explorer = scene.state, scene.density, scene.explorer
    parts = [element("h2", "Rows")]
    if explorer.labels and not scene.one_class:
        labels = [("", "none: one class"), *((name, name) for name in explorer.labels)]
        parts.append(labelled("label", "The column that holds each row's class", menu("label", 0, "label", labels)))
    if state.label and not scene.one_class:
        groups, ways = (
            explorer.drawable_groups(state.label),
            [("own", "this class's own"), ("shared", "shared by all classes")],
        )
        parts.append(
            labelled(
                "class",
                "The class to picture",
                menu("group", 0, "class", [(name, name) for name in groups]),
                id="class",
            )
        )
        parts.append(labelled("axes", "Whose principal components to use", menu("shared", 0, "axes", ways)))
        if left_out := [name for name in explorer.groups(state.label).labelled if name not in groups]:
            parts.append(element("p", f"Too few distinct rows to draw: {listed(left_out)}.", class_="quiet"))
    drawn = counted(density.n_rows, "row")
    if density.n_rows == MOST_IN_DENSITY or explorer.rows.n < explorer.n_rows:
        drawn += ", drawn at random"
    kept = density.basis.variances.sum() / density.basis.total_variance
    parts.append(
        element(
            "p",
            f"{drawn}. These {density.components} components hold {kept:.0%} of the variance.",
            class_="quiet",
        )
    )

    shown = [state.x, state.y, state.z][: 3 if state.mode == "solid" else 2]
    options = [(k, f"PC {k + 1}") for k in range(density.components)]
    parts += [
        element("h2", "Plane"),
        element(
            "div",
            *(
                labelled(name, f"The {name} axis", menu(name, 0, f"{name} axis", options))
                for name in "xyz"[: len(shown)]
            ),
            class_="pair",
        ),
    ]
    hidden = range(density.components) if state.mode == "matrix" else density.hidden(*shown)
    if hidden:
        parts.append(element("h2", "Where the slice lies"))
        parts += [_hidden_slider(k) for k in hidden]
        parts.append(action("Back to the centroid", "Slice through the mean of the rows", "centroid"))
    if state.mode == "solid":
        parts.append(
            labelled(
                "surface",
                "The surface's density, from 1% to 90% of the section's highest",
                slider("level", 0, "surface level", 1, 90),
                id="level",
            )
        )
    return parts


def _hidden_slider(k: int) -> Element:
    name = f"PC {k + 1}"
    sweep = element(
        "button",
        "▶",
        class_="icon",
        title=f"Play the slice through {name}",
        aria_label=f"Sweep {name}",
        data_do="sweep",
    )
    track = slider("at", k, name, -SLIDER_REACH, SLIDER_REACH)
    return labelled(
        name, f"Move the slice along {name}", track, element("output", id=f"at-{k}"), sweep, id=f"hidden-{k}"
    )


def _middle(scene: _Scene) -> tuple[list[Element], dict[str, Picture]]:
    state, density = scene.state, scene.density

    def projection(of: Density, x: int, y: int, title: str | None) -> Picture:
        return scene.workspace.result(
            scene.source, ("projection", of, x, y, title), lambda: pictures.projection_picture(of, x, y, title)
        )

    if state.mode == "pair":
        drawn = {
            "section": pictures.slice_picture(density, state.x, state.y, scene.at),
            "section-projection": projection(density, state.x, state.y, "Projection"),
        }
        return [picture_box(name, picture.title.partition(" ")[0]) for name, picture in drawn.items()], drawn
    if state.mode == "classes" and state.label:
        groups = scene.explorer.drawable_groups(state.label)[:MOST_COMPARED]
        drawn = {
            f"class-{n}": projection(scene.density_of(group), state.x, state.y, group) for n, group in enumerate(groups)
        }
        return [picture_box(name, picture.title) for name, picture in drawn.items()], drawn
    if state.mode != "matrix":
        return [], {}
    count, drawn = density.components, {}
    for x, y in combinations(range(count), 2):
        drawn[f"cell-{y}-{x}"] = projection(density, x, y, None)
        drawn[f"cell-{x}-{y}"] = pictures.slice_picture(density, x, y, scene.at, small=True)

    def cell(row: int, column: int) -> Element:
        x, y = sorted((row, column))
        if row == column:
            return element("strong", f"PC {row + 1}")
        what = f"{'Slice' if row < column else 'Projection'}: PC {x + 1} across, PC {y + 1} up"
        return _opener(picture_box(f"cell-{row}-{column}", what), what, (x, y, None))

    cells = (cell(row, column) for row in range(count) for column in range(count))
    key = element(
        "p",
        "Projections lie below the diagonal, and the matching slices above it. Click one to enlarge it.",
        class_="quiet",
    )
    return [div(*cells, class_="matrix", style=f"--count: {count}"), key], drawn


def _opener(content: Element, hint: str, changes: tuple[int, int, dict[int, float] | None], *more: Element) -> Element:
    return action(content, hint, "enlarge", 0, changes, *more, class_="opener", aria_label=hint)


def _gallery(scene: _Scene) -> tuple[str, list[Element], dict[str, Picture]]:
    density = scene.density

    def search(progress: Any) -> list[tuple[Any, Picture]]:
        found = scene.explorer.revealing_slices(density, GALLERY, progress)
        return [(one, pictures.slice_picture(density, one.first, one.second, one.at, small=True)) for one in found]

    gallery, thumbnails = [], {}
    for n, (found, picture) in enumerate(scene.workspace.search(scene.source, ("gallery", density), search)):
        changes = found.first, found.second, dict(enumerate(found.at * SLIDER_REACH / density.reach))
        caption = f"{n + 1}. PC {found.first + 1} × {found.second + 1} · differs {found.difference:.0%}"
        gallery.append(
            _opener(
                picture_box(f"thumbnail-{n}", "Its slice"), f"Open slice {caption}", changes, element("span", caption)
            )
        )
        thumbnails[f"thumbnail-{n}"] = picture
    if gallery:
        return "The slices that differ most from their projection, beyond chance.", gallery, thumbnails
    if density.components < 3:
        return "With two components nothing is hidden: the slice is the projection.", [], {}
    return (
        "Nothing revealing: no slice with rows enough to trust differs from its projection by more than chance.",
        [],
        {},
    )


def on_show(on: Context) -> View:
    """The slice, among the rows of its class alone."""
    if on.page.sections.label is None:
        return on.view
    scene = _scene(on)
    state, density, source = scene.state, scene.density, scene.source
    if state.label and state.group:
        source = source.inside(group(state.label, state.group))
    explorer, basis, at, pair = on.workspace.explorer(source), density.basis, scene.at.copy(), [state.x, state.y]
    at[pair] = density.centroid[pair]
    box = np.outer(density.reach[pair], [-1, 1])
    plane = Plane(basis.mean, basis.axes.T[pair] * basis.scale, basis.axes.T[pair] / basis.scale, box)
    held = Held.of(plane, (f"PC {state.x + 1}", f"PC {state.y + 1}"), explorer.rows.median)
    return on.opening_view(source).showing(density.window(state.x, state.y, at), explorer).but(held=held)


TAB = Tab("Sections", layout, EDITS, frame, on_show)
