import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics.cluster import contingency_matrix
from threadpoolctl import threadpool_limits

from kmeans_core.insight.stability import kmeans_stability_by_k, stability
from kmeans_core.methods.kmeans.fit import kmeans
from kmeans_core.methods.spectral.fit import fit_spectral


def test_a_real_group_returns_and_the_halves_of_a_round_one_do_not():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(size=(600, 6)), rng.normal(30, 0.3, size=(100, 6))])
    labels = kmeans(points, 3).labels
    found = stability(points, labels, 0)
    assert found.per_cluster[labels[-1]] == 1
    assert found.per_cluster[labels[0]] < 0.8
    assert min(found.per_cluster) < found.overall < 1


def test_a_small_far_group_of_a_large_table_is_stable():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], [100_000, 40])
    points = rng.normal(size=(len(labels), 2)) + 300 * labels[:, None]
    assert stability(points, labels, 0).per_cluster == (1, 1)


def test_another_method_is_judged_by_its_own_refits():
    points, rings = make_circles(500, noise=0.03, factor=0.4, random_state=0)
    own = stability(points, rings, 0, refit=lambda *given: fit_spectral(*given).labeller)
    assert own.overall > 0.95
    assert stability(points, rings, 0).overall < 0.5


def test_stability_peaks_at_the_true_k():
    corners = [[0, 0], [0, 9], [9, 0], [9, 9]]
    found = kmeans_stability_by_k(make_blobs(800, centers=corners, random_state=0)[0], 7, 0)
    assert list(found) == [2, 3, 4, 5, 6, 7]
    assert max(found, key=found.get) == 4


@threadpool_limits.wrap(1)
def test_a_large_table_matches_a_full_bootstrap_with_scikit_learn():
    """Draws of 3,000 rows would give about 0.1 less."""
    rng = np.random.default_rng(0)
    points, _ = make_blobs(15_000, centers=1.6 * np.eye(5, 8), random_state=0)
    labels, overlaps = kmeans(points, 5).labels, []
    for draw in range(6):
        drawn = points[rng.integers(len(points), size=len(points))]
        again = KMeans(5, n_init=2, tol=1e-6, random_state=draw).fit(drawn).predict(points)
        both = contingency_matrix(labels, again)
        either = both.sum(axis=0) + both.sum(axis=1, keepdims=True) - both
        overlaps.append((both / either).max(axis=1)[labels].mean())
    assert stability(points, labels, 0).overall == pytest.approx(np.mean(overlaps), abs=0.03)
    assert kmeans_stability_by_k(points, 5, 0)[5] == pytest.approx(np.mean(overlaps), abs=0.03)


def test_a_large_table_of_few_different_rows_is_stable():
    labels = np.arange(9_000) % 3
    assert stability(np.eye(3)[labels], labels, 0).overall == 1
    assert kmeans_stability_by_k(np.eye(3)[labels], 10, 0)[3] == 1
