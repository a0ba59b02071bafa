import numpy as np
from sklearn.datasets import make_blobs, make_circles

from kmeans_core.insight.stability import stability, stability_by_k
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
    found = stability_by_k(make_blobs(800, centers=corners, random_state=0)[0], 7, 0)
    assert list(found) == [2, 3, 4, 5, 6, 7]
    assert max(found, key=found.get) == 4
