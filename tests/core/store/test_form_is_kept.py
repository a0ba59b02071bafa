"""The form's decisions stay the same in a sample, a model, a refresh and a query."""

import numpy as np
import pandas as pd
import pytest

from kmeans_core import cluster, refresh
from kmeans_core.store.model_file import load_model, save_model
from kmeans_core.tables.options import ReadOptions
from tests.core.shape.exports import shop, status, with_refund_lines
from tests.core.store.test_ids import applied, csv, notice, queried  # noqa: F401

# ruff: noqa: F811
TYPES = {"id": "int", "Order": "text", "Day": "text", "Status": "text", "Money": "text"}
TYPES |= {"Total": "double"}


@pytest.fixture(scope="module")
def orders():
    """Lines with their order's total repeated, failures, refunds and two currencies."""
    d = with_refund_lines(shop(np.random.default_rng(2), n=300))
    state = status(d, "Paid", Sent=0.2, Failed=0.1).mask(d.order == 299, "Voided")
    columns = {"id": d.person + 1, "Order": "A" + d.order.astype(str), "Day": d.day.astype(str)}
    columns |= {"Status": state, "Money": np.where(d.order % 3, "EUR", "USD")}
    return pd.DataFrame(columns | {"Total": d.total * d.sign})


def spend_in_euros(frame):
    paid = frame[frame.Status.isin(["Paid", "Sent"]) & (frame.Money == "EUR")]
    spend = paid.drop_duplicates(["Order", "Total"]).groupby("id").Total.sum()
    return spend.reindex(sorted(frame.id.unique()), fill_value=0)


def by_id(frame):
    return frame.astype({"id": int}).sort_values("id")["Spend EUR"].astype(float)


def shaped(result):
    return pd.DataFrame({name: result.table.column(name).numbers for name in ("id", "Spend EUR")})


def test_new_lines_are_summarised_as_the_first_were(csv, database, orders, tmp_path):
    result = cluster(csv(orders, "old.csv"), 2, per="id")
    assert np.allclose(by_id(shaped(result)), spend_in_euros(orders))
    save_model(result, tmp_path / "m.kmodel")  # although Voided is rare
    assert load_model(tmp_path / "m.kmodel").shaping.steps == result.recipe.steps

    few = orders[orders.Money == "EUR"][:60]  # judged afresh, these would get a plain Spend
    for found in (
        applied(result, csv(few))[1],
        shaped(refresh(result, csv(few))),
        queried(database, result, few, TYPES),
    ):
        assert np.allclose(by_id(found), spend_in_euros(few))


def test_a_sample_is_summarised_and_counted_as_its_whole_file(csv, orders):
    frame = orders[orders.Status != "Voided"]
    whole = cluster(csv(frame), 2, per="id")
    sampled = cluster(csv(frame), 2, per="id", reading=ReadOptions(sample=300))
    assert np.allclose(by_id(shaped(sampled)), spend_in_euros(frame))
    said = notice(sampled, "summary-form").text
    assert said == notice(whole, "summary-form").text
    assert f"Left out: {(frame.Status == 'Failed').sum()} lines" in said
