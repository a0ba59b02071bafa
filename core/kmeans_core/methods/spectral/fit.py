"""Fits spectral clustering (Ng, Jordan and Weiss 2002) to a nearest-neighbour graph.

The graph links a sample of the rows, called landmarks. Every other row joins the cluster of its
nearest landmark.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress, run_cancellable
from kmeans_core.base.threads import one_blas_thread
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.labeller import Fit
from kmeans_core.methods.landmarks import fit_from_landmarks
from kmeans_core.methods.row_limits import check_enough_rows, sample_notice
from kmeans_core.numerics.distances import cluster_centers, distances, distinct_rows
from kmeans_core.numerics.neighbours import nearest_neighbours

GRAPH_ROWS = 2_000
# The strongest link between separate components. A link between neighbours has strength 1 or 2.
_STRONGEST_BRIDGE = 0.05


@one_blas_thread()
def fit_spectral(points: Floats, k: int, seed: int, progress: Progress = SILENT) -> Fit:
    """Return k clusters that cut few of the links between neighbouring rows."""
    progress.report("Linking neighbouring rows")
    landmarks = choose_landmarks(points, seed)
    check_enough_rows(k, len(landmarks))
    if k in (1, len(landmarks)):
        labels: Ints = np.arange(len(landmarks)) % k
    else:
        labels = embedded_clusters(embed(landmarks, k, seed, progress)[0], k, seed, progress)
    progress.report("Labelling the rows")
    nearest = NearestCenter(landmarks).labels(points, progress)
    fit = fit_from_landmarks(points, landmarks, labels, nearest, progress)
    fitted = min(len(points), GRAPH_ROWS)
    notices = sample_notice(
        "spectral clustering", fitted, len(points), "by their nearest neighbour"
    )
    return replace(fit, notices=tuple(notices))


def choose_landmarks(points: Floats, seed: int) -> Floats:
    """Return a sample of distinct rows. Copies of a row would be each other's only neighbours."""
    return distinct_rows(points[sample_rows(len(points), GRAPH_ROWS, seed)])


def embed(landmarks: Floats, count: int, seed: int, progress: Progress) -> tuple[Floats, Floats]:
    """Return the first `count` eigenvectors and eigenvalues of the graph's normalised Laplacian."""
    from sklearn.manifold import spectral_embedding

    graph = _connected_graph(landmarks, progress)
    solve = partial(
        spectral_embedding, graph, n_components=count, random_state=seed, drop_first=False
    )
    vectors = run_cancellable(solve, progress)
    kept = (vectors * (graph @ vectors)).sum(axis=0) / (graph.sum(axis=1) @ vectors**2)
    return vectors, 1 - kept


def _connected_graph(landmarks: Floats, progress: Progress) -> Any:
    """Return the landmarks' nearest-neighbour graph as a sparse matrix, made connected.

    Separate components are joined by weak links, weaker for those further apart, so that the
    nearest components share a cluster when k is smaller than their number.
    """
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
    """Return the k-means labels of the first `k` columns, with each row scaled to length 1."""
    leading = embedding[:, :k]
    directions = leading / np.maximum(np.linalg.norm(leading, axis=1, keepdims=True), 1e-300)
    return quick_fit(directions, k, seed, progress=progress).labels
