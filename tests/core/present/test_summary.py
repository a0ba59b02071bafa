"""Every figure of the summary against pandas and SciPy, with and without row weights."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kmeans_core
from kmeans_core.base.progress import SILENT
from kmeans_core.insight.contrasts.dispersion import spread
from kmeans_core.insight.contrasts.significance import (
    chi_squared_test,
    holm,
    kruskal_wallis_test,
    mid_ranks,
    too_skewed_for_welch,
    welch_test,
)
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.profile import profile
from kmeans_core.present.privacy import private_profile
from kmeans_core.present.summary.content import summarise
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.run.findings import Findings
from kmeans_core.shape.steps import Compute
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.read import from_dataframe
from kmeans_gui.base.assets import resource

SCALE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
N = 600


def customers():
    random = np.random.default_rng(3)
    group = random.choice(3, N, p=[0.55, 0.35, 0.1])
    visits = random.normal(np.array([20, 40, 60])[group], 4)
    spend = np.round(random.normal(np.array([200, 300, 3_000])[group], 40), 2)
    return pd.DataFrame(
        {
            "Customer ID": np.arange(N) + 1_000,
            "Visits": visits,
            "Spend": spend,
            "Age": np.where(random.random(N) < 0.1, np.nan, random.normal(45 + group, 9)),
            "Region": random.choice(["North", "East", "West"], N),
            "Churn": np.where(random.random(N) < np.array([0.3, 0.2, 0.1])[group], "Yes", "No"),
            "Happy": random.choice(SCALE, N),
            "Visits a month": visits / 12,
            "Visit band": pd.cut(visits, [0, 22, 41, 99], labels=["few", "some", "many"]),
            "Ticket": spend / visits,
            "w": random.integers(1, 6, N),
        }
    )


def summary_of(frame, *, screen=False, k=3, columns=("Visits", "Spend"), weight=None, **view):
    result = kmeans_core.cluster(frame, k, columns=columns, row_weight=weight, log=[])
    hide = (lambda found, _: private_profile(found, result)) if screen else None
    summary = summarise(result, Findings(result), ViewState(**view), screen=hide)
    return summary, frame.assign(cluster=result.labels, w=frame[weight] if weight else 1)


def numbers(summary, label):
    """The figures of each cell of the first row with this label."""
    grid = summary.table.grid
    row = next(row for row in grid.rows if row.label == label and row.cell)
    return [[figure.value for figure in cell.figures] for cell in grid.cells(row)]


def parts(frame):
    return [*(part for _, part in frame.groupby("cluster")), frame]


def error_of_mean(values, weights):
    offsets = weights * (values - np.average(values, weights=weights))
    return offsets.std() * np.sqrt(len(values)) / weights.sum()


both_ways = pytest.mark.parametrize("weight", [None, "w"])


@both_ways
def test_means_deviations_and_counts(weight):
    summary, frame = summary_of(customers(), weight=weight, table_style="mean")
    for place, part in enumerate(parts(frame)):
        known = part.dropna(subset="Age")
        repeated, n = known.Age.repeat(known.w), len(known)
        deviation = repeated.std(ddof=0) * np.sqrt(n / (n - 1))
        assert numbers(summary, "Age")[place] == pytest.approx([repeated.mean(), deviation])
        assert numbers(summary, "rows with a value")[place] == [n]
        north = part.Region == "North"
        share = np.average(north, weights=part.w)
        assert numbers(summary, "North")[place] == pytest.approx([north.sum(), share])


@both_ways
def test_quartiles(weight):
    summary, frame = summary_of(customers(), weight=weight, table_style="median")
    for place, part in enumerate(parts(frame)):
        expected = part.Age.repeat(part.w).quantile([0.5, 0.25, 0.75]).tolist()
        assert numbers(summary, "Age")[place] == pytest.approx(expected)


@both_ways
def test_totals_and_the_headline(weight):
    summary, frame = summary_of(customers(), weight=weight)
    totals = np.array([part.Spend @ part.w for part in parts(frame)])
    assert np.ravel(numbers(summary, "Spend, total")) == pytest.approx(totals)
    assert np.ravel(numbers(summary, "Spend, share of total")) == pytest.approx(totals / totals[-1])
    size = frame.w[frame.cluster == 2].sum() / frame.w.sum()
    assert summary.headline == f"{size:.0%} of customers make {totals[2] / totals[3]:.0%} of spend"


@pytest.mark.parametrize("name", ["Average spend", "Spending score", "Total cholesterol", "Weight"])
def test_a_level_is_not_totalled_unless_asked(name):
    frame, columns = customers().rename(columns={"Spend": name}), ("Visits", name)
    assert summary_of(frame, columns=columns)[0].totals is None
    assert summary_of(frame, columns=columns, amount=name)[0].totals.column == name


@both_ways
def test_effect_sizes(weight):
    summary, frame = summary_of(customers(), weight=weight, table_style="mean")
    repeated = frame.loc[frame.index.repeat(frame.w)].reset_index()
    ages = repeated.dropna(subset="Age")
    eta = ages.groupby("cluster").Age.transform("mean").var() / ages.Age.var()
    v = stats.contingency.association(pd.crosstab(repeated.cluster, repeated.Region))
    assert numbers(summary, "Age")[-4] == pytest.approx([eta])
    assert numbers(summary, "Region")[-4] == pytest.approx([v])


@pytest.mark.parametrize("weight", [None, "w"])
def test_p_values_are_scipys_with_holms_correction_and_equal_weights_change_nothing(weight):
    frame = customers().assign(w=1_000)
    summary, frame = summary_of(frame, weight=weight, table_style="mean")
    plain = {
        "Age": stats.f_oneway(*(p.Age.dropna() for p in parts(frame)[:-1]), equal_var=False).pvalue
    }
    for label in ("Region", "Churn: Yes", "Happy"):
        table = pd.crosstab(frame.cluster, frame[label.split(":")[0]])
        plain[label] = stats.chi2_contingency(table).pvalue
    floor = 0
    for rank, label in enumerate(sorted(plain, key=plain.get)):
        floor = max(floor, min(1, plain[label] * (len(plain) - rank)))
        assert np.ravel(numbers(summary, label)[-2:]) == pytest.approx([plain[label], floor])


def test_chosen_rows_keep_their_raw_p_and_are_corrected_for_their_own_number():
    whole = summary_of(customers(), table_style="mean")[0]
    two = summary_of(customers(), table_style="mean", table_columns=("Churn", "Region"))[0]
    (raw,), (corrected,) = numbers(two, "Churn: Yes")[-2:]
    assert np.ravel(numbers(whole, "Churn: Yes")[-2:]) == pytest.approx([raw, 5 * raw])
    assert corrected == pytest.approx(2 * raw)
    assert any("correction for 2 tests" in note for note in two.table.notes)


@both_ways
def test_the_median_table_has_scipys_rank_test_and_equal_weights_change_nothing(weight):
    frame = customers().assign(w=1_000).round({"Age": 0})
    summary, frame = summary_of(frame, weight=weight, table_style="median")
    expected = stats.kruskal(*(part.Age.dropna() for part in parts(frame)[:-1])).pvalue
    assert numbers(summary, "Age")[-2] == pytest.approx([expected])


@both_ways
def test_a_skewed_column_without_a_difference_is_significant_one_time_in_twenty(weight):
    random, labels = np.random.default_rng(0), np.repeat(range(4), [500, 300, 175, 25])
    groups, found = Groups(labels, 4, random.lognormal(0, 0.5, 1_000) if weight else None), []
    for values in random.lognormal(size=(2_000, 1_000)):
        spreads = spread(values, groups.means(values), groups, np.ones(4, bool))
        assert too_skewed_for_welch(values, groups, spreads)
        ranks = mid_ranks(values, groups, every := np.ones(4, bool))
        means = groups.means(ranks)
        found.append(kruskal_wallis_test(means, spread(ranks, means, groups, every), every).p)
    assert (np.array(found) < 0.05).mean() == pytest.approx(0.05, abs=0.015)


def test_the_table_of_means_tests_a_skewed_column_by_its_ranks_and_says_so():
    frame = customers().assign(Debt=np.random.default_rng(0).lognormal(size=N))
    summary, frame = summary_of(frame, table_style="mean")
    expected = stats.kruskal(*(part.Debt for part in parts(frame)[:-1])).pvalue
    assert numbers(summary, "Debt")[-2] == pytest.approx([expected])
    assert any(note.endswith("rank test: Debt.") for note in summary.table.notes)


def test_a_column_that_a_used_formula_reads_through_a_chain_of_steps_gets_no_p_value():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(N, 5)), columns=[*"ABCDE"])
    steps = [Compute("AB", "a + B"), Compute("Scale", "AB * C"), Compute("Other", "abs(A) + D")]
    result = kmeans_core.cluster(frame, 3, steps=steps, columns=["Scale"], log=[])
    evidence = Evidence.of(Findings(result), None, SILENT)
    assert set(evidence.tests(evidence.others)) == {"D", "E"}
    summary = summarise(result, Findings(result), ViewState(table_style="mean", outcome="A"))
    assert numbers(summary, "A (linked to Scale)")[-2:] == [[], []]
    assert "A formula links it to Scale" in summary.outcome.caveat


def test_the_weight_column_is_not_weighted_by_itself():
    summary, frame = summary_of(customers(), weight="Spend", table_style="mean")
    for place, part in enumerate(parts(frame)):
        expected = [part.Spend.mean(), part.Spend.std()]
        assert numbers(summary, "Spend")[place] == pytest.approx(expected)
        assert numbers(summary, "Spend, total")[place] == pytest.approx([part.Spend.sum()])


def test_under_unequal_weights_noise_is_significant_one_time_in_twenty():
    random = np.random.default_rng(0)
    levels = from_dataframe(pd.DataFrame({"x": random.choice(list("abc"), N)})).columns[0]
    values = from_dataframe(pd.DataFrame({"x": random.normal(size=N)})).columns[0]
    found = []
    for _ in range(600):
        groups = Groups(random.choice(3, N), 3, 5_000 * random.lognormal(0, 0.7, N))
        means = profile(values, groups).means
        spreads = spread(values.numbers, means, groups, np.ones(3, bool))
        every = np.ones(3, bool)
        tests = welch_test(means, spreads, every), chi_squared_test(profile(levels, groups), every)
        found.append([test.p for test in tests])
    assert (np.array(found) < 0.05).mean(axis=0) == pytest.approx([0.05, 0.05], abs=0.025)


def test_holm_leaves_out_what_was_not_tested():
    assert holm([0.01, np.nan, 0.04]) == pytest.approx([0.02, np.nan, 0.04], nan_ok=True)


def test_used_columns_and_their_repeats_get_no_p_value():
    summary, _ = summary_of(customers(), table_style="mean")
    for label in (
        "Visits",
        "Visits a month (repeats Visits)",
        "Visit band (repeats Visits)",
        "Ticket (repeats Visits and Spend)",
    ):
        assert numbers(summary, label)[-1] == []
    assert any("no p-value" in note for note in summary.table.notes)


def test_the_outcomes_rate_has_wilsons_interval_and_its_lift():
    summary, frame = summary_of(customers(), outcome="Churn")
    for place, part in enumerate(parts(frame)):
        test = stats.binomtest(int((part.Churn == "Yes").sum()), len(part))
        interval = test.proportion_ci(method="wilson")
        assert numbers(summary, "95% interval")[place] == pytest.approx([*interval])
        lift = test.statistic / (frame.Churn == "Yes").mean()
        assert numbers(summary, "lift")[place] == pytest.approx([lift])


@both_ways
def test_the_outcomes_mean_has_students_interval(weight):
    summary, frame = summary_of(customers(), weight=weight, outcome="Age")
    for place, part in enumerate(parts(frame.dropna(subset="Age"))):
        mean, rows = (
            np.average(part.Age, weights=part.w),
            (part.w**2).sum() ** 2 / (part.w**4).sum(),
        )
        interval = stats.t.interval(0.95, rows - 1, mean, error_of_mean(part.Age, part.w))
        assert numbers(summary, "95% interval")[place] == pytest.approx([*interval])


@pytest.mark.parametrize("columns", [("Visits", "Spend"), ("Visits", "Spend", "Happy")])
def test_ratings_are_listed_from_low_to_high(columns):
    summary, frame = summary_of(customers(), columns=columns, table_style="mean")
    assert [row.label for row in summary.table.grid.rows if row.label in SCALE] == SCALE
    assert numbers(summary, "Agree")[3][0] == (frame.Happy == "Agree").sum()


def test_a_spreadsheet_gets_one_number_a_cell():
    grid = summary_of(customers(), table_style="mean")[0].table.grid.one_number_a_cell()
    assert {"Age, mean", "Age, SD", "North, n", "North, %"} <= {row.label for row in grid.rows}
    assert max(len(cell.figures) for row in grid.rows for cell in grid.cells(row)) == 1


def test_a_row_has_one_number_of_decimals_even_where_the_means_agree():
    frame = customers()
    labels = summary_of(frame)[1].cluster
    frame["Age"] = 4.5 + (frame.Age - frame.Age.groupby(labels).transform("mean")) / 9
    frame.loc[0, "Age"] += 0.01
    grid = summary_of(frame)[0].table.grid
    assert ["Age", "4.50", "4.50", "4.50", "4.50"] in grid.as_text()


def test_a_screened_cluster_is_in_no_figure():
    frame = customers()
    frame.loc[:1, ["Visits", "Spend", "Age"]] = [400, 60_000, 99]
    summary, frame = summary_of(frame, screen=True, k=4, table_style="mean", outcome="Age")
    rest = frame[2:]
    assert summary.cards[3].rows == 2
    assert (summary.cards[3].facts, summary.cards[3].sentence) == ((), "")
    assert numbers(summary, "Spend, total")[4] == pytest.approx([rest.Spend.sum()])
    assert numbers(summary, "Age")[4] == pytest.approx([rest.Age.mean(), rest.Age.std()])
    assert np.isnan(numbers(summary, "Age")[3]).all()


def test_a_class_that_the_clusters_recover_is_a_finding_and_no_repeat():
    result = kmeans_core.cluster(resource("samples/penguins.csv"), 3)
    summary = summarise(result, Findings(result), ViewState(table_style="mean"))
    assert numbers(summary, "species")[-1][0] < 0.001


def test_an_unknown_amount_makes_no_headline():
    frame = customers()
    frame["Revenue"] = np.where(frame.Visits < 30, np.nan, 100 + frame.Age.fillna(45))
    summary, _ = summary_of(frame, amount="Revenue")
    assert summary.totals.column == "Revenue" and summary.headline == ""
