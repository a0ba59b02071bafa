"""The one window: its menus, and the start screen or the workspace."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from kmeans_core.notices import Fix, Notice
from kmeans_core.store.model_file import MODEL_SUFFIX
from kmeans_gui import theme
from kmeans_gui.dialogs.files import ask
from kmeans_gui.document import Document
from kmeans_gui.menus import Menus
from kmeans_gui.opening import Opening, dropped_file, recent_files
from kmeans_gui.outputs import Outputs
from kmeans_gui.panels.notices import NoticeBar
from kmeans_gui.panels.start import StartScreen
from kmeans_gui.recovery import Recovery
from kmeans_gui.sources import APP_NAME, Source, resource
from kmeans_gui.widgets.status import Status

if TYPE_CHECKING:
    from kmeans_gui.workspace import Workspace

FIRST_SIZE = QSize(1366, 768)


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self._may_close = False
        self._restyle()
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        self.document = document = Document(self)
        self.opening, self.outputs = Opening(self, document), Outputs(self, document)
        self.recovery = Recovery(document)
        self.start_notices = NoticeBar(document)
        self.start = StartScreen(
            self.start_notices, recent_files(), self.opening.browse, self.open_file
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start)
        self.setCentralWidget(self._pages)
        self.status = Status(document)
        self.setStatusBar(self.status)
        self.menus = Menus(self)
        self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize()))
        if isinstance(geometry := QSettings().value("window/geometry"), QByteArray):
            self.restoreGeometry(geometry)

        document.about_to_open.connect(self._show_workspace)
        document.fix_requested.connect(self._fix)
        document.messages.changed.connect(self._show_title)  # every open and save sends one
        document.undo_stack.cleanChanged.connect(self._show_title)
        self._show_title()
        if self.recovery.left_by_crash:
            words = f"{APP_NAME} stopped before your last work was saved."
            restore = Fix("Restore it", "action", {"name": "recover"})
            document.messages.tell("table", [Notice("recovery", words, (restore,))])

    @cached_property
    def workspace(self) -> "Workspace":
        """Made on first use, so that the window shows before the plotting library has loaded."""
        from kmeans_gui.workspace import Workspace

        workspace = Workspace(self.document)
        self._pages.addWidget(workspace)
        return workspace

    def open_file(self, path: Path) -> None:
        if path.suffix.lower() == MODEL_SUFFIX:
            self.outputs.apply_saved(path)
        else:
            self.opening.open_file(path)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_file(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := dropped_file(event.mimeData()):
            # Later, so that a question about unsaved work does not hold up the file manager.
            QTimer.singleShot(0, self, partial(self.open_file, path))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ApplicationPaletteChange, QEvent.Type.PaletteChange):
            self._restyle()
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        detail = "If you close now, it is not written. An older file of that name stays whole."
        writing = self.document.jobs.busy("file") and not self._may_close
        if writing and not ask(self, "A file is still being written.", detail, "Close anyway"):
            event.ignore()
            return
        if not self._may_close:
            self.opening.leave(self._allow_closing)
        event.setAccepted(self._may_close)
        if self._may_close:
            QSettings().setValue("window/geometry", self.saveGeometry())
            self.document.jobs.close()
            self.recovery.close()

    def _allow_closing(self) -> None:
        """Called at once, or when a save has ended. Inside `closeEvent`, Qt ignores `close`."""
        self._may_close = True
        self.close()

    def _restyle(self) -> None:
        sheet = theme.style_sheet(theme.colors())
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)

    def _show_workspace(self) -> None:
        self._pages.setCurrentWidget(self.workspace)

    def _show_title(self) -> None:
        named = self.document.project_path or self.document.table
        name = named.name.replace("[*]", "[*][*]") if named else ""
        self.setWindowTitle(f"{name}[*] – {APP_NAME}" if named else f"{APP_NAME}[*]")
        self.setWindowModified(self.document.modified)

    def _fix(self, fix: Fix, source: Source | None) -> None:
        if fix.target == "reading":
            self.opening.reread(source, **fix.changes)
            return
        backup = self.recovery.left_by_crash
        actions: dict[str, Callable[[], None]] = {
            "import-options": partial(self.opening.correct_reading, source),
            "export-csv": partial(self.outputs.export, as_csv=True),
            "correlations": self.menus.show_correlations,
            "refit": self.document.refit,
            "recover": lambda: self.opening.recover(backup) if backup else None,
        }
        actions[fix.changes["name"]]()
