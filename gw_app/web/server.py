"""Runs the app on this machine."""

import ipaddress
import logging
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from waitress.server import create_server

from gw_app.errors import InputError
from gw_app.estimator.threads import one_blas_thread
from gw_app.lab.project import is_project, open_project
from gw_app.lab.workspace import Source, Workspace, default_home
from gw_app.tables.limits import LARGEST_FILE
from gw_app.warmup import compile_kernels
from gw_app.web.explore.view import View
from gw_app.web.factory import create_app

USUAL_PORT = 8050
THREADS = 8


def serve(file: Path | None, host: str, port: int | None, open_browser: bool) -> None:
    workspace = Workspace(default_home())
    start = Source(dataset="pollen")
    if file is not None:
        start = (
            View(**open_project(workspace, file)).source
            if is_project(file)
            else Source(dataset=workspace.datasets.link(file).id)
        )
    workspace.explorer(start)  # a bad file is reported here, not in the page
    url, run = start_server(workspace, start, host, port)
    print(f"Gaussian Windows is at {url} (Ctrl+C stops it)", flush=True)
    if open_browser:
        webbrowser.open(url)
    with one_blas_thread():
        run()


def start_server(workspace: Workspace, start: Source, host: str, port: int | None) -> tuple[str, Callable[[], None]]:
    """Listens at once. Returns the address, and the function that answers requests from then on."""
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    app = create_app(workspace, start, loopback=ipaddress.ip_address(address).is_loopback)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page load queues more files than there are threads
    server = create_server(app.server, sockets=[listener], threads=THREADS, max_request_body_size=LARGEST_FILE)
    threading.Thread(target=compile_kernels, daemon=True).start()
    return f"http://{f'[{address}]' if ':' in address else address}:{port}/", server.run


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(host, 0)
        raise InputError(f"Cannot listen on {host}, port {port}: {error}.") from None
