"""Measures how much each column contributes to the distances between the clusters."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.numerics.distances import cluster_centers

_ROWS_FOR_DEVIATIONS = 4_000


def column_importance(
    points: Floats, matrix: Floats | None, labels: Ints, progress: Progress = SILENT
) -> Floats:
    """Return each column's share of the sum of squares between clusters, in the chosen distance."""
    sizes, centers = np.bincount(labels), cluster_centers(points, labels, progress)
    shifts = centers - sizes @ centers / len(labels)
    if matrix is not None:
        # A metric mixes the columns. Rotating its output changes no distance, so take the rotation
        # whose axes lie closest to the original columns (orthogonal Procrustes).
        deviations = points[sample_rows(len(points), _ROWS_FOR_DEVIATIONS)].std(axis=0)
        left, _, right = np.linalg.svd(deviations[:, None] * matrix, full_matrices=False)
        shifts = shifts @ matrix @ right.T @ left.T
    parts = sizes @ shifts**2
    if len(sizes) == 1 or parts.sum() == 0:
        return np.full(len(parts), 1 / len(parts))
    return parts / parts.sum()
