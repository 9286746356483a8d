"""Asks the server for frames, as the page does."""

import json


def frame(client, route="explore", **content):
    reply = client.post(f"/api/{route}", json=content)
    while reply.status_code == 202:
        reply = client.post(f"/api/{route}", json=content)
    if reply.status_code != 200:
        return reply.json
    return json.loads(reply.data[4 : 4 + int.from_bytes(reply.data[:4], "little")])


def opened(client, dataset="pollen", *edits):
    return frame(client, edits=[{"name": "open", "value": {"dataset": dataset}}, *edits])


def uploaded(client, table):
    return client.put("/api/upload?name=mine.csv", data=table.to_csv(index=False)).json["source"]["dataset"]
