import csv
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from kmeans_core.base.notices import UserError
from kmeans_core.base.threads import thread_count
from kmeans_core.methods.kmeans.fit import MAX_K, kmeans, quick_fit


def groups(rows, columns, count, spread, seed=0):
    rng = np.random.default_rng(seed)
    centers = rng.normal(0, spread, (count, columns))
    return centers[rng.integers(count, size=rows)] + rng.normal(size=(rows, columns))


def squares(points, centers):
    return np.array([((points - center) ** 2).sum(axis=1) for center in centers])


def plain_kmeans(points, centers, iterations):
    """Centres, labels and cost; None if a cluster runs empty, which plain k-means leaves open."""
    for _ in range(iterations + 1):
        used, table = centers, squares(points, centers)
        labels = table.argmin(axis=0)
        if len(set(labels)) < len(centers):
            return None
        centers = np.array([points[labels == i].mean(axis=0) for i in range(len(centers))])
    return used, labels, table.min(axis=0).sum()


def assert_sound(points, found, k):
    table = squares(points, found.centers)
    own = table[found.labels, np.arange(len(points))]
    assert len(found.centers) == len(np.unique(found.labels)) == k
    assert np.all(own <= table.min(axis=0) * (1 + 1e-14))
    assert found.cost == pytest.approx(own.sum(), rel=1e-12, abs=0)


def numbers_of(path):
    with path.open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    keep = [i for i, name in enumerate(header) if name != "label" and not rows[0][i].isalpha()]
    return np.array(rows)[:, keep].astype(float)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(12, 400),
    columns=st.integers(1, 20),
    k=st.integers(1, 12),
    iterations=st.integers(0, 25),
    offset=st.sampled_from([0, 1e3, -1e6]),
)
def test_iterations_from_given_centres_are_plain_kmeans(seed, rows, columns, k, iterations, offset):
    points = groups(rows, columns, 4, 2, seed) + offset
    found = kmeans(points, k, init=points[:k], max_iter=iterations)
    assert_sound(points, found, k)
    if expected := plain_kmeans(points, points[:k], iterations):
        np.testing.assert_allclose(found.centers, expected[0], rtol=1e-12, atol=1e-12)
        np.testing.assert_array_equal(found.labels, expected[1])
        assert found.cost == pytest.approx(expected[2], rel=1e-7, abs=1e-15)


def test_iterations_on_a_large_table_never_rise_and_end_at_scikit_learns_cost():
    points = groups(70_000, 4, 5, 1)
    costs = [kmeans(points, 9, init=points[:9], max_iter=n).cost for n in (0, 1, 2, 5, 20, 40)]
    peer = KMeans(9, init=points[:9], n_init=1, max_iter=40, tol=0).fit(points)
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] == pytest.approx(peer.inertia_, rel=1e-10)


@settings(max_examples=30)
@given(seed=st.integers(0, 10**6), rows=st.integers(4, 8), k=st.integers(2, 3))
def test_a_tiny_table_gets_the_best_of_all_partitions(seed, rows, k):
    points = np.random.default_rng(seed).normal(size=(rows, 2)).round(1)
    shares = np.array([*product(range(k), repeat=rows)])[:, None] == np.arange(k)[:, None]
    explained = ((shares @ points) ** 2).sum(axis=2) / np.maximum(shares.sum(axis=2), 1)
    best = (points**2).sum() - explained.sum(axis=1).max()
    assert kmeans(points, k, seed).cost == pytest.approx(best)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), rows=st.sampled_from([60, 900, 5_000]), k=st.integers(2, 9))
def test_the_default_is_no_worse_than_plain_kmeans_and_rests_on_its_means(seed, rows, k):
    points = groups(rows, 3, 5, 3, seed)
    found = kmeans(points, k, seed)
    assert_sound(points, found, k)
    np.testing.assert_allclose(plain_kmeans(points, found.centers, 1)[0], found.centers, atol=1e-9)
    if plain := plain_kmeans(points, points[:k], 30):
        assert found.cost <= plain[2] * 1.001


# Each leaves the four groups' rows in their groups, and maybe adds groups of its own.
HARD = {
    "offset": (lambda x: x + 1e9, 4),
    "unscaled": (lambda x: np.c_[x * 1e6, x[::-1] * 1e-6], 4),
    "far outlier": (lambda x: np.r_[x, [[1e12, 0, 0]]], 5),
    "far apart": (lambda x: np.r_[x, x + 1e9], 8),
    "repeats": (lambda x: np.r_[x, np.full((3 * len(x), 3), 500.0)], 5),
    "huge": (lambda x: x * 1e60, 4),
    "tiny": (lambda x: x * 1e-60, 4),
    "huge constant": (lambda x: np.c_[x, np.full(len(x), 1.7e18)], 4),
}


@pytest.mark.parametrize("rows", [200, 20_000])
@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize("fit", [kmeans, quick_fit])
def test_hard_numbers_hide_no_group(fit, name, rows):
    truth = np.arange(rows) % 4
    spoil, k = HARD[name]
    points = spoil(30 * np.eye(4, 3)[truth] + np.random.default_rng(1).normal(size=(rows, 3)))
    found = fit(points, k, 0)
    assert_sound(points, found, k)
    assert len(set(zip(truth, found.labels, strict=False))) == len(set(found.labels[:rows])) == 4


def test_a_long_tail_is_not_missed():
    points = np.random.default_rng(0).standard_t(1.5, (100_000, 2))
    found = kmeans(points, 6)
    assert_sound(points, found, 6)
    assert found.cost <= KMeans(6, n_init=10, random_state=0).fit(points).inertia_ * 1.001


def test_many_clusters_each_find_their_group():
    points = groups(12_000, 6, 60, 30)
    found = kmeans(points, 60)
    assert_sound(points, found, 60)
    assert found.cost < 1.02 * points.size  # the groups' own scatter


def test_a_wide_table():
    points = groups(2_500, 600, 3, 0.5)
    found = kmeans(points, 3)
    assert_sound(points, found, 3)
    assert found.cost < 1.01 * points.size


@pytest.mark.parametrize("outlier", [0, 1e9])
def test_faint_groups_in_many_columns_are_found(outlier):
    rng = np.random.default_rng(0)
    truth = np.arange(2_100) % 6
    points = rng.normal(0, 0.3, (6, 300))[truth] + rng.normal(size=(2_100, 300))
    points[0] += outlier
    k = 7 if outlier else 6
    found = kmeans(points, k)
    assert_sound(points, found, k)
    assert adjusted_rand_score(truth, found.labels) > 0.97


@pytest.mark.parametrize("apart", [30, 1e6])
def test_a_large_tables_centres_are_its_means(apart):
    points = groups(40_000, 3, 4, apart) + 1e4
    found = kmeans(points, 4)
    means = [points[found.labels == cluster].mean(axis=0) for cluster in range(4)]
    np.testing.assert_allclose(found.centers, means, rtol=0, atol=1e-4)


def test_iterations_on_a_large_table_find_the_means_of_groups_too_tight_for_float32():
    truth = np.arange(40_000) % 3
    points = 1e9 * np.eye(3)[truth] + np.random.default_rng(0).normal(size=(40_000, 3))
    found = kmeans(points, 3, init=0.9e9 * np.eye(3), max_iter=5)
    means = [points[truth == group].mean(axis=0) for group in range(3)]
    np.testing.assert_allclose(found.centers, means, rtol=0, atol=1e-3)


def test_close_pairs_among_many_far_groups_are_told_apart():
    rng = np.random.default_rng(0)
    far = rng.normal(0, 1e6, (10, 3))
    middles = np.r_[far, far[:3] + 12]
    truth = np.arange(6_000) % 13
    for seed in range(3):
        found = kmeans(middles[truth] + rng.normal(size=(6_000, 3)), 13, seed)
        assert adjusted_rand_score(truth, found.labels) == 1


def test_a_few_far_rows_get_their_cluster_though_most_starts_agree():
    points = groups(20_000, 4, 3, 8)
    points[:5] += 400
    for seed in range(5):
        labels = kmeans(points, 4, seed).labels
        assert np.flatnonzero(labels == labels[0]).tolist() == [0, 1, 2, 3, 4]


def test_threads_and_memory_order_change_nothing():
    points = groups(150_000, 5, 6, 1)
    expected = kmeans(points, 7)
    for threads, order in (1, "C"), (2, "F"), (8, "F"):
        with thread_count(threads):
            found = kmeans(np.asarray(points, order=order), 7)
        np.testing.assert_array_equal(found.labels, expected.labels)
        np.testing.assert_array_equal(found.centers, expected.centers)


@pytest.mark.parametrize("init", [[[0, 0]] * 4, [[0, 0], [1e9, 0], [0, 1e30], [-1e9, 5]]])
def test_unused_centres_are_given_rows(init):
    points = groups(500, 2, 3, 5).round()
    for iterations in 0, 10:
        assert_sound(points, kmeans(points, 4, init=init, max_iter=iterations), 4)


@pytest.mark.parametrize("rows", [30, 60_000])
def test_rare_rows_among_repeats_count_as_distinct(rows):
    points = np.full((rows, 2), 0.1)
    points[[7, 8, 23], 0] = 0.2, 0.1 + 1e-12, 5
    assert_sound(points, kmeans(points, 3), 3)
    assert kmeans(points, 4).cost == 0
    with pytest.raises(UserError, match="Only 4 distinct rows"):
        kmeans(points, 5)


def test_a_rectangle_is_never_cut_the_long_way(cases):
    points = numbers_of(cases / "rectangle.csv")
    for seed in range(20):
        assert kmeans(np.random.default_rng(seed).permutation(points), 2, seed).cost == 16


def test_two_pairs_at_a_large_offset(cases):
    found = kmeans(numbers_of(cases / "large_offset.csv"), 2)
    assert (found.cost, np.bincount(found.labels).tolist()) == (1.0, [2, 2])


def test_too_few_distinct_rows_come_with_a_fix(cases):
    points = numbers_of(cases / "two_values.csv")
    with pytest.raises(UserError, match="Only 2 distinct rows exist") as refusal:
        kmeans(points, 3)
    assert [(fix.target, fix.changes) for fix in refusal.value.fixes] == [("recipe", {"k": 2})]
    assert_sound(points, quick_fit(points, 3, 0), 2)


def test_published_optima(shared_data):
    with (shared_data / "optima" / "best_known.csv").open(encoding="utf-8") as file:
        for case in csv.DictReader(file):
            found = kmeans(numbers_of(shared_data / "optima" / case["file"]), int(case["k"]))
            assert found.cost <= float(case["cost"]) * 1.0001, case


PAIR = [[0.0, 1.0], [2.0, 3.0]]


@pytest.mark.parametrize(
    ("array", "arguments", "words"),
    [
        ([[0, np.nan], [1, 2]], {}, "missing"),
        ([[0, np.inf], [1, 2]], {}, "infinite"),
        ([[0, 1e200], [1, 2]], {}, "too large"),
        ([[1e-200], [2e-200]], {}, "Rescale"),
        ([1, 2, 3], {}, "two axes"),
        (np.empty((0, 2)), {}, "at least one"),
        ([["a", "b"]], {}, "real number"),
        ([[1j, 2], [3, 4]], {}, "real number"),
        (PAIR, {"k": 0}, "from 1"),
        (PAIR, {"k": MAX_K + 1}, "to 1,000"),
        (PAIR, {"k": 1.5}, "whole number"),
        (PAIR, {"seed": -1}, "not negative"),
        (PAIR, {"max_iter": 3}, "init"),
        (PAIR, {"init": [[0, 1]]}, "shape"),
        (PAIR, {"init": [[0, 1], [2, np.nan]]}, "missing"),
    ],
)
def test_bad_input_is_refused_in_words(array, arguments, words):
    with pytest.raises(UserError, match=words):
        kmeans(array, **{"k": 2, **arguments})


def test_quick_fit_weighs_a_row_like_its_repeats():
    points = groups(300, 2, 3, 10)
    weights = np.random.default_rng(0).integers(1, 9, len(points))
    found = quick_fit(points, 3, 0, weights=weights.astype(float))
    assert found.cost == pytest.approx(kmeans(points.repeat(weights, axis=0), 3).cost, rel=1e-4)
    alone = quick_fit(points, 1, 0, weights=weights.astype(float)).centers[0]
    np.testing.assert_allclose(alone, np.average(points, axis=0, weights=weights), atol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_fewer_clusters_than_groups_are_the_best_way_to_join_them(seed):
    rng = np.random.default_rng(3)
    middles = rng.normal(0, 3, (8, 50))
    points = np.repeat(middles, 1_500, axis=0) + rng.normal(0, 0.01, (12_000, 50))
    best = min(
        sum(middles[sides == side].var(axis=0).sum() * (sides == side).sum() for side in set(sides))
        for sides in map(np.array, product([0], *[range(3)] * 7))
    )
    assert kmeans(points, 3, seed).cost == pytest.approx(1_500 * best, rel=1e-4)
