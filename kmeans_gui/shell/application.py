"""What the whole process needs once: the style, the error funnel and garbage collection."""

import gc
import logging
import sys
import traceback
from functools import partial
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QLocale, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from kmeans_gui.base.user_folder import private_folder
from kmeans_gui.shell.main_window import MainWindow
from kmeans_gui.widgets.file_dialogs import show_problem

_COLLECT_MS = 1_000


def set_up_process(application: QApplication) -> None:
    application.setOrganizationName("kmeans-studio")
    application.setApplicationName("kmeans-studio")
    application.setDesktopFileName("kmeans-studio")
    application.setStyle("Fusion")
    QLocale.setDefault(QLocale.c())  # spin boxes write numbers as the rest of the window does
    # The window needs the interpreter many times for one repaint; by default a busy worker would
    # keep it waiting 5 ms each time.
    sys.setswitchinterval(0.0005)
    # A collection that started on a worker would destroy Qt objects there.
    gc.disable()
    collector = QTimer(application, interval=_COLLECT_MS)
    collector.timeout.connect(_collect_garbage)
    collector.start()


def _collect_garbage() -> None:
    counts, thresholds = gc.get_count(), gc.get_threshold()
    gc.collect(max(age for age in range(3) if age == 0 or counts[age] > thresholds[age]))


class ErrorFunnel(QObject):
    """An unexpected error goes to the log and to one dialog, and the app goes on."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.dialog: QMessageBox | None = None
        self.path = private_folder() / "errors.log"
        self._log = RotatingFileHandler(
            self.path, maxBytes=1_000_000, backupCount=1, encoding="utf-8", delay=True
        )
        self._log.setFormatter(logging.Formatter("%(asctime)s %(message)s"))

    def report(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if issubclass(kind, KeyboardInterrupt):
            self._window.close()
            return
        details = "".join(traceback.format_exception(kind, error, trace))
        self._log.handle(logging.makeLogRecord({"msg": details}))
        self._log.close()
        if self.dialog is None:
            words = f"Something went wrong. The details are in {self.path}."
            self.dialog = show_problem(self._window, words, details)
            self.dialog.finished.connect(lambda: setattr(self, "dialog", None))


class Application(QApplication):
    def __init__(self) -> None:
        super().__init__(sys.argv[:1])
        set_up_process(self)
        self.window = MainWindow()
        sys.excepthook = ErrorFunnel(self.window).report

    def start(self, file: Path | None) -> None:
        self.window.show()
        self.processEvents()
        # The rest loads behind the window, while the user picks a file or while it is read.
        QTimer.singleShot(0, partial(self._finish_loading, file))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):  # how macOS hands over a double-clicked file
            self.window.open_file(Path(event.file()))
        return super().event(event)

    def _finish_loading(self, file: Path | None) -> None:
        if file:
            self.window.open_file(file)
        _ = self.window.controller.workspace
        gc.freeze()  # what is loaded by now lives on, and collections need not visit it
