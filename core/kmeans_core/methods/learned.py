"""A distance learned from the clusters: k-means in turn with the spread inside its clusters."""

import numpy as np

from kmeans_core.arrays import Floats, Ints, sample_rows
from kmeans_core.methods.kmeans import quick_fit
from kmeans_core.progress import SILENT, Progress


def learn_metric(
    points: Floats, k: int, seed: int, start_matrix: Floats, progress: Progress = SILENT
) -> Floats:
    """Shape (d, d'): `points @ matrix` has round clusters. `start_matrix` decorrelates."""
    sample = points[sample_rows(len(points), 4_000, seed)]
    white = sample @ start_matrix
    found = []
    for start in (sample, white):
        for _ in range(10):
            labels = quick_fit(start, k, seed, progress=progress).labels
            inside = white - _means(white, labels)[labels]
            variances, directions = np.linalg.eigh(inside.T @ inside / len(white))
            matrix = directions / np.sqrt(variances + 1e-3)
            start = white @ matrix
        found.append((np.log(variances + 1e-3).sum(), matrix))
    return start_matrix @ min(found, key=lambda pair: pair[0])[1]


def reliance(points: Floats, matrix: Floats, labels: Ints) -> Floats:
    """Each column's share in the distances between the clusters' centres."""
    shifts = _means(points, labels) - points.mean(axis=0)
    left, _, right = np.linalg.svd(points.std(axis=0)[:, None] * matrix, full_matrices=False)
    parts = np.bincount(labels) @ (shifts @ matrix @ right.T @ left.T) ** 2
    return parts / parts.sum() if parts.sum() > 0 else np.full(len(parts), 1 / len(parts))


def _means(points: Floats, labels: Ints) -> Floats:
    sums = np.column_stack([np.bincount(labels, column) for column in points.T])
    return sums / np.maximum(np.bincount(labels), 1)[:, None]
