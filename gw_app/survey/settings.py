"""What can be set in a survey. The defaults serve every table, and the app offers none of these."""

from pydantic import Field

from gw_app.common.frozen import Frozen


class Settings(Frozen):
    most_rows: int = Field(default=12_000, ge=100)  # in the graph, whose cost goes with the square
    resolution: float = Field(default=1.5, gt=0)  # above 1, so that a piece seldom holds two populations
    cut: float = 1.28  # groups whose boundary scores less than this are one population
    confirming_z: float = Field(default=2.5, gt=0)
