"""Steps in the window, against pandas."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QDate, QItemSelectionModel, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from kmeans_core.shape.steps import Compute, Filter
from kmeans_gui.base.assets import resource
from tests.gui.driver import LEFT
from tests.gui.shaping_driver import Shaper

ORDERS = resource("samples/orders_synthetic.csv")
BIRDS = pd.read_csv(resource("samples/penguins.csv"))


@pytest.fixture
def birds(studio, tmp_path):
    BIRDS.to_csv(tmp_path / "birds.csv", index=False)  # with blanks where the sample has NA
    studio.open(tmp_path / "birds.csv")
    shaper = Shaper(studio)
    shaper.show()
    return shaper


def numbers(shaper, name):
    return shaper.document.table.column(name).numbers


def test_order_lines_become_customers_in_ten_gestures(studio, tmp_path):
    lines = pd.read_csv(ORDERS).query("Country == 'United Kingdom' and Quantity > 0")
    customers = (lines.Quantity * lines.UnitPrice).groupby(lines.CustomerID, sort=False).sum()
    studio.open(ORDERS)
    shaper = Shaper(studio)
    shaper.show()
    shaper.cell(0, "Country", "Keep only United Kingdom")
    shaper.header("Quantity", "Keep only rows above 0")
    shaper.notice("repeating-id", "One row per CustomerID")
    studio.act("Export", tmp_path / "out.csv")
    assert shaper.gestures + 4 <= 10  # with opening, Export, Enter and Save
    assert [count for _, count in shaper.chips[1:]] == [f"{len(lines):,}", f"{len(customers):,}"]
    out = pd.read_csv(tmp_path / "out.csv")
    assert out.CustomerID.tolist() == customers.index.tolist() and out.cluster.notna().all()
    assert np.allclose(out.Spend, customers)
    assert [c.name for c in studio.result.recipe.used] == ["Days since last", "Orders", "Spend"]

    studio.act("Save", tmp_path / "work.kmeans")
    chips, labels = shaper.chips, studio.result.labels
    while studio.document.undo_stack.canUndo():
        studio.document.undo_stack.undo()
    studio.settle()
    assert shaper.chips == [] and studio.result.table.n_rows == len(pd.read_csv(ORDERS))
    studio.answers.append("Don't save")
    studio.open(tmp_path / "work.kmeans")
    assert shaper.chips == chips and np.array_equal(studio.result.labels, labels)


def test_the_summary_dialog_spreads_a_category_and_fixes_the_date(studio):
    studio.open(ORDERS)
    shaper = Shaper(studio)
    shaper.show()
    shaper.add("Summarise")
    dialog = shaper.dialog
    shaper.click(dialog.tabs, dialog.tabs.tabRect(1).center())
    studio.pick(dialog.way, "Highest")
    shaper.click(dialog.add)
    shaper.click(dialog.tabs, dialog.tabs.tabRect(0).center())
    across = dialog.spreads.across
    studio.pick(across, next(key for key in across.keys if key.label == "Group"))
    shaper.click(dialog.spreads.button)
    studio.pick(dialog.since.fixed, True)
    dialog.since.day.setDate(QDate(2026, 1, 1))
    shaper.ok()
    shaper.add("Filter")
    shaper.choose("On the lines before the summary…")
    studio.pick(shaper.dialog.column, "Quantity")
    studio.pick(shaper.dialog.test, "range")
    studio.type(shaper.dialog.low, 1)

    lines = pd.read_csv(ORDERS, parse_dates=["InvoiceDate"]).query("Quantity >= 1")
    lines["spend"] = lines.Quantity * lines.UnitPrice
    lines["coffee"] = lines.spend * (lines.Group == "Coffee")
    each = lines.groupby("CustomerID", sort=False)
    days = (pd.Timestamp(2026, 1, 1) - each.InvoiceDate.max()).dt.days
    assert np.array_equal(numbers(shaper, "Days since last"), days)
    assert np.array_equal(numbers(shaper, "Highest Quantity"), each.Quantity.max())
    assert np.allclose(numbers(shaper, "Share Coffee"), each.coffee.sum() / each.spend.sum())


def test_a_filter_is_ticked_counted_and_changed_as_it_was_made(birds):
    birds.header("sex", "Filter…")
    birds.tick(birds.dialog.values, "male")
    kept = (BIRDS.sex != "male").sum()  # the blanks stay
    assert birds.dialog.outcome.text().startswith(f"Keeps {kept} of 344 rows")
    birds.ok()
    assert birds.studio.result.table.n_rows == kept

    birds.click(birds.page.steps.chips[0].change)
    assert set(birds.dialog.values.items) - set(birds.dialog.values.ticked) == {"male"}
    birds.tick(birds.dialog.values, None)
    birds.ok()
    assert [count for _, count in birds.chips] == [str(kept - BIRDS.sex.isna().sum())]


def test_a_range_is_dragged_over_the_bars(birds):
    birds.header("body_mass_g", "Filter…")
    bars = birds.dialog.bars
    QTest.mousePress(bars, LEFT, pos=bars.rect().center())
    QTest.mouseMove(bars, QPoint(bars.width() - 1, 5))
    QTest.mouseRelease(bars, LEFT)
    low = float(birds.dialog.low.text())
    assert 4_000 < low < 5_000 and birds.dialog.high.text() == ""
    birds.ok()
    assert birds.document.table.n_rows == (BIRDS.body_mass_g >= low).sum()
    birds.click(birds.page.steps.chips[0].change)
    assert float(birds.dialog.low.text()) == low


def test_a_formula_completes_previews_and_shows_its_fault(birds):
    birds.add("Column")
    dialog = birds.dialog
    QTest.keyClicks(dialog.formula, "flipp")
    QTest.keyClick(dialog.formula.completer.popup(), Qt.Key.Key_Enter)
    QTest.keyClicks(dialog.formula, " / wings + 1")
    assert "wings" in birds.dialog.outcome.text()
    assert dialog.formula.extraSelections()[0].cursor.selectedText() == "wings"
    assert not dialog.buttons.button(QDialogButtonBox.StandardButton.Ok).isEnabled()
    dialog.formula.setPlainText(dialog.formula.formula.replace("wings", "10"))
    assert birds.dialog.preview.item(0, 0).text() == "19.1"
    birds.ok()
    expected = BIRDS.flipper_length_mm / 10 + 1
    assert np.allclose(numbers(birds, "New column"), expected, equal_nan=True)


def test_selected_columns_give_shares_and_scale_within_groups(penguins):
    shaper, bills = Shaper(penguins), ["bill_length_mm", "bill_depth_mm"]
    shaper.column_menu(bills, "Add a column", "Shares of their total")
    shares = BIRDS.bill_depth_mm / BIRDS[bills].sum(axis=1)
    assert np.allclose(numbers(shaper, "bill_depth_mm share"), shares, equal_nan=True)
    assert penguins.space.columns.list.selected == [f"{name} share" for name in bills]
    shaper.column_menu(["body_mass_g"], "Add a column", "Scale within groups…")
    penguins.pick(shaper.dialog.group, "island")
    shaper.ok()
    scaled = BIRDS.groupby("island").body_mass_g.transform(lambda x: (x - x.mean()) / x.std(ddof=0))
    assert np.allclose(numbers(shaper, "body_mass_g within island"), scaled, equal_nan=True)


def test_a_step_that_cannot_run_names_the_cause_and_changes_nothing(birds):
    document, studio = birds.document, birds.studio
    steps = Compute("Heavy", "body_mass_g / 1000"), Filter("Heavy > 4")
    document.edit_recipe("Steps", steps=steps)
    studio.settle()
    shown = studio.result
    birds.click(birds.page.steps.chips[0].remove)
    assert "“Heavy is above 4” needs Heavy" in studio.notices["error"].text
    document.edit_recipe("Steps", steps=(*steps, Filter("island = 'Biscoo'")))
    studio.settle()
    assert "Did you mean Biscoe" in studio.notices["error"].text
    assert studio.result is shown and document.recipe.steps == steps
    assert birds.page.steps.chips[0].isEnabled() and document.undo_stack.count() == 1


def test_names_and_rows_set_aside_stay_with_their_rows(birds):
    document, studio = birds.document, birds.studio
    gentoo = np.flatnonzero(BIRDS.species == "Gentoo")
    document.edit_recipe("Set up", k=3, excluded_rows=(5, int(gentoo[0])))
    studio.settle()
    document.rename(int(studio.result.labels[gentoo[1]]), "Big")
    document.pin()
    birds.view.selectRow(0)
    flags = QItemSelectionModel.SelectionFlag.Select | QItemSelectionModel.SelectionFlag.Rows
    for line in range(1, 60):
        birds.view.selectionModel().select(birds.view.rows.index(line, 0), flags)
    birds.click(birds.page.rows.leave_out)

    assert document.table.n_rows == 344 - 60 and not len(document.focus.selection)
    assert document.recipe.excluded_rows == (gentoo[0] - 60,) and document.recipe.k == 3
    named = studio.result.labels == studio.result.names.index("Big")
    assert set(BIRDS.species[60:][named]) == {"Gentoo"}
    document.undo_stack.undo()
    studio.settle()
    assert document.recipe.excluded_rows == (5, gentoo[0]) and len(document.state.pinned) == 1


def test_the_app_chooses_again_and_the_users_choices_stay(donors):
    shaper, document = Shaper(donors), donors.document
    assert not document.modified and not document.undo_stack.canUndo()
    assert "Auto chose" in donors.space.settings.choices["scale"].toolTip()
    assert document.recipe.choice("average_gift").transform == "log"
    donors.transform("age", "sqrt")
    donors.pick(donors.space.settings.choices["scale"], "robust")
    assert "Auto chose" not in donors.space.settings.choices["scale"].toolTip()
    document.edit_recipe("Filter", steps=(Filter("average_gift between 20 and 30"),))
    donors.click_column("gifts_per_year", tick=True)  # while the step may still be running
    recipe = donors.result.recipe
    assert len(shaper.chips) == 1 and recipe == document.recipe
    assert recipe.choice("average_gift").transform == "none"  # it is no longer skewed
    assert (recipe.choice("age").transform, recipe.scale) == ("sqrt", "robust")
    assert not recipe.choice("gifts_per_year").used


def test_a_missing_mark_reaches_the_steps_that_read_its_column(penguins):
    penguins.document.edit_recipe("Filter", steps=(Filter("body_mass_g > 3000"),))
    penguins.settle()
    penguins.click_column("body_mass_g")
    penguins.type(penguins.space.columns.unknown, 3800)
    kept = (BIRDS.body_mass_g > 3000) & (BIRDS.body_mass_g != 3800)
    assert penguins.document.table.n_rows == penguins.result.table.n_rows == kept.sum()


def test_a_changed_file_is_shaped_again_without_the_rows_picked_by_hand(studio, tmp_path):
    BIRDS.to_csv(path := tmp_path / "birds.csv", index=False)
    studio.open(path)
    steps = Filter("island = 'Dream'"), Compute("Kilos", "body_mass_g / 1000")
    studio.document.edit_recipe("Steps", steps=(*steps, Filter("not rows('31')")))
    studio.settle()
    studio.transform("Kilos", "sqrt")
    BIRDS[100:].to_csv(path, index=False)
    studio.answers.append("Don't save")
    studio.controller.opening.reread(None)
    studio.settle()
    assert studio.result.recipe.steps == steps
    assert studio.result.recipe.choice("Kilos").transform == "sqrt"
    assert studio.result.table.n_rows == (BIRDS.island[100:] == "Dream").sum()


def test_a_row_is_found_by_any_cell(birds):
    birds.studio.act("Find a column or row")
    for words, found in ("torg", BIRDS.island == "Torgersen"), ("6300", BIRDS.body_mass_g == 6300):
        birds.studio.type(birds.page.rows.search, words)
        assert birds.view.rows.order.tolist() == np.flatnonzero(found).tolist()


def test_a_run_pinned_before_a_column_was_added_can_be_compared(penguins):
    penguins.document.pin()
    shape = Compute("Bill shape", "bill_length_mm / bill_depth_mm")
    penguins.document.edit_recipe("Column", steps=(shape,))
    penguins.settle()
    penguins.act("Compare")
    comparison, _ = penguins.document.focus.comparison
    assert comparison.other is penguins.document.state.pinned[0]
    assert penguins.result.recipe.choice("Bill shape").used


def test_a_pin_outlasts_a_filter_and_is_compared_on_the_shared_rows(penguins):
    document = penguins.document
    before = penguins.result.labels
    document.pin()
    document.edit_recipe("Filter", steps=(Filter("species <> 'Adelie'"),))
    penguins.settle()
    kept, after = (BIRDS.species != "Adelie").to_numpy(), penguins.result.labels
    cluster = int(after[0])
    document.rename(cluster, "Big")
    penguins.act("Compare")
    comparison, _ = document.focus.comparison
    counts = pd.crosstab(after[after >= 0], before[kept][after >= 0]).to_numpy()
    assert sorted(comparison.overlap.counts.ravel())[-2:] == sorted(counts.ravel())[-2:]
    assert 0 in comparison.rows(cluster, int(before[kept][0]))

    document.reshaper.restore("Restore run", document.state.pinned[0])
    penguins.settle()
    assert (penguins.result.labels == before).all()
    assert penguins.result.names[before[kept][0]] != "Big"  # the pin has its own names


def test_a_filter_is_made_by_keyboard_alone(birds):
    QTest.keyClick(birds.page.steps.buttons["Filter"], Qt.Key.Key_Return)
    birds.studio.settle()
    for keys in ("bo", "\t", "\t", "5000"):
        QTest.keyClicks(birds.dialog.focusWidget(), keys)
        assert keys != "bo" or birds.dialog.focusWidget() is birds.dialog.column
    birds.ok()
    assert birds.document.table.n_rows == (BIRDS.body_mass_g >= 5000).sum()
