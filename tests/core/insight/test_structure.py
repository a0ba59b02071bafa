import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine, make_blobs
from sklearn.preprocessing import scale

from kmeans_core import cluster
from kmeans_core.insight.verdict.copula import tables_like
from kmeans_core.insight.verdict.margins import one_humped
from kmeans_core.insight.verdict.sample import JudgedRows
from kmeans_core.insight.verdict.structure import judge_rows
from kmeans_core.run.findings import Findings
from tests.benchmarks.accuracy_families import generate
from tests.benchmarks.verdict_noise import TUNED_ON, noise


def judge(points, **options):
    return judge_rows(JudgedRows.of_numbers(points), 10, 0, **options)


@pytest.mark.parametrize("columns", [2, 8])
@pytest.mark.parametrize("correlation", [0, 0.8])
@pytest.mark.parametrize("kind", ["uniform", "normal"])
def test_noise_has_no_structure(kind, correlation, columns):
    noise = getattr(np.random.default_rng(0), kind)(size=(300, columns))
    mixer = np.linalg.cholesky(correlation + (1 - correlation) * np.eye(columns))
    verdict = judge(scale(noise @ mixer.T))
    assert verdict.level == "none"
    assert "usable" not in verdict.text  # that depends on the stability
    assert "even" not in verdict.text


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
    frame = pd.DataFrame(draw(np.random.default_rng(0))).add_prefix("x")
    result = cluster(frame, 2, columns=list(frame), log=[], scale="zscore", distance="plain")
    assert Findings(result).verdict().level != "clear"


def test_steps_are_not_groups_after_decorrelation():
    ratings = np.random.default_rng(0).integers(3, size=(250, 2)) * 1.0
    assert judge(ratings, decorrelate=True).level == "none"


@pytest.mark.parametrize(("gap", "level"), [(0.5, "none"), (2.2, "weak"), (7, "clear")])
def test_the_verdict_follows_the_gap(gap, level):
    points, _ = make_blobs(600, centers=gap * np.eye(4), random_state=0)
    assert judge(points).level == level


def test_an_outlier_hides_no_groups():
    points = scale(load_wine().data)
    points[0] = 1e4
    assert judge(points).level != "none"


@pytest.mark.parametrize("name", ["wine", "penguins", "old_faithful"])
def test_known_groups_are_seen(shared_data, name):
    assert Findings(cluster(shared_data / f"real/{name}.csv")).verdict().level == "clear"


def verdict_of(frame, **settings):
    columns = list(frame.columns)
    return Findings(cluster(frame, 2, columns=columns, **settings)).clusterer().verdict()


@pytest.mark.parametrize("name", ["ecoli", "zoo"])
def test_known_groups_among_flags_are_seen(shared_data, name):
    frame = pd.read_csv(shared_data / f"known_groups/{name}.csv").drop(columns="group")
    assert verdict_of(frame).level == "clear"


@pytest.mark.parametrize("name", ["happy_and_unhappy", "repeated_rows"])
def test_two_plain_camps_of_twenty_are_clear(cases, name):
    assert verdict_of(pd.read_csv(cases / f"defaults/{name}.csv")).level == "clear"


@pytest.mark.parametrize("family", ["flags", "ratings", "categories", "gaps"])
@pytest.mark.parametrize(("rows", "groups"), [(40, 2), (300, 4)])
def test_groups_are_seen_in_any_kind_of_column(family, rows, groups):
    assert verdict_of(generate(family, rows, groups, seed=500)[0]).level == "clear"


def test_few_tables_without_groups_are_said_to_have_some():
    frames = [noise(family, 60, seed) for family in TUNED_ON for seed in range(500, 504)]
    alarms = [verdict_of(frame, scale="clipped").level != "none" for frame in frames]
    assert np.mean(alarms) <= 0.05


def test_rows_that_share_a_donor_are_no_group():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 14))).mask(rng.random((80, 14)) < 0.35)
    assert verdict_of(frame.add_prefix("x"), missing="partial").level == "none"


def test_a_valley_is_filled_but_steps_and_a_ceiling_stay():
    ratings = np.repeat([1.0, 2, 3, 4, 5, 6, 7], [5, 40, 2, 2, 40, 5, 30])
    values, counts = np.unique(one_humped(ratings), return_counts=True)
    assert values.tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert counts[-1] == 30
    assert counts[2:4].min() >= 10


def test_references_keep_the_correlations_of_ratings():
    hidden = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 1_000)
    ratings = np.rint(hidden).clip(-1, 1)
    reference = next(tables_like(ratings, [slice(0, 1), slice(1, 2)], 0))
    assert np.corrcoef(reference.T) == pytest.approx(np.corrcoef(ratings.T), abs=0.04)


def test_memory_is_linear_in_the_columns():
    points = np.random.default_rng(0).normal(size=(30, 2_000))
    tracemalloc.start()
    verdict = judge(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdict.level == "none"
    assert peak < 20 * points.nbytes  # a square matrix alone would be 67 times


def test_a_count_that_clipping_leaves_almost_a_flag_keeps_its_gap():
    counts = np.repeat([0, 1, 1.01], [80, 19, 1])
    assert np.count_nonzero(one_humped(counts) == 0) == 80
