"""Assigns a row with missing values to a cluster by its partial distance (Dixon 1979)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.blocks import map_blocks
from kmeans_core.numerics.distances import cluster_centers

_SAMPLE_ROWS = 20_000  # the rows sampled, which give a variance to about 1%
# The largest weight of a column, as a multiple of 1 / variance. It limits columns that are constant
# within the clusters.
_MOST_GAIN = 20


@dataclass(frozen=True, eq=False)
class Anchors:
    """Holds the clusters' means before merges, for assigning rows that have missing values.

    A row joins the cluster with the least sum of `weight * difference²` over its known cells.
    """

    points: Floats  # each fitted cluster's mean before any metric; shape (parts, width)
    weights: Floats  # each prepared column's weight in the distance of a row with gaps

    @classmethod
    def of_clusters(cls, points: Floats, labels: Ints, progress: Progress) -> Self:
        """Return the clusters' means, with columns weighted by 1 / variance within the clusters.

        This stands in for a learned distance, which cannot measure a row with gaps.
        """
        means, rows = (
            cluster_centers(points, labels, progress),
            sample_rows(len(points), _SAMPLE_ROWS),
        )
        sample = points[rows]
        inside = np.square(sample - means[labels[rows]]).mean(axis=0)
        inside = np.maximum(inside, sample.var(axis=0) / _MOST_GAIN)
        return cls(means, np.divide(1, inside, out=np.zeros(len(inside)), where=inside > 0))

    def costs(self, points: Floats, gaps: Mask, among: range) -> Floats:
        """Return each row's distance over its known columns to each cluster mean in `among`."""
        counts = np.where(gaps, 0, self.weights)
        return np.array([(np.square(points - self.points[p]) * counts).sum(axis=1) for p in among])

    def nearest(
        self, points: Floats, gaps: Mask, among: range, prices: Floats | None, progress: Progress
    ) -> Ints:
        """Return each incomplete row's nearest cluster in `among`. Ties go to the lowest."""

        def choose(rows: slice) -> Ints:
            costs = self.costs(points[rows], gaps[rows], among)
            if prices is not None:
                costs += prices[:, None]
            return np.argmin(costs, axis=0) + among.start

        found = map_blocks(choose, len(points), 4 * points.shape[1], progress)
        return np.concatenate([np.empty(0, np.int32), *found])
