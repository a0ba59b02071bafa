"""Measures how well a clustering explains a column that was not clustered on."""

from collections.abc import Callable

import numpy as np

from kmeans_core.base.arrays import Floats, Ints


def share_explained(outcome: np.ndarray, *, categorical: bool) -> Callable[[Ints], float] | None:
    """Return a function that gives the share of the outcome's variation that labels explain.

    This is epsilon squared (Kelley 1935), which subtracts what chance explains; otherwise more
    clusters would always score higher. `outcome` holds numbers with NaN, or codes with -1. Return
    None if the known outcomes do not vary.
    """
    known = np.flatnonzero(outcome >= 0 if categorical else np.isfinite(outcome))
    values = outcome[known]
    if len(known) < 3 or values.min() == values.max():
        return None

    def score(labels: Ints) -> float:
        left = (_left_of_codes if categorical else _left_of_numbers)(values, labels[known])
        free = len(known) - np.count_nonzero(np.bincount(labels[known]))
        return max(0.0, float(1 - left * (len(known) - 1) / free)) if free else 0.0

    return score


def _left_of_numbers(values: Floats, labels: Ints) -> float:
    """Return the share of a number's sum of squares that remains within the clusters."""
    values = (values - values.mean()) / np.ptp(values)
    means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
    return float(((values - means[labels]) ** 2).sum() / (values**2).sum())


def _left_of_codes(codes: Ints, labels: Ints) -> float:
    """Return the share of a category's variation (Gini) that remains within the clusters."""
    n, k = len(codes), int(labels.max()) + 1
    cells, counts = np.unique(codes.astype(np.int64) * k + labels, return_counts=True)
    inside = n - (counts**2 / np.bincount(labels)[cells % k]).sum()
    return float(inside / (n - (np.bincount(codes) ** 2).sum() / n))
