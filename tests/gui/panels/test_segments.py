"""Edits, size limits and identity, through the window."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication

from kmeans_core.base.progress import SILENT
from kmeans_core.methods.kmeans_method import KMeans
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.present.report.methods import methods_blocks
from kmeans_core.run.segments.identity import number_like_result
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import load_model, save_model
from kmeans_core.store.sql.scoring import scoring_sql
from kmeans_gui.base import theme
from tests.gui.segments_driver import answer, choose, edit, header_menu, map_menu
from tests.shells import words_of

SIZES = [130, 110, 90, 70]


@pytest.fixture
def shoppers(studio, tmp_path):
    """Four groups. Rows with no visits are all in the largest, and few have no spend."""
    rng, group = np.random.default_rng(3), np.repeat(np.arange(4), SIZES)
    places = np.array([[30, 30, 30], [60, 30, 60], [30, 60, 60], [60, 60, 30]])[group]
    frame = pd.DataFrame(
        places + rng.normal(0, 3, places.shape), columns=["age", "spend", "visits"]
    )
    frame.loc[:44, "visits"], frame.loc[::37, "spend"] = np.nan, np.nan
    frame.round(2).to_csv(tmp_path / "shoppers.csv", index=False)
    studio.open(tmp_path / "shoppers.csv")
    studio.use_columns("age", "spend")
    studio.leave_out_rows_with_gaps()
    studio.set_k(4)
    studio.rows_of = [np.flatnonzero(group == i)[-2] for i in range(4)]
    return studio


def seen(studio):
    """The number, name and colour of one row of each group."""
    numbers = studio.result.labels[studio.rows_of].tolist()
    return [(i + 1, studio.result.looks[i].name, theme.cluster_color(i).name()) for i in numbers]


def assert_same_everywhere(studio, cli, folder):
    result, source = studio.result, folder / "shoppers.csv"
    wanted = [(i + 1, result.names[i]) if i >= 0 else (0, "") for i in result.labels.tolist()]
    studio.act("Copy as command")
    done = cli(*words_of(QApplication.clipboard().text())[1:], "-o", folder / "command.csv")
    assert done.status == 0, done.err
    save_model(result, folder / "shared.kmodel")
    saved = load_model(folder / "shared.kmodel")
    apply_to_file(saved, source, folder / "applied.csv")
    with duckdb.connect() as database:
        database.register("shoppers", pd.read_csv(source))
        scored = database.sql(scoring_sql(saved, "shoppers")).df()
    for frame in (pd.read_csv(folder / "command.csv"), pd.read_csv(folder / "applied.csv"), scored):
        found = zip(frame["cluster"].fillna(0), frame["cluster_name"].fillna(""), strict=True)
        assert list(found) == wanted


def test_every_edit_and_limit_gives_the_same_labels_everywhere(shoppers, cli, tmp_path):
    studio, settings = shoppers, shoppers.space.settings
    studio.click_column("visits", tick=True)
    studio.pick(settings.choices["missing"], "partial")
    studio.click(settings.fold)
    studio.document.rename(1, 'Loyal = "best"')
    for step in (
        lambda: studio.pick(settings.sizes, 0.2),
        lambda: edit(studio, 4, "Move", "To number 1"),
        lambda: studio.pick(settings.choices["distance"], "decorrelated"),
        lambda: studio.pick(settings.sizes, "equal"),
        lambda: edit(studio, 1, "Merge with", "3"),
        lambda: edit(studio, 2, "Split"),
        lambda: edit(studio, 3, "Leave out"),
    ):
        before = studio.result
        step()
        assert studio.document.editable and studio.result.recipe != before.recipe
        assert_same_everywhere(studio, cli, tmp_path)


def test_a_cluster_keeps_its_number_name_and_colour_through_a_rerun(shoppers, monkeypatch):
    studio, fits, fit = shoppers, [], KMeans.fit
    studio.document.rename(int(studio.result.labels[studio.rows_of[0]]), "Young")
    before, steps = seen(studio), studio.document.undo_stack.index()
    studio.settle(scores=True)
    monkeypatch.setattr(KMeans, "fit", lambda *given: fits.append(given[1]) or fit(*given))
    studio.click_column("visits", tick=True)  # the largest group loses a third of its rows
    assert np.argmax(studio.result.sizes) != before[0][0] - 1
    assert seen(studio) == before and fits == [4]
    assert studio.document.undo_stack.index() == steps + 1 and studio.document.editable
    shown = Disclosure(studio.result, studio.document.findings, studio.document.view, SILENT)
    *paragraphs, command = map(str, methods_blocks(shown)[0])
    assert "--renumber" in command and "edit" not in " ".join(paragraphs)
    in_flight = np.where(studio.result.labels < 0, -1, 3 - studio.result.labels)
    assert np.array_equal(number_like_result(in_flight, studio.result), studio.result.labels)
    studio.set_k(5)
    assert [color for *_, color in seen(studio)][2:] == [color for *_, color in before][2:]
    studio.act("Undo")
    studio.act("Undo")
    assert seen(studio) == before


def test_edits_carry_looks_along_undo_and_are_saved(shoppers, tmp_path):
    studio = shoppers
    first = studio.result
    choose(studio, map_menu(studio, 2), "Rename")
    answer(studio, "Loyal")
    edit(studio, 1, "Note")
    answer(studio, "Call them")
    edit(studio, 4, "Colour", "Blue")
    assert studio.result.colors == (3, 1, 2, 0)
    edit(studio, 2, "Merge with", "1")
    assert studio.result.sizes == (first.sizes[0] + first.sizes[1], *first.sizes[2:])
    edit(studio, 1, "Split")
    edit(studio, 4, "Move", "To number 2")
    made = studio.result
    assert made.sizes == first.sizes and made.colors == (1, 3, 2, 0)
    assert (made.names[0], made.looks[0].note) == ("Loyal", "Call them")

    studio.act("Save", tmp_path / "work.kmeans")
    for _ in range(6):
        studio.act("Undo")
    assert studio.result.looks == first.looks and np.array_equal(studio.result.labels, first.labels)
    studio.answers = ["Don't save"]
    studio.open(tmp_path / "work.kmeans")
    assert studio.result.looks == made.looks and np.array_equal(studio.result.labels, made.labels)
    edit(studio, 1, "Drop all edits")
    assert studio.result.recipe.edits == ()


def test_edits_stay_while_they_mean_something_and_undo_brings_dropped_ones_back(shoppers):
    studio = shoppers
    edit(studio, 1, "Merge with", "4")
    edit(studio, 2, "Leave out")
    merged = studio.result.labels[studio.rows_of].tolist()
    studio.click_column("visits", tick=True)
    assert studio.result.labels[studio.rows_of].tolist() == merged
    assert "edits-dropped" not in studio.notices
    studio.set_k(6)
    assert studio.result.k == 6 and "edits-dropped" in studio.notices
    studio.act("Undo")
    assert studio.result.labels[studio.rows_of].tolist() == merged
    assert "edits-dropped" not in studio.notices


def test_clusters_of_earlier_settings_cannot_be_edited(shoppers):
    shoppers.document.edit_recipe("Sizes", size_limit=0.4)
    shoppers.settle()
    menu = header_menu(shoppers, 1)
    assert {a.text() for a in menu.actions() if a.isEnabled()} - {""} == {"Rename…", "Note…"}
    menu.close()
    shoppers.press_notice("error", "Use 2 clusters")
    assert shoppers.result.k == 2 and min(shoppers.result.shares) >= 0.4
