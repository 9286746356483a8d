"""Members of a running lab server, over HTTP or through test clients."""

import re

import requests

from gw_app.lab.accounts import current_user

PASSWORD = "a long enough password"


def member(lab, name, admin=False):
    client = lab.app.server.test_client()
    reply = client.post(f"/join?token={lab.accounts.new_link(admin=admin)}", data={"name": name, "password": PASSWORD})
    assert reply.status_code == 303
    return client


def act_as(lab, name):
    current_user.set(next(user for user in lab.accounts.users() if user.name == name))


def joined(link, name):
    member = requests.Session()
    member.trust_env = False
    member.post(link, {"name": name, "password": PASSWORD}).raise_for_status()
    return member


def invitation(admin, url):
    return re.search(r'id="link" value="([^"]+)"', admin.post(url + "account", {"do": "invite"}).text)[1]


def admin_link(server):
    return re.search(r"http\S+", server.process.stdout.readline())[0]
