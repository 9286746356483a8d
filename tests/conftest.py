from dataclasses import replace

import numpy as np
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import gw_app as gw
from gw_app.files.samples import SAMPLES
from gw_app.lab.accounts import SOLE_USER, current_user
from gw_app.lab.settings import Settings
from gw_app.lab.workspace import Workspace
from gw_app.state.source import Source
from gw_app.web.server.factory import create_app
from tests.support.browser import App, Server, launch
from tests.support.frames import owner_of

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


@pytest.fixture(scope="session")
def pollen():
    return gw.Explorer(SAMPLES["pollen"].load())


@pytest.fixture(scope="session")
def word_rows(pollen):
    """EUREKA's rows: those that lie in the plane that a small central window finds."""
    reading = pollen.read(gw.Window(np.zeros(5), 0.06 * pollen.table.std()))
    off_plane = (pollen.table.to_numpy() - reading.mean) @ np.linalg.eigh(reading.covariance)[1][:, :3]
    rows = set(np.flatnonzero(np.abs(off_plane).max(1) < 0.01))
    assert len(rows) == 98
    return rows


@pytest.fixture
def workspace():
    return Workspace(Settings.from_environment())


@pytest.fixture
def client(workspace):
    return owner_of(workspace)


@pytest.fixture
def lab(workspace, tmp_path):
    """A workspace with accounts. `lab.app` serves it."""
    (tmp_path / "offered").mkdir()
    lab = Workspace(replace(workspace.settings, data_folder=tmp_path / "offered", quota=200_000))
    lab.app = create_app(lab, Source(dataset="pollen"), login=True)
    yield lab
    current_user.set(SOLE_USER)


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture
def app(chromium, server):
    opened = App(chromium, server.link).rest()
    yield opened
    opened.page.context.close()
    assert [error for error in opened.errors if "status of 400" not in error] == []
    assert [url for url in opened.requests if not url.startswith((server.url, "data:", "blob:"))] == []
