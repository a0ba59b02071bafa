"""Ward's hierarchical clustering (Ward 1963) of points with weights, which SciPy does not take."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.blocks import blocks
from kmeans_core.numerics.distances import distances_to


@dataclass(frozen=True, eq=False)
class WardLinkage:
    """The merges that join n leaves into one cluster, from the cheapest to the dearest.

    As in SciPy, the leaves are nodes 0 to n - 1, and merge i makes node n + i.
    """

    children: Ints  # shape (n - 1, 2): the two nodes that each merge joins
    costs: Floats  # how much each merge adds to the sum of squared distances from the centres

    @property
    def n_leaves(self) -> int:
        return len(self.costs) + 1

    def ancestors(self, k: int) -> Ints:
        """Return the tree node above each leaf when the dendrogram is cut into k clusters."""
        n, children = self.n_leaves, self.children.tolist()
        tops = list(range(2 * n - 1))
        for merge in reversed(range(n - k)):
            left, right = children[merge]
            tops[left] = tops[right] = tops[n + merge]
        return np.array(tops[:n])

    def labels(self, k: int) -> Ints:
        """Return each leaf's cluster, from 0 to k - 1."""
        return np.unique(self.ancestors(k), return_inverse=True)[1]


def ward_linkage(points: Floats, weights: Floats, progress: Progress) -> WardLinkage:
    """Build the tree by the nearest-neighbour chain (Murtagh 1983), in n² time and memory.

    The chain steps from a cluster to its nearest, until two are each other's nearest, and merges
    those. The merged cluster takes the place of one of the two in the matrix of costs.
    """
    n, sizes = len(points), weights.astype(float)
    costs = _pair_costs(points, sizes, progress)
    merged_away = np.zeros(n)  # infinity marks a cluster that was merged into another
    merges: list[tuple[float, int, int]] = []
    chain = [0]
    while len(merges) < n - 1:
        last = chain[-1]
        nearest = int((costs[last] + merged_away).argmin())
        if len(chain) == 1 or costs[last, nearest] < costs[last, chain[-2]]:
            chain.append(nearest)
            continue
        progress.check()
        gone, stays = chain.pop(), chain.pop()
        cost = costs[stays, gone]
        merges.append((cost, stays, gone))
        # The costs of merging with the new cluster follow from the old (Lance and Williams 1967).
        sums = (sizes + sizes[stays]) * costs[stays] + (sizes + sizes[gone]) * costs[gone]
        sizes[stays] += sizes[gone]
        costs[stays] = costs[:, stays] = (sums - sizes * cost) / (sizes + sizes[stays])
        merged_away[gone] = np.inf
        chain = chain or [stays]
    return _numbered(sorted(merges, key=lambda merge: merge[0]))


def _pair_costs(points: Floats, sizes: Floats, progress: Progress) -> Floats:
    """Return the cost of merging each pair of points, with infinity on the diagonal."""
    n, measure = len(points), distances_to(points)
    costs = np.empty((n, n))
    for rows in blocks(n, n, progress):
        costs[rows] = measure(points[rows]) ** 2 / (1 / sizes[rows, None] + 1 / sizes)
        # Make the cost matrix exactly symmetric, or rounding could send the chain of nearest
        # neighbours in a circle.
        costs[rows, : rows.start] = costs[: rows.start, rows].T
        costs[rows, rows] = np.minimum(costs[rows, rows], costs[rows, rows].T)
    np.fill_diagonal(costs, np.inf)
    return costs


def _numbered(merges: list[tuple[float, int, int]]) -> WardLinkage:
    """Build the dendrogram from a list of merges, each a cost and one leaf from either side."""
    n, children = len(merges) + 1, []
    parents = list(range(2 * n - 1))

    def root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for new_node, (_, one, other) in enumerate(merges, start=n):
        left, right = sorted((root(one), root(other)))
        parents[left] = parents[right] = new_node
        children.append((left, right))
    costs = np.array([cost for cost, _, _ in merges]).clip(min=0)
    return WardLinkage(np.array(children, np.intp).reshape(-1, 2), costs)
