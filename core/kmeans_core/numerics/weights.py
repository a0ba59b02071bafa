"""Computes statistics of rows with weights.

Weights of None count each row once. Whole weights give the same as repeating the rows would.
"""

from collections.abc import Sequence

import numpy as np

from kmeans_core.base.arrays import Floats, Ints

# A row with a whole-number weight is repeated that often, up to this many rows in all, which
# k-means fits in under a second.
MOST_REPEATS = 200_000


def mean_and_deviation(values: Floats, weights: Floats | None) -> tuple[float, float]:
    """Return the weighted mean and population standard deviation."""
    if weights is None:
        return float(values.mean()), float(values.std())
    mean = float(np.average(values, weights=weights))
    return mean, float(np.average((values - mean) ** 2, weights=weights)) ** 0.5


def effective_row_count(n_rows: int, weights: Floats | None) -> int:
    """Return how many rows the data stands for: the sum of whole weights, or else the row count."""
    return int(weights.sum()) if weights is not None and _are_whole(weights) else n_rows


def quantiles(values: Floats, shares: Sequence[float], weights: Floats | None) -> Floats:
    """Return weighted quantiles, interpolated between the two nearest ranks as NumPy does."""
    if weights is None:
        below, fraction = np.divmod(np.asarray(shares) * (len(values) - 1), 1)
        low, high = np.transpose([_at_and_after(values, int(rank)) for rank in below])
    else:
        order = np.argsort(values)
        ranks = np.cumsum((weights if _are_whole(weights) else weights / weights.mean())[order])
        below, fraction = np.divmod(np.asarray(shares) * (ranks[-1] - 1), 1)
        places = np.minimum(ranks.searchsorted([below, below + 1], "right"), len(order) - 1)
        low, high = values[order[places]]
    return low + fraction * (high - low)


def _at_and_after(values: Floats, rank: int) -> tuple[float, float]:
    """Return the values at `rank` and `rank + 1` in sorted order.

    Partitioning at one rank is three times as fast as at the several that `np.quantile` uses.
    """
    parted = np.partition(values, rank)
    return parted[rank], parted[min(rank + 1, len(values) - 1) :].min()


def resample_by_weight(weights: Floats, size: int) -> Ints:
    """Return row indices, each repeated in proportion to its weight.

    Small whole weights are repeated exactly. Otherwise `size` rows are drawn by systematic sampling
    (Madow 1949), which misses no row's due count by more than one.
    """
    total = weights.sum()
    if _are_whole(weights) and total <= max(len(weights), MOST_REPEATS):
        return np.repeat(np.arange(len(weights)), weights.astype(np.intp))
    return np.cumsum(weights).searchsorted((np.arange(size) + 0.5) * (total / size), "right")


def unweighted(rows: np.ndarray, weights: Floats | None) -> np.ndarray:
    """Return the rows repeated in proportion to their weights, for code that takes no weights."""
    return rows if weights is None else rows[resample_by_weight(weights, len(weights))]


def _are_whole(weights: Floats) -> bool:
    return bool((weights == np.floor(weights)).all())
