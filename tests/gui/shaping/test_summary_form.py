"""The form of the Summarise dialog, worked by mouse."""

import numpy as np
import pandas as pd

from tests.core.shape.exports import TUNING
from tests.gui.shaping_driver import Shaper


def test_the_form_is_checked_from_its_notice_and_corrected(studio, cases):
    lines = pd.read_csv(cases / "failed_payments_counted.csv")
    studio.open(cases / "failed_payments_counted.csv")
    shaper = Shaper(studio)
    shaper.show()
    shaper.notice("repeating-id", "One row per Customer ID")
    (said,) = (each.text for each in studio.result.notices if each.name == "summary-form")
    shaper.notice("summary-form", "Check…")
    dialog, form = shaper.dialog, shaper.dialog.form
    assert " ".join(dialog.meaning.text().splitlines()) in said
    assert (form.when.key, form.order.key, form.amount.key) == ("Date", "Payment ID", "Amount")
    assert form.left_out.currentText() == "Status is Failed"
    assert not dialog.lines[0].isVisible()

    studio.pick(form.returns, ("Status", "Failed"))
    studio.pick(form.order, "")
    assert form.left_out.currentText() == "nothing"
    shaper.ok()
    signed = lines.Amount * np.where(lines.Status == "Failed", -1, 1)
    spend = signed.groupby(lines["Customer ID"], sort=False).sum()
    assert np.allclose(studio.document.table.column("Spend").numbers, spend)
    assert studio.document.table.column("Rows").numbers.sum() == (signed > 0).sum()

    shaper.click(shaper.page.steps.chips[0].change)
    assert shaper.dialog.form.returns.currentText() == "Amount is below 0, or Status is Failed"
    shaper.dialog.reject()


def test_columns_without_names_fill_the_form_and_a_typed_formula_stays(studio, tmp_path):
    frame = TUNING["wallet_with_currencies_and_balance"](np.random.default_rng(0)).frame
    frame.set_axis([f"x{n}" for n in range(10)], axis=1).to_csv(tmp_path / "x.csv", index=False)
    studio.open(tmp_path / "x.csv")
    shaper = Shaper(studio)
    shaper.show()
    shaper.add("Summarise")
    dialog, form = shaper.dialog, shaper.dialog.form
    assert (dialog.per.key, form.amount.key, form.currency.key) == ("x7", "x4", "x3")

    shaper.click(dialog.tabs, dialog.tabs.tabRect(1).center())
    shaper.click(dialog.own)
    dialog.lines[-1].formula.setPlainText("max(x5)")
    shaper.click(dialog.tabs, dialog.tabs.tabRect(0).center())
    studio.pick(form.amount, "x6")
    studio.pick(form.action, "x1")
    shaper.ok()
    table = studio.document.table
    assert np.isclose(
        table.column("Spend GBP").numbers.sum(), frame.Net[frame.Currency == "GBP"].sum()
    )
    assert table.column("Payment Refund").numbers.sum() == (frame.Gross < 0).sum()
    assert studio.document.recipe.steps[0].summaries[-1].formula == "max(x5)"
