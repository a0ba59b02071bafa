"""Measures how far the density of rows dips between neighbouring clusters.

Real groups have such a valley between them, and slices of a single cloud do not.
"""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.blocks import one_hot
from kmeans_core.numerics.distances import distances

# Two clusters have a valley between them if the density midway is below this share of that at the
# sparser centre. Two equal normal groups dip this far at 3.1 and 3.6 standard deviations apart.
VALLEY, DEEP_VALLEY = 0.6, 0.4
# Where rows are counted on the line from one centre (0) to the other (1). The positions are
# symmetric, so reversing them gives the view from the other centre.
_PLACES = np.array([0, 0.4, 0.5, 0.6, 1])[:, None, None]


def border_shares(points: Floats, weights: Floats, labels: Ints, centers: Floats) -> Floats:
    """Return for each cluster the density at its busiest border, relative to that at the centres.

    Near 0 means a deep valley towards every neighbour, and 1 or more means no valley.
    """
    k, rows = len(centers), np.arange(len(points))
    squares, apart = distances(points, centers) ** 2, distances(centers, centers)[labels] ** 2
    own = squares[rows, labels][:, None]
    along = (own - squares + apart) / np.where(apart > 0, 2 * apart, 1)
    counts = (one_hot(labels, k) * weights) @ (np.abs(along - _PLACES) < 0.15)
    # Add the other cluster's rows, and one more everywhere so that tiny counts show no valley.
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
    """Return whether the density between all neighbouring clusters dips deeply enough."""
    return bool(border_shares(points, weights, labels, centers).max() <= depth)
