import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

from kmeans_core.methods.spectral.fit import fit_spectral

pytestmark = pytest.mark.filterwarnings("error")


def test_rings_from_a_sample_and_new_rows():
    points, truth = make_circles(30_000, noise=0.05, factor=0.4, random_state=0)
    fit = fit_spectral(points[:20_000], 2, 0)
    assert [notice.name for notice in fit.notices] == ["sampled"]
    assert adjusted_rand_score(truth, fit.labeller.assign(points).labels) > 0.99


def test_repeated_rows_are_not_islands():
    points, truth = make_circles(150, noise=0.02, factor=0.3, random_state=0)
    fit = fit_spectral(points.repeat(12, axis=0), 2, 0)
    assert adjusted_rand_score(truth.repeat(12), fit.assignment.labels) == 1


def test_of_more_islands_than_clusters_the_nearest_join():
    points, island = make_blobs(400, centers=[[0, 0], [15, 0], [200, 0], [215, 0]], random_state=0)
    labels = fit_spectral(points, 2, 0).assignment.labels
    assert np.array_equal(labels == labels[0], island // 2 == island[0] // 2)
