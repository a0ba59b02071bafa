"""Covariance, and the whitening that gives the decorrelated distance (Mahalanobis 1936)."""

from functools import partial

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import SILENT, Progress, run_cancellable
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.numerics.blocks import blocks, column_ranges, map_blocks

# A direction with under a thousandth of a column's spread holds only the rounding of a column that
# repeats others. Stretched to full size, it would add a column of noise.
_LEAST_VARIANCE = 1e-6
_FEW_COLUMNS = 1_000  # whose covariance takes 8 MB


def covariance(points: Floats, progress: Progress = SILENT) -> Floats:
    n, d = points.shape
    sums = map_blocks(lambda rows: points[rows].sum(axis=0), n, d, progress)
    # Clipped, or the rounding of its mean would give a constant column a variance.
    mean = (np.sum(sums, axis=0) / n).clip(*column_ranges(points, progress))
    total = np.zeros((d, d))
    for rows in blocks(n, d, progress):
        centered = points[rows] - mean
        total += centered.T @ centered
    return total / n


def whitening(spread: Floats, ridge: float = 0.0) -> Floats:
    """Return a matrix (d, d') that gives rows of covariance `spread` the identity as covariance.

    The directions that most columns share come first, and those without variance are dropped.
    `ridge` first adds that share of the mean variance to every column, which limits the stretch.
    """
    if ridge:
        spread = spread + (ridge * spread.diagonal().mean() or 1) * np.eye(len(spread))
    deviations = np.sqrt(np.diag(spread))
    # Correlations, because a column in millions would bury the others' eigenvalues in rounding.
    inverse = np.divide(1, deviations, out=np.zeros(len(spread)), where=deviations > 0)
    variances, directions = np.linalg.eigh(spread * inverse * inverse[:, None])
    kept = np.flatnonzero(variances > _LEAST_VARIANCE)[::-1]
    if not len(kept):
        return np.eye(len(spread), 1)
    return inverse[:, None] * directions[:, kept] / np.sqrt(variances[kept])


def column_scales(points: Floats) -> Floats:
    """Standard deviations, with 1 for a constant column, whose own would be rounding."""
    deviations = points.std(axis=0)
    return np.where((np.ptp(points, axis=0) > 0) & (deviations > 0), deviations, 1)


def z_scores(points: Floats) -> Floats:
    return (points - points.mean(axis=0)) / column_scales(points)


def least_kurtosis_projection(decorrelated: Floats) -> Floats:
    """The rows along the direction of least kurtosis, which runs across parallel stripes.

    This is projection pursuit by kurtosis (Peña and Prieto 2001).
    Decorrelated stripes fill a round cloud, and k-means would as soon cut along them.
    """
    centered = decorrelated - decorrelated.mean(axis=0)
    fourth_moments = (centered.T * (centered**2).sum(axis=1)) @ centered
    return centered @ np.linalg.eigh(fourth_moments)[1][:, :1]


@one_blas_thread()
def decorrelating_matrix(points: Floats, progress: Progress = SILENT) -> Floats:
    """Shape (d, d'): `points @ matrix` has uncorrelated columns of variance 1.

    A column that others determine adds no column. All rows count, since a sample can miss the few
    in which a column varies.
    """
    if points.shape[1] > max(len(points), _FEW_COLUMNS):
        return run_cancellable(partial(_whitening_by_rows, points), progress)
    return run_cancellable(partial(whitening, covariance(points, progress)), progress)


def _whitening_by_rows(points: Floats) -> Floats:
    """The same from the rows' own products, whose memory is linear in the columns."""
    scores = z_scores(points) / np.sqrt(len(points))
    variances, directions = np.linalg.eigh(scores @ scores.T)
    kept = np.flatnonzero(variances > _LEAST_VARIANCE)[::-1]
    if not len(kept):
        return np.eye(points.shape[1], 1)
    return scores.T @ directions[:, kept] / variances[kept] / column_scales(points)[:, None]
