"""The Holes tab: the search, each hole's picture, and its verdict."""

from gw_app.features.describe import feature_names
from gw_app.features.feature import Feature
from gw_app.holes.picture import HoleView, hole_view
from gw_app.state.controls import STEPS, Position, fade_at, fade_position
from gw_app.state.edits import Edits, typed_number
from gw_app.state.page import HolesState
from gw_app.state.view import Held, View
from gw_app.web.tabs.holes.pictures import axis_titles, cloud_picture, hole_pictures, profile_figure
from gw_app.web.ui.controls import action, control, labelled, picture_box, slider, visit_buttons
from gw_app.web.ui.elements import Element, div, element, quiet
from gw_app.web.ui.features import feature_button, feature_heading, location_table, visiting
from gw_app.web.ui.figures import graph_slot
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.tab import Context, Tab

EDITS = Edits()
EDITS.add_fields(HolesState, lambda on, changes: on.page.holes.but(**changes), "selected", "unseen", "turn", "lean")
EDITS.add_fields(
    HolesState, lambda on, changes: on.page.holes.but(**changes, selected=None, fade={}), "alpha", "n_w", "near"
)


@EDITS.add("slide")
def fade(on: Context, index: int, value: Position) -> HolesState:
    return on.page.holes.but(fade=on.page.holes.fade | {index: value})


def layout() -> list[Element]:
    search = [
        element("h2", "Holes and gaps"),
        element("p", id="holes-account"),
        div(id="holes-list", class_="stack"),
        div(id="holes-settings", class_="stack"),
    ]
    pictures = [
        div(id="holes-controls", class_="toolbar"),
        picture_box("hole-faded", "Rows near the plane that shows the hole"),
        picture_box("hole-plain", "All rows, projected on the same plane"),
        graph_slot("hole-profile"),
    ]
    detail = [
        div(id="holes-detail", class_="stack"),
        element("h2", "Leading principal components"),
        picture_box("cloud", "The rows in three dimensions"),
        div(id="cloud-controls"),
    ]
    return [div(*search, class_="panel scroll"), div(*pictures, class_="pictures"), div(*detail, class_="panel scroll")]


def _holes(on: Context) -> list[Feature]:
    state, explorer = on.page.holes, on.explorer
    near = None if state.near is None else state.near.window
    settings = (near, typed_number(state.alpha, "α"), typed_number(state.n_w, "n_w"))
    return on.workspace.search(
        on.source, ("holes", *settings), lambda progress: explorer.find_holes(*settings, progress)
    )


def _seen(on: Context, hole: Feature, number: int) -> tuple[HoleView, float]:
    """The plane that shows a hole, and how fast rows fade from it."""
    state, rows, trial, profile = on.page.holes, on.explorer.rows, hole.trial, hole.profile
    assert trial is not None
    assert profile is not None

    def work() -> HoleView:
        if state.unseen:
            return hole_view(rows.subset(trial.searched), hole, trial.window, trial.radius)
        return hole_view(rows, hole, hole.window, profile.radius)

    seen = on.workspace.result(on.source, ("hole view", hole, state.unseen), work)
    return seen, fade_at(state.fade[number]) if number in state.fade else seen.fade


def on_show(on: Context) -> View:
    number = on.page.holes.selected
    if number is None or number >= len(holes := _holes(on)):
        return on.view
    (seen, fade), rows = _seen(on, holes[number], number), on.explorer.rows
    held = Held.of(seen.plane, axis_titles(rows, seen), rows.median)
    return visiting(on, on.opening_view(on.source), holes[number]).but(held=held, fade=fade)


def frame(on: Context) -> Frame:
    explorer, state, holes = on.explorer, on.page.holes, _holes(on)
    names, number = feature_names(holes), min(state.selected or 0, len(holes) - 1) if holes else None
    nothing = "Nothing to picture. A plane can be found that seems to show a hole even in pure noise."
    where = "" if state.near is None else "Around the window only. "
    drawn = Frame(
        text={"holes-account": where + explorer.describe_holes(holes)},
        panels={
            "holes-list": [feature_button(hole, names[hole], n, n == number) for n, hole in enumerate(holes)],
            "holes-settings": _settings(state.near is not None),
            "holes-controls": [element("p", nothing, class_="placeholder no-hole")],
            "holes-detail": [],
            "cloud-controls": [
                labelled(name, "Rotate the cloud", slider(name, 0, name, -180, 180)) for name in ("turn", "lean")
            ],
        },
        controls={(name, 0): getattr(state, name) for name in ("alpha", "n_w", "turn", "lean", "unseen")},
        pictures={"cloud": cloud_picture(explorer, state)},
        figures={"hole-profile": None},
        settled=state.but(selected=number),
    )
    if number is not None:
        _add_hole(drawn, on, holes[number], names[holes[number]], number)
    return drawn


def _add_hole(drawn: Frame, on: Context, hole: Feature, name: str, number: int) -> None:
    rows, trial, (seen, fade) = on.explorer.rows, hole.trial, _seen(on, hole, number)
    assert trial is not None
    pictures = hole_pictures(rows, hole, seen, fade, trial.unseen if on.page.holes.unseen else None)
    drawn.pictures["hole-faded"], drawn.pictures["hole-plain"] = pictures
    drawn.figures["hole-profile"], drawn.controls["fade", number] = profile_figure(hole), fade_position(fade)
    fading, unseen = slider("fade", number, "fade", 0, STEPS), control("checkbox", "unseen", 0, "unseen rows only")
    drawn.panels["holes-controls"] = [
        labelled("fade", "How fast rows fade with distance from the plane", fading, id="hole-fade"),
        element(
            "label", unseen, "unseen rows only", title="Draw only rows that had no part in choosing this place or plane"
        ),
    ]
    votes = f"{trial.votes} of {trial.voters} searches, each on half of the rows, found it again on their other half."
    if trial.voters == 1:
        votes = "Some of the rows showed two populations, and the others confirmed the dip between them."
    drawn.panels["holes-detail"] = [
        feature_heading(hole, name),
        quiet(votes),
        visit_buttons(),
        location_table(rows, hole),
    ]


def _settings(near: bool) -> list[Element]:
    def typed(label: str, field: str, hint: str) -> Element:
        return labelled(label, hint, control("text", field, 0, label, placeholder="automatic"))

    settings = element(
        "details",
        element("summary", "Search settings"),
        typed("α", "alpha", "The size of the core whose emptiness is sought, relative to the window's rows"),
        typed("n_w", "n_w", "The number of rows in a window. Smaller windows find smaller holes"),
        class_="settings",
    )
    return [action("Search everywhere", "Look through all of the data", "near"), settings] if near else [settings]


TAB = Tab("Holes", layout, EDITS, frame, on_show)
