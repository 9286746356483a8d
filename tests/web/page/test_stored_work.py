"""Buttons that change stored work, in Chromium: pressed twice, in stale tabs, and when the server fails."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from gw_app.lab.settings import Settings
from gw_app.lab.workspace import Workspace
from tests.support.browser import App, Server
from tests.support.lab import PASSWORD, admin_link

PAUSE = 600  # ms; a later click on the same spot is no longer half of a double click


class Member(App):
    """Its double clicks are slow: the page has redrawn before the second half lands."""

    def __init__(self, browser, link, home):
        super().__init__(browser, link)
        self.home = home

    def twice(self, name, within="body"):
        button = self.page.locator(within).get_by_role("button", name=name, exact=True).first
        button.scroll_into_view_if_needed()
        box = button.bounding_box()
        self.page.wait_for_timeout(PAUSE)
        self.page.mouse.move(box["x"] + min(box["width"] / 2, 14), box["y"] + box["height"] / 2)
        for count in (1, 2):
            self.page.mouse.down(click_count=count)
            self.page.mouse.up(click_count=count)
            self.page.wait_for_timeout(250)
        self.page.wait_for_load_state()
        return self if re.search("/account|/login", self.page.url) else self.rest()

    def join(self, name):
        self.page.get_by_label("Name").fill(name)
        self.page.get_by_label("password").fill(PASSWORD)
        return self.twice("Create the account")

    def stored(self, query):
        with closing(sqlite3.connect(self.home / "store.sqlite")) as connection:
            return [row[0] for row in connection.execute(query)]


@pytest.fixture
def served(tmp_path):
    with Server(tmp_path / "lab", GW_BEHIND_PROXY="1") as server:
        yield server


@pytest.fixture
def ann(chromium, served, tmp_path):
    member = Member(chromium, admin_link(served), tmp_path / "lab").join("Ann")
    yield member
    member.page.context.close()


def test_a_double_click_acts_once_on_every_button_that_changes_stored_work(ann, chromium, tmp_path, rng):
    assert ann.stored("SELECT name FROM users") == ["Ann"]
    for name in ("one.csv", "two.csv"):
        pd.DataFrame(rng.lognormal(size=(200, 2)), columns=["a", "b"]).to_csv(tmp_path / name, index=False)
        ann.upload(tmp_path / name)

    for count in (1, 2, 3):
        assert len(ann.press("Look closer").twice("Log it").stored("SELECT id FROM entries")) == count
    gone = "SELECT id FROM entries WHERE deleted"
    first, second = (ann.page.locator(".entry [title=Delete]").nth(n).get_attribute("aria-label") for n in (0, 1))
    assert ann.twice(first).stored(gone) == [1]
    assert ann.twice(second).twice("Undo delete").stored(gone) == [1]
    assert len(ann.twice("Share my log").stored("SELECT 1 FROM shared_logs")) == 1
    assert ann.twice("Stop sharing my log").stored("SELECT 1 FROM shared_logs") == []

    notes = "SELECT text FROM notes WHERE NOT deleted"
    for text in ("this", "that"):
        ann.press("Edit", exact=False).page.fill("#entry-note", text)
        ann.twice("Save")
    assert ann.stored(notes) == ["this", "that"]
    assert ann.press("Edit", exact=False).twice("Remove").stored(notes) == ["that"]
    assert ann.twice("Remove").twice("Bring back my earlier note").stored(notes) == ["that"]
    ann.press("Cancel")

    ann.add_step("Logarithm").choose("#step-kind", "Keep rows").page.get_by_label("expression").fill("1 < 2")
    assert ann.twice("Add step").page.locator("#data-recipe .step").count() == 2
    assert "1. log of" in ann.twice("Remove step 1").text("#data-recipe")

    files = "SELECT name || ' ' || shared || (deleted IS NOT NULL) FROM datasets WHERE NOT erased ORDER BY name"
    ann.press("Start")
    for button, after in [
        ("Share: two.csv", ["one.csv 00", "two.csv 10"]),
        ("Stop sharing: two.csv", ["one.csv 00", "two.csv 00"]),
        ("Delete: two.csv", ["one.csv 00", "two.csv 01"]),
        ("Undo delete: two.csv", ["one.csv 00", "two.csv 00"]),
        ("Delete: two.csv", ["one.csv 00", "two.csv 01"]),
        ("Erase for good: two.csv", ["one.csv 00", "two.csv 01"]),
        ("Yes, erase it", ["one.csv 00"]),
    ]:
        assert ann.twice(button).stored(files) == after, button
    assert ann.twice("Delete the log: two.csv").stored(gone) == [1]
    assert ann.twice("Yes, delete them").stored(gone) == [1, 2, 3]

    ann.page.get_by_role("link", name="Account").click()
    links = "SELECT 1 FROM links WHERE NOT spent"
    for count in (1, 2, 3):
        assert len(ann.twice("Invite a member").stored(links)) == count
    ann.page.locator("#link").press("Enter")  # which must not sign her out
    link = ann.page.input_value("#link")
    assert len(ann.twice("Withdraw").stored(links)) == 2
    Member(chromium, link, ann.home).join("Bob").page.context.close()
    ann.page.reload()
    assert ann.twice("Reset password").stored("SELECT asker FROM resets") == []
    ann.twice("Yes, reset it").page.reload()
    assert ann.stored("SELECT asker FROM resets") == ["Ann"]
    removed = "SELECT name FROM users WHERE removed"
    assert ann.twice("Remove").stored(removed) == []
    assert ann.twice("Yes, remove them").stored(removed) == ["Bob"]
    assert ann.twice("Restore").stored(removed) == []
    ann.page.get_by_text("Change your password").click()
    ann.page.get_by_label("Present password").fill(PASSWORD)
    ann.page.get_by_label("New password").fill(PASSWORD * 2)
    assert "is changed" in ann.twice("Change the password").text("main")
    assert "/login" in ann.twice("Sign out").page.url
    assert [error for error in ann.errors if "status of 400" not in error] == []


def test_undo_and_unsaved_words_outlive_a_reload_and_another_entry(ann):
    for _ in range(3):
        ann.press("Look closer").press("Log it")
    ann.page.locator(".entry [title=Delete]").last.click()
    for n, text in enumerate(["first draft", "second draft"]):
        ann.rest().page.locator(".entry [title^=Name]").nth(n).click()
        assert ann.rest().page.input_value("#entry-note") == ""
        ann.page.fill("#entry-note", text)
    ann.page.reload()
    assert ann.rest().page.input_value("#entry-note") == "second draft"
    assert ann.press("Undo delete").page.locator(".entry").count() == 3
    assert ann.press("Edit", exact=False).page.input_value("#entry-note") == "first draft"


def test_a_stale_tab_does_what_its_button_says(ann, served):
    ann.press("Share my log")
    with closing(sqlite3.connect(ann.home / "store.sqlite")) as connection, connection:
        connection.execute("DELETE FROM shared_logs")  # as another tab would
    ann.page.wait_for_timeout(PAUSE)
    assert ann.press("Stop sharing my log").stored("SELECT 1 FROM shared_logs") == []


@pytest.mark.parametrize(("fault", "words"), [("signed out", "sign-in has ended"), ("down", "does not answer")])
def test_a_change_that_fails_says_so_and_keeps_the_words(fault, words, ann, served):
    ann.press("Log it").press("Edit", exact=False).page.fill("#entry-note", "precious")
    ann.page.context.clear_cookies() if fault == "signed out" else served.process.kill()
    for button in ("Save", "Delete", "Share my log"):
        ann.page.evaluate("toast.textContent = ''")
        assert words in ann.press(button, exact=False).text("#toast")
    assert ann.page.input_value("#entry-note") == "precious"


def test_a_long_log_is_shown_a_page_at_a_time(chromium, tmp_path):
    with Server(tmp_path) as server:
        app = App(chromium, server.link).rest()
        view, log = app.view, Workspace(Settings(tmp_path)).log
        for x in np.linspace(0, 1, 300):
            log.add("pollen", "peak", f"At {x}.", {"RIDGE": x}, view)
        assert app.press("Log it").page.locator(".entry").count() < 50
        assert app.page.locator(".entry").last.bounding_box()["x"] < 1366
        assert "Peak 261" in app.press("earlier", exact=False).text("#log")
        app.page.context.close()


def test_opening_another_table_cancels_the_search_of_the_last(ann):
    ann.open_sample("Hipparcos").page.get_by_role("button", name="Holes", exact=True).click()
    ann.page.locator("#progress.shown").wait_for()
    with ann.page.expect_request("**/api/cancel"):
        ann.page.locator("nav [data-tab=start]").click()
        ann.page.locator("[data-edit=open]", has_text="Vowels").click()
    assert not ann.rest().page.locator("#toast").is_visible()
