"""A searchable list with check boxes."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from kmeans_core.base.wording import shortened
from kmeans_gui.base import theme
from kmeans_gui.widgets.controls import column, row, search_box, tool_button
from kmeans_gui.widgets.grid_view import CELL_RIGHT

TickKey = str | None
_STATES = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


class _Lines(QTreeWidget):
    """A list in which a click anywhere on a line toggles its check box."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if item := self.itemAt(event.position().toPoint()):
            self.setCurrentItem(item)
            item.setCheckState(0, _STATES[item.checkState(0) != _STATES[True]])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Ignore the release, on which Qt would toggle the check box a second time."""


class TickList(QFrame):
    changed = Signal()

    def __init__(self, things: str) -> None:
        super().__init__()
        self.items: dict[TickKey, QTreeWidgetItem] = {}
        self.search = search_box(f"Search {things}")
        self.lines = _Lines(columnCount=2)
        self.lines.setRootIsDecorated(False)
        self.lines.setUniformRowHeights(True)
        self.lines.setAccessibleName(things.capitalize())
        self.lines.setProperty("role", "boxed")
        header = self.lines.header()
        header.hide()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance("00,000,000") + 10)
        self.all = tool_button("All", lambda: self._tick_listed(True), role="link")
        self.none = tool_button("None", lambda: self._tick_listed(False), role="link")
        self.setLayout(column(row((self.search, 1), self.all, self.none), (self.lines, 1)))
        self.search.textChanged.connect(self._search)
        self.lines.itemChanged.connect(self.changed)

    @property
    def ticked(self) -> list[TickKey]:
        return [key for key, item in self.items.items() if item.checkState(0) == _STATES[True]]

    def offer(self, notes: Mapping[TickKey, str], ticked: Collection[TickKey]) -> None:
        """List the keys of `notes`, each with its note on the right.

        The key None means blank cells.
        """
        self.lines.clear()
        self.items = {}
        muted, line = QColor(theme.colors().muted), QSize(0, self.fontMetrics().height() + 7)
        for key, note in notes.items():
            words = "(blank)" if key is None else shortened(key, 120)
            item = self.items[key] = QTreeWidgetItem([words, note])
            item.setCheckState(0, _STATES[key in ticked])
            item.setTextAlignment(1, CELL_RIGHT)
            item.setForeground(1, muted)
            item.setSizeHint(0, line)
        self.lines.addTopLevelItems(list(self.items.values()))
        self.search.clear()

    def _search(self, words: str) -> None:
        for key, item in self.items.items():
            item.setHidden(words.strip().casefold() not in (key or item.text(0)).casefold())

    def _tick_listed(self, ticked: bool) -> None:
        self.lines.blockSignals(True)
        for item in self.items.values():
            if not item.isHidden():
                item.setCheckState(0, _STATES[ticked])
        self.lines.blockSignals(False)
        self.changed.emit()
