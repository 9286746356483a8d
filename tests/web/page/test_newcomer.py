"""The start screen, the tour, the help, the keyboard and axe-core, in Chromium."""

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe

from gw_app.web.shell.guide import TOUR
from tests.support.browser import App, Server


@pytest.fixture
def fresh(chromium, tmp_path):
    with Server(tmp_path) as server:
        app = App(chromium, server.link).rest()
        yield app
        assert app.errors == []
        app.page.context.close()


def test_the_tour_shows_the_word_and_can_be_skipped(fresh, word_rows):
    fresh.press("Take the tour")
    for number, stop in enumerate(TOUR, 1):
        assert fresh.text("#tour-title") == stop.title
        assert fresh.page.locator(f"{stop.target}.pointed").is_visible()
        if stop.title == "Look closer":
            dots = fresh.dots()
            assert word_rows <= set(np.array(dots["rows"])[np.array(dots["opacity"]) > 0.5])
        fresh.press("Done" if number == len(TOUR) else "Next")
    assert not fresh.page.locator("#tour").is_visible()
    fresh.press("Help").press("Take the one-minute tour").press("Skip the tour")
    assert fresh.page.locator("#tour:visible, #help:visible, .pointed").count() == 0


def test_recent_work_returns_to_the_view_in_another_tab(fresh, chromium):
    assert fresh.press("Start").text("#recent") == ""
    view = fresh.open_sample("Vehicle").press("Look closer").press("Log it").view
    fresh.open_sample("Vowels").press("Start").illustrate("start")
    other = App(chromium, fresh.page.url, storage_state={"cookies": fresh.page.context.cookies()}).rest()
    assert other.text("#welcome-back") == "Continue with Vowels"
    assert other.press("Start").press("Continue with Vehicle silhouettes").view == view
    other.page.context.close()


def test_the_keyboard_alone_moves_resizes_logs_and_exports(fresh):
    keys, before = fresh.page.keyboard, fresh.view

    def tab_to(selector):
        for _ in range(150):
            keys.press("Tab")
            if fresh.page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    tab_to("#scatter")
    keys.press("ArrowRight")
    keys.press("-")
    assert fresh.rest().view["center"] != before["center"]
    assert fresh.view["width"] < before["width"]
    tab_to("[data-do=log]")
    assert fresh.text("#tooltip") == "Keep this view in the feature log"
    keys.press("Enter")
    assert fresh.rest().page.locator(".entry").count() == 1
    tab_to("[aria-controls=export-menu]")
    keys.press("Enter")
    with fresh.page.expect_download() as download:
        keys.press("Enter")
    assert download.value.suggested_filename == "Pollen picked.csv"
    keys.press("Escape")
    assert fresh.page.evaluate("document.activeElement.textContent") == "Export"


def test_axe_finds_nothing_serious_in_either_theme(fresh):
    findings = []

    def check(screen):
        for rules in ({}, {"runOnly": ["color-contrast", "link-in-text-block"]}):  # the other theme differs in color
            for found in Axe().run(fresh.page, options={"resultTypes": ["violations"]} | rules).response["violations"]:
                if found["impact"] in ("serious", "critical"):
                    findings.append(
                        (screen, found["id"], [(node["target"], node["failureSummary"]) for node in found["nodes"][:3]])
                    )
            fresh.page.evaluate("gw.actions.theme()")

    fresh.press("Take the tour")
    check("tour")
    fresh.press("Skip the tour").press("Holes")
    check("holes")
    fresh.open_sample("Vehicle").press("Stability").press("Log it").press("Edit", exact=False)
    fresh.page.get_by_text("All the numbers").click()
    fresh.rest().page.get_by_label("ignore Comp").check()
    check("explore")
    fresh.press("Cancel").press("Survey").page.locator(".screen.shown .feature").first.click()
    check("survey")
    fresh.press("Compare").choose("#against", "groups of Class")
    check("compare")
    for screen in ("Sections", "All pairs", "Components", "Data", "Export", "Start", "Help"):
        fresh.press(screen)
        check(screen)
    assert not findings, "\n".join(map(str, findings))


def test_opening_a_sample_again_starts_clean_and_keeps_the_work_on_it(fresh):
    fresh.open_sample("Halifax").add_step("Make lags").press("Explore this")
    assert "lags of" not in fresh.open_sample("Vowels").open_sample("Halifax").press("Data").text("#data-recipe")
    assert len(fresh.press("Start").press("Continue with Halifax tides").view["center"]) == 5
