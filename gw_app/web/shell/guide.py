"""What a newcomer is told: the welcome, the tour and the help. assets/js/guide.js runs them."""

import json
from typing import NamedTuple

from gw_app.web.ui.controls import action, button
from gw_app.web.ui.elements import SHAPES, Element, dialog, div, element, glyph


class Stop(NamedTuple):
    """Each sets its own view, whatever was done at the last."""

    tab: str
    target: str  # a selector of what is pointed at
    title: str
    text: str
    narrowing: float = 0.0  # the log of the factor by which the window has shrunk by now
    selected: int | None = None  # the feature on show


TOUR = [
    Stop(
        "explore",
        ".main-picture",
        "A window on five columns",
        "These pollen grains look like one plain cloud. The blue ring is a soft window:"
        " rows near its center count most. A drag moves it.",
    ),
    Stop(
        "explore",
        ".verdict",
        "What lies in it",
        "The reading names the shape in the window, and says how many rows stand behind that."
        " Here it sees a peak, and a hint of something more.",
    ),
    Stop(
        "explore",
        ".main-picture",
        "Look closer",
        "Scrolling over the plot narrows the window, as it is doing now. Deep in the cloud, 98 rows spell EUREKA.",
        1.7,
    ),
    Stop(
        "explore",
        "#explore-tab [data-do=log]",
        "Keep it",
        "“Log it” keeps a view, to annotate, share or return to.",
        1.7,
    ),
    Stop(
        "survey",
        "#survey-list",
        "Or let the app search",
        "The survey finds those 98 rows unaided. A feature is confirmed if it holds on rows that the search never saw.",
        1.7,
        selected=1,
    ),
    Stop(
        "holes",
        "#holes-list",
        "Find what is missing",
        "The cloud also has three holes, which no plain plot shows.",
        1.7,
    ),
    Stop(
        "start", ".upload", "Your turn", "Drop a table of your own anywhere on the page, or open another sample.", 1.7
    ),
]
TABS = {
    "Explore": "Move a window through the rows, and read what is in it.",
    "Survey": "Let the app find the groups, ridges and sheets, and check a clustering of your own.",
    "Holes": "Find places where rows are missing, with rows all around.",
    "Sections": "See a thin slice beside the flat projection that hides it.",
    "Compare": "Put the same window on a second table, or on two groups.",
    "Data": "Check how a file was read, filter it, transform it, and choose columns.",
}
WORDS = {
    "confirmed": "Found in one half of the rows, and seen again in the other.",
    "tentative": "It may be chance, or part of something else.",
    "unresolved": "Too few rows, or too much noise, to name a shape.",
    "estimate": "From a sample, while a large table catches up. Never logged or exported.",
    "local axes": "The directions in which the rows in the window are longest and thinnest.",
    "fade": "Rows far from the plotted plane are drawn fainter.",
    "sd": "Standard deviations: the unit for lengths that mix columns.",
}
GESTURES = {
    "Move the window": "Drag in a plot, or focus it and use the arrow keys",
    "Resize it": "Scroll over a plot, or press + and − on it",
    "Zoom the plot": "Shift-drag a box, or Ctrl-scroll",
    "Undo, redo": "Ctrl+Z, Ctrl+Shift+Z",
    "Explain a control": "Rest the mouse on it, or reach it with Tab",
}


def welcome() -> Element:
    return div(
        element("span", "New here?", id="welcome-new", class_="quiet"),
        button("Take the tour", "One minute, on this sample", class_="primary", id="welcome-tour", data_do="tour"),
        action("", "Return to where you left off", "show", class_="primary", id="welcome-back"),
        button("×", "Put this away", class_="icon", data_do="endTour", aria_label="No, thanks"),
        id="welcome",
        hidden=True,
    )


def layout() -> list[Element]:
    def section(title: str, entries: dict[str, str]) -> Element:
        terms = (part for term, meaning in entries.items() for part in (element("dt", term), element("dd", meaning)))
        return div(element("h2", title), element("dl", *terms))

    tour = [
        div(element("strong", id="tour-title"), element("p", id="tour-text"), class_="stack", aria_live="polite"),
        div(
            button("Next", "Go on", class_="primary", id="tour-next", data_do="tour", data_value=1),
            button("Back", "Go back a step", id="tour-back", data_do="tour", data_value=-1),
            element("span", id="tour-count", class_="quiet"),
            button("Skip the tour", "End the tour (Esc)", class_="link close", data_do="endTour"),
            class_="buttons",
        ),
    ]
    start = button("Take the one-minute tour", "Find what the pollen data hides", class_="primary", data_do="tour")
    sections = [
        section("The tabs", TABS),
        section("Shapes", {f"{glyph(kind)} {kind}": meaning for kind, meaning in SHAPES.items()}),
        section("Mouse and keyboard", GESTURES),
        section("Words", WORDS),
        div(start, class_="buttons"),
    ]
    stops = json.dumps([stop._asdict() for stop in TOUR])
    return [dialog("tour", "Tour", *tour, data_stops=stops), dialog("help", "Help", *sections)]
