import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from kmeans_core.base.progress import SILENT
from kmeans_core.methods.trials.consensus import agreement_matrix
from kmeans_core.methods.trials.lloyd import iterate_lloyd, log_volume_ratio
from kmeans_core.methods.trials.trial import Trial
from kmeans_core.methods.trials.views import views_of
from kmeans_core.methods.trials.ward_starts import ward_tree
from kmeans_core.numerics.distances import cluster_centers
from kmeans_core.numerics.silhouette import quick_silhouette
from kmeans_core.numerics.valleys import border_shares


def inside(points, labels):
    return np.cov((points - cluster_centers(points, labels)[labels]).T, bias=True)


@pytest.fixture
def white():
    points = make_blobs(300, 4, centers=3, cluster_std=3, random_state=0)[0]
    return np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[0] * 300**0.5


def test_a_tree_whose_leaves_are_rows_is_scipys():
    points = np.random.default_rng(0).normal(size=(50, 3))
    tree = ward_tree(points, np.ones(50), 60, 0, SILENT)
    assert tree.rises == pytest.approx(ward(points)[::-1, 2] ** 2 / 2)
    for k in (2, 7, 30):
        assert adjusted_rand_score(fcluster(ward(points), k, "maxclust"), tree.labels(k)) == 1


def test_adapted_runs_of_different_k_end_at_their_nearest_mahalanobis_centres(white):
    starts = np.array([np.arange(300) % k for k in (2, 3)])
    for _ in range(3):
        starts = iterate_lloyd(white, np.ones(300), starts, SILENT, adapt=True)
    for k, labels in zip((2, 3), starts, strict=True):
        inverse = np.linalg.inv(inside(white, labels))
        apart = cdist(white, cluster_centers(white, labels), "mahalanobis", VI=inverse)
        assert labels.max() == k - 1
        assert np.array_equal(labels, apart.argmin(axis=1))


def test_the_volume_ratio_is_that_of_the_covariance_inside_the_clusters(white):
    labels = np.digitize(white[:, 0], [-0.5, 0.5])
    wanted = -np.log(np.linalg.det(inside(white, labels))) / 2
    assert log_volume_ratio(white, np.ones(300), labels) == pytest.approx(wanted)


@pytest.mark.parametrize("kind", ["normal", "skewed", "zeros", "flag", "category"])
def test_a_cut_through_one_column_of_noise_is_no_evidence_of_groups(kind):
    rng = np.random.default_rng(0)
    x, levels = rng.normal(size=1_000), rng.integers(3, size=1_000)
    columns = {"normal": x, "skewed": np.exp(x), "zeros": (x > 0) * (5 + x), "flag": x > 0}
    column, labels = columns.get(kind), (x > 0) * 1
    if kind == "category":
        column, labels = np.eye(3)[levels], levels
    points = np.column_stack([column, rng.normal(size=1_000)])
    described = [np.arange(3)] * (kind == "category")
    assert (
        abs(Trial(views_of(points, np.ones(1_000), SILENT, described), labels, False).evidence)
        < 0.05
    )


def test_a_border_is_as_full_as_the_normal_curves_say():
    """Two groups touch, 3 deviations apart, and a third lies far from both."""
    means = np.array([0.0, 3.0, 20.0])
    labels = np.arange(90_000) % 3
    points = np.random.default_rng(0).normal(means[labels])[:, None]

    def rows_near(place):
        return np.diff(norm.cdf([[place - 0.45], [place + 0.45]], means), axis=0).sum()

    touching = rows_near(1.5) / rows_near(0)
    shares = border_shares(points, np.ones(len(points)), labels, means[:, None])
    assert shares == pytest.approx([touching, touching, 0], abs=0.02)


def test_the_quick_silhouette_is_near_the_true_one():
    points, labels = make_blobs(400, 8, centers=4, cluster_std=3, random_state=0)
    quick = quick_silhouette(points, labels, cluster_centers(points, labels), np.ones(400))
    assert quick == pytest.approx(silhouette_score(points, labels), abs=0.02)


def test_the_agreement_is_the_adjusted_rand_index_of_the_weighted_rows():
    rng = np.random.default_rng(0)
    values, weights = rng.random(2_000), rng.integers(1, 4, 2_000)
    runs = np.array([(values * k).astype(int) for k in (2, 3, 6)])
    repeated = runs.repeat(weights, axis=1)
    wanted = np.array([[adjusted_rand_score(a, b) for b in repeated] for a in repeated])
    assert agreement_matrix(runs, weights * 1.0) == pytest.approx(wanted, abs=0.002)
