"""Tells real clusters, which have few rows between them, from the slices of one cloud."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.distances import distances

# The rows about midway between two centres, as a share of those at the thinner centre.
# The density between two equal normal groups dips so far at 3.1 and 3.6 deviations apart.
VALLEY, DEEP_VALLEY = 0.6, 0.4
_PLACES = np.array([0, 1, 0.4, 0.5, 0.6])[:, None]  # on the way from one centre to the other


def has_valleys(
    points: Floats, weights: Floats, labels: Ints, centers: Floats, depth: float
) -> bool:
    """Whether the rows thin out to the share `depth` between every two neighbouring centres."""
    nearest_two = np.sort(distances(points, centers).argsort(axis=1)[:, :2], axis=1)
    for pair in np.unique(nearest_two, axis=0):
        start, end = centers[pair[[0, -1]]]
        rows = np.isin(labels, pair)
        along = (points[rows] - start) @ (end - start) / (((end - start) ** 2).sum() or 1)
        near = np.abs(along - _PLACES) < 0.15
        counts = near @ weights[rows] + weights.mean()  # plus one row, so that 0 of 1 is no valley
        if counts[2:].min() > depth * counts[:2].min():
            return False
    return True
