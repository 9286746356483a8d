"""The page's state under cancels, refusals, undo, reloads and the tour, in Chromium."""

import json

import numpy as np
import pandas as pd
import pytest

from gw_app.web.shell.guide import TOUR
from tests.support.browser import App, Server


@pytest.fixture
def fresh(chromium, tmp_path):
    with Server(tmp_path / "own") as server:
        app = App(chromium, server.link).rest()
        yield app
        app.page.context.close()


def never_ending(app, wanted):
    """From now on, the server seems to work without end on the frames for which `wanted` is true."""

    def answer(route):
        if wanted(route.request.post_data_json):
            route.fulfill(status=202, json={"job": "endless", "share": 0.5, "doing": "Searching"})
        else:
            route.continue_()

    app.page.route("**/api/frame", answer)


def cancel(app):
    app.page.locator("#progress.shown button").click()
    return app.rest()


def test_a_cancelled_survey_of_another_table_shows_and_exports_nothing_of_the_first(app, tmp_path):
    app.open_sample("GvHD patient").press("Survey").press("peak 2").open_sample("Vowels")
    never_ending(app, lambda asked: asked["tab"] == "survey")
    app.page.locator("nav [data-tab=survey]").click()
    assert cancel(app).text(".screen.shown") == "Stopped.\nTry again\nReset this tab"
    path = app.export("Picked rows as CSV", tmp_path)
    assert (path.name, "V2" in pd.read_csv(path)) == ("Vowels picked.csv", True)
    app.page.unroute("**/api/frame")
    assert "990 rows" in app.press("Try again").text("#survey-account")


def test_after_a_cancel_or_a_refusal_the_controls_are_those_of_the_result(app):
    app.open_sample("Vehicle").press("Sections")
    never_ending(app, lambda asked: any(edit["name"] == "group" for edit in asked["edits"]))
    app.page.locator("#class select").select_option("van")
    assert cancel(app).page.input_value("#class select") == "bus"
    assert app.page.evaluate("gw.page().sections.group") == "bus"

    app.use_columns("Comp", "Circ").press("Holes").page.get_by_text("Search settings").click()
    app.page.get_by_label("α").fill("-1")
    app.page.keyboard.press("Enter")
    assert "must be above 0" in app.rest().text("#toast")
    assert app.page.get_by_label("α").input_value() == ""


def test_undo_after_typing_moves_the_window_and_never_switches_the_table(app):
    before, box = app.open_sample("Vowels").view, app.page.get_by_label("typed center of V2")
    shown = box.input_value()
    box.fill("-1")
    box.press("Enter")
    assert app.rest().view != before
    box.press("Control+z")
    assert (app.rest().view, box.input_value()) == (before, shown)
    for tab in ("Start", "Explore"):
        app.press(tab).page.keyboard.press("Control+z")
        assert app.rest().view == before


def test_a_reload_keeps_the_tab_and_its_state(app):
    detail = app.open_sample("GvHD patient").press("Survey").press("peak 2").text("#survey-detail")
    app.page.reload()
    assert (app.rest().text("#survey-detail"), app.text("#dataset-title")) == (detail, "GvHD patient ▾")


def test_the_tour_and_the_open_samples_card_leave_recent_work_alone(fresh):
    work = fresh.press("Look closer").view
    fresh.open_sample("Pollen").press("Help").press("Take the one-minute tour")
    fresh.page.mouse.click(*fresh.point("scatter", 0.2, 0.2))
    assert fresh.rest().press("Next").press("Next").press("Skip the tour").view != work
    assert fresh.press("Start").press("Continue with Pollen").view == work


def test_each_stop_of_the_tour_sets_its_own_view(fresh, word_rows):
    fresh.press("Take the tour").page.mouse.click(*fresh.point("scatter", 0.2, 0.2))
    while fresh.rest().text("#tour-title") != TOUR[2].title:
        fresh.press("Next")
    dots = fresh.dots()
    assert word_rows <= set(np.array(dots["rows"])[np.array(dots["opacity"]) > 0.5])


def test_your_files_remembers_the_sheet_and_the_recipe(fresh, tmp_path, rng):
    with pd.ExcelWriter(tmp_path / "days.xlsx") as book:
        for name, n in (("Day 1", 90), ("Day 2", 60)):
            pd.DataFrame(rng.lognormal(size=(n, 2)), columns=["a", "b"]).to_excel(book, sheet_name=name, index=False)
    fresh.upload(tmp_path / "days.xlsx").page.get_by_label("sheet").select_option("Day 2")
    source = fresh.rest().add_step("Logarithm").press("Explore this").view["source"]
    assert fresh.open_sample("Vowels").press("Start").press("days.xlsx").view["source"] == source
    assert json.dumps(source).count("Day 2") == len(source["recipe"]) == 1
