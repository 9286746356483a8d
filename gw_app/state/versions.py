"""Views are stored in logs, recent work, projects and links. Each version is upgraded as it is read."""

from typing import Any

from gw_app.common.errors import InputError

VERSION = 2
MEMBERS = "\x01members"  # a color that no column can be named
STRAYS = "\x01strays"


def upgraded(view: dict[str, Any]) -> dict[str, Any]:
    version = view.get("version", 1)
    if isinstance(version, int) and version > VERSION:
        raise InputError("This view was saved by a newer Gaussian Windows. Upgrade to open it.")
    return _from_first(view) if version == 1 else view


def _from_first(view: dict[str, Any]) -> dict[str, Any]:
    """Version 1 held a feature only as the way to search for it again, which could end on another. Its window stays."""
    view = {name: value for name, value in view.items() if name != "feature"} | {"version": 2}
    if view.get("color") == MEMBERS:
        view["color"] = ""
    if isinstance(ignored := view.get("ignored"), list) and all(ignored):
        view |= {"everything": True, "ignored": [False] * len(ignored)}
    return view | {"check": None}
