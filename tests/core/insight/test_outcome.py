import numpy as np
import pytest
from sklearn.datasets import make_blobs

from kmeans_core.insight.profiles.outcome import outcome_by_k

POINTS, GROUPS = make_blobs(30_000, centers=[[0, 0], [0, 12], [60, 0]], random_state=0)


def test_a_number_is_explained_from_the_k_that_parts_its_groups():
    outcome = 2.0 * (GROUPS == 1) + np.random.default_rng(0).normal(size=len(GROUPS))
    shares = outcome_by_k(POINTS, outcome, False, 5, 0)
    assert shares[2] == pytest.approx((2 / 9) / (17 / 9), abs=0.01)
    assert shares[3] == pytest.approx((8 / 9) / (17 / 9), abs=0.01)


def test_a_category_known_in_few_rows():
    outcome = np.where(np.arange(len(GROUPS)) % 1_000 == 0, GROUPS, -1)
    shares = outcome_by_k(POINTS, outcome, True, 5, 0)
    assert shares[2] < 0.7
    assert shares[3] == pytest.approx(1)


def test_more_clusters_do_not_explain_noise_in_few_rows():
    outcome = np.full(len(GROUPS), np.nan)
    outcome[:40] = np.random.default_rng(0).normal(size=40)
    assert np.mean(list(outcome_by_k(POINTS, outcome, False, 12, 0).values())) < 0.08


@pytest.mark.parametrize("value", [np.nan, 4.0])
def test_an_outcome_that_does_not_vary_has_no_curve(value):
    assert outcome_by_k(POINTS, np.full(len(GROUPS), value), False, 5, 0) == {}
