"""The Survey tab: a map of the whole data set."""

from gw_app.common.wording import listed, percent
from gw_app.features.describe import describe_survey, feature_names
from gw_app.features.feature import Feature
from gw_app.state.edits import Edits
from gw_app.state.page import SurveyState
from gw_app.state.view import View
from gw_app.web.tabs.survey import overview as survey_map
from gw_app.web.ui.controls import action, labelled, menu, picture_box, rows_table, visit_buttons
from gw_app.web.ui.elements import Element, div, element
from gw_app.web.ui.features import feature_button, feature_heading, location_table, visiting
from gw_app.web.ui.figures import graph_slot
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.tab import Context, Tab

MOST_GROUPS_SHOWN = 6

EDITS = Edits()
EDITS.add_fields(SurveyState, lambda on, changes: on.page.survey.but(**changes), *SurveyState.model_fields)


def layout() -> list[Element]:
    found = (
        element("h2", "What is in this data"),
        element("p", id="survey-account"),
        div(id="survey-list", class_="stack"),
    )
    picture = picture_box("map", "The features on an overview", data_edit="selected")
    return [
        div(*found, class_="panel scroll"),
        div(div(id="survey-controls", class_="toolbar"), picture, graph_slot("joins"), class_="pictures"),
        div(div(id="survey-detail", class_="stack"), div(id="survey-check", class_="stack"), class_="panel scroll"),
    ]


def _features(on: Context) -> tuple[list[Feature], Feature | None]:
    """All, and the one that is selected."""
    features, number = on.workspace.search(on.source, "survey", on.explorer.survey), on.page.survey.selected
    return features, features[number] if number is not None and number < len(features) else None


def on_show(on: Context) -> View:
    selected = None if on.page.survey.selected is None else _features(on)[1]
    return on.view if selected is None else visiting(on, on.opening_view(on.source), selected)


def frame(on: Context) -> Frame:
    explorer, state, (features, selected) = on.explorer, on.page.survey, _features(on)
    names, labels = feature_names(features), sorted(explorer.labels, key=lambda name: name in explorer.columns)
    label = state.label if state.label in labels else next(iter(labels), None)
    overview = on.workspace.result(
        on.source, ("overview", *features), lambda: survey_map.Overview.of(explorer, features)
    )
    axes, mirror = list(enumerate(overview.titles)), "Mirror top and bottom"
    controls = [
        labelled("x", "The horizontal axis", menu("x", 0, "horizontal axis", axes), id="survey-x"),
        labelled("y", "The vertical axis", menu("y", 0, "vertical axis", axes), id="survey-y"),
        action("↕", mirror, "mirrored", value=not state.mirrored, class_="icon", aria_label=mirror),
    ]
    if selected is not None:
        controls.append(action("Show all", "Color the rows by every feature", "selected"))
    return Frame(
        text={"survey-account": describe_survey(explorer.rows, features)},
        panels={
            "survey-list": [
                feature_button(f, names[f], features.index(f), f is selected, depth) for f, depth in _nested(features)
            ],
            "survey-controls": controls,
            "survey-detail": _detail(on, selected, names, label),
            "survey-check": _check(on, labels, label),
        },
        controls={("x", 0): state.x, ("y", 0): state.y, ("label", 0): label},
        pictures={"map": overview.picture(state.x, state.y, selected, state.mirrored)},
        figures={"joins": survey_map.joins_figure(features)},
    )


def _nested(features: list[Feature], parent: Feature | None = None, depth: int = 0) -> list[tuple[Feature, int]]:
    return [pair for f in features if f.parent is parent for pair in [(f, depth), *_nested(features, f, depth + 1)]]


def _detail(on: Context, feature: Feature | None, names: dict[Feature, str], label: str | None) -> list[Element]:
    if feature is None:
        hint = "Pick a feature in the list or on the map to see its rows, visit it or log it."
        return [
            element("h2", "Feature"),
            element("p", hint if names else "There is no feature to show.", class_="quiet"),
        ]
    explorer = on.explorer
    parts = [
        feature_heading(feature, names[feature]),
        *([element("p", feature.name, class_="name")] if feature.name else []),
        element(
            "p",
            feature.summary
            + (f" It joins {listed([names[peak] for peak in feature.joins])}." if feature.joins else ""),
        ),
        visit_buttons(),
    ]
    if label is not None and feature.membership is not None:
        makeup = on.workspace.result(on.source, ("makeup", feature, label), lambda: explorer.makeup(feature, label))
        shown = makeup[makeup["rows"] >= 0.5].head(MOST_GROUPS_SHOWN)
        lines = (
            (group, f"{rows:,.0f}", percent(inside), percent(own)) for group, rows, inside, own in shown.itertuples()
        )
        parts.append(rows_table([label, "rows", "of feature", "of group"], lines))
    return [*parts, location_table(explorer.rows, feature)]


def _check(on: Context, labels: list[str], label: str | None) -> list[Element]:
    if label is None:
        return []
    choose = labelled(
        "label", "The column that sorts rows into groups", menu("label", 0, "label", [(name, name) for name in labels])
    )
    parts = [element("h2", "Check a clustering"), choose]
    if not on.page.survey.checking:
        return [
            *parts,
            action(
                "Check its groups",
                "Is each group one peak, several, a bar, or part of its neighbor?",
                "checking",
                value=True,
            ),
        ]
    explorer = on.explorer
    verdicts = on.workspace.search(
        on.source, ("check", label), lambda progress: explorer.check_clustering(label, progress)
    )
    return parts + [
        element("p", element("strong", group), f" · {summary}") for group, summary in verdicts["summary"].items()
    ]


TAB = Tab("Survey", layout, EDITS, frame, on_show)
