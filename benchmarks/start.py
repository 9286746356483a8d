"""From launching the process to the first picture, in a Chromium that is already running."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, sync_playwright

from benchmarks.sizes import parts
from benchmarks.timing import header, row, seconds, span
from tests.support.browser import APP, launch

BARE = [sys.executable, Path(__file__).with_name("bare_app.py")]
LIBRARIES = """import gc, os; gc.disable(); import dash, numba, pandas, pydantic, scipy.special
numba.core.registry.cpu_target.target_context.refresh(); os._exit(0)"""
WATCH = """addEventListener("gw:frame", () => (window.shown ??= Date.now()));
new MutationObserver(() => document.getElementById("ready") && (window.shown ??= Date.now()))
    .observe(document, {childList: true, subtree: true})"""


def start(browser: Browser, command: list, **environment: str) -> tuple[float, float]:
    """Seconds until the port takes connections, and until the page has drawn."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    page = browser.new_page()
    page.add_init_script(WATCH)
    time.sleep(1)
    began, quiet = time.time(), {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*command, str(port)], env=os.environ | environment, **quiet) as process:
        try:
            while socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.005)
            listening = time.time()
            secret = "" if command is BARE else re.search(r"\?\S+", process.stdout.readline())[0]
            page.goto(f"http://127.0.0.1:{port}/{secret}", timeout=120_000)
            return listening - began, page.wait_for_function(
                "() => window.shown", timeout=120_000
            ).json_value() / 1000 - began
        finally:
            page.context.close()
            process.kill()


def run() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as home:
        browser, ours = launch(playwright), [sys.executable, APP, "--no-browser", "--port"]
        pairs = [(start(browser, BARE), start(browser, ours, GW_HOME=home)) for _ in range(7)]
        (listening, drawn), (_, warm) = np.median(pairs, axis=0)
        header("Start", "Time", "Against a bare Dash app")
        row("Bare Dash app: takes connections", span(listening), "")
        row("Bare Dash app: page drawn", span(drawn), "")
        command = [Path(sys.executable).with_name("gw"), "--help"]
        row(
            "`gw --help`",
            span(took := seconds(lambda: subprocess.run(command, capture_output=True))),
            f"{took / listening:.2f}×",
        )
        row("Warm start to first frame", span(warm), f"{warm / drawn:.2f}×")
        took = seconds(lambda: subprocess.run([sys.executable, "-c", LIBRARIES], check=True), 5)
        row("Importing the libraries and readying Numba, with none of our code", span(took), f"{took / drawn:.2f}×")
        fresh = start(browser, ours, GW_HOME=home, NUMBA_CACHE_DIR=f"{home}/cache")[1]
        row("First frame with no kernel compiled", span(fresh), f"{fresh / drawn:.1f}×")
        for n in (10**5, 10**7):
            pd.concat(parts(n, 10)).to_parquet(path := Path(home, "stored.parquet"))
            took = start(browser, [*ours[:2], path, *ours[2:]], GW_HOME=home)[1]
            row(f"Start on a stored {n:,} × 10", span(took), f"{took / drawn:.1f}×")
