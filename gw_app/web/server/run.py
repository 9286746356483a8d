"""Runs the app: on Waitress for `gw serve`, or under Gunicorn through `lab_app`."""

import gc
import ipaddress
import logging
import socket
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from flask import Flask
from threadpoolctl import threadpool_limits
from waitress.server import create_server

from gw_app.common.errors import InputError
from gw_app.common.threads import work_in_background
from gw_app.lab.footprint import share_one_heap
from gw_app.lab.project import is_project, open_project
from gw_app.lab.settings import Settings
from gw_app.lab.workspace import Workspace
from gw_app.state.source import Source
from gw_app.state.view import View
from gw_app.tables.limits import LARGEST_FILE
from gw_app.warmup import compile_frame_kernels, compile_kernels
from gw_app.web.server.browser import open_in_browser
from gw_app.web.server.factory import create_app

USUAL_PORT = 8050
THREADS = 16
SWITCH_INTERVAL = (
    2e-4  # seconds; at Python's usual 5 ms a search in the background makes every frame wait many times over
)
FIRST_SAMPLE = Source(dataset="pollen")


def serve(file: Path | None, host: str, port: int | None, open_browser: bool, scheduler: str | None) -> None:
    share_one_heap()
    settings = Settings.from_environment()
    workspace, listener = Workspace(replace(settings, scheduler=scheduler or settings.scheduler)), listen(host, port)
    start, login = FIRST_SAMPLE, needs_login(workspace, listener)
    if not (settings.behind_proxy or _is_loopback(listener)):
        print("Other machines are let in only through a proxy with TLS. See GW_BEHIND_PROXY.", file=sys.stderr)
    if file is not None and login:
        raise InputError("A server with accounts opens no FILE. Put the file in the folder that GW_DATA names.")
    if file is not None:
        start = (
            View(**open_project(workspace, file)).source
            if is_project(file)
            else workspace.afresh(workspace.datasets.link(file).id)
        )
    workspace.explorer(start)  # a bad file is reported here, not in the page
    url, run = start_server(workspace, start, listener)
    print(f"Gaussian Windows is at {url} (Ctrl+C stops it)", flush=True)
    _take_over_process(workspace, login, url)
    if open_browser:
        open_in_browser(url, settings.home)
    run()


def lab_app() -> Flask:
    """The shared server, as a WSGI app. It must run in one process, with threads."""
    share_one_heap()
    workspace = Workspace(Settings.from_environment())
    server: Flask = create_app(workspace, FIRST_SAMPLE, login=True).server
    _take_over_process(workspace, True, _address(workspace.settings, "localhost", USUAL_PORT))
    return server


def _take_over_process(workspace: Workspace, login: bool, url: str) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("gw").setLevel(logging.INFO if login else logging.WARNING)
    sys.setswitchinterval(SWITCH_INTERVAL)
    threadpool_limits(1, "blas")
    workspace.datasets.empty_trash()
    workspace.findings.forget_unused()
    if login and not workspace.accounts.users():
        print(f"Create the admin's account at {url}join?token={workspace.accounts.new_link(admin=True)}", flush=True)
    threading.Thread(target=_warm_up, daemon=True).start()


def _warm_up() -> None:
    compile_frame_kernels()  # while the browser loads the page
    work_in_background()
    time.sleep(2)  # the first frames come first
    compile_kernels()
    gc.collect()
    gc.freeze()  # the budget collects garbage after large work, and need not look through the libraries each time


def needs_login(workspace: Workspace, listener: socket.socket) -> bool:
    """Only a server for this machine alone, with no accounts, goes without."""
    return not _is_loopback(listener) or workspace.settings.behind_proxy or bool(workspace.accounts.users())


def _is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def start_server(workspace: Workspace, start: Source, listener: socket.socket) -> tuple[str, Callable[[], None]]:
    """Returns the link that leads in, and the function that answers requests."""
    address, port = listener.getsockname()[:2]
    app = create_app(workspace, start, login := needs_login(workspace, listener))
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page load queues more files than there are threads
    server = create_server(
        app.server,
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=LARGEST_FILE,
        clear_untrusted_proxy_headers=False,
    )
    name = (
        "localhost" if ipaddress.ip_address(address).is_unspecified else f"[{address}]" if ":" in address else address
    )
    url = _address(workspace.settings, name, port, login)
    return url if login else f"{url}?token={workspace.accounts.owner_token}", server.run


def _address(settings: Settings, name: str, port: int, login: bool = True) -> str:
    return f"{settings.url if login and settings.url else f'http://{name}:{port}'}{settings.prefix}/"


def listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except (OSError, OverflowError) as error:
        if port is None:
            return listen(host, 0)
        raise InputError(f"Cannot listen on {host}, port {port}: {error}.") from None
