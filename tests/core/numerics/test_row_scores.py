import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import (
    calinski_harabasz_score,
    davies_bouldin_score,
    pairwise_distances,
    silhouette_samples,
)

import kmeans_core
from kmeans_core.numerics import row_scores as module
from kmeans_core.numerics.cluster_indices import cluster_indices
from kmeans_core.numerics.row_scores import row_scores
from kmeans_core.run.compare.preparations import survivors_in_words, try_preparations


def test_the_export_has_scikit_learns_silhouettes_and_the_next_cluster(tmp_path):
    frame = pd.DataFrame(make_blobs(300, 3, centers=4, cluster_std=3, random_state=0)[0])
    frame = frame.set_axis(["a", "b", "c"], axis=1)
    frame.loc[7] = np.nan
    frame["name"] = "row"
    result = kmeans_core.cluster(frame, 4, columns=["a", "b", "c"], scale="none")
    kmeans_core.export(result, tmp_path / "out.csv", row_scores=True)
    out = pd.read_csv(tmp_path / "out.csv")
    assert out.loc[7, ["cluster_separation", "cluster_second"]].isna().all()

    out = out.drop(7)
    points, labels = out[["a", "b", "c"]].to_numpy(), out.cluster.to_numpy(int)
    assert out.cluster_separation.to_numpy() == pytest.approx(
        silhouette_samples(points, labels), abs=1e-4
    )
    means = pd.DataFrame(pairwise_distances(points)).groupby(labels).mean().to_numpy().copy()
    means[labels - 1, np.arange(len(labels))] = np.inf
    assert np.array_equal(out.cluster_second, means.argmin(axis=0) + 1)


def test_the_fewest_reference_rows_stay_close_to_the_exact_scores(monkeypatch):
    points, labels = make_blobs(3_000, 6, centers=5, cluster_std=4, random_state=1)
    monkeypatch.setattr(module, "_MOST_PAIRS", 1)
    errors = np.abs(row_scores(points, labels).separation - silhouette_samples(points, labels))
    assert errors.mean() < 0.01 and errors.max() < 0.05


def test_whole_weights_count_as_repeated_neighbours_and_an_empty_cluster_is_skipped():
    points, labels = np.array([[0.0], [1], [3], [10], [12]]), np.array([0, 0, 0, 2, 2])
    scores = row_scores(points, labels, np.array([1.0, 3, 1, 1, 3]))
    inside, outside = (3 * 1 + 3) / 4, (10 + 3 * 12) / 4
    assert scores.separation[0] == pytest.approx(1 - inside / outside)
    assert scores.second.tolist() == [2, 2, 2, 0, 0]


def test_the_two_indices_are_scikit_learns():
    points, labels = make_blobs(500, 4, centers=5, cluster_std=3, random_state=2)
    expected = calinski_harabasz_score(points, labels), davies_bouldin_score(points, labels)
    assert cluster_indices(points, labels) == pytest.approx(expected)
    assert np.isnan(cluster_indices(points, labels * 0)).all()


def test_a_cluster_that_only_a_weight_holds_together_does_not_survive():
    rng = np.random.default_rng(0)
    blob = rng.normal(size=(400, 2)) * [1, 0.3] + np.repeat([[0, -3], [0, 3]], 200, axis=0)
    frame = pd.DataFrame(np.vstack([blob, rng.normal(size=(100, 2)) * 0.3 + [12, 0]]))
    frame = frame.set_axis(["a", "b"], axis=1)
    result = kmeans_core.cluster(frame, 3, columns=["a", "b"], scale="zscore", weights={"b": 0.01})
    tried = [*try_preparations(result)]
    assert survivors_in_words(tried).startswith("Cluster 3 survives all ")
    unweighted = next(each for each in tried if each.title == "No column weights")
    assert unweighted.survival[:2].max() < 0.5
