"""Bands, quintiles, combined values, flags and scale scores, through the columns' menus."""

import numpy as np
import pandas as pd
from PySide6.QtTest import QTest

from tests.gui.shaping_driver import Shaper
from tests.surveys import BOOKS, WORDS, scale_items, ticked_answers

ADD = "Add a column"


def opened(studio, frame, tmp_path):
    frame.to_csv(tmp_path / "survey.csv", index=False)
    studio.open(tmp_path / "survey.csv")
    return Shaper(studio)


def used(studio):
    return [choice.name for choice in studio.result.recipe.used]


def cells(studio, name):
    return studio.document.table.column(name).texts(range(studio.document.table.n_rows))


def write(field, words):
    field.selectAll()
    QTest.keyClicks(field, words)


def test_bands_quintiles_and_combined_values(studio, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"Age": random.integers(10, 90, 100), "Spend": random.random(100) * 50})
    frame["Town"] = ["Ash", "Elm", "Oak", "Yew", "Fir"] * 20
    shaper = opened(studio, frame, tmp_path)
    shaper.column_menu(["Age"], ADD, "Bands…")
    assert shaper.dialog.preview.rowCount() == 4
    write(shaper.dialog.limits, "18, sixty")
    assert shaper.dialog.outcome.text().startswith("sixty is no number")
    write(shaper.dialog.limits, "18, 65")
    shaper.ok()
    names = ["1: Under 18", "2: 18 to 64", "3: 65 or more"]
    assert cells(studio, "Age band") == pd.cut(frame.Age, [0, 17, 64, 99], labels=names).tolist()
    assert used(studio) == ["Age", "Spend"]

    studio.click_column("Town", tick=True)
    shaper.column_menu(["Spend"], ADD, "Quintile score…")
    assert "Spend is cut at " in shaper.dialog.outcome.text()
    shaper.ok()
    fifths = pd.qcut(frame.Spend, 5, labels=False) + 1
    assert studio.document.table.column("Spend quintile").numbers.tolist() == fifths.tolist()

    shaper.column_menu(["Town"], ADD, "Combine values…")
    shaper.tick(shaper.dialog.values, "Ash", "Elm")
    shaper.click(shaper.dialog.another)
    shaper.tick(shaper.dialog.values, "Oak", "Yew")
    write(shaper.dialog.group, "Old")
    shaper.ok()
    assert cells(studio, "Town combined")[:5] == ["Ash or Elm", "Ash or Elm", "Old", "Old", "Fir"]
    assert used(studio) == ["Age", "Spend", "Town combined"]

    shaper.show()
    shaper.click(shaper.page.steps.chips[2].remove)
    assert used(studio) == ["Age", "Spend", "Town"]
    shaper.click(shaper.page.steps.chips[0].change)
    assert shaper.dialog.limits.text() == "18, 65"
    write(shaper.dialog.limits, "40")
    shaper.ok()
    assert {*cells(studio, "Age band")} == {"1: Under 40", "2: 40 or more"}


def test_flags_are_made_on_opening_and_can_be_changed(studio, tmp_path):
    shaper = opened(studio, ticked_answers(), tmp_path)
    assert {*used(studio)} == {f"{book} (Reads)" for book in BOOKS} and studio.result.k == 2
    assert "became 6 flags" in studio.notices["ticks"].text
    shaper.show()
    shaper.click(shaper.page.steps.chips[0].change)
    shaper.tick(shaper.dialog.options, "Comics")
    shaper.ok()
    assert {*used(studio)} == {f"{book} (Reads)" for book in BOOKS[:-1]}
    shaper.click(shaper.page.steps.chips[0].remove)
    assert studio.document.recipe.steps == ()
    shaper.header("Reads", ADD, "Flags for ticked answers…")
    shaper.ok()
    assert len(used(studio)) == 6


def test_a_score_of_worded_ratings_takes_their_place(studio, tmp_path):
    numbers = scale_items(120)
    frame = numbers.map(lambda answer: WORDS[answer - 1])
    frame["q5"] = [*WORDS, "Agree"] * 20
    shaper = opened(studio, frame, tmp_path)
    shaper.column_menu(["q1", "q2", "q3", "q4"], ADD, "Scale score…")
    dialog, keyed = shaper.dialog, numbers.assign(q2=6 - numbers.q2)
    alpha = 4 / 3 * (1 - keyed.var().sum() / keyed.sum(axis=1).var())
    assert dialog.reversed.ticked == ["q2"] and f"alpha is {alpha:.2f}," in dialog.outcome.text()
    shaper.tick(dialog.reversed, "q2")
    assert "may not measure one thing" in shaper.dialog.outcome.text()
    shaper.tick(dialog.reversed, "q2")
    write(dialog.name, "Calm")
    shaper.ok()
    assert used(studio) == ["q5", "Calm"]
    assert np.allclose(studio.document.table.column("Calm").numbers, keyed.mean(axis=1))

    shaper.show()
    shaper.click(shaper.page.steps.chips[0].change)
    assert shaper.dialog.reversed.ticked == ["q2"]
    shaper.tick(shaper.dialog.items, "q4")
    shaper.ok()
    assert used(studio) == ["q4", "q5", "Calm"]
    shaper.click(shaper.page.steps.chips[0].remove)
    assert used(studio) == list(frame)


def test_the_column_button_leads_to_flags_with_a_rare_separator(studio, tmp_path):
    frame = ticked_answers(";").replace(
        {"Radio plays": "Radio", "Maps, charts": "Maps"}, regex=True
    )
    shaper = opened(studio, frame.replace(";", " ", regex=True), tmp_path)
    shaper.show()
    shaper.add("Column")
    shaper.tick(shaper.dialog.columns, "Reads")
    way = shaper.dialog.way
    way.activated.emit(way.keys.index("Flags for ticked answers…"))
    studio.settle()
    assert shaper.dialog.separator.currentText() == "spaces"
    shaper.ok()
    flags = studio.document.table.column("Radio (Reads)").numbers
    assert flags.tolist() == frame.Reads.str.contains("Radio").tolist()
