"""Distances between rows, and the centres of clusters."""

from collections.abc import Callable

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.numerics.blocks import approximate_median, blocks, lift_centers, lift_rows


def distinct_rows(points: Floats) -> Floats:
    """The rows without their repeats, in their order."""
    cells = np.ascontiguousarray(points + 0.0)  # adding zero turns -0.0 into 0.0
    keys = cells.view(np.dtype((np.void, cells.strides[0]))).ravel()
    return points[np.sort(np.unique(keys, return_index=True)[1])]


def distances(points: Floats, others: Floats) -> Floats:
    """Shape (len(points), len(others))."""
    return distances_to(others)(points)


def distances_to(others: Floats) -> Callable[[Floats], Floats]:
    """`distances` with the work on `others` done once, for many blocks of points."""
    middle = approximate_median(others)  # measuring from here keeps the squares precise
    lifted = lift_rows(others.T, middle, np.float64)

    def measure(points: Floats) -> Floats:
        squares = lift_centers(points - middle, np.float64) @ lifted
        return np.sqrt(np.abs(squares, out=squares), out=squares)  # rounding can go below zero

    return measure


def cluster_centers(
    points: Floats, labels: Ints, progress: Progress = SILENT, weights: Floats | None = None
) -> Floats:
    sizes = np.bincount(labels, weights)
    sums = np.zeros((len(sizes), points.shape[1]))
    for rows in blocks(len(points), max(sums.shape), progress):
        members = labels[rows] == np.arange(len(sizes))[:, None]
        sums += (members if weights is None else members * weights[rows]) @ points[rows]
    return sums / np.where(sizes > 0, sizes, 1)[:, None]


def apply_metric(points: Floats, metric: Floats | None) -> Floats:
    """Return `points @ metric`, in which straight-line distance is the chosen distance.

    None stands for the plain distance, and gives the same array without a copy.
    """
    if metric is None:
        return points
    with one_blas_thread():
        return (metric.T @ points.T).T  # in Fortran order, which k-means reads fastest
