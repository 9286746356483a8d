"""The Survey tab and the follow buttons in Chromium."""

import numpy as np


def test_survey_hipparcos_then_ride_the_main_sequence(app):
    app.open_sample("Hipparcos").use_columns("B_V", "abs_Hpmag").press("Survey")
    assert "1 bar" in app.text("#survey-account")
    app.press("bar 1").press("Log it")
    assert "Bar" in app.text("#log")
    app.press("Visit in Explore")
    ends = [app.drag_slider("#ride", to).view["center"][1] for to in (0.2, 0.8)]
    assert abs(np.diff(ends)[0]) > 4
    assert app.text("#kind").endswith("bar")


def test_a_click_on_the_map_picks_a_feature(app):
    app.open_sample("GvHD patient").press("Survey")
    place = app.page.evaluate("[...gw.painted(map).picture.marks.find((mark) => mark.pick === 1).places]")
    app.page.mouse.click(*app.point("map", *place))
    assert "peak 2" in app.rest().text("#survey-detail")


def test_fine_structure_leads_to_the_word(app):
    app.press("Fine structure").press("1. ", exact=False)
    assert np.abs(app.view["center"]).max() < 6
    assert "A peak, near the middle" in app.press("Climb").text("#follow")
    assert "The name" in app.press("Stability").text("#follow")
