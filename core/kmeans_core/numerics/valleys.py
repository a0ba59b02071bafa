"""Tells real clusters, which have few rows between them, from the slices of one cloud."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.blocks import one_hot
from kmeans_core.numerics.distances import distances

# The rows about midway between two centres, as a share of those at the thinner centre.
# The density between two equal normal groups dips so far at 3.1 and 3.6 deviations apart.
VALLEY, DEEP_VALLEY = 0.6, 0.4
# On the way from one centre to the other. Seen from the other, they come in the reverse order.
_PLACES = np.array([0, 0.4, 0.5, 0.6, 1])[:, None, None]


def border_shares(points: Floats, weights: Floats, labels: Ints, centers: Floats) -> Floats:
    """For each cluster that share, towards the neighbour at which the rows thin out least."""
    k, rows = len(centers), np.arange(len(points))
    squares, apart = distances(points, centers) ** 2, distances(centers, centers)[labels] ** 2
    own = squares[rows, labels][:, None]
    along = (own - squares + apart) / np.where(apart > 0, 2 * apart, 1)
    counts = (one_hot(labels, k) * weights) @ (np.abs(along - _PLACES) < 0.15)
    # One row is added, so that 0 of 1 is no valley.
    counts += counts[::-1].transpose(0, 2, 1) + weights.mean()
    shares = counts[1:-1].min(axis=0) / counts[[0, -1]].min(axis=0)
    squares[rows, labels] = np.inf
    neighbours = np.zeros((k, k), bool)
    neighbours[labels, squares.argmin(axis=1)] = True
    fullest: Floats = (shares * (neighbours | neighbours.T)).max(axis=1)
    return fullest


def has_valleys(
    points: Floats, weights: Floats, labels: Ints, centers: Floats, depth: float
) -> bool:
    """Whether the rows thin out to the share `depth` between every two neighbouring centres."""
    return bool(border_shares(points, weights, labels, centers).max() <= depth)
