"""The top of the tree that a hierarchical method builds."""

from dataclasses import dataclass

from kmeans_core.base.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """The last joins of a tree. Nodes are numbered as in SciPy: the leaves, then one a join."""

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
