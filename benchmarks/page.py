"""Dragging in headless Chromium, which shares the cores with the server."""

import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import clustered, header, peak_memory, row, span
from tests.support.browser import App, Server, launch

# The page itself moves the slider on each animation frame: a driver's round trips would set the pace.
DRAG = """async (selector) => {
    const thumb = document.querySelector(`${selector} [role=slider]`);
    const before = frameCount, start = performance.now();
    while (performance.now() - start < 4000) {
        thumb.value = 500 + 200 * Math.sin((performance.now() - start) / 400);
        thumb.dispatchEvent(new Event("input", {bubbles: true}));
        await new Promise(requestAnimationFrame);
    }
    return (frameCount - before) / ((performance.now() - start) / 1000);
}"""
STEP = """([selector, ours]) => new Promise((done) => {
    const start = performance.now(), finish = () => requestAnimationFrame(() => done(performance.now() - start));
    const plots = [...document.querySelectorAll(".js-plotly-plot")];
    if (ours) addEventListener("gw:frame", finish, {once: true});
    else Promise.all(plots.map((plot) => new Promise((drawn) => plot.once("plotly_afterplot", drawn)))).then(finish);
    const thumb = document.querySelector(`${selector} [role=slider]`);
    if (ours) thumb.stepUp();
    const key = new KeyboardEvent("keydown", {bubbles: true, key: "ArrowRight"});
    thumb.dispatchEvent(ours ? new Event("input", {bubbles: true}) : key);
})"""


def step_time(page: Page, selector: str, ours: bool) -> float:
    times = []
    page.locator(f"{selector} [role=slider]").focus()
    for _ in range(11):
        page.wait_for_timeout(700)
        times.append(page.evaluate(STEP, [selector, ours]) / 1000)
    return float(np.median(times))


def frames_per_second(page: Page, selector: str) -> float:
    page.locator(f"{selector} [role=slider]").hover()
    page.mouse.down()
    rate = page.evaluate(DRAG, selector)
    page.mouse.up()
    return rate


def baseline_step(browser: Browser) -> float:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "benchmarks.baseline_app", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(5)
            page = App(browser, f"http://127.0.0.1:{port}/").page
            page.locator("#c .hm").wait_for(state="attached")
            duration = step_time(page, "#center", ours=False)
            page.context.close()
            return duration
        finally:
            process.kill()


def run() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = launch(playwright)
        baseline = baseline_step(browser)
        print(f"One step of the usual Dash callback (20,000 points, two heatmaps): {span(baseline)}\n")
        header("Table", "Frames/s in a drag", "One step", "Speed-up", "Server's peak memory", "Data")
        for n, p in [(1000, 3), (100_000, 10), (1_000_000, 10), (10_000_000, 10), (100_000, 50)]:
            path = Path(folder, "table.parquet")
            pd.DataFrame(clustered(n, p)).add_prefix("c").to_parquet(path)
            with Server(folder, path) as server:
                app = App(browser, server.link).rest()
                step = step_time(app.page, "[data-center=c0]", ours=True)
                rate = frames_per_second(app.page, "[data-center=c0]")
                row(
                    f"{n:,} × {p}",
                    f"{rate:.0f}",
                    span(step),
                    f"{baseline / step:.1f}×",
                    f"{peak_memory(server.process.pid) / 1e6:,.0f} MB",
                    f"{8 * n * p / 1e6:.3g} MB",
                )
                app.page.context.close()
