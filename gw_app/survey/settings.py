"""What can be set in a survey. The defaults serve every table, and the app offers none of these."""

from pydantic import Field

from gw_app.common.frozen import Frozen


class Scoring(Frozen):
    """A boundary's score is the sag of the log density across it, plus these weights times logs of what each names.

    They were fitted together, as docs/methods.md says, and the scores are flat around them.
    """

    fall: float = 0.25  # of the density, from the lower of the two groups' tops down to their highest pass
    piece_crossing: float = -0.32  # the share of two pieces' edges that cross between them...
    group_crossing: float = -0.2  # ...and the same for the two groups
    piece_rows: float = -0.13  # larger pieces have relatively less surface
    neighbors: float = 0.1  # of a piece. The more dimensions, the more a window blurs a dip
    columns: float = 0.15
    wider: float = 1.3  # the weight of a second sag, across all pieces around the contact...
    separation: float = -0.33  # ...and of how much further apart those lie than the halves of a level bar do...
    wider_range: tuple[float, float] = (-0.45, 1.1)  # ...which together take and add no more than this
    doubt: float = Field(default=2.6, ge=0)  # standard errors that come off a sag: a graph cuts where rows are sparse
    cut: float = 1.89  # groups whose boundary scores less are one population...
    plain_dip: tuple[float, float] = (2.0, 3.3)  # ...unless it is a near miss, with a dip of this depth and z


class Settings(Frozen):
    most_rows: int = Field(default=12_000, ge=100)  # in the graph, whose cost goes with the square
    resolution: float = Field(default=1.5, gt=0)  # above 1, so that a piece seldom holds two populations
    scoring: Scoring = Scoring()
