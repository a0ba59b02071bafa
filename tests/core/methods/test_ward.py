import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from kmeans_core.base.progress import SILENT
from kmeans_core.methods.ward.method import Ward


@pytest.mark.parametrize("k", [2, 5, 11])
def test_it_gives_scikit_learns_clusters_also_with_repeated_rows(k):
    points = np.random.default_rng(k).normal(size=(300, 3))
    points = np.vstack([points, points[:40], points[:10]])
    wanted = AgglomerativeClustering(k).fit_predict(points)
    assert adjusted_rand_score(wanted, Ward(points, 0).fit(k, SILENT).assignment.labels) == 1


def test_a_large_table_goes_through_micro_clusters_and_keeps_a_small_group():
    points, truth = make_blobs([20_000, 9_000, 800, 200], 4, cluster_std=0.7, random_state=1)
    ward = Ward(points, 0)
    fit = ward.fit(ward.suggest(10, SILENT).k, SILENT)
    assert adjusted_rand_score(truth, fit.assignment.labels) > 0.999
    assert [notice.name for notice in fit.notices] == ["sampled"]
    assert np.array_equal(fit.labeller.assign(points).labels, fit.assignment.labels)


def test_each_cluster_lies_inside_one_of_fewer_and_the_cost_falls():
    ward = Ward(np.random.default_rng(0).random((200, 2)), 0)
    coarse, fine = (ward.fit(k, SILENT).assignment.labels for k in (3, 7))
    assert len({*zip(coarse, fine, strict=True)}) == 7
    assert (np.diff([cost for _, cost in ward.curve(8, SILENT)]) < 0).all()
