"""The account page, and who is let in without accounts."""

import re
import stat
import sys
import webbrowser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import requests

import gw_app as gw
from gw_app.lab.settings import Settings
from gw_app.lab.workspace import Workspace
from tests.support.browser import Server
from tests.support.lab import PASSWORD, member

OTHER = "another password"


@pytest.fixture
def admin(lab):
    return member(lab, "admin", admin=True)


def pressed(admin, action, **form):
    """The form as it was sent, and the page that follows."""
    token = re.search(r'name="token" value="([^"]+)"', admin.get("/account").text)
    form |= {"do": action, "token": token and token[1]}
    return form, admin.post("/account", data=form, follow_redirects=True).text


def link_on(page):
    return re.search(r'id="link" value="http://localhost([^"]+)"', page)[1]


def signs_in(lab, name, password):
    return lab.app.server.test_client().post("/login", data={"name": name, "password": password}).status_code == 303


def test_links_work_once_and_the_admin_resets_and_removes(lab, admin):
    other = member(lab, "other")
    assert other.post("/account", data={"do": "invite"}).status_code == 403
    link = link_on(pressed(admin, "reset 2")[1])
    assert other.get("/_dash-layout").status_code == 401
    assert other.post(link, data={"password": OTHER}).status_code == 303
    assert "used or has expired" in other.get(link).text
    pressed(admin, "remove 2")
    assert other.get("/_dash-layout").status_code == 401
    assert not signs_in(lab, "other", OTHER)
    pressed(admin, "restore 2")
    assert signs_in(lab, "OTHER ", OTHER)


def test_a_reset_sent_again_does_nothing(lab, admin):
    other = member(lab, "other")
    form, page = pressed(admin, "reset 2")
    other.post(link_on(page), data={"password": OTHER})
    admin.post("/account", data=form)
    assert signs_in(lab, "other", OTHER)


def test_a_member_sees_each_reset(lab, admin):
    other = member(lab, "other")
    other.post(link_on(pressed(admin, "reset 2")[1]), data={"password": OTHER})
    assert "UTC, by admin" in other.get("/account").text
    assert b"password was reset" in other.post("/api/log-strip", json={"dataset": "pollen"}).data
    assert "was reset" not in admin.get("/account").text


def test_joining_twice_lets_in_only_whoever_knows_the_password(lab, admin):
    link = link_on(pressed(admin, "invite")[1])
    replies = [
        lab.app.server.test_client().post(link, data={"name": "new", "password": password}).status_code
        for password in (PASSWORD, PASSWORD, OTHER)
    ]
    assert (replies, len(lab.accounts.users())) == ([303, 303, 400], 2)


def test_invitations_are_listed_and_withdrawn(admin):
    form, page = pressed(admin, "invite", invitee="<the new student>")
    page = admin.post("/account", data=form, follow_redirects=True).text
    assert page.count("&lt;the new student&gt;") == 1
    after = pressed(admin, re.search(r'value="(withdraw \w+)"', page)[1])[1]
    assert "student" not in after
    assert admin.get(link_on(page)).status_code == 400


def test_a_member_changes_their_own_password(lab, admin):
    here, elsewhere = member(lab, "other"), lab.app.server.test_client()
    elsewhere.post("/login", data={"name": "other", "password": PASSWORD})
    assert "present password is wrong" in pressed(here, "password", old="a guess", new=OTHER)[1]
    assert "is changed" in pressed(here, "password", old=PASSWORD, new=OTHER)[1]
    assert [client.get("/_dash-layout").status_code for client in (here, elsewhere)] == [200, 401]
    assert (signs_in(lab, "other", OTHER), signs_in(lab, "other", PASSWORD)) == (True, False)


def test_no_password_is_asked_for_over_the_network_in_the_clear(lab):
    stranger = lab.app.server.test_client()
    replies = [stranger.get(f"{scheme}://lab.example/login").status_code for scheme in ("http", "https")]
    assert replies == [403, 200]


def test_without_accounts_only_the_link_lets_a_browser_in_and_it_stays_in(tmp_path):
    stranger = requests.Session()
    stranger.trust_env = False
    with Server(tmp_path) as server:
        for route in ("", "?token=guess", "?token=", "?token=é", "_dash-layout", "assets/page.css"):
            assert stranger.get(server.url + route).status_code == 401
        assert stranger.post(server.url + "api/last-visit").status_code == 401
        assert stranger.get(server.url + "health").text == "OK"
        owner = server.session()
        assert owner.get(server.link).url == server.url  # the secret leaves the address bar
    with Server(tmp_path) as later, Server(tmp_path / "another") as another:
        assert later.link.partition("?")[2] != server.link.partition("?")[2]
        assert [owner.get(one.url).status_code for one in (later, another)] == [200, 401]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere other users cannot read a command's arguments")
def test_the_secret_is_not_among_the_browsers_arguments(tmp_path, monkeypatch, rng):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("platform.release", lambda: "generic")
    monkeypatch.setattr(webbrowser, "open", (opened := []).append)
    running = gw.show(rng.normal(size=(50, 2)), block=False)
    file = Path(unquote(urlsplit(opened[0]).path))
    assert "token" not in opened[0]
    assert (running.url in file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (True, 0o600)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_work_is_private_in_a_folder_that_others_can_read(tmp_path):
    tmp_path.chmod(0o755)
    Workspace(Settings(tmp_path))
    assert [(tmp_path / name).stat().st_mode & 0o077 for name in ("store.sqlite", "uploads")] == [0, 0]
