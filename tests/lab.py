"""Members of a running lab server, over HTTP."""

import re

import requests

PASSWORD = "a long enough password"


def joined(link, name):
    member = requests.Session()
    member.trust_env = False
    member.post(link, {"name": name, "password": PASSWORD}).raise_for_status()
    return member


def invitation(admin, url):
    return re.search(r'id="link" value="([^"]+)"', admin.post(url + "account", {"do": "invite"}).text)[1]


def admin_link(server):
    return re.search(r"http\S+", server.process.stdout.readline())[0]
