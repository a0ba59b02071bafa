import numpy as np
import pytest
from sklearn.metrics import silhouette_samples

from kmeans_core.numerics.silhouette import silhouette


def test_a_small_table_matches_scikit_learn_far_from_the_origin_too():
    rng = np.random.default_rng(0)
    labels = np.append(rng.integers(3, size=300), 3)  # the last row is alone
    points = rng.normal(size=(301, 4)) + 2 * labels[:, None]
    expected = silhouette_samples(points, labels)
    found = silhouette(points + 1e9, labels, 0)
    assert found.sample_size == 301
    assert found.overall == pytest.approx(expected.mean(), abs=1e-5)
    assert found.per_cluster == pytest.approx(
        [expected[labels == i].mean() for i in range(4)], abs=1e-5
    )


def test_the_sample_keeps_a_small_cluster_and_weighs_it_by_its_size():
    rng = np.random.default_rng(1)
    labels = np.repeat([0, 1, 2], [100_000, 100_000, 6])
    points = rng.normal(size=(len(labels), 2)) + np.array([0, 1, 500])[labels, None]
    found = silhouette(points, labels, 0)
    assert found.sample_size <= 4_000
    assert found.per_cluster[2] > 0.99
    plain = silhouette_samples(points[:200_000:60], labels[:200_000:60]).mean()
    assert found.overall == pytest.approx(plain, abs=0.02)
    assert found == silhouette(points, labels, 0)


def test_one_cluster_scores_zero():
    assert silhouette(np.arange(5.0)[:, None], np.zeros(5, int), 0).per_cluster == (0,)
