"""The steps that a click writes do what the click said."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from kmeans_core.base.notices import UserError
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.working_table import WorkingTables, run_steps
from kmeans_core.shape.assist import columns, conditions, editing
from kmeans_core.shape.assist.offer import suggested_summary, summary_offer
from kmeans_core.shape.steps import Aggregate, Compute, Filter, Summarise
from kmeans_core.tables.inputs import FileInput
from kmeans_core.tables.read import from_dataframe, read_preview
from tests.random_formulas import order_lines


def preview_of(table, *steps):
    return editing.preview_step(*WorkingTables(table).states(Recipe((), steps=steps))[-2:])


def kept_by(table, step):
    return (run_steps(table, [step]).row_of_source >= 0).tolist()


@pytest.mark.parametrize("name", ["Sex", "Rate", "Seen"])
def test_any_ticks_keep_just_those_rows(people, name):
    column = people.column(name)
    codes, levels = column.categories()
    every = range(-1, len(levels))
    for ticks in (c for size in range(1, len(every)) for c in combinations(every, size)):
        step = conditions.ticked(column, [levels[t] for t in ticks if t >= 0], blanks=-1 in ticks)
        assert kept_by(people, step) == np.isin(codes, ticks).tolist(), step


def test_ranges_texts_and_their_words(people):
    seen = people.column("Seen")
    for step, words, kept in [
        (conditions.in_range(people.column("Rate"), 5, 10), "Rate is from 5% to 10%", [1, 0, 1, 0]),
        (conditions.in_range(seen, None, 19_753), "Seen is on or before 2024-01-31", [1, 0, 0, 1]),
        (
            conditions.by_text("Name", "does not start with", "b"),
            "Name does not start with b",
            [1, 0, 1, 1],
        ),
        (conditions.blank_filter("Age", is_blank=False), "Age is not blank", [1, 0, 1, 1]),
    ]:
        assert (step.label(), kept_by(people, step)) == (words, kept)


def test_a_large_selection_is_compact():
    rng = np.random.default_rng(0)
    source = from_dataframe(pd.DataFrame({"x": np.arange(100_000)}))
    rows = np.flatnonzero(rng.random(100_000) < 0.5)
    step = conditions.selected(run_steps(source, []), rows, keep=True)
    assert len(step.condition) < 17_000
    assert np.array_equal(run_steps(source, [step]).table.column("x").numbers, rows)


def test_selected_customers_stay_out_when_an_earlier_filter_changes():
    source, per = from_dataframe(order_lines(1)), Summarise("Customer")
    before = run_steps(source, [Filter("Qty > 0"), per])
    gone = set(before.table.column("Customer").numbers[[3, 8]])
    step = conditions.selected(before, [3, 8], keep=False)
    every, left = (
        set(run_steps(source, steps).table.column("Customer").numbers)
        for steps in ([per], [per, step])
    )
    assert every - left == gone


def test_every_offered_column():
    table = from_dataframe(pd.DataFrame({"a b": [1, 0], "Total": [3, 0], "Born": [1980, 2000]}))
    found = {}
    for offer in [
        *columns.column_offers(table, ["a b", "Total"]),
        *columns.column_offers(table, ["Born"]),
    ]:
        made = run_steps(table, offer.steps).table.columns[3:]
        found |= {column.name: column.texts([0, 1]) for column in made}
    assert found == {
        "Total 2": ["4", "0"],
        "Mean": ["2", "0"],
        "a b share": ["0.25", ""],
        "Total share": ["0.75", ""],
        "a b × Total": ["3", "0"],
        "a b minus Total": ["-2", "0"],
        "Total minus a b": ["2", "0"],
        "a b per Total": ["0.333333333333333", ""],
        "Total per a b": ["3", ""],
        "Years since Born": ["20", "0"],
        "a b quintile": ["4", "2"],
        "Total quintile": ["4", "2"],
        "Born quintile": ["2", "4"],
    }


def test_every_offered_summary_runs(people):
    for column in people.columns[1:]:
        summaries = tuple(columns.summary_offers(column, ["Name"]).values())
        table = run_steps(people, [Summarise("Name", summaries)]).table
        assert [c.name for c in table.columns[1:]] == [summary.name for summary in summaries]


def test_order_lines_get_the_offer_of_recency_frequency_and_spend():
    source = from_dataframe(order_lines(3))
    (fix,) = summary_offer(source, [Filter("true")]).fixes
    _, step = fix.changes["steps"]
    assert fix.label == "One row per Customer"
    assert step.details() == [
        "Days since last = days_since(max(if(not Qty < 0 and not [Unit price] < 0, Day)))",
        "Orders = distinct(if(not Qty < 0 and not [Unit price] < 0, Order))",
        "Spend = sum(Qty * [Unit price])",
        "Sex = only(Sex)",
    ]
    assert summary_offer(run_steps(source, [step]).table, [step]) is None


def test_visits_without_money_are_averaged():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"ID": range(90), "patientid": np.arange(90) // 3, "Pulse": rng.random(90)}
    )
    assert "patientid" in summary_offer(from_dataframe(frame), []).text
    assert suggested_summary(from_dataframe(frame), "patientid").details() == [
        "Rows = count()",
        "Mean Pulse = mean(Pulse)",
    ]


def test_an_orders_total_on_each_of_its_lines_is_added_once():
    frame = order_lines(4)[["Customer", "Order"]]
    frame["Order total"] = frame.Order.factorize()[0] * 1.5
    assert suggested_summary(from_dataframe(frame), "Customer").details() == [
        "Orders = distinct(if(not [Order total] < 0, Order))",
        "Spend = sum_once([Order total], Order)",
    ]


def test_of_the_reference_tables_only_the_order_lines_get_the_offer(shared_data):
    files = [*(shared_data / "real").iterdir(), shared_data / "known_groups/spam.csv.gz"]
    offered = [
        file.name for file in files if summary_offer(read_preview(FileInput(file), rows=5_000), [])
    ]
    assert offered == ["online_retail.csv.gz"]


def test_completion():
    def texts(typed):
        return [(c.start, c.text) for c in editing.completions(typed, ["Unit price", "Sum due"])]

    assert texts("2 * su") == [(4, "[Sum due]"), (4, "sum(")]
    assert texts("2 * [unit p") == [(4, "[Unit price]")]
    assert texts("Town = 'su") == texts("[Sum due] ") == []


def test_a_preview_counts_rows_and_says_the_day_counted_to(people):
    adults = Filter("Age >= 18")
    seen = preview_of(people, adults, Compute("Days", "days_since(Seen)"))
    assert seen.columns == {"Days": ["29 days", "90 days"]}
    assert seen.notes == ("Counted to 2024-02-29, the last Seen in the file.",)
    count = preview_of(people, adults)
    assert (count.rows_before, count.rows_after) == (4, 2)


def test_a_column_that_a_later_step_needs_cannot_be_removed():
    steps = [
        Compute("Net", "a - b"),
        Filter("a > 0"),
        Summarise("Id", (Aggregate("s", "sum(net)"),)),
    ]
    with pytest.raises(UserError, match="“One row per Id” needs Net"):
        editing.replaced(steps, 0, None)
    assert editing.replaced(steps, 1, None) == (steps[0], steps[2])
    assert editing.replaced(steps, 0, Compute("NET", "a"))[0].formula == "a"
