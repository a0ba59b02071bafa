"""How well each number of clusters separates a column that had no say in them."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.kmeans.coreset import coreset
from kmeans_core.methods.kmeans.fit import NearestCenter, quick_fit
from kmeans_core.numerics.pca import main_axes

_FIT_ROWS, _KNOWN_ROWS, _MOST_CELLS = 4_000, 200_000, 4_000_000


@one_blas_thread()
def outcome_by_k(
    points: Floats,
    outcome: np.ndarray,
    categorical: bool,
    k_max: int,
    seed: int,
    progress: Progress = SILENT,
) -> dict[int, float]:
    """The share of the outcome's variation that lies between the clusters, less what chance gives.

    `outcome` holds numbers with NaN, or codes with -1. All rows shape the clusters, and those with
    a known outcome score them. Empty if the known outcomes do not vary.
    """
    known = np.flatnonzero(outcome >= 0 if categorical else np.isfinite(outcome))
    known = known[sample_rows(len(known), min(_KNOWN_ROWS, _MOST_CELLS // points.shape[1]), seed)]
    values = outcome[known]
    if len(known) < 3 or values.min() == values.max():
        return {}
    rows, weights = coreset(points, _FIT_ROWS, seed)
    axes = main_axes(points[rows], progress)
    sample, scored, shares = points[rows] @ axes, points[known] @ axes, {}
    for k in range(2, k_max + 1):
        progress.report("Scoring the outcome", k / k_max)
        centers = quick_fit(sample, k, seed, weights=weights, progress=progress).centers
        if len(centers) < k:
            break
        labels = NearestCenter(centers).labels(scored, progress)
        left = _left_of_codes(values, labels) if categorical else _left_of_numbers(values, labels)
        # As in an adjusted R²: otherwise more clusters would always explain more of few rows.
        free = len(known) - np.count_nonzero(np.bincount(labels))
        shares[k] = max(0.0, float(1 - left * (len(known) - 1) / free)) if free else 0.0
    return shares


def _left_of_numbers(values: Floats, labels: Ints) -> float:
    """The share of the squared deviations that remains inside the clusters."""
    values = (values - values.mean()) / np.ptp(values)
    means = np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)
    return float(((values - means[labels]) ** 2).sum() / (values**2).sum())


def _left_of_codes(codes: Ints, labels: Ints) -> float:
    """The same, summed over a yes/no column for each level."""
    n, k = len(codes), int(labels.max()) + 1
    cells, counts = np.unique(codes.astype(np.int64) * k + labels, return_counts=True)
    inside = n - (counts**2 / np.bincount(labels)[cells % k]).sum()
    return float(inside / (n - (np.bincount(codes) ** 2).sum() / n))
