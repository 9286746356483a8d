"""Controls that drive live pictures.

Each change of a Dash component visits every component on the page, which costs more than a whole
frame once a table has ten columns. So these controls are plain HTML elements, described here,
built by assets/0-live.js and read back as edits. Text always becomes a text node.
"""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

Element = tuple[str, dict[str, Any], list[Any]]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    def but(self, **changes: Any) -> Self:
        return type(self)(**dict(self) | changes)


class Edit(Frozen):
    """What one control, button or gesture asks for."""

    name: str
    index: int = Field(default=0, ge=0)
    value: Any = None


def element(tag: str, *children: "Element | str", **attributes: Any) -> Element:
    return tag, {name.strip("_").replace("_", "-"): value for name, value in attributes.items()}, list(children)


def labelled(label: str, hint: str, *controls: Element, class_: str = "", **attributes: Any) -> Element:
    """`hint` is the one-line explanation that shows on hover."""
    return element(
        "div", element("span", label, class_="label"), *controls, title=hint, class_=f"field {class_}", **attributes
    )


def control(kind: str, edit: str, index: int, label: str, **attributes: Any) -> Element:
    return element("input", type=kind, data_edit=edit, data_index=index, aria_label=label, **attributes)


def slider(edit: str, index: int, label: str, low: float, high: float) -> Element:
    return control("range", edit, index, label, min=low, max=high, role="slider")


def menu(edit: str, index: int, label: str, options: Iterable[tuple[Any, str]]) -> Element:
    choices = (element("option", text, value=value) for value, text in options)
    return element("select", *choices, data_edit=edit, data_index=index, aria_label=label)
