"""Places a row with gaps by its partial distance (Dixon 1979), in the same way for every method."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.blocks import map_blocks
from kmeans_core.numerics.distances import cluster_centers

_SAMPLE_ROWS = 20_000  # rows, which give a variance to about 1%
# A column that is constant inside every cluster may count this many times its z-score's square.
_MOST_GAIN = 20


@dataclass(frozen=True, eq=False)
class Anchors:
    """A row joins the anchor with the least sum of `weight * difference²` over its known cells."""

    points: Floats  # (parts, width): each part's mean before any metric
    weights: Floats  # (width,)

    @classmethod
    def of_clusters(cls, points: Floats, labels: Ints, progress: Progress) -> Self:
        """For a fit that did not measure plain distances: a column counts by how tight it is."""
        means, rows = (
            cluster_centers(points, labels, progress),
            sample_rows(len(points), _SAMPLE_ROWS),
        )
        sample = points[rows]
        inside = np.square(sample - means[labels[rows]]).mean(axis=0)
        inside = np.maximum(inside, sample.var(axis=0) / _MOST_GAIN)
        return cls(means, np.divide(1, inside, out=np.zeros(len(inside)), where=inside > 0))

    def costs(self, points: Floats, gaps: Mask, among: range) -> Floats:
        """Shape (len(among), rows)."""
        counts = np.where(gaps, 0, self.weights)
        return np.array([(np.square(points - self.points[p]) * counts).sum(axis=1) for p in among])

    def nearest(
        self, points: Floats, gaps: Mask, among: range, prices: Floats | None, progress: Progress
    ) -> Ints:
        """For each row, one of the parts `among`. Of exact ties the lowest number wins."""

        def choose(rows: slice) -> Ints:
            costs = self.costs(points[rows], gaps[rows], among)
            if prices is not None:
                costs += prices[:, None]
            return np.argmin(costs, axis=0) + among.start

        found = map_blocks(choose, len(points), 4 * points.shape[1], progress)
        return np.concatenate([np.empty(0, np.int32), *found])
