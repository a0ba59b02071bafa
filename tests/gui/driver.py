"""Works the real window as a user would."""

import threading
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QListView, QMessageBox

from kmeans_gui.dialogs.dialog import OptionsDialog
from kmeans_gui.shell.controller import Controller
from kmeans_gui.shell.main_window import MainWindow

LEFT = Qt.MouseButton.LeftButton


def spin():
    """One turn of the event loop. QTest.qWait would hold the interpreter and starve the workers."""
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    time.sleep(0.001)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the window never got there"
        spin()


class Driver:
    def __init__(self):
        self.window = MainWindow()
        self.window.showNormal()
        self.window.resize(1366, 768)
        self.window.activateWindow()
        self.controller = Controller(self.window)
        self.document = self.controller.document
        self.answers = []  # for the modal dialogs to come: a path, a button's text, or None
        self.questions = []
        self.closed = False
        self._responder = QTimer(self.window, interval=5)
        self._responder.timeout.connect(self._respond)
        self._responder.start()
        spin()

    @property
    def space(self):
        return self.controller.workspace

    @property
    def result(self):
        return self.document.result

    @property
    def notices(self):
        return {message.notice.name: message.notice for message in self.document.messages.all}

    def settle(self, *, scores=False):
        lanes = ("file", "fit", "view", "score") if scores else ("file", "fit", "view")
        spin()
        wait_until(lambda: not self.document.jobs.busy(*lanes))
        spin()

    def drain(self, *lanes):
        """Until cancelled work has ended too, and all that it sent has been heard."""
        pools = self.document.jobs._pools
        for pool in (pools[lane] for lane in lanes or pools):
            barrier = threading.Barrier(pool._max_workers)
            calls = [pool.submit(barrier.wait, 90) for _ in range(pool._max_workers)]
            wait_until(lambda calls=calls: all(call.done() for call in calls))
        spin()

    def open(self, path):
        self.window.open_file(path)
        self.settle()

    def act(self, name, *answers):
        self.answers += answers
        action = self.controller.menus.actions[name]
        assert action.isEnabled()
        action.trigger()
        self.settle()

    def click(self, widget, place=None):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT, pos=place or widget.rect().center())
        self.settle()

    def pick(self, choice, key, *, wait=True):
        """Through the drop-down list itself."""
        assert choice.isEnabled()
        choice.showPopup()
        choice.view().setCurrentIndex(choice.model().index(choice.keys.index(key), 0))
        QTest.keyClick(choice.view(), Qt.Key.Key_Enter)
        if wait:
            self.settle()

    def type(self, field, words, *, wait=True):
        field.setFocus()
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, str(words))
        QTest.keyClick(field, Qt.Key.Key_Enter)
        if wait:
            self.settle()

    def tab(self, tabs, title):
        titles = [tabs.bar.tabText(i) for i in range(tabs.bar.count())]
        self.click(tabs.bar, tabs.bar.tabRect(titles.index(title)).center())

    def click_column(self, name, *, tick=False):
        view = self.space.columns.list
        if not tick and not self.space.columns.fold.isChecked():
            self.click(self.space.columns.fold)
        index = view.columns.index(view.columns.names.index(name))
        view.scrollTo(index)
        line = view.visualRect(index)
        self.click(view.viewport(), QPoint(line.left() + (10 if tick else 60), line.center().y()))

    def use_columns(self, *names):
        self.click(self.space.columns.use_none)
        for name in names:
            self.click_column(name, tick=True)

    def transform(self, name, transform):
        self.click_column(name)
        self.pick(self.space.columns.transform, transform)

    def leave_out_rows_with_gaps(self):
        self.pick(self.space.settings.choices["missing"], "skip")

    def use_z_scores(self):
        """With the plain distance, in place of Auto's choice, for answers known from elsewhere."""
        self.document.edit_recipe("Z-scores", scale="zscore", distance="plain")
        self.settle()

    def set_k(self, k):
        settings = self.space.settings
        if settings.auto.isChecked():
            self.click(settings.auto, QPoint(6, settings.auto.height() // 2))
        self.type(settings.k, k)

    def click_plot(self, figure, view_box, x, y):
        self.click(figure.viewport(), figure.mapFromScene(view_box.mapViewToScene(QPointF(x, y))))

    def press_notice(self, name, button):
        bar = self.space.notices if self.document.table else self.controller.start_notices
        assert name in self.notices
        self.press_in(bar, name, button, self.click)

    def press_in(self, bar, name, button, click):
        """In the bar if the notice is the first, and else in the list of all."""
        line = bar
        if bar.message.notice.name != name:
            click(bar.more)
            line = next(each for each in bar.list.lines if each.message.notice.name == name)
        spin()
        click(next(b for b in line.buttons if b.accessibleName() == button))

    def cells(self, view=None):
        """A grid on screen, by row label."""
        grid = (view or self.space.clusters.view).grid
        return {label: cells for label, *cells in reversed(grid.as_text())}

    def close(self):
        self.answers[:] = ["Close anyway"] * self.document.writing + ["Don't save"]
        self.window.close()
        self.window.deleteLater()
        self.closed = True
        spin()

    def _choose_in(self, dialog):
        """The next answer makes the choices if it is a function. Then comes Enter."""
        self._responder.stop()
        try:
            if self.answers and callable(self.answers[0]):
                self.answers.pop(0)(dialog)
            if dialog.isVisible():
                QTest.keyClick(dialog, Qt.Key.Key_Enter)
        finally:
            if dialog.isVisible():
                dialog.reject()
            self._responder.start()

    def _respond(self):
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QFileDialog | QMessageBox):
            # A job that ends can open a dialog over one that blocks the test until it is answered.
            covered = (
                widget
                for widget in QApplication.topLevelWidgets()
                if isinstance(widget, QFileDialog | QMessageBox) and widget.isVisible()
            )
            dialog = next(covered, dialog)
        if isinstance(dialog, OptionsDialog):
            self._choose_in(dialog)
        if not isinstance(dialog, QFileDialog | QMessageBox):
            return
        answer = self.answers.pop(0) if self.answers else None
        if isinstance(dialog, QMessageBox):
            self.questions.append(dialog.text())
        if answer is None:
            dialog.reject()
        elif isinstance(dialog, QMessageBox):
            named = [b for b in dialog.buttons() if b.text().replace("&", "") == answer]
            (named or [dialog.defaultButton()])[0].click()
        elif isinstance(answer, list):  # several files of one folder
            dialog.setDirectory(str(answer[0].parent))
            names = " ".join(f'"{path.name}"' for path in answer)
            dialog.findChild(QLineEdit, "fileNameEdit").setText(names)
            dialog.accept()
        elif not (isinstance(answer, Path) and answer.is_absolute()):
            dialog.reject()  # as a name, it would be written to the folder of the last open file
        else:
            # Qt holds a timer back while its slot runs. Restarted, it can answer the box in which
            # the dialog refuses a name, which would otherwise wait for ever.
            self._responder.start()
            dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
            dialog.findChild(QListView, "listView").clearSelection()  # as typing would
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answer))
            dialog.accept()
