"""The least that a Dash app can be."""

import sys

from dash import Dash, html

app = Dash(__name__, include_assets_files=False)
app.layout = html.Div("Ready", id="ready")

if __name__ == "__main__":
    app.run(port=int(sys.argv[1]))
