"""Which classes can be drawn, and the density of one."""

from collections.abc import Hashable, Sequence

import numpy as np

from gw_app.common import needs
from gw_app.common.arrays import Ints
from gw_app.common.errors import InputError
from gw_app.estimator.rows import Rows
from gw_app.sections.components import Basis
from gw_app.sections.density import Density

FEWEST_IN_CLASS = 10
MOST_IN_DENSITY = 10**6  # rows, drawn at random; ten times as many would narrow the kernels by only a quarter


def density_of(
    rows: Rows, positions: Ints, basis: Basis, components: int, columns: Sequence[Hashable], seed: int
) -> Density:
    if not isinstance(components, int | np.integer) or components < 1:
        raise InputError("The number of components must be a whole number, 1 or more.")
    if len(positions) < FEWEST_IN_CLASS:
        raise InputError(f"A density needs {FEWEST_IN_CLASS} rows, and there are {len(positions)}.")
    count, basis = min(len(positions), MOST_IN_DENSITY), basis.leading(components)
    needs.DENSITY.state(count, rows.p, needs.DENSITY_BYTES * count * len(basis.variances) + 16 * rows.n)
    return Density(rows.take(np.random.default_rng(seed).permutation(positions)[:count]), basis, rows.step, columns)
