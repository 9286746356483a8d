"""Small pieces that the tabs share."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from dash import ClientsideFunction, ctx, dcc, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

GLYPHS = {"peak": "●", "valley": "▽", "saddle": "⋈", "bar": "▬", "sheet": "▰", "hole": "○", "gap": "∥"}


def glyph(kind: str) -> str:
    return GLYPHS.get(kind, "◇")


def attributes(**named: Any) -> dict[str, Any]:
    """HTML attributes whose names hold hyphens."""
    return {name.replace("_", "-"): value for name, value in named.items()}


def in_page(function: str) -> ClientsideFunction:
    """A callback in assets/callbacks.js."""
    return ClientsideFunction("gw", function)


def button(text: str, hint: str, className: str = "", **more: Any) -> html.Button:
    """`hint` is the one-line explanation that shows on hover."""
    return html.Button(text, title=hint, className=className, **attributes(**more))


def field(label: str, hint: str, *controls: Component, className: str = "", **more: Any) -> html.Div:
    return html.Div(
        [html.Span(label, className="label"), *controls],
        title=hint,
        className=f"field {className}",
        role="group",
        **attributes(aria_label=label or hint, **more),
    )


def slider(id: Any, value: float, low: float, high: float, step: float = 1) -> dcc.Slider:
    return dcc.Slider(low, high, step, None, value, id=id, updatemode="drag", allow_direct_input=False, included=False)


def choice(id: Any, options: Sequence[tuple[Any, str]], value: Any, **more: Any) -> dcc.Dropdown:
    listed = [{"value": key, "label": label} for key, label in options]
    return dcc.Dropdown(listed, value, id=id, clearable=False, searchable=len(listed) > 12, **more)


def canvas(id: str, description: str, **more: Any) -> html.Div:
    """A picture that assets/paint.js draws."""
    return html.Div(html.Canvas(id=id, role="img", **attributes(aria_label=description, **more)), className="picture")


def clicked() -> Any:
    """The id of the button that set off this callback. A list of buttons also sets it off on being drawn."""
    if len(ctx.triggered) != 1 or not ctx.triggered[0]["value"]:
        raise PreventUpdate
    return ctx.triggered_id


def table(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> html.Div:
    head = [html.Thead(html.Tr([html.Th(name) if name else html.Td() for name in names]))] if names else []
    body = html.Tbody([html.Tr([html.Td(cell) for cell in row]) for row in rows])
    return html.Div(html.Table([*head, body]), className="table", tabIndex=0)


def command(name: str, value: Any = None, tab: str | None = None) -> None:
    """From a callback, edit the Explore tab's view, and perhaps turn to a tab."""
    set_props("command", {"data": {"edit": {"name": name, "value": value}, "tab": tab, "at": time.time()}})
