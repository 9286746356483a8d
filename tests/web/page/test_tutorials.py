"""The four tutorials, by mouse."""

import numpy as np
import pandas as pd


def pick(app, words):
    """Select the first confirmed feature whose summary has these words."""
    app.page.locator(".screen.shown .card.feature:not(.tentative)", has_text=words).first.click()
    return app.rest()


def test_the_astronomer_finds_the_hyades(app, tmp_path):
    app.open_sample("Hipparcos").use_columns("ra", "dec", "plx", "pmra", "pmdec").press("Survey")
    pick(app, "about 1")
    app.choose("#survey-x", "B_V").choose("#survey-y", "abs_Hpmag").press("Mirror top and bottom")
    app.illustrate("hyades")
    assert app.export("The features on an overview as SVG", tmp_path).stat().st_size > 10_000
    members = pd.read_csv(app.export("Picked rows as CSV", tmp_path))
    assert 130 < len(members) < 220
    assert np.allclose(members[["ra", "dec", "plx"]].median(), [66.5, 16.5, 21.5], atol=1.5)
    dwarfs = members[members["B_V"].between(0.3, 1.2) & (members["abs_Hpmag"] > 2)]
    scatter = dwarfs["abs_Hpmag"] - np.polyval(np.polyfit(dwarfs["B_V"], dwarfs["abs_Hpmag"], 3), dwarfs["B_V"])
    assert scatter.abs().median() < 0.2


def test_the_cytometrist_compares_patient_and_control(app, tmp_path):
    pick(app.open_sample("GvHD patient").press("Survey"), "CD8b+ CD4+").press("Visit in Explore")
    app.press("Compare").choose("#against", "GvHD control")
    app.illustrate("gvhd")
    patient, control = (
        float(cell.partition("%")[0]) for cell in app.page.locator("#compare-result td:has-text('%')").all_inner_texts()
    )
    assert patient > 5 > 2 > control
    assert "±" in app.text("#compare-result")
    assert app.export("GvHD control as PNG", tmp_path).stat().st_size > 10_000
    assert len(pd.read_csv(app.export("Picked rows as CSV", tmp_path))) > 450


def test_the_oceanographer_picks_out_hurricane_juan(app, tmp_path):
    app.open_sample("Halifax").add_step("Make lags", every="1").press("Explore this").press("Holes")
    assert "A tunnel" in app.text("#holes-list")
    app.illustrate("tides")
    app.press("Explore").press("See everything").choose("#color", "stray rows")
    dots = app.dots()
    away = np.linalg.norm(
        np.reshape(dots["places"], (-1, 2)) - np.median(np.reshape(dots["places"], (-1, 2)), axis=0), axis=1
    )
    assert away[-5:].min() > np.quantile(away, 0.99)
    app.illustrate("juan")
    assert app.export("Rows near the plane as PNG", tmp_path).stat().st_size > 10_000
    hours = pd.to_datetime(pd.read_csv(app.export("Stray rows as CSV", tmp_path))["time_utc"])
    assert (hours.head(5).dt.strftime("%Y-%m-%d") == "2003-09-29").all()


def test_the_engineer_checks_the_vehicle_classes(app, tmp_path):
    app.open_sample("Vehicle").press("Survey").press("Check its groups")
    verdicts = app.text("#survey-check")
    assert "opel · Part of its neighbor saab" in verdicts
    assert "apart from its nearest neighbor" in verdicts.partition("van · ")[2]
    app.illustrate("vehicle-classes")
    app.press("Sections").press("Open slice 1.", exact=False)
    app.illustrate("vehicle-slice")
    assert app.export("Slice as SVG", tmp_path).stat().st_size > 5000
    assert set(pd.read_csv(app.export("Picked rows as CSV", tmp_path))["Class"]) == {"bus"}
