from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from kmeans_core import UserError, cluster
from kmeans_core.recipe.edits import Merge, Split
from kmeans_core.run.adjust import limiting
from kmeans_core.run.findings import Findings
from kmeans_core.run.new_data.kept import place_new_file
from kmeans_core.store.refresh import refresh_result
from kmeans_core.tables.read import from_dataframe


def uneven(rows, seed=0, width=3):
    rng = np.random.default_rng(seed)
    members = rng.choice(4, rows, p=[0.7, 0.2, 0.08, 0.02])
    points = rng.normal(0, 8, (4, width))[members] + rng.normal(size=(rows, width))
    return pd.DataFrame(points).add_prefix("x")


def limited(frame, k=4, **settings):
    columns = [name for name in frame if name != "people"]
    return cluster(frame, k, columns=columns, log=[], scale="none", **settings)


@pytest.mark.parametrize("seed", range(3))
def test_equal_sizes_are_the_cheapest_assignment_to_their_centres(seed):
    frame = uneven(200, seed)
    result = limited(frame, equal_sizes=True)
    assert result.sizes == (50,) * 4
    seats = np.repeat(result.model.centers, 50, axis=0)
    costs = np.square(result.points[:, None] - seats).sum(axis=2)
    assert result.cost == pytest.approx(costs[linear_sum_assignment(costs)].sum())


def test_rows_that_do_not_divide_evenly_differ_by_one():
    assert limited(uneven(203), equal_sizes=True).sizes == (51, 51, 51, 50)


@pytest.mark.parametrize("distance", ["plain", "decorrelated"])
@pytest.mark.parametrize("limit", [0.15, "equal"])
def test_a_limit_is_met_with_weights_gaps_and_an_outlier(limit, distance):
    rng, frame = np.random.default_rng(1), uneven(1500, width=4)
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    frame.iloc[0], frame["people"] = 5000, rng.uniform(0.5, 3, len(frame))
    labels = limited(frame, size_limit=limit, row_weight="people", distance=distance).labels
    sizes = frame["people"][labels >= 0].groupby(labels[labels >= 0]).sum()
    shares = (sizes / sizes.sum()).to_numpy()
    assert len(shares) == 4
    assert shares == pytest.approx(0.25, rel=0.01) if limit == "equal" else min(shares) >= 0.15


@pytest.mark.parametrize("limit", [0.2, "equal"])
def test_prices_from_a_sample_are_corrected_on_all_rows(limit, monkeypatch):
    monkeypatch.setattr(limiting, "_PRICED_ROWS", 2_000)
    sizes = limited(uneven(8_000), size_limit=limit).sizes
    assert sizes == pytest.approx([2_000] * 4, rel=0.01) if limit == "equal" else min(sizes) >= 1600


def test_a_limit_that_is_met_anyway_changes_nothing():
    frame = uneven(500)
    assert np.array_equal(limited(frame, min_share=0.005).labels, limited(frame).labels)


def test_auto_takes_no_more_clusters_than_the_limit_allows():
    result = limited(uneven(500), None, min_share=0.4)
    assert result.k == result.suggestion.k == 2 and min(result.sizes) >= 200


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"min_share": 0.3}, "at most 3"),
        ({"min_share": 5}, "0.05 for 5%"),
        ({"equal_sizes": True, "method": "ward"}, "for k-means"),
        ({"equal_sizes": True}, "identical"),
    ],
)
def test_a_limit_that_cannot_be_met_is_refused_with_the_reason(settings, words):
    frame = pd.DataFrame({"x": np.repeat([0.0, 1, 2, 3, 4], [60, 10, 10, 10, 10])})
    with pytest.raises(UserError, match=words):
        limited(frame, **settings)


def test_stability_is_that_of_the_edited_clusters():
    """Two of four clear groups that lie far apart are merged, which no fit of three would do."""
    rng = np.random.default_rng(0)
    places = np.repeat([0, 30, 45, 100], [130, 120, 110, 100])
    frame = pd.DataFrame({"x": places + rng.normal(size=460)})
    assert min(Findings(limited(frame, merge="1+4")).stability().per_cluster) > 0.99
    halves = Findings(limited(frame, split=4, leave_out=1)).stability().per_cluster
    assert len(halves) == 4 and min(halves[:2]) > 0.99 and 0.7 < min(halves[2:]) < 1


def test_new_data_pays_the_same_prices_and_can_be_edited_further():
    frame = uneven(400)
    before = limited(frame, equal_sizes=True, merge="1+2")
    kept = refresh_result(before, from_dataframe(frame[100:]), None, refit=False)
    assert np.array_equal(kept.labels, before.labels[100:])
    recipe = replace(kept.recipe, edits=(*kept.recipe.edits, Split((1,)), Merge((0, 2))))
    labels = place_new_file(kept.working_tables, recipe, kept.earlier).labels
    assert {*labels[kept.labels != 1]} == {0} and {*labels[kept.labels == 1]} == {1, 2}
