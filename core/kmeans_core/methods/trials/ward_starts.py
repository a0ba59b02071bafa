"""Gives a start for every k at once, from one tree of Ward's merges (Ward 1963)."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.search.starts import draw_centers
from kmeans_core.numerics.blocks import one_hot
from kmeans_core.numerics.ward_linkage import WardLinkage, ward_linkage


@dataclass(frozen=True, eq=False)
class WardTree:
    """Holds Ward's tree of small clusters of rows, since merging single rows takes too long."""

    leaf_of_row: Ints
    linkage: WardLinkage

    @property
    def rises(self) -> Floats:
        """Return the merges' costs; at index k - 1 is that of going from k + 1 clusters to k."""
        return self.linkage.costs[::-1]

    @property
    def most_k(self) -> int:
        return self.linkage.n_leaves

    def labels(self, k: int) -> Ints:
        return self.linkage.labels(min(k, self.most_k))[self.leaf_of_row]

    def jump(self, k: int) -> float:
        """Return the cost of merging k clusters into k - 1, over that of k + 1 into k."""
        if k >= self.most_k:
            return np.inf if k == self.most_k else 0.0
        return float(self.rises[k - 2] / (self.rises[k - 1] or np.inf))


def ward_tree(
    points: Floats, weights: Floats, leaves: int, seed: int, progress: Progress
) -> WardTree:
    rng = np.random.default_rng(seed)
    centers = (
        points if len(points) <= leaves else draw_centers(points, weights, leaves, rng, progress)
    )
    for _ in range(2):
        progress.check()
        leaf_of_row = without_empty_clusters(nearest_center(points, centers))
        shares = one_hot(leaf_of_row, leaf_of_row.max() + 1) * weights
        sizes = shares.sum(axis=1)
        centers = shares @ points / sizes[:, None]
    return WardTree(leaf_of_row, ward_linkage(centers, sizes, progress))


def nearest_center(points: Floats, centers: Floats) -> Ints:
    return _squares(points, centers).argmin(axis=1)


def without_empty_clusters(labels: Ints) -> Ints:
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _squares(points: Floats, centers: Floats) -> Floats:
    """Return squared distances, less each row's squared length, which all centres share."""
    squares = points @ (-2 * centers.T)
    squares += (centers**2).sum(axis=1)
    return squares
