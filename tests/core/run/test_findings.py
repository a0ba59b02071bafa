import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from kmeans_core import cluster
from kmeans_core.numerics.pca import principal_components
from kmeans_core.run.compare.two_runs import compare, raw_run
from kmeans_core.run.findings import Findings
from kmeans_core.run.looks import Look
from kmeans_core.run.segments.given_names import GivenName
from kmeans_gui.base.assets import resource

DONORS = resource("samples/donors_synthetic.csv")
PATIENTS = resource("samples/patients_synthetic.csv")


@pytest.fixture(scope="module")
def donors():
    result = cluster(DONORS, 4)
    return result, pd.read_csv(DONORS)[result.labels >= 0].groupby(result.assignment.labels)


def by_name(profiles):
    return {found.column.name: found for found in profiles}


def test_quartiles_and_shares_agree_with_pandas(donors):
    result, groups = donors
    used, others = map(by_name, Findings(result).with_quartiles())
    expected = groups.average_gift.quantile([0.25, 0.5, 0.75]).unstack()
    np.testing.assert_allclose(used["average_gift"].quartiles[:-1], expected)
    shares = groups.channel.value_counts(normalize=True).unstack()[list(others["channel"].levels)]
    np.testing.assert_allclose(others["channel"].shares[:-1], shares)


def test_a_yes_no_outcome_has_a_rate_and_a_lift(donors):
    result, groups = donors
    renewed = by_name(Findings(result).other_profiles())["renewed"]
    rates = groups.renewed.agg(lambda answers: (answers == "Yes").mean())
    whole = (groups.obj.renewed == "Yes").mean()
    np.testing.assert_allclose(renewed.lifts[:-1, renewed.outcome], rates / whole)


def test_the_undiagnosed_group_is_found():
    result = cluster(PATIENTS)
    diagnosed = Findings(result).other_profiles()[0]
    assert diagnosed.column.name == "diabetes_diagnosed"
    assert diagnosed.known[:-1].tolist() == list(result.sizes)
    group = diagnosed.shares[:-1, 0].argmax()
    assert diagnosed.counts[group, 0] > 0.85 * diagnosed.counts[-1, 0]
    assert "fasting glucose" in result.names[group] or "hba1c" in result.names[group]


def test_an_outcome_known_for_few_rows_counts_only_those():
    frame = pd.DataFrame({"x": np.r_[np.zeros(50), np.ones(50) * 9] + np.linspace(0, 1, 100)})
    frame["ill"] = np.nan
    frame.loc[[0, 1, 2, 3, 50, 51], "ill"] = [0, 0, 0, 1, 1, 1]
    (ill,) = Findings(cluster(frame, 2, columns=["x"])).other_profiles()
    assert ill.known.tolist() == [4, 2, 6]
    assert ill.shares[:, ill.outcome].tolist() == [0.25, 1, 0.5]


def test_ones_and_blanks_are_a_mark():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 50, 51], "fraud": [None, None, None, 1, 1, 1]})
    (fraud,) = Findings(cluster(frame, 2, columns="x")).other_profiles()
    assert fraud.shares[:, fraud.outcome].tolist() == [0.25, 1, 0.5]


def test_a_pinned_run_keeps_its_own_means():
    frame = pd.DataFrame({"x": [0, 10, 20, 300, 310]})
    pinned, marked = (cluster(frame, 2, log=[], missing_values={"x": m}) for m in ([], 0))
    ((here, there),) = compare(marked, pinned).profiles
    assert (here.means[0], there.means[0]) == (15, 10)


def test_typical_rows_are_the_nearest_and_the_furthest(donors):
    result, _ = donors
    nearest, furthest = Findings(result).extremes(1, 3)
    ranked = pd.Series(result.distances)[result.labels == 1].sort_values().index
    assert (nearest.tolist(), furthest.tolist()) == (list(ranked[:3]), list(ranked[:-4:-1]))


def test_raw_values_are_swamped_by_the_largest_column(donors):
    result, _ = donors
    raw = raw_run(result)
    comparison = compare(result, raw)
    assert raw.prepared.rows.tolist() == result.prepared.rows.tolist()
    assert comparison.overlap.agreement == pytest.approx(
        adjusted_rand_score(result.assignment.labels, raw.assignment.labels)
    )
    assert (
        comparison.drivers[0]["average_gift"] < 0.4 < 0.95 < comparison.drivers[1]["average_gift"]
    )
    assert {name for name, *_ in comparison.settings} == {"Log of", "Scaling"}


def test_a_name_follows_its_cluster_only_where_the_match_is_clear():
    given = GivenName(Look("Loyal"), np.arange(10))
    assert given.cluster_in(np.repeat([1, 0], [9, 21]), (21, 9)) == 1
    assert given.cluster_in(np.repeat([1, 2, 0], [5, 5, 20]), (20, 5, 5)) is None


@pytest.mark.parametrize("shape", [(200, 5), (8, 30)])
def test_the_overview_is_the_principal_components(shape):
    points = np.random.default_rng(0).normal(size=shape) * np.arange(1, shape[1] + 1)
    ours, theirs = principal_components(points), PCA(2).fit(points)
    np.testing.assert_allclose(ours.shares, theirs.explained_variance_ratio_)
    np.testing.assert_allclose(abs(ours.axes.T @ theirs.components_.T), np.eye(2), atol=1e-8)


@pytest.mark.parametrize(("apart", "level"), [(0, "none"), (4_000, "clear")])
def test_a_signed_log_makes_no_groups_of_losses_and_gains(apart, level):
    random = np.random.default_rng(0)
    profit = 300 * random.standard_t(3, 900) + apart * random.choice([-1, 1], 900)
    result = cluster(pd.DataFrame({"profit": profit, "age": random.normal(size=900)}), log="profit")
    assert Findings(result).verdict().level == level


def test_codes_are_profiled_as_shares_and_survey_weights_not_at_all():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.random(90), "Region": [1, 2, 3] * 30})
    found = Findings(cluster(frame.assign(WTINT2YR=random.random(90)), 2)).other_profiles()
    assert [(each.column.name, set(each.levels)) for each in found] == [("Region", {"1", "2", "3"})]


def test_an_outcome_has_no_say_by_default():
    used = cluster(resource("samples/diabetes.csv"), 2).recipe.used
    assert "progression_outcome" not in [choice.name for choice in used]


def test_automatic_names_differ():
    assert len(set(cluster(resource("samples/penguins.csv"), 30).names)) == 30


def test_clusters_that_share_no_row_are_not_matched():
    frame = pd.DataFrame({"x": [0, 0, 0, 0, 5, 9], "y": [0, 0, 5, 9, 0, 0]})
    this, other = (cluster(frame, 3, columns=name, log=[]) for name in "xy")
    comparison = compare(this, other)
    matched = [pair for pair in comparison.pairs if None not in pair]
    assert 0 < len(matched) < 3 and all(len(comparison.rows(*pair)) for pair in matched)


def test_filled_gaps_stay_counted():
    frame = pd.read_csv(resource("samples/penguins.csv"))
    frame.loc[10:14, "body_mass_g"] = np.nan
    counts = {n.name: len(n.rows) for n in cluster(frame, 3, missing="fill").notices}
    assert (counts["filled"], counts["left-out"]) == (5, 2)  # two penguins were never measured
