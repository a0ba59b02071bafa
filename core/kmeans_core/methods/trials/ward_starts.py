"""A start for every k at once, from one tree of Ward's merges (Ward 1963)."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.blocks import one_hot
from kmeans_core.numerics.distances import distances

_ROUNDS = 5  # in which the leaves' centres are drawn


@dataclass(frozen=True, eq=False)
class WardTree:
    """Its leaves are small clusters of rows, because merging single rows would take too long."""

    leaf_of_row: Ints
    cuts: Ints  # shape (leaves, leaves): line k - 1 names each leaf's cluster when there are k
    rises: Floats  # place k - 1 is the cost of going from k + 1 clusters to k

    @property
    def most_k(self) -> int:
        return len(self.cuts)

    def labels(self, k: int) -> Ints:
        return without_empty_clusters(self.cuts[min(k, self.most_k) - 1])[self.leaf_of_row]

    def jump(self, k: int) -> float:
        """How many times dearer the merge that leaves k clusters behind is than the one before."""
        if k >= self.most_k:
            return np.inf if k == self.most_k else 0.0
        return float(self.rises[k - 2] / (self.rises[k - 1] or np.inf))


def ward_tree(
    points: Floats, weights: Floats, leaves: int, seed: int, progress: Progress
) -> WardTree:
    centers = _spread_rows(points, weights, leaves, seed)
    for _ in range(2):
        progress.check()
        leaf_of_row = without_empty_clusters(nearest_center(points, centers))
        shares = one_hot(leaf_of_row, leaf_of_row.max() + 1) * weights
        sizes = shares.sum(axis=1)
        centers = shares @ points / sizes[:, None]
    return WardTree(leaf_of_row, *_merges(centers, sizes))


def nearest_center(points: Floats, centers: Floats) -> Ints:
    return _squares(points, centers).argmin(axis=1)


def without_empty_clusters(labels: Ints) -> Ints:
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _squares(points: Floats, centers: Floats) -> Floats:
    """Squared distances, less each row's squared length, which ranks no centre."""
    squares = points @ (-2 * centers.T)
    squares += (centers**2).sum(axis=1)
    return squares


def _spread_rows(points: Floats, weights: Floats, count: int, seed: int) -> Floats:
    """Rows far from each other, by k-means++ with many rows a round (Bahmani et al. 2012)."""
    if len(points) <= count:
        return points
    rng, lengths = np.random.default_rng(seed), (points**2).sum(axis=1)
    nearest, drawn = lengths + lengths.mean(), []
    for _ in range(_ROUNDS):
        # Exponential keys over the chances draw without replacement.
        keys = weights * nearest / rng.exponential(size=len(points))
        drawn.append(points[np.argsort(-keys)[: count // _ROUNDS]])
        nearest = np.minimum(nearest, _squares(points, drawn[-1]).min(axis=1) + lengths)
    return np.vstack(drawn)


def _merges(centers: Floats, sizes: Floats) -> tuple[Ints, Floats]:
    """The cuts and the rises, by the update of Lance and Williams (1967)."""
    count = len(centers)
    costs = distances(centers, centers) ** 2 / (1 / sizes + 1 / sizes[:, None])
    np.fill_diagonal(costs, np.inf)
    cuts, rises = np.tile(np.arange(count), (count, 1)), np.zeros(count - 1)
    for k in range(count - 1, 0, -1):
        kept, gone = divmod(int(costs.argmin()), count)
        rises[k - 1] = rise = costs[kept, gone]
        merged = (sizes + sizes[kept]) * costs[kept] + (sizes + sizes[gone]) * costs[gone]
        sizes[kept] += sizes[gone]
        costs[kept] = costs[:, kept] = (merged - sizes * rise) / (sizes + sizes[kept])
        costs[gone] = costs[:, gone] = np.inf
        cuts[k - 1] = np.where(cuts[k] == gone, kept, cuts[k])
    return cuts, rises
