"""The list of columns and their menu."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from kmeans_core.insight.profiles.short_labels import labels_of
from kmeans_core.present.sentences import rules_in_words
from tests.gui.shaping_driver import Shaper

BILLS = ["bill_length_mm", "bill_depth_mm"]


def test_several_columns_are_set_in_one_step(penguins):
    panel, document = penguins.space.columns, penguins.document
    penguins.transform(BILLS[0], "sqrt")
    Shaper(penguins).select_columns(*BILLS)
    assert panel.transform.currentIndex() == -1
    penguins.pick(panel.transform, "log")
    penguins.type(panel.weight, 2)
    assert {(c.transform, c.weight) for c in map(document.recipe.choice, BILLS)} == {("log", 2)}
    assert document.recipe.why_no_weights is None
    penguins.click_column(BILLS[0], tick=True)
    assert document.undo_stack.count() == 4 and not document.recipe.choice(BILLS[0]).used


def test_the_list_shows_the_used_columns_or_the_most_telling_first(penguins):
    panel, result = penguins.space.columns, penguins.result
    _, used_only, by_importance = panel.showing.menu().actions()
    used_only.trigger()
    used = [choice.name for choice in result.recipe.used]
    assert panel.list.columns.names == used
    by_importance.trigger()
    penguins.settle()
    frame = pd.DataFrame({name: result.table.column(name).numbers for name in used})
    explained = frame.groupby(result.labels).transform("mean").var() / frame.var()
    assert panel.list.columns.names[:5] == [*explained.sort_values()[::-1].index, "species"]


def test_a_category_is_put_in_order(penguins):
    shaper, before = Shaper(penguins), penguins.result
    shaper.column_menu(["island"], "Put the values in order…")
    shaper.click(shaper.dialog.down)
    shaper.ok()
    assert penguins.result.recipe.choice("island").order == ("Dream", "Biscoe", "Torgersen")
    assert not penguins.result.recipe.choice("island").used
    assert np.array_equal(penguins.result.labels, before.labels)
    penguins.click_column("island", tick=True)
    assert penguins.result.table.column("island").numbers[0] == 3
    shaper.column_menu(["island"], "Drop the order")
    assert penguins.result.table.column("island").kind == "category"


def test_a_battery_is_set_and_unset(penguins):
    shaper = Shaper(penguins)
    shaper.column_menu(BILLS, "Treat as one battery of ratings")
    assert penguins.result.model.preparation.rules.batteries == (tuple(BILLS),)
    shaper.column_menu(BILLS[:1], "Take out of the battery")
    assert penguins.result.recipe.batteries == ()


def test_a_survey_weight_is_offered_and_any_number_can_weigh(studio, cli, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(70, 9, (200, 3)).round(1), columns=["age", "pulse", "weight"])
    frame["survey_weight"] = (frame.age / 70) ** 4
    frame.to_csv(path := tmp_path / "survey.csv", index=False)
    assert "--row-weight survey_weight" in cli("cluster", path).err
    studio.open(path)
    assert [fix.label for fix in studio.notices["row-weight"].fixes] == ["Weigh by survey_weight"]
    studio.press_notice("row-weight", "Weigh by survey_weight")
    assert "weighted" in studio.space.headline.detail.text() and "row-weight" not in studio.notices
    mean = np.average(frame.age, weights=frame.survey_weight)
    assert float(studio.cells()["age"][-1]) == pytest.approx(mean, abs=0.05)
    Shaper(studio).column_menu(["pulse"], "Weigh the rows by it")
    assert studio.result.recipe.row_weight == "pulse"
    assert not studio.result.recipe.choice("pulse").used


def test_a_short_label_shows_everywhere_but_in_the_export(penguins, tmp_path):
    shaper, names = Shaper(penguins), [choice.name for choice in penguins.result.recipe.used]
    shaper.column_menu(names[:1], "Short labels…")
    dialog, every = shaper.dialog, [column.name for column in penguins.result.table.columns]
    assert dialog.list.rowCount() == len(every)
    assert dialog.list.currentItem().text() == labels_of(penguins.result.table.columns)[names[0]]

    def type_label(name, words):
        dialog.list.setCurrentCell(every.index(name), 1)
        QTest.keyClick(dialog.list, Qt.Key.Key_F2)
        editor = dialog.list.indexWidget(dialog.list.currentIndex())
        QTest.keyClick(editor, Qt.Key.Key_Delete)
        QTest.keyClicks(editor, words)

    for number, name in enumerate(names):
        type_label(name, f"Size {number}" if number else "Island")
    shaper.ok()
    assert "Another column" in dialog.problem.text()
    type_label(every[0], "Kind")
    dialog.list.setCurrentCell(1, 1)
    type_label(every[0], "")
    type_label(names[0], "Size 0")
    shaper.ok()
    assert penguins.result.recipe.short_labels == tuple(
        (name, f"Size {number}") for number, name in enumerate(names)
    )

    rules = penguins.document.findings.explanation().rules
    shown = {
        "names": penguins.result.names,
        "table": penguins.cells(),
        "rules": [words for each in rules for words, _ in rules_in_words(each, "rows")],
    }
    for view, texts in shown.items():
        words = " ".join(texts)
        assert "Size " in words and not any(name in words for name in names), view
    penguins.act("Export", tmp_path / "out.csv")
    assert set(names) <= set(pd.read_csv(tmp_path / "out.csv").columns)
