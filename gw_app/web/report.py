"""Survey, holes, sections and the log as one page that needs no network."""

import base64
import json
from collections.abc import Sequence

from jinja2 import Environment
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from gw_app.common.progress import Progress, part_of, silent
from gw_app.common.resources import asset_text
from gw_app.explorer import Explorer
from gw_app.features.describe import feature_names
from gw_app.holes.picture import hole_view
from gw_app.lab.log import Entry
from gw_app.state.view import View
from gw_app.web.tabs.holes.pictures import hole_pictures, profile_figure
from gw_app.web.tabs.sections import pictures as section_pictures
from gw_app.web.tabs.survey import overview as survey_map
from gw_app.web.ui.figures import CONFIG, Figure
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.pictures import Picture

MOST_HOLES, MOST_CLASSES = 6, 12


def _other_recipe(entry: Entry, reported: list[str]) -> str:
    """Nothing, if it was logged with the report's own."""
    own = list(map(str, View.model_validate(entry.view).source.recipe)) if entry.view else reported
    return "" if own == reported else "; ".join(own) or "none"


def report_page(explorer: Explorer, title: str, log: Sequence[Entry] = (), progress: Progress = silent) -> str:
    pictures: dict[str, Picture] = {}
    figures: dict[str, Figure] = {}

    def shown(*more: Picture) -> list[str]:
        names = [f"picture-{len(pictures) + n}" for n in range(len(more))]
        pictures.update(zip(names, more, strict=True))
        return names

    def charted(figure: Figure) -> str:
        figures[name := f"figure-{len(figures)}"] = figure
        return name

    features = explorer.survey(part_of(progress, 0, 0.4))
    overview = shown(survey_map.Overview.of(explorer, features).picture(0, 1, None))
    joins = (tree := survey_map.joins_figure(features)) and charted(tree)

    holes, hole_parts = explorer.find_holes(progress=part_of(progress, 0.4, 0.7)), []
    for hole, name in list(feature_names(holes).items())[:MOST_HOLES]:
        assert hole.profile is not None
        seen = hole_view(explorer.rows, hole, hole.window, hole.profile.radius)
        hole_parts.append(
            (name, hole, shown(*hole_pictures(explorer.rows, hole, seen, seen.fade)), charted(profile_figure(hole)))
        )

    label = explorer.default_label or None
    components, class_parts = explorer.components(label), []
    groups: list[str | None] = [*explorer.drawable_groups(label)] if label else []
    if not label and explorer.n_rows >= 10:
        groups = [None]
    for n, group in enumerate(groups[:MOST_CLASSES]):
        progress(0.7 + 0.3 * n / len(groups), "Drawing sections")
        density = explorer.density(group, label=label)
        if density.components > 1:
            best = next(iter(explorer.revealing_slices(density, 1)), None)
            x, y, at = (0, 1, None) if best is None else (best.first, best.second, best.at)
            pair = (
                section_pictures.slice_picture(density, x, y, at),
                section_pictures.projection_picture(density, x, y, "Projection"),
            )
            class_parts.append((group or "All rows", best, shown(*pair)))

    def asset(name: str) -> Markup:
        return Markup(asset_text(name))

    recipe = explorer.table.attrs.get("recipe", [])
    pareto = charted(section_pictures.pareto_figure(components))
    return (
        Environment(autoescape=True)
        .from_string(asset("report.jinja"))
        .render(
            title=title,
            explorer=explorer,
            features=feature_names(features),
            overview=overview,
            joins=joins,
            holes_account=explorer.describe_holes(holes),
            holes=hole_parts,
            components=section_pictures.components_summary(components),
            pareto=pareto,
            classes=class_parts,
            more_classes=max(0, len(groups) - MOST_CLASSES),
            log=log,
            recipe=recipe,
            recipes={entry.id: _other_recipe(entry, [words for words, _ in recipe]) for entry in log},
            asset=asset,
            plotly=Markup(get_plotlyjs()),
            frame=base64.b64encode(Frame(pictures=pictures, figures=dict(figures)).packed()).decode(),
            config=Markup(json.dumps(CONFIG)),
        )
    )
