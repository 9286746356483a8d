"""`Selection` and its kinds."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError, model_validator

from gw_app.common.arrays import Flags, Floats
from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.common.threads import in_runs
from gw_app.common.wording import listed
from gw_app.estimator.rows import RUN_ROWS
from gw_app.estimator.window import Window
from gw_app.mixture.members import LIKELY, Membership
from gw_app.selections.packed import PackedMembership
from gw_app.tables.columns import column_name, complete_rows, find_column, numbers_in
from gw_app.tables.expressions import as_condition, evaluate, parsed
from gw_app.tables.labels import group_name, in_group

FORMAT = 1
LEAST_WEIGHT = 0.05  # of the heaviest row's, for a row to count as inside a window


class Selection(Frozen):
    """A set of rows, as a value that holds all that is needed to find them in any table.

    Make one with `where`, `polygon`, `group` or `Explorer.selection`, and combine them with ``&``, ``|`` and ``~``.

    Examples
    --------
    >>> import pandas as pd, gw_app as gw
    >>> gate = gw.where("x > 1") & ~gw.group("kind", "b")
    >>> gate.holds(pd.DataFrame({"x": [0, 2, 3], "kind": ["a", "a", "b"]})).tolist()
    [False, True, False]
    """

    def holds(self, table: pd.DataFrame) -> Flags:
        """Which rows are in the set. As in pandas, a missing value passes `!=` and fails every other test.

        Parameters
        ----------
        table : DataFrame
            Any rows that have the columns which this selection names.

        Returns
        -------
        ndarray of bool, one per row

        Examples
        --------
        >>> import pandas as pd, gw_app as gw
        >>> gw.where("x > 1").holds(pd.DataFrame({"x": [2, None]})).tolist()
        [True, False]
        """
        if not isinstance(table, pd.DataFrame):
            raise InputError("This needs a pandas DataFrame. For any other table, use Explorer(table).selected(...).")
        return self._holds(table)

    def _holds(self, table: pd.DataFrame) -> Flags:
        raise NotImplementedError

    def to_json(self) -> str:
        """The selection as text, which every later version reads.

        Returns
        -------
        str

        Examples
        --------
        >>> import gw_app as gw
        >>> gw.where("x > 1").to_json()
        '{"format":1,"selection":{"kind":"rule","expression":"x > 1"}}'
        """
        return _Saved.model_validate({"format": FORMAT, "selection": self}).model_dump_json()

    @staticmethod
    def from_json(text: str | bytes) -> Selection:
        """A selection that `to_json` wrote.

        Parameters
        ----------
        text : str

        Returns
        -------
        Selection

        Examples
        --------
        >>> import gw_app as gw
        >>> gw.Selection.from_json((~gw.where("x > 1")).to_json())
        <Selection: not (x > 1)>
        """
        try:
            if _Versioned.model_validate_json(text).format > FORMAT:
                raise InputError("This selection was saved by a newer Gaussian Windows. Upgrade to open it.")
            return _Saved.model_validate_json(text).selection
        except ValidationError:
            raise InputError("That is not a selection, as to_json() writes one.") from None

    def __and__(self, other: Selection) -> Selection:
        return Joined.of("and", self, other)

    def __or__(self, other: Selection) -> Selection:
        return Joined.of("or", self, other)

    def __invert__(self) -> Selection:
        return Not.model_validate({"part": self})

    def __bool__(self) -> bool:
        raise InputError("Combine selections with &, | and ~, not with and, or and not.")

    def __repr__(self) -> str:
        return f"<Selection: {self}>"


def of_complete_rows(
    table: pd.DataFrame, columns: Sequence[Hashable], test: Callable[[Floats], Any], otherwise: int = False
) -> Any:
    """What `test` says of each row, and `otherwise` of a row that lacks a value."""
    values, positions, _ = complete_rows(table, columns)
    held = np.full(len(table), otherwise)

    def fill(run: slice) -> None:
        held[run if positions is None else positions[run]] = test(np.array([column[run] for column in values]).T)

    in_runs(fill, len(values[0]), RUN_ROWS)
    return held


class Rule(Selection):
    kind: Literal["rule"] = "rule"
    expression: str

    def _holds(self, table: pd.DataFrame) -> Flags:
        return as_condition(evaluate(self.expression, table), table).to_numpy()

    def __str__(self) -> str:
        return self.expression


class Polygon(Selection):
    kind: Literal["polygon"] = "polygon"
    x: str
    y: str
    corners: tuple[tuple[float, float], ...] = Field(min_length=3)

    def _holds(self, table: pd.DataFrame) -> Flags:
        """By the even-odd rule. Polygons that share a side share no row."""
        x, y, inside = numbers_in(table, self.x), numbers_in(table, self.y), np.zeros(len(table), bool)
        for side in zip(self.corners, np.roll(self.corners, 1, axis=0).tolist(), strict=True):
            (x0, y0), (x1, y1) = sorted(side, key=lambda corner: corner[1])
            beside = np.flatnonzero((y0 <= y) & (y < y1))
            inside[beside] ^= x[beside] < x0 + (y[beside] - y0) / (y1 - y0) * (x1 - x0)
        return inside

    def __str__(self) -> str:
        return f"a polygon on {self.x} and {self.y}"


class Group(Selection):
    kind: Literal["group"] = "group"
    label: str
    name: str

    def _holds(self, table: pd.DataFrame) -> Flags:
        return in_group(table[find_column(table, self.label)], self.name)

    def __str__(self) -> str:
        return f"{self.label} is {self.name}"


class InWindow(Selection):
    """The rows within `reach` window widths of the center."""

    kind: Literal["window"] = "window"
    columns: tuple[str, ...] = Field(min_length=1)
    center: tuple[float, ...]
    root: tuple[tuple[float, ...], ...]
    reach: float

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if {len(self.center), *map(len, self.root)} != {len(self.columns)}:
            raise ValueError("the window does not match its columns")
        return self

    @classmethod
    def around_nearest(cls, window: Window, columns: Sequence[str], nearest: float) -> Self:
        """`nearest` is the squared distance of the heaviest row, so that even a far window picks some."""
        reach = float(np.sqrt(nearest - 2 * np.log(LEAST_WEIGHT)))
        return cls(columns=tuple(columns), center=window.center.tolist(), root=window.root.tolist(), reach=reach)

    @property
    def window(self) -> Window:
        return Window.from_root(self.center, np.reshape(self.root, (-1, len(self.center))))

    def _holds(self, table: pd.DataFrame) -> Flags:
        window = self.window
        return of_complete_rows(table, self.columns, lambda points: window.squared_distance(points) < self.reach**2)

    def __str__(self) -> str:
        return f"a window on {listed(self.columns)}"


class Members(Selection):
    """The rows that more likely than not belong to a feature that a search found."""

    kind: Literal["members"] = "members"
    of: str  # the kind of feature
    model: PackedMembership

    @model_validator(mode="after")
    def _fits(self) -> Self:
        _ = self.membership
        return self

    @cached_property
    def membership(self) -> Membership:
        return self.model.unpacked()

    def _holds(self, table: pd.DataFrame) -> Flags:
        return of_complete_rows(table, self.model.columns, lambda points: self.membership.of(points) > LIKELY)

    def __str__(self) -> str:
        return f"the members of a {self.of}"


class Joined(Selection):
    kind: Literal["and", "or"]
    parts: tuple[AnySelection, ...] = Field(min_length=2)

    @classmethod
    def of(cls, kind: str, *sides: Selection) -> Self:
        """Flat, so that a long chain is not deep."""
        if not all(isinstance(side, Selection) for side in sides):
            raise InputError("A selection combines only with another, such as gw.where(...).")
        parts = [
            part for side in sides for part in (side.parts if isinstance(side, cls) and side.kind == kind else [side])
        ]
        return cls.model_validate({"kind": kind, "parts": parts})

    def _holds(self, table: pd.DataFrame) -> Flags:
        combine, held = np.logical_and if self.kind == "and" else np.logical_or, self.parts[0].holds(table)
        for part in self.parts[1:]:
            held = combine(held, part.holds(table))
        return held

    def __str__(self) -> str:
        return f" {self.kind} ".join(f"({part})" for part in self.parts)


class Not(Selection):
    kind: Literal["not"] = "not"
    part: AnySelection

    def _holds(self, table: pd.DataFrame) -> Flags:
        return ~self.part.holds(table)

    def __str__(self) -> str:
        return f"not ({self.part})"


type AnySelection = Annotated[Rule | Polygon | Group | InWindow | Members | Joined | Not, Field(discriminator="kind")]


class _Versioned(Frozen):
    format: int


class _Saved(_Versioned):
    selection: AnySelection


def where(expression: str) -> Selection:
    """The rows for which a condition holds.

    Parameters
    ----------
    expression : str
        As in a recipe's filter. A name with spaces or signs goes between backticks.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import gw_app as gw
    >>> int(gw.Explorer(gw.sample("vehicle")).selected(gw.where("Comp > 110")).sum())
    16
    """
    if not isinstance(expression, str):
        raise InputError('A condition is text, such as "CD3 > 2".')
    parsed(expression)
    return Rule(expression=expression)


def polygon(x: Hashable, y: Hashable, corners: Iterable[Any]) -> Selection:
    """The rows inside a polygon on two columns.

    Parameters
    ----------
    x, y : column names
    corners : sequence of (x, y)
        Three or more, in order, in the columns' own units.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import pandas as pd, gw_app as gw
    >>> triangle = gw.polygon("a", "b", [(0, 0), (0, 3), (3, 0)])
    >>> triangle.holds(pd.DataFrame({"a": [1, 2], "b": [1, 2]})).tolist()
    [True, False]
    """
    try:
        return Polygon(x=column_name(x), y=column_name(y), corners=np.asarray(list(corners), float).tolist())
    except TypeError, ValueError:
        raise InputError("A polygon needs three or more corners, each a pair of finite numbers.") from None


def group(label: Hashable, value: object) -> Selection:
    """The rows of one group.

    Parameters
    ----------
    label : column name
    value : one of its values

    Returns
    -------
    Selection

    Examples
    --------
    >>> import gw_app as gw
    >>> gw.Explorer(gw.sample("vehicle")).within(gw.group("Class", "bus")).n_rows
    218
    """
    if pd.api.types.is_list_like(value):
        raise InputError("A group is one value. Combine several with |.")
    return Group(label=column_name(label), name=group_name(value))
