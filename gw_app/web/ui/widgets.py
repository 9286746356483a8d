"""Small pieces that the tabs share."""

from typing import Any

from dash import ClientsideFunction, html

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


def canvas(id: str, description: str, **more: Any) -> html.Div:
    """A picture that assets/paint.js draws."""
    return html.Div(html.Canvas(id=id, role="img", **attributes(aria_label=description, **more)), className="picture")


def cover() -> html.Div:
    """Hides a live tab until its first frame, and offers another try after a failure."""
    return html.Div(
        [html.Span(role="status"), button("Try again", "Start this work again", data_edit="retry")], className="cover"
    )
