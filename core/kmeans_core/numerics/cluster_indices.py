"""Two classic scores of a clustering, which follow from the rows' distances to their centres."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.numerics.blocks import block_of, map_blocks, residuals, squared_lengths
from kmeans_core.numerics.distances import cluster_centers


def cluster_indices(
    points: Floats, labels: Ints, progress: Progress = SILENT
) -> tuple[float, float]:
    """Return the Calinski-Harabasz (1974) and Davies-Bouldin (1979) indices, NaN if undefined."""
    centers, sizes = cluster_centers(points, labels, progress), np.bincount(labels)

    def measure(rows: slice) -> Floats:
        return squared_lengths(residuals(block_of(points, rows), centers, labels[rows]))

    squares = np.concatenate(map_blocks(measure, len(points), points.shape[1], progress))
    filled = sizes > 0
    radii = np.bincount(labels, np.sqrt(squares))[filled] / sizes[filled]
    centers, sizes, n = centers[filled], sizes[filled], len(points)
    if not 1 < (k := len(sizes)) < n:
        return np.nan, np.nan
    between = sizes @ np.square(centers - sizes @ centers / n).sum(axis=1)
    inside = squares.sum()
    apart = np.array([np.linalg.norm(centers - center, axis=1) for center in centers])
    ratios = (radii[:, None] + radii) / np.where(apart > 0, apart, np.inf)
    variance_ratio = between * (n - k) / (inside * (k - 1)) if inside else np.nan
    return float(variance_ratio), float(ratios.max(axis=1).mean())
