"""Links each row to its nearest neighbours, with a weight that falls with their distance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.neighbours import nearest_neighbours

# The width of the Gaussian kernel that weights links, as a share of the distance to a row's middle
# neighbour. It was tuned on the tuning shapes of tests/benchmarks/held_out, and the FCPS and SIPU
# sets.
_KERNEL_WIDTH = 0.7


@dataclass(frozen=True, eq=False)
class NeighbourGraph:
    """A Gaussian kernel with local scaling (Zelnik-Manor and Perona 2004).

    A link is measured by the spacing of the rows at its denser end. So a sparse group hangs
    together as well as a dense one, but stray rows between two groups do not join them.
    """

    neighbours: Ints  # each row's neighbours, the nearest first; shape (n, m)
    weights: Floats  # the strength of each link to a neighbour, above 0 and at most 1

    @classmethod
    def of(cls, points: Floats, count: int, progress: Progress) -> Self:
        """Link each point to `count` neighbours. The points must all be different."""
        found = nearest_neighbours(points, progress, count)
        lengths = np.column_stack([np.linalg.norm(points - points[n], axis=1) for n in found.T])
        order = lengths.argsort(axis=1, kind="stable")
        found, lengths = (np.take_along_axis(each, order, axis=1) for each in (found, lengths))
        half = max(1, found.shape[1] // 2)
        # Average each row's spacing over its nearer neighbours, since chance makes a single row's
        # uneven.
        spacing = np.exp(np.log(lengths[:, half - 1] + 1e-100)[found[:, :half]].mean(axis=1))
        widths = _KERNEL_WIDTH * np.minimum(spacing[:, None], spacing[found])
        return cls(found, np.exp(-np.square(lengths / widths)) + 1e-9)

    def weight_between(self, labels: Ints, k: int) -> Floats:
        """Return the weight of the links between each two of k clusters, in shape (k, k)."""
        pairs = labels[:, None] * k + labels[self.neighbours]
        sums = np.bincount(pairs.ravel(), self.weights.ravel(), k * k)
        one_way = sums.astype(float).reshape(k, k)
        between: Floats = one_way + one_way.T
        np.fill_diagonal(between, 0)
        return between
