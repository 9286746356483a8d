"""What each kind of work on rows allocates at its peak. `make benchmark ARGS=needs` sets these beside measurements."""

from typing import NamedTuple

from gw_app.common.memory import MB, need


class Need(NamedTuple):
    """A fixed part for what works on a sample, and a part that grows with the rows."""

    what: str
    fixed: float = 0  # MB
    per_column: float = 0  # MB
    per_row: float = 0  # bytes
    copies: float = 0  # of the values

    def of(self, n: int, p: int) -> float:
        sampled = min(1, 0.25 + n / FULL_SAMPLE)
        return sampled * MB * (self.fixed + self.per_column * p) + n * (self.per_row + 8 * p * self.copies)

    def state(self, n: int, p: int, more: float = 0) -> None:
        """For n rows of p columns, and `more` bytes besides."""
        need(self.of(n, p) + more, self.what)


FULL_SAMPLE = 20_000  # rows; no sample that the work draws is much larger

OPENING = Need("Opening this table", 2, 0.4, 22, 1)
THINNING = Need("Following the mouse", 0, 0, 30, 1)
LABELS = Need("Listing the groups", 0, 0, 30)
SURVEY = Need("A survey of this table", 14, 1.8, 50, 3)
FOLLOWING = Need("Following this shape", 24, 1.8, 20, 1)
CLOSER_LOOK = Need("A closer look", 24, 0.2)
CHECK = Need("Checking these groups", 28, 3, 16)
HOLES = Need("The search for holes", 45, 1.8, 16)
SCORES = Need("Scoring every row", 12, 1.2, 20)
EXPORT = SCORES._replace(what="This export")
PICTURE = Need("This picture", 12, 0.5, 16)
COMPONENTS = Need("Finding the components", 2, 0, 10, 1)
DENSITY = Need("A density of these rows", 8, 0, 0, 2)
DENSITY_BYTES = 70  # more, for each row and component
