"""Ordinary slips, second windows and files that change on disk cost nobody their work."""

import shutil
import subprocess
import sys
from dataclasses import replace
from threading import Event

import pandas as pd
import pytest
from PySide6.QtCore import QItemSelection, QItemSelectionModel
from PySide6.QtWidgets import QApplication

from kmeans_core.run.clusterer import Clusterer
from kmeans_core.shape.steps import Filter
from kmeans_core.store.project import load_project, save_project
from kmeans_gui.base.assets import resource
from kmeans_gui.document import reshaper
from kmeans_gui.shell.application import ErrorReporter
from tests.gui.driver import Driver, spin, wait_until

PENGUINS = resource("samples/penguins.csv")


@pytest.fixture
def small(tmp_path):
    frame = pd.DataFrame({"age": [21, 22, 24, 61, 63, 66] * 3, "spend": range(5, 95, 5)})
    frame.to_csv(path := tmp_path / "small.csv", index=False)
    return path


@pytest.fixture
def workbook(small, tmp_path):
    frame = pd.read_csv(small)
    with pd.ExcelWriter(path := tmp_path / "two.xlsx") as writer:
        frame.to_excel(writer, sheet_name="People", index=False)
        frame[:9].set_axis(["width", "height"], axis=1).to_excel(
            writer, sheet_name="Rooms", index=False
        )
    return path


def read_again(studio, *answers, **options):
    studio.act("Import options")
    dialog = QApplication.activeModalWidget()
    for name, key in options.items():
        studio.pick(dialog.choices[name], key)
    studio.answers += answers
    dialog.accept()
    studio.settle()


def test_only_discarding_deletes_a_crash_backup(studio, small, user_folders):
    studio.open(small)
    (backup := user_folders / "data/recovery/crashed/unsaved.kmeans").parent.mkdir()
    save_project(studio.document.as_project(), backup)
    first = Driver()
    first.click(first.controller.start_notices.dismiss)
    assert "recovery" not in first.notices
    first.close()
    second = Driver()
    assert backup.exists()
    second.press_notice("recovery", "Discard it")
    assert not backup.exists() and "recovery" not in second.notices
    second.close()


def test_a_crash_keeps_the_work_on_every_sheet(studio, workbook, user_folders):
    studio.open(workbook)
    studio.document.rename(0, "People's")
    read_again(studio, sheet="Rooms")
    studio.document.rename(0, "Rooms'")
    folder = user_folders / "data/recovery"
    wait_until(lambda: len([*folder.glob("*/*.kmeans")]) == 2)
    ignore = shutil.ignore_patterns("lock", "*.tmp")
    shutil.copytree(next(folder.iterdir()), folder / "crashed", ignore=ignore)
    studio.close()

    first = Driver()
    first.press_notice("recovery", "Restore it")
    assert first.result.names[0] == "People's" and "recovery" in first.notices
    first.close()
    second = Driver()
    second.press_notice("recovery", "Restore it")
    assert second.result.source.reading.sheet == "Rooms" and "recovery" not in second.notices
    second.close()
    assert not any(folder.iterdir())


@pytest.mark.parametrize("change", [{"report_title": "Q3"}, {"outcome": "age"}])
def test_closing_asks_after_a_title_or_an_outcome_was_set(studio, small, tmp_path, change):
    studio.open(small)
    studio.act("Save", tmp_path / "work.kmeans")
    studio.document.show_page("Summary")
    assert not studio.window.isWindowModified()
    studio.document.change_view(**change)
    assert studio.window.isWindowModified()
    assert not studio.window.close() and "Save your work" in studio.questions[-1]
    studio.act("Save")
    assert not studio.window.isWindowModified()


def test_closing_asks_while_the_first_step_runs(studio, small, monkeypatch):
    studio.open(small)
    go, real = Event(), reshaper.change_steps
    monkeypatch.setattr(reshaper, "change_steps", lambda *a, **k: go.wait(20) and real(*a, **k))
    recipe = replace(studio.document.recipe, steps=(Filter("age > 21"),))
    studio.document.edit("Filter", recipe=recipe)
    closed = studio.window.close()
    go.set()
    assert not closed and "Save your work" in studio.questions[-1]
    studio.settle()


def test_saving_over_the_work_of_another_window_asks(studio, small, tmp_path):
    path, other = tmp_path / "work.kmeans", tmp_path / "other.kmeans"
    studio.open(small)
    studio.act("Save", path)
    second = Driver()
    second._responder.stop()  # one hand answers the dialogs of both windows
    second.open(path)
    second.document.rename(0, "Theirs")
    second.act("Save")
    second.close()

    studio.document.rename(0, "Mine")
    studio.act("Save")
    assert "changed by another window" in studio.questions.pop()
    assert studio.window.isWindowModified() and load_project(path).result.names[0] == "Theirs"
    studio.act("Save", "Replace it")
    assert load_project(path).result.names[0] == "Mine"
    studio.questions.clear()
    studio.act("Save")
    assert not studio.questions

    path.write_bytes(b"put here by a program that syncs folders")
    studio.act("Save", "Save as…", other)
    studio.settle()
    assert path.read_bytes().startswith(b"put") and studio.document.project_path == other


def test_each_sheet_keeps_its_set_up(studio, workbook):
    studio.open(workbook)
    studio.transform("spend", "sqrt")
    studio.act("Pin to compare")
    studio.set_k(3)
    studio.document.rename(0, "Mine")
    studio.pick(studio.space.map.color, "age")
    people = studio.document.recipe
    read_again(studio, sheet="Rooms")
    studio.transform("height", "log")
    rooms = studio.document.recipe
    read_again(studio, sheet="People")
    assert studio.result.recipe == people and studio.result.names[0] == "Mine"
    assert len(studio.document.state.pinned) == 1 and studio.space.map.color.key == "age"
    read_again(studio, sheet="Rooms")
    assert studio.result.recipe == rooms and not studio.questions

    studio.act("Save", workbook.with_suffix(".kmeans"))
    assert not studio.window.close() and "sheet People" in studio.questions[0]


def test_another_header_row_and_back_keeps_the_set_up(studio, small):
    studio.open(small)
    studio.transform("spend", "sqrt")
    recipe = studio.document.recipe
    read_again(studio, header_row=0)
    read_again(studio, header_row=None)
    assert studio.result.recipe == recipe and not studio.questions


@pytest.mark.parametrize("saved", [False, True])
def test_import_options_read_the_file_that_they_preview(studio, small, tmp_path, saved):
    studio.open(small)
    studio.set_k(3)
    if saved:
        studio.act("Save", tmp_path / "work.kmeans")
        studio.open(tmp_path / "work.kmeans")
    shown = studio.result
    shutil.copy(shutil.copy(small, tmp_path / "copy.csv"), small)
    read_again(studio)
    assert studio.result is shown
    small.write_text(small.read_text() + "40,50\n")
    read_again(studio)
    assert (studio.result.table.n_rows, studio.result.k) == (19, 3) and not studio.questions


def test_names_are_not_given_up_unasked_for_a_changed_file(studio, small):
    studio.open(small)
    studio.document.rename(0, "Mine")
    small.write_text(small.read_text() + "40,50\n")
    read_again(studio, None)
    assert "Save your work" in studio.questions[0] and studio.result.names[0] == "Mine"


def test_export_asks_which_rows_when_only_some_are_shown(penguins, tmp_path):
    out, data = tmp_path / "out.csv", penguins.space.data
    penguins.set_k(3)
    penguins.tab(penguins.space.tables, "Rows")
    penguins.pick(data.filter, 1)
    data.view.selectAll()

    def rows(key):
        return lambda dialog: penguins.pick(dialog.rows, key)

    penguins.act("Export", lambda dialog: dialog.reject())
    assert not out.exists()
    penguins.act("Export", rows(f"The {penguins.result.sizes[1]} rows shown"), out)
    assert pd.read_csv(out).cluster.tolist() == [2] * penguins.result.sizes[1]
    penguins.act("Export", out)
    assert len(pd.read_csv(out)) == 344

    lines = QItemSelection(data.view.rows.index(2, 0), data.view.rows.index(4, 1))
    data.view.selectionModel().select(lines, QItemSelectionModel.SelectionFlag.ClearAndSelect)
    penguins.act("Export", rows("The 3 rows selected"), out)
    wanted = pd.read_csv(PENGUINS)[penguins.result.labels == 1][2:5]
    assert pd.read_csv(out).body_mass_g.tolist() == wanted.body_mass_g.tolist()
    assert "Exported 3 rows" in penguins.notices["done"].text

    data.view.clearSelection()
    penguins.tab(penguins.space.tables, "Clusters")
    penguins.questions.clear()
    penguins.act("Export", out)
    assert len(pd.read_csv(out)) == 344 and not penguins.questions


@pytest.mark.parametrize("blocked", ["data", "data/recovery"])
def test_the_app_works_without_its_data_folder(user_folders, qtbot, small, blocked):
    (user_folders / blocked).parent.mkdir(exist_ok=True)
    (user_folders / blocked).touch()
    studio = Driver()
    studio.open(small)
    assert studio.result.rows_used == 18 and "not be backed up" in studio.notices["no-backup"].text
    funnel = ErrorReporter(studio.window)
    funnel.report(ValueError, ValueError("a bug"), None)
    assert "a bug" in funnel.dialog.detailedText()
    funnel.dialog.accept()
    spin()
    studio.close()


class Panic(BaseException):
    pass


@pytest.mark.parametrize("kind", [Panic, SystemExit, KeyboardInterrupt])
def test_a_worker_that_panics_is_reported(studio, small, qtbot, monkeypatch, kind):
    def panic(*_):
        raise kind("out of bounds")

    monkeypatch.setattr(Clusterer, "result", panic)
    with qtbot.captureExceptions() as raised:
        studio.open(small)
    assert "out of bounds" in studio.space.notices.words.text() and not studio.document.fitting
    assert [type(error.__cause__) for _, error, _ in raised] == [kind]


def test_the_window_shows_before_numpy_loads():
    program = (
        "import os, sys; from kmeans_gui.shell.application import Application;"
        "app = Application(); app.start(None);"
        "os._exit(0 if app.window.isVisible() and 'numpy' not in sys.modules else 1)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
