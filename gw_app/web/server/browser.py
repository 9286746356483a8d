"""Opens the owner's browser on a link that holds a secret."""

import atexit
import os
import platform
import sys
import tempfile
import threading
import webbrowser
from html import escape
from pathlib import Path

SECONDS_TO_START = 120  # for a browser


def open_in_browser(url: str, home: Path) -> None:
    """On Linux everyone can read a command's arguments, so the browser gets a private file that leads on."""
    if "token=" not in url or sys.platform != "linux" or "microsoft" in platform.release().lower():
        webbrowser.open(url)  # a Windows browser cannot read a file under WSL, which has one user anyway
        return
    # Ubuntu's browsers are confined: they see neither the system's temporary folder nor hidden ones.
    own = os.path.expanduser("~")
    handle, name = tempfile.mkstemp(".html", "gaussian-windows-", own if os.access(own, os.W_OK) else home)
    with open(handle, "w", encoding="utf-8") as file:
        file.write(
            f'<meta http-equiv="refresh" content="0; url={escape(url)}"><a href="{escape(url)}">Open the app</a>'
        )
    removal = threading.Timer(SECONDS_TO_START, Path(name).unlink, [True])
    removal.daemon = True
    removal.start()
    atexit.register(Path(name).unlink, True)
    webbrowser.open(Path(name).absolute().as_uri())
