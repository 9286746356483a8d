"""Features, and whole data sets, in plain words."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.wording import counted, figure, listed, percent
from gw_app.estimator.rows import Rows
from gw_app.features.feature import Feature
from gw_app.mixture.study import Study

NOTABLE_OFFSET = 0.6  # standard deviations from a column's median
MOSTLY_PILED, WHOLLY_PILED = 0.5, 0.9
ROWS_PER_COLUMN = 10  # with fewer, only groups that lie far apart can be told


def whereabouts(rows: Rows, location: Floats) -> str:
    offsets = rows.standardize(location)
    notable = [j for j in np.argsort(-np.abs(offsets))[:3] if abs(offsets[j]) > NOTABLE_OFFSET]
    sides = {
        word: [rows.names[j] for j in notable if offsets[j] * sign > 0] for word, sign in (("high", 1), ("low", -1))
    }
    return ", ".join(f"{word} in {listed(names)}" for word, names in sides.items() if names) or "near the middle"


def describe_peak(study: Study, peak: Feature, noun: str = "A peak") -> Feature:
    """The peak with its mass, its summary and any pile-up. A top of rows stacked at a limit confirms nothing."""
    rows = study.rows
    if peak.membership is None:
        return replace(peak, summary=f"{noun}, {whereabouts(rows, peak.location)}.")
    mass = peak.mass or min(1.0, peak.membership.components.mass)
    piles = [(j, limit) for j, column in enumerate(rows.columns) for limit in column.piles]
    shares = {}
    if piles:
        members = peak.membership.of(rows.typical)
        shares = {(j, limit): members @ (rows.typical[:, j] == limit) / max(members.sum(), 1e-9) for j, limit in piles}
    piled = [pile for pile, share in shares.items() if share > MOSTLY_PILED]
    limits = listed([f"{rows.names[j]} = {figure(limit)}" for j, limit in piled]) if piled else ""
    stacked = max(shares.values(), default=0) > WHOLLY_PILED
    size = f"{percent(mass)} of the rows" if mass * rows.total > 500 else f"about {counted(mass * rows.total, 'row')}"
    where = "" if peak.name else f" {whereabouts(rows, peak.location)},"  # a population's name says that
    summary = f"{f'A pile-up at the limit {limits}' if stacked else noun},{where} with {size}."
    if piled and not stacked:
        summary += f" Most of them pile up at the limit {limits}."
    names = tuple(rows.names[j] for j, _ in piled)
    return replace(peak, mass=mass, summary=summary, pile_up=names, confirmed=peak.confirmed and not stacked)


def feature_names(features: Sequence[Feature]) -> dict[Feature, str]:
    return {feature: f"{feature.kind} {n}" for n, feature in enumerate(features, 1)}


def describe_survey(rows: Rows, features: Sequence[Feature]) -> str:
    """A short account of the whole data set."""
    names = feature_names(features)
    groups = [feature for feature in features if feature.kind != "saddle"]
    confirmed = [feature for feature in groups if feature.confirmed]
    text = [f"{counted(rows.total, 'row')} in {counted(rows.p, 'column')}."]
    if confirmed:
        kinds = [feature.kind for feature in confirmed]
        tally = listed([counted(kinds.count(kind), kind) for kind in dict.fromkeys(kinds)])
        text.append(f"{tally} held on rows that the search did not see.")
        for feature in [feature for feature in confirmed if feature.parent is not None and feature.parent.confirmed][
            :2
        ]:
            text.append(f"{names[feature].capitalize()} lies inside {names[feature.parent or feature]}.")
    else:
        text.append("No peak, bar or sheet held on rows that the search did not see.")
    if len(groups) > len(confirmed):
        more = counted(len(groups) - len(confirmed), "more feature" if confirmed else "feature")
        text.append(f"{more} may be real, but {'is' if more.startswith('1 ') else 'are'} tentative.")
    if rows.n < 2 * ROWS_PER_COLUMN * rows.p or rows.n < 60:
        text.append(
            "With so few rows for these columns, only groups that lie far apart can be told. Fewer columns would help."
        )
    piled = [f"{column.name} = {figure(limit)}" for column in rows.columns for limit in column.piles]
    if piled:
        text.append(
            f"Rows pile up at the limit{'s' if len(piled) > 1 else ''} {listed(piled)}, which makes no peak by itself."
        )
    return " ".join(text)


def feature_listing(rows: Rows, features: Sequence[Feature]) -> str:
    """A plain-text table of features, then each one's summary."""
    names = feature_names(features)
    lines = [["feature", "status", "inside", "mass", *rows.names]] if features else []
    for feature, name in names.items():
        status, mass = "confirmed" if feature.confirmed else "tentative", percent(feature.mass) if feature.mass else ""
        lines.append(
            [
                name,
                status,
                names[feature.parent] if feature.parent else "",
                mass,
                *map(figure, feature.location, rows.scale / 30, strict=True),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = [
        "  ".join(
            cell.ljust(w) if j < 3 else cell.rjust(w) for j, (cell, w) in enumerate(zip(line, widths, strict=True))
        )
        for line in lines
    ]
    text = "\n".join(
        [*table, "", *(f"{name}{f' ({f.name})' if f.name else ''}: {f.summary}" for f, name in names.items())]
    )
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f]", "?", text)  # a column's name must not steer the terminal
