"""The usual way to do it in Dash: a callback that returns Plotly Express figures."""

import sys

import numpy as np
import plotly.express as px
from dash import Dash, Input, Output, dcc, html

rng = np.random.default_rng(0)
points, grid = rng.normal(size=(20_000, 2)), rng.random((128, 128))
app = Dash(__name__)
graphs = [dcc.Graph(id=name, style={"height": 240}) for name in "abc"]
app.layout = html.Div([dcc.Slider(0, 1000, 1, None, 500, id="center", updatemode="drag"), *graphs])


@app.callback([Output(name, "figure") for name in "abc"], Input("center", "value"))
def draw(center: int) -> list:
    weights = np.exp(-((points[:, 0] - center / 500) ** 2))
    return [
        px.scatter(x=points[:, 0], y=points[:, 1], color=weights),
        px.imshow(grid * center),
        px.imshow(grid.T * center),
    ]


if __name__ == "__main__":
    app.run(port=int(sys.argv[1]))
