import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing

from kmeans_core import UserError, cluster
from kmeans_core.run.findings import Findings

rng = np.random.default_rng(1)
FRAME = pd.DataFrame({"a": rng.normal(5, 2, 90), "b": rng.lognormal(3, 1, 90)})


def points(frame, **settings):
    return cluster(frame, 2, columns=list(frame), **{"log": []} | settings).prepared.points


def centred(values):
    return values - values.mean(axis=0)


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [
        ("zscore", preprocessing.StandardScaler()),
        ("robust", preprocessing.RobustScaler()),
        ("range", preprocessing.MinMaxScaler()),
        ("none", preprocessing.StandardScaler(with_std=False)),
    ],
)
def test_scaling_agrees_with_scikit_learn(scale, scaler):
    np.testing.assert_allclose(points(FRAME, scale=scale), scaler.fit_transform(FRAME), atol=1e-12)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 10, 1000], np.log([1, 10, 1000])),
        ([0, 10, 1000], np.log([1, 11, 1001])),
        ([-10, 0, 1000], np.array([-np.log(11), 0, np.log(1001)])),
    ],
)
def test_the_log_suits_the_values(values, expected):
    found = points(pd.DataFrame({"x": values}), log=["x"], scale="none")
    np.testing.assert_allclose(found[:, 0], centred(expected))


def test_a_weight_multiplies_the_scaled_column():
    np.testing.assert_allclose(points(FRAME, weights={"b": 3}).std(axis=0), [1, 3])


def test_a_category_weighs_as_one_number_column():
    found = points(FRAME.assign(colour=rng.choice(list("rgbyk"), 90, p=[0.5, 0.2, 0.1, 0.1, 0.1])))
    assert found.shape[1] == 7
    assert found[:, 2:].var(axis=0).sum() == pytest.approx(1)


def test_rare_levels_share_a_column():
    levels = ["x"] * 500 + ["y"] * 480 + [f"rare {i}" for i in range(20)]
    assert points(pd.DataFrame({"kind": levels})).shape[1] == 3


def test_thousands_of_levels_are_refused():
    frame = pd.DataFrame({"x": np.arange(6000.0), "street": [f"s{i % 3000}" for i in range(6000)]})
    with pytest.raises(UserError, match="3,000 different values"):
        points(frame)


def test_a_gap_is_filled_with_the_median_but_never_counts_in_a_mean():
    frame = pd.DataFrame({"x": [1, 2, np.nan, 4, 100, 101], "y": [1, 1.5, 2, 2, 50, 51]})
    result = cluster(frame, 2, columns=["x", "y"], log=[], missing="fill", scale="none")
    np.testing.assert_allclose(result.prepared.points[:, 0], centred(frame.x.fillna(4)))
    means = {found.column.name: found.means for found in Findings(result).used_profiles()}
    assert means["x"][0] == pytest.approx(7 / 3)


def test_a_value_can_be_marked_missing():
    frame = pd.DataFrame({"insulin": [0, 80, 90, 0, 300, 310]})
    result = cluster(frame, 2, columns=["insulin"], missing_values={"insulin": ["0"]})
    assert result.labels.tolist() == [-1, 0, 0, -1, 1, 1]
