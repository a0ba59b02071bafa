"""Distances between rows, and the centres of clusters."""

from collections.abc import Callable

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.numerics.blocks import approximate_median, blocks, lift_centers, lift_rows


def distinct_rows(points: Floats) -> Floats:
    """Return the first copy of each distinct row, in their original order."""
    cells = np.ascontiguousarray(points + 0.0)  # adding zero turns -0.0 into 0.0
    keys = cells.view(np.dtype((np.void, cells.strides[0]))).ravel()
    return points[np.sort(np.unique(keys, return_index=True)[1])]


def distances(points: Floats, others: Floats) -> Floats:
    """Return the Euclidean distances between two sets of rows, in shape (points, others)."""
    return distances_to(others)(points)


def distances_to(others: Floats) -> Callable[[Floats], Floats]:
    """Return a function that gives the distances from any block of points to `others`."""
    # Move the origin to the middle of the rows, so that large values cost no precision.
    middle = approximate_median(others)
    lifted = lift_rows(others.T, middle, np.float64)

    def measure(points: Floats) -> Floats:
        squares = lift_centers(points - middle, np.float64) @ lifted
        # `abs` is needed because rounding can make a squared distance negative.
        return np.sqrt(np.abs(squares, out=squares), out=squares)

    return measure


def cluster_centers(
    points: Floats, labels: Ints, progress: Progress = SILENT, weights: Floats | None = None
) -> Floats:
    """Return each cluster's mean, weighted if `weights` are given. An empty one gets zeros."""
    sizes = np.bincount(labels, weights)
    sums = np.zeros((len(sizes), points.shape[1]))
    for rows in blocks(len(points), max(sums.shape), progress):
        members = labels[rows] == np.arange(len(sizes))[:, None]
        sums += (members if weights is None else members * weights[rows]) @ points[rows]
    return sums / np.where(sizes > 0, sizes, 1)[:, None]


def apply_metric(points: Floats, metric: Floats | None) -> Floats:
    """Return the points transformed so that their Euclidean distance is the chosen distance.

    With no matrix, the same array is returned without a copy.
    """
    if metric is None:
        return points
    with one_blas_thread():
        # The result is in Fortran order, which k-means reads fastest.
        return (metric.T @ points.T).T
