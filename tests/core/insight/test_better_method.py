from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from kmeans_core import cluster
from kmeans_core.methods.catalog import METHODS
from kmeans_core.run.clusterer import run
from kmeans_core.run.findings import Findings

SAMPLES = Path(__file__).parents[3] / "resources" / "samples"


def agreement_after_one_click(result, truth):
    notice = Findings(result).remedy()
    mended = run(result.source, replace(result.recipe, **notice.fixes[0].changes))
    return adjusted_rand_score(truth, mended.labels)


def frame(points):
    return pd.DataFrame(points).add_prefix("x")


@pytest.mark.parametrize("name", ["tilted", "angles", "rings"])
def test_one_click_mends_the_reference_shapes(shared_data, name):
    path = shared_data / f"shapes/{name}.csv"
    assert (
        agreement_after_one_click(cluster(path, distance="plain"), pd.read_csv(path)["group"])
        >= 0.95
    )


def test_one_click_mends_the_tilted_sample():
    path = SAMPLES / "tilted_synthetic.csv"
    assert (
        agreement_after_one_click(cluster(path, distance="plain"), pd.read_csv(path)["habit"])
        >= 0.95
    )


def test_one_click_mends_moons():
    points, truth = make_moons(500, noise=0.06, random_state=0)
    assert agreement_after_one_click(cluster(frame(points)), truth) >= 0.95


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: make_blobs(250, 3, centers=4, random_state=5)[0],
        lambda rng: rng.normal(size=(250, 3)) @ rng.normal(size=(3, 3)),
        lambda rng: rng.lognormal(size=(250, 2)),
        lambda rng: np.column_stack([rng.normal(size=(250, 2)), rng.integers(3, size=250)]),
        lambda rng: rng.normal(5, 1, (250, 3)) * (rng.random((250, 3)) < 0.8),
    ],
    ids=["round groups", "correlated", "skewed", "ratings", "zero for unknown"],
)
def test_silent_where_no_method_would_do_better(draw):
    assert Findings(cluster(frame(draw(np.random.default_rng(0))))).remedy() is None


@pytest.mark.parametrize("name", ["kdd98_donors", "pima_diabetes", "mall_customers"])
def test_silent_on_ordinary_tables(shared_data, name):
    assert Findings(cluster(shared_data / f"real/{name}.csv")).remedy() is None


def test_stripes_that_decorrelation_leaves_round_get_the_adapted_distance_and_a_verdict():
    rng = np.random.default_rng(0)
    truth, along = rng.integers(3, size=500), rng.normal(0, 10, (500, 2))
    across = 3 * truth + rng.normal(0, 0.4, 500)
    stripes = frame(np.column_stack([along, along.sum(axis=1) + across]))
    assert Findings(cluster(stripes, scale="clipped")).verdict().level == "clear"
    result = cluster(stripes, distance="plain", scale="zscore")
    assert agreement_after_one_click(result, truth) >= 0.95
    assert Findings(result).verdict().level == "clear"


def test_rings_get_their_offer_in_a_learned_distance_too():
    points, truth = make_circles(500, noise=0.04, factor=0.4, random_state=0)
    assert agreement_after_one_click(cluster(frame(points), distance="learned"), truth) >= 0.95


def test_a_method_that_does_not_find_the_groups_is_not_offered(monkeypatch):
    monkeypatch.delitem(METHODS, "spectral")
    points, _ = make_circles(500, noise=0.04, factor=0.4, random_state=0)
    assert Findings(cluster(frame(points))).remedy() is None
