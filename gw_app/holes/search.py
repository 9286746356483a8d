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
SCREENED, STARTS, KEPT = 250, 48, 10  # per size of window; half of the starts are the most promising of those screened
STEPS = 40
ALPHA_PER_DIMENSION = 0.1
PENALTY, PLANE_PENALTY = 0.02, 0.1
PLANE_STARTS, PLANE_SHARES, PLANES_KEPT = 120, (0.3, 0.15), 2
MOST_DIMENSIONS = 10  # beyond this no table has rows enough to enclose a hole; the leading components are searched
DISTINCT = 0.6  # window widths


@dataclass(frozen=True)
class Settings:
    alpha: float | None = None  # α, the size of the core relative to the window's rows
    share: float | None = None  # n_w / n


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

    @property
    def middle(self) -> Floats:
        """The center as a point; of a tunnel, the point nearest the origin."""
        return np.linalg.lstsq(self.shape.T, self.center)[0]


def optimized(columns: Floats, shape: Floats, center: Floats, alpha: float, share: float, steps: int = STEPS) -> Lead:
    """`columns` is (p, n). A window that leaves trailing coordinates out keeps leaving them out."""
    m = len(center)
    used = len(shape) if m == 2 else m
    start = np.vstack([shape[:used], center]) / np.sqrt(np.square(shape).sum() / m)
    penalty = PLANE_PENALTY if m < used else PENALTY
    value, window = minimize(columns[:used], start, share * columns.shape[1], alpha, penalty, steps)
    return Lead(np.pad(window[:-1], ((0, len(shape) - used), (0, 0))), window[-1], alpha, share, value)


def starting_points(points: Floats, chances: Floats | None, count: int, rng: Generator) -> Floats:
    """Midpoints of pairs of rows: a hole lies between rows, and a midpoint rarely lies outside them."""
    return points[rng.choice(len(points), (2, count), p=chances)].mean(0)


def find_leads(points: Floats, lines: Floats, chances: Floats | None, settings: Settings, rng: Generator) -> list[Lead]:
    """`points @ lines` gives the original columns. `chances` favors rows as ends of the starting pairs."""
    n, p = points.shape
    columns, m = np.ascontiguousarray(points.T), min(p, MOST_DIMENSIONS)
    shares = [SMALLEST_SHARE, *SHARES] if SMALLEST_SHARE * n >= FEWEST_IN_WINDOW else list(SHARES)
    if settings.share:
        shares = [settings.share]
    leads = []
    for share in dict.fromkeys(min(0.5, max(share, (2 * m + 6) / n)) for share in shares):
        alpha = settings.alpha or ALPHA_PER_DIMENSION * m
        starts = starting_points(points, chances, SCREENED, rng)
        values = [optimized(columns, np.eye(p, m), start[:m], alpha, share, 0).value for start in starts[STARTS // 2 :]]
        starts = np.vstack([starts[: STARTS // 2], starts[STARTS // 2 :][np.argsort(values)[: STARTS // 2]]])
        leads += _distinct([optimized(columns, np.eye(p, m), start[:m], alpha, share) for start in starts], KEPT)
    if p > 2:
        alpha = settings.alpha or 2 * ALPHA_PER_DIMENSION
        starts = starting_points(points, chances, PLANE_STARTS, rng)
        rough = [
            optimized(columns, plane, start @ plane, alpha, PLANE_SHARES[0], 12)
            for plane, start in zip(_planes(points, rng), starts, strict=True)
        ]
        rough += [
            optimized(columns, plane, np.zeros(2), alpha, PLANE_SHARES[0], 12)
            for plane in _column_planes(points, lines)
        ]
        leading = optimized(columns, np.eye(p, 2), np.zeros(2), alpha, PLANE_SHARES[0], 0)  # where lagged cycles lie
        if leading.value < FAILED:
            leads.append(leading)
        for lead in _distinct(rough, PLANES_KEPT):
            for share in (PLANE_SHARES[0], settings.share or PLANE_SHARES[1]):
                lead = optimized(columns, lead.shape, lead.center, alpha, share)
                if lead.value < FAILED:
                    leads.append(lead)
    return leads


def _planes(points: Floats, rng: Generator) -> Floats:
    """Random planes. Half lean toward the directions of least kurtosis, where rings and gaps show."""
    p = points.shape[1]
    radius2 = np.minimum(np.square(points).sum(1), 4 * p + 10)
    axes = np.linalg.eigh((points.T * radius2) @ points)[1]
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
