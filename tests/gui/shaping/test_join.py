"""+ Table, and the joined tables in New data, applying, SQL and projects, through the window."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QDialogButtonBox

from kmeans_core.shape.steps import Join
from kmeans_gui.dialogs.new_data import NewDataDialog
from kmeans_gui.dialogs.sql import SqlDialog
from tests.core.shape.test_join import SUMMARY, by_pandas, clusters_by, clusters_in, shop
from tests.gui.shaping_driver import Shaper

__all__ = ["shop"]
OK = QDialogButtonBox.StandardButton.Ok


def opened(studio, path):
    studio.open(path)
    shaper = Shaper(studio)
    shaper.show()
    return shaper


def add_table(shaper, path, *menu):
    shaper.studio.answers.append(path)
    shaper.add("Table")
    if menu:
        shaper.choose(*menu)
    return shaper.dialog


def tick(shaper, box):
    shaper.click(box, QPoint(6, box.height() // 2))


@pytest.fixture
def segmented(studio, tmp_path):
    """Order lines with their products, as one row per customer."""
    shaper = opened(studio, tmp_path / "lines.csv")
    dialog = add_table(shaper, tmp_path / "products.csv")
    assert [(line.own.key, line.theirs.key) for line in dialog.key_lines] == [("SKU", "Code")]
    assert "of 900 rows" in dialog.outcome.text() and "“p40”" in dialog.outcome.text()
    assert not studio.document.recipe.steps
    shaper.ok()
    studio.document.edit_recipe("Summarise", steps=(*studio.document.recipe.steps, SUMMARY))
    studio.settle()
    return shaper


def test_addresses_join_finished_clusters_and_change_no_label_or_name(segmented, shop, tmp_path):
    studio = segmented.studio
    studio.document.rename(0, "Regulars")
    before = studio.result
    add_table(segmented, tmp_path / "emails.csv", "On the rows per Customer…")
    segmented.tick(segmented.dialog.columns, "Zip")
    segmented.ok()
    after = studio.result
    assert np.array_equal(after.labels, before.labels) and after.names == before.names
    assert after.recipe.used == before.recipe.used  # not even the new number column, Gift
    assert [words for words, _ in segmented.chips][::2] == ["+ products.csv", "+ emails.csv"]

    studio.act("Save", tmp_path / "work.kmeans")
    for name in "emails.csv", "products.csv":
        (tmp_path / name).unlink()
    studio.open(tmp_path / "work.kmeans")
    studio.act("Export", tmp_path / "out.csv")
    out, wanted = pd.read_csv("out.csv"), by_pandas(shop).merge(shop["emails"], "left")
    assert out.Email.equals(wanted.Email) and out.Gift.equals(wanted.Gift) and "Zip" not in out
    assert np.array_equal(out.cluster, before.labels + 1)


def test_a_campaign_joins_locked_clusters_on_either_side_of_the_summary(segmented, tmp_path):
    studio = segmented.studio
    studio.document.lock()
    studio.settle()
    before = studio.result
    for file, where in (
        ("customers", "On the lines before the summary…"),
        ("emails", "On the rows per Customer…"),
    ):
        add_table(segmented, tmp_path / f"{file}.csv", where)
        segmented.ok()
    after = studio.result
    assert len(after.recipe.steps) == 4 and after.recipe.kept_from
    assert np.array_equal(after.labels, before.labels) and after.names == before.names


def test_a_repeated_key_offers_a_summary_which_can_be_changed(studio, shop, tmp_path):
    shaper = opened(studio, tmp_path / "customers.csv")
    dialog = add_table(shaper, tmp_path / "lines.csv")
    assert "several rows" in dialog.outcome.text() and not dialog.buttons.button(OK).isEnabled()
    tick(shaper, dialog.summarise)
    assert shaper.dialog.summary_lines
    shaper.ok()
    shaper.click(shaper.page.steps.chips[0].change)
    shaper.click(shaper.dialog.add_summary)
    shaper.dialog.summary_lines[-1].formula.setPlainText("sum(Quantity)")
    shaper.ok()
    items = shop["lines"].groupby("Customer").Quantity.sum().reindex(shop["customers"].Id)
    assert np.array_equal(studio.document.table.column("New column").numbers, items.fillna(0))


def test_a_file_that_cannot_be_read_or_matched_changes_nothing(studio, shop, tmp_path):
    shaper = opened(studio, tmp_path / "lines.csv")
    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 and no more")
    studio.answers.append(tmp_path / "broken.xlsx")
    shaper.add("Table")
    assert any("broken.xlsx" in notice.text for notice in studio.notices.values())

    shop["products"].assign(Code=lambda t: t.Code.str.upper()).to_csv("upper.csv", index=False)
    dialog = add_table(shaper, tmp_path / "upper.csv")
    assert "No row matches upper.csv" in dialog.outcome.text()
    assert not dialog.buttons.button(OK).isEnabled() and not studio.document.modified
    tick(shaper, dialog.ignore_case)
    shaper.ok()
    assert studio.document.table.column("Price").missing < 100
    studio.document.undo_stack.undo()
    studio.settle()
    assert not studio.document.recipe.steps


def test_the_open_workbook_joins_its_other_sheet_and_survives_new_options(studio, shop, tmp_path):
    with pd.ExcelWriter("book.xlsx") as book:
        for name in "lines", "products", "emails":
            shop[name].to_excel(book, sheet_name=name, index=False)
    shaper = opened(studio, tmp_path / "book.xlsx")
    dialog = add_table(shaper, tmp_path / "book.xlsx")
    assert dialog.sheet.key == "products"
    studio.pick(dialog.sheet, "emails")
    shaper.ok()
    (step,) = studio.document.recipe.steps
    assert isinstance(step, Join) and (step.sheet, step.key_words()) == ("emails", "Customer")
    studio.controller.opening.reread(None, day_first=True)
    studio.settle()
    assert studio.document.table.column("Email").missing < 300


def test_applying_sql_and_new_data_ask_for_the_joined_tables(segmented, shop, tmp_path):
    studio = segmented.studio
    studio.act("Save model", tmp_path / "m.kmodel")

    def choose(dialog):
        assert not dialog.go.isEnabled()
        dialog.tables.choose("products.csv", tmp_path / "products.csv")

    studio.act(
        "Apply a saved model",
        tmp_path / "m.kmodel",
        tmp_path / "lines.csv",
        tmp_path / "out.csv",
        choose,
    )
    assert clusters_in(pd.read_csv("out.csv")) == clusters_by(studio.result)
    segmented.dialog.reject()

    studio.act("SQL")
    dialog = studio.window.findChild(SqlDialog)
    dialog.joined["products.csv"].setText("shop.items")
    studio.settle()
    assert '"shop"."items"' in dialog.sql.toPlainText()
    dialog.reject()

    shop["products"] = shop["products"].assign(Price=lambda t: t.Price + 1)
    shop["products"].to_csv("dearer.csv", index=False)
    studio.act("New data", tmp_path / "lines.csv")
    dialog = studio.window.findChild(NewDataDialog)
    studio.answers += [tmp_path / "dearer.csv", "Don't save"]
    studio.click(dialog.joined.buttons["products.csv"])
    dialog.accept()
    studio.settle()
    assert np.allclose(studio.result.table.column("Spend").numbers, by_pandas(shop).Spend)
