"""Which rows a view is of."""

from typing import Any, Self

from pydantic import Field

from gw_app.common.frozen import Frozen
from gw_app.files.reading import Decimal
from gw_app.selections.selection import AnySelection, Selection
from gw_app.tables.roles import GUESSES, Role
from gw_app.tables.steps import Step

READING = (
    "sheet",
    "separator",
    "decimal",
    "header",
    "missing_codes",
    "missing_words",
    "day_first",
    "compensate",
    "genes",
    "guesses",
)


class Source(Frozen):
    """A data set: how to read it, how to prepare it, and which columns and rows to use."""

    dataset: str
    sheet: str | None = None
    separator: str | None = None
    decimal: Decimal | None = None
    header: int | None = None
    missing_codes: tuple[tuple[str, bool], ...] = ()
    missing_words: tuple[tuple[str, bool], ...] = ()
    day_first: bool | None = None
    compensate: bool = True
    genes: tuple[str, ...] = Field(default=(), max_length=1000)
    guesses: int = Field(default=GUESSES, ge=1, le=GUESSES)
    roles: tuple[tuple[str, Role], ...] = ()  # the user's own, by the file's names
    recipe: tuple[Step, ...] = Field(default=(), max_length=100)
    columns: tuple[str, ...] | None = None
    label: str | None = None
    id: str | None = None
    within: AnySelection | None = None

    @property
    def reading(self) -> dict[str, Any]:
        """The options for `open_table`."""
        decided = {"missing_codes": dict(self.missing_codes), "missing_words": dict(self.missing_words)}
        return {name: getattr(self, name) for name in READING} | decided

    @property
    def as_read(self) -> Self:
        """Before any step or choice."""
        return type(self)(dataset=self.dataset, roles=self.roles, **{name: getattr(self, name) for name in READING})

    def inside(self, selection: Selection) -> Self:
        return self.but(within=selection if self.within is None else self.within & selection)
