"""Computes covariances and whitening matrices, as for the Mahalanobis (1936) distance."""

from functools import partial

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import SILENT, Progress, run_cancellable
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.numerics.blocks import blocks, column_ranges, map_blocks

# Whitening drops a direction with less variance than this, in z-scores. It holds only the rounding
# of a column that repeats others, and stretching it would add a column of noise.
_LEAST_VARIANCE = 1e-6
# Up to this many columns, the covariance matrix is small enough to use (8 MB).
_FEW_COLUMNS = 1_000


def covariance(points: Floats, progress: Progress = SILENT) -> Floats:
    """Return the population covariance of the columns, without copying all the points."""
    n, d = points.shape
    sums = map_blocks(lambda rows: points[rows].sum(axis=0), n, d, progress)
    # Clip the mean to the column's range, or rounding would give a constant column a variance.
    mean = (np.sum(sums, axis=0) / n).clip(*column_ranges(points, progress))
    total = np.zeros((d, d))
    for rows in blocks(n, d, progress):
        centered = points[rows] - mean
        total += centered.T @ centered
    return total / n


def whitening(spread: Floats, ridge: float = 0.0) -> Floats:
    """Return a whitening matrix (d, d'), which turns this covariance matrix into the identity.

    The directions that most columns share come first, and those without variance are dropped.
    `ridge` first adds that share of the mean variance to every column, which limits the stretch.
    """
    if ridge:
        spread = spread + (ridge * spread.diagonal().mean() or 1) * np.eye(len(spread))
    deviations = np.sqrt(np.diag(spread))
    # Use correlations, or a column in millions would bury the others' eigenvalues in rounding.
    inverse = np.divide(1, deviations, out=np.zeros(len(spread)), where=deviations > 0)
    variances, directions = np.linalg.eigh(spread * inverse * inverse[:, None])
    kept = np.flatnonzero(variances > _LEAST_VARIANCE)[::-1]
    if not len(kept):
        return np.eye(len(spread), 1)
    return inverse[:, None] * directions[:, kept] / np.sqrt(variances[kept])


def column_scales(points: Floats) -> Floats:
    """Return each column's standard deviation, or 1 for a constant column."""
    deviations = points.std(axis=0)
    return np.where((np.ptp(points, axis=0) > 0) & (deviations > 0), deviations, 1)


def z_scores(points: Floats) -> Floats:
    """Return the points with each column at mean 0 and, unless constant, standard deviation 1."""
    return (points - points.mean(axis=0)) / column_scales(points)


def least_kurtosis_projection(decorrelated: Floats) -> Floats:
    """Return the rows projected onto about the direction of least kurtosis, in shape (n, 1).

    That direction runs across parallel stripes (Peña and Prieto 2001). K-means needs the hint,
    since decorrelated stripes fill a round cloud that it would as soon cut lengthwise.
    """
    centered = decorrelated - decorrelated.mean(axis=0)
    fourth_moments = (centered.T * (centered**2).sum(axis=1)) @ centered
    return centered @ np.linalg.eigh(fourth_moments)[1][:, :1]


@one_blas_thread()
def decorrelating_matrix(points: Floats, progress: Progress = SILENT) -> Floats:
    """Return a matrix (d, d') such that `points @ matrix` has uncorrelated columns of variance 1.

    A column that others determine adds no column. All rows are used, since a sample can miss the
    few in which a column varies.
    """
    if points.shape[1] > max(len(points), _FEW_COLUMNS):
        return run_cancellable(partial(_whitening_by_rows, points), progress)
    return run_cancellable(partial(whitening, covariance(points, progress)), progress)


def _whitening_by_rows(points: Floats) -> Floats:
    """Return a whitening matrix from the rows' Gram matrix, for more columns than rows."""
    scores = z_scores(points) / np.sqrt(len(points))
    variances, directions = np.linalg.eigh(scores @ scores.T)
    kept = np.flatnonzero(variances > _LEAST_VARIANCE)[::-1]
    if not len(kept):
        return np.eye(points.shape[1], 1)
    return scores.T @ directions[:, kept] / variances[kept] / column_scales(points)[:, None]
