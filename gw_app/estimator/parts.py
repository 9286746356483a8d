"""Whether a window holds several groups. Half of its rows propose a boundary, and the other half test it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gw_app.common.arrays import Flags, Floats
from gw_app.estimator.boundary import CONFIRMING_Z, dip_test
from gw_app.estimator.fit import LocalFit
from gw_app.estimator.lumps import likeliest_pairs, lumpiness
from gw_app.estimator.rows import Rows
from gw_app.estimator.window import Window

FEWEST_ROWS, MOST_ROWS = 40, 1600
SURELY_DRAWN = 0.5  # of the usual weight in the window. Fainter rows are drawn in proportion
COLUMNS, AXES = 3, 5  # that are looked at. In many columns, shape lives in a few directions
COLUMN_WEIGHT = 0.7  # the axes hold most of what the columns do
MOST_CLUSTERS, CLUSTER_ROWS = 7, 20
WORTH_A_TEST = (1.5, 2.5, 3.0)  # the rough z of a first proposal, and of the next ones if it fails
WHOLE_WIDTH = 3.0  # standard deviations; stands in for a window that sees everything
WILD = 30.0  # standard deviations
PART_WIDTH = 1.7  # of a part's window across the boundary, in the part's own standard deviations


@dataclass(frozen=True, eq=False)
class Part:
    """The rows on one side of a dip."""

    name: str  # the column that best sets it apart from the other, such as "high CD4"
    share: float  # of the rows in view
    center: Floats  # their mean
    _within: Window
    _band: Floats  # a linear form across the dip, in widths of its window
    _scale: Floats

    @cached_property
    def window(self) -> Window:
        """The one that found it, times a band around it, so that what was left out stays out."""
        root, miss = np.vstack([self._within.root, self._band]), self._band @ (self.center - self._within.center)
        step = np.linalg.lstsq(root * self._scale, np.append(np.zeros(len(root) - 1), miss))[0] * self._scale
        return Window.from_root(self._within.center + step, np.linalg.qr(root, "r"))


@dataclass(frozen=True, eq=False)
class Parting:
    """The clearest dip among the rows in view."""

    across: Floats  # a row's place across the dip is its product with this
    direction: Floats  # how far the smaller part lies from the larger in each column, over their spread
    z: float  # on the rows that had no say in where it is
    parts: tuple[Part, Part]  # the larger first

    def runs_along(self, fit: LocalFit) -> bool:
        """Whether it is the dip of the fit's widest axis."""
        along = self.across @ fit.directions
        return bool(along[0] ** 2 > along @ along / 2)


def find_parting(rows: Rows, fit: LocalFit) -> Parting | None:
    """The rows are drawn with a chance that is log-concave, as the window is, so the drawing makes no dip."""
    sample, usual = fit.sums.sample, fit.sums.log_weight_sum - np.log(fit.sums.n_eff)
    if (count := min(int(np.count_nonzero(sample.keys > usual + np.log(SURELY_DRAWN))), MOST_ROWS)) < FEWEST_ROWS:
        return None
    drawn, half = np.argsort(sample.keys)[-count:], count // 2
    offsets = sample.points.T.take(np.concatenate([drawn[1::2], drawn[::2]]), axis=1)
    for j, column in enumerate(rows.columns):
        column.loosen(offsets[j], j)
    if len(fit.sums.window.root) < rows.p:  # then nothing holds a wild row back
        offsets.clip(*(rows.median[:, None] + way * WILD * rows.scale[:, None] for way in (-1, 1)), out=offsets)
    offsets -= fit.sums.mean[:, None]
    looks, places = _leading(offsets, half, fit.coordinates[:, :AXES].T, rows.free)
    seen, unseen = places[:, :half].copy(), places[:, half:]
    rough, pairs = likeliest_pairs(seen, min(MOST_CLUSTERS, max(2, half // CLUSTER_ROWS)))
    for k, least in zip(np.argsort(-rough), WORTH_A_TEST, strict=False):
        if rough[k] < least:
            break
        z, line, profile = dip_test(seen.T[pairs[k] == 1], seen.T[pairs[k] == 2], seen.T, unseen.T)
        beyond = line.places(places.T) > profile.bottom
        if z > CONFIRMING_Z and 1 < beyond.sum() < count - 1:
            way = 1 if beyond.mean() < 0.5 else -1
            return _parting(rows, fit, offsets, beyond == (way > 0), way * line.axes[:, 0] @ looks, z)
    return None


def _leading(offsets: Floats, half: int, axes: Floats, free: Flags) -> tuple[Floats, Floats]:
    """The lumpiest columns and the widest axes, and the rows along them. Each counts by how lumpy its first half is."""
    spreads, weights = lumpiness(offsets, half)
    columns = np.argsort(-weights * free)[:COLUMNS]
    looks = np.vstack([np.eye(len(offsets))[columns], axes])
    places = looks @ offsets
    gains = np.append(
        COLUMN_WEIGHT * (weights / spreads * free)[columns], np.divide(*lumpiness(places[-len(axes) :], half)[::-1])
    )
    return looks * gains[:, None], places * gains[:, None]


def _parting(rows: Rows, fit: LocalFit, offsets: Floats, smaller: Flags, across: Floats, z: float) -> Parting:
    sums, places, sides = fit.sums, across @ offsets, np.array([~smaller, smaller])
    weights = sides / sides.sum(1, keepdims=True)
    means = weights @ offsets.T
    variance = np.sum(weights @ np.square(offsets.T) - means**2, 0) + (rows.scale / 10) ** 2
    contrast = (means[1] - means[0]) * rows.free / np.sqrt(variance)
    within = sums.window if len(sums.window.root) else Window(sums.mean + offsets.mean(1), WHOLE_WIDTH * rows.scale)

    def part(side: int, way: int) -> Part:
        band, center = across / (PART_WIDTH * places[sides[side]].std()), sums.mean + means[side]
        return Part(_name(way * contrast, rows.names), float(sides[side].mean()), center, within, band, rows.scale)

    return Parting(across, contrast, z, (part(0, -1), part(1, 1)))


def _name(contrast: Floats, names: tuple[str, ...]) -> str:
    """What a part has, if it has anything of note, and else what it lacks."""
    if contrast.max() > -contrast.min() / 2:
        return f"high {names[contrast.argmax()]}"
    return f"low {names[contrast.argmin()]}"
