"""A name for what a window holds, which neither noise nor the data's edge can fake."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtri, ndtr

from gw_app.common.arrays import Flags, Floats
from gw_app.estimator.fit import LocalFit
from gw_app.estimator.uncertainty import Influence

Kind = Literal["peak", "valley", "saddle", "bar", "sheet", "slope", "flat", "edge", "unresolved", "empty"]
Verdict = Literal["concentrated", "dipping", "flat", "unresolved", "edge", "ignored"]
Doubt = Literal["few rows", "noise", "no single top", "edge or crest", "pinned"]

LEAST_CURVATURE = np.log(1.25)  # a Gaussian over twice the window's width runs past it (the paper's rule)
MOST_FLAT = np.log(1.5)  # flat means that θ is surely within this factor of 1
LEAST_RUN = np.log(0.45)  # along a bar the rows surely spread about as far as the window, or farther
LEAST_EDGE_SKEW = 0.3
LEAST_FLAT_TOP = 0.3  # negative excess kurtosis; a uniform's is 1.2
LEVEL_KURTOSIS_VARIANCE = 11  # per row; few rows that happen to lack tails would understate their own error
TOP_ROWS_PER_AXIS = 5
THIN = 0.1  # θ below which a band is a bar whatever its cross-section
WALL_DISTANCE, WALL_LEAK = 1.6, 0.005  # a Gaussian has 0.055 of its rows past this many standard deviations
FAR_WALL = 2.0  # level rows cut off sharply enough to be skewed end within this
# Kurtosis − skew² − 1 is 0 for two points, and about 1.5 + 0.6 skew² at a wall.
TWO_PARTS = 0.6  # two clusters stay under this share of that
DIP_REACH = 1.5  # widths; heavy tails curve like a dip whose bottom is farther off than this
SLOPE_LEVEL, REGION_LEVEL, EMPTY_LEVEL = 0.05, 0.01, 0.001  # tail areas of χ²


_EDGE_PLACES = np.linspace(-4, 5, 400)


def _cut_normal() -> tuple[Floats, Floats, Floats]:
    """Mean, variance and skewness of a unit window over flat rows that stop at an edge."""
    edge = _EDGE_PLACES
    mean = np.exp(-(edge**2) / 2) / np.sqrt(2 * np.pi) / ndtr(-edge)
    variance = 1 - mean * (mean - edge)
    return mean, variance, mean * ((mean - edge) * (2 * mean - edge) - 1) / variance**1.5


_EDGE_DRIFT, _EDGE_THETA, _EDGE_SKEW = _cut_normal()


def edge_distance(drift: float) -> float:
    """How far past the window's center level rows stop, given how far behind it their mean lies."""
    return -float(np.interp(drift, _EDGE_DRIFT, _EDGE_PLACES))


@dataclass(frozen=True)
class Name:
    kind: Kind
    verdicts: tuple[Verdict, ...]  # one per axis
    dimension: int = 0
    curved: Flags | None = None  # the axes along which the feature has a center, if it has one
    doubt: Doubt | None = None  # why it is unresolved
    flat_top: bool = False  # along some concentrated axis


def rows_needed(dimensions: int) -> int:
    return max(20, 2 * dimensions)


def noise_margin(fit: LocalFit) -> Floats:
    """How far noise alone can push each log θ. Sorting spreads eigenvalues, more so with more of them."""
    drift2 = fit.drift**2
    return (1 + 1.35 * np.sqrt(np.count_nonzero(fit.theta))) * np.sqrt(
        (0.75 + drift2 / 4 + drift2**2 / 16) / fit.sums.n_eff
    )


def name_shape(influence: Influence) -> Name:
    fit = influence.fit
    sums, limited = fit.sums, fit.theta > 0
    unknown: tuple[Verdict, ...] = tuple("unresolved" if on else "ignored" for on in limited)
    if sums.nearest > chdtri(max(1, len(sums.window.root)), EMPTY_LEVEL):
        return Name("empty", unknown)
    if sums.n_eff < rows_needed(len(limited)):
        return Name("unresolved", unknown, doubt="few rows")

    # An ignored direction says nothing of the shape, unless the window is the whole data set.
    judged = limited if limited.any() else ~limited
    log_theta, margin = np.log(np.maximum(fit.theta, 1e-300)), noise_margin(fit)
    bent = judged & (np.abs(log_theta) > np.maximum(margin, LEAST_CURVATURE))
    concentrated, dipping, loose = bent & (log_theta < 0), bent & (log_theta > 0), judged & ~bent
    flat = loose & (np.abs(log_theta) + margin < MOST_FLAT)
    edge, maybe_edge, flat_top = _cross_sections(influence, concentrated, log_theta)
    choices = [edge, concentrated, dipping, flat, loose], ["edge", "concentrated", "dipping", "flat", "unresolved"]
    verdicts: tuple[Verdict, ...] = tuple(np.select(*choices, default="ignored").tolist())

    if edge.any():
        return Name("edge", verdicts, flat_top=bool(flat_top.any()))
    sloping = 2 * sums.n_eff * (fit.drift @ fit.drift) > chdtri(judged.sum(), SLOPE_LEVEL)
    if not bent.any():
        if sloping:
            return Name("slope", verdicts)
        return Name("flat", verdicts) if (flat == judged).all() else Name("unresolved", verdicts, doubt="noise")
    curved = ~loose
    reach2 = fit.theta * (fit.stationary(curved) - fit.center) ** 2
    if (
        reach2[concentrated].sum() > chdtri(max(1, concentrated.sum()), REGION_LEVEL)
        or (reach2[dipping] > DIP_REACH**2).any()
    ):
        return Name("slope", verdicts)
    if maybe_edge.sum() > (0 if loose.any() else concentrated.sum() / 2):
        return Name("unresolved", verdicts, doubt="edge or crest", flat_top=bool(flat_top.any()))
    if (flat_top & ((fit.theta > THIN) | ~(loose | dipping).any())).any():
        return Name("unresolved", verdicts, doubt="no single top", flat_top=True)
    if loose.any() and not _runs_past(log_theta, margin, bent, loose):
        return Name("unresolved", verdicts, doubt="noise")

    dimension = int(loose.sum())
    verdicts = tuple("flat" if verdict == "unresolved" else verdict for verdict in verdicts)
    if dipping.any():
        return Name("saddle" if concentrated.any() else "valley", verdicts, dimension, curved)
    return Name("peak" if dimension == 0 else "bar" if dimension == 1 else "sheet", verdicts, dimension, curved)


def _runs_past(log_theta: Floats, margin: Floats, bent: Flags, loose: Flags) -> bool:
    """The loose axes are surely long, and stand clear of the curved ones."""
    gap = np.abs(log_theta[bent][:, None] - log_theta[loose])
    clear = gap > np.maximum(margin[bent][:, None] + margin[loose], MOST_FLAT)
    return bool(clear.all() and (log_theta - margin > LEAST_RUN)[loose].all())


def _cross_sections(influence: Influence, concentrated: Flags, log_theta: Floats) -> tuple[Flags, Flags, Flags]:
    """Which concentrated axes are an edge, might be one, or have no single top.

    Axes of like θ are mixed at random, which dilutes the moments along each. So each is also
    judged together with its likes, by moments that no rotation among them changes.
    """
    edge, maybe_edge, flat_top = np.zeros((3, len(log_theta)), bool)
    if not concentrated.any():
        return edge, maybe_edge, flat_top
    y, logs, drift = influence.y.T[concentrated].T, log_theta[concentrated], influence.fit.drift[concentrated]
    alike = (np.abs(logs[:, None] - logs) < np.log(2)).astype(float)
    count, radius2 = alike.sum(0), (alike @ influence.y2.T[concentrated]).T

    skew, skew_se = influence.mean_and_error(y, radius2, count + 2)
    own_skew, own_skew_se = (moment[concentrated] for moment in influence.skew)
    cut_like = np.abs(logs - np.log(np.interp(np.abs(drift), _EDGE_DRIFT, _EDGE_THETA))) < MOST_FLAT
    edge[concentrated] = cut_like & (own_skew * np.sign(drift) > np.maximum(LEAST_EDGE_SKEW, 3 * own_skew_se))
    if edge.any():  # a neighbor's tail skews a peak just so, but leaves a tail on the other side too
        edge[edge] = influence.skews(np.eye(len(edge))[edge], FAR_WALL)[2] < WALL_LEAK
    walled, parted = _stops_abruptly(influence, concentrated)
    edge = (edge | walled) & ~parted.any()
    halfway = np.interp(np.abs(drift), _EDGE_DRIFT, _EDGE_SKEW) / 2
    maybe_edge[concentrated] = cut_like & (skew * np.sign(drift) > np.maximum(halfway, skew_se))

    own, own_se = (moment[concentrated] for moment in influence.kurtosis)
    pooled, pooled_se = influence.mean_and_error(radius2, radius2, 2 * count + 4)
    pooled, pooled_se = pooled / count + count + 2, pooled_se / count
    own_se = np.maximum(own_se, np.sqrt(LEVEL_KURTOSIS_VARIANCE / influence.fit.sums.n_eff))
    pooled += 2 * (count + 2) / (influence.fit.sums.n_eff + 1)  # Mardia's correction for few rows
    flat_top[concentrated] = (own + 3 * own_se < -LEAST_FLAT_TOP) | (
        pooled < -np.maximum(LEAST_FLAT_TOP, 3 * pooled_se)
    )
    # With few rows per column, axes sorted by their spread have tails that chance has cut short.
    return (
        edge,
        maybe_edge & ~parted.any(),
        parted | flat_top & (influence.fit.sums.n_eff >= TOP_ROWS_PER_AXIS * len(log_theta)),
    )


def _stops_abruptly(influence: Influence, concentrated: Flags) -> tuple[Flags, Flags]:
    """Axes along which rows crowd against a wall, and those along which two unequal clusters only look so.

    Walls often lie along columns, so the columns are looked at as well as the axes.
    """
    fit = influence.fit
    lengths = np.linalg.norm(fit.directions, axis=1)
    looks = np.vstack([np.eye(len(concentrated)), fit.directions[lengths > 0] / lengths[lengths > 0, None]])
    looks = looks[(looks**2 @ concentrated > 0.6) & (looks**2 @ fit.theta > THIN)]
    skew, skew_se, beyond, kurtosis = influence.skews(looks, WALL_DISTANCE)
    skewed, parted = (
        np.abs(skew) > np.maximum(LEAST_EDGE_SKEW, 3 * skew_se),
        kurtosis + 2 - skew**2 < TWO_PARTS * (1.5 + 0.6 * skew**2),
    )
    nearest_axis = np.abs(looks * concentrated).argmax(1) == np.arange(len(concentrated))[:, None]
    return (nearest_axis & skewed & (beyond < WALL_LEAK)).any(1), (nearest_axis & skewed & parted).any(1)
