"""Spectral clustering: groups of any shape that hang together from neighbour to neighbour."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.methods.kmeans.nearest import NearestCenter, squared_distances
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.methods.row_limits import check_enough_rows, sample_notice
from kmeans_core.numerics.distances import cluster_centers, distances, distinct_rows
from kmeans_core.numerics.neighbours import nearest_neighbours

SAMPLE = 2_000
_STRONGEST_BRIDGE = 0.05  # a link between neighbours is 1 or 2


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each row joins the cluster of the nearest row that was fitted."""

    centers: Floats  # (k, d)
    landmarks: Floats  # (m, d)
    landmark_labels: Ints  # (m,)

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        labels = self.landmark_labels[NearestCenter(self.landmarks).labels(points, progress)]
        return Assignment(labels, squared_distances(points, self.centers, labels, progress))

    def reordered(self, order: Ints) -> Self:
        labels = np.argsort(order).astype(np.int32)[self.landmark_labels]
        return replace(self, centers=self.centers[order], landmark_labels=labels)


@one_blas_thread()
def fit_spectral(points: Floats, k: int, seed: int, progress: Progress = SILENT) -> Fit:
    progress.report("Linking neighbouring rows")
    landmarks = choose_landmarks(points, seed)
    check_enough_rows(k, len(landmarks))
    if k in (1, len(landmarks)):
        labels: Ints = np.arange(len(landmarks)) % k
    else:
        labels = embedded_clusters(embed(landmarks, k, seed, progress)[0], k, seed, progress)
    labels = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    progress.report("Labelling the rows")
    # The landmarks are distinct, so each one labels its own row and no cluster is empty.
    all_labels = labels[NearestCenter(landmarks).labels(points, progress)]
    centers = cluster_centers(points, all_labels, progress)
    assignment = Assignment(all_labels, squared_distances(points, centers, all_labels, progress))
    fitted = min(len(points), SAMPLE)
    notices = sample_notice(
        "spectral clustering", fitted, len(points), "by their nearest neighbour"
    )
    return Fit(Neighbours(centers, landmarks, labels), assignment, tuple(notices))


def choose_landmarks(points: Floats, seed: int) -> Floats:
    """Without repeats, which would be each other's only neighbours."""
    return distinct_rows(points[sample_rows(len(points), SAMPLE, seed)])


def embed(landmarks: Floats, count: int, seed: int, progress: Progress) -> tuple[Floats, Floats]:
    """The `count` smoothest ways to give linked rows a number, and how rough each one is.

    These are the eigenvectors and the rising eigenvalues of the graph's normalised Laplacian.
    """
    from sklearn.manifold import spectral_embedding

    graph = _connected_graph(landmarks, progress)
    # The solver cannot be stopped, so on cancelling it is left to end on a thread of its own.
    solver = ThreadPoolExecutor(1)
    solving = solver.submit(
        spectral_embedding, graph, n_components=count, random_state=seed, drop_first=False
    )
    solver.shutdown(wait=False)
    while not wait([solving], timeout=0.05).done:
        progress.check()
    vectors = solving.result()
    kept = (vectors * (graph @ vectors)).sum(axis=0) / (graph.sum(axis=1) @ vectors**2)
    return vectors, 1 - kept


def _connected_graph(landmarks: Floats, progress: Progress) -> Any:
    """Islands get faint links, the fainter the further, so that the nearest ones merge first."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

    n = len(landmarks)

    def links(starts: Ints, ends: Ints, strengths: Floats) -> Any:
        one_way = csr_array((strengths, (starts.astype(np.int32), ends.astype(np.int32))), (n, n))
        return one_way + one_way.T

    neighbours = nearest_neighbours(landmarks, progress)
    starts = np.arange(n).repeat(neighbours.shape[1])
    graph = links(starts, neighbours.ravel(), np.ones(neighbours.size))
    count, islands = connected_components(graph)
    if count == 1:
        return graph
    middles = cluster_centers(landmarks, islands, progress)
    gaps = distances(middles, middles)
    bridges = minimum_spanning_tree(gaps / (gaps.max() or 1) + 1e-3).tocoo()
    ports = np.unique(islands, return_index=True)[1]
    strengths = _STRONGEST_BRIDGE * bridges.data.min() / bridges.data
    return graph + links(ports[bridges.row], ports[bridges.col], strengths)


def embedded_clusters(embedding: Floats, k: int, seed: int, progress: Progress) -> Ints:
    """k-means on the directions of the first `k` columns of a spectral embedding."""
    leading = embedding[:, :k]
    directions = leading / np.maximum(np.linalg.norm(leading, axis=1, keepdims=True), 1e-300)
    return quick_fit(directions, k, seed, progress=progress).labels
