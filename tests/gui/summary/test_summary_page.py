"""The Summary page, through the real widgets."""

import io

import numpy as np
import pandas as pd
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QLineEdit, QMenu

from kmeans_gui.plots.summary.profile_chart import chip_offsets
from tests.gui.driver import LEFT, spin

HOSTILE = "=SUM(A1) <b>&amp;"


@pytest.fixture
def shop(studio, tmp_path):
    """The page, and the table with each row's cluster."""
    random, big = np.random.default_rng(0), np.arange(200) < 20
    frame = pd.DataFrame(
        {
            "Customer ID": np.arange(200) + 5_000,
            "Visits": random.normal(20 + 30 * big, 2).round(1),
            "Spend": random.normal(100 + 1_900 * big, 10).round(2),
            "Churn": np.where(random.random(200) < 0.3, "Yes", "No"),
            "Shop": random.choice([HOSTILE, "18-24", "North"], 200),
        }
    )
    frame.to_csv(tmp_path / "shop.csv", index=False)
    studio.open(tmp_path / "shop.csv")
    studio.act("Summary page")
    return studio.controller.pages.by_title["Summary"], frame.assign(cluster=studio.result.labels)


def words_on(widget):
    return [label.text() for label in widget.findChildren(QLabel)]


def test_the_headline_and_the_cards_follow_the_users_choices(studio, shop):
    page, frame = shop
    share = frame.Spend[:20].sum() / frame.Spend.sum()
    assert page.headline.text() == f"10% of customers make {share:.0%} of spend"
    assert {"10%", "20 customers", f"{share:.0%}"} <= {*words_on(page.cards.cards[1])}
    assert not page.outcome_chart.isVisible()

    studio.pick(page.outcome, "Churn")
    assert page.outcome_chart.isVisible()
    assert f"{(frame.Churn[:20] == 'Yes').mean():.1%}" in words_on(page.cards.cards[1])
    studio.pick(page.amount, "")
    assert page.headline.text() == "200 customers in 2 clusters"
    assert not page.shares.isVisible()


def test_a_card_has_the_clusters_menu_and_shows_its_note(studio, shop):
    page, _ = shop
    studio.click(page.cards.cards[1].more)
    menu = next(menu for menu in page.findChildren(QMenu) if menu.isVisible())
    next(action for action in menu.actions() if action.text() == "Split").trigger()
    menu.close()
    studio.settle()
    assert len(page.cards.cards) == 3
    look = studio.result.looks[0]
    studio.document.restyle("Note", {0: type(look)(HOSTILE, "Call <them>", look.color)})
    studio.settle()
    assert {HOSTILE, "Call <them>"} <= {*words_on(page.cards.cards[0])}


def test_the_table_copies_with_numbers_as_numbers_and_text_as_text(studio, shop):
    page, frame = shop
    studio.pick(page.table.form, "mean")
    for_a_spreadsheet, for_a_document = page.table.copy.menu().actions()
    for_a_spreadsheet.trigger()
    copied = QApplication.clipboard().mimeData()
    table = pd.read_csv(io.StringIO(copied.text()), sep="\t", index_col=0, dtype=str)
    assert float(table.loc["Spend, SD", "All customers"]) == pytest.approx(
        frame.Spend.std(), abs=0.01
    )
    assert int(table.loc["North, n", "All customers"]) == (frame.Shop == "North").sum()
    assert f"'{HOSTILE}, n" in table.index
    assert "<b>" not in copied.html() and 'x:num="200.0"' in copied.html()
    for_a_document.trigger()
    assert studio.cells(page.table.view)["Spend"][0] in QApplication.clipboard().mimeData().html()


def test_the_chosen_rows_and_form_are_saved_with_the_project(studio, shop, tmp_path):
    page, _ = shop
    studio.pick(page.table.form, "median")
    page.table.rows.click()
    dialog = page.findChild(QDialog)
    dialog.columns.search.setText("s")
    dialog.columns.none.click()
    dialog.accept()
    studio.act("Save", tmp_path / "shop.kmeans")
    studio.open(tmp_path / "shop.kmeans")
    assert page.isVisible() and page.table.form.key == "median"
    assert page.summary.table.columns == ("Churn",)


def test_twelve_clusters_of_a_survey_fit_the_window(studio, cases):
    studio.open(cases / "defaults" / "shopper_survey_words.csv")
    studio.set_k(12)
    table = studio.space.clusters.view
    pinned = table.pinned
    assert table.horizontalScrollBar().maximum() > 0
    assert pinned.isVisible() and table.grid.headings[pinned.columnAt(5)].text == "All respondents"
    studio.act("Summary page")
    page = studio.controller.pages.by_title["Summary"]
    spin()
    assert page.area.horizontalScrollBar().maximum() == 0
    for label in page.cards.findChildren(QLabel):
        assert label.height() >= label.heightForWidth(label.width())


def test_chips_on_one_line_never_overlap():
    places = np.random.default_rng(0).normal(0, 25, 20)
    chips = np.column_stack([places, chip_offsets(places)])
    distances = np.linalg.norm(chips[:, None] - chips, axis=2)
    assert distances[~np.eye(20, dtype=bool)].min() > 17.99


def test_a_double_click_on_a_card_renames_its_cluster(studio, shop):
    card = shop[0].cards.cards[1]
    QTest.mouseDClick(card, LEFT, pos=card.head.geometry().center())
    dialog = next(d for d in studio.window.findChildren(QDialog) if d.isVisible())
    studio.type(dialog.findChild(QLineEdit), "Regulars")
    assert studio.result.names[1] == "Regulars"
