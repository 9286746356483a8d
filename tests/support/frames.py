"""Asks the server for frames, as the page does."""

import json

from gw_app.lab.workspace import Source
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


def frame(client, route="explore", **content):
    reply = posted(client, f"/api/{route}", content)
    if reply.status_code != 200:
        return reply.json
    return json.loads(reply.data[4 : 4 + int.from_bytes(reply.data[:4], "little")])


def opened(client, dataset="pollen", *edits):
    return frame(client, edits=[{"name": "open", "value": {"dataset": dataset}}, *edits])


def uploaded(client, table, name="mine.csv"):
    return client.put(f"/api/upload?name={name}", data=table.to_csv(index=False)).json["source"]["dataset"]
