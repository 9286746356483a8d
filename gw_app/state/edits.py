"""Edits: what a control, button or gesture asks for. Each is listed once, by the function that carries it out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import GenericAlias
from typing import Any, Literal, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.state.page import Part, TabName

type Change = Callable[..., Part | None]
# How the page treats edits that wait for their turn. The latest value of a slide replaces those before it,
# turns of a wheel add up, and a journey to another view goes alone and ends all work on the last one.
type Motion = Literal["press", "slide", "wheel", "journey"]


class Edit(Frozen):
    name: str
    tab: TabName | None = None  # whose control it is; by default, the tab on show
    index: int = 0
    value: Any = None


@dataclass(frozen=True)
class Rule:
    change: Change
    motion: Motion

    @cached_property
    def types(self) -> dict[str, Any]:
        """Of the function's `index` and `value`, where it takes them."""
        hints = get_type_hints(self.change, include_extras=True)
        return {name: hints[name] for name in ("index", "value") if name in hints}

    @cached_property
    def _checks(self) -> TypeAdapter[tuple[Any, ...]]:
        both: Any = GenericAlias(tuple, tuple(self.types.values()))
        return TypeAdapter(both, config=ConfigDict(allow_inf_nan=False))

    def arguments(self, edit: Edit) -> dict[str, Any]:
        try:
            checked = self._checks.validate_python([getattr(edit, name) for name in self.types])
        except ValidationError as error:
            raise InputError(f"That is no value for {edit.name}: {error.errors()[0]['msg']}.", "request") from None
        return dict(zip(self.types, checked, strict=True))


class Edits(dict[str, Rule]):
    """A tab's edits, by name. A function takes the context, and returns the part of the page that it has changed.

    Only an InputError is the user's mistake. Any other error is a bug, and is reported as one.
    """

    def add[F: Change](self, motion: Motion = "press", name: str = "") -> Callable[[F], F]:
        """A decorator. The edit is named after the function, with hyphens."""

        def register(change: F) -> F:
            self[name or change.__name__.strip("_").replace("_", "-")] = Rule(change, motion)
            return change

        return register

    def add_fields(self, model: type[Frozen], change: Callable[[Any, dict[str, Any]], Part], *names: str) -> None:
        """Edits that each set the field of their name. `change` gets the context, and that field with its value."""
        for name in names:

            def set_field(context: Any, value: Any, name: str = name) -> Part:
                return change(context, {name: value})

            set_field.__annotations__ = {"value": model.model_fields[name].rebuild_annotation()}
            self.add("slide" if model.model_fields[name].annotation is float else "press", name)(set_field)

    def apply(self, edit: Edit, context: object) -> Part | None:
        if edit.name not in self:
            raise InputError(f"There is no control named {edit.name!r}.", "request")
        return self[edit.name].change(context, **self[edit.name].arguments(edit))


def typed_number(text: str, what: str) -> float | None:
    """None for an empty box."""
    plain = text.replace("−", "-").replace("∞", "inf").replace(" ", "")
    try:
        return float(plain) if plain else None
    except ValueError:
        hint = " Use a point for decimals, and no commas." if "," in plain else ""
        raise InputError(f"{text!r} is not a number for {what}.{hint}") from None
