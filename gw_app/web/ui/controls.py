"""Controls that drive live pictures.

Each change of a Dash component visits every component on the page, which costs more than a whole
frame once a table has ten columns. So these controls are plain HTML elements, described here,
built by assets/0-live.js and read back as edits. Text always becomes a text node.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from urllib.parse import urlencode

from dash import Dash
from flask import Response, request
from pydantic import Field

from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.lab.workspace import Source, Workspace
from gw_app.web.ui.pictures import frame_response

Element = tuple[str, dict[str, Any], list[Any]]


class Edit(Frozen):
    """What one control, button or gesture asks for."""

    name: str
    index: int = Field(default=0, ge=0)
    value: Any = None


def element(tag: str, *children: Element | str, **attributes: Any) -> Element:
    return tag, {name.strip("_").replace("_", "-"): value for name, value in attributes.items()}, list(children)


def labelled(label: str, hint: str, *controls: Element, class_: str = "", **attributes: Any) -> Element:
    """`hint` is the one-line explanation that shows on hover."""
    return element(
        "div", element("span", label, class_="label"), *controls, title=hint, class_=f"field {class_}", **attributes
    )


def control(kind: str, edit: str, index: int, label: str, **attributes: Any) -> Element:
    return element("input", type=kind, data_edit=edit, data_index=index, aria_label=label, **attributes)


def slider(edit: str, index: int, label: str, low: float, high: float, each: bool = False) -> Element:
    """With `each`, the tab's state keeps a value per index."""
    return control("range", edit, index, label, min=low, max=high, role="slider", **{"data_each": ""} if each else {})


def picture_box(id: str, description: str) -> Element:
    return element("span", element("canvas", id=id, role="img", aria_label=description), class_="picture")


def typed_number(text: object, what: str) -> float | None:
    """None for an empty box."""
    plain = str(text).replace("−", "-").replace("∞", "inf").replace(" ", "")
    try:
        return float(plain) if plain else None
    except ValueError:
        hint = " Use a point for decimals, and no commas." if "," in plain else ""
        raise InputError(f"{text!r} is not a number for {what}.{hint}") from None


def menu(edit: str, index: int, label: str, options: Iterable[tuple[Any, str]]) -> Element:
    choices = (element("option", text, value=value) for value, text in options)
    return element("select", *choices, data_edit=edit, data_index=index, aria_label=label)


def action(
    text: Element | str, hint: str, edit: str, index: int = 0, value: Any = None, *more: Element, **attributes: Any
) -> Element:
    return element(
        "button", text, *more, title=hint, data_edit=edit, data_index=index, data_value=json.dumps(value), **attributes
    )


def visit_buttons(view_json: str, among: tuple[str, str] | None = None) -> Element:
    """`among` is a label and the one group of it whose rows are on show."""
    visit = element(
        "button",
        "Visit in Explore",
        title="Put the window on it",
        class_="primary",
        data_do="visit",
        data_value=view_json,
    )
    log = element(
        "button", "Log it", title="Keep it in the feature log", data_do="log", data_value=view_json, data_once=""
    )
    rows = element(
        "button",
        "Its rows",
        title="Download its rows as CSV",
        data_do="download",
        data_value="picked.csv",
        data_view=view_json,
        data_among=urlencode(dict(zip(("label", "group"), among or (), strict=False))),
    )
    return element("div", visit, log, rows, class_="buttons")


def rows_table(names: Sequence[str], rows: Iterable[Sequence[str]]) -> Element:
    head = element("thead", element("tr", *(element("th", name) for name in names)))
    body = element("tbody", *(element("tr", *(element("td", cell) for cell in row)) for row in rows))
    return element("div", element("table", head, body), class_="table", tabindex=0)


def answered[Result](workspace: Workspace, work: Callable[[], Result]) -> Result:
    """The answer to the present request, for work that touches a table. Until it is there, the reply is a 202."""
    return workspace.jobs.answer((request.full_path, request.get_data()), work)


def live_route[State: Frozen](
    app: Dash, workspace: Workspace, tab: str, model: type[State]
) -> Callable[[Callable[[Source, State], dict[str, Any]]], None]:
    """Serve a tab's frames. Each edit sets the field of its name in the tab's state, which lives in the page."""

    def register(frame: Callable[[Source, State], dict[str, Any]]) -> None:
        def respond() -> Response:
            asked = request.get_json()
            source, state = Source.model_validate(asked.get("source")), model.model_validate(asked.get("state"))
            return answered(workspace, lambda: frame_response(frame(source, state)))

        app.server.add_url_rule(f"/api/{tab}", tab, respond, methods=["POST"])

    return register
