"""The form behind "One row per customer": its guesses, its sentences, and its formulas."""

import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster
from kmeans_core.run.working_table import run_steps
from kmeans_core.shape.assist.offer import suggested_summary, summary_offer
from kmeans_core.shape.form import lines
from kmeans_core.shape.form.answers import Form
from kmeans_core.shape.form.marks import says_failed, says_returned
from kmeans_core.shape.form.recognise import form_of, sentences, with_form
from kmeans_core.shape.steps import Aggregate, Filter, Summarise
from kmeans_core.tables.inputs import FileInput
from kmeans_core.tables.read import from_dataframe, read_table, read_text
from tests.core.shape.exports import HELD_OUT, TUNING, mistakes


def made(name):
    return TUNING[name](np.random.default_rng(1))


def aggregates(form):
    return tuple(Aggregate(figure.name, figure.formula) for figure in form.figures())


def total(working, name):
    return np.nansum(working.table.column(name).numbers)


@pytest.mark.parametrize("name", TUNING)
def test_exports_are_summarised_rightly_with_and_without_their_names(name):
    assert mistakes(made(name))[0] == []
    # Without names, a customer's id and a card's id look the same. The user then picks.
    assert set(mistakes(made(name), named=False)[0]) <= {"who"}


@pytest.mark.parametrize(
    ("name", "per", "column", "wanted", "said"),
    [
        ("orders_from_empty_column", "Email", "Orders", 220, "different values of Name"),
        ("no_spend_after_retries", "Customer ID", "Spend", 4_938, "Left out: 89 lines"),
        ("failed_payments_counted", "Customer ID", "Spend", 3_846.48, "Left out: 69 lines"),
        ("spend_without_quantity", "cliente_id", "Spend", 25_985.60, "qtd_itens × preco_unitario"),
    ],
)
def test_the_faults_seen_on_real_exports(cases, cli, tmp_path, name, per, column, wanted, said):
    finished = cli(
        "cluster", cases / f"{name}.csv", "--per", per, "-k", 2, "-o", tmp_path / "o.csv"
    )
    assert pd.read_csv(tmp_path / "o.csv")[column].sum() == pytest.approx(wanted)
    assert said in finished.err

    frame = pd.read_csv(cases / f"{name}.csv")
    frame.columns = [each if each == per else f"x{n}" for n, each in enumerate(frame)]
    unnamed = run_steps(read_text(frame.to_csv(index=False)), [Summarise(per)])
    assert total(unnamed, column) == pytest.approx(wanted)


def test_an_event_log_is_clustered_by_what_people_do(cases):
    log = pd.read_csv(cases / "event_log.csv")
    counts = pd.crosstab(log.userid, log.action).loc[log.userid.unique()]
    result = cluster(cases / "event_log.csv", per="userid")
    for action in counts:
        assert np.array_equal(result.table.column(action).numbers, counts[action])
    types = pd.crosstab(result.labels, counts.idxmax(axis=1).to_numpy())
    assert types.max().tolist() == [20, 20, 20] and result.k == 3


@pytest.mark.parametrize("named", [True, False])
def test_a_last_order_date_is_offered_as_recency(cases, named):
    frame = pd.read_csv(cases / "last_date_unused.csv")
    dates = pd.to_datetime(frame.last_order_date)
    frame.columns = frame.columns if named else ["x1", "x2", "x3", "x4"]
    (offer,) = (each for each in cluster(frame, 2).notices if each.name == "unused-date")
    result = cluster(frame, 2, steps=offer.fixes[0].changes["steps"])
    is_lapsed = (dates.max() - dates).dt.days > 200
    assert result.recipe.used[-1].name == f"Days since {frame.columns[3]}"
    assert pd.crosstab(result.labels, is_lapsed.to_numpy()).max().sum() >= 0.95 * len(frame)
    assert summary_offer(result.table, result.working.steps) is None


def test_returns_in_the_retail_file(shared_data):
    source = read_table(FileInput(shared_data / "real/online_retail.csv.gz"))
    working = run_steps(source, [Filter("Country = 'United Kingdom'"), Summarise("CustomerID")])
    ids, days, orders, spend = (column.numbers for column in working.table.columns[:4])
    assert (len(ids), np.count_nonzero(orders), orders.sum()) == (3_950, 3_921, 16_649)
    assert np.array_equal(np.isnan(days), orders == 0)
    assert spend.sum() == pytest.approx(6_767_873.39, abs=0.01)
    assert spend[orders > 0].sum() == pytest.approx(6_776_919.19, abs=0.01)
    assert spend[ids == 16446] == pytest.approx(2.90)


def random_form(rng):
    def maybe(value, otherwise=""):
        return value if rng.random() < 0.5 else otherwise

    order, action = maybe("Order no"), maybe("Event")
    answers = {"when": maybe("Day"), "order": order, "action": action}
    answers["left_out"] = maybe((("Status", "it's off"), ("Status", ""), ("Test", "yes")), ())
    if action:
        answers |= {"actions": ("read", "a, b"), "other_actions": maybe(True, False)}
    if rng.random() < 0.8:
        answers |= {"amount": "Price [net]", "quantity": maybe("Qty"), "refund": maybe("Back")}
        answers["once_per_order"] = maybe(bool(order), False)
        answers["negative_returns"] = maybe(True, False)
        answers["returns"] = maybe((("Status", "Refund"), ("Type", "Credit")), ())
        answers |= maybe({"currency": "Money", "currencies": ("KES", "usd", "")}, {})
    return Form(**answers)


def test_every_form_is_read_back_from_its_formulas():
    rng = np.random.default_rng(0)
    for form in (random_form(rng) for _ in range(150)):
        assert form_of((*aggregates(form), Aggregate("Town", "only(Town)"))) == form


def test_a_formula_changed_by_hand_is_neither_described_nor_overwritten():
    recency, orders, _ = aggregates(Form("Day", "Order", "Amount", negative_returns=True))
    own = Aggregate("Net", "sum(Amount / 1.2)")
    fixed = Aggregate("Lapse", recency.formula[:-1] + ", '2025-01-01')")
    assert sentences((fixed, orders, own)) == ["Columns: Lapse, Orders and Net."]
    whole = fixed, orders, Aggregate("Paid", "sum(Amount)"), own
    assert sentences(whole)[2] == "Paid: the total of Amount."
    assert with_form(whole, Form("Sent", "", "Gross"), "Id") == (
        Aggregate("Lapse", "days_since(Sent, '2025-01-01')"),
        Aggregate("Rows", "count()"),
        Aggregate("Paid", "sum(Gross)"),
        own,
    )


def test_statuses_are_read_with_their_qualifiers():
    assert all(map(says_failed, ["wc-cancelled", "Not paid", "PAYMENT_FAILED", "Échoué"]))
    assert not any(map(says_failed, ["Paid", "Not cancelled", "No error", "Pending"]))
    assert says_returned("Refunded") and says_returned("Payment Refund")
    assert not any(map(says_returned, ["partially_refunded", "Not returned", "Returning"]))


def test_a_yes_no_column_marks_failures_but_a_persons_own_status_does_not():
    frame = made("gifts").frame
    frame["Captured"] = np.where(frame.index % 9, "yes", "no")
    frame["Membership"] = np.where(frame["Constituent ID"] % 3, "active", "cancelled")
    step = suggested_summary(from_dataframe(frame), "Constituent ID")
    assert form_of(step.summaries).left_out == (("Captured", "no"),)


def test_a_rare_status_or_currency_is_found_beyond_the_lines_that_are_looked_at(monkeypatch):
    monkeypatch.setattr(lines, "ROWS_LOOKED_AT", 200)
    frame = made("gifts").frame.assign(Status="Paid", Currency="EUR")
    frame.loc[307, "Status"], frame.loc[308, "Currency"] = "Failed", "USD"
    form = form_of(suggested_summary(from_dataframe(frame), "Constituent ID").summaries)
    assert (form.left_out, form.currencies) == ((("Status", "Failed"),), ("EUR", "USD"))


@pytest.mark.parametrize("name", ["gateway_transactions", "quiz_attempts", "event_tickets"])
def test_refunds_in_unknown_words_marks_and_equal_tickets(name):
    assert mistakes(HELD_OUT[name](np.random.default_rng(1)), named=False)[0] == []


def test_stacked_and_joined_files_fill_the_form_as_one_table_does(cli, tmp_path):
    frame = made("shop_with_totals_on_all_lines").frame.drop(columns="Order Total Amount")
    paid = frame[frame["Order Status"].isin(["Completed", "Processing"])]
    frame[["SKU", "Item Cost"]].drop_duplicates().to_csv(tmp_path / "prices.csv", index=False)
    files = []
    for city, part in frame.drop(columns="Item Cost").groupby("City (Billing)"):
        files.append(tmp_path / f"{city}.csv")
        part.to_csv(files[-1], index=False)
    steps = "--join", tmp_path / "prices.csv", "--on", "SKU", "--per", "Email (Billing)"
    assert cli("cluster", *files, *steps, "-k", 2, "-o", tmp_path / "out.csv").status == 0
    out = pd.read_csv(tmp_path / "out.csv")
    assert out.Spend.sum() == pytest.approx((paid.Quantity * paid["Item Cost"]).sum())
    assert out.Orders.sum() == paid["Order Number"].nunique() and "Source" not in out


def test_the_month_of_a_log_is_not_its_action():
    frame = made("course_log").frame
    frame = frame.assign(Month=frame.Time.dt.strftime("sheet %b"))
    frame.columns = [f"x{n}" for n in range(7)]
    assert form_of(suggested_summary(from_dataframe(frame), "x1").summaries).action == "x3"
