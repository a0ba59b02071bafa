"""Connected groups and density clustering, from Auto's choice to the model and the query."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import kmeans_core
from kmeans_core import UserError, cluster
from kmeans_core.run.findings import Findings
from kmeans_core.run.set_up import set_up
from kmeans_core.store.model_file import load_model

pytestmark = pytest.mark.filterwarnings("error")
NOISE_NOTE = "Left out: noise, too far from any dense group"


def table_of(points):
    return pd.DataFrame(points.round(5), columns=["x", "y"])


def rings(n=600, seed=0):
    points, truth = make_circles(n, noise=0.04, factor=0.45, random_state=seed)
    return table_of(points), truth


def moons_in_noise(n=600, seed=0):
    points, truth = make_moons(n, noise=0.05, random_state=seed)
    scattered = np.random.default_rng(seed).uniform([-2, -1.5], [3, 2], (n // 12, 2))
    return table_of(np.vstack([points, scattered])), np.append(truth, [-1] * len(scattered))


def applied(model, frame, folder):
    frame.to_csv(folder / "new.csv", index=False)
    kmeans_core.apply(model, folder / "new.csv", folder / "scored.csv")
    return pd.read_csv(folder / "scored.csv")


def labels_in(scored):
    return (scored["cluster"].fillna(0).astype(int) - 1).tolist()


def test_auto_follows_rings_and_says_why():
    frame, truth = rings()
    result = cluster(frame)
    assert adjusted_rand_score(truth, result.labels) == 1
    assert kmeans_core.verdict(result).level == "clear"
    assert Findings(result).stability().overall > 0.9
    assert any("Method: Connected groups. Round" in w for w in set_up(result.table).in_words())


@pytest.mark.parametrize(
    "given", [{"method": "kmeans"}, {"distance": "plain"}, {"k": 5}, {"size_limit": "equal"}]
)
def test_auto_does_not_overrule_a_setting(given):
    assert cluster(rings(400)[0], **given).recipe.method == "kmeans"


ROUND = {
    "blobs": make_blobs(500, centers=[[0, 0], [4, 0], [2, 4], [20, 9]], random_state=0)[0],
    "one cloud": np.random.default_rng(0).normal(size=(500, 2)),
    "a count": np.random.default_rng(0).uniform(0, 4, (500, 2)) // [1, 0.001],
}


@pytest.mark.parametrize("name", ROUND)
def test_auto_keeps_k_means_without_shapes(name):
    assert cluster(table_of(ROUND[name]), columns=["x", "y"]).recipe.method == "kmeans"


@pytest.mark.parametrize("method", ["connected", "density"])
def test_the_order_of_rows_and_columns_and_the_seed_do_not_matter(method):
    frame, _ = moons_in_noise(3_200)  # more rows than the sample
    labels, rows = cluster(frame, method=method).labels, np.random.default_rng(0).permutation(3_466)
    shuffled = cluster(frame.iloc[rows, ::-1].reset_index(drop=True), method=method)
    assert adjusted_rand_score(labels[rows], shuffled.labels) == 1
    assert adjusted_rand_score(labels, cluster(frame, method=method, seed=1).labels) > 0.95


@pytest.mark.parametrize("seed", [3, 9])
def test_round_groups_that_touch_are_not_joined(seed):
    rng = np.random.default_rng(seed)
    centers, truth = rng.normal(0, 2, (8, 6)), rng.integers(8, size=1500)
    table = pd.DataFrame(centers[truth] + rng.normal(size=(1500, 6)), columns=list("abcdef"))
    assert adjusted_rand_score(truth, cluster(table).labels) > 0.85


def test_more_clusters_lie_inside_the_connected_groups():
    frame, truth = rings()
    result = cluster(frame, 5, method="connected")
    assert result.k == 5
    assert (pd.crosstab(result.labels, truth) > 0).sum(axis=1).eq(1).all()


@pytest.mark.parametrize("scale", ["range", "clipped"])
def test_the_model_and_the_query_place_gaps_and_keep_edits(scale, tmp_path):
    frame, _ = rings()
    frame["z"] = np.random.default_rng(0).normal(size=600).round(5)
    frame["w"] = 1 + np.arange(600) % 3
    frame.loc[:19, "z"] = np.nan
    result = cluster(
        frame, 3, method="connected", columns=["x", "y", "z"], weights={"z": 0.01},
        scale=scale, row_weight="w", split=[1], merge="2+3",
    )  # fmt: skip
    assert result.rows_used == 600
    kmeans_core.save_model(result, path := tmp_path / "rings.kmodel")
    assert labels_in(applied(path, frame, tmp_path)) == result.labels.tolist()
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("rings", database)
        scored = pd.read_sql(kmeans_core.sql(path, "rings", "sqlite"), database)
    assert labels_in(scored) == result.labels.tolist()


def test_a_row_with_a_gap_joins_the_ring_that_it_lies_on():
    frame, truth = rings()
    frame["x again"] = frame["x"] + np.random.default_rng(0).normal(0, 0.01, 600)
    frame.loc[:29, "x again"] = np.nan
    result = cluster(frame, 2, method="connected", columns=list(frame), scale="none")
    assert adjusted_rand_score(truth, result.labels) == 1


@pytest.mark.parametrize("method", ["connected", "density"])
def test_a_model_holds_no_row_and_no_mean_of_a_few(method, tmp_path):
    frame, _ = moons_in_noise()
    result = cluster(frame, method=method, columns=["x", "y"], scale="none")
    kmeans_core.save_model(result, path := tmp_path / "moons.kmodel")
    patches = np.array(json.loads(path.read_text())["landmarks"]["points"])
    squares = np.square(
        load_model(path).model.preparation.apply(result.table).points[:, None] - patches
    )
    assert squares.sum(axis=2).min() > 1e-12
    assert np.bincount(squares.sum(axis=2).argmin(axis=1)).min() >= 4  # a row on a border may move


def test_a_patch_of_one_persons_rows_is_not_shared(tmp_path):
    frame, _ = rings()
    frame["customer id"] = [f"C{int(a)}" for a in np.degrees(np.arctan2(frame.y, frame.x)) // 9]
    result = cluster(frame, method="connected", columns=["x", "y"])
    with pytest.raises(UserError, match="fewer than 5 people"):
        kmeans_core.save_model(result, tmp_path / "rings.kmodel")


def test_density_repeats_hdbscan():
    frame, truth = moons_in_noise()
    result = cluster(frame, method="density", columns=["x", "y"], scale="none")
    theirs = HDBSCAN(min_cluster_size=13, min_samples=10, copy=True).fit_predict(frame)
    assert np.mean((theirs < 0) == (result.labels < 0)) > 0.99
    assert adjusted_rand_score(theirs, result.labels) > 0.98
    assert np.mean(result.labels[truth < 0] < 0) > 0.6


@pytest.mark.parametrize("edits", [{}, {"leave_out": [2]}, {"split": [1]}])
def test_noise_has_no_cluster_and_says_why_everywhere(edits, tmp_path):
    frame, _ = moons_in_noise()
    noise = cluster(frame, method="density").labels < 0
    result = cluster(frame, method="density", **edits)
    assert 20 < noise.sum() < 60
    kmeans_core.save(result, tmp_path / "moons.kmeans")
    kmeans_core.save_model(result, tmp_path / "moons.kmodel")
    kmeans_core.export(kmeans_core.load(tmp_path / "moons.kmeans"), tmp_path / "exported.csv")
    exported = pd.read_csv(tmp_path / "exported.csv")
    for scored in exported, applied(tmp_path / "moons.kmodel", frame, tmp_path):
        assert labels_in(scored) == result.labels.tolist()
        assert np.array_equal(scored["cluster_note"] == NOISE_NOTE, noise)


def test_density_keeps_to_its_ceiling_and_says_when_it_finds_nothing():
    points, _ = make_blobs([150, 150, 40], centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
    assert [cluster(table_of(points), k, method="density", log=[]).k for k in (8, 2)] == [3, 2]
    line = cluster(pd.DataFrame({"x": np.geomspace(1, 9, 80)}), method="density", log=[])
    assert line.sizes == (80,)
    assert "no-dense-groups" in [notice.name for notice in line.notices]
