"""A list of steps, fitted on one table and applied to any."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, Self

import pandas as pd

from gw_app.common.errors import InputError
from gw_app.tables.blocks import BlockTable, in_memory
from gw_app.tables.cluster import is_dask_frame
from gw_app.tables.given import given_table
from gw_app.tables.step import Fitted, Record
from gw_app.tables.steps import Filter, FittedComponents, Lags, Step, as_step
from gw_app.tables.transforms import Transform

type Rows = pd.DataFrame | BlockTable


class Recipe:
    """Steps that prepare a table. The cofactors, components and ranks of the first serve every other.

    Parameters
    ----------
    steps : list of dict
        Each has a `kind` and that kind's fields, as the manual's page on files lists them.

    Examples
    --------
    >>> import pandas as pd, gw_app as gw
    >>> recipe = gw.Recipe([{"kind": "rank", "columns": ["x"]}]).fit(pd.DataFrame({"x": [1, 2, 3, 4]}))
    >>> recipe.transform(pd.DataFrame({"x": [2, 300]}))["rank x"].tolist()
    [0.5, 1.0]
    """

    def __init__(self, steps: Iterable[Step | Mapping[str, Any]]) -> None:
        if isinstance(steps, Mapping | Recipe):
            raise InputError("This needs a list of steps. To apply a Recipe, call its transform(table).")
        self.steps = tuple(map(as_step, steps))
        self._fitted: list[Fitted] | None = None

    def fit(self, table: Rows) -> Self:
        """Learns from a table.

        Parameters
        ----------
        table : DataFrame, Dask frame or table in blocks

        Returns
        -------
        Recipe
            This one.

        Examples
        --------
        >>> import gw_app as gw
        >>> gw.Recipe([{"kind": "components", "count": 2}]).fit(gw.sample("pollen"))
        <Recipe, fitted: first 2 principal components>
        """
        self.fit_transform(table)
        return self

    def fit_transform(self, table: Rows) -> Rows:
        """Learns from a table, and prepares it.

        Parameters
        ----------
        table : DataFrame, Dask frame or table in blocks

        Returns
        -------
        DataFrame or table in blocks
            As from `transform`.

        Examples
        --------
        >>> import gw_app as gw
        >>> list(gw.Recipe([{"kind": "components", "count": 2}]).fit_transform(gw.sample("pollen")))
        ['PC 1', 'PC 2']
        """
        table, steps = _checked(table), []
        for step in self.steps:
            steps.append(fitted(step, table))
            table = applied(step, steps[-1], table)
        self._fitted = steps
        return table

    def transform(self, table: Rows) -> Rows:
        """Prepares a table as the first one was.

        Parameters
        ----------
        table : DataFrame, Dask frame or table in blocks

        Returns
        -------
        DataFrame or table in blocks
            Rows keep their index, and `attrs["notes"]` counts what the steps left out.

        Examples
        --------
        >>> import gw_app as gw
        >>> recipe = gw.Recipe([{"kind": "components", "count": 1}]).fit(gw.sample("pollen"))
        >>> bool(abs(recipe.transform(gw.sample("pollen") + 300)["PC 1"].mean()) > 10)
        True
        """
        if self._fitted is None:
            raise InputError("Fit the recipe first: Recipe(steps).fit(table).")
        table = _checked(table)
        for step, learned in zip(self.steps, self._fitted, strict=True):
            table = applied(step, learned, table)
        return table

    def __repr__(self) -> str:
        return f"<Recipe{'' if self._fitted is None else ', fitted'}: {'; '.join(map(str, self.steps))}>"


def prepare(table: Rows, recipe: Iterable[Step | Mapping[str, Any]]) -> Rows:
    """A table after some steps, which are fitted on it. For a second table, use `Recipe`.

    Parameters
    ----------
    table : DataFrame, Dask frame or table in blocks
    recipe : list of dict

    Returns
    -------
    DataFrame or table in blocks
        `attrs["notes"]` counts what the steps left out.

    Examples
    --------
    >>> import pandas as pd, gw_app as gw
    >>> gw.prepare(pd.DataFrame({"x": [100, 0]}), [{"kind": "log", "columns": ["x"]}]).attrs["notes"]
    ['log x has no value for 1 row.']
    """
    return Recipe(recipe).fit_transform(table)


def _checked(table: Rows) -> Rows:
    """Its steps are now the recipe's, so it gets no others unasked."""
    if is_dask_frame(table):
        table = given_table(table)
    if not isinstance(table, pd.DataFrame | BlockTable):
        raise InputError("A recipe needs a DataFrame. gw.read_table(path) gives one.")
    return recorded(table, _record_of(table))


def _record_of(table: Rows) -> Record:
    return {"notes": []} | deepcopy(table.attrs) | {"as read": False}


def recorded(table: Rows, record: Record) -> Rows:
    """The same rows, with these `attrs`."""
    if isinstance(table, BlockTable):
        return table.recording(record)
    table = table.copy(deep=False)
    table.attrs = record
    return table


def fitted(step: Step, table: Rows) -> Fitted:
    """The step, with what it learns from `table`."""
    if isinstance(table, BlockTable) and step.kind in ("rank", "components"):
        raise _too_large(step)
    return step.fit(in_memory(table))


def applied(step: Step, learned: Fitted, table: Rows) -> Rows:
    """The table after one step, as it was fitted. `attrs["recipe"]` has all steps so far, in words and in full."""
    record, told = _record_of(table), learned if isinstance(learned, Transform) else step
    record["recipe"] = [*record.get("recipe", []), [str(told), told.model_dump(mode="json")]]
    if not isinstance(table, BlockTable):
        return recorded(learned.apply(table, record), record)
    if isinstance(learned, Lags):
        raise _too_large(step)
    if not isinstance(learned, Filter | FittedComponents):
        notes = list(record["notes"])  # counts of a sample would mislead
        learned.apply(table.sample, record)
        return recorded(table.changing(partial(_on_block, learned)), record | {"notes": notes})
    kept = table.keeping(partial(_on_block, learned))
    if isinstance(learned, Filter):
        record["notes"].append(learned.note(kept.n_rows, table.n_rows))
    return recorded(kept.whole_if_it_fits(), record)


def _on_block(step: Fitted, block: pd.DataFrame) -> pd.DataFrame:
    return step.rows_of(block) if isinstance(step, Filter) else step.apply(block, {"notes": []})


def _too_large(step: Step) -> InputError:
    return InputError(
        f"The step “{step}” needs all rows at once, and they do not fit in memory. Keep fewer rows first."
    )
