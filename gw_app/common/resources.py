"""Where the files that ship with the app are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def bundled(folder: str) -> Path:
    """A wheel carries these folders inside the package; a checkout has them beside it."""
    return _PACKAGE / folder if (_PACKAGE / folder).is_dir() else _PACKAGE.parent / folder


def asset_text(name: str) -> str:
    return (bundled("assets") / name).read_text("utf-8")
