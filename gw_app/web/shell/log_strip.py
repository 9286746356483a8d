"""The feature log, along the bottom of the page, and the editor of an entry's name and notes."""

import json
import time
from contextlib import suppress
from typing import Any, Literal

from flask import Flask, Response
from pydantic import Field

from gw_app.common.errors import InputError
from gw_app.common.frozen import Frozen
from gw_app.lab.accounts import SOLE_USER, current_user
from gw_app.lab.log import LONGEST_NAME, LONGEST_NOTE, Entry, FeatureLog, Note
from gw_app.lab.workspace import Workspace
from gw_app.state.page import Page
from gw_app.state.view import View
from gw_app.web.shell.flow import on_show
from gw_app.web.ui.elements import Element, dialog, div, element, glyph, quiet
from gw_app.web.ui.features import finding_on_show
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.tab import Context, answered, asked_for

CARDS = 40  # on show at once, so that a long log costs no more than a short one
RESET_NOTICE_DAYS = 14
PREVIEW = 300  # characters of the notes, on a card


class Change(Frozen):
    """Each says the state that it wants, so that repeating it is harmless."""

    what: Literal["entry deleted", "note deleted", "shared", "words"]
    id: int = Field(default=0, ge=0, lt=2**63)
    wanted: bool = True
    name: str | None = None
    text: str = ""
    replaces: int | None = Field(default=None, ge=0, lt=2**63)


class LogRequest(Frozen):
    dataset: str
    change: Change | None = None
    skip: int = Field(default=0, ge=0)  # of the latest entries
    editing: int | None = Field(default=None, ge=0, lt=2**63)


def layout() -> Element:
    editor = dialog(
        "entry-editor", "Log entry", *(div(id=f"entry-{part}", class_="stack") for part in ("title", "notes", "form"))
    )
    return element(
        "footer", element("h2", "Feature log"), div(id="log"), div(id="log-tools", class_="contents"), editor
    )


def register(server: Flask, workspace: Workspace) -> None:
    log = workspace.log

    @server.post("/api/log")
    def add() -> dict[str, Any]:
        page = asked_for(Page)
        return answered(workspace, lambda: _logged(workspace, on_show(Context(workspace, page))))

    @server.post("/api/log-strip")
    def strip() -> Response:
        asked, editing = asked_for(LogRequest), None
        if asked.change is not None:
            _apply(log, asked.dataset, asked.change)
        frame = Frame(
            {"account": _account_link(workspace)},
            {"log": [quiet("The data set is no longer here.", "span")], "log-tools": []},
        )
        with suppress(InputError):
            frame.panels = {"log": _cards(log, asked.dataset, asked.skip), "log-tools": _tools(log, asked.dataset)}
        with suppress(InputError):  # no longer shared
            if asked.editing is not None:
                entry = log.entry(asked.editing)
                frame.panels |= _editor(entry, log.last_deleted_note(entry.id))
                draft = f"gw-draft {current_user.get().id} {entry.id} {entry.created}"
                editing = {"id": entry.id, "name": entry.name, "draft": draft}
        return frame.response(entry=editing)


def _account_link(workspace: Workspace) -> str:
    resets = workspace.accounts.resets(current_user.get())
    recent = resets and resets[0].time > time.time() - 86_400 * RESET_NOTICE_DAYS
    return "Account · password was reset" if recent else "Account"


def _logged(workspace: Workspace, view: View) -> dict[str, Any]:
    reading = Context(workspace, Page(view=view)).explorer.read(view.window())
    kind: str = "view" if reading.kind in ("unresolved", "empty") else reading.kind
    summary, at = reading.sentence, reading.window.center if reading.location is None else reading.location
    if (finding := finding_on_show(workspace, view)) is not None:
        kind, at = finding.kind, finding.feature.location
        summary = finding.summary if finding.confirmed else f"{finding.summary} Tentative."
    if view.source.within is not None:
        summary += f" Among the rows where {view.source.within}."
    location = dict(zip(reading.columns, at.tolist(), strict=True))
    before = workspace.log.count(view.source.dataset)
    entry = workspace.log.entry(workspace.log.add(view.source.dataset, kind, summary, location, view.model_dump()))
    return {"entry": entry.id, "name": entry.name, "known": workspace.log.count(entry.dataset) == before}


def _apply(log: FeatureLog, dataset: str, change: Change) -> None:
    match change.what:
        case "entry deleted":
            log.set_deleted(change.id, change.wanted)
        case "note deleted":
            log.set_note_deleted(change.id, change.wanted)
        case "shared":
            log.set_shared(dataset, change.wanted)
        case "words":
            log.annotate(change.id, change.name, change.text, change.replaces)


def _button(text: str, hint: str, does: str, value: object = "", **more: Any) -> Element:
    """`does` is a function in assets/js/log.js."""
    return element("button", text, title=hint, data_do=does, data_value=value, **more)


def _changer(text: str, hint: str, change: Change, **more: Any) -> Element:
    return _button(text, hint, "changeLog", change.model_dump_json(exclude_unset=True), data_once="", **more)


def _cards(log: FeatureLog, dataset: str, skip: int) -> list[Element]:
    count = log.count(dataset)
    skip = min(skip, max(0, count - 1) // CARDS * CARDS)
    cards = [_card(entry) for entry in log.entries(dataset, CARDS, skip)]
    if earlier := count - skip - len(cards):
        cards.insert(0, _button(f"‹ {earlier:,} earlier", "Show earlier entries", "turnLog", skip + CARDS))
    if skip:
        cards.append(_button(f"{skip:,} later ›", "Show later entries", "turnLog", max(0, skip - CARDS)))
    return cards or [quiet("Nothing yet. “Log it” keeps a view, and a click brings it back.", "span")]


def _card(entry: Entry) -> Element:
    foreign = entry.signature and (not entry.mine or entry.author_name != current_user.get().name)
    byline, last = f"{entry.author_name}: " if foreign else "", entry.notes[-1] if entry.notes else None
    if last is None:
        words = byline + entry.summary
    elif last.author_name == entry.author_name:
        words = byline + last.text
    else:
        words = (
            f"{entry.author_name}'s · {last.author_name}: {last.text}"
            if foreign
            else f"{last.author_name}: {last.text}"
        )
    face = element(
        "button",
        element("strong", f"{glyph(entry.kind)} {entry.name}"),
        quiet(words[:PREVIEW], "span"),
        title="\n".join(filter(None, ["Return to this view.", entry.signature, entry.summary, entry.note[:PREVIEW]])),
        class_="face",
        data_edit="show",
        data_value=json.dumps(entry.view),
    )
    parts = [
        face,
        _button("✎", "Name and annotate", "editEntry", entry.id, class_="icon", aria_label=f"Edit {entry.name}"),
    ]
    if entry.mine:
        deletion = Change(what="entry deleted", id=entry.id)
        parts.append(_changer("×", "Delete", deletion, class_="icon", aria_label=f"Delete {entry.name}"))
    return div(*parts, class_="entry", data_entry=entry.id)


def _tools(log: FeatureLog, dataset: str) -> list[Element]:
    tools = []
    if (deleted := log.last_deleted(dataset)) is not None:
        return_it = Change(what="entry deleted", id=deleted, wanted=False)
        tools.append(_changer("Undo delete", f"Bring back {log.entry(deleted).name}", return_it))
    if current_user.get() != SOLE_USER:
        shared = log.is_shared(dataset)
        text, hint = (
            "Stop sharing my log" if shared else "Share my log",
            "Whether the lab sees your entries for this data set",
        )
        tools.append(_changer(text, hint, Change(what="shared", wanted=not shared)))
    return tools


def _editor(entry: Entry, deleted_note: int | None) -> dict[str, list[Element]]:
    """The parts that hold typed text stay the same from frame to frame, so that the page leaves them alone."""
    name = element("input", id="entry-name", type="text", maxlength=LONGEST_NAME, autocomplete="off")
    title = (
        element("label", "Name", name)
        if entry.mine
        else element("p", element("strong", entry.name), quiet(f" by {entry.signature}", "span"))
    )
    notes = [_note(note) for note in entry.notes]
    if deleted_note is not None:
        return_it = Change(what="note deleted", id=deleted_note, wanted=False)
        notes.append(
            _changer("Bring back my earlier note", "The last that you deleted or reworded", return_it, class_="link")
        )
    buttons = [
        _button("Save", "Keep the name and note", "saveEntry", class_="primary", data_once=""),
        _button("Cancel", "Throw away what you typed here", "discardEntry"),
    ]
    box = element("textarea", id="entry-note", maxlength=LONGEST_NOTE)
    form = [element("label", element("span", id="entry-task"), box), div(*buttons, class_="buttons")]
    return {"entry-title": [title], "entry-notes": notes, "entry-form": form}


def _note(note: Note) -> Element:
    heading = [quiet(" · ".join(filter(None, [note.signature, note.created[:10]])), "span")]
    if note.mine and note.author_name == current_user.get().name:
        heading.append(_button("Reword", "Change your note", "rewordNote", note.id, class_="link"))
    if note.mine:
        heading.append(_changer("Remove", "Delete this note", Change(what="note deleted", id=note.id), class_="link"))
    return div(div(*heading, class_="heading"), element("p", note.text), class_="note")
