"""Small HTML for notebooks."""

from collections.abc import Iterable, Sequence
from html import escape


def card(title: str, text: str, names: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line(row, "td") for row in rows)
    return f"<p><b>{escape(title)}</b> · {escape(text)}</p><table>{line(names, 'th')}{body}</table>"
