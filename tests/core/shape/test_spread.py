"""Spreads and the ranked summaries, against pandas."""

import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT
from kmeans_core.run.working_table import run_steps
from kmeans_core.shape.assist.spreads import across_offers
from kmeans_core.shape.steps import Aggregate, Compute, Summarise
from kmeans_core.shape.steps.spread import Spread, parse_spread
from kmeans_core.tables.read import read_table
from tests.stores import RANKED, purchases, sales_lines


def summarised(frame, folder, *summaries, **fields):
    frame.to_csv(folder / "lines.csv", index=False)
    step = Summarise("Id", tuple(Aggregate(*each) for each in summaries), **fields)
    working = run_steps(read_table(folder / "lines.csv"), [step])
    ids, *columns = working.table.columns
    rows = range(working.table.n_rows)
    cells = {c.name: c.texts(rows) if c.numbers is None else c.numbers for c in columns}
    return pd.DataFrame(cells, ids.texts(rows)).sort_index(), working


def at_end(lines, last):
    known = lines.dropna(subset=["Amount"]).sort_values(["Date", "Amount"])
    return known.Amount.iloc[-last] if len(known) else np.nan


@pytest.mark.parametrize("seed", [0, 1])
def test_mode_first_last_and_percentile_in_any_order_of_rows(seed, tmp_path):
    lines = purchases().sample(frac=1, random_state=seed)
    found, groups = summarised(lines, tmp_path, *RANKED.items())[0], lines.groupby("Id")
    assert found.Usual.tolist() == groups.Group.agg(lambda g: g.mode()[0]).tolist()
    assert found.Often.tolist() == groups.Visit.agg(lambda g: g.mode()[0]).tolist()
    np.testing.assert_allclose(found.First, groups.apply(at_end, False))
    np.testing.assert_allclose(found.Last, groups.apply(at_end, True))
    for name, share in ("Low", 0), ("High", 0.9), ("Top", 1):
        np.testing.assert_allclose(found[name], groups.Amount.quantile(share))


ACROSS = {
    "Group": lambda lines: lines.Group,
    "Visit": lambda lines: lines.Visit,
    "weekday(Date)": lambda lines: lines.Date.dt.day_of_week,
    "week(Date)": lambda lines: lines.Date.dt.isocalendar().week,
    "month(Date)": lambda lines: lines.Date.dt.month,
    "hour(Date)": lambda lines: lines.Date.dt.hour,
}
FORMULAS = {  # with pandas' function, and what an id without such rows gets
    "sum(Amount)": ("sum", 0),
    "count(Amount > 20)": (lambda x: (x > 20).sum(), 0),
    "distinct(Amount)": ("nunique", 0),
    "mean(Amount)": ("mean", None),
    "median(Amount)": ("median", None),
    "stdev(Amount)": ("std", None),
    "max(Amount) - min(Amount)": (lambda x: x.max() - x.min(), None),
    "percentile(Amount, 25%)": (lambda x: x.quantile(0.25), None),
    "mode(Amount)": (lambda x: x.mode().min(), None),
}


@pytest.mark.parametrize(
    ("across", "formula"),
    [*zip([*ACROSS, "Group", "Visit", "Group"], FORMULAS, strict=True), ("Group", "mean(Amount)")],
)
def test_a_spread_is_a_pivot_table(across, formula, tmp_path):
    lines = purchases(len(formula))
    function, empty = FORMULAS[formula]
    keys = ACROSS[across](lines).rename("key")
    wanted = lines.pivot_table("Amount", "Id", keys, function, fill_value=empty, dropna=False)
    wanted = wanted.loc[:, wanted.columns.notna()]
    found = summarised(lines, tmp_path, spreads=(Spread(across, formula),))[0]
    np.testing.assert_allclose(found, wanted.astype(float), atol=1e-9)


def test_shares_add_up_and_are_named_after_their_values(tmp_path):
    spread = Spread("Group", "count() / overall(count())")
    found = summarised(purchases().dropna(subset="Group"), tmp_path, spreads=(spread,))[0]
    assert [*found] == ["Share Cocoa", "Share Coffee", "Share O'Tea"]
    np.testing.assert_allclose(found.sum(axis=1), 1)


def test_weeks_and_hours_across_the_turns_of_years(tmp_path):
    times = pd.Series(pd.date_range("1899-12-20", "2101-01-10", periods=9_000)).dt.floor("h")
    pd.DataFrame({"Date": times, "x": 1}).to_csv(tmp_path / "times.csv", index=False)
    steps = Compute("w", "week(Date)"), Compute("h", "hour(Date)")
    table = run_steps(read_table(tmp_path / "times.csv"), steps).table
    assert table.column("w").numbers.tolist() == times.dt.isocalendar().week.tolist()
    assert table.column("h").numbers.tolist() == times.dt.hour.tolist()


@pytest.mark.parametrize(("flag", "missed"), [({}, np.nan), ({"spread_empty": "zero"}, 0)])
def test_a_missed_visit_is_a_gap_even_in_a_total(flag, missed, tmp_path):
    lines = sales_lines()[0].query("Date < '2024-02'").drop(1)
    lines.to_csv(tmp_path / "lines.csv", index=False)
    spread = {"week(Date)": "sum(Sales)"}
    result = cluster(tmp_path / "lines.csv", 2, per="Store", spread=spread, **flag)
    assert result.recipe.series == (tuple(f"Sales week {week}" for week in range(1, 6)),)
    np.testing.assert_equal(result.table.column("Sales week 2").numbers[0], missed)


@pytest.mark.parametrize(
    ("visits", "formula", "absent"),
    [
        (range(12), "sum(x)", np.nan),  # measured nearly every time, and once twice
        (range(12), "count()", 0),
        (range(3), "sum(x)", 0),  # bought now and then, and never twice at a time
    ],
)
def test_what_an_id_gets_where_it_has_no_rows(visits, formula, absent, tmp_path):
    rows = [(f"P{n:02}", (n + visit) % 12, 5) for n in range(20) for visit in visits]
    lines = pd.DataFrame([*rows[1:], rows[-1]], columns=["Id", "Time", "x"])
    found = summarised(lines, tmp_path, spreads=(Spread("Time", formula),))[0]
    np.testing.assert_equal(found.iloc[0, 0], absent)


def test_a_category_that_varies_within_an_id_is_offered_first(tmp_path):
    lines = purchases()[["Id", "Group", "Amount"]]
    lines.insert(1, "Country", np.where(lines.Id < "C20", "Peru", "Chad"))
    lines.to_csv(tmp_path / "lines.csv", index=False)
    offers = across_offers(read_table(tmp_path / "lines.csv"), "Id", SILENT)
    assert (offers[0].label, offers[-1].label) == ("Group", "Country")


def test_too_many_values_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"Date has 4\d\d values, and a spread may have 400"):
        summarised(purchases(), tmp_path, spreads=(Spread("Date", "count()"),))


def test_a_blank_column_is_named(tmp_path):
    with pytest.raises(UserError, match=r"^Note is blank in every row"):
        summarised(purchases().assign(Note=None), tmp_path, spreads=(Spread("Note", "count()"),))


def test_a_mistake_is_shown_in_the_formula_as_typed(tmp_path):
    with pytest.raises(UserError, match=r"In “mean\(Amont\)”.*Did you mean Amount"):
        summarised(purchases(), tmp_path, spreads=(Spread("Group", "mean(Amont)"),))


@pytest.mark.parametrize(
    "spread",
    [
        Spread("[Product group]", "sum(if(A = 1, B))"),
        Spread("[a=b]", "count()", ("'x=y'", '"O\'Tea"')),
        Spread("Time", "mean(weight)", ("-1.5", "2")),
        Spread("year(Date) * 100 + month(Date)", "count()", ("202401",)),
    ],
)
def test_the_option_reads_back(spread):
    read = parse_spread(spread.options()[0][1][0])
    assert (read.subject, read.formula, read.values) == (
        spread.subject,
        spread.formula,
        spread.values,
    )
    assert parse_spread("Age >= 18=count()").across == "Age >= 18"
    assert parse_spread("Product group=count()").across == "[Product group]"
