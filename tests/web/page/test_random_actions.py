"""Random actions, with slow replies and cancels. After each, the page is checked from Python."""

import io
import json
import os
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import gw_app as gw
from gw_app.lab.settings import Settings
from gw_app.lab.workspace import Workspace
from gw_app.state.page import Page
from tests.support.browser import App, Server
from tests.support.frames import frame, owner_of
from tests.support.shapes import blobs

ACTIONS, SEED = int(os.environ.get("GW_TEST_ACTIONS", 60)), int(os.environ.get("GW_TEST_SEED", 2))
TO_MEET = {"survey", "holes", "sections", "compare", "data", "cancelled", "covered", "feature", "window"}
# Some replies are held back, and some frames first seem to be long work. The page's own seeded dice decide.
UNRELIABLE = """
let seed = 7, stalls = 0;
const dice = () => (seed = (seed * 48271) % 2147483647) / 2147483647, real = window.fetch;
window.fetch = async (url, options) => {
    if (!/api.(frame|details|log-strip|inspect)/.test(url)) return real(url, options);
    if (/frame/.test(url) && !stalls && dice() < 0.12) stalls = 2;
    if (/frame/.test(url) && stalls && stalls--) return Response.json({job: "slow", doing: "Slow"}, {status: 202});
    const reply = await real(url, options);
    if (dice() < 0.15) await new Promise((done) => setTimeout(done, 150 * dice()));
    return reply;
};
"""
# Works one visible control of those that match, as its events would. `choice` is a number from 0 to 1.
WORK = """([selector, choice]) => {
    const usable = (one) => one.checkVisibility({visibilityProperty: true}) && !one.disabled;
    const controls = [...document.querySelectorAll(selector)].filter(usable);
    const control = controls[Math.floor(choice * controls.length)], share = (choice * 997) % 1;
    if (!control) return "nothing";
    if (control.matches("select")) control.selectedIndex = Math.floor(share * control.length);
    else if (control.type === "range") control.value = +control.min + (0.3 + 0.4 * share) * (control.max - control.min);
    else if (control.type === "text") control.value = ["0.5", "2", "soon", "-1"][Math.floor(4 * share)];
    else return control.click(), control.ariaLabel ?? control.textContent;
    for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, {bubbles: true}));
    return `${control.ariaLabel} = ${control.value}`;
}"""
# Plain elements as nested lists, as frames describe them.
SEEN = """() => {
    const screen = document.querySelector(".screen.shown"), ready = screen.classList.contains("ready");
    const entries = (selector, pair) => Object.fromEntries([...document.querySelectorAll(selector)].map(pair));
    return {
        page: gw.page(), screen: screen.id, ready,
        hidden: [...screen.querySelectorAll(":scope > :not(.cover)")]
            .every((part) => !part.checkVisibility({visibilityProperty: true})),
        text: entries("header [id], .screen.shown [id]", (one) => [one.id, one.textContent]),
        controls: entries(".screen.shown :is(input, select)[data-edit]", (one) =>
            [`${one.dataset.edit} ${one.dataset.index}`, one.type === "checkbox" ? one.checked : one.value]),
        dots: entries(".screen.shown canvas", (one) => [one.id, gw.painted(one)?.picture.dots?.opacity.length ?? null]),
        log: [...document.querySelectorAll("[data-entry]")].map((one) => +one.dataset.entry),
    };
}"""
MOVES = {
    "nav [data-tab]": 4,
    ".screen.shown :is(input, select)[data-edit]": 4,
    ".screen.shown :is(button[data-edit], [data-do=retry], [data-do=undo], [data-do=redo])"
    ":not([data-edit=open], [data-edit=file])": 5,
    ".screen.shown :is([data-edit=visit], [data-edit=selected], [data-edit=against], [data-edit=explore])": 2,
    "[data-entry] .face, #within button": 1,
}


def made_tables():
    """Small, so that searches are quick; and with the same columns, so that nothing but the rows tells them apart."""
    rng, tables = np.random.default_rng(11), {}
    for name, centers in {"two": [[0, 0], [7, 1]], "three": [[0, 5], [6, 0], [-6, -2]]}.items():
        values, kinds = blobs(centers, [70] * len(centers), rng)
        tables[name] = pd.DataFrame(values, columns=["a", "b"]).round(4).assign(kind=[f"{name} {k}" for k in kinds])
    return tables


def words(described):
    return described if isinstance(described, str) else "".join(map(words, described[2]))


class Walk:
    def __init__(self, app, workspace):
        self.app, self.workspace, self.client = app, workspace, owner_of(workspace)
        self.rng, self.tables, self.done, self.tally = np.random.default_rng(SEED), made_tables(), [], set()
        for name, table in self.tables.items():
            workspace.datasets.upload(f"{name}.csv", io.BytesIO(table.to_csv(index=False).encode()))

    def work(self, selector):
        self.done.append(self.app.page.evaluate(WORK, [selector, self.rng.random()]))

    def idle(self):
        self.app.page.wait_for_function("() => document.body.ariaBusy === 'false'", polling=10)

    def open_table(self):
        self.work("#dataset-name")
        self.idle()
        self.work("[data-do=openFile]")

    def act(self):
        """One action, and often a second or a cancel before the first has been answered."""
        chance = self.rng.random()
        if chance < 0.06:
            self.open_table()
        elif chance < 0.075:
            self.app.page.reload()
            self.app.page.wait_for_function("() => window.gw?.view()")
        else:
            for _ in range(1 + (self.rng.random() < 0.3)):
                self.work(self.rng.choice(list(MOVES), p=np.divide(list(MOVES.values()), sum(MOVES.values()))))
        if self.rng.random() < 0.5:
            self.app.page.wait_for_timeout(20)
            self.work("#progress.shown button")
            self.tally |= {"cancelled"} if self.done[-1] == "Cancel" else set()
        self.idle()

    def check_what_is_shown(self):
        seen = self.app.page.evaluate(SEEN)
        page = Page.model_validate(seen["page"])
        dataset = self.workspace.datasets.get(page.view.source.dataset)
        assert seen["screen"] == f"{page.tab}-tab"
        assert seen["text"]["dataset-title"] == f"{dataset.name} ▾"
        assert seen["log"] == [entry.id for entry in self.workspace.log.entries(dataset.id, 40)]
        self.tally.add(page.tab if seen["ready"] else "covered")
        if not seen["ready"]:
            assert seen["hidden"]
        elif page.tab != "start":
            expected = frame(
                self.client, **seen["page"], built_for=None if page.tab == "explore" else seen["page"]["view"]["source"]
            )
            texts = expected["text"] | {id: "".join(map(words, parts)) for id, parts in expected["panels"].items()}
            assert expected["panels"].keys() <= seen["text"].keys()
            for id in (texts.keys() & seen["text"].keys()) - {"overall-controls", "sections-controls"}:  # with outputs
                assert seen["text"][id] == texts[id], id
            for name in seen["controls"].keys() & expected["controls"].keys():
                ours, theirs = seen["controls"][name], expected["controls"][name]
                assert ours == theirs or str(ours) == str(theirs).removesuffix(".0") or ours == "", name
            for id, picture in expected["pictures"].items():
                assert seen["dots"][id] == (picture["dots"] and picture["dots"]["opacity"]["length"]), id
        return page

    def explorer_of(self, source):
        """Made from the table itself, by the public calls alone."""
        name = self.workspace.datasets.get(source.dataset).name.removesuffix(".csv")
        table = gw.prepare(self.tables[name], source.recipe)
        explorer = gw.Explorer(table, source.columns, source.label, source.id)
        return name, explorer if source.within is None else explorer.within(source.within)

    def check_an_export_and_an_entry(self, page):
        if page.tab in ("holes", "sections", "data"):
            return
        name, explorer = self.explorer_of(page.view.source)
        window, feature = page.view.window(), None
        if page.tab == "survey" and page.survey.selected is not None:
            window, feature = (feature := explorer.survey()[page.survey.selected]).window, feature
        elif page.view.is_current(page.view.finding):
            feature = self.workspace.findings.get(page.view.finding.name).feature
        picked = explorer.selected(explorer.selection(feature if feature and feature.membership else window))

        with self.app.page.expect_download() as download:
            self.app.page.evaluate("gw.actions.download('picked.csv')")
        assert unquote(download.value.suggested_filename) == f"{name} picked.csv"
        assert list(pd.read_csv(download.value.path())["row"] - 1) == list(explorer.table.index[picked.to_numpy()])

        with self.app.page.expect_response(
            lambda reply: reply.url.endswith("api/log") and reply.status == 200
        ) as reply:
            self.app.page.evaluate("gw.actions.log()")
        entry = self.workspace.log.entry(json.loads(reply.value.body())["entry"])
        assert entry.dataset == page.view.source.dataset
        assert entry.summary.startswith(feature.summary if feature else explorer.read(window).sentence)
        self.tally.add("feature" if feature else "window")
        self.idle()


def test_what_is_shown_exported_or_logged_belongs_to_the_present_state(chromium, tmp_path):
    with Server(tmp_path) as server:
        app = App(chromium, server.link).rest()
        walk = Walk(app, Workspace(Settings(tmp_path)))
        walk.open_table()
        app.rest().page.context.add_init_script(UNRELIABLE)
        app.page.reload()
        app.rest()
        for number in range(ACTIONS + 300):  # timing decides where a walk leads, so it goes on until it has met all
            if number >= ACTIONS and walk.tally >= TO_MEET:
                break
            try:
                walk.act()
                walk.check_an_export_and_an_entry(walk.check_what_is_shown())
            except AssertionError as error:
                pytest.fail(f"Action {number}, after {walk.done[-8:]}: {error}")
        app.page.context.close()
    assert walk.tally >= TO_MEET
    assert [error for error in app.errors if "status of 400" not in error] == []
