import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kmeans_core import cluster
from kmeans_core.insight.rules.conditions import roundest_between
from kmeans_core.insight.rules.explain import Feature, explain
from kmeans_core.run.findings import Findings
from kmeans_core.tables.read import read_text


def read(text, table):
    """The rows of which the printed words are true, worked out from the words alone."""
    holds = pd.Series(True, table.index)
    for part in text.split(" and "):
        words = r"\(?(\w+) (above|at most|from|before|is not|is neither|is) (.*?)\)?"
        name, verb, rest = re.fullmatch(words, part).groups()
        column = table[name]
        if verb.startswith("is"):
            named = column.fillna("missing").isin(re.split(", | or | nor ", rest))
            holds &= named if verb == "is" else ~named
            continue
        limit = rest.removesuffix(" or missing")
        if verb in ("from", "before"):
            true = column >= limit if verb == "from" else column < limit
        else:
            value = float(limit.replace(",", ""))
            true = column > value if verb == "above" else column <= value
        holds &= true | (column.isna() & (limit != rest))
    return holds.to_numpy()


def check_against_words(explanation, table, labels):
    for number, rules in enumerate(explanation.rules):
        for rule in rules:
            holds = read(rule.text, table) & (labels >= 0)
            assert (rule.matched, rule.hits) == (holds.sum(), (labels[holds] == number).sum())
            assert rule.coverage == rule.hits / (labels == number).sum()
            assert rule.precision == rule.hits / rule.matched

    def right(node, rows):
        assert node.rows == rows.sum()
        if node.question is None:
            return (labels[rows] == node.cluster).sum()
        yes = read(node.question.text, table)
        return right(node.yes, rows & yes) + right(node.no, rows & ~yes)

    assert explanation.accuracy == right(explanation.tree, labels >= 0) / (labels >= 0).sum()


@pytest.mark.parametrize(("seed", "rows"), [(0, 300), (1, 2_000), (2, 40_000)])
def test_the_printed_words_give_the_printed_counts(seed, rows):
    rng = np.random.default_rng(seed)
    gift, codes = rng.lognormal(8, 1, rows), rng.integers(-1, 6, rows)
    seconds = 1_700_000_000 + rng.integers(10 ** (5 + seed), size=rows)
    labels = (gift > 3_210) + 2 * np.isin(codes, [-1, 1, 4])
    labels[seconds > np.quantile(seconds, 0.8)] = 4
    labels[rng.random(rows) < 0.05] = -1
    gift[rng.random(rows) < 0.1] = np.nan
    features = [
        Feature("gift", gift),
        Feature("region", codes, tuple("ABCDEF")),
        Feature("when", seconds / 86_400, is_date=True),
    ]
    region = pd.Series([*"ABCDEF", None]).iloc[codes].to_numpy()
    table = pd.DataFrame({"gift": gift, "region": region, "when": seconds.astype("M8[s]")})
    found = explain(features, labels, seed)
    assert found.accuracy > 0.9
    assert all(found.rules)
    check_against_words(found, table, labels)


def test_the_reference_donors(shared_data):
    path = shared_data / "real/kdd98_donors.csv"
    result = cluster(path, 5, columns=["AGE", "NUMCHLD", "TARGET_D", "LASTGIFT"], missing="skip")
    found = Findings(result).explanation()
    check_against_words(found, pd.read_csv(path), result.labels)
    assert found.accuracy > 0.85
    assert all(rules[0].coverage > 0.5 and rules[0].precision > 0.75 for rules in found.rules)


def test_limits_are_round_and_needless_conditions_go():
    rng = np.random.default_rng(0)
    age, gift = rng.uniform(20, 90, 5_000), rng.uniform(0, 40, 5_000)
    labels = np.where(gift > 17, np.where(age > 60, 1, 2), 0)
    found = explain([Feature("age", age), Feature("gift", gift)], labels, 0)
    assert [rule.text for (rule,) in found.rules] == [
        "gift at most 17",
        "gift above 17 and age above 60",
        "gift above 17 and age at most 60",
    ]


def test_a_tiny_cluster_of_a_large_table_gets_its_rule():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 200_000))
    labels = (x + y > 0) + 2 * (x > y)
    labels[:5], y[:5] = 4, 40
    (rule,) = explain([Feature("x", x), Feature("y", y)], labels, 0).rules[4]
    assert (rule.matched, rule.hits, len(rule.conditions)) == (5, 5, 1)


def test_clusters_that_no_column_tells_apart_get_no_rules():
    found = explain([Feature("x", np.ones(10))], np.arange(10) % 2, 0)
    assert (found.rules, found.tree.question, found.accuracy) == (((), ()), None, 0.5)


@given(st.lists(st.floats(-1e100, 1e100), min_size=2, max_size=2, unique=True))
def test_the_roundest_limit_parts_the_values(values):
    low, high = sorted(values)
    assert low <= roundest_between(low, high, is_date=False) < high


@pytest.mark.parametrize(
    ("low", "high", "limit"),
    [(17, 18, 17), (21.3, 26.2, 25), (-3, 8, 0), (0.0312, 0.0329, 0.032), (940, 1_730, 1_000)],
)
def test_round_limits(low, high, limit):
    assert roundest_between(low, high, is_date=False) == limit


@pytest.mark.parametrize(
    ("low", "high", "limit"),
    [
        ("$1,200.50", "$1,700.50", "$1,500"),
        ("12.2%", "12.6%", "12.5%"),
    ],
)
def test_a_limit_keeps_the_unit_of_its_column(tmp_path, low, high, limit):
    pd.DataFrame({"size": [low, high] * 10}).to_csv(path := tmp_path / "sizes.csv", index=False)
    rules = Findings(cluster(path, 2, columns=["size"])).explanation().rules
    assert {rule.text for (rule,) in rules} == {f"size above {limit}", f"size at most {limit}"}


@pytest.mark.parametrize(
    ("form", "low", "high", "limit"), [("m:ss", 250, 340, "5:00"), ("h:mm", 240, 300, "0:04")]
)
def test_a_limit_on_a_duration_is_round_on_the_clock(form, low, high, limit):
    column = read_text("lap\n" + f"{low}\n{high}\n" * 10).column("lap")
    timed = replace(column, style=replace(column.style, duration=form))
    found = explain([Feature("lap", column.numbers, column=timed)], np.arange(20) % 2, 0)
    assert found.tree.question.text == f"lap above {limit}"


def test_a_rule_on_ordered_ratings_uses_their_words():
    scale = ["Never", "Rarely", "Often", "Always"]
    frame = pd.DataFrame({"Visits": np.repeat(scale, [40, 30, 20, 10])})
    result = cluster(frame, 3, columns=["Visits"], log=[], orders={"Visits": scale})
    assert [own[0].text for own in Findings(result).explanation().rules[::2]] == [
        'Visits is "Never"',
        'Visits is "Often" or higher',
    ]
