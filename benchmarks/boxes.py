"""Small windows on many rows."""

import numpy as np

import gw_app as gw
from benchmarks.timing import VERSUS, clustered, header, seconds, versus
from benchmarks.windows import usual_sums


def run() -> None:
    header(*VERSUS)
    x = clustered(10_000_000, 5, seed=12)
    explorer = gw.Explorer(x)
    windows = [explorer.window_at(center, 1000) for center in x[:41]]
    unread, checked = list(windows), windows[:6]
    ours = seconds(lambda: explorer.read(unread.pop()), 40)
    worst = 0.0
    for window in checked:
        reading = explorer.read(window)
        for own, usual in zip(
            (reading.weight_sum, reading.mean, reading.covariance), usual_sums(x, window), strict=True
        ):
            worst = max(worst, np.abs(own / usual - 1).max())
    theirs = seconds(lambda: usual_sums(x, checked.pop()), 5)
    versus("whole `read` of 1,000 rows among 10,000,000 × 5", ours, "usual NumPy sums", theirs)
    print(f"\nLargest relative difference in any entry: {worst:.1e}")
