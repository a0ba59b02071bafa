import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score

from kmeans_core.base.progress import SILENT
from kmeans_core.methods.mixture.bayesian import BayesianMixture, bayesian_with_start
from kmeans_core.methods.mixture.method import GaussianMixture

pytestmark = pytest.mark.filterwarnings("error")

MEANS = np.array([[0, 0], [0, 7], [11, 2]])
COVARIANCES = np.array([[[6, 0], [0, 0.2]], [[3, 2.7], [2.7, 3]], [[0.3, 0], [0, 8]]])


def fit_mixture(points, k, seed):
    return GaussianMixture(points, seed).fit(k, SILENT)


def fit_bayesian(points, k, seed):
    return BayesianMixture(points, seed).fit(k, SILENT)


def ellipses(rows):
    rng = np.random.default_rng(0)
    truth = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    noise = np.linalg.cholesky(COVARIANCES)[truth] @ rng.normal(size=(rows, 2, 1))
    return MEANS[truth] + noise[:, :, 0], truth


def covariances(mixture):
    """In the columns' own space."""
    back = np.linalg.pinv(mixture.axes)
    return back.T @ mixture.shapes @ back


def test_it_recovers_the_gaussians_from_all_rows_of_a_large_table():
    points, _ = ellipses(50_000)
    fit = fit_mixture(points, 3, 0)
    mixture = fit.labeller.reordered(np.argsort(-fit.labeller.weights))
    assert mixture.centers == pytest.approx(MEANS, abs=0.1)
    assert covariances(mixture) == pytest.approx(COVARIANCES, rel=0.05, abs=0.05)
    assert mixture.statistics.n == 50_000 and not fit.notices


def test_probabilities_follow_bayes_rule():
    points, _ = ellipses(600)
    mixture = fit_mixture(points, 3, 0).labeller
    new = np.random.default_rng(1).uniform(-3, 10, (200, 2))
    parts = zip(mixture.weights, mixture.centers, covariances(mixture), strict=True)
    joint = np.array([weight * multivariate_normal(*shape).pdf(new) for weight, *shape in parts])
    found = mixture.assign(new)
    assert np.array_equal(found.labels, joint.argmax(axis=0))
    assert found.probabilities == pytest.approx(joint.max(axis=0) / joint.sum(axis=0))


def test_bic_and_the_bayesian_mixture_count_the_groups():
    points, truth = ellipses(600)
    curve = dict(GaussianMixture(points, 0).curve(6, SILENT))
    assert min(curve, key=curve.get) == 3
    fit = fit_bayesian(points, 10, 0)
    assert len(fit.labeller.centers) == 3
    assert adjusted_rand_score(truth, fit.assignment.labels) > 0.97
    assert not fit.notices


def test_one_gaussian_is_one_cluster():
    points = np.random.default_rng(0).normal(size=(400, 3))
    assert len(fit_bayesian(points, 10, 0).labeller.centers) == 1


def test_a_rating_column_does_not_capture_the_clusters():
    points, truth = ellipses(900)
    points = np.column_stack([points, np.random.default_rng(1).integers(3, size=900)])
    assert adjusted_rand_score(truth, fit_mixture(points, 3, 0).assignment.labels) > 0.97


def test_a_wide_table_is_fitted_in_its_main_directions():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    fit = fit_mixture(rng.normal(size=(400, 120)) + truth[:, None], 2, 0)
    assert adjusted_rand_score(truth, fit.assignment.labels) == 1
    assert [notice.name for notice in fit.notices] == ["main-directions"]


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_scikit_learn_still_calls_the_private_hook_that_gives_a_start(order):
    points, truth = ellipses(600)
    model = bayesian_with_start()(n_components=3, random_state=0)
    model.start = np.eye(3)[truth][:, order]
    assert model.fit(points).means_ == pytest.approx(MEANS[order], abs=0.5)
