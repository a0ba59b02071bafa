"""Open, adjust, read and export, through the real widgets."""

import gzip

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from kmeans_core import cluster
from kmeans_gui.base.assets import SAMPLES, resource
from kmeans_gui.commands.recent import recent_files
from tests.gui.driver import LEFT
from tests.references import REFERENCES

PENGUINS = resource("samples/penguins.csv")


def test_open_transform_pick_k_and_export(studio, tmp_path):
    studio.click(studio.window.start.samples[0])
    studio.transform("body_mass_g", "log")
    plot = studio.space.choose_k.plot
    studio.click_plot(plot, plot.elbow.vb, 4, 50)
    assert not studio.space.settings.auto.isChecked()
    studio.answers.append(tmp_path / "out")
    menus = studio.controller.menus
    studio.click(menus.tool_bar.widgetForAction(menus.actions["Export"]))

    out = pd.read_csv(tmp_path / "out.csv")
    recipe = studio.result.recipe  # its edits keep the numbers that the clusters had on screen
    assert not recipe.in_effect("edits")
    expected = cluster(
        PENGUINS, 4, log=["body_mass_g"], distance=recipe.distance, edits=recipe.edits
    )
    assert out.cluster.fillna(0).tolist() == (expected.labels + 1).tolist()
    means = out.groupby("cluster").body_mass_g.mean()
    assert studio.cells()["body_mass_g"][:4] == [f"{mean:,.0f}" for mean in means]


@pytest.mark.parametrize("known", REFERENCES, ids=lambda known: f"{known.file} {known.scale}")
def test_reference_results(studio, shared_data, known):
    studio.open(shared_data / "real" / known.file)
    studio.use_z_scores()
    studio.use_columns(*known.columns)
    for name in known.columns:
        studio.transform(name, "log" if name in known.log else "none")
        studio.type(studio.space.columns.unknown, "")  # the references take every 0 as a value
    studio.pick(studio.space.settings.choices["scale"], known.scale)
    studio.pick(studio.space.settings.choices["missing"], "skip")
    studio.set_k(len(known.sizes))
    assert studio.result.cost == pytest.approx(known.cost, abs=0.006)
    sizes = [int(cell.split()[0]) for cell in studio.cells()["Rows"][:-1]]
    assert sorted(sizes, reverse=True) == known.sizes


@pytest.mark.parametrize("place", range(len(SAMPLES)))
def test_every_sample_clusters_with_no_settings(studio, place):
    studio.click(studio.window.start.samples[place])
    assert studio.result.k >= 2
    assert studio.space.settings.k.value() == studio.result.k
    assert len(studio.space.map.scatter.marks.centers) == studio.result.k


def test_a_dropped_file_opens_and_becomes_recent(studio, tmp_path):
    path = tmp_path / "birds.csv.gz"
    path.write_bytes(gzip.compress(PENGUINS.read_bytes().replace(b",", b";")))
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    how = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(studio.window, QDragEnterEvent(QPointF(9, 9).toPoint(), *how))
    QApplication.sendEvent(studio.window, QDropEvent(QPointF(9, 9), *how))
    studio.settle()
    assert studio.result.rows_used == 342
    assert recent_files() == [path]


def test_a_pasted_table_is_clustered(studio):
    QApplication.clipboard().setText(
        "height\tweight\n150\t50\n152\t52\n190\t90\n193\t95\n151\t49\n"
    )
    studio.act("Paste a table")
    assert studio.result.sizes == (3, 2)


def test_late_scores_never_change_auto(donors):
    donors.leave_out_rows_with_gaps()
    shown = donors.result
    donors.settle(scores=True)
    plot = donors.space.choose_k.plot
    assert donors.result is shown and plot.suggested == shown.k == 4
    assert list(plot.curve) == list(range(1, 11))
    assert plot.curve[4] == pytest.approx(shown.cost)
    assert donors.space.headline.verdict.text() == "clear groups"


def test_undo_and_redo_cover_every_setting(penguins):
    space, document = penguins.space, penguins.document
    settings = space.settings
    penguins.click(settings.fold)
    edits = [
        lambda: penguins.set_k(3),
        lambda: penguins.click_column("island", tick=True),
        lambda: penguins.transform("body_mass_g", "sqrt"),
        lambda: penguins.type(space.columns.weight, 2),
        lambda: penguins.type(space.columns.unknown, 3750),
        lambda: penguins.pick(space.columns.kind, "category"),
        lambda: penguins.pick(settings.choices["scale"], "range"),
        lambda: penguins.pick(settings.choices["missing"], "fill"),
        lambda: penguins.pick(settings.choices["distance"], "decorrelated"),
        lambda: penguins.type(settings.numbers["k_max"], 6),
        lambda: penguins.type(settings.numbers["seed"], 5),
    ]
    first = penguins.result.labels
    for edit in edits:
        before = document.recipe
        edit()
        assert penguins.result.recipe == document.recipe != before
    last = penguins.result.labels
    while document.undo_stack.canUndo():
        document.undo_stack.undo()
    penguins.settle()
    assert np.array_equal(penguins.result.labels, first)
    assert settings.auto.isChecked() and settings.choices["scale"].key == "clipped"
    while document.undo_stack.canRedo():
        document.undo_stack.redo()
    penguins.settle()
    assert np.array_equal(penguins.result.labels, last)


def test_all_and_none_act_on_the_columns_found(penguins):
    columns = penguins.space.columns
    penguins.type(columns.search, "BILL")
    assert columns.list.columns.names == ["bill_length_mm", "bill_depth_mm"]
    penguins.click(columns.use_none)
    assert [c.name for c in penguins.result.recipe.used] == ["flipper_length_mm", "body_mass_g"]
    penguins.click(columns.use_all)
    assert len(penguins.result.recipe.used) == 4


def test_the_histogram_follows_the_transform(donors):
    def summary():
        view = donors.space.columns.list
        return view.columns.summary(donors.document.recipe.choice(view.selected[0]))

    donors.click_column("average_gift")
    assert summary().form == "log" and np.argmax(summary().bars) > 0
    donors.transform("average_gift", "none")
    assert summary().form == "none" and np.argmax(summary().bars) == 0


def test_a_notice_mends_what_it_names(donors):
    donors.leave_out_rows_with_gaps()
    donors.press_notice("left-out", donors.notices["left-out"].fixes[0].label)
    assert donors.result.rows_used == 2_400
    assert "left-out" not in donors.notices


def test_mean_median_and_centre_and_the_clipboard(studio, cases):
    studio.open(cases / "log_means.csv")
    studio.transform("spend", "log")
    studio.set_k(2)
    panel = studio.space.clusters
    assert studio.cells()["spend"][0] == "370"
    studio.click(panel.copy)
    assert "spend\t370\t" in QApplication.clipboard().text()
    studio.pick(panel.statistic, "median")
    assert studio.cells()["spend"][0] == "100 (55 to 550)"
    studio.pick(panel.statistic, "center")
    assert studio.cells()["spend"][0] == "100"


def test_import_options_with_a_live_preview(studio, tmp_path):
    path = tmp_path / "amounts.csv"
    path.write_text("amount;name\n1.250;a\n2.500;b\n90.000;c\n")
    studio.open(path)
    studio.set_k(3)
    studio.act("Import options")
    dialog = QApplication.activeModalWidget()
    for mark, first in ((".", 1.25), (",", 1250)):
        studio.pick(dialog.choices["decimal"], mark)
        assert dialog.preview.rows.table.column("amount").numbers[0] == first
    dialog.accept()
    studio.settle()
    assert studio.result.table.column("amount").numbers[0] == 1250
    assert studio.result.recipe.k == 3 and not studio.questions


def test_undo_works_from_inside_a_settings_box(penguins):
    penguins.set_k(4)
    penguins.set_k(5)
    QTest.keySequence(penguins.space.settings.k, QKeySequence.StandardKey.Undo)
    penguins.settle()
    assert penguins.result.k == 4
