"""A report never tells which cluster holds a value that under five rows have."""

import re

import numpy as np
import pandas as pd
import pytest

from kmeans_core import UserError, cluster
from kmeans_core.base.progress import SILENT
from kmeans_core.present.report.content import describe
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.run.compare.two_runs import raw_run
from kmeans_core.run.findings import Findings
from kmeans_core.store.privacy.shared_model import saved_to_share
from kmeans_core.store.view_state import ViewState
from kmeans_gui.report.headless import write_report
from kmeans_gui.report.web_page import web_page_of
from tests.gui.report_files import SUFFIXES, text_of


def words_of(path):
    return re.sub(r'base64,[^"]*', "", path.read_text(encoding="utf-8"))


def findings_in(path):
    """The page up to its methods, which must name every used column."""
    return words_of(path).partition("<h2>Methods")[0]


def questions(node):
    return [node.question, *questions(node.yes), *questions(node.no)] if node.question else []


def gathered(frame, tmp_path, k, view=None, **settings):
    frame.to_csv(source := tmp_path / "table.csv", index=False)
    result = cluster(source, k, log=[], **settings)
    view = view or ViewState(tabs=("Compare", "Clusters"))
    shown = Disclosure(result, Findings(result), view, SILENT)
    report = describe(shown)
    (tmp_path / "r.html").write_bytes(web_page_of(report, dict.fromkeys(report.pictures, b"")))
    return shown, findings_in(tmp_path / "r.html")


@pytest.fixture
def people():
    random = np.random.default_rng(3)
    group = np.arange(120) % 2
    spend, age = (random.normal(50 + 30 * group, 3).round(1) for _ in range(2))
    return pd.DataFrame({"spend": spend, "age": age})


def test_the_one_yes_is_not_placed(studio, cases, tmp_path):
    studio.open(cases / "rare_yes.csv")
    assert any(label.startswith("diagnosed") for label in studio.cells())
    studio.act("Report", tmp_path / "report.html")
    page = findings_in(tmp_path / "report.html")
    assert ">ward: " in page and "diagnosed" not in page


def test_rules_keep_their_limits_beside_a_rare_level(application, cli, cases, tmp_path):
    options = ["--columns", "ward", "visits", "--kind", "ward=category", "--no-log", "-k", 4]
    cli("cluster", cases / "rare_level.csv", *options, "--report", tmp_path / "report.html")
    page = words_of(tmp_path / "report.html")
    assert re.search(r"visits (above|at most) \d", page) and "(rare value)" not in page


@pytest.mark.parametrize("used", [False, True], ids=["unused", "used"])
@pytest.mark.parametrize(
    ("usual", "rare", "holders"),
    [
        ("No", "Yes", 4),
        ("Yes", "No", 1),
        (0, 1, 2),
        (1, 2, 3),
        (None, "Y", 2),
        ("negative", "HIV", 1),
        (0, 250.5, 3),
    ],
)
def test_a_column_with_one_rare_value_is_withheld(people, tmp_path, used, usual, rare, holders):
    people["secret"] = [rare] * holders + [usual] * (len(people) - holders)
    columns = [*people][: 2 + used]
    content, page = gathered(people, tmp_path, 3 if used else 2, columns=columns)
    assert "spend" in page and "secret" not in page
    assert all(q.feature.name != "secret" for q in questions(content.explanation.tree))
    raw = raw_run(content.result)
    assert all("secret" not in shares for shares in content.comparison(raw).drivers)
    if used:
        assert np.isnan(content.axes[0].values[:holders]).all()


def test_five_rows_are_enough_to_be_shown(people, tmp_path):
    people["renewed"] = ["Yes"] * 5 + ["No"] * 115
    assert "renewed: Yes" in gathered(people, tmp_path, 2, columns=["spend", "age"])[1]


def test_the_other_shares_do_not_give_a_rare_level_away(people, tmp_path):
    people["ward"] = ["isolation", *np.resize(["east", "east", "west", "west"], 119)]
    view = ViewState(x="ward", y="spend", table_style="mean")
    content, page = gathered(people, tmp_path, 2, view, columns=["spend", "age"])
    grid = content.summary.table.grid
    rows = [row for row in grid.rows if row.label.startswith(("east", "west"))]
    counts = [[cell.figures[0].value for cell in grid.cells(row)[:3]] for row in rows]
    # A count that fell short of its cluster's size would place the one row.
    assert np.sum(counts, axis=0).tolist() == [60, 60, 120] and "isolation" not in page
    across = content.axes[0]
    assert np.isnan(across.values[0])
    assert [across.levels[round(place)] for place in across.values[1:]] == [*people.ward[1:]]


def test_the_map_points_to_nobody(people, tmp_path):
    people["salary"] = [9e6, *np.linspace(3e4, 6e4, 119)]
    people["Patient"] = np.resize(["ann", "bo", "cy"], 120)
    used = {"columns": ["spend", "age"]}
    x, y = gathered(people, tmp_path, 2, ViewState(x="salary", y=2), **used)[0].axes
    assert np.flatnonzero(np.isnan(x.values)).tolist() == [0]
    assert abs(np.corrcoef(y.values[1:], np.arange(119))[0, 1]) < 0.6
    x, _ = gathered(people, tmp_path, 2, ViewState(x="Patient"), **used)[0].axes
    assert x.column is None


@pytest.mark.parametrize("seed", range(4))
def test_rules_name_only_common_levels_and_their_counts_stay_true(tmp_path, seed):
    random = np.random.default_rng(seed)
    towns = np.repeat([f"t{i}" for i in range(8)], [30, 25, 20, 6, 4, 3, 2, 1])
    frame = pd.DataFrame({"town": towns, "visits": random.integers(1, 9, len(towns))})
    content, page = gathered(frame, tmp_path, 3 + seed, columns=[*frame], seed=seed)
    assert not re.search(r"\bt[4-7]\b", page) and any(content.explanation.rules)
    for rule in (rule for own in content.explanation.rules for rule in own):
        holds = np.all([condition.holds(slice(None)) for condition in rule.conditions], axis=0)
        assert rule.matched == holds.sum() >= 5
    assert not any(re.search("t[4-7]", q.text) for q in questions(content.explanation.tree))


def test_a_report_is_made_where_every_used_column_is_withheld(application, cli, people, tmp_path):
    people.assign(secret=[1] * 2 + [0] * 118).to_csv(source := tmp_path / "t.csv", index=False)
    report = tmp_path / "report.html"
    assert cli("cluster", source, "--columns", "secret", "-k", 2, "--report", report).status == 0
    assert "spend" in findings_in(report) and "secret" not in findings_in(report)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_format_describes_a_tiny_cluster(application, people, tmp_path, suffix):
    people.loc[:1, "spend"], people.loc[:1, "age"] = 7_654, 321
    people["tips"] = [98_765.0] * 2 + [*np.linspace(1, 9, 118)]
    result = cluster(people, 3, columns=["spend", "age"], log=[], scale="zscore", distance="plain")
    assert result.sizes[-1] == 2
    write_report(result, path := tmp_path / f"r{suffix}", outcome="tips", table_style="median")
    words = text_of(path).replace(",", "")
    totals = (f"{people[name].sum():.0f}"[:5] for name in ("spend", "tips"))
    secrets = ("7654", "15308", "98765", "197530", *totals)
    assert "Too few rows" in words
    assert [secret for secret in secrets if re.search(rf"(?<![\d.]){secret}", words)] == []


def test_a_person_who_was_filtered_out_is_not_named(people, tmp_path):
    people["name"] = ["Ida Roth", *(f"Person {n}" for n in range(119))]
    people["CustomerID"] = np.arange(120) + 73_100
    where = "name <> 'ida roth' and CustomerID not in (73105, 73106) and age > 12"
    gathered(people, tmp_path, 2, where=where, columns=["spend", "age"])
    page = words_of(tmp_path / "r.html")
    assert not re.search("(?i)ida roth|73,?10[56]", page)
    assert "age is above 12" in page


@pytest.mark.parametrize(
    "typed",
    [
        {"where": "illness <> 'Leprosy'"},
        {"where": "illness not in ('leprosy', 'Guot')"},
        {"add": ["plain=illness"], "where": "plain <> 'Leprosy'"},
        {"missing_values": {"illness": ["Leprosy", "Gout"]}},
        {"orders": {"illness": ["Cold", "Gout", "Flu", "Leprosy"]}},
    ],
)
def test_a_rare_value_that_the_user_typed_is_in_no_report_or_model(people, tmp_path, typed):
    people["illness"] = ["Leprosy"] * 2 + ["Gout"] * 18 + ["Cold", "Cold", "Flu", "Flu"] * 25
    view = ViewState(tabs=("Compare", "Clusters"), table_style="mean")
    shown, _ = gathered(people, tmp_path, 2, view, columns=[*people], scale="zscore", **typed)
    page = words_of(tmp_path / "r.html")
    assert "leprosy" not in page.lower() and "(rare value" in page and "Cold" in page
    with pytest.raises(UserError, match=r"(?i)leprosy"):
        saved_to_share(shown.result)


def test_a_rare_word_for_no_answer_is_no_secret(people, tmp_path):
    people["illness"] = ["Refused"] * 2 + ["Cold", "Flu"] * 59
    marks = {"illness": ["Refused"]}
    shown, _ = gathered(people, tmp_path, 2, columns=[*people], missing_values=marks)
    assert "illness (categorical, with Refused as missing)" in words_of(tmp_path / "r.html")
    assert saved_to_share(shown.result).columns[-1].missing_values == ("Refused",)


@pytest.mark.parametrize(("apart", "has_means"), [(0, True), (1, False), (5, True)])
def test_runs_that_differ_by_a_few_rows_show_no_means_side_by_side(people, apart, has_means):
    pinned = cluster(people, 3)
    result = cluster(people, 2, excluded_rows=tuple(range(1, apart + 1)))
    shown = Disclosure(result, Findings(result), ViewState(), SILENT)
    assert bool(shown.comparison(pinned).profiles) == has_means
