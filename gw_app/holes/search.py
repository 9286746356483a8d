"""Many starts of Smith's search, on one half of the rows."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.random import Generator

from gw_app.common.arrays import Floats
from gw_app.holes.objective import FAILED, minimize

SHARES = (0.03, 0.1, 0.25)  # n_w / n
SMALLEST_SHARE = 0.008  # also tried when it still holds FEWEST_IN_WINDOW
FEWEST_IN_WINDOW = 30
SCREENED, STARTS = 250, 48  # per size of window; half of the starts are the most promising of those screened
STEPS = 40
HEATS = ((5, 20), (10, 12), (25, 10))  # after so many more steps, so many starts go on
ROWS_IN_WINDOW = 30  # for each dimension, and two more. A larger window is sought on fewer rows
ROWS_TO_ENCLOSE = 3  # times 2ᵐ
ALPHA_PER_DIMENSION = 0.1
PENALTY, PLANE_PENALTY = 0.02, 0.1
PLANE_STARTS, PLANE_SHARES, PLANES_KEPT = 120, (0.3, 0.15), 2
FIRST_HEAT_ROWS = 1000
MOST_CENTERED = 6  # dimensions of a shell that is looked for around the middle of the rows
MOST_DIMENSIONS = 10  # beyond this no table has rows enough to enclose a hole; the leading components are searched
HOLLOW = np.log(0.8)  # a window whose core is not this much emptier than normal is not worth a test
DISTINCT = 0.6  # window widths


@dataclass(frozen=True)
class Settings:
    alpha: float | None = None  # α, the size of the core relative to the window's rows
    share: float | None = None  # n_w / n
    effort: float = 1.0  # the share of the usual starts


@dataclass(frozen=True)
class Lead:
    """A window that might hold a hole: z = x @ shape - center, in whitened coordinates x."""

    shape: Floats  # (p, m)
    center: Floats  # (m,)
    alpha: float
    share: float
    value: float

    def place(self, points: Floats) -> Floats:
        return points @ self.shape - self.center

    def further(self, columns: Floats, steps: int) -> Lead:
        return optimized(columns, self.shape, self.center, self.alpha, self.share, steps)

    @property
    def middle(self) -> Floats:
        """The center as a point; of a tunnel, the point nearest the origin."""
        return np.linalg.lstsq(self.shape.T, self.center)[0]


def optimized(columns: Floats, shape: Floats, center: Floats, alpha: float, share: float, steps: int = STEPS) -> Lead:
    """`columns` is (p, n). A window that leaves trailing coordinates out keeps leaving them out."""
    m = len(center)
    used = len(shape) if m == 2 or shape[m:].any() else m
    start = np.vstack([shape[:used], center]) / np.sqrt(np.square(shape).sum() / m)
    penalty = PLANE_PENALTY if m < used else PENALTY
    value, window = minimize(columns[:used], start, share * columns.shape[1], alpha, penalty, steps)
    return Lead(np.vstack([window[:-1], shape[used:]]), window[-1], alpha, share, value)


def starting_points(points: Floats, chances: Floats | None, count: int, rng: Generator) -> Floats:
    """Midpoints of pairs of rows: a hole lies between rows, and a midpoint rarely lies outside them."""
    return points[rng.choice(len(points), (2, count), p=chances)].mean(0)


def find_leads(points: Floats, lines: Floats, chances: Floats | None, settings: Settings, rng: Generator) -> list[Lead]:
    """`points` are in random order, and `points @ lines` gives the original columns.

    `chances` favors rows as ends of the starting pairs.
    """
    n, p = points.shape
    m = min(p, MOST_DIMENSIONS, int(np.log2(n / ROWS_TO_ENCLOSE)))
    shares = [SMALLEST_SHARE, *SHARES] if SMALLEST_SHARE * n >= max(FEWEST_IN_WINDOW, 6 * m) else list(SHARES)
    leads = []
    for share in dict.fromkeys(
        min(0.5, max(s, (2 * m + 6) / n)) for s in ([settings.share] if settings.share else shares)
    ):
        columns = np.ascontiguousarray(points[: int(ROWS_IN_WINDOW * (m + 2) / share)].T)
        alpha = settings.alpha or ALPHA_PER_DIMENSION * m
        few = np.ascontiguousarray(columns[:, : max(columns.shape[1] // 2, min(FIRST_HEAT_ROWS, n))])
        screened, lucky = round(settings.effort * SCREENED), round(settings.effort * STARTS / 2)
        racing = [
            optimized(few, np.eye(p, m), start[:m], alpha, share, 0)
            for start in starting_points(points, chances, screened, rng)
        ]
        racing = racing[:lucky] + sorted(racing[lucky:], key=lambda lead: lead.value)[:lucky]
        for among, (steps, going_on) in zip((few, columns, columns), HEATS, strict=True):
            racing = _distinct([lead.further(among, steps) for lead in racing], round(settings.effort * going_on))
        leads += racing
    if p > 2:
        leads += _tunnels(points, lines, chances, settings, rng)
    return leads


def _tunnels(points: Floats, lines: Floats, chances: Floats | None, settings: Settings, rng: Generator) -> list[Lead]:
    """Windows that limit only some directions."""
    p, share, alpha = points.shape[1], PLANE_SHARES[0], settings.alpha or 2 * ALPHA_PER_DIMENSION
    columns, few = np.ascontiguousarray(points.T), np.ascontiguousarray(points[:FIRST_HEAT_ROWS].T)
    radius2 = np.minimum(np.square(points).sum(1), 4 * p + 10)
    flattest = np.linalg.eigh((points.T * radius2) @ points)[1]  # the least kurtosis first
    starts = starting_points(points, chances, PLANE_STARTS, rng)
    rough = [
        optimized(few, plane, start @ plane, alpha, share, 4)
        for plane, start in zip(_planes(flattest, rng), starts, strict=True)
    ]
    rough = [lead.further(few, 8) for lead in sorted(rough, key=lambda lead: lead.value)[: PLANE_STARTS // 4]]
    rough += [optimized(few, plane, np.zeros(2), alpha, share, 12) for plane in _column_planes(points, lines)]
    leads = []
    for lead in _distinct(rough, PLANES_KEPT):
        leads.append(lead := lead.further(columns, STEPS))
        leads.append(optimized(columns, lead.shape, lead.center, alpha, settings.share or PLANE_SHARES[1]))
    # Lagged cycles and shells lie around the middle, in the leading components or in the flattest directions.
    for k in range(2, min(p - 1, MOST_CENTERED) + 1):
        alpha = settings.alpha or ALPHA_PER_DIMENSION * k
        centered = [optimized(columns, axes[:, :k], np.zeros(k), alpha, share, 0) for axes in (np.eye(p), flattest)]
        leads += [lead for lead in centered if lead.value < HOLLOW]
    return [lead for lead in leads if lead.value < FAILED]


def _planes(axes: Floats, rng: Generator) -> Floats:
    """Random planes. Half lean toward the first axes, those of least kurtosis, where rings and gaps show."""
    p = len(axes)
    draws = rng.standard_normal((PLANE_STARTS, p, 2))
    draws[::2] *= 0.5 ** np.maximum(np.arange(p) - 1, 0)[:, None]
    draws[1::6] = axes.T @ (
        draws[1::6] * 0.3 ** np.maximum(np.arange(p) - 1, 0)[:, None]
    )  # and some toward the leading components
    return np.linalg.qr(axes @ draws).Q


def _column_planes(points: Floats, lines: Floats) -> list[Floats]:
    """Among many columns a random plane misses a ring. Pairs of the least kurtotic columns often hold one."""
    lines = lines / np.linalg.norm(lines, axis=0)
    flattest = np.argsort(np.mean((points @ lines) ** 4, axis=0))[:4]
    return [np.linalg.qr(lines[:, pair]).Q for pair in combinations(flattest, 2)]


def _distinct(leads: list[Lead], most: int) -> list[Lead]:
    kept: list[Lead] = []
    for lead in sorted((lead for lead in leads if lead.value < FAILED), key=lambda lead: lead.value):
        middle = lead.middle
        if len(kept) < most and all(np.linalg.norm(other.place(middle)) > DISTINCT for other in kept):
            kept.append(lead)
    return kept
