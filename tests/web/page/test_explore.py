"""The Explore tab in Chromium."""

import numpy as np
import pandas as pd
import pytest

from tests.support.browser import App, Server


def test_find_eureka_log_it_and_return_after_a_restart(chromium, tmp_path, word_rows):
    with Server(tmp_path) as server:
        app = App(chromium, server.link).rest()
        app.page.mouse.move(*app.point("scatter", 0.5, 0.5))
        for _ in range(10):
            app.page.mouse.wheel(0, -120)
        dots = app.rest().dots()
        solid = np.array(dots["opacity"]) > 0.5
        in_word = np.isin(dots["rows"], list(word_rows))
        assert (solid & in_word).sum() == 98
        assert (solid & ~in_word).sum() <= 5
        # Six letters, side by side, large enough to read.
        places = np.reshape(dots["places"], (-1, 2))[in_word]
        assert np.ptp(places[:, 0]) > 0.5
        assert np.ptp(places[:, 1]) > 0.12
        view, sentence = app.press("Log it").view, app.text("#reading")
        app.illustrate("explore")
        app.page.context.close()
    with Server(tmp_path) as server:
        app = App(chromium, server.link).rest()
        assert app.view != view
        app.page.locator(".entry .face").click()
        assert (app.rest().view, app.text("#reading"), app.dots()) == (view, sentence, dots)
        assert app.errors == []
        app.page.context.close()


def test_a_drag_paints_on_the_way_and_ends_where_the_mouse_does(app, pollen):
    before, frames = app.view, app.page.evaluate("frameCount")
    app.drag_slider("[data-center=NUB]", 1.05, steps=40)
    assert app.page.evaluate("frameCount") > frames + 3
    assert app.view["center"][1] == pytest.approx(pollen.table["NUB"].max())
    assert float(app.page.locator(".column .center input[type=text]").nth(1).input_value()) == pytest.approx(
        17.3, abs=0.1
    )
    after = app.view
    assert app.press("Undo").view == before
    assert app.press("Redo").view == after
    app.page.reload()
    assert app.rest().view == after


def test_a_click_moves_the_window_within_the_plane(app):
    before = app.choose("#plane", "Two columns").choose("#y-axis", "CRACK").view["center"]
    app.page.mouse.click(*app.point("slice", 0.8, 0.2))
    moved = np.subtract(app.rest().view["center"], before)
    assert list(np.sign(moved)) == [1, 0, -1, 0, 0]


def test_typed_values_and_ignored_columns(app):
    box = app.page.locator(".column .center input[type=text]").first
    box.fill("1e5")
    box.press("Enter")
    assert "empty" in app.rest().text("#reading")
    box.fill("soon")
    box.press("Enter")
    assert "not a number for RIDGE" in app.rest().text("#toast")
    app.page.get_by_text("ignore").first.click()
    assert "empty" not in app.rest().text("#reading")


def test_hover_names_a_row(app):
    app.page.mouse.move(*app.point("scatter", *app.dots()["places"][-2:]))
    app.page.locator("#tooltip").wait_for()
    assert app.text("#tooltip").startswith("Row ")


def test_uploads_keep_users_text_as_text(app, tmp_path, rng):
    hostile = '<a href="http://other.example">%{x}</a>'
    pd.DataFrame(rng.normal(size=(400, 2)), columns=[hostile, "b"]).to_csv(tmp_path / "mine.csv", index=False)
    app.upload(tmp_path / "mine.csv")
    assert "400 rows × 2" in app.text("#dataset-name")
    assert app.text(".column h3") == hostile
    app.press("Log it").press("Edit", exact=False)
    app.page.fill("#entry-name", "<img src=x>")
    app.page.fill("#entry-note", "a note")
    assert "<img src=x>\na note" in app.press("Save").text("#log")
    app.page.get_by_text("All the numbers").click()
    assert "Σw" in app.rest().text("#numbers")
    assert app.page.locator("#app a, #app img").count() == 0
    assert "Nothing yet" in app.press("Delete", exact=False).text("#log")
    assert "a note" in app.press("Undo delete").text("#log")


def test_a_bad_upload_is_explained_and_the_view_stays(app, tmp_path):
    (tmp_path / "words.csv").write_text("a,b\nx,y\nz,w\n")
    before = app.view
    assert "no usable numeric column" in app.upload(tmp_path / "words.csv").text("#data-title")
    assert app.view == before


def test_the_page_fits_a_small_screen(app):
    app.open_sample("Vehicle")
    assert app.page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [
        1366,
        768,
    ]
