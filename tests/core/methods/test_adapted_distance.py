import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from kmeans_core import cluster
from kmeans_core.methods.fitting import refit
from kmeans_core.methods.kmeans_method import KMeans
from kmeans_core.numerics.importance import column_importance


def adapted(points, k, seed=0):
    found = refit(KMeans, "adapted", points, k, seed)
    return found.metric, found.fit.assignment.labels


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_known_species(load, seed):
    points, truth = load(return_X_y=True)
    assert adjusted_rand_score(truth, adapted(scale(points), 3, seed)[1]) >= 0.87


def test_it_relies_on_the_column_with_the_groups_and_not_on_a_flag():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=600)
    points = rng.normal(size=(600, 4))
    points[:, 2] += 7 * truth
    points[:, 3] = rng.integers(2, size=600)
    matrix, labels = adapted(scale(points), 2)
    assert adjusted_rand_score(truth, labels) > 0.98
    shares = column_importance(scale(points), matrix, labels)
    assert shares.sum() == pytest.approx(1)
    assert shares[2] > 0.95


def test_plain_reliance_is_each_columns_sum_of_squares_between_clusters():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=100_000)
    points = rng.normal(size=(100_000, 3)) + labels[:, None] * [1, 3, 0]
    assert column_importance(points, np.eye(3), labels) == pytest.approx([0.1, 0.9, 0], abs=0.005)


def test_learned_is_another_word_for_adapted():
    frame = load_iris(as_frame=True).data
    learned, same = (cluster(frame, distance=word) for word in ("learned", "adapted"))
    assert learned.recipe == same.recipe
    assert np.array_equal(learned.labels, same.labels)


@pytest.mark.parametrize("seed", range(1, 4))
def test_stripes_far_thinner_than_the_table_are_found(seed):
    rng = np.random.default_rng(seed)
    truth, along = rng.integers(3, size=500), rng.normal(0, 10, (500, 2))
    points = scale(np.c_[along, along.sum(axis=1) + 3 * truth + rng.normal(0, 0.4, 500)])
    found = refit(KMeans, "adapted", points[:300], 3, 0)
    assert adjusted_rand_score(truth[300:], found.assign(points[300:]).labels) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_thin_stripes_of_uneven_size_are_found_in_a_small_table(seed):
    rng, truth = np.random.default_rng(seed), np.repeat(range(3), [70, 45, 30])
    along = rng.normal(0, 10, 145)
    points = scale(np.c_[along, along + 5 * truth + rng.normal(0, 0.5, 145)])
    assert adjusted_rand_score(truth, adapted(points, 3)[1]) > 0.95
