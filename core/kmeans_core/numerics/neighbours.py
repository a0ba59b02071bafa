"""Finds each row's nearest neighbours in a small sample."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.numerics.blocks import map_blocks
from kmeans_core.numerics.distances import distances_to

NEIGHBOURS = 10


def nearest_neighbours(points: Floats, progress: Progress = SILENT, most: int = NEIGHBOURS) -> Ints:
    """Return the indices of each row's nearest other rows, in shape (n, at most `most`)."""
    n = len(points)
    count = max(1, min(most, n // 4))
    measure = distances_to(points)

    def nearest(rows: slice) -> Ints:
        gaps = measure(points[rows])
        np.fill_diagonal(gaps[:, rows], np.inf)
        return np.argpartition(gaps, count - 1, axis=1)[:, :count].copy()

    return np.vstack(map_blocks(nearest, n, n, progress, 32))


def crossing_share(neighbours: Ints, labels: Ints) -> float:
    """Return the share of nearest neighbours that lie in another cluster, averaged by cluster."""
    leaving = np.bincount(labels, (labels[neighbours] != labels[:, None]).mean(axis=1))
    sizes = np.bincount(labels)
    return float(np.mean(leaving[sizes > 0] / sizes[sizes > 0]))
