"""Checks someone else's groups against the shape of the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.common.progress import Progress, part_of
from gw_app.common.wording import counted
from gw_app.mixture.study import Study
from gw_app.survey.listing import survey

FEWEST_ROWS = 20
MOST_ROWS = 20_000  # per group
DIP_Z = 2.5
LEVEL = 0.7  # two groups are one body if the density between them stays above this share of the lower one's


@dataclass(frozen=True)
class GroupVerdict:
    rows: int
    verdict: str  # "one peak", "several peaks", "bar", "sheet", "no peak", "part of its neighbor" or "too few rows"
    neighbor: str  # the group that it is hardest to tell from
    mixed: float  # the share of the two groups' rows on the wrong side of the best plane between them
    summary: str


def check_groups(study: Study, codes: Ints, names: Sequence[str], progress: Progress) -> list[GroupVerdict]:
    rng = study.rng(8)
    members = [rng.permutation(np.flatnonzero(codes == k)) for k in range(len(names))]
    points = [study.space.points(study.rows.take(own[:MOST_ROWS])) for own in members]
    usable = [k for k, own in enumerate(members) if len(own) >= FEWEST_ROWS]
    verdicts = []
    for k, own in enumerate(members):
        if k not in usable:
            verdicts.append(
                GroupVerdict(len(own), "too few rows", "", np.nan, f"Too few rows to tell: {FEWEST_ROWS} are needed.")
            )
            continue
        verdict, shape = _own_shape(study, own[:MOST_ROWS], part_of(progress, k / len(names), (k + 1) / len(names)))
        others = sorted(set(usable) - {k}, key=lambda j: float(np.square(points[j].mean(0) - points[k].mean(0)).sum()))[
            :6
        ]
        if not others:
            verdicts.append(GroupVerdict(len(own), verdict, "", np.nan, f"It is {shape}."))
            continue
        level, mixed, dips, neighbor = max(
            (*_separation(points[k], points[j], study.space.floor), names[j]) for j in others
        )
        if level > LEVEL and not dips:
            summary = f"Part of its neighbor {neighbor}: no dip parts them, and {mixed:.0%} of their rows mingle."
            summary += f" Taken alone, it is {shape}."
            verdict = "part of its neighbor"
        else:
            summary = f"It is {shape}, " + (
                f"apart from its nearest neighbor, {neighbor}." if dips else f"and touches {neighbor}."
            )
        verdicts.append(GroupVerdict(len(own), verdict, neighbor, mixed, summary))
    return verdicts


def _own_shape(study: Study, positions: Ints, progress: Progress) -> tuple[str, str]:
    found = [feature for feature in survey(study.of_part(positions), progress) if feature.kind != "saddle"]
    confirmed = [feature for feature in found if feature.confirmed]
    leaves = [feature for feature in confirmed if not any(other.parent is feature for other in confirmed)]
    for band in confirmed:
        if band.kind != "peak" and (band.mass or 0) > 0.5:
            return band.kind, f"a {band.kind}"
    count = len(leaves) + (len(leaves) == 1 and (leaves[0].mass or 0) < 0.5 and len(found) > 1)
    if count > 1:
        return "several peaks", f"at least {counted(count, 'peak')}"
    if not found:
        return "no peak", "spread out with no single top"
    doubt = "" if len(found) == 1 else ", perhaps with parts"
    return "one peak", f"one peak{doubt}" if confirmed else f"one peak as far as these few rows tell{doubt}"


def _separation(own: Floats, other: Floats, floor: Floats) -> tuple[float, float, bool]:
    """How level the density stays between two groups, the share of rows that mingle, and whether it surely dips.

    Each half of the rows is placed along a direction fitted to the other half.
    """
    places: tuple[list[Floats], list[Floats]] = ([], [])
    for half in (0, 1):
        a, b = own[half::2], other[half::2]
        pooled = (np.atleast_2d(np.cov(a.T)) + np.cov(b.T)) / 2
        doubt = len(floor) / (len(floor) + len(a) + len(b))
        difference = b.mean(0) - a.mean(0)
        direction = np.linalg.solve(pooled + np.diag(doubt**2 * np.diag(pooled) + floor), difference)
        for group, found in zip((own, other), places, strict=True):
            found.append((group[1 - half :: 2] - a.mean(0)) @ direction / max(float(difference @ direction), 1e-300))
    first, second = (np.concatenate(found) for found in places)
    line = np.linspace(np.median(first), np.median(second), 21)
    mixed = min(((first > at).mean() + (second <= at).mean()) / 2 for at in line)
    kernel = np.exp(-np.minimum(((np.concatenate([first, second]) - line[:, None]) / 0.13) ** 2 / 2, 300))
    low = int(kernel.sum(1).argmin())
    contrasts = kernel[[0, -1]] - kernel[low]
    level = kernel[low].sum() / kernel[[0, -1]].sum(1).min() if line[0] < line[-1] else 1.0
    return (
        round(float(level), 1),
        float(mixed),
        bool((contrasts.sum(1) > DIP_Z * np.linalg.norm(contrasts, axis=1)).all()),
    )
