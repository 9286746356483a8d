"""A name for what a window holds, which neither noise nor the data's edge can fake."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtri, ndtr

from gw_app.common.arrays import Flags, Floats
from gw_app.estimator.fit import LocalFit
from gw_app.estimator.rows import Rows
from gw_app.estimator.sums import WeightedSums
from gw_app.estimator.uncertainty import Influence

Kind = Literal["peak", "valley", "saddle", "bar", "sheet", "parts", "slope", "flat", "edge", "unresolved", "empty"]
Verdict = Literal["concentrated", "dipping", "flat", "unresolved", "edge", "ignored"]
Doubt = Literal["few rows", "noise", "no single top", "edge or crest", "pinned"]

FEWEST_ROWS, TIGHT = 20, 0.5
LEAST_CURVATURE = np.log(1.25)  # a Gaussian over twice the window's width runs past it (the paper's rule)
MOST_FLAT = np.log(1.5)  # flat means that θ is surely within this factor of 1
LEAST_RUN = np.log(0.45)  # along a bar the rows surely spread about as far as the window, or farther
LEAST_EDGE_SKEW = 0.3
LEAST_FLAT_TOP = 0.3  # negative excess kurtosis; a uniform's is 1.2
LEVEL_KURTOSIS_VARIANCE = 11  # per row; few rows that happen to lack tails would understate their own error
LEVEL_TOP, NO_TOP = 1.2, 1.5  # the same, over all axes at once. A box has the first, and a ring 2
MOST_ENCLOSING = 10  # axes; over more, clouds of unlike spread look hollow too
TOP_ROWS_PER_AXIS = 5
THIN = 0.1  # θ below which a band is a bar whatever its cross-section
WALL_DISTANCE, WALL_LEAK = 1.6, 0.005  # a Gaussian has 0.055 of its rows past this many standard deviations
FAR_WALL = 2.0  # level rows cut off sharply enough to be skewed end within this
# Kurtosis − skew² − 1 is 0 for two points, and about 1.5 + 0.6 skew² at a wall.
TWO_PARTS = 0.6  # two clusters stay under this share of that
RUNNING_ON = np.log(0.8)  # axes that noise cannot tell from flat ones run on, if they average this
STEEP = 0.7  # widths of drift along such axes, past which they are a cloud's flank
SMALL_BOX, LEVEL_MISS = 1.2, 0.05  # a box of fewer widths is seen whole; the most that its variances may be off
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
    doubt: Doubt | None = None  # why it is unresolved, or what a name leaves open
    flat_top: int | None = None  # an axis along which the rows gather with no sharp top
    wall: int | None = None  # one along which they gather, and stop abruptly on one side


def rows_needed(dimensions: int) -> int:
    return max(FEWEST_ROWS, 2 * dimensions)


def noise_margin(fit: LocalFit) -> Floats:
    """How far noise alone can push each log θ. Sorting spreads eigenvalues, more so with more of them."""
    drift2 = fit.drift**2
    return (1 + 1.35 * np.sqrt(np.count_nonzero(fit.theta))) * np.sqrt(
        (0.75 + drift2 / 4 + drift2**2 / 16) / fit.sums.n_eff
    )


def name_shape(rows: Rows, influence: Influence, *, piled: bool, is_parted: bool) -> Name:
    """`piled` rows lie at a column's limit, which hollows out the middle and is no sign of a ring."""
    fit = influence.fit
    sums, limited = fit.sums, fit.theta > 0
    unknown: tuple[Verdict, ...] = tuple("unresolved" if on else "ignored" for on in limited)
    if sums.nearest > chdtri(max(1, len(sums.window.root)), EMPTY_LEVEL):
        return Name("empty", unknown)
    few = sums.n_eff < rows_needed(len(limited))
    if few and is_parted:
        return Name("parts", unknown)
    if few:
        # Few rows overstate the widest axis, so if even that is narrow, they gather in all directions.
        if sums.n_eff >= FEWEST_ROWS and limited.all() and fit.theta[0] < TIGHT and fit.drift @ fit.drift < 1:
            return Name("peak", _verdicts(~limited, limited), curved=limited, doubt="few rows")
        return Name("unresolved", unknown, doubt="few rows")

    # An ignored direction says nothing of the shape, unless the window is the whole data set.
    judged = limited if limited.any() else ~limited
    log_theta, margin = np.log(np.maximum(fit.theta, 1e-300)), noise_margin(fit)
    bent = judged & (np.abs(log_theta) > np.maximum(margin, LEAST_CURVATURE))
    concentrated, dipping, loose = bent & (log_theta < 0), bent & (log_theta > 0), judged & ~bent
    flat = loose & (np.abs(log_theta) + margin < MOST_FLAT)
    if is_parted and not dipping.any():  # else it may be the saddle between them
        return Name("parts", _verdicts(bent & False, concentrated, dipping, flat, loose))
    edge, maybe_edge, walled, flat_top = _cross_sections(influence, concentrated, log_theta)
    # One of many like axes is always lopsided by chance. Level rows up to a wall spread further than the others.
    walled |= edge
    plain = concentrated & ~walled & ~maybe_edge
    stands_out = ((log_theta > log_theta[:, None] - np.log(2)) & plain).sum(1) < 2
    along_a_wall = loose.any() and plain.sum() <= walled.sum() + 1
    edge, maybe_edge = (
        walled if along_a_wall else edge & stands_out,
        maybe_edge & (plain @ (1.0 * (fit.theta > THIN)) < 2),
    )
    if not (piled or edge.any()) and (walled | flat_top).any() and _fills_the_columns(rows, sums):
        edge = concentrated
    verdicts = _verdicts(edge, concentrated, dipping, flat, loose)
    if edge.any():
        return Name("edge", verdicts)
    sloping = 2 * sums.n_eff * (fit.drift @ fit.drift) > chdtri(judged.sum(), SLOPE_LEVEL)
    if not bent.any():
        if sloping:
            return Name("slope", verdicts)
        if (flat != judged).any():
            return Name("unresolved", verdicts, doubt="noise")
        is_shell = _has_no_top(influence, judged)  # which spreads like level rows in a window of just its size
        return Name("unresolved", verdicts, doubt="no single top") if is_shell else Name("flat", verdicts)
    curved = ~loose
    reach2 = fit.theta * (fit.stationary(curved) - fit.center) ** 2
    if (
        reach2[concentrated].sum() > chdtri(max(1, concentrated.sum()), REGION_LEVEL)
        or (reach2[dipping] > DIP_REACH**2).any()
    ):
        return Name("slope", verdicts)
    if maybe_edge.sum() > (0 if loose.any() else concentrated.sum() / 2):
        return Name("unresolved", verdicts, doubt="edge or crest")
    beyond_a_band = concentrated & ((fit.theta > THIN) | ~(loose | dipping).any())
    flat_top &= beyond_a_band
    if not piled and flat_top.any() and _has_no_top(influence, beyond_a_band):
        return Name("unresolved", verdicts, doubt="no single top")

    dimension, is_clear = int(loose.sum()), not loose.any() or _runs_past(log_theta, margin, bent, loose)
    if not is_clear:
        # No gap parts the two kinds of axes, so they are judged as wholes.
        gap = log_theta[loose].mean() - log_theta[concentrated].mean() if concentrated.any() else 0
        if np.linalg.norm(fit.drift[loose]) > STEEP:
            return Name("slope", verdicts)
        if not (log_theta[loose].mean() > RUNNING_ON and gap > 2 * margin.mean()):
            if concentrated.sum() < max(2, dimension) or dipping.any():
                return Name("unresolved", verdicts, doubt="noise")
            dimension = 0
    if dimension:
        verdicts = tuple("flat" if verdict == "unresolved" else verdict for verdict in verdicts)
    if dipping.any():
        return Name("saddle" if concentrated.any() else "valley", verdicts, int(loose.sum()), curved)
    kind: Kind = "peak" if dimension == 0 else "bar" if dimension == 1 else "sheet"
    return Name(kind, verdicts, dimension, curved, None if is_clear else "noise", _first(flat_top), _first(walled))


def _verdicts(*axes: Flags) -> tuple[Verdict, ...]:
    words: tuple[Verdict, ...] = ("edge", "concentrated", "dipping", "flat", "unresolved", "ignored")
    return tuple(words[k] for k in np.argmax([*axes, np.ones_like(axes[0])], 0))


def _first(axes: Flags) -> int | None:
    return int(axes.argmax()) if axes.any() else None


def _fills_the_columns(rows: Rows, sums: WeightedSums) -> bool:
    """Whether the rows spread as if they lay level from each column's least value to its greatest."""
    pull = np.sqrt(np.diag(sums.window.V)[rows.free])
    ends = (np.array([rows.low, rows.high]) - sums.window.center)[:, rows.free] * pull
    if not (ends[1] - ends[0] > SMALL_BOX).all():
        return False
    heights = np.exp(-(ends**2) / 2) / np.sqrt(2 * np.pi) / np.maximum(np.diff(ndtr(ends), axis=0), 1e-9)
    level = 1 - np.diff(ends * heights, axis=0)[0] - np.diff(heights, axis=0)[0] ** 2
    misses = np.diag(sums.covariance)[rows.free] * pull**2 / np.maximum(level, 1e-9) - 1
    return bool(np.median(np.abs(misses)) < LEVEL_MISS + 1 / np.sqrt(sums.n_eff))


def _has_no_top(influence: Influence, concentrated: Flags) -> bool:
    """Whether the rows lie around their middle, as in a ring, a shell or two clumps, however those are turned."""
    count = len(y := influence.y.T[np.flatnonzero(concentrated)[:MOST_ENCLOSING]])
    fourth = (y * (influence.weights * (np.square(y).sum(0) - count))) @ y.T
    noise = 3 * count / np.sqrt(min(influence.fit.sums.n_eff, len(influence.weights)))
    return bool(np.linalg.eigvalsh(fourth)[0] - 2 < -max(NO_TOP, LEVEL_TOP + noise))


def _runs_past(log_theta: Floats, margin: Floats, bent: Flags, loose: Flags) -> bool:
    """The loose axes are surely long, and stand clear of the curved ones."""
    gap = np.abs(log_theta[bent][:, None] - log_theta[loose])
    clear = gap > np.maximum(margin[bent][:, None] + margin[loose], MOST_FLAT)
    return bool(clear.all() and (log_theta - margin > LEAST_RUN)[loose].all())


def _cross_sections(influence: Influence, concentrated: Flags, log_theta: Floats) -> tuple[Flags, ...]:
    """Which concentrated axes are an edge, might be one, end at a wall, or have a flat top.

    Axes of like θ are mixed at random, which dilutes the moments along each. So each is also
    judged together with its likes, by moments that no rotation among them changes.
    """
    edge, maybe_edge, flat_top = np.zeros((3, len(log_theta)), bool)
    if not concentrated.any():
        return (edge,) * 4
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
    edge[concentrated] |= walled[concentrated] & cut_like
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
    flat_top &= influence.fit.sums.n_eff >= TOP_ROWS_PER_AXIS * len(log_theta)
    return edge & ~parted.any(), maybe_edge & ~parted.any(), walled, flat_top | parted


def _stops_abruptly(influence: Influence, concentrated: Flags) -> tuple[Flags, Flags]:
    """Axes along which rows crowd against a wall, and those along which two unequal clusters only look so.

    Walls often lie along columns, so the columns are looked at as well as the axes.
    """
    fit = influence.fit
    lengths = np.linalg.norm(fit.directions, axis=1)
    looks = np.vstack([np.eye(len(concentrated)), fit.directions[lengths > 0] / lengths[lengths > 0, None]])
    is_band = not concentrated.all()  # whose thin axes a bend would skew
    looks = looks[(looks**2 @ concentrated > 0.6) & (looks**2 @ fit.theta >= THIN * is_band)]
    skew, skew_se, beyond, kurtosis = influence.skews(looks, WALL_DISTANCE)
    skewed, parted = (
        np.abs(skew) > np.maximum(LEAST_EDGE_SKEW, 3 * skew_se),
        kurtosis + 2 - skew**2 < TWO_PARTS * (1.5 + 0.6 * skew**2),
    )
    nearest_axis = np.abs(looks * concentrated).argmax(1) == np.arange(len(concentrated))[:, None]
    return (nearest_axis & skewed & (beyond < WALL_LEAK)).any(1), (nearest_axis & skewed & parted).any(1)
