from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kmeans_core import cluster
from kmeans_core.methods.trials import sample
from kmeans_core.run.clusterer import run
from kmeans_core.run.set_up import set_up
from kmeans_core.tables.read import from_dataframe
from tests.benchmarks.accuracy_families import FAMILIES, generate


def chosen(frame, **given):
    return set_up(from_dataframe(frame), **given)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_groups_of_each_family_are_found_with_no_settings(family):
    frame, truth = generate(family, 400, 3, 0)
    assert adjusted_rand_score(truth, cluster(frame).labels) >= 0.9


@pytest.mark.parametrize(("family", "distance"), [("round", "plain"), ("correlated", "adapted")])
def test_the_distance_is_adapted_only_where_it_pays(family, distance):
    choice = chosen(generate(family, 400, 3, 0)[0])
    assert (choice.recipe.scale, choice.recipe.distance) == ("clipped", distance)
    assert choice.recipe.k is None
    assert set(choice.reasons) == {"scale", "distance"}


@pytest.mark.parametrize("family", ["round", "skewed", "correlated", "ratings", "categories"])
def test_a_table_without_groups_keeps_the_plain_distance_and_claims_none(family):
    result = cluster(generate(family, 400, 1, 0)[0])
    assert (result.recipe.distance, result.recipe.k_max) == ("plain", 10)
    assert "best split" not in result.suggestion.reason


@pytest.mark.parametrize(
    "given", [{"distance": "plain"}, {"weights": {"measure_1": 2}}, {"scale": "none"}]
)
def test_what_the_user_sets_is_never_overruled_or_undone(given):
    choice = chosen(generate("correlated", 400, 3, 0)[0], **given)
    assert choice.recipe.distance == "plain"
    assert choice.recipe.scale == given.get("scale", "clipped")
    assert not set(given) & set(choice.reasons)


def test_auto_goes_above_ten_clusters_unless_the_user_sets_a_limit():
    frame, truth = generate("round", 900, 14, 0)
    result = cluster(frame)
    assert result.k == 14 < result.recipe.k_max
    assert adjusted_rand_score(truth, result.labels) > 0.95
    limited = cluster(frame, k_max=10)
    assert limited.k <= limited.recipe.k_max == 10


def test_long_groups_are_not_cut_into_more_than_ten_round_pieces():
    frame, truth = generate("correlated", 3_000, 9, 0)
    result = cluster(frame)
    assert result.k == 9
    assert adjusted_rand_score(truth, result.labels) > 0.95


def test_a_group_that_holds_most_rows_stays_whole():
    frame, truth = generate("uneven", 400, 2, 5)
    assert adjusted_rand_score(truth, cluster(frame).labels) > 0.95


def test_two_camps_of_twenty_are_mostly_found_among_noise_columns():
    tables = [generate("noise columns", 40, 2, seed) for seed in range(10)]
    assert np.mean([adjusted_rand_score(truth, cluster(t).labels) for t, truth in tables]) > 0.75


def test_the_few_big_spenders_of_the_sample_are_a_cluster():
    """The order lines were made from four kinds of customer, and a tenth buy in bulk."""
    result = cluster(
        Path(__file__).parents[3] / "resources/samples/orders_synthetic.csv", per="CustomerID"
    )
    assert result.k == 4
    assert result.sizes[-1] / sum(result.sizes) == pytest.approx(0.1, abs=0.03)


def test_sixty_groups_are_counted_when_a_hundred_are_tried():
    rng = np.random.default_rng(0)
    grid = np.stack(np.divmod(np.arange(3_000) % 60, 10), axis=1)
    frame = pd.DataFrame(10 * grid + rng.normal(size=grid.shape), columns=["width", "height"])
    assert cluster(frame, k_max=100).k == 60


def test_the_choice_written_out_gives_the_same_labels_without_auto():
    result = cluster(generate("correlated", 400, 3, 0)[0])
    sample._recent.clear()  # as in another process
    again = run(result.source, replace(result.recipe, k=result.k))
    assert result.recipe.distance == "adapted"
    assert np.array_equal(again.labels, result.labels)


def test_the_order_of_the_rows_and_the_units_change_nothing():
    frame, _ = generate("correlated", 400, 3, 1)
    order = np.random.default_rng(0).permutation(len(frame))
    other = frame.iloc[order] * np.geomspace(0.01, 100, frame.shape[1])
    assert adjusted_rand_score(cluster(frame).labels[order], cluster(other).labels) == 1


@pytest.mark.parametrize("rows", [40, 400])
def test_a_wild_cell_neither_flattens_its_column_nor_takes_a_cluster(rows):
    rng = np.random.default_rng(0)
    truth = np.arange(rows) % 2
    frame = pd.DataFrame({"height": rng.normal(50 + 12 * truth), "age": rng.normal(40, 5, rows)})
    frame.loc[1, "height"] *= 1_000
    assert adjusted_rand_score(truth, cluster(frame).labels) == 1


def test_a_large_table_is_judged_on_a_sample_of_the_rows_that_count():
    frame, truth = generate("correlated", 30_000, 3, 0)
    result = cluster(frame, excluded_rows=range(29_000, 30_000))
    assert result.recipe.distance == "adapted"
    assert adjusted_rand_score(truth[:29_000], result.labels[:29_000]) > 0.95


@pytest.mark.parametrize("rows", [2, 3, 5])
def test_the_adapted_distance_takes_any_k_that_the_rows_allow(rows):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 3))).add_prefix("x")
    assert [cluster(frame, k, distance="adapted").k for k in (1, rows)] == [1, rows]


@pytest.mark.parametrize(("rows", "far_columns"), [(30, 3), (90, 1)])
def test_a_small_group_far_from_the_rest_gets_its_cluster(rows, far_columns):
    truth = np.arange(3_000) // 1_500
    points = np.random.default_rng(0).normal(50, 1, (3_000, 5))
    points[:, :2] += 6 * truth[:, None]
    points[:rows, -far_columns:] += 25
    truth[:rows] = 2
    labels = cluster(pd.DataFrame(points).add_prefix("x")).labels
    assert len(set(labels[:rows])) == 1 and labels[0] not in labels[rows:]
    assert adjusted_rand_score(truth, labels) > 0.95


def test_groups_that_differ_slightly_across_a_factor_in_every_column_are_found():
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 2
    parts = rng.normal(0, 0.03, (300, 5)) + np.outer(truth, [0.12, -0.12, 0, 0.06, 0])
    result = cluster(pd.DataFrame(rng.normal(10, 0.5, (300, 1)) + parts).add_prefix("x"))
    assert len(result.recipe.used) == 5
    assert adjusted_rand_score(truth, result.labels) > 0.85


def test_a_log_is_not_taken_where_it_would_only_split_off_the_zeros():
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(6, 1, 500)
    frame = pd.DataFrame({"paid": amounts, "owed": rng.permutation(amounts)})
    frame.loc[:99, "owed"] = 0
    assert [choice.transform for choice in chosen(frame).recipe.used] == ["log", "sqrt"]


@pytest.mark.parametrize(("patchy", "used", "placed"), [(5, 8, 200), (12, 16, 130)])
def test_a_few_patchy_columns_are_given_up_to_place_many_more_rows(patchy, used, placed):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4 + patchy))).add_prefix("x")
    frame.iloc[:70, 4:] = np.nan
    result = cluster(frame)
    assert (len(result.recipe.used), sum(result.sizes)) == (used, placed)
