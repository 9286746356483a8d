"""A lab's first day, in Chromium, under a URL prefix."""

import pandas as pd

from tests.support.browser import App, Server
from tests.support.lab import PASSWORD, admin_link


def enter(app, name):
    app.page.get_by_label("Name").fill(name)
    app.page.get_by_label("password").fill(PASSWORD)
    app.page.get_by_role("button").click()
    return app.rest()


def test_join_invite_share_and_follow_a_link(chromium, tmp_path, rng):
    pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"]).to_csv(tmp_path / "mine.csv", index=False)
    with Server(tmp_path / "lab", GW_BEHIND_PROXY="1", GW_URL_PREFIX="gw") as server:
        admin = enter(App(chromium, admin_link(server)), "admin")
        admin.upload(tmp_path / "mine.csv").press("Look closer").press("Log it").press("Share my log")
        view, link = admin.view, admin.press("Export").press("Copy link").page.input_value("#copied")
        admin.press("Start").press("Share: mine.csv")
        admin.page.get_by_text("Account").click()
        admin.page.get_by_text("Invite a member").click()
        enter(App(chromium, admin.page.input_value("#link")), "member").page.context.close()

        member = enter(App(chromium, link), "member")
        assert member.view == view
        assert "admin:" in member.text("#log")
        assert admin.errors == member.errors == []
        assert all(url.startswith((server.url, "data:")) for url in member.requests)
        for app in (admin, member):
            app.page.context.close()
