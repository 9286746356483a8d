"""Controls. One with `data-edit` sends that edit, and one with `data-do` runs that action in the page."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from gw_app.web.ui.elements import Element, div, element


def labelled(label: str, hint: str, *controls: Element, class_: str = "", **attributes: Any) -> Element:
    """`hint` is the one-line explanation that shows on hover."""
    return div(element("span", label, class_="label"), *controls, title=hint, class_=f"field {class_}", **attributes)


def control(kind: str, edit: str, index: int, label: str, **attributes: Any) -> Element:
    return element("input", type=kind, data_edit=edit, data_index=index, aria_label=label, **attributes)


def slider(edit: str, index: int, label: str, low: float, high: float) -> Element:
    return control("range", edit, index, label, min=low, max=high, role="slider")


def menu(edit: str, index: int, label: str, options: Iterable[tuple[Any, str]]) -> Element:
    choices = (element("option", text, value=value) for value, text in options)
    return element("select", *choices, data_edit=edit, data_index=index, aria_label=label)


def button(text: Element | str, hint: str, *more: Element, **attributes: Any) -> Element:
    return element("button", text, *more, title=hint, **attributes)


def action(
    text: Element | str, hint: str, edit: str, index: int = 0, value: Any = None, *more: Element, **attributes: Any
) -> Element:
    return button(text, hint, *more, data_edit=edit, data_index=index, data_value=json.dumps(value), **attributes)


def picture_box(id: str, description: str, **attributes: Any) -> Element:
    """A canvas for a frame's picture of this id."""
    return element("span", element("canvas", id=id, role="img", aria_label=description, **attributes), class_="picture")


def log_button(hint: str) -> Element:
    return button("Log it", hint, data_do="log", data_once="")


def visit_buttons() -> Element:
    """For whatever the tab has on show."""
    return div(
        action("Visit in Explore", "Put the window on it", "visit", class_="primary"),
        log_button("Keep it in the feature log"),
        button("Its rows", "Download its rows as CSV", data_do="download", data_value="picked.csv"),
        class_="buttons",
    )


def rows_table(names: Sequence[str], rows: Iterable[Sequence[str]]) -> Element:
    head = element("thead", element("tr", *(element("th", name) for name in names)))
    body = element("tbody", *(element("tr", *(element("td", cell) for cell in row)) for row in rows))
    return div(element("table", head, body), class_="table", tabindex=0)
