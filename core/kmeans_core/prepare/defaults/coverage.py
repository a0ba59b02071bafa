"""Finds the columns whose gaps would leave many rows without a cluster."""

import numpy as np

from kmeans_core.base.arrays import Mask

# Up to `_MOST_LOST` of the rows may stay without a cluster because of missing values. At most
# `_MOST_GIVEN_UP` of the columns are left out to reach that. Both are judgements.
_MOST_LOST, _MOST_GIVEN_UP = 0.2, 1 / 3


def costly_columns(known: dict[str, Mask]) -> list[str]:
    """Return the fewest of the emptiest columns to leave out so that most rows get a cluster.

    A row gets one if it has values in half of the used columns. `known` marks each column's rows
    that have a value. The list is empty if too many columns would have to go.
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
