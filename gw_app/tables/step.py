"""What all steps of a recipe share. They are plain data, so a log entry can remember them. Rows keep their index.

A step gets the table's `attrs` as its `record`, and adds there what it changed:

- `notes`: sentences on what it left out.
- `changed`: by column, the word for what was done to its values under its own name.
- `rescaled`: by column, the fields of its `Rescaling`.
- `renamed`: by the file's name of a column, its present one.
"""

from typing import Any, Protocol, cast

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.common.wording import counted
from gw_app.tables.scales import Rescaling

type Record = dict[Any, Any]


class Fitted(Protocol):
    """A step that has learned all that it needs."""

    def apply(self, table: pd.DataFrame, record: Record) -> pd.DataFrame: ...


class BaseStep(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def fit(self, table: pd.DataFrame) -> Fitted:
        """Most steps learn nothing."""
        return cast("Fitted", self)


def count_lost(before: int, after: Floats, what: str, record: Record) -> Floats:
    after = np.where(np.isfinite(after), after, np.nan)
    if lost := before - int(np.isfinite(after).sum()):
        record["notes"].append(f"{what} has no value for {counted(lost, 'row')}.")
    return after


def note_change(record: Record, name: str, word: str, rescaling: Rescaling | None = None) -> None:
    """After a second change, a column's axis shows its plain values."""
    changed, rescaled = record.setdefault("changed", {}), record.setdefault("rescaled", {})
    if rescaling and name not in changed:
        rescaled[name] = list(rescaling)
    else:
        rescaled.pop(name, None)
    changed[name] = f"{word} {changed.get(name, '')}".strip()


def check_new(table: pd.DataFrame, name: str) -> None:
    if name in table.columns:
        raise InputError(f"There is already a column named {name!r}.")
