"""A reading in one plain sentence."""

from collections.abc import Sequence

import numpy as np

from gw_app.common.wording import counted, direction_name, figure
from gw_app.estimator.fit import LocalFit
from gw_app.estimator.naming import Name, Verdict, rows_needed
from gw_app.estimator.rows import Rows

_DOUBTS = {
    "noise": "The shape here is unresolved: noise could explain it. A wider window would hold more rows.",
    "no single top": "Rows gather here, but with no single top: they lie level, or in parts. Look closer.",
    "edge or crest": "This could be a crest, or only the edge of the data: the rows do not tell which.",
    "pinned": "No shape can be read here: the rows share the same few values. Widen the window.",
}


def sentence(rows: Rows, fit: LocalFit, name: Name, axis_names: Sequence[str]) -> str:
    def along(wanted: Verdict, last: bool = False) -> str:
        found = [axis for axis, verdict in zip(axis_names, name.verdicts, strict=True) if verdict == wanted]
        return found[-1 if last else 0]

    sums = fit.sums
    match name.kind:
        case "empty":
            return f"The window is empty: the nearest row is {figure(np.sqrt(sums.nearest))} widths away."
        case "unresolved" if name.doubt == "few rows":
            held, needed = counted(sums.n_eff, "row"), rows_needed(len(name.verdicts))
            return f"Too few rows to tell: the window holds about {held}, and a shape needs {needed}."
        case "unresolved":
            return _DOUBTS[str(name.doubt)]
        case "flat":
            return "The density is flat at this scale."
        case "slope":
            return f"This is a slope: rows get denser toward {direction_name(sums.shift / rows.scale, rows.names)}."
        case "edge" if "concentrated" in name.verdicts and {*name.verdicts} <= {"concentrated", "edge", "ignored"}:
            return f"A lopsided peak, or an edge of the data: rows gather, and stop abruptly along {along('edge')}."
        case "edge":
            return f"This is an edge of the data: rows stop abruptly along {along('edge')}."
        case "peak" if not fit.theta.any():
            return f"Seen whole, the rows form one peak, longest along {axis_names[0]}."
        case "peak":
            return f"A peak lies in this window, longest along {along('concentrated')}."
        case "bar":
            return f"A bar (a ridge) runs through this window, along {along('flat')}."
        case "sheet":
            thinnest = along("concentrated", last=True)
            return f"A {name.dimension}-dimensional sheet passes through this window, thinnest along {thinnest}."
        case "saddle":
            return f"A saddle lies in this window: rows get denser both ways along {along('dipping')}."
        case "valley":
            return f"A valley lies in this window: rows thin out here, most sharply along {along('dipping')}."
