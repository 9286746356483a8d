"""Which rows a view is of."""

from typing import Any, Self

from pydantic import Field

from gw_app.common.frozen import Frozen
from gw_app.files.cells import Decimal
from gw_app.selections.selection import AnySelection, Selection
from gw_app.tables.steps import Step

READING = ("sheet", "separator", "decimal", "header", "missing_codes")


class Source(Frozen):
    """A data set: how to read it, how to prepare it, and which columns and rows to use."""

    dataset: str
    sheet: str | None = None
    separator: str | None = None
    decimal: Decimal | None = None
    header: int | None = None
    missing_codes: tuple[tuple[str, bool], ...] = ()
    recipe: tuple[Step, ...] = Field(default=(), max_length=100)
    columns: tuple[str, ...] | None = None
    label: str | None = None
    id: str | None = None
    within: AnySelection | None = None

    @property
    def reading(self) -> dict[str, Any]:
        """The options for `read_table`."""
        return {name: getattr(self, name) for name in READING} | {"missing_codes": dict(self.missing_codes)}

    @property
    def as_read(self) -> Self:
        """Before any step or choice."""
        return type(self)(dataset=self.dataset, **{name: getattr(self, name) for name in READING})

    def inside(self, selection: Selection) -> Self:
        return self.but(within=selection if self.within is None else self.within & selection)
