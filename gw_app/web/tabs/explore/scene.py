"""The three live pictures: faded scatterplot, slice and projection."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gw_app.common.arrays import Floats, Ints
from gw_app.common.wording import counted, figure
from gw_app.estimator.grid import Grid, cell_centers
from gw_app.estimator.plane import Plane, view_plane
from gw_app.estimator.reading import Reading
from gw_app.estimator.window import Window
from gw_app.explorer import Explorer
from gw_app.follow.fine import Spot
from gw_app.lab.log import Entry
from gw_app.selections.finding import Finding
from gw_app.state.planes import as_plane
from gw_app.state.versions import MEMBERS
from gw_app.state.view import Held, View
from gw_app.tables.columns import numbers_in
from gw_app.tables.scales import judged
from gw_app.web.tabs.explore.window_panel import other_measurements
from gw_app.web.ui.elements import glyph
from gw_app.web.ui.features import MEMBER_LEGEND, course_marks, member_colors
from gw_app.web.ui.pictures import (
    FULL_SLICE_ROWS,
    NO_COLOR,
    Dots,
    Heat,
    Mark,
    Picture,
    Scale,
    ellipse,
    faded_dots,
    solid_weight,
)

STRANGEST = 5
SHADES = 7
NAME_ROOM = (0.25, 0.05)  # of a plot's width and height


def scene(
    view: View,
    held: Held,
    explorer: Explorer,
    logged: list[Entry],
    finding: Finding | None,
    spots: Sequence[Spot],
    strays: tuple[Ints, Floats] | None,
) -> dict[str, Picture]:
    rows, window = explorer.rows, view.window()
    plane = as_plane(held, explorer)
    slab = plane.slab(window, view.fade)
    seen, reading = explorer.view_plane(plane, slab, window), explorer.read(window)
    # In many dimensions every row is far from the plane. This is η for a row at the usual distance.
    usual = float(np.exp(-view.fade * max(1, len(window.root) - 2)))
    solid = solid_weight(seen, usual)
    rings = outline(plane, window)

    def scales(count: int, titles: tuple[str, str]) -> list[Scale]:
        return [Scale.along(plane, k, title, rows.names, explorer.rescaled, count) for k, title in enumerate(titles)]

    def heatmap(title: str, grid: Grid, least: float) -> Picture:
        if rows.p == 1:
            return _density_curve(grid, small_x, title)
        heat = Heat.of(grid.values, max(float(grid.values.max()), least), "density")
        return Picture(small_x, small_y, title, heat=heat, marks=rings[:1])

    x, y = scales(7, held.titles)
    short_x, short_y = (title if title in rows.names else title.partition(":")[0] for title in held.titles)
    small_x, small_y = scales(5, (short_x, short_y))
    marks = [*rings, *_fitted_shape(plane, reading), *_logged(plane, slab, solid, explorer, logged)]
    marks += course_marks(plane, finding.feature) if finding else []
    marks += [Mark(plane.place(spot.window.center), "fit", f"◎ {n}") for n, spot in enumerate(spots, 1)]
    # Only the rows in memory have labels at hand.
    drawn = view_plane(rows, plane, slab) if explorer.in_blocks and view.color else seen
    dots = _colored(faded_dots(drawn, usual, rows.p == 1), view, explorer, finding)
    dots = dots if strays is None else _with_strays(dots, plane, *strays)
    estimate = explorer.n_rows < rows.total
    if estimate or (explorer.in_blocks and drawn is seen):
        dots = replace(dots, rows=dots.rows[:0])  # hover could not look them up
    in_slice, in_view = f"about {counted(seen.slice.rows, 'row')}", counted(seen.projection.rows, "row")
    return {
        "scatter": Picture(x, y, dots=dots, marks=marks),
        "slice": heatmap(
            f"Slice · {'estimate' if estimate else in_slice}", seen.slice, FULL_SLICE_ROWS * seen.one_row * solid
        ),
        "projection": heatmap(f"Projection · {'estimate' if estimate else in_view}", seen.projection, 0),
    }


def _density_curve(grid: Grid, across: Scale, title: str) -> Picture:
    density = grid.values.sum(0) * abs(grid.y[1] - grid.y[0])
    top = 1.1 * max(density.max(), 1e-300)
    line = np.column_stack([cell_centers(0, 1), density / top])
    return Picture(across, Scale.between("density", 0, top, 4), title, marks=[Mark(line, "window")])


def _colored(dots: Dots, view: View, explorer: Explorer, finding: Finding | None) -> Dots:
    if view.color == MEMBERS and finding and finding.members is not None and len(dots.rows):
        return replace(
            dots,
            colors=member_colors(finding.members.membership.of(explorer.rows.take(dots.rows))),
            legend=MEMBER_LEGEND,
        )
    if groups := explorer.labels.get(view.color):
        return replace(dots, colors=groups.codes[dots.rows], legend=groups.names)
    return _shaded(dots, explorer, view.color) if view.color in other_measurements(explorer) else dots


def _shaded(dots: Dots, explorer: Explorer, name: str) -> Dots:
    if not len(typical := judged(numbers_in(explorer.table, name))):
        return dots
    high, low = np.quantile(typical, [0.995, 0.005]).tolist()
    levels = np.linspace(high, low, SHADES)
    values = numbers_in(explorer.table_rows(dots.rows), name)
    colors = np.where(np.isfinite(values), np.abs(values[:, None] - levels).argmin(1), NO_COLOR)
    levels = explorer.rescaled[name].back(levels) if name in explorer.rescaled else levels
    return replace(dots, colors=colors.astype(np.uint8), legend=list(map(figure, levels)), ramp=True)


def _with_strays(dots: Dots, plane: Plane, positions: Ints, points: Floats) -> Dots:
    """They are drawn solid, however far they lie from the plane."""
    colors = (np.arange(len(positions)) >= len(positions) - STRANGEST).astype(np.uint8)
    return Dots(
        np.vstack([dots.places, plane.place(points)]),
        np.concatenate([dots.opacity, np.ones(len(positions))]),
        np.concatenate([dots.rows, positions]),
        np.concatenate([np.full(len(dots.rows), NO_COLOR, np.uint8), colors]),
        ["stray", f"the {STRANGEST} strangest"],
    )


def outline(plane: Plane, window: Window) -> list[Mark]:
    """The window's contours at one and two widths, and its center."""
    section = window.root @ plane.directions.T * plane.span
    center = plane.place(window.center)
    strengths, axes = np.linalg.eigh(section.T @ section)
    covariance = (axes / np.maximum(strengths, 1e-4)) @ axes.T  # an unlimited direction runs far off the plot
    return [
        ellipse(center, covariance, 1, "window"),
        ellipse(center, covariance, 2, "faint"),
        Mark(center, "window", "+"),
    ]


def _fitted_shape(plane: Plane, reading: Reading) -> list[Mark]:
    fit = reading.shape.fit
    if reading.parting and reading.kind == "parts":
        places = plane.place(np.array([part.center for part in reading.parting.parts]))
        crowded = np.tril((np.abs(places[:, None] - places) < NAME_ROOM).all(2), -1).any(1)
        names = (
            "×" if hidden else f"× {part.name}" for part, hidden in zip(reading.parting.parts, crowded, strict=True)
        )
        return [Mark(place, "fit", name) for place, name in zip(places, names, strict=True)]
    if reading.location is None:
        uphill = plane.place(np.array([reading.window.center, reading.mean]))
        return [Mark(uphill, "fit"), Mark(uphill[1], "fit", "•")] if reading.kind in ("slope", "edge") else []
    center = plane.place(reading.location)
    axes: Floats = plane.coordinates @ fit.directions / plane.span[:, None]
    marks = [Mark(center, "fit", "×")]
    if reading.kind in ("peak", "sheet"):
        peak = axes / np.sqrt(np.where(reading.name.curved, 1 - fit.theta, fit.theta))  # type: ignore[arg-type]
        return [*marks, ellipse(center, peak @ peak.T, 1, "fit")]
    running = [j for j, axis in enumerate(reading.axes) if axis.verdict not in ("concentrated", "ignored")]
    return marks + [Mark(center + np.outer([-2, 2], axes[:, j] / np.sqrt(fit.theta[j])), "fit") for j in running[:3]]


def _logged(plane: Plane, slab: Window, solid: float, explorer: Explorer, entries: list[Entry]) -> list[Mark]:
    marks = []
    for entry in entries:
        if set(explorer.rows.names) <= entry.location.keys():
            at = np.array([entry.location[name] for name in explorer.rows.names])
            opacity = float(np.clip(np.exp(-slab.squared_distance(at) / 2) / solid, 0.35, 1))
            marks.append(Mark(plane.place(at), "logged", f"{glyph(entry.kind)} {entry.name[:30]}", opacity))
    return marks
