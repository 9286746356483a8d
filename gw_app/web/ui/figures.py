"""What the ordinary Plotly figures have in common."""

import html as markup
import json
import re
from typing import Any

from gw_app.common.resources import asset_text
from gw_app.web.ui.elements import Element, div

Figure = dict[str, Any]  # plain dictionaries skip Plotly's slow validation

PALETTE = tuple(re.findall(r"--palette: ([^;]+);", asset_text("theme.css"))[0].split())
GRAY = "#8a93a0"
CONFIG: Any = {"displaylogo": False, "showSendToCloud": False, "displayModeBar": False, "responsive": True}


def plain_text(text: object) -> str:
    """Users' text, safe for Plotly, which would render its tags and expand its %{...}."""
    return markup.escape(str(text), quote=False).replace("%{", "%&#123;")


def figure_of(traces: list[dict[str, Any]], **layout: Any) -> Figure:
    look = {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "Inter, system-ui, sans-serif", "size": 11, "color": "#555e6b"},
        "colorway": PALETTE,
        "showlegend": False,
        "margin": {"l": 48, "r": 8, "t": 8, "b": 36},
    }
    return {"data": traces, "layout": look | layout}


def empty_figure(words: str) -> Figure:
    note = {
        "text": words,
        "showarrow": False,
        "xref": "paper",
        "yref": "paper",
        "x": 0.5,
        "y": 0.5,
        "font": {"size": 13},
    }
    return figure_of([], xaxis={"visible": False}, yaxis={"visible": False}, annotations=[note])


def graph_slot(id: str) -> Element:
    """The page puts a graph here with its first figure. One in the layout would hold up the start for Plotly."""
    return div(id=id, class_="graph", data_config=json.dumps(CONFIG))
