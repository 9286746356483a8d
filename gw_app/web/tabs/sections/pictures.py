"""Pictures and tables of a class's density and components."""

from collections.abc import Sequence

import numpy as np

from gw_app.common.arrays import Floats
from gw_app.common.wording import counted, direction_name
from gw_app.estimator.grid import GRID_SIZE, Grid
from gw_app.sections.components import TARGET_SHARE, Components, Way
from gw_app.sections.density import Density
from gw_app.web.ui.controls import rows_table
from gw_app.web.ui.elements import Element, element
from gw_app.web.ui.figures import GRAY, PALETTE, Figure, empty_figure, figure_of
from gw_app.web.ui.pictures import FULL_SLICE_ROWS, Heat, Picture, Scale

SMALL_SIZE = 64
WAYS: dict[Way, str] = {"class": "each class's own", "pooled": "pooled within classes", "global": "of all rows"}


def _heatmap(density: Density, x: int, y: int, grid: Grid, title: str, least: float, small: bool) -> Picture:
    heat = Heat.of(grid.values, max(float(grid.values.max()), least), None if small else "density")
    if small:
        return Picture(title=title, heat=heat)
    across, up = (Scale.between(f"PC {k + 1}", -density.reach[k], density.reach[k]) for k in (x, y))
    return Picture(across, up, title, heat=heat)


def slice_picture(density: Density, x: int, y: int, at: Floats | None, small: bool = False) -> Picture:
    grid = density.slice(x, y, at, SMALL_SIZE if small else GRID_SIZE)
    title = counted(grid.rows, "row") if small else f"Slice · about {counted(grid.rows, 'row')} behind it"
    return _heatmap(density, x, y, grid, title, FULL_SLICE_ROWS * density.one_row, small)


def projection_picture(density: Density, x: int, y: int, title: str | None) -> Picture:
    """Without a title it is a thumbnail."""
    grid = density.projection(x, y, GRID_SIZE if title else SMALL_SIZE)
    return _heatmap(
        density, x, y, grid, f"{title} · {counted(grid.rows, 'row')}" if title else "all rows", 0, not title
    )


def solid_figure(density: Density, x: int, y: int, z: int, at: Floats, share: float) -> Figure:
    if density.components < 3:
        return empty_figure("A 3-D section needs three components.")
    levels, grids = density.solid(x, y, z, at)
    values = np.array([grid.values for grid in grids])
    if values.max() < density.one_row / 2:
        return empty_figure("Hardly any row lies in this section. Move it toward the rows.")
    places = np.meshgrid(levels, grids[0].y, grids[0].x, indexing="ij")
    surface = {name: place.ravel().round(3).tolist() for name, place in zip("zyx", places, strict=True)}
    look = {
        "colorscale": [[0, PALETTE[0]], [1, PALETTE[0]]],
        "showscale": False,
        "hoverinfo": "skip",
        "lighting": {"ambient": 0.55, "diffuse": 0.8},
    }
    level = {
        "value": (values / values.max()).ravel().round(3).tolist(),
        "isomin": share,
        "isomax": share,
        "surface": {"count": 1},
    }
    axes = {
        f"{name}axis": {"title": {"text": f"PC {k + 1}"}, "color": GRAY, "gridcolor": GRAY}
        for name, k in zip("xyz", (x, y, z), strict=True)
    }
    return figure_of(
        [{"type": "isosurface", **surface, **look, **level, "caps": {name: {"show": False} for name in "xyz"}}],
        scene=axes | {"aspectmode": "cube"},
        title={
            "text": f"Where the density is {share:.0%} of this section's highest. Drag to turn it.",
            "font": {"size": 12},
        },
        margin={"l": 0, "r": 0, "t": 30, "b": 0},
        uirevision="solid",
        meta="3-D section",
    )


def pareto_figure(components: Components) -> Figure:
    ways = WAYS if len(components.classes) > 1 else {"class": WAYS["global"]}
    curves = [
        {
            "x": list(range(1, len(curve) + 1)),
            "y": curve.tolist(),
            "name": ways[way],
            "mode": "lines+markers",
            "marker": {"size": 5},
        }
        for way, curve in reversed(components.explained.items())
        if way in ways
    ]
    return figure_of(
        curves,
        meta="Pareto curves",
        xaxis={
            "title": {"text": "principal components"},
            "fixedrange": True,
            "dtick": 1 + len(components.explained["global"]) // 12,
        },
        yaxis={
            "title": {"text": "share of a class's variance"},
            "range": [0, 1.03],
            "tickformat": ".0%",
            "fixedrange": True,
        },
        shapes=[
            {
                "type": "line",
                "xref": "paper",
                "x0": 0,
                "x1": 1,
                "y0": TARGET_SHARE,
                "y1": TARGET_SHARE,
                "line": {"color": GRAY, "dash": "dot", "width": 1},
            }
        ],
        showlegend=True,
        legend={"x": 0.98, "xanchor": "right", "y": 0.05},
        margin={"l": 60, "r": 16, "t": 10, "b": 44},
    )


def components_summary(components: Components) -> str:
    needed = f"{TARGET_SHARE:.0%} of the variance takes {counted(components.needed('class'), 'component')}"
    if len(components.classes) > 1:
        pooled, overall = components.needed("pooled"), components.needed("global")
        needed += f" of a class's own, {pooled} pooled ones, or {overall} of all rows"
    return f"{needed}. On average {components.negligible:.0%} of the components are negligible."


def component_tables(components: Components, density: Density, names: Sequence[str]) -> list[Element]:
    axes = density.basis.axes
    titles = [f"PC {k + 1}" for k in range(density.components)]
    gist = [
        element("p", element("strong", title), f" {direction_name(axis, names)}")
        for title, axis in zip(titles, axes.T, strict=True)
    ]
    loadings = (
        [name, *(f"{value:.2f}".replace("-", "−") for value in row)] for name, row in zip(names, axes, strict=True)
    )
    return [element("p", components_summary(components)), *gist, rows_table(["loadings", *titles], loadings)]
