"""What the ordinary Plotly figures have in common."""

import html as markup
import json
from typing import Any

from dash import html

Figure = dict[str, Any]  # plain dictionaries skip Plotly's slow validation

# Okabe and Ito's colors, then Tol's: all stay distinct with color blindness, on light and dark.
PALETTE = (
    "#0d7fc4",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#56b4e9",
    "#999933",
    "#aa4499",
    "#8877dd",
    "#a6761d",
    "#44aa99",
)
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


def graph_slot(id: str) -> html.Div:
    """The page puts a graph here with its first figure. One in the layout would hold up the start for Plotly."""
    config: dict[str, Any] = {"data-config": json.dumps(CONFIG)}
    return html.Div(id=id, className="graph", **config)
