"""Auto's answer does not depend on how a table is sorted, and hardly on the seed."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from kmeans_core import cluster
from kmeans_core.numerics.content_order import fast_argsort
from kmeans_core.run.alternatives.find import find_alternatives
from kmeans_core.run.auto.rivals import rival_answers
from kmeans_core.run.clusterer import run
from kmeans_core.run.findings import Findings
from tests.benchmarks.accuracy_families import generate


def without_groups(family, rows):
    """Such a table has many equally good answers, so any change in the random draws shows."""
    frame, _ = generate(family, rows, 1, 0)
    if family == "skewed":
        frame["near copy"] = frame["amount_1"] ** 0.9
    return frame


@pytest.mark.parametrize(
    ("family", "rows"),
    [("skewed", 300), ("gaps", 2_500), ("ratings", 400), ("categories", 300), ("round", 40_000)],
)
def test_shuffled_rows_and_reversed_columns_give_the_same_clusters(family, rows):
    frame, order = without_groups(family, rows), np.random.default_rng(0).permutation(rows)
    labels = cluster(frame.iloc[order, ::-1].reset_index(drop=True)).labels
    assert adjusted_rand_score(cluster(frame).labels[order], labels) == 1


def test_the_fast_sort_is_numpys_even_where_keys_differ_in_their_last_bits():
    rng = np.random.default_rng(0)
    keys = rng.integers(-50, 50, 5_000) + rng.integers(3, size=5_000) * 1e-13
    assert np.array_equal(keys[fast_argsort(keys)], np.sort(keys))


@pytest.mark.parametrize("seed", range(3))
def test_fifteen_groups_that_overlap_are_counted_with_any_seed(shared_data, seed):
    frame = pd.read_csv(shared_data / "optima/s3.csv").drop(columns="label")
    assert cluster(frame, seed=seed).k == 15


def test_random_answers_with_many_gaps_do_not_get_a_cluster_for_each_donor():
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.choice([*"ABCDEFGH"], (180, 80))).add_prefix("Item ")
    result = cluster(answers.mask(rng.random(answers.shape) < 0.43))
    assert result.k <= result.recipe.k_max == 10


def two_pairs(apart):
    """Two far pairs of groups. Within a pair, the groups lie `apart` deviations from each other."""
    truth = np.arange(600) % 4
    centers = np.array([[0, 0], [0, apart], [30, 0], [30, apart]])
    points = np.random.default_rng(0).normal(centers[truth])
    return pd.DataFrame(points, columns=["width", "height"]), truth


def test_the_best_rival_of_four_groups_is_their_two_pairs_and_its_recipe_gives_them():
    frame, truth = two_pairs(6)
    result = cluster(frame)
    rivals = rival_answers(result.prepared, result.recipe, result.k)
    assert result.k == 4
    gaps = [rival.score_gap for rival in rivals]
    assert gaps == sorted(gaps, reverse=True) and not rivals[0].is_tie
    pairs = next(rival for rival in rivals if rival.recipe.k == 2)
    assert adjusted_rand_score(truth // 2, run(result.source, pairs.recipe).labels) == 1
    assert pairs.agreement == pytest.approx(adjusted_rand_score(truth, truth // 2), abs=0.02)


def test_a_tie_is_named_and_both_answers_are_given():
    result = cluster(two_pairs(3.1)[0])
    rival = rival_answers(result.prepared, result.recipe, result.k)[0]
    assert rival.is_tie and {result.k, rival.recipe.k} == {2, 4}
    titles = [other.title for other in find_alternatives(Findings(result))]
    assert f"A tie: {rival.recipe.k} groups" in titles


@pytest.mark.parametrize("odd_value", [0, -7.25])
def test_money_in_cents_gives_the_same_points_although_its_log_needs_an_offset(odd_value):
    frame = without_groups("skewed", 400)
    frame.iloc[:12, :2] = odd_value
    dollars, cents = cluster(frame), cluster(frame * 100)
    assert {"log1p", "signed_log"} & {step.form for step in dollars.model.preparation.steps}
    assert cents.prepared.points == pytest.approx(dollars.prepared.points)
    assert np.array_equal(cents.labels, dollars.labels)
    column = dollars.model.preparation.steps[0]
    inside = np.abs(dollars.prepared.points[:, 0]) < 0.1  # where nothing is clipped
    restored = column.in_own_units(dollars.prepared.points[inside, 0])
    assert restored == pytest.approx(frame[column.name][inside].to_numpy())
