"""Columns laid out as (tiles, columns, TILE), as the kernels read them."""

from collections.abc import Callable, Sequence

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.threads import in_runs
from gw_app.estimator.kernels import TILE
from gw_app.estimator.lanes import LINE

PART_VALUES = 2**16  # filled at once, within the second-level cache

Columns = Sequence[Floats] | Floats


def tiled(values: Columns) -> Floats:
    tiles = _room(len(values[0]), len(values))
    _fill(tiles, values)
    return tiles


def tiled_in_parts(n: int, p: int, fetch: Callable[[slice], Columns]) -> tuple[Floats, Floats]:
    """The tiles, and for each its lowest values followed by its highest. `fetch` gives a run of rows."""
    tiles, step = _room(n, p), 1 + PART_VALUES // (p * TILE)
    corners = np.empty((len(tiles), 2 * p))

    def fill(run: slice) -> None:
        _fill(tiles[run], fetch(slice(run.start * TILE, run.stop * TILE)))
        corners[run] = np.hstack([tiles[run].min(2), tiles[run].max(2)])

    in_runs(fill, len(tiles), step)
    return tiles, corners


def _room(n: int, p: int) -> Floats:
    """On a cache line. NumPy, unlike Numba, asks for huge pages, which halves the time to fill them."""
    size = -(-n // TILE) * p * TILE
    spare = np.empty(size + LINE)
    skip = -(spare.ctypes.data // 8) % LINE
    return spare[skip : skip + size].reshape(-1, p, TILE)


def _fill(tiles: Floats, values: Columns) -> None:
    """The last tile is filled up with repeats."""
    full, rest = divmod(len(values[0]), TILE)
    for j, column in enumerate(values):
        tiles[:full, j] = column[: full * TILE].reshape(full, TILE)
        if rest:
            tiles[full, j, :rest], tiles[full, j, rest:] = column[full * TILE :], column[-1]
