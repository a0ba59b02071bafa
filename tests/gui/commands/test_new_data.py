"""New data, through the window."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication

from kmeans_cli.main import main
from kmeans_core.recipe.edits import Merge, Split
from kmeans_core.shape.steps import Compute, Filter, Summarise
from kmeans_gui.dialogs.gone_rows import GoneRowsDialog
from kmeans_gui.dialogs.new_data import NewDataDialog
from tests.core.store.test_refresh import customers
from tests.gui.shaping_driver import Shaper
from tests.shells import words_of

FIRST = np.repeat([0, 1, 2], [150, 100, 50])
LATER = np.concatenate([np.full(30, 2), FIRST[30:]])  # 30 move from the largest to the smallest


@pytest.fixture
def named(studio, tmp_path):
    customers(range(300), FIRST, 0).drop(columns="group").to_csv(tmp_path / "q1.csv", index=False)
    studio.open(tmp_path / "q1.csv")
    studio.document.rename(0, "Best")
    studio.act("Save", tmp_path / "q1.kmeans")
    assert studio.result.sizes == (150, 100, 50)
    return studio


def bring_in(studio, frame, path, *, refit=False):
    frame.drop(columns="group").to_csv(path, index=False)
    studio.act("New data", path)
    dialog = studio.window.findChild(NewDataDialog)
    dialog.refit.setChecked(refit)
    dialog.accept()
    studio.settle()


def click_cell(studio, view, line, place):
    studio.click(view.viewport(), view.visualRect(view.model().index(line, place)).center())


def test_those_who_left_a_segment_are_listed_and_the_work_reopens(named, tmp_path):
    bring_in(named, customers(range(10, 300), LATER[10:], 1), tmp_path / "q2.csv")
    panel = named.space.changes
    assert panel.summary.text() == "20 of 290 customers changed cluster (7%). 0 new, 10 gone."
    assert named.cells(panel.moves)["1 Best"] == ["120", "·", "20", "20", "10"]
    assert named.document.project_path is None  # Save must not replace last quarter's project

    click_cell(named, panel.moves, 0, 3)
    listed = named.result.table.column("customer_id").texts(named.space.data.view.rows.order)
    assert listed == [f"C{number}" for number in range(10, 30)]
    click_cell(named, panel.moves, 0, 4)
    gone = named.window.findChild(GoneRowsDialog)
    assert [gone.view.rows.cell(line, 1) for line in range(10)] == [f"C{n}" for n in range(10)]
    gone.reject()

    named.act("Copy as command")
    line = words_of(QApplication.clipboard().text())[1:]
    assert main([*line, "-o", str(tmp_path / "out.csv")]) == 0
    assert np.array_equal(pd.read_csv(tmp_path / "out.csv").cluster, named.result.labels + 1)

    before = named.cells(panel.moves)
    named.act("Save", tmp_path / "q2.kmeans")
    named.open(tmp_path / "q1.kmeans")
    assert not named.space.views.bar.isTabVisible(named.space.views.titles.index("Changes"))
    named.open(tmp_path / "q2.kmeans")
    assert named.cells(panel.moves) == before and named.result.names[0] == "Best"


def test_kept_clusters_last_until_a_setting_changes_and_undo_brings_them_back(named, tmp_path):
    groups = np.repeat([0, 1, 2], [60, 100, 140])
    bring_in(named, customers(range(300), groups, 1), tmp_path / "q2.csv")
    kept, document = named.result, named.document
    assert kept.sizes == (60, 100, 140)

    document.edit_recipe("Filter", steps=(Filter("spend < 15"),))
    named.settle()
    assert named.result.sizes == (60, 0, 140) and named.result.names[0] == "Best"
    for title in ("Map", "Explain", "Compare", "Steps", "Scores", "Changes"):  # one is empty
        named.space.show_tab(title)
        named.settle(scores=True)
    for page in named.controller.pages.by_title:
        document.show_page(page)
        named.settle(scores=True)
    named.act("Report", tmp_path / "report.html")
    assert "error" not in named.notices and (tmp_path / "report.html").exists()
    document.show_page("Explore")
    named.act("Undo")

    named.set_k(4)
    assert "found-again" in named.notices and not named.result.recipe.kept_from
    named.act("Undo")
    assert np.array_equal(named.result.model.centers, kept.model.centers)

    named.click(named.space.changes.find_again)
    assert not np.array_equal(named.result.model.centers, kept.model.centers)
    assert named.result.sizes == kept.sizes and named.result.names[0] == "Best"
    named.click(named.space.changes.keep)
    assert np.array_equal(named.result.model.centers, kept.model.centers)


def test_z_scores_are_frozen_only_while_the_clusters_are_kept(named, tmp_path):
    document = named.document
    document.edit_recipe("Add", steps=(Compute("z", "zscore(spend)"),))
    named.settle()
    named.act("Save")
    bring_in(
        named, customers(range(300), np.repeat([0, 1, 2], [40, 200, 60]), 1), tmp_path / "q2.csv"
    )
    kept = named.result

    def mean_z():
        return named.result.table.column("z").numbers.mean()

    assert mean_z() > 0.5 and kept.sizes == (40, 200, 60)
    named.click(named.space.changes.find_again)
    assert abs(mean_z()) < 1e-9 and named.result.recipe.used == kept.recipe.used
    assert named.result.sizes == kept.sizes and named.result.names[0] == "Best"
    named.click(named.space.changes.keep)
    assert mean_z() > 0.5 and np.array_equal(named.result.labels, kept.labels)
    named.set_k(4)
    assert abs(mean_z()) < 1e-9 and named.result.k == 4 and "found-again" in named.notices


def test_the_step_dialog_previews_with_the_kept_z_scores(named, tmp_path):
    named.document.edit_recipe("Add", steps=(Compute("z", "zscore(spend)"),))
    named.settle()
    named.act("Save")
    later = customers(range(300), np.repeat([0, 1, 2], [40, 200, 60]), 1)
    bring_in(named, later, tmp_path / "q2.csv")
    shaper = Shaper(named)
    shaper.show()
    shaper.add("Filter")
    shaper.dialog.steps = lambda: (Filter("z > 1"),)
    shaper.dialog.changed()
    above = np.count_nonzero(named.result.table.column("z").numbers > 1)
    assert f"{above} of 300" in shaper.dialog.outcome.text()
    shaper.ok()
    named.settle()
    assert named.result.table.n_rows == above
    assert above != np.count_nonzero(later.spend > later.spend.mean() + later.spend.std())


def test_buttons_count_the_spellings_of_an_id_as_one(named, tmp_path):
    later = customers(range(300), FIRST, 0)
    lower = later.assign(customer_id=later.customer_id.str.lower())
    bring_in(named, lower, tmp_path / "q2.csv")
    named.press_notice("ids-respelled", "Count them as one")
    assert named.space.changes.summary.text().endswith("0 new, 0 gone.")
    assert named.result.recipe.kept_from

    pd.concat([later, lower]).to_csv(tmp_path / "both.csv", index=False)
    named.act("Save", tmp_path / "q2.kmeans")
    named.open(tmp_path / "both.csv")
    named.document.edit_recipe("Summarise", steps=(Summarise("customer_id"),))
    named.settle()
    assert named.result.table.n_rows == 600
    named.press_notice("ids-alike", "Count them as one")
    assert named.result.table.n_rows == 300 and "ids-merged" in named.notices


def test_a_file_that_does_not_fit_leaves_the_work_open(named, tmp_path):
    result, later = named.result, customers(range(300), LATER, 1)
    faults = {
        "lacks the column visits": later.drop(columns="visits"),
        '"C7" is in rows 8 and 301': pd.concat([later, later[7:8]]),
    }
    for cause, frame in faults.items():
        bring_in(named, frame, tmp_path / "bad.csv")
        assert cause in named.notices["error"].text
        assert named.result is result and not named.document.modified


def test_kept_clusters_take_edits_and_a_pin_of_them_outlasts_a_new_column(named, tmp_path):
    bring_in(named, customers(range(300), LATER, 1), tmp_path / "q2.csv")
    document = named.document
    document.edit("Merge", recipe=replace(document.recipe, edits=(Merge((1, 2)), Split((0,)))))
    named.settle()
    edited = named.result
    assert edited.recipe.kept_from and edited.sizes[1] == 180 and edited.k == 3
    # Neither the merge nor the split is a move.
    assert named.space.changes.summary.text().startswith("30 of 300 customers changed cluster")
    assert named.cells(named.space.drift.shares)[f"2 {edited.names[1]}"][:2] == ["50%", "60%"]
    named.act("Pin to compare")

    document.edit_recipe("Add", steps=(Compute("both", "spend + visits"),))
    named.settle()
    assert np.array_equal(named.result.labels, edited.labels)
    assert "edits-dropped" not in named.notices
    named.click_column("both", tick=True)
    named.tab(named.space.views, "Compare")
    assert "Columns: with both here, without both in pin 1." in named.space.compare.settings.text()

    document.reshaper.restore("Restore run", document.state.pinned[0])
    named.settle()
    assert document.recipe == edited.recipe and np.array_equal(named.result.labels, edited.labels)
    named.act("Copy as command")
    assert "Save this first" in named.notices["error"].text
    named.act("Save", tmp_path / "q2.kmeans")
    named.act("Copy as command")
    line = words_of(QApplication.clipboard().text())[1:]
    assert main([*line, "-o", str(tmp_path / "out.csv")]) == 0
    assert np.array_equal(pd.read_csv(tmp_path / "out.csv").cluster, edited.labels + 1)


def test_the_new_rows_may_be_on_another_sheet_and_outlast_a_look_at_the_first(named, tmp_path):
    with pd.ExcelWriter(tmp_path / "year.xlsx") as book:
        for sheet, groups in ("Q1", FIRST), ("Q2", LATER):
            customers(range(300), groups, 1).to_excel(book, sheet_name=sheet, index=False)
    named.act("New data", tmp_path / "year.xlsx")
    named.pick(named.window.findChild(NewDataDialog).sheet, "Q2")
    named.window.findChild(NewDataDialog).accept()
    named.settle()
    assert named.result.sizes == (120, 100, 80)
    for sheet in ("Q1", "Q2"):
        named.controller.opening.reread(None, sheet=sheet)
        named.settle()
    assert named.result.recipe.kept_from == "q1.csv" and not named.document.outdated
