"""A seeded run of random actions, with work in flight. KMEANS_ACTIONS sets how many."""

import gc
import os
import random
import shutil
from pathlib import Path
from weakref import WeakSet

import psutil
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QDialog, QTabBar, QToolButton

from kmeans_core.run.result import Result
from kmeans_gui.base.assets import SAMPLES, resource
from kmeans_gui.dialogs.new_data import NewDataDialog
from kmeans_gui.plots.figure import Figure
from kmeans_gui.shaping.column_menu import ColumnMenu
from kmeans_gui.widgets.controls import Choice
from kmeans_gui.widgets.rows.view import RowsView
from tests.gui.driver import LEFT, Driver, spin, wait_until
from tests.gui.segments_driver import edit_at_random

ACTIONS = int(os.environ.get("KMEANS_ACTIONS", "200"))
SEED = int(os.environ.get("KMEANS_SEED", "0"))
_NOT_AT_RANDOM = ("Quit", "Open", "Apply a saved model", "Paste a table")


class Wanderer:
    def __init__(self, studio, files, folder):
        self.studio, self.files, self.folder = studio, files, folder
        self.random = random.Random(SEED)
        self.of_other_windows = living_results()

    def step(self):
        weights = {
            self.open: 2, self.menu: 8, self.choose: 8, self.press: 5, self.tick: 5, self.type: 4,
            self.poke: 8, self.notice: 2, self.undo: 3, self.wait: 6, self.restart: 0.1,
            self.new_data: 1, self.turn_tab: 3,
            self.shape: 8, self.edit_cluster: 8,
            self.summary: 3, self.picture: 1, self.fill: 1,
        }  # fmt: skip
        self.studio.answers.clear()
        self.random.choices(list(weights), list(weights.values()))[0]()
        self.close_dialogs()

    def close_dialogs(self):
        spin()
        for dialog in self.studio.window.findChildren(QDialog):
            dialog.reject()

    def _any(self, kind):
        shown = [
            w for w in self.studio.window.findChildren(kind) if w.isVisible() and w.isEnabled()
        ]
        return self.random.choice(shown) if shown else None

    def open(self):
        self.studio.answers = ["Don't save"]
        self.studio.window.open_file(
            self.random.choice([*self.files, *self.folder.glob("*.kmeans")])
        )

    def menu(self):
        name, action = self.random.choice(list(self.studio.controller.menus.actions.items()))
        if action.isEnabled() and name not in _NOT_AT_RANDOM:
            writes = name in ("Export", "Report", "Save", "Save as", "Save model")
            self.studio.answers = [self.folder / "out"] if writes else []
            if name in ("Export", "Report"):
                self.studio.answers.insert(0, self.fill_in)
            action.trigger()

    def fill_in(self, dialog):
        for choice in dialog.findChildren(Choice):
            if choice.isVisible():
                self.studio.pick(choice, self.random.choice(choice.keys), wait=False)
        for control in dialog.findChildren(QToolButton) + dialog.findChildren(QCheckBox):
            if self.random.random() < 0.5:
                control.click()

    def choose(self):
        if (choice := self._any(Choice)) and choice.keys:
            self.studio.pick(choice, self.random.choice(choice.keys), wait=False)

    def press(self):
        if (button := self._any(QToolButton)) and not (button.menu() or button.defaultAction()):
            button.click()

    def tick(self):
        view = self.studio.space.columns.list
        QTest.mouseClick(
            view.viewport(), LEFT, pos=QPoint(10, self.random.randrange(view.height()))
        )

    def type(self):
        columns, settings = self.studio.space.columns, self.studio.space.settings
        field = self.random.choice([settings.k, settings.k, columns.weight, columns.unknown])
        if field.isVisible() and field.isEnabled():
            self.studio.type(field, self.random.choice([1, 2, 3, 5, 12]), wait=False)

    def poke(self):
        space = self.studio.space
        views = [
            space.data.view,
            space.data.view.horizontalHeader(),
            space.compare.moved,
            space.changes.moves,
            space.runs.list,
            space.scores.view,
            space.explain.rules,
        ]
        target = self.random.choice([self._any(Figure), self._any(Figure), *views])
        if target and target.isVisible() and not target.size().isEmpty():
            place = QPoint(
                self.random.randrange(target.width()), self.random.randrange(target.height())
            )
            QTest.mouseMove(target.viewport(), place)
            QTest.mouseClick(target.viewport(), LEFT, Qt.KeyboardModifier.NoModifier, place)

    def shape(self):
        """Through a menu of a header, a cell or some columns, and any dialog that it opens."""
        studio, view = self.studio, self._any(RowsView)
        if self.random.random() < 0.3:
            studio.document.show_page(self.random.choice(["Data", "Explore", "Summary"]))
        elif view and view.rows.table and self.random.random() < 0.7:
            section = self.random.randrange(view.rows.columnCount())
            if self.random.random() < 0.5:
                view.header.menu_requested.emit(section)
            else:
                view.selectRow(0)
                view.customContextMenuRequested.emit(QPoint(self.random.randrange(400), 5))
        elif (columns := studio.space.columns.list).isVisible():
            columns.select(
                self.random.sample(columns.columns.names, k=len(columns.columns.names))[:2]
            )
            columns.customContextMenuRequested.emit(QPoint())
        if menu := self._any(ColumnMenu):
            entries = [a for a in menu.findChildren(QAction) if a.text() and not a.menu()]
            if entries:
                self.random.choice(entries).trigger()
            menu.close()
        wait_until(lambda: not studio.document.jobs.busy("view"))
        if dialog := self._any(QDialog):
            for choice in dialog.findChildren(Choice):
                if choice.isVisible() and choice.isEnabled() and choice.keys:
                    studio.pick(choice, self.random.choice(choice.keys), wait=False)
            dialog.accept()
            wait_until(lambda: not studio.document.jobs.busy("view"))

    def summary(self):
        page = self.studio.controller.pages.by_title["Summary"]
        self.studio.document.show_page("Summary")
        wait_until(lambda: not self.studio.document.jobs.busy("view"))
        self.choose()
        self.random.choice(page.table.copy.menu().actions()).trigger()
        for chart in filter(Figure.isVisible, page.findChildren(Figure)):
            chart.grab()

    def picture(self):
        if figure := self._any(Figure):
            self.studio.answers = [self.folder / f"out.{self.random.choice(['svg', 'pdf'])}"]
            dialog = figure.ask_and_save()
            self.fill_in(dialog)
            dialog.accept()

    def fill(self):
        self.random.choice(self.studio.space.maximize_entries())[1]()

    def new_data(self):
        studio = self.studio
        if studio.result and (path := next(iter(studio.result.source.input.files), None)):
            studio.act("New data", self.random.choice([path, path, *self.files[:1]]))
            studio.answers = ["Don't save"]
            for dialog in studio.window.findChildren(NewDataDialog):
                dialog.refit.setChecked(self.random.random() < 0.3)
                dialog.id.show_key(self.random.choice(dialog.id.keys))
                dialog.accept()
            studio.settle()

    def turn_tab(self):
        if bar := self._any(QTabBar):
            offered = [place for place in range(bar.count()) if bar.isTabVisible(place)]
            bar.setCurrentIndex(self.random.choice(offered))

    def edit_cluster(self):
        edit_at_random(self.studio, self.random)

    def notice(self):
        if buttons := self.studio.space.notices.buttons:
            self.random.choice(buttons).click()

    def undo(self):
        self.studio.document.undo_stack.undo()

    def wait(self):
        self.studio.settle()

    def restart(self):
        self.studio.close()
        self.of_other_windows = living_results()
        self.studio = Driver()


def living_results():
    gc.collect()
    return WeakSet(found for found in gc.get_objects() if type(found) is Result)


def test_random_use_raises_nothing_and_keeps_nothing(studio, cases, tmp_path):
    # Copies, since a file dialog starts in the folder of the open file.
    (folder := tmp_path / "tables").mkdir()
    tables = [*(sample.path for sample in SAMPLES), *sorted(cases.glob("*.csv"))]
    files = [Path(shutil.copy(table, folder)) for table in tables]
    wanderer = Wanderer(studio, files, tmp_path)
    studio.open(files[0])
    for done in range(1, ACTIONS + 1):
        wanderer.step()
        if done % 500 == 0:
            gc.collect()
            memory = psutil.Process().memory_info().rss / 1e6
            print(f"{done} actions: {memory:.0f} MB, {len(QApplication.allWidgets())} widgets")

    studio = wanderer.studio
    studio.settle()
    wanderer.close_dialogs()  # one that waited for a fit has only now opened
    studio.answers = ["Don't save"]
    studio.open(resource("samples/diabetes.csv"))
    studio.settle(scores=True)
    studio.drain()
    assert {result.table.name for result in living_results() - wanderer.of_other_windows} == {
        "diabetes.csv"
    }
    studio.close()
