"""The survey's two pictures: features on an overview, and how peaks join."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from gw_app.common.arrays import Floats, Ints
from gw_app.common.errors import InputError
from gw_app.common.needs import PICTURE
from gw_app.common.wording import direction_name, figure
from gw_app.estimator.fit import leading_signs
from gw_app.estimator.plane import Plane, data_box
from gw_app.estimator.rows import Rows
from gw_app.explorer import Explorer
from gw_app.features.describe import feature_names
from gw_app.features.feature import Feature
from gw_app.tables.scales import Rescaling
from gw_app.web.ui.elements import glyph
from gw_app.web.ui.features import MEMBER_LEGEND, course_marks, member_colors
from gw_app.web.ui.figures import GRAY, PALETTE, Figure, figure_of
from gw_app.web.ui.pictures import NO_COLOR, Dots, Mark, Picture, Scale, spread_at_random

DRAWN_ROWS, DRAWN_PER_SMALL_FEATURE = 20_000, 100
MOST_OTHER_COLUMNS = 200
DEEPEST_DRAWN = 3.0  # powers of ten below the lowest peak


@dataclass(frozen=True)
class Overview:
    rows: Rows
    features: list[Feature]
    positions: Ints
    points: Floats
    members: dict[Feature, Floats]
    coordinates: Floats  # (axes, p): two for the overview, then the columns in use
    titles: list[str]  # of those axes, then of the table's other numeric columns
    others: Floats  # (rows drawn, other columns)
    rescaled: dict[str, Rescaling]

    @classmethod
    def of(cls, explorer: Explorer, features: list[Feature]) -> Overview:
        rows = explorer.rows
        PICTURE.state(rows.n, rows.p)
        drawn = [rows.stratified_sample(DRAWN_ROWS)]
        for feature in features:
            if feature.mass and feature.mass * DRAWN_ROWS < 20 and rows.n > DRAWN_ROWS:
                drawn.append(
                    np.argpartition(rows.squared_distances(feature.window), DRAWN_PER_SMALL_FEATURE)[
                        :DRAWN_PER_SMALL_FEATURE
                    ]
                )
        positions = np.unique(np.concatenate(drawn))
        points = rows.take(positions)
        members = {feature: feature.membership.of(points) for feature in features if feature.membership}
        coordinates, titles = np.eye(rows.p), list(rows.names)
        if rows.free.sum() > 2:
            best = _parting_axes(rows, points, list(members.values()))
            coordinates = np.vstack([best / rows.scale, coordinates])
            titles = [f"overview {k + 1}: {direction_name(axis, rows.names)}" for k, axis in enumerate(best)] + titles
        if rows.p == 1:
            coordinates, titles = np.array([[1.0], [0]]), [*titles, "(spread out at random)"]
        others = explorer.table_rows(positions).drop(columns=explorer.columns).select_dtypes("number")
        others = others.loc[:, others.std() > 0].iloc[:, :MOST_OTHER_COLUMNS]
        return cls(
            rows.like(np.empty((rows.p, 0))),  # it must not keep the table's rows alive
            features,
            positions,
            points,
            members,
            coordinates,
            [*titles, *map(str, others)],
            others.to_numpy(float, na_value=np.nan),
            explorer.rescaled,
        )

    def picture(self, x: int, y: int, selected: Feature | None, mirrored: bool = False) -> Picture:
        if not (0 <= x < len(self.titles) and 0 <= y < len(self.titles)):
            raise InputError("There is no such axis.")
        rows, count = self.rows, len(self.coordinates)
        if max(x, y) < count:
            coordinates, points = self.coordinates[[x, y]], self.points
            box = data_box(rows, coordinates, np.array([rows.median, *(feature.location for feature in self.features)]))
            plane = Plane(rows.median, np.linalg.pinv(coordinates).T, coordinates, box)
            columns: Sequence[str] = rows.names
        else:  # features have no place along a column that the survey did not see, but their rows do
            points = np.column_stack([self.points @ self.coordinates.T, self.others])[:, [x, y]]
            low, high = np.nanquantile(points, [0.0005, 0.9995], axis=0)
            pad = (high - low) / 20 + (high == low)
            plane, columns = Plane(np.zeros(2), np.eye(2), np.eye(2), np.column_stack([low - pad, high + pad])), ()
        plane = replace(plane, box=np.array([plane.box[0], plane.box[1, ::-1]])) if mirrored else plane
        colors, legend = self._colors(selected)
        order = np.argsort(-np.bincount(colors, minlength=256)[colors], kind="stable")  # rare colors on top
        places = (
            spread_at_random(plane.place(points), self.positions) if columns and rows.p == 1 else plane.place(points)
        )
        order = order[np.isfinite(places[order]).all(1)]
        dots = Dots(
            places[order], np.where(colors[order] == NO_COLOR, 0.5, 0.9), self.positions[order], colors[order], legend
        )
        across, up = (Scale.along(plane, k, self.titles[axis], columns, self.rescaled) for k, axis in enumerate((x, y)))
        return Picture(across, up, dots=dots, marks=self._marks(plane, selected) if columns else [])

    def _colors(self, selected: Feature | None) -> tuple[Ints, list[str]]:
        if selected in self.members:
            return member_colors(self.members[selected]), MEMBER_LEGEND
        colored, names = list(self.members)[: len(PALETTE)], feature_names(self.features)
        colors = np.full(len(self.points), NO_COLOR, np.uint8)
        for feature in sorted(colored, key=lambda feature: -(feature.mass or 0)):  # inner ones paint last
            colors[self.members[feature] > 0.5] = colored.index(feature)
        return colors, [names[feature] for feature in colored]

    def _marks(self, plane: Plane, selected: Feature | None) -> list[Mark]:
        lines, labels = [], []
        for number, feature in enumerate(self.features):
            opacity = 1.0 if feature.confirmed or feature is selected else 0.6
            lines += course_marks(plane, feature)
            text = glyph(feature.kind)
            if feature.joins:
                route = np.array([feature.joins[0].location, feature.location, feature.joins[1].location])
                lines.append(Mark(plane.place(route), "trail", opacity=opacity))
            else:
                text += f" {number + 1}" if feature.confirmed else f" {number + 1}?"
            if feature is selected or not _shares_top_with_a_part(feature, self.features):
                labels.append(
                    Mark(
                        plane.place(feature.location), "fit" if feature is selected else "logged", text, opacity, number
                    )
                )
        return lines + labels[::-1]


def _shares_top_with_a_part(feature: Feature, features: list[Feature]) -> bool:
    parts = [other for other in features if other.parent is feature and (other.mass or 0) > (feature.mass or 0) / 5]
    return feature.kind == "peak" and any(part.window.squared_distance(feature.location) < 0.2 for part in parts)


def _parting_axes(rows: Rows, points: Floats, members: list[Floats]) -> Floats:
    """The two directions that best part the features; with few features, the principal components."""
    z = np.clip(rows.standardize(points), -6, 6)
    z -= z.mean(0)
    total = z.T @ z / len(z)
    between = 0.01 * total @ total / np.trace(total)
    for member in members:
        center = member @ z / max(float(member.sum()), 1e-9)
        between += member.mean() * np.outer(center, center)
    axes = scipy.linalg.eigh(between, total + 0.5 * np.eye(rows.p))[1][:, :-3:-1]
    return (axes * leading_signs(axes) / np.linalg.norm(axes, axis=0)).T


def joins_figure(features: list[Feature]) -> Figure | None:
    """Each peak as a stem as high as its density, tied to its neighbors at the height of their saddles."""
    saddles = sorted((f for f in features if f.joins), key=lambda saddle: -(saddle.log_height or 0))
    if not saddles:
        return None
    names = feature_names(features)
    runs = {peak: [peak] for saddle in saddles for peak in saddle.joins}
    for saddle in saddles:
        left, right = (runs[peak] for peak in saddle.joins)
        if left is not right:
            runs |= dict.fromkeys(left + right, left + right)
    peaks = list(dict.fromkeys(peak for run in runs.values() for peak in run))
    heights = {
        f: ((f.log_height or 0) - max(p.log_height or 0 for p in peaks)) / np.log(10) for f in [*peaks, *saddles]
    }
    floor = max(min(heights.values()), min(heights[peak] for peak in peaks) - DEEPEST_DRAWN)
    tips = {peak: ([peak], float(n), heights[peak]) for n, peak in enumerate(peaks)}
    traces: list[dict[str, Any]] = []
    for saddle in saddles:
        (left, x0, y0), (right, x1, y1) = (tips[peak] for peak in saddle.joins)
        level = min(max(heights[saddle], floor), y0, y1)
        tips |= dict.fromkeys(left + right, (left + right, (x0 + x1) / 2, level))
        depth = f"{figure(saddle.depth or 1)} times" if (saddle.depth or 1) < 1000 else "over 1,000 times"
        line = {"color": GRAY, "width": 1.5, "dash": "solid" if saddle.confirmed else "dot"}
        traces.append(
            {"x": [x0, x0, x1, x1], "y": [y0, level, level, y1], "mode": "lines", "line": line, "hoverinfo": "skip"}
        )
        traces.append(
            {
                "x": [(x0 + x1) / 2],
                "y": [level],
                "mode": "markers",
                "marker": {"color": GRAY, "symbol": "bowtie", "size": 9},
                "hoverinfo": "text",
                "hovertext": f"{names[saddle]}: {depth} sparser than the lower peak",
            }
        )
    marker = {
        "size": 11,
        "color": [PALETTE[features.index(p) % len(PALETTE)] for p in peaks],
        "symbol": ["circle" if p.confirmed else "circle-open" for p in peaks],
        "line": {"width": 2, "color": GRAY},
    }
    traces.append(
        {
            "x": list(range(len(peaks))),
            "y": [heights[p] for p in peaks],
            "mode": "markers",
            "marker": marker,
            "hoverinfo": "skip",
        }
    )
    powers = np.arange(0, floor - 1, -np.ceil(-floor / 5 + 1e-9))
    return figure_of(
        traces,
        meta="How the peaks join",
        xaxis={
            "tickvals": list(range(len(peaks))),
            "ticktext": [names[p] for p in peaks],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
            "range": [-0.6, len(peaks) - 0.4],
        },
        yaxis={
            "title": {"text": "density ÷ the highest"},
            "tickvals": powers.tolist(),
            "ticktext": [f"{10**k:g}" for k in powers],
            "zeroline": False,
            "fixedrange": True,
        },
        title={"text": "How the peaks join: the lower the tie, the deeper the saddle", "font": {"size": 12}, "x": 0.08},
        margin={"l": 60, "r": 12, "t": 30, "b": 30},
    )
