"""How the file was read, the guesses that one click reverses, and its first rows."""

from typing import Any, get_args

import pandas as pd

from gw_app.state.source import Source
from gw_app.tables.labels import misspelled_columns
from gw_app.tables.roles import Role
from gw_app.tables.scales import rescalings
from gw_app.web.ui.controls import action, control, labelled, menu
from gw_app.web.ui.elements import Element, div, element

PREVIEW_ROWS, PREVIEW_COLUMNS = 8, 200
MOST_SWITCHES = 60
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces", "\x1f": "none"}
UNREAD = {"separator": "", "decimal": "", "header": ""}  # a file that cannot be read yet may be text


def options(found: dict[str, Any]) -> list[Element]:
    """Those that apply to a file that was read with what is in `found`."""

    def option(name: str, label: str, hint: str, choices: dict[Any, str]) -> Element:
        guess = choices.get(-1 if found[name] is None else found[name])
        return labelled(
            label, hint, menu(name, 0, label, [("", f"{guess} (found)" if guess else "find it"), *choices.items()])
        )

    parts = []
    if len(sheets := found.get("sheets", [])) > 1:
        choices = [
            ("", "the usual one"),
            *((name, name) for name in sorted(sheets, key=lambda name: (len(name), name))),
        ]
        label = "sheet" if "header" in found else "table"
        parts.append(labelled(label, "The file holds several", menu("sheet", 0, label, choices)))
    if found.get("separator") is not None:
        parts.append(option("separator", "separator", "What parts the cells of a row", SEPARATORS))
    if "header" in found:
        rows = {-1: "none", **{n: f"row {found.get('rows above', 0) + n + 1}" for n in range(100)}}
        parts.append(option("decimal", "decimals", "The decimal mark", {".": "point", ",": "comma"}))
        parts.append(option("header", "names", "The row that names the columns", rows))
        box = control("text", "typed-word", 0, "word that means missing", placeholder="another word")
        parts.append(labelled("missing", "A word or number that means “missing” in this file", box))
    if found.get("open dates"):
        orders = [("", "choose…"), ("day", "day first"), ("month", "month first")]
        parts.append(labelled("dates", "01/02 could be either", menu("dates", 0, "order of dates", orders)))
    if found.get("genes"):
        box = control("text", "genes", 0, "genes", placeholder=f"any of {found['genes']:,}, separated by spaces")
        parts.append(labelled("genes", "Each becomes a column, to explore or to color by", box))
    return [div(*parts, class_="pair")] if parts else []


def values(draft: Source) -> dict[tuple[str, int], Any]:
    chosen = {name: getattr(draft, name) for name in ("sheet", "separator", "decimal", "header", "label", "id")}
    chosen |= {"dates": {True: "day", False: "month", None: ""}[draft.day_first], "genes": " ".join(draft.genes)}
    return {(name, 0): "" if value is None else value for name, value in (chosen | {"typed-word": ""}).items()}


def switches(raw: pd.DataFrame, table: pd.DataFrame | None, draft: Source) -> list[Element]:
    def switch(text: str, edit: str, value: Any, done: bool) -> Element:
        return action(text, "Switch", edit, value=value, class_="chip" if done else "chip ask", data_once="")

    def missing(what: str, otherwise: str, edit: str, key: str, is_missing: bool) -> Element:
        state = "missing · undo" if is_missing else f"{otherwise} · is it missing?"
        return switch(f"{what}: {state}", edit, [key, not is_missing], is_missing)

    chips = []
    if raw.attrs.get("read with", {}).get("spillover"):
        text = "compensated · undo" if draft.compensate else "not compensated · compensate"
        chips.append(switch(text, "compensate", not draft.compensate, draft.compensate))
    words = {found["word"]: found["missing"] for found in raw.attrs.get("words", [])} | dict(draft.missing_words)
    chips += [missing(word[:30], "as written", "word", word, is_missing) for word, is_missing in words.items()]
    for name, spellings in ({} if table is None else misspelled_columns(table)).items():
        wrong, right = next(iter(spellings.items()))
        step = {"kind": "merge", "column": name}
        chips.append(switch(f"“{wrong[:30]}” and “{right[:30]}” in {name} · merge", "offered-step", step, False))
    for code in raw.attrs.get("codes", []):
        chips.append(
            missing(f"{code['value']:g} in {code['column']}", "a number", "code", code["column"], code["missing"])
        )
    return [div(*chips[:MOST_SWITCHES], class_="buttons")] if chips else []


def preview(table: pd.DataFrame) -> Element:
    """In the original units, under each column's role, and with the file's own row numbers where they are known."""
    part, scales = table.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS], rescalings(table.attrs)
    numbers = dict(enumerate(table.attrs.get("read with", {}).get("row numbers", [])))

    def cells(name: str, column: pd.Series) -> list[str]:
        is_single = column.dtype.kind == "f" and column.abs().max() < 1e6 and (column.astype("float32") == column).all()
        digits = 6 if is_single or name in scales or table.attrs.get("stained") else 12
        column = scales[name].back(column) if name in scales else column
        return [
            "" if pd.isna(cell) else f"{cell:.{digits}g}" if isinstance(cell, float) else str(cell)[:40]
            for cell in column
        ]

    roles = [(role, role) for role in get_args(Role.__value__)]
    hint = "Measurements and angles are explored. Groups color the rows"
    names = element(
        "tr", element("th", "row" if numbers else "", class_="quiet"), *(element("th", name) for name in part)
    )
    menus = (element("td", menu("role", j, f"role of {name}", roles), title=hint) for j, name in enumerate(part))
    lines = [
        element(
            "tr", element("td", str(numbers.get(index, "")), class_="quiet"), *(element("td", cell) for cell in row)
        )
        for index, *row in zip(part.index, *(cells(str(name), column) for name, column in part.items()), strict=True)
    ]
    body = element("tbody", element("tr", element("td", "role", class_="quiet"), *menus), *lines)
    return div(div(element("table", element("thead", names), body), class_="table", tabindex=0), class_="preview")
