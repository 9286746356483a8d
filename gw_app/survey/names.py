"""Names from what sets each population apart, such as CD3+ CD4+ CD8−."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gw_app.common.arrays import Floats

USUAL_PARTS, MOST_PARTS = 3, 5


def distinct_names(quartiles: Floats, sizes: Floats, columns: Sequence[str]) -> list[str]:
    """`quartiles` has shape (populations, 3, columns).

    >>> distinct_names(np.array([[[0, 5], [1, 6], [2, 7]], [[8, 5], [9, 6], [10, 7]]]), np.ones(2), ["CD3", "CD4"])
    ['CD3−', 'CD3+']
    """
    if len(sizes) < 2:
        return ["all rows"] * len(sizes)
    medians, spreads = quartiles[:, 1], quartiles[:, 2] - quartiles[:, 0]
    levels = (medians - medians.min(0)) / np.maximum(np.ptp(medians, axis=0), 1e-300)
    marks = np.select([levels > 0.6, levels < 0.4], ["+", "−"], " mid")
    parts = []
    for k, own in enumerate(marks):
        gaps = np.abs(medians - medians[k]) / np.maximum(spreads + spreads[k], 1e-9 * np.ptp(medians, axis=0) + 1e-300)
        told = (marks != own) * gaps / (1 + gaps)  # how well each column tells it from each other population
        told *= np.where(own == "+", 1, 0.8)  # what is there says more than what is not
        rivals, chosen = np.sqrt(sizes) * (np.arange(len(sizes)) != k), list[int]()
        while rivals.any() and len(chosen) < MOST_PARTS and (gains := rivals @ told).max() > 0:
            if len(chosen) >= USUAL_PARTS and not (marks[rivals > 0][:, chosen] == own[chosen]).all(1).any():
                break
            chosen.append(int(gains.argmax()))
            rivals *= np.where(told[:, chosen[-1]] > 0.4, 0, 1 - told[:, chosen[-1]])
            told[:, chosen[-1]] = 0
        parts.append(" ".join(f"{columns[j]}{own[j]}" for j in sorted(chosen, key=lambda j: own[j] != "+")) or "middle")
    if sizes.max() > 0.9 * sizes.sum():  # it is what the others differ from
        parts[int(sizes.argmax())] = "most rows"
    totals, seen = Counter(parts), Counter[str]()
    return [seen.update([name]) or (f"{name} ({seen[name]})" if totals[name] > 1 else name) for name in parts]
