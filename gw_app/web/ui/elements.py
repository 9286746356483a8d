"""HTML, described as plain values. Text always becomes a text node.

Dash lays out the page from these once. After that the page builds them itself, since each change of a Dash component
visits every other one, which costs more than a whole frame.
"""

from typing import Any

from dash import html

type Element = tuple[str, dict[str, Any], list[Any]]

GLYPHS = {"peak": "●", "valley": "▽", "saddle": "⋈", "bar": "▬", "sheet": "▰", "hole": "○", "gap": "∥", "parts": "∴"}
SHAPES = {
    "peak": "Rows bunch together in every direction: a cluster.",
    "bar": "Rows lie along a line or a curve: a ridge.",
    "sheet": "Rows lie on a surface.",
    "parts": "The window holds several groups, with a dip between them.",
    "saddle": "The thin place between two clusters.",
    "valley": "Rows thin out in every direction.",
    "hole": "An empty place with rows around it.",
    "gap": "Rows are sparse here, and dense on two opposite sides.",
    "edge": "Rows run level, and then stop abruptly.",
    "slope": "Rows get denser one way, with no top in view.",
    "flat": "Rows are spread evenly.",
}
_IN_DASH = {"class": "className", "tabindex": "tabIndex", "readonly": "readOnly"}


def element(tag: str, *children: Element | str | None, **attributes: Any) -> Element:
    """A child that is None is left out. In the names of attributes, underscores stand for hyphens."""
    named = {name.strip("_").replace("_", "-"): value for name, value in attributes.items()}
    return tag, named, [child for child in children if child is not None]


def div(*children: Element | str | None, **attributes: Any) -> Element:
    return element("div", *children, **attributes)


def quiet(text: str, tag: str = "p") -> Element:
    return element(tag, text, class_="quiet")


def dialog(id: str, label: str, *children: Element, **attributes: Any) -> Element:
    return div(*children, id=id, class_="popover", hidden=True, role="dialog", aria_label=label, **attributes)


def as_dash(described: Element | str) -> Any:
    if isinstance(described, str):
        return described
    tag, attributes, children = described
    properties = {_IN_DASH.get(name, name): value for name, value in attributes.items()}
    return getattr(html, tag.capitalize())(list(map(as_dash, children)) or None, **properties)


def glyph(kind: str) -> str:
    return GLYPHS.get(kind, "◇")
