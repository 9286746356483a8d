"""What a newcomer is told: the welcome, the tour and the help. assets/guide.js runs them."""

import json
from typing import Any, NamedTuple

from dash import html

from gw_app.web.ui.widgets import attributes, button, glyph


class Stop(NamedTuple):
    tab: str
    target: str  # a selector of what is pointed at
    title: str
    text: str
    narrowing: float = 0.0  # the log of the factor by which the window has shrunk by now
    selected: int = 0  # the feature on show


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
SHAPES = {
    "peak": "Rows bunch together in every direction: a cluster.",
    "bar": "Rows lie along a line or a curve: a ridge.",
    "sheet": "Rows lie on a surface.",
    "saddle": "The thin place between two clusters.",
    "valley": "Rows thin out in every direction.",
    "hole": "An empty place with rows around it.",
    "gap": "An empty place with rows on two sides only.",
    "edge": "Rows stop abruptly on one side.",
    "slope": "Rows get denser one way, with no top in view.",
    "flat": "Rows are spread evenly.",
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


def welcome() -> html.Div:
    offers = [
        html.Span("New here?", id="welcome-new", className="quiet"),
        button("Take the tour", "One minute, on this sample", "primary", id="welcome-tour", data_do="tour"),
        button("", "Return to where you left off", "primary", id="welcome-back", data_do="visit"),
        button("×", "Put this away", "icon", data_do="endTour", aria_label="No, thanks"),
    ]
    return html.Div(offers, id="welcome", hidden=True)


def layout() -> list[Any]:
    def section(title: str, entries: dict[str, str]) -> html.Div:
        terms = [part for term, meaning in entries.items() for part in (html.Dt(term), html.Dd(meaning))]
        return html.Div([html.H2(title), html.Dl(terms)])

    def popover(id: str, label: str, *children: Any, **more: Any) -> html.Div:
        return html.Div(
            children, id=id, className="popover", hidden=True, role="dialog", **attributes(aria_label=label, **more)
        )

    def buttons(*children: Any) -> html.Div:
        return html.Div(children, className="buttons")

    return [
        popover(
            "tour",
            "Tour",
            html.Div(
                [html.Strong(id="tour-title"), html.P(id="tour-text")],
                className="stack",
                **attributes(aria_live="polite"),
            ),
            buttons(
                button("Next", "Go on", "primary", id="tour-next", data_do="tour", data_value=1),
                button("Back", "Go back a step", id="tour-back", data_do="tour", data_value=-1),
                html.Span(id="tour-count", className="quiet"),
                button("Skip the tour", "End the tour (Esc)", "link close", data_do="endTour"),
            ),
            data_stops=json.dumps([stop._asdict() for stop in TOUR]),
        ),
        popover(
            "help",
            "Help",
            section("The tabs", TABS),
            section("Shapes", {f"{glyph(kind)} {kind}": meaning for kind, meaning in SHAPES.items()}),
            section("Mouse and keyboard", GESTURES),
            section("Words", WORDS),
            buttons(button("Take the one-minute tour", "Find what the pollen data hides", "primary", data_do="tour")),
        ),
    ]
