import pytest


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(headers, client):
    for method, route in [("GET", "/_dash-layout"), ("POST", "/api/frame"), ("PUT", "/api/upload")]:
        assert client.open(route, method=method, headers=headers).status_code == 403


def test_a_link_from_elsewhere_opens_the_page(client):
    reply = client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert reply.status_code == 200
    assert "default-src 'self'" in reply.headers["Content-Security-Policy"]


def test_health(client):
    assert client.get("/health").text == "OK"


def test_the_server_listens_on_loopback(server):
    assert server.url.startswith("http://127.0.0.1:")
