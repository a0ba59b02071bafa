"""The main window. It shows its start screen before the numerical libraries have loaded."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from kmeans_core.base.wording import APP_NAME
from kmeans_gui.base import theme
from kmeans_gui.base.appearance import show_appearance
from kmeans_gui.base.assets import resource
from kmeans_gui.commands.recent import recent_files
from kmeans_gui.panels.start import StartScreen
from kmeans_gui.widgets.file_dialogs import dropped_files

FIRST_SIZE = QSize(1366, 768)
_TITLE_BAR = 40
_MENUS = ("File", "Edit", "View", "Results", "Help")
_GEOMETRY = "window/geometry"


class MainWindow(QMainWindow):
    """The window's frame, which only signals the user's requests. A `Controller` acts on them."""

    browse_requested = Signal()
    open_requested = Signal(object)  # emitted with a list of the paths to open
    # Emitted with the QCloseEvent; a receiver ignores that event to keep the window open.
    closing = Signal(object)

    def __init__(self) -> None:
        show_appearance()
        super().__init__()
        self._restyle()
        self.setAcceptDrops(True)
        self.setWindowTitle(APP_NAME)
        self.setWindowIcon(QIcon(str(resource("icon.svg"))))
        self.menus = {title: self.menuBar().addMenu(f"&{title}") for title in _MENUS}
        self.start = StartScreen(recent_files(), self.browse_requested.emit, self.open_file)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.start)
        self.setCentralWidget(self.pages)
        self.setContentsMargins(0, 0, 0, 6)
        self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize()))
        if isinstance(geometry := QSettings().value(_GEOMETRY), QByteArray):
            self.restoreGeometry(geometry)
        elif self.height() + _TITLE_BAR > self.screen().availableSize().height():
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def add_status(self, status: QWidget) -> None:
        """Put the status beside the menus to save a line, unless the system draws the menus."""
        if self.menuBar().isNativeMenuBar():
            self.statusBar().setSizeGripEnabled(False)
            self.statusBar().addPermanentWidget(status)
        else:
            self.menuBar().setCornerWidget(status)
            status.show()

    def open_file(self, *paths: Path) -> None:
        self.open_requested.emit(list(paths))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_files(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := dropped_files(event.mimeData()):
            # Open the file after the drop ends, or a question about unsaved work would freeze the
            # file manager.
            QTimer.singleShot(0, self, partial(self.open_file, *paths))

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ApplicationPaletteChange, QEvent.Type.PaletteChange):
            self._restyle()
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        QSettings().setValue(_GEOMETRY, self.saveGeometry())
        self.closing.emit(event)

    def _restyle(self) -> None:
        sheet = theme.style_sheet(theme.colors())
        if sheet != self.styleSheet():
            self.setStyleSheet(sheet)
