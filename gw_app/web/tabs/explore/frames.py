"""Explore's frame: the pictures, the reading and the controls, for one view."""

from itertools import zip_longest

from gw_app.common.wording import counted, percent
from gw_app.estimator.moves import moves
from gw_app.estimator.naming import rows_needed
from gw_app.estimator.reading import Reading
from gw_app.estimator.rows import Rows
from gw_app.features.describe import whereabouts
from gw_app.features.feature import Feature
from gw_app.follow.fine import FineStructure
from gw_app.state.controls import bands, control_values, tilt_words, tilted_pair
from gw_app.state.planes import held_plane
from gw_app.state.versions import STRAYS
from gw_app.web.tabs.explore import follow, window_panel
from gw_app.web.tabs.explore.scene import scene
from gw_app.web.ui.elements import SHAPES, glyph
from gw_app.web.ui.features import finding_of
from gw_app.web.ui.frame import Frame
from gw_app.web.ui.tab import Context

MOST_MARKED = 100  # of the latest log entries; more would hide the rows, and slow every frame


def frame(on: Context) -> Frame:
    view, workspace, whole = on.view, on.workspace, on.explorer
    hurried = on.pace == "hurried" or (whole.in_blocks and on.pace != "exact")
    explorer = (hurried and whole.thinned) or whole
    held, finding, check = held_plane(view, explorer), finding_of(workspace, view), follow.check_result(on)
    feature, table = None if finding is None else finding.feature, view.source.model_dump(mode="json")
    logged = [
        entry
        for entry in workspace.log.entries(view.source.dataset, MOST_MARKED)
        if all(entry.view["source"].get(part) == table[part] for part in ("sheet", "recipe"))
        and (table["within"] is None or entry.view["source"].get("within") in (None, table["within"]))
    ]
    spots, strays = check.spots if isinstance(check, FineStructure) else (), None
    if view.color == STRAYS:
        strays = (positions := workspace.result(view.source, "strays", whole.strays)), whole.rows.take(positions)
    pictures, reading = scene(view, held, explorer, logged, finding, spots, strays), explorer.read(view.window())
    share, pair = explorer.n_rows / explorer.rows.total, tilted_pair(view, explorer.rows, held)
    text = _estimate_words(reading, share) if share < 1 else _words(reading, explorer.rows)
    labels = [move.label for move in moves(reading, explorer.rows)]
    if feature is not None and feature.kind in ("hole", "gap") and view.is_current(view.finding):
        text, labels = text | _visit_words(reading, feature), []
    text |= dict(zip_longest(("go", "go-1", "go-2", "go-3"), labels, fillvalue=""))
    text["everything"] = "Back to the window" if all(view.ignoring) else "See everything"
    text["tilt-pair"] = tilt_words(view, explorer.rows, pair)
    return Frame(
        text=text,
        panels={
            "overall-controls": window_panel.overall_controls(len(reading.axes)),
            "picture-controls": window_panel.picture_controls(
                explorer, view.plane, bool(feature and feature.membership)
            ),
            "follow": follow.cards(view, feature, check),
        },
        pictures=pictures,
        controls=control_values(view, explorer.rows, explorer.rescaled, pair) | follow.ride_position(view, feature),
        bands=bands(view, explorer.rows),
        estimate=share < 1,
    )


def _holds(count: float) -> str:
    return f"{'about' if count < 10**6 else '≈'} {counted(count, 'row')}"


def _visit_words(reading: Reading, feature: Feature) -> dict[str, str]:
    """One window cannot tell a hole, so there the search has the last word."""
    sure = "Unseen rows confirmed it" if feature.confirmed else "It is tentative: unseen rows did not confirm it"
    return {
        "reading": f"A {feature.kind} lies in this window. {SHAPES[feature.kind]}",
        "kind": f"{glyph(feature.kind)} {feature.kind}",
        "support": f"{sure}. About {counted(reading.n_eff, 'row')} around it are in the window.",
    }


def _words(reading: Reading, rows: Rows) -> dict[str, str]:
    return {
        "reading": reading.sentence,
        "kind": f"{glyph(reading.kind)} {reading.kind}",
        "support": " ".join([_support(reading, rows), *reading.notes]),
        "holds": "holds no rows" if reading.kind == "empty" else _holds(reading.n_eff),
    }


def _estimate_words(reading: Reading, share: float) -> dict[str, str]:
    few = reading.too_few and reading.kind in ("empty", "unresolved")
    held = reading.n_eff / share
    return {
        "reading": "Too few rows of the sample lie here to tell." if few else reading.sentence,
        "kind": "estimate" if few else f"{glyph(reading.kind)} {reading.kind} · estimate",
        "support": f"An estimate from {percent(share)} of the rows. The exact reading follows when the window rests.",
        "holds": "" if few else _holds(float(f"{held:.2g}")),
    }


def _support(reading: Reading, rows: Rows) -> str:
    held = f"From about {counted(reading.n_eff, 'row')}"
    if reading.parting and reading.kind == "parts":
        return f"{held}. The dip held on rows that had no part in finding it (z = {reading.parting.z:.1f})."
    if reading.kind in ("peak", "bar", "sheet") and reading.location is not None and rows.p > 2:
        held = f"It is {whereabouts(rows, reading.location)}. {held}"
    if reading.kind == "peak" and reading.too_few:
        return f"{held}."
    if reading.fit.sums.n_rows < rows_needed(len(reading.axes)):
        return "The whole table has fewer rows than that."
    if reading.too_few:
        return "Widen the window, or move it toward the rows."
    if reading.misfit is None:
        return f"{held}, which agree with the fitted shape."
    along = reading.axes[reading.misfit.axis].name
    return f"{held}, more {reading.misfit.how} than the fit along {along}."
