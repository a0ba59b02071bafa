"""Finds the columns whose gaps would leave many rows without a cluster."""

import numpy as np

from kmeans_core.base.arrays import Mask

# Both are judgements: the share of the rows that may be lost, and of the columns given up for them.
_MOST_LOST, _MOST_GIVEN_UP = 0.2, 1 / 3


def costly_columns(known: dict[str, Mask]) -> list[str]:
    """The fewest of the emptiest columns without which most rows have half of the rest.

    There are none where that would take many columns: those rows have too little to go by.
    """
    names = sorted(known, key=lambda name: np.count_nonzero(known[name]))
    counts = sum((known[name] for name in names), np.zeros(1, int))
    has_data = counts > 0
    for given_up, name in enumerate(names[: int(_MOST_GIVEN_UP * len(names)) + 1]):
        lost = has_data & (2 * counts < len(names) - given_up)
        if lost.sum() <= _MOST_LOST * has_data.sum():
            return names[:given_up]
        counts -= known[name]
    return []
