"""Every feature through the page: from the click to the finished picture, with the server's peak memory."""

import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from playwright.sync_api import Error as PlaywrightError

from benchmarks.sizes import Timings, print_grid, written
from benchmarks.timing import measured, peak_memory
from tests.support.browser import App, Server, launch

CLICK = """async (selector) => {
    document.querySelector(selector).click();
    while (document.body.ariaBusy === "true" || gw.isEstimate()) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
}"""
EXPORT = "() => gw.actions.download('picked.parquet')"
CLICKS = {
    "Go to the feature": "#go",
    "Climb": "[data-edit=climb]",
    "Fine structure": "[data-value='\"fine\"']",
    "Stability": "[data-value='\"stability\"']",
    "Survey": "nav [data-tab=survey]",
    "Pick a feature": "#survey-list button",
    "Check its groups": "[data-edit=checking]",
    "Visit it": "#survey-detail [data-edit=visit]",
    "Holes": "nav [data-tab=holes]",
    "Sections": "nav [data-tab=sections]",
    "All pairs": "[data-value='\"matrix\"']",
    "Data": "nav [data-tab=data]",
}


def measure(browser: Browser, n: int, p: int) -> Timings:
    with tempfile.TemporaryDirectory() as folder:
        path, start = written(n, p, Path(folder)), time.perf_counter()
        with Server(Path(folder, "home"), path) as server:
            app, pid = App(browser, server.link), server.process.pid
            app.page.set_default_timeout(600_000)
            app.page.wait_for_function("() => window.frameCount > 0")
            found: Timings = {"Start to first frame": (time.perf_counter() - start, peak_memory(pid))}
            app.rest().page.wait_for_timeout(3000)
            for task, selector in CLICKS.items():
                found[task] = measured(partial(app.page.evaluate, CLICK, selector), pid)
                app.rest()
            found["Export picked rows"] = None
            with suppress(PlaywrightError):  # too many rows to download
                found["Export picked rows"] = measured(partial(app.page.evaluate, EXPORT), pid)
            app.page.context.close()
            return found


def run() -> None:
    with sync_playwright() as playwright:
        print_grid(partial(measure, launch(playwright)))
