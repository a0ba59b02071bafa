"""Smooths a column's distribution until it has one peak, for reference tables without groups."""

import numpy as np

from kmeans_core.base.arrays import Floats

# A gap between two neighbouring values is put down to rounding if it is at most this many times as
# wide as the next gap. Logged counts must pass: log 2 - log 1 is 1.71 times log 3 - log 2.
_WIDEST_STEP = 1.8
# A repeated lowest or highest value, such as the zeros among amounts, counts as a floor or a
# ceiling. It counts as a group if this share of the column's range separates it from the next
# value.
_FURTHEST_HEAP = 0.7
_FEW = 5  # a column with no more different values than this always keeps its repeated end values


def one_humped(column: Floats) -> Floats:
    """Return the column's values, sorted, and moved so that their distribution has a single peak.

    Whole numbers such as counts and ratings stay whole. A repeated value at either end stays too,
    since a floor, a ceiling or clipping gives one even where there are no groups.
    """
    rising = np.sort(column)
    values, places, counts = np.unique(rising, return_inverse=True, return_counts=True)
    if len(values) < 3:
        return rising
    below, above = _cell_edges(values)
    within = (np.arange(len(rising)) - (counts.cumsum() - counts)[places] + 0.5) / counts[places]
    spread = below[places] + within * (above - below)[places]

    ends = [0, -1]
    is_near = (np.diff(values)[ends] < _FURTHEST_HEAP * np.ptp(values)) | (len(values) <= _FEW)
    first, last = np.where(is_near & (counts[ends] > 1), counts[ends], 0)
    inner = slice(first, len(rising) - last)
    spread[inner] = _without_valleys(spread[inner])

    cell = np.searchsorted(below, spread, "right").clip(1) - 1
    return np.where(spread <= above[cell], values[cell], spread)


def _cell_edges(values: Floats) -> tuple[Floats, Floats]:
    """Return the lower and upper ends of the interval that would be rounded to each value.

    An interval reaches halfway to the next value, unless that gap is too wide to be from rounding.
    """
    gaps = np.diff(values)
    padded = np.pad(gaps, 1, mode="reflect")
    beside = np.maximum(padded[:-2], padded[2:])
    reach = np.pad(np.where(gaps <= _WIDEST_STEP * beside, gaps, beside) / 2, 1, "edge")
    return values - reach[:-1], values + reach[1:]


def _without_valleys(rising: Floats) -> Floats:
    """Return sorted values, respaced so that their density only falls away from its peak.

    The peak is the middle of the densest eighth. Each side gets Grenander's (1956) estimate.
    """
    if len(rising) < 3:
        return rising
    window = max(1, len(rising) // 8)
    peak = int((rising[window:] - rising[:-window]).argmin()) + window // 2
    gaps = np.diff(rising)
    evened = [*_never_falling(gaps[:peak][::-1])[::-1], *_never_falling(gaps[peak:])]
    return rising[0] + np.cumsum([0.0, *evened])


def _never_falling(values: Floats) -> Floats:
    """Return the nearest sequence that never falls (isotonic regression, by pooling violators)."""
    sums: list[float] = []
    counts: list[int] = []
    for total in values.tolist():
        count = 1
        while sums and sums[-1] * count > total * counts[-1]:
            total, count = total + sums.pop(), count + counts.pop()
        sums.append(total)
        counts.append(count)
    return np.repeat(np.divide(sums, counts), np.array(counts, int))
