import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from kmeans_core import UserError, cluster

FRAME = pd.DataFrame(np.random.default_rng(0).random((400, 2)) ** 2, columns=["x", "y"])


def edited(**edits):
    return cluster(FRAME, 4, columns=["x", "y"], log=[], scale="none", **edits)


@pytest.fixture(scope="module")
def before():
    return edited().labels


@pytest.mark.parametrize("merge", ["2+3", [3, 2], [(2, 3)]], ids=str)
def test_a_merge_joins_two_clusters_and_moves_no_other_row(before, merge):
    result = edited(merge=merge)
    assert np.array_equal(result.labels, np.array([0, 1, 1, 2])[before])
    means = FRAME.groupby(result.labels).transform("mean")
    assert result.cost == pytest.approx(np.square(FRAME - means).sum().sum())


def test_a_split_is_the_best_division_of_that_cluster_alone(before):
    labels, inside = edited(split=1).labels, before == 0
    assert np.array_equal(labels[~inside], before[~inside])
    assert np.count_nonzero(labels == 0) >= np.count_nonzero(labels == 4) > 0
    best = KMeans(2, n_init=30, random_state=0).fit_predict(FRAME[inside])
    assert adjusted_rand_score(best, labels[inside]) == 1


def test_edits_run_in_the_order_given(before):
    labels = edited(merge="1+2", split=3).labels
    assert {*before[labels == 3]} == {3}
    labels = edited(split=3, merge="1+2").labels
    assert {*before[labels == 3]} == {2}


def test_a_cluster_that_is_left_out_says_so(before):
    result = edited(leave_out=2, renumber=[3])
    assert np.array_equal(result.labels, np.array([1, -1, 2, 0])[before])
    assert result.prepared.notes.text(int(np.argmax(before == 1))).endswith("cluster was left out")


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"merge": "2+9"}, "no cluster 9"),
        ({"merge": "2+2"}, "two different"),
        ({"split": "one"}, "not written as"),
        ({"leave_out": "1+2+3+4"}, "no cluster"),
    ],
)
def test_an_edit_that_cannot_be_made_is_explained(edit, words):
    with pytest.raises(UserError, match=words):
        edited(**edit)
