import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs
from sklearn.preprocessing import scale

from kmeans_core import cluster
from kmeans_core.insight.verdict.structure import judge_structure
from kmeans_core.run.findings import Findings


@pytest.mark.parametrize("columns", [2, 8])
@pytest.mark.parametrize("correlation", [0, 0.8])
@pytest.mark.parametrize("kind", ["uniform", "normal"])
def test_noise_has_no_structure(kind, correlation, columns):
    noise = getattr(np.random.default_rng(0), kind)(size=(300, columns))
    mixer = np.linalg.cholesky(correlation + (1 - correlation) * np.eye(columns))
    verdict = judge_structure(scale(noise @ mixer.T), 10, 0)
    assert verdict.level == "none"
    assert "usable" in verdict.text


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.lognormal(size=(250, 3)),
        lambda rng: rng.integers(5, size=(250, 2)),
        lambda rng: rng.integers(2, size=(250, 3)),
        lambda rng: np.log(rng.geometric(0.3, (250, 2))),
        lambda rng: np.hstack([rng.normal(size=(250, 1)), np.eye(3)[rng.integers(3, size=250)]]),
    ],
    ids=["skewed", "ratings", "flags", "logged counts", "category"],
)
def test_skew_and_steps_are_not_clear_groups(draw):
    assert judge_structure(scale(draw(np.random.default_rng(0))), 10, 0).level != "clear"


def test_steps_are_not_groups_after_decorrelation():
    ratings = np.random.default_rng(0).integers(3, size=(250, 2)) * 1.0
    assert judge_structure(ratings, 10, 0, decorrelate=True).level == "none"


@pytest.mark.parametrize(("gap", "level"), [(0.5, "none"), (2.2, "weak"), (7, "clear")])
def test_the_verdict_follows_the_gap(gap, level):
    points, _ = make_blobs(600, centers=gap * np.eye(4), random_state=0)
    assert judge_structure(points, 10, 0).level == level


def test_an_outlier_hides_no_groups():
    points = scale(load_wine().data)
    points[0] = 1e4
    assert judge_structure(points, 10, 0).level != "none"


@pytest.mark.parametrize("name", ["wine", "penguins", "old_faithful"])
def test_known_groups_are_seen(shared_data, name):
    assert Findings(cluster(shared_data / f"real/{name}.csv")).verdict().level == "clear"
