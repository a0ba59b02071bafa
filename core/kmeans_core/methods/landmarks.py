"""Labels rows by their nearest fitted point, for methods whose clusters need not be round."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.records import BadRecord, Record, array_from, from_record, to_record
from kmeans_core.methods.kmeans.nearest import NearestCenter, squared_distances
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.numerics.distances import cluster_centers


@dataclass(frozen=True)
class _Stored:
    points: list[list[float]]
    labels: list[int]


@dataclass(frozen=True, eq=False)
class NearestLandmark:
    """Labels each row with the cluster of the nearest stored point (landmark)."""

    centers: Floats  # the clusters' centres; shape (k, d)
    landmarks: Floats  # the points whose labels nearby rows take; shape (m, d)
    landmark_labels: Ints  # the cluster of each landmark

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        labels = self.landmark_labels[NearestCenter(self.landmarks).labels(points, progress)]
        return Assignment(labels, squared_distances(points, self.centers, labels, progress))

    def reordered(self, order: Ints) -> Self:
        numbers = np.full(len(self.centers), -1, np.int32)
        numbers[order] = np.arange(len(order))
        labels = numbers[self.landmark_labels]
        kept = labels >= 0
        return replace(
            self,
            centers=self.centers[order],
            landmarks=self.landmarks[kept],
            landmark_labels=labels[kept],
        )

    def record(self) -> Record:
        return to_record({"landmarks": {"points": self.landmarks, "labels": self.landmark_labels}})

    @classmethod
    def from_record(cls, centers: Floats, record: Record) -> Self:
        stored = from_record(record.get("landmarks"), _Stored, "landmarks")
        points = array_from(stored.points, "landmarks", len(stored.labels), centers.shape[1])
        if not set(stored.labels) <= set(range(len(centers))):
            raise BadRecord("landmarks: A label names no cluster")
        return cls(centers, points, np.array(stored.labels, np.int32))


def fit_from_landmarks(
    points: Floats, landmarks: Floats, labels: Ints, nearest: Ints, progress: Progress
) -> Fit:
    """Return the fit in which each point joins the cluster of its nearest landmark.

    `labels` holds the landmarks' clusters, and `nearest` each point's landmark. Every landmark must
    be some point's nearest, so that no cluster is empty.
    """
    labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    own = labels[nearest]
    centers = cluster_centers(points, own, progress)
    assignment = Assignment(own, squared_distances(points, centers, own, progress))
    return Fit(NearestLandmark(centers, landmarks, labels), assignment)
