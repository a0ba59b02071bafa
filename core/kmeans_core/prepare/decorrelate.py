"""The decorrelated (Mahalanobis) distance."""

from functools import partial

from kmeans_core.arrays import Floats
from kmeans_core.methods.spread import covariance, whitening
from kmeans_core.parallel import one_blas_thread
from kmeans_core.progress import SILENT, Progress, awaited


@one_blas_thread()
def decorrelating_matrix(points: Floats, progress: Progress = SILENT) -> Floats:
    """Shape (d, d'): `points @ matrix` has uncorrelated columns of variance 1.

    A column that others determine adds no column. All rows count, since a sample can miss the few
    in which a column varies.
    """
    return awaited(partial(whitening, covariance(points, progress)), progress)
