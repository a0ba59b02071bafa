"""The top of the tree that a hierarchical method builds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """Holds the last merges of a hierarchical clustering, with nodes numbered as in SciPy."""

    # The two nodes of each join, from the lowest join to the root; shape (leaves - 1, 2).
    joins: Ints
    heights: Floats  # the height of each join, in rising order
    leaf_of_point: Ints

    @property
    def n_leaves(self) -> int:
        return len(self.joins) + 1

    def leaves_under(self) -> list[list[int]]:
        """Return for each node the leaves below it, from left to right."""
        under = [[leaf] for leaf in range(self.n_leaves)]
        for left, right in self.joins.tolist():
            under.append(under[left] + under[right])
        return under

    def pruned(self, may_stand: Callable[[list[int]], bool]) -> "Dendrogram":
        """Return the dendrogram with each split undone unless `may_stand` accepts both halves.

        `may_stand` gets the leaves under a half.
        """
        under, joins, leaves = self.leaves_under(), list[int](), list[int]()
        waiting = [len(under) - 1]
        for node in waiting:
            halves = self.joins[node - self.n_leaves].tolist() if node >= self.n_leaves else []
            is_kept = halves and all(may_stand(under[half]) for half in halves)
            (joins if is_kept else leaves).append(node)
            waiting += halves if is_kept else []
        number_of_node = np.zeros(len(under), np.intp)
        for number, node in enumerate(leaves):
            number_of_node[[node, *under[node]]] = number
        kept = np.sort(np.array(joins, np.intp))
        number_of_node[kept] = len(leaves) + np.arange(len(kept))
        kept -= self.n_leaves
        return Dendrogram(
            number_of_node[self.joins[kept]], self.heights[kept], number_of_node[self.leaf_of_point]
        )
