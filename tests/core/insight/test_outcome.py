import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from kmeans_core import cluster
from kmeans_core.run.findings import Findings

POINTS, GROUPS = make_blobs(30_000, centers=[[0, 0], [0, 12], [60, 0]], random_state=0)


def outcome_by_k(points, outcome, categorical, k_max, seed):
    frame = pd.DataFrame(points, columns=["x", "y"])
    frame["outcome"] = np.array(["a", "b", "c", ""])[outcome] if categorical else outcome
    result = cluster(frame, 2, columns=["x", "y"], scale="none", log=[], k_max=k_max, seed=seed)
    return Findings(result).outcome_by_k("outcome")


@pytest.mark.parametrize("choice", [{}, {"distance": "learned"}, {"method": "mixture"}], ids=str)
def test_the_score_at_another_k_is_that_of_the_fit_with_that_k(choice):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=["x", "y", "z"])
    frame["z"] += frame.x
    set_up = {"columns": ["x", "y"], "log": [], "k_max": 4, **choice}
    scores = Findings(cluster(frame, 2, **set_up)).outcome_by_k("z")
    inside = frame.z - frame.z.groupby(cluster(frame, 4, **set_up).labels).transform("mean")
    assert scores[4] == pytest.approx(1 - (inside**2).sum() / (300 - 4) / frame.z.var())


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
