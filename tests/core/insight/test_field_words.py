"""Names use the words that suit what a column measures: customers, series, ranks and families."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster, load, save
from kmeans_core.insight.profiles.naming import descriptions
from kmeans_core.present.privacy import with_private_names

PLAIN = {"distance": "plain", "scale": "zscore"}
WEEKS = np.arange(1, 21)


def names_by_kind(frame, kinds, **settings):
    """Cluster rows of known kinds, and return the name of each kind's cluster."""
    result = cluster(frame, len(set(kinds)), **PLAIN | settings)
    assert len(set(zip(kinds, result.labels, strict=True))) == result.k
    return [result.names[result.labels[np.argmax(kinds == kind)]] for kind in range(result.k)]


def noisy(centers, each=40, noise=1.0):
    kinds = np.repeat(np.arange(len(centers)), each)
    values = np.array(centers, float)[kinds]
    return values + noise * np.random.default_rng(0).normal(size=values.shape), kinds


def orders(key="Customer ID"):
    """Return the lines of 30 regular customers, and of 30 who ordered once, long ago."""
    random, today = np.random.default_rng(0), pd.Timestamp("2024-12-31")
    lines = [
        (f"C{who:02}", today - pd.Timedelta(days=int(days)), round(random.uniform(20, 40), 2))
        for who in range(60)
        for days in (random.integers(0, 60, 8) if who < 30 else random.integers(250, 300, 1))
    ]
    frame = pd.DataFrame(lines, columns=[key, "Date", "Amount"])
    return frame.assign(Invoice=[f"N{n}" for n in range(len(frame))]), np.repeat([0, 1], 30)


@pytest.mark.parametrize(
    "summary",
    [None, {"Spend": "days_since(max(Date))", "b": "distinct(Invoice)", "Visits": "sum(Amount)"}],
    ids=["the form", "misleading names"],
)
def test_customers_are_named_by_what_was_computed(summary):
    settings = {"summary": summary} if summary else {}
    names = names_by_kind(*orders(), per="Customer ID", **settings)
    assert names == ["Recent, frequent, big spenders", "Lapsed, one-time, small spenders"]


def test_customers_who_all_came_lately_have_not_lapsed():
    frame = pd.DataFrame({"last visit": pd.Timestamp("2024-06-01"), "x": range(80)})
    frame["last visit"] -= pd.to_timedelta(noisy([[30], [40]])[0][:, 0].round(), "D")
    added = {"Gap": "days_since([last visit], '2024-06-01')"}
    names = names_by_kind(frame, np.repeat([0, 1], 40), add=added, columns=["Gap"])
    assert names == ["Recent", "Less recent"]


def test_the_time_since_the_first_order_makes_customers_new():
    summary = {"x": "days_since(min(Date))"}
    assert names_by_kind(*orders(), per="Customer ID", summary=summary) == ["New", "Long-standing"]


def test_shops_and_columns_of_the_file_are_no_spenders():
    shops = names_by_kind(*orders("Shop"), per="Shop", summary={"Sales": "sum(Amount)"})
    assert shops == ["High sales", "Low sales"]
    values, kinds = noisy([[10], [30]])
    frame = pd.DataFrame(values, columns=["Days since last"])
    assert names_by_kind(frame, kinds) == ["Low days since last", "High days since last"]


@pytest.mark.parametrize(
    ("curves", "names"),
    [
        (
            [0 * WEEKS + level for level in (20, 50, 80)],
            ["Low kWh throughout", "Medium kWh overall", "High kWh throughout"],
        ),
        (
            [40 + WEEKS, 61 - WEEKS, 0 * WEEKS + 50.5],
            ["Rising kWh", "Falling kWh", "Steady kWh"],
        ),
        (
            [50 + 30 * np.exp(-((WEEKS - at) ** 2) / 4) for at in (7, 14)],
            ["kWh peak at week 7", "kWh peak at week 14"],
        ),
        (
            [level + side * WEEKS for level, side in ((20, 1), (41, -1), (80, 1), (101, -1))],
            [f"{a} kWh throughout, {b}" for a in ("Low", "High") for b in ("rising", "falling")],
        ),
    ],
    ids=["levels", "trends", "peaks", "both"],
)
def test_a_series_is_named_by_its_level_or_shape(curves, names):
    values, kinds = noisy(curves)
    frame = pd.DataFrame(values, columns=[f"kWh week {week}" for week in WEEKS])
    assert names_by_kind(frame, kinds) == names


def test_the_best_rank_is_1():
    values, kinds = noisy([[0, 5, 5, 10], [10, 5, 5, 0]])
    items = [f"Please put these drinks in order. {item}" for item in ("Tea", "Milk", "Ale", "Gin")]
    frame = pd.DataFrame(values.argsort().argsort() + 1, columns=items)
    tea, gin = names_by_kind(frame, kinds, columns=items)
    assert set(tea.split(", ")) <= {"Tea ranked first", "Gin ranked last"}
    assert set(gin.split(", ")) <= {"Gin ranked first", "Tea ranked last"}


def test_columns_that_move_together_are_named_as_one():
    values, kinds = noisy([[20, 20, 20, 5], [26, 26, 26, 5]])
    frame = pd.DataFrame(values, columns=["MntWines", "MntFish", "MntGold", "Height"])
    assert names_by_kind(frame, kinds) == ["Low amounts overall", "High amounts overall"]


def test_only_the_lowest_cluster_is_called_low():
    values, kinds = noisy([[10], [30], [50], [70], [90]])
    names = names_by_kind(pd.DataFrame(values, columns=["Income"]), kinds)
    degrees = ["Very low", "Low", "Medium", "High", "Very high"]
    assert names == [f"{degree} income" for degree in degrees]


def test_a_label_replaces_the_automatic_one_and_saved_names_stay(tmp_path):
    values, _ = noisy([[10], [30]])
    frame = pd.DataFrame(values, columns=["MntWines"])
    result = cluster(frame, 2, short_labels={"MntWines": "MntWines"}, **PLAIN)
    assert set(result.names) == {"Low MntWines", "High MntWines"}
    assert "MntWines" in descriptions(result.profiles, 2, 1)[0].predicate
    save(replace(result, model=replace(result.model, names=("A", "B"))), tmp_path / "old.kmeans")
    opened = load(tmp_path / "old.kmeans")
    assert opened.names == with_private_names(opened, result.profiles).names == ("A", "B")
    assert opened.recipe.short_labels == (("MntWines", "MntWines"),)


@pytest.mark.parametrize("rows_each", [1, 4], ids=["three rows", "three people"])
def test_a_shared_name_does_not_tell_on_which_side_a_few_people_are(rows_each):
    def names(outlying):
        values = np.append(noisy([[100], [140]], each=300)[0], [outlying] * 3 * rows_each)
        people = [*range(600), *np.repeat([600, 601, 602], rows_each)]
        frame = pd.DataFrame({"Patient ID": [f"P{n}" for n in people], "Pulse": values})
        result = cluster(frame, 3, columns=["Pulse"], log=[], **PLAIN)
        return with_private_names(result, result.profiles).names

    assert names(200) == names(40) == ("Low pulse", "High pulse", "A few outlying rows")
