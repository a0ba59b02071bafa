"""Finds the rows that lie on exactly the same spot of the map, as ratings and counts often do."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows

# The most distinct spots that are drawn as circles. More are slow to draw, and too close to be told
# apart.
_MOST_SPOTS = 3_000
# Circles sized by count are used only if this share of the rows is hidden behind others. Below it,
# dots of one size give a true picture.
_LEAST_HIDDEN = 0.1


@dataclass(frozen=True, eq=False)
class Piles:
    """Holds each distinct position on the map and its row counts, the most crowded first."""

    x: Floats
    y: Floats
    codes: Ints  # the colour codes that occur, one for each column of `counts`
    counts: Ints  # the number of rows of each colour at each spot, shape (spots, codes)

    @property
    def sizes(self) -> Ints:
        return np.asarray(self.counts.sum(axis=1))


def find_piles(x: Floats, y: Floats, codes: Ints) -> Piles | None:
    """Group rows with equal coordinates. Return None if few coincide or the groups are too many."""
    sample = sample_rows(len(x), 4 * _MOST_SPOTS)
    tried = x[sample] + 1j * y[sample]
    tried = tried[np.isfinite(tried)]
    if not 0 < len(np.unique(tried)) <= min(_MOST_SPOTS, (1 - _LEAST_HIDDEN) * len(tried)):
        return None
    known = np.isfinite(x) & np.isfinite(y)
    (xs, across), (ys, up), (used, color) = (_numbered(part[known]) for part in (x, y, codes))
    spots, spot = _numbered(across * len(ys) + up)
    if len(spots) > _MOST_SPOTS:
        return None
    counts = np.bincount(spot * len(used) + color, minlength=len(spots) * len(used))
    counts = counts.reshape(len(spots), -1)
    order = np.argsort(-counts.sum(axis=1), kind="stable")
    return Piles(xs[spots[order] // len(ys)], ys[spots[order] % len(ys)], used, counts[order])


def _numbered(values: np.ndarray) -> tuple[np.ndarray, Ints]:
    """Return the distinct values in order, and the index of each value among them."""
    distinct = np.unique(values)
    return distinct, distinct.searchsorted(values)
