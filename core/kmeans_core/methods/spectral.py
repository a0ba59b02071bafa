"""Spectral clustering: groups of any shape that hang together from neighbour to neighbour."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.arrays import Floats, Ints, sample_rows
from kmeans_core.methods.kmeans import NearestCenter
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.methods.spread import blocks, distinct_rows
from kmeans_core.progress import SILENT, Progress


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each row joins the cluster of the nearest row that was fitted."""

    centers: Floats  # (k, d)
    landmarks: Floats  # (m, d)
    landmark_labels: Ints  # (m,)

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        labels = self.landmark_labels[NearestCenter(self.landmarks).assign(points, progress).labels]
        squares = np.empty(len(points))
        for rows in blocks(*points.shape, progress):
            away = points[rows] - self.centers[labels[rows]]
            squares[rows] = np.einsum("ij,ij->i", away, away)
        return Assignment(labels, squares)

    def reordered(self, order: Ints) -> Self:
        labels = np.argsort(order).astype(np.int32)[self.landmark_labels]
        return replace(self, centers=self.centers[order], landmark_labels=labels)


def fit_spectral(points: Floats, k: int, seed: int, progress: Progress = SILENT) -> Fit:
    from sklearn.cluster import SpectralClustering

    landmarks = distinct_rows(points[sample_rows(len(points), 2_000, seed)])
    model = SpectralClustering(k, affinity="nearest_neighbors", random_state=seed)
    labels = model.fit_predict(landmarks)
    centers = np.array([landmarks[labels == cluster].mean(axis=0) for cluster in range(k)])
    labeller = Neighbours(centers, landmarks, labels)
    return Fit(labeller, labeller.assign(points, progress))
