"""A slow window is estimated while it moves. What rests, is logged or is exported is exact."""

import numpy as np
import pandas as pd
import pytest

import gw_app as gw
from tests.support.browser import App, Server
from tests.support.frames import frame, logged, opened

# The page hurries only after a slow frame, so here every frame is made to look slow.
SLOW_CLOCK = "const now = performance.now.bind(performance); performance.now = () => 1000 * now()"


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    table = pd.DataFrame(np.random.default_rng(3).normal(size=(100_000, 50))).add_prefix("c")
    table.to_parquet(path := tmp_path_factory.mktemp("wide") / "wide.parquet")
    return path, gw.Explorer(table)


def exact_holds(explorer, view):
    return f"about {explorer.read(gw.Window(view['center'], view['width'])).n_eff:,.0f} rows"


def test_only_a_hurried_frame_of_a_large_table_is_an_estimate(client, workspace, wide):
    view = opened(client, workspace.datasets.link(wide[0]).id)["view"]
    hurried, usual = (frame(client, view=view, pace=pace) for pace in ("hurried", "usual"))
    assert (hurried["estimate"], usual["estimate"]) == (True, False)
    assert "estimate" in hurried["text"]["kind"]
    assert hurried["pictures"]["slice"]["title"] == "Slice · estimate"
    assert usual["text"]["holds"] == exact_holds(wide[1], view)
    roughly, exactly = (float(found["text"]["holds"].split()[1].replace(",", "")) for found in (hurried, usual))
    assert roughly == pytest.approx(exactly, rel=0.1)
    logged(client, hurried["view"])
    assert workspace.log.entries(view["source"]["dataset"])[0].summary == usual["text"]["reading"]
    assert not frame(client, view=opened(client)["view"], pace="hurried")["estimate"]


def test_a_drag_is_labelled_and_its_release_is_exact(chromium, tmp_path, wide):
    with Server(tmp_path, wide[0]) as server:
        app = App(chromium, server.link).rest()
        app.page.evaluate(SLOW_CLOCK)
        track = app.page.locator("[data-center=c0] [role=slider]").bounding_box()
        app.page.mouse.move(track["x"] + track["width"] / 2, y := track["y"] + track["height"] / 2)
        app.page.mouse.down()
        for step in range(1, 7):
            app.page.mouse.move(track["x"] + track["width"] / 2 + 3 * step, y)
            app.page.wait_for_timeout(100)
        app.page.locator("#kind", has_text="estimate").wait_for()
        app.page.mouse.up()
        assert "estimate" not in app.rest().text("#kind")
        assert app.text("#holds") == exact_holds(wide[1], app.view)
        assert app.errors == []
        app.page.context.close()
