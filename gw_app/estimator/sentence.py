"""A reading in a plain sentence or two."""

import numpy as np

from gw_app.common.wording import MOST_TERMS, counted, direction_name, figure, leading_columns, listed, shortened
from gw_app.estimator.fit import LocalFit
from gw_app.estimator.naming import Name, Verdict, rows_needed
from gw_app.estimator.parts import Parting
from gw_app.estimator.rows import Rows

_DOUBTS = {
    "noise": "The shape here is unresolved: noise could explain it. A wider window would hold more rows.",
    "no single top": "Rows gather here, but around their middle more than in it: a ring, a shell or a few clumps.",
    "edge or crest": "This could be a crest, or only the edge of the data: the rows do not tell which.",
    "pinned": "No shape can be read here: the rows share the same few values. Widen the window.",
}


def sentence(rows: Rows, fit: LocalFit, name: Name, parting: Parting | None) -> str:
    def axis(j: int) -> str:
        return direction_name(fit.directions[:, j] / rows.scale, rows.names)

    def along(wanted: Verdict, last: bool = False) -> str:
        return axis([j for j, verdict in enumerate(name.verdicts) if verdict == wanted][-1 if last else 0])

    sums = fit.sums
    if parting and name.kind == "parts":
        columns = [shortened(rows.names[j]) for j in leading_columns(parting.direction)[:MOST_TERMS]]
        return f"The window holds several groups. They part most clearly along {listed(columns)}."
    match name.kind:
        case "empty":
            return f"The window is empty: the nearest row is {figure(np.sqrt(sums.nearest))} widths away."
        case "unresolved" if name.doubt == "few rows":
            held, needed = counted(sums.n_eff, "row"), rows_needed(len(name.verdicts))
            return f"Too few rows to tell: the window holds about {held}, and a shape needs {needed}."
        case "flat":
            return "The density is flat at this scale."
        case "slope":
            return f"This is a slope: rows get denser toward {direction_name(sums.shift / rows.scale, rows.names)}."
        case "edge":
            return f"This is an edge of the data: rows stop abruptly along {along('edge')}."
        case "peak" if name.doubt == "few rows":
            return "A peak lies in this window, with too few rows to tell its shape."
        case "peak":
            peak = "lopsided peak" if name.wall is not None else "peak" if name.flat_top is None else "flat-topped peak"
            gathering, unsure = map(name.verdicts.count, ("concentrated", "unresolved"))
            start = f"A {peak} lies in this window" if fit.theta.any() else f"Seen whole, the rows form one {peak}"
            if unsure:
                return (
                    f"{start}: rows gather in {gathering} of {gathering + unsure} directions, and noise hides the rest."
                )
            if name.wall is not None and axis(name.wall).removeprefix("−") in rows.names:
                return f"{start}: rows crowd against a limit of {axis(name.wall).removeprefix('−')}."
            return f"{start}, longest along {along('concentrated')}."
        case "bar":
            return f"A bar (a ridge) runs through this window, along {along('flat')}."
        case "sheet":
            thinnest = along("concentrated", last=True)
            return f"A {name.dimension}-dimensional sheet passes through this window, thinnest along {thinnest}."
        case "saddle":
            return f"A saddle lies in this window: rows get denser both ways along {along('dipping')}."
        case "valley":
            return f"A valley lies in this window: rows thin out here, most sharply along {along('dipping')}."
    return _DOUBTS[str(name.doubt)]
