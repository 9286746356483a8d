"""Whether rows close all round a hole. A few clusters, or two arms of a spiral, spread as a ring does, and do not."""

import numpy as np
import scipy

from gw_app.common.arrays import Floats
from gw_app.holes.measure import RIM, Hollow
from gw_app.holes.whitened import Whitened
from gw_app.survey.graph import nearest_neighbors

CLEAR_CENTER = 0.5  # radii
FULLEST = 0.4  # of the rows expected
WALL_REACH, WALL_BLUR, CELLS = 2.5, 0.2, 100  # of the map of a section, in radii
LONGEST_SECTION = 4  # times its width
WAY_OUT = 0.06  # a pass is open if it rises less than this, of the way from the bottom up to the rim
RIM_ROWS, NEIGHBORS = 1500, 20
WIDEST_TURN = np.pi / 3  # between two neighbors, as seen from the hole's center


def walled_directions(whitened: Whitened, hollow: Hollow, m: int) -> int:
    """Of its m narrowest axes, how many end in rows. 0 unless they close all round its section in the first two."""
    offsets = whitened.rows.take(whitened.positions) - hollow.window.center
    y = offsets @ hollow.window.root[:m].T / hollow.profile.radius
    section = np.flatnonzero(np.linalg.norm(y[:, 2:], axis=1) < 1)
    if hollow.seen > FULLEST * hollow.expected or _drains(y[section, :2], y[:, :2].std(0)):
        return 0
    away = np.linalg.norm(y[section, :2], axis=1)
    rim = section[(away > CLEAR_CENTER) & (away < WALL_REACH)][:RIM_ROWS]
    if m < whitened.space.p and not _winds(whitened.points[rim], np.arctan2(*y[rim, :2].T)):
        return 0
    return min(m, 3) + int(np.cumprod(np.ptp(y[:, 3:], axis=0) > 1).sum())  # two would make it a ring


def _drains(section: Floats, spreads: Floats) -> bool:
    """Whether water would run out of the hole, on a map of the density. `spreads` give the body's own proportions."""
    edges, stretch = (
        np.linspace(-WALL_REACH, WALL_REACH, CELLS + 1),
        np.minimum(spreads.max() / spreads, LONGEST_SECTION),
    )
    counts = np.histogramdd(section, [edges, edges])[0]
    heights = scipy.ndimage.gaussian_filter(counts, WALL_BLUR / (edges[1] - edges[0]) / stretch)
    away = np.hypot(*np.meshgrid(*2 * [(edges[1:] + edges[:-1]) / 2]))
    floor = heights.flat[bottom := np.where(away < CLEAR_CENTER, heights, np.inf).argmin()]
    level = floor + WAY_OUT * max(0, heights[(away > 1) & (away < RIM)].mean() - floor)
    pools = scipy.ndimage.label(heights <= level)[0]
    return bool(pools.flat[bottom] in pools[away > WALL_REACH - 0.1])


def _winds(points: Floats, angles: Floats) -> bool:
    """Whether a chain of neighbors in all columns goes round. A curve that only crosses itself in projection has none.

    Each row has a twin, and a step past the angle π leads over to the twins. Only a way round joins a row to its own.
    """
    if (n := len(points)) <= NEIGHBORS:
        return False
    starts, ends = np.repeat(np.arange(n), NEIGHBORS), nearest_neighbors(points, NEIGHBORS)[0].ravel()
    turns = np.abs(angles[starts] - angles[ends])
    steps = np.isin(ends * n + starts, starts * n + ends) & (np.minimum(turns, 2 * np.pi - turns) < WIDEST_TURN)
    starts, ends = starts[steps], (ends + n * (turns > np.pi))[steps]
    both = np.append(starts, starts + n), np.append(ends, (ends + n) % (2 * n))
    graph = scipy.sparse.coo_array((np.ones(2 * len(starts)), both), (2 * n, 2 * n))
    joined = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    return bool((joined[:n] == joined[n:]).any())
