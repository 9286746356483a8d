"""From real kinds of file to results, in Chromium."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from gw_app.cli import main
from tests.support.browser import App, Server
from tests.support.files import FIRST_ID, stars, write_fcs, write_stained


def test_an_fcs_file_to_an_exported_population(app, tmp_path, rng):
    write_fcs(tmp_path / "tube.fcs", rng)
    assert "Compensated 2 channels" in app.upload(tmp_path / "tube.fcs").text("#data-notes")
    app.press("Explore this").press("Survey").press("peak 2").press("Visit in Explore")
    cells = pd.read_csv(app.export("Picked rows as CSV", tmp_path))
    assert list(cells["row"]) == list(range(2401, 3001))
    assert list(cells) == ["row", "CD4", "arcsinh CD4", "CD8", "arcsinh CD8", "FSC-A", "weight", "member"]


def test_a_flow_file_is_renamed_and_rescaled_by_mouse(app, tmp_path, rng):
    write_stained(tmp_path / "tube.fcs", rng)
    (tmp_path / "panel.csv").write_text("Channel,Marker\nFL2-A,CD8a\n")
    app.upload(tmp_path / "tube.fcs").choose("#step-kind", "Rename columns")
    with app.page.expect_file_chooser() as chooser:
        app.page.get_by_text("Take the names from a table").click()
    chooser.value.set_files(tmp_path / "panel.csv")
    expect(app.page.get_by_label("new name of CD8")).to_have_value("CD8a", timeout=60_000)
    app.press("Add step").press("Change step 2")
    curve = "[...gw.painted(document.getElementById('histogram-2')).picture.marks[0].places]"
    before = app.page.evaluate(curve)
    app.page.get_by_label("typed cofactor of CD4").scroll_into_view_if_needed()
    assert app.drag_slider(".histogram-card:nth-child(3)", 0.25).page.evaluate(curve) != before
    cofactor = float(app.page.get_by_label("typed cofactor of CD4").input_value())
    view = app.press("Save step 2").press("Explore this").view
    assert (view["plane"], view["x"], view["y"], view["source"]["recipe"][1]["cofactor"][0]) == (
        "columns",
        0,
        1,
        cofactor,
    )
    app.choose("#x-axis", "CD8a").page.get_by_label("typed center of CD4").fill("5000")
    app.page.keyboard.press("Enter")
    assert app.rest().view["center"][2] == pytest.approx(np.arcsinh(5000 / cofactor))
    assert app.export("All rows in the file's own format", tmp_path).name == "tube rows.fcs"


def test_a_fits_file_to_members_with_exact_ids(app, tmp_path, rng):
    stars(rng).write(tmp_path / "gaia.fits")
    app.upload(tmp_path / "gaia.fits").press("Explore this").press("Survey").press("peak 2").press("Visit in Explore")
    expected = [str(FIRST_ID + 2 * n) for n in range(1500, 1650)]
    assert list(pd.read_csv(app.export("Picked rows as CSV", tmp_path), dtype=str)["source_id"]) == expected
    assert list(map(str, pd.read_parquet(app.export("Picked rows as Parquet", tmp_path))["source_id"])) == expected


def test_a_missing_value_code_is_undone_in_one_click(app, tmp_path, rng):
    pd.DataFrame({"t": np.r_[[-999] * 30, rng.normal(size=270)], "u": rng.normal(size=300)}).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert "270 rows" in app.upload(tmp_path / "t.csv").text("#data-title")
    assert "300 rows" in app.press("-999 in t", exact=False).text("#data-title")


def test_an_ambiguous_file_asks(app, tmp_path):
    (tmp_path / "t.txt").write_text("a\tb\n" + "".join(f"{n + 1},{100 + 7 * n}\t{n * n}\n" for n in range(30)))
    assert "decimals or thousands" in app.upload(tmp_path / "t.txt").text("#data-title")
    app.page.get_by_label("decimals").select_option(",")
    assert "2.107" in app.rest().text("#data-preview")


def test_a_project_opens_in_another_installation(app, chromium, tmp_path, rng):
    pd.DataFrame(rng.lognormal(size=(500, 2)), columns=["a", "b"]).to_csv(tmp_path / "mine.csv", index=False)
    app.upload(tmp_path / "mine.csv").add_step("Logarithm").press("Explore this").press("Climb").press("Log it")
    view, reading, project = app.view, app.text("#reading"), app.export("Project as file", tmp_path)
    with Server(tmp_path / "elsewhere") as server:
        other = App(chromium, server.link).rest().upload(project).upload(project)
        assert (other.view, other.text("#reading")) == (view, reading)
        assert other.page.locator(".entry").count() == 1
        other.page.context.close()


def test_a_link_restores_the_view(app, chromium):
    app.open_sample("Vowels").press("Look closer").press("Export").press("Copy link")
    other = App(chromium, app.page.input_value("#copied"), storage_state={"cookies": app.page.context.cookies()}).rest()
    assert other.view == app.view
    other.page.context.close()


def test_figures_come_as_png_and_svg(app, tmp_path):
    app.press("Light or dark")
    for name in ("Rows near the plane", "Slice", "Axes and profiles"):
        assert app.export(f"{name} as PNG", tmp_path).read_bytes().startswith(b"\x89PNG")
        drawing = ElementTree.parse(app.export(f"{name} as SVG", tmp_path)).getroot()
        assert len(drawing.findall(".//{*}text")) > 5


def test_a_report_opens_with_the_network_off(chromium, tmp_path, pollen):
    hostile = "</script><img src=x>"
    pollen.table.rename(columns={"NUB": hostile}).to_csv(tmp_path / "p.csv", index=False)
    assert main(["report", str(tmp_path / "p.csv"), "-o", str(tmp_path / "r.html")]) == 0
    report = App(chromium, (link := (tmp_path / "r.html").as_uri()), offline=True)
    report.page.locator(".chart .main-svg").first.wait_for()
    assert "3 holes held" in report.text("body")
    assert report.page.evaluate("[...document.querySelectorAll('canvas')].filter((c) => c.width !== 300).length") >= 9
    assert (report.errors, report.requests, report.page.locator("img").count()) == ([], [link], 0)
    report.page.context.close()
