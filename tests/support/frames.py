"""Asks the server for frames, as the page does."""

import json

from gw_app.state.source import Source
from gw_app.web.server.factory import create_app


def owner_of(workspace):
    """A client that came by the link with the secret."""
    client = create_app(workspace, Source(dataset="pollen"), login=False).server.test_client()
    client.get(f"/?token={workspace.accounts.owner_token}")
    return client


def posted(client, route, content):
    """The reply once the work is done, from a test client or a session on a real server."""
    while (reply := client.post(route, json=content)).status_code == 202:
        pass
    return reply


def frame(client, route="frame", **content):
    """The frame's header, with its page's view at hand, or else the error."""
    reply = posted(client, f"/api/{route}", content)
    if reply.status_code != 200:
        return reply.json
    header = json.loads(reply.data[4 : 4 + int.from_bytes(reply.data[:4], "little")])
    return header | {"view": header["page"]["view"]} if header["page"] else header


def edited(client, shown, *edits, **changes):
    """The next frame. Each edit is a name, then perhaps a value and an index."""
    edits = [dict(zip(("name", "value", "index"), edit, strict=False)) for edit in edits]
    return frame(client, **shown["page"] | changes, edits=edits)


def opened(client, dataset="pollen", *edits, **source):
    return frame(client, edits=[{"name": "open", "value": {"dataset": dataset, **source}}, *edits])


def logged(client, view, **page):
    return posted(client, "/api/log", {"view": view, **page})


def exported(client, name, view, **page):
    return posted(client, f"/api/export/{name}", {"view": view, **page})


def uploaded(client, table, name="mine.csv"):
    return client.put(f"/api/upload?name={name}", data=table.to_csv(index=False)).json["source"]["dataset"]
