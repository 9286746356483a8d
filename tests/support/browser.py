"""A real server and a real Chromium, for tests and benchmarks."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import requests

APP = Path(__file__).parents[2] / "app.py"
WORKING = ".moving, [aria-busy=true]"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class Server:
    def __init__(self, home, *arguments, port=0, **environment):
        command = [sys.executable, APP, *map(str, arguments), "--no-browser", "--port", str(port)]
        self.process = subprocess.Popen(
            command, env=os.environ | {"GW_HOME": str(home)} | environment, stdout=subprocess.PIPE, text=True
        )
        self.greeting = self.process.stdout.readline()
        self.link = re.search(r"https?://\S+", self.greeting)[0]  # it lets the owner in
        self.url = self.link.partition("?")[0]
        self.port = int(re.search(r":(\d+)/", self.url)[1])

    def session(self):
        owner = requests.Session()
        owner.trust_env = False
        owner.get(self.link).raise_for_status()
        return owner

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()


def launch(playwright):
    found = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    return playwright.chromium.launch(executable_path=found, args=QUIET)


class App:
    """One browser tab on the app. It records console errors and every request."""

    def __init__(self, browser, url, size=(1366, 768), **options):
        self.page = browser.new_context(viewport={"width": size[0], "height": size[1]}, **options).new_page()
        self.page.set_default_timeout(60_000)
        self.errors, self.requests = [], []
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.add_init_script("window.frameCount = 0; addEventListener('gw:frame', () => frameCount++)")
        self.page.goto(url)

    def rest(self):
        """Wait until the page has nothing left to do."""
        self.page.locator("[data-center]").first.wait_for(state="attached")
        quiet = 0
        while quiet < 4:
            self.page.wait_for_timeout(50)
            busy = self.page.evaluate("working => !!document.querySelector(working)", WORKING)
            quiet = 0 if busy else quiet + 1
        return self

    @property
    def view(self):
        return self.page.evaluate("gw.view()")

    def text(self, selector):
        return self.page.locator(selector).first.inner_text()

    def press(self, name, exact=True):
        self.page.get_by_role("button", name=name, exact=exact).first.click()
        return self.rest()

    def choose(self, field, option):
        self.page.locator(f"{field} select").first.select_option(label=option)
        return self.rest()

    def open_sample(self, title):
        self.press("Start").page.locator("[data-edit=open]", has_text=title).first.click()
        return self.rest()

    def use_columns(self, *names):
        self.page.locator("nav [data-tab=data]").click()
        self.rest().press("none")
        for name in names:
            self.page.locator("#columns").get_by_label(name, exact=True).check()
        return self.rest().press("Explore this")

    def add_step(self, kind, **boxes):
        self.page.locator("nav [data-tab=data]").click()
        self.rest().choose("#step-kind", kind)
        for label, text in boxes.items():
            self.page.locator("#data-recipe").get_by_label(label, exact=True).fill(text)
        return self.press("Add step")

    def export(self, name, folder):
        if not self.page.locator("#export-menu").is_visible():
            self.press("Export")
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name, exact=True).click()
        download.value.save_as(path := folder / download.value.suggested_filename)
        self.page.keyboard.press("Escape")
        return path

    def upload(self, path):
        self.page.locator("nav [data-tab=start]").click()
        with self.page.expect_file_chooser() as chooser:
            self.page.locator("[data-do=upload]").click()
        with self.page.expect_response("**/api/upload*"):
            chooser.value.set_files(path)
        return self.rest()

    def drag_slider(self, selector, to, steps=8):
        """Drag a slider from its middle to this share of its length."""
        track = self.page.locator(f"{selector} [role=slider]").first.bounding_box()
        y = track["y"] + track["height"] / 2
        self.page.mouse.move(track["x"] + track["width"] / 2, y)
        self.page.mouse.down()
        self.page.mouse.move(track["x"] + to * track["width"], y, steps=steps)
        self.page.mouse.up()
        return self.rest()

    def point(self, canvas, x, y):
        """The page's pixel at these shares of a picture's box."""
        return self.page.evaluate(
            """([id, x, y]) => {
                const canvas = document.getElementById(id), {box} = gw.painted(canvas);
                const at = canvas.getBoundingClientRect();
                return [at.left + box.x(x), at.top + box.y(y)];
            }""",
            [canvas, x, y],
        )

    def illustrate(self, name):
        """With GW_PICTURES set to a folder, save a screenshot there for the manual."""
        if folder := os.environ.get("GW_PICTURES"):
            self.page.mouse.move(0, 0)
            self.page.evaluate("toast.className = ''; document.activeElement.blur()")
            self.page.wait_for_timeout(500)
            self.page.screenshot(path=Path(folder, f"{name}.png"))

    def dots(self, canvas="scatter"):
        return self.page.evaluate(
            """id => {
                const {places, opacity, rows} = gw.painted(document.getElementById(id)).picture.dots;
                return {places: [...places], opacity: [...opacity], rows: [...rows]};
            }""",
            canvas,
        )
