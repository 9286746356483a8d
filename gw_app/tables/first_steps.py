"""The steps that a file gets unasked: a fitting scale for each dye, and a cut in an angle where it parts no rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gw_app.tables.blocks import in_memory
from gw_app.tables.columns import numbers_in, roles_of
from gw_app.tables.recipe import Rows, prepare
from gw_app.tables.scales import rescalings, unwrapping
from gw_app.tables.steps import Step
from gw_app.tables.transforms import Transform, Unwrap

LEAST_RAW = 20  # no value on a log or arcsinh scale is this large, and such a channel must not get a second


def first_steps(table: pd.DataFrame) -> list[Step]:
    roles, steps = roles_of(table.select_dtypes("number")), list[Step]()
    for name in [name for name, role in roles.items() if role == "angle"]:
        if found := unwrapping(numbers_in(table, name)):
            steps.append(Unwrap(column=str(name), start=found.start, period=found.size))
    as_read = table.attrs.get("stained", {})
    tops = {
        name: np.fmax.reduce(numbers_in(table, name), initial=0) for name in as_read if roles.get(name) == "measurement"
    }
    # A dim channel is raw too, if others are and nobody has changed it.
    raw = tuple(
        name
        for name, top in tops.items()
        if top > LEAST_RAW or (top == as_read[name] and max(tops.values()) > LEAST_RAW)
    )
    if raw:
        steps.append(Transform(kind="arcsinh", columns=raw, keep_name=True).with_cofactors(table))
    return steps


def on_first_scales(table: Rows, like: Mapping[Any, Any] | None = None) -> Rows:
    """A table as it was read, after its first steps, or else on the scales of the table whose `attrs` are `like`.

    Any other table is its user's own, and stays as it is.
    """
    if not table.attrs.get("as read"):
        return table
    if like is not None:
        steps: list[Step] = [
            Unwrap(column=name, start=scale.start, period=scale.size)
            if scale.kind == "unwrap"
            else Transform(kind=scale.kind, columns=(name,), cofactor=scale.size, keep_name=True)
            for name, scale in rescalings(like).items()
            if name in table.columns
        ]
        return prepare(table, steps)
    if not (steps := first_steps(in_memory(table))):
        return table
    table = prepare(table, steps)
    table.attrs["notes"] += [f"Prepared the file: {step}." for step in steps]
    return table
