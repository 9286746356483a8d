"""Array types, and small helpers for arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def frozen(values: Floats) -> Floats:
    """A read-only copy, for values that are cached or shared between threads."""
    copy = np.array(values, dtype=float)
    copy.flags.writeable = False
    return copy


def triangle(matrix: Floats) -> Floats:
    """An upper triangular R with R'R = matrix'matrix."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))
