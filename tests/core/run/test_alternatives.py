"""Other ways to group the rows: what is shown, and that it is what one then gets."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import kmeans_core
from kmeans_core import cluster
from kmeans_core.base.progress import Cancelled, Progress
from kmeans_core.run.alternatives import bench, find
from kmeans_core.run.alternatives.find import find_alternatives
from kmeans_core.run.alternatives.sources import curved_groups, groups_apart, oval_groups
from kmeans_core.run.clusterer import Clusterer, run
from kmeans_core.run.findings import Findings

SAMPLES = Path(__file__).parents[3] / "resources" / "samples"


def frame(points):
    return pd.DataFrame(points).add_prefix("x")


def found_for(result):
    return list(find_alternatives(Findings(result)))


def score_of_the_first(result, truth):
    first = next(find_alternatives(Findings(result)))
    return adjusted_rand_score(truth, run(result.source, first.recipe).labels)


def shapes_claimed(findings):
    own = bench.Bench(findings, Progress())
    return oval_groups(own) + curved_groups(own)


def two_families(rows=300):
    """Four columns hold three groups, and two other columns hold two unrelated groups."""
    random = np.random.default_rng(0)
    sizes, tastes = random.integers(3, size=rows), random.integers(2, size=rows)
    centers = np.column_stack([sizes] * 4 + [tastes] * 2)
    return frame(centers + random.normal(0, 0.15, centers.shape)), sizes, tastes


def test_they_differ_from_the_result_and_each_other_and_fill_the_three_roles():
    result = cluster(SAMPLES / "diabetes.csv")
    coarse, fine, other = others = kmeans_core.alternatives(result)
    for one, another in combinations([result, *others], 2):
        assert adjusted_rand_score(one.labels, another.labels) < 0.81
    assert coarse.k <= 3 and 4 <= fine.k <= 6
    assert (other.recipe.method, other.recipe.used) != (
        "kmeans",
        result.recipe.used,
    ) or other.recipe.distance == "decorrelated"
    assert all(each.title.startswith(str(each.k)) and min(each.shares) > 0.04 for each in others)


def test_groups_in_another_family_of_columns_are_shown():
    table, _, tastes = two_families()
    result = cluster(table, 3, distance="plain")
    others = kmeans_core.alternatives(result)
    best = max(adjusted_rand_score(tastes, each.labels) for each in [result, *others])
    assert best > 0.95


def test_a_card_is_exact_for_a_table_larger_than_the_sample(monkeypatch):
    monkeypatch.setattr(bench, "_MOST_ROWS", 150)
    table, _, _ = two_families(900)
    table.iloc[::7, 1] = np.nan
    table["w"] = 1 + np.arange(900) % 3
    result = cluster(table, row_weight="w", where="x0 > -0.1", excluded_rows=[3, 4])
    others = found_for(result)
    assert others
    for other in others:
        taken = run(result.source, other.recipe)
        assert (taken.sizes, taken.shares, taken.names) == (other.sizes, other.shares, other.names)


def test_a_very_large_table_gets_no_answer_that_copies_its_points(monkeypatch):
    monkeypatch.setattr(bench, "_MOST_CELLS_TO_COPY", 100)
    result = cluster(two_families()[0])
    others = found_for(result)
    assert others
    for other in others:
        assert other.recipe == replace(result.recipe, k=other.k, distance="plain")


def test_a_size_limit_and_column_weights_hold_for_every_answer():
    result = cluster(two_families()[0], min_share=0.2, weights={"x5": 2})
    others = found_for(result)
    assert others
    for other in others:
        assert min(other.shares) >= 0.195 and other.recipe.why_no_weights is None


def test_the_search_can_be_cancelled():
    class Impatient(Progress):
        checks = 0

        def check(self):
            self.checks += 1
            if self.checks > 20:
                raise Cancelled

    with pytest.raises(Cancelled):
        next(find_alternatives(Findings(cluster(two_families()[0])), Impatient()))


def test_a_new_source_joins_the_others(monkeypatch):
    def wards(own):
        return own.attempt(own.recipe_with(k=5, method="ward"), "{} by Ward", "A tree.")

    monkeypatch.setattr(find, "SOURCES", (wards,))
    (other,) = found_for(cluster(two_families()[0], 2))
    assert (other.title, other.recipe.method) == ("5 by Ward", "ward")


@pytest.mark.parametrize(
    "values", [[1, 2], [1, 1, 1, 2, 2, 2], [0] * 50 + [1], [*range(5)], [0, 0, 5, 5, 9, 9] * 9]
)
def test_tiny_tables_get_only_answers_that_run(values):
    result = cluster(pd.DataFrame({"a": values}), columns=["a"])
    for other in kmeans_core.alternatives(result):
        assert other.k > 1 and adjusted_rand_score(result.labels, other.labels) < 0.9


@pytest.mark.parametrize("name", ["tilted", "angles", "rings"])
def test_the_first_mends_the_reference_shapes(shared_data, name):
    path = shared_data / f"shapes/{name}.csv"
    result, truth = cluster(path, distance="plain", method="kmeans"), pd.read_csv(path)["group"]
    assert score_of_the_first(result, truth) >= 0.95


def test_the_first_mends_the_tilted_sample():
    path = SAMPLES / "tilted_synthetic.csv"
    assert score_of_the_first(cluster(path, distance="plain"), pd.read_csv(path)["habit"]) >= 0.95


@pytest.mark.parametrize(
    ("draw", "distance"), [(make_moons, "plain"), (partial(make_circles, factor=0.4), "adapted")]
)
def test_the_first_mends_curved_groups(draw, distance):
    points, truth = draw(500, noise=0.05, random_state=0)
    result = cluster(frame(points), distance=distance, method="kmeans")
    assert score_of_the_first(result, truth) >= 0.95


def test_stripes_that_decorrelation_leaves_round_get_the_adapted_distance_and_a_verdict():
    rng = np.random.default_rng(0)
    truth, along = rng.integers(3, size=500), rng.normal(0, 10, (500, 2))
    across = 3 * truth + rng.normal(0, 0.4, 500)
    stripes = frame(np.column_stack([along, along.sum(axis=1) + across]))
    assert Findings(cluster(stripes, scale="clipped")).verdict().level == "clear"
    result = cluster(stripes, distance="plain", scale="zscore")
    assert score_of_the_first(result, truth) >= 0.95
    assert Findings(result).verdict().level == "clear"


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
def test_no_other_shape_is_claimed_where_there_is_none(draw):
    findings = Findings(cluster(frame(draw(np.random.default_rng(0)))))
    assert not shapes_claimed(findings)


@pytest.mark.parametrize("name", ["kdd98_donors", "pima_diabetes", "mall_customers"])
def test_no_other_shape_is_claimed_in_ordinary_tables(shared_data, name):
    findings = Findings(cluster(shared_data / f"real/{name}.csv"))
    assert not shapes_claimed(findings)


def survey():
    """Two batteries in words, with "Don't know", each of which follows a trait of its own."""
    random = np.random.default_rng(1)
    words = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    traits = random.choice([1, 3], (240, 2))[:, [0, 0, 0, 0, 0, 1, 1, 1]]
    answers = words[traits + random.integers(-1, 2, traits.shape)]
    answers[random.random(answers.shape) < 0.02] = "Don't know"
    return pd.DataFrame(answers).add_prefix("q=")


@pytest.mark.parametrize(
    ("table", "given"),
    [
        (lambda: two_families()[0], ["-k", 3, "--method", "ward", "--scale", "robust"]),
        (lambda: two_families()[0], ["-k", 2, "--columns", "x0", "x1", "x2", "x4", "--no-log"]),
        (survey, ["--columns", *(f"q={i}" for i in range(7))]),
    ],
)
def test_adding_its_options_to_the_command_gives_each_alternative(cli, tmp_path, table, given):
    table().to_csv(file := tmp_path / "rows.csv", index=False)
    command = "cluster", file, *given
    listed = cli(*command, "--json", "--details", "--save", tmp_path / "a.kmeans").json
    expected = kmeans_core.alternatives(kmeans_core.load(tmp_path / "a.kmeans"))
    assert expected
    for entry, other in zip(listed["alternatives"], expected, strict=True):
        assert entry.keys() == {"title", "k", "options"}
        assert (entry["title"], entry["k"]) == (other.title, other.k)
        saving = "--save", tmp_path / "b.kmeans", "-o", tmp_path / "out.csv"
        assert cli(*command, *entry["options"], *saving).status == 0
        assert np.array_equal(kmeans_core.load(tmp_path / "b.kmeans").labels, other.labels)


def test_details_list_them_in_python_too_but_not_after_an_edit():
    table = two_families()[0]
    result = cluster(table, 3, details=True)
    titles = [entry["title"] for entry in result.details["alternatives"]]
    assert titles and titles == [other.title for other in found_for(result)]
    assert cluster(table, 3, merge="1+2", details=True).details["alternatives"] == []


def test_a_method_that_ignores_row_weights_is_refused_on_reused_points():
    result = cluster(two_families()[0].assign(w=np.arange(300) % 3 + 1), 2, row_weight="w")
    last = Clusterer(result.source, result.recipe)
    with pytest.raises(kmeans_core.UserError, match="row weights"):
        Clusterer(result.source, replace(result.recipe, method="ward"), last=last)


def test_dense_groups_say_how_many_rows_they_leave_out(monkeypatch):
    points, _ = make_moons(500, noise=0.04, random_state=0)
    noise = np.random.default_rng(0).uniform(-1.5, 2.5, (80, 2))
    result = cluster(frame(np.vstack([points, noise])), 5, method="kmeans")
    monkeypatch.setattr(find, "next_to_show", lambda each, *_: each[-1] if each else None)
    monkeypatch.setattr(find, "SOURCES", (groups_apart,))
    dense = found_for(result)[0]
    labels = run(result.source, dense.recipe).labels
    assert dense.title.endswith("dense groups")
    assert dense.left_out == pytest.approx(np.mean(labels < 0)) and dense.left_out > 0.05
