"""Views are stored in logs, recent work, projects and links. Each version is upgraded as it is read."""

from typing import Any

from gw_app.common.errors import InputError

VERSION = 3
MEMBERS = "\x01members"  # a color that no column can be named
STRAYS = "\x01strays"


def upgraded(view: dict[str, Any]) -> dict[str, Any]:
    version = view.get("version", 1)
    if isinstance(version, int) and version > VERSION:
        raise InputError("This view was saved by a newer Gaussian Windows. Upgrade to open it.")
    view = _from_first(view) if version == 1 else view
    return _from_second(view) if version in (1, 2) else view


def _from_second(view: dict[str, Any]) -> dict[str, Any]:
    """Its window has the columns that the first guesses chose, and its steps have what was then the default."""

    def step(fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("kind") in ("log", "arcsinh", "rank"):
            return {"cofactor": 150.0, "keep_name": False} | fields
        return {"columns": None} | fields if isinstance(fields, dict) and fields.get("kind") == "components" else fields

    source = view.get("source")
    if isinstance(source, dict) and isinstance(recipe := source.get("recipe", []), list):
        view = view | {"source": source | {"guesses": 1, "recipe": list(map(step, recipe))}}
    return view | {"version": 3}


def _from_first(view: dict[str, Any]) -> dict[str, Any]:
    """Version 1 held a feature only as the way to search for it again, which could end on another. Its window stays."""
    view = {name: value for name, value in view.items() if name != "feature"} | {"version": 2}
    if view.get("color") == MEMBERS:
        view["color"] = ""
    if isinstance(ignored := view.get("ignored"), list) and all(ignored):
        view |= {"everything": True, "ignored": [False] * len(ignored)}
    return view | {"check": None}
