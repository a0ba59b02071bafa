"""A column's values with the valleys between their humps filled in."""

import numpy as np

from kmeans_core.base.arrays import Floats

_WIDEST_STEP = 1.8  # times the gap beside it; the logs of 1, 2 and 3 are 1.71 times as far apart
# Of the column's range. The zeros beside logged amounts are nearer; a heap further out is a hump.
_FURTHEST_HEAP = 0.7
_FEW = 5  # different values, which make a column little more than a flag


def one_humped(column: Floats) -> Floats:
    """As many values, rising, over the same range, whose density only falls from its peak.

    The steps of counts and ratings stay. So does a heap at either end, which is what a floor, a
    ceiling or a clipped tail makes of a single hump.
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
    """The stretch that rounds to each value. A gap much wider than those beside it is no step."""
    gaps = np.diff(values)
    padded = np.pad(gaps, 1, mode="reflect")
    beside = np.maximum(padded[:-2], padded[2:])
    reach = np.pad(np.where(gaps <= _WIDEST_STEP * beside, gaps, beside) / 2, 1, "edge")
    return values - reach[:-1], values + reach[1:]


def _without_valleys(rising: Floats) -> Floats:
    """The Grenander estimate on each side of the densest eighth: gaps only widen outwards."""
    if len(rising) < 3:
        return rising
    window = max(1, len(rising) // 8)
    peak = int((rising[window:] - rising[:-window]).argmin()) + window // 2
    gaps = np.diff(rising)
    evened = [*_never_falling(gaps[:peak][::-1])[::-1], *_never_falling(gaps[peak:])]
    return rising[0] + np.cumsum([0.0, *evened])


def _never_falling(values: Floats) -> Floats:
    """Isotonic regression, by pooling adjacent violators."""
    sums: list[float] = []
    counts: list[int] = []
    for total in values.tolist():
        count = 1
        while sums and sums[-1] * count > total * counts[-1]:
            total, count = total + sums.pop(), count + counts.pop()
        sums.append(total)
        counts.append(count)
    return np.repeat(np.divide(sums, counts), np.array(counts, int))
