"""The recipe's steps, the form for one more, and the histograms that follow it."""

import numpy as np
import scipy

from gw_app.common.arrays import Floats
from gw_app.common.errors import InputError
from gw_app.state.page import StepKind
from gw_app.tables.columns import numbers_in
from gw_app.tables.scales import Rescaling, judged
from gw_app.web.tabs.data.draft import numeric_columns
from gw_app.web.tabs.data.step_form import COFACTOR_REACH, EVERY_COLUMN, NUMBERS, TRANSFORMS, Form
from gw_app.web.ui.controls import action, button, control, labelled, menu, picture_box, slider
from gw_app.web.ui.elements import Element, div, element
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.pictures import Mark, Picture, Scale

KINDS: dict[StepKind, str] = {
    "filter": "Keep rows",
    "derive": "New column",
    "log": "Logarithm",
    "arcsinh": "Arcsinh",
    "rank": "Rank",
    "unwrap": "Unwrap an angle",
    "lags": "Make lags",
    "components": "Principal components",
    "rename": "Rename columns",
    "merge": "Merge labels",
    "date": "Spreadsheet date",
}
MOST_HISTOGRAMS = 60
BINS = 96
_HINTS = {
    "start": "The circle is cut here, so choose an angle with few rows",
    "lags": "How many earlier values make up a row",
    "every": "Keep one row in this many, since neighbors in time are nearly alike",
    "count": "How many components to keep, of the columns in use",
}


def draw(frame: Frame, form: Form) -> None:
    """A step that cannot run says why, and the form still mends or replaces it."""
    problem, steps = form.on.page.data.problem, _steps(form)
    frame.panels["data-recipe"] = [element("h2", "Prepare"), *steps]
    try:
        boxes = _boxes(form)
    except InputError:
        return
    alert = element("p", problem, class_="problem", role="alert") if problem else None
    frame.panels["data-recipe"] += filter(None, [div(*boxes, class_="pair form"), alert])
    typed = {name: value for name, value in form.typed if isinstance(value, str)}
    frame.controls |= {(name, 0): value for name, value in (typed | {"column": form.column, "time": form.time}).items()}
    if form.typed.kind == "rename":
        frame.panels["data-cards"] = [_name_card(j, name) for j, name in enumerate(form.cards)]
        frame.controls |= {("new-name", j): form.typed.names.get(name, "") for j, name in enumerate(form.cards)}
    else:
        for j, name in enumerate(form.cards[:MOST_HISTOGRAMS]):
            _draw_histogram(frame, form, j, name)


def _steps(form: Form) -> list[Element]:
    lines, recipe, broken = [], form.draft.recipe, False
    for n, step in enumerate(recipe):
        fault = None
        try:
            if not broken:
                form.on.workspace.prepared(form.draft, n + 1)
        except InputError as error:
            broken, fault = True, element("span", str(error), class_="problem")
        tools = [("Change", "Change", "edit-step", n)]
        tools += [("↑", "Move up", "swap-steps", n - 1)] if n else []
        tools += [("↓", "Move down", "swap-steps", n)] if n + 1 < len(recipe) else []
        buttons = (
            action(
                sign, f"{verb} this step", edit, index, class_="link", aria_label=f"{verb} step {n + 1}", data_once=""
            )
            for sign, verb, edit, index in [*tools, ("Remove", "Remove", "remove-step", n)]
        )
        words = element("strong" if form.edited and n == form.position else "span", f"{n + 1}. {step}")
        lines.append(div(words, *buttons, fault, class_="step"))
    return lines


def _boxes(form: Form) -> list[Element]:
    def typed(name: str, hint: str, **more: str) -> Element:
        return labelled(name if name != "expression" else "", hint, control("text", name, 0, name, **more), class_=name)

    kind, first = form.typed.kind, next(iter(numeric_columns(form.table)), "x")
    boxes = [labelled("", "What the step does", menu("kind", 0, "kind of step", KINDS.items()), id="step-kind")]
    if kind in ("filter", "derive"):
        first = first if first.isidentifier() else f"`{first}`"
        if kind == "derive":
            boxes.append(typed("name", "The new column's name"))
        example = f"{first} > 0" if kind == "filter" else f"2 * log10({first})"
        hint = "Put a name with spaces or signs between backticks"
        boxes.append(typed("expression", hint, placeholder=f"such as {example}"))
    elif kind == "rename":
        hint = "A file with the present names, or the channels, in its first column and the new ones in its second"
        boxes.append(button("Take the names from a table…", hint, data_do="uploadNames"))
    elif kind != "components":
        boxes.append(labelled("of", "The column to change", menu("column", 0, "column to change", form.column_choices)))
    if kind == "lags":
        boxes.append(labelled("time", "The column that says when", menu("time", 0, "time column", form.time_choices)))
    if kind == "arcsinh":
        hint = "Values within this distance of zero stay linear. Left empty, it is fitted to each column"
        boxes.append(typed("cofactor", hint, placeholder="fitted"))
    boxes += [typed(name, _HINTS[name]) for name in NUMBERS.get(kind, ())]
    words = "Add step" if form.edited is None else f"Save step {form.position + 1}"
    boxes.append(action(words, "Apply this step to the table", "add-step", data_once=""))
    if form.edited is not None or kind in (*TRANSFORMS, "rename"):
        boxes.append(action("Cancel", "Leave the recipe as it is", "cancel-step", class_="link"))
    return boxes


def _name_card(j: int, name: str) -> Element:
    return labelled(name, name, control("text", "new-name", j, f"new name of {name}", maxlength=200), class_="renaming")


def _draw_histogram(frame: Frame, form: Form, j: int, name: str) -> None:
    kind, included = form.typed.kind, form.includes(name)
    tick = control("checkbox", "include", j, f"transform {name}") if form.column == EVERY_COLUMN else None
    parts = [element("label", tick, name), picture_box(f"histogram-{j}", f"Histogram of {name}")]
    frame.controls["include", j] = included
    values, scale = judged(numbers_in(form.table, name)), None
    if kind == "arcsinh":
        track = slider("slid-cofactor", j, f"cofactor of {name}", -100, 100)
        box = control("text", "typed-cofactor", j, f"typed cofactor of {name}")
        parts.append(labelled("cofactor", "Too small a one splits zero into two false peaks", track, box))
        scale = Rescaling("arcsinh", form.cofactor(name))
        frame.controls["typed-cofactor", j] = f"{scale.size:g}"
        frame.controls["slid-cofactor", j] = round(
            100 * np.log10(scale.size / form.fitted_cofactor(name)) / COFACTOR_REACH
        )
    elif kind == "log":
        scale = Rescaling("log")
    elif included:
        values = scipy.stats.rankdata(values) / max(1, len(values))
    frame.panels["data-cards"].append(div(*parts, class_="histogram-card"))
    frame.pictures[f"histogram-{j}"] = _histogram(values, scale if included else None)


def _histogram(values: Floats, scale: Rescaling | None) -> Picture:
    values = values if scale is None else judged(scale.forward(values))
    low, high = np.quantile(values, [0.001, 0.999]) if len(values) else (0, 0)
    if not high - low > 1e-12 * abs(high):
        return Picture(title="No values to draw")
    counts = scipy.ndimage.gaussian_filter1d(np.histogram(values, BINS, (low, high))[0].astype(float), 1)
    line = np.column_stack([np.linspace(0, 1, BINS), 0.95 * counts / counts.max()])
    across = Scale.between("", low, high, 4) if scale is None else Scale.rescaled("", low, high, scale, 5)
    return Picture(across, Scale("", []), marks=[Mark(line, "window")])
