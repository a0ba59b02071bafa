"""The profile table as a journal's first table: its order, statistics and pairs."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kmeans_core
from kmeans_core.insight.contrasts.pairs import letters
from kmeans_core.insight.contrasts.significance import holm
from kmeans_core.present.summary.content import summarise
from kmeans_core.run.findings import Findings
from kmeans_core.store.view_state import ViewState


@pytest.fixture(scope="module")
def run():
    random, group = np.random.default_rng(1), np.repeat(range(3), [150, 100, 60])
    frame = pd.DataFrame(
        {
            "x": random.normal(10 * group),
            "Age": random.normal(np.array([50, 50, 58])[group], 9),
            "Smoker": np.where(random.random(310) < np.array([0.2, 0.5, 0.5])[group], "Yes", "No"),
            "Noise": random.normal(size=310),
        }
    )
    return frame, kmeans_core.cluster(frame, 3, columns=["x"], log=[], details=True)


def test_statistics_and_pairs_are_scipys(run):
    frame, result = run
    tests, pairs = result.details["statistics"], [*combinations(range(3), 2)]
    ages = [frame.Age[result.labels == i] for i in range(3)]
    counts = pd.crosstab(result.labels, frame.Smoker).to_numpy()
    assert tests["Age"]["statistic"] == pytest.approx(stats.f_oneway(*ages, equal_var=False)[0])
    assert tests["Smoker"]["statistic"] == pytest.approx(stats.chi2_contingency(counts)[0])
    expected = {
        "Age": [stats.ttest_ind(ages[i], ages[j], equal_var=False).pvalue for i, j in pairs],
        "Smoker": [stats.chi2_contingency(counts[[*pair]], False).pvalue for pair in pairs],
    }
    for name, raw in expected.items():
        assert [pair["p_corrected"] for pair in tests[name]["pairs"]] == pytest.approx(holm(raw))
    assert tests["Noise"]["pairs"] == []


def test_the_table_has_the_chosen_order_with_letters_under_rows_that_differ(run):
    result, chosen = run[1], ("Noise", "Smoker", "x", "Age")
    view = ViewState(table_style="mean", table_columns=chosen)
    table = summarise(result, Findings(result), view).table
    headings, *lines = table.grid.as_text()
    assert headings[-3:] == ["Statistic", "p", "Holm p"]
    assert [line[0] for line in lines[2:]] == [
        *("Not used for clustering", "Noise", "Smoker: Yes", "pairwise", "Age", "pairwise"),
        *("Used for clustering", "x"),
    ]
    assert [line[1:4] for line in lines if line[0] == "pairwise"] == [[*"abb"], [*"aab"]]
    assert lines[4][-3].startswith("χ²(2) =")


def test_two_clusters_share_a_letter_exactly_if_they_do_not_differ():
    random = np.random.default_rng(0)
    for k in random.integers(3, 13, 200):
        share = random.random()
        pairs = {pair: float(random.random() < share) for pair in combinations(range(k), 2)}
        found = letters(pairs, k)
        assert {(i, j): bool({*found[i]} & {*found[j]}) for i, j in pairs} == pairs


def test_an_unused_columns_levels_take_the_users_order(run):
    frame = run[0].assign(School=np.resize(["College", "Primary", "Secondary"], 310))
    order = ["Primary", "Secondary", "College"]
    result = kmeans_core.cluster(frame, 3, columns=["x"], log=[], orders={"School": order})
    grid = summarise(result, Findings(result), ViewState(table_columns=("School",))).table.grid
    assert [row.label for row in grid.rows][-3:] == order
