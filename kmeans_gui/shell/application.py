"""Sets up the process: Qt's style, the handler for unexpected errors, and garbage collection."""

import gc
import logging
import sys
import traceback
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QLocale, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from kmeans_gui.base.user_folder import private_folder
from kmeans_gui.shell.main_window import MainWindow
from kmeans_gui.widgets.file_dialogs import show_problem

if TYPE_CHECKING:
    from kmeans_gui.shell.controller import Controller

_COLLECT_MS = 1_000
# Python's thread switch interval. One repaint takes the GIL many times, and at the default a busy
# worker delays each by 5 ms. Windows gets 1 ms, since it busy-waits for anything shorter.
_SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0005


def set_up_process(application: QApplication) -> None:
    application.setOrganizationName("kmeans-studio")
    application.setApplicationName("kmeans-studio")
    application.setDesktopFileName("kmeans-studio")
    application.setStyle("Fusion")
    # With the C locale, spin boxes use a decimal point like the rest of the window.
    QLocale.setDefault(QLocale.c())
    sys.setswitchinterval(_SWITCH_SECONDS)
    # Garbage is collected on a timer, because Qt objects must not be destroyed on a worker.
    gc.disable()
    collector = QTimer(application, interval=_COLLECT_MS)
    collector.timeout.connect(_collect_garbage)
    collector.start()


def _collect_garbage() -> None:
    counts, thresholds = gc.get_count(), gc.get_threshold()
    gc.collect(max(age for age in range(3) if age == 0 or counts[age] > thresholds[age]))


class ErrorReporter(QObject):
    """Logs uncaught exceptions and shows them, one dialog at a time. The app keeps running."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.dialog: QMessageBox | None = None
        self.path: Path | None = None  # the log file, once it has been written

    def report(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if issubclass(kind, KeyboardInterrupt):
            self._window.close()
            return
        details = "".join(traceback.format_exception(kind, error, trace))
        with suppress(OSError):  # if the log cannot be written, the dialog still shows the details
            self.path = _logged(details)
        if self.dialog is None:
            words = "Something went wrong." + (
                f" The details are in {self.path}." if self.path else ""
            )
            self.dialog = show_problem(self._window, words, details)
            self.dialog.finished.connect(lambda: setattr(self, "dialog", None))


def _logged(details: str) -> Path:
    path = private_folder() / "errors.log"
    log = RotatingFileHandler(path, maxBytes=1_000_000, backupCount=1, encoding="utf-8")
    log.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.handle(logging.makeLogRecord({"msg": details}))
    log.close()
    return path


class Application(QApplication):
    def __init__(self) -> None:
        super().__init__(sys.argv[:1])
        set_up_process(self)
        self.window = MainWindow()
        sys.excepthook = ErrorReporter(self.window).report

    @cached_property
    def controller(self) -> "Controller":
        """Create the controller on first use, so that the window appears before NumPy loads."""
        from kmeans_gui.shell.controller import Controller

        return Controller(self.window)

    def start(self, file: Path | None) -> None:
        self.window.show()
        self.processEvents()
        # Load the remaining modules after the window is shown, while the user picks a file.
        QTimer.singleShot(0, partial(self._finish_loading, file))

    def event(self, event: QEvent) -> bool:
        # macOS opens a double-clicked file by sending this event.
        if isinstance(event, QFileOpenEvent):
            self.controller.open_file(Path(event.file()))
        return super().event(event)

    def _finish_loading(self, file: Path | None) -> None:
        if file:
            self.controller.open_file(file)
        _ = self.controller.workspace
        # Load numpy.ma now, or NumPy would load it during the first sort of a table.
        import_module("numpy.ma")
        gc.freeze()  # exempt the long-lived objects loaded so far from garbage collection
