"""The Holes and Sections tabs in Chromium."""

import numpy as np


def test_one_click_lists_pollens_three_holes(app):
    assert app.press("Holes").text("#holes-account").startswith("3 holes held")
    everything = len(app.press("hole 2").dots("hole-plain")["rows"])
    app.page.get_by_label("unseen rows only").check()
    assert len(app.rest().dots("hole-plain")["rows"]) < 0.7 * everything
    ink = sum(app.dots("hole-faded")["opacity"])
    assert sum(app.drag_slider("#hole-fade", 0).dots("hole-faded")["opacity"]) > ink
    assert "Hole" in app.press("Log it").text("#log")
    assert "tunnel" in app.press("Visit in Explore").text("#follow")
    assert app.press("Hole").text("#holes-account").startswith("Around the window only")


def test_a_revealing_slice_opens_sweeps_and_goes_to_explore(app):
    def behind():
        return app.page.evaluate("gw.painted(document.getElementById('section')).picture.title")

    app.open_sample("Simplex").press("Sections")
    central = behind()
    app.press("Open slice 1.", exact=False)
    assert behind() != central
    frames = app.page.evaluate("frameCount")
    app.page.get_by_label("Sweep").first.click()
    app.page.wait_for_function(f"() => frameCount > {frames + 5}")
    app.page.get_by_label("Sweep").first.click()
    assert app.rest().press("All pairs").page.locator(".matrix canvas").count() == 20
    assert app.press("Classes").page.locator(".mode-classes canvas").count() == 8
    assert "negligible" in app.press("Components").text("#sections-tables")
    app.press("Open slice 1.", exact=False).press("Visit in Explore")
    assert np.sum(np.array(app.dots()["opacity"]) > 0.5) > 15
