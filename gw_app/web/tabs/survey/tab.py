"""The Survey tab: a map of the whole data set."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from gw_app.common.frozen import Frozen
from gw_app.common.wording import listed, percent
from gw_app.features.describe import describe_survey, feature_names
from gw_app.features.feature import Feature
from gw_app.lab.workspace import Source, Workspace
from gw_app.web.tabs.explore.follow import visiting
from gw_app.web.tabs.explore.view import opening_view
from gw_app.web.tabs.survey import overview as survey_map
from gw_app.web.ui.controls import Element, action, element, labelled, live_route, menu, rows_table, visit_buttons
from gw_app.web.ui.features import FeatureKey, feature_button, feature_heading, found_features, location_table
from gw_app.web.ui.figures import graph_slot
from gw_app.web.ui.widgets import canvas, cover

MOST_GROUPS_SHOWN = 6


class SurveyState(Frozen):
    selected: int = -1
    x: int = 0
    y: int = 1
    label: str | None = None
    mirrored: bool = False
    checking: bool = False


def layout() -> list[Component]:
    return [
        cover(),
        html.Div(
            [
                html.H2("What is in this data"),
                html.P(id="survey-account"),
                html.Div(id="survey-list", className="stack"),
            ],
            className="panel scroll",
        ),
        html.Div(
            [
                html.Div(id="survey-controls", className="toolbar"),
                canvas("map", "The features on an overview", data_edit="selected"),
                graph_slot("joins"),
            ],
            className="pictures",
        ),
        html.Div(
            [html.Div(id="survey-detail", className="stack"), html.Div(id="survey-check", className="stack")],
            className="panel scroll",
        ),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    @live_route(app, workspace, "survey", SurveyState)
    def frame(source: Source, state: SurveyState) -> dict[str, Any]:
        explorer = workspace.explorer(source)
        features = found_features(workspace, source, FeatureKey(origin="survey"))
        names = feature_names(features)
        selected = features[state.selected] if 0 <= state.selected < len(features) else None
        labels = sorted(explorer.labels, key=lambda name: name in explorer.columns)
        label = state.label if state.label in labels else next(iter(labels), None)
        overview = workspace.result(source, ("overview", *features), lambda: survey_map.Overview.of(explorer, features))
        axes = list(enumerate(overview.titles))
        return {
            "text": {"survey-account": describe_survey(explorer.rows, features)},
            "panels": {
                "survey-list": [
                    feature_button(f, names[f], features.index(f), f is selected, depth)
                    for f, depth in _nested(features)
                ],
                "survey-controls": [
                    labelled("x", "The horizontal axis", menu("x", 0, "horizontal axis", axes), id="survey-x"),
                    labelled("y", "The vertical axis", menu("y", 0, "vertical axis", axes), id="survey-y"),
                    action(
                        "↕",
                        "Mirror top and bottom",
                        "mirrored",
                        value=not state.mirrored,
                        class_="icon",
                        aria_label="Mirror top and bottom",
                    ),
                    *[action("Show all", "Color the rows by every feature", "selected", value=-1)]
                    * (selected is not None),
                ],
                "survey-detail": _detail(workspace, source, selected, names, label),
                "survey-check": _check(workspace, source, state, labels, label),
            },
            "controls": {"x 0": state.x, "y 0": state.y, "label 0": label},
            "pictures": {"map": overview.picture(state.x, state.y, selected, state.mirrored)},
            "figures": {"joins": survey_map.joins_figure(features)},
        }


def _nested(features: list[Feature], parent: Feature | None = None, depth: int = 0) -> list[tuple[Feature, int]]:
    return [pair for f in features if f.parent is parent for pair in [(f, depth), *_nested(features, f, depth + 1)]]


def _detail(
    workspace: Workspace, source: Source, feature: Feature | None, names: dict[Feature, str], label: str | None
) -> list[Element]:
    if feature is None:
        hint = "Pick a feature in the list or on the map to see its rows, visit it or log it."
        return [
            element("h2", "Feature"),
            element("p", hint if names else "There is no feature to show.", class_="quiet"),
        ]
    explorer = workspace.explorer(source)
    view = visiting(
        workspace.result(source, "opening", lambda: opening_view(source, explorer)),
        explorer,
        feature,
        FeatureKey(origin="survey"),
    )
    parts = [
        feature_heading(feature, names[feature]),
        element(
            "p",
            feature.summary
            + (f" It joins {listed([names[peak] for peak in feature.joins])}." if feature.joins else ""),
        ),
        visit_buttons(view.model_dump_json()),
    ]
    if label is not None and feature.membership is not None:
        makeup = workspace.result(source, ("makeup", feature, label), lambda: explorer.makeup(feature, label))
        shown = makeup[makeup["rows"] >= 0.5].head(MOST_GROUPS_SHOWN)
        lines = (
            (group, f"{rows:,.0f}", percent(inside), percent(own)) for group, rows, inside, own in shown.itertuples()
        )
        parts.append(rows_table([label, "rows", "of feature", "of group"], lines))
    return [*parts, location_table(explorer.rows, feature)]


def _check(
    workspace: Workspace, source: Source, state: SurveyState, labels: list[str], label: str | None
) -> list[Element]:
    if label is None:
        return []
    choose = labelled(
        "label", "The column that sorts rows into groups", menu("label", 0, "label", [(name, name) for name in labels])
    )
    parts = [element("h2", "Check a clustering"), choose]
    if not state.checking:
        return [
            *parts,
            action(
                "Check its groups",
                "Is each group one peak, several, a bar, or part of its neighbor?",
                "checking",
                value=True,
            ),
        ]
    explorer = workspace.explorer(source)
    verdicts = workspace.search(source, ("check", label), lambda progress: explorer.check_clustering(label, progress))
    return parts + [
        element("p", element("strong", group), f" · {summary}") for group, summary in verdicts["summary"].items()
    ]
