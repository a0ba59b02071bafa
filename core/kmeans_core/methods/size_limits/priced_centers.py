"""Labels rows under a size limit, by their squared distance plus each cluster's price."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.records import Record, array_from, to_record
from kmeans_core.methods.kmeans.nearest import exact_squares, squared_distances
from kmeans_core.methods.labeller import Assignment
from kmeans_core.numerics.blocks import map_blocks


@dataclass(frozen=True, eq=False)
class PricedCenters:
    """Gives a row the cluster with the least sum of squared distance and price.

    A cluster that would be too small has a price below 0. Ties are broken as in `NearestCenter`.
    """

    centers: Floats  # the clusters' centres; shape (k, d)
    prices: Floats  # each cluster's offset to the distances, which steers its size

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        labels = self.labels(points, progress)
        return Assignment(labels, squared_distances(points, self.centers, labels, progress))

    def labels(self, points: Floats, progress: Progress = SILENT) -> Ints:
        order = np.lexsort(self.centers.T[::-1])
        centers, prices = self.centers[order], self.prices[order, None]
        labels = np.empty(len(points), np.int32)

        def label(rows: slice) -> None:
            labels[rows] = order[(exact_squares(centers, points[rows].T) + prices).argmin(axis=0)]

        map_blocks(label, len(points), max(centers.shape), progress)
        return labels

    def reordered(self, order: Ints) -> Self:
        return type(self)(self.centers[order], self.prices[order])

    def record(self) -> Record:
        return to_record({"prices": self.prices})

    @classmethod
    def from_record(cls, centers: Floats, record: Record) -> Self:
        return cls(centers, array_from(record.get("prices"), "prices", len(centers)))
