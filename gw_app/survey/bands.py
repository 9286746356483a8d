"""Whether a population is a peak, or runs on as a bar or sheet."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from gw_app.common.arrays import Floats
from gw_app.common.progress import silent
from gw_app.estimator.rows import Rows
from gw_app.estimator.sizing import window_holding
from gw_app.estimator.window import Window
from gw_app.follow.confirm import fit_at, holds_band
from gw_app.follow.crest import Crest, follow, running_dimension
from gw_app.mixture.model import Components
from gw_app.mixture.space import Space
from gw_app.mixture.study import Study
from gw_app.survey.propose import SLIGHT_GAIN, gain_over_one

LEVEL_KURTOSIS = -0.7  # rows spread evenly have -1.2, and normal ones 0
SHORTEST = 5.0  # window widths


def level_axes(points: Floats) -> tuple[Floats, int]:
    """Axes one standard deviation long, as columns, and how many of the first the rows surely lie level along."""
    (n, p), offsets = points.shape, points - points.mean(0)
    sphere = np.linalg.cholesky(offsets.T @ offsets / n + 1e-12 * np.eye(p))
    sphered = np.linalg.solve(sphere, offsets.T)
    fourth, axes = np.linalg.eigh(sphered * np.square(sphered).sum(0) @ sphered.T / n)
    for k in dict.fromkeys([p, int((fourth - (p + 2) < LEVEL_KURTOSIS).sum())]):
        # Mardia's test. A small normal cloud always has some directions that look a little flat.
        excess = np.mean(np.square(axes[:, :k].T @ sphered).sum(0) ** 2) - k * (k + 2) * (n - 1) / (n + 1)
        if k and excess < k * LEVEL_KURTOSIS and ndtr(excess / np.sqrt(8 * k * (k + 2) / n)) < 1e-3 / p:
            return sphere @ axes, k
    return sphere @ axes, 0


def find_band(study: Study, rows: Rows, pieces: Components) -> tuple[Crest, bool] | None:
    """The crest through a population's rows, which are in random order, and whether half of them confirm it.

    It must also show among all rows, since a cut can leave a strip of a sheet.
    """
    space = study.space
    starts = [(running_dimension(fit_at(rows, window).theta), window) for window in _starts(space, rows, pieces)]
    for k, window in sorted(starts, key=lambda start: start[0]):  # to too narrow a window, a thick bar is a sheet
        crest = follow(rows, window, k, silent) if k else None
        if crest is None or min(crest.level_side, np.sqrt(12) * crest.spreads().min()) < SHORTEST:
            continue
        some = rows.take(np.arange(min(rows.n, 200)))
        away = np.min([crest.window.moved(node).squared_distance(some) for node in crest.path], axis=0)
        holds_most = np.quantile(away, 0.8) < space.p
        if holds_most and all(holds_band(among, crest.window, crest.interior, k) for among in (rows, study.rows)):
            searched, unseen = (rows.subset(np.arange(half, rows.n, 2)) for half in (0, 1))
            twin = follow(searched, crest.window, k, silent)
            return crest, twin is not None and holds_band(unseen, twin.window, twin.interior, k)
    return None


def _starts(space: Space, rows: Rows, pieces: Components) -> Iterator[Window]:
    points = space.points(rows.take(np.arange(rows.n)))
    top = pieces.centers[pieces.weights.argmax()]
    if gain_over_one(pieces, points) > SLIGHT_GAIN:  # there may be a bend
        yield from map(space.window(top, pieces.pooled_shape).scaled, (2, 3.5))
        for share in (0.1, 0.04):  # with almost no noise, pieces are needles whose windows stop at every chance gap
            yield window_holding(rows, space.to_data(top), max(share * rows.n, min(40, rows.n / 3)))
    axes, k = level_axes(points)
    if 0 < k < space.p:
        widths = np.where(np.arange(space.p) < k, 0.45, 2)  # inside its length, and well over its thickness
        yield space.window(points.mean(0), axes * widths**2 @ axes.T)
