"""The column names above the rows, with their sort arrows and menu buttons."""

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QTableView,
)

from kmeans_gui.base import theme
from kmeans_gui.widgets.grid_view import (
    ALIGNMENT,
    ELIDE,
    HORIZONTAL,
)
from kmeans_gui.widgets.rows.model import RowsModel

MENU_BUTTON = 18  # the width in pixels of a heading's menu button


class RowsHeader(QHeaderView):
    """The header of the rows. A click sorts, except on the menu button of a table's column."""

    menu_requested = Signal(int)

    def __init__(self, rows: RowsModel, parent: QTableView) -> None:
        super().__init__(HORIZONTAL, parent)
        # Whoever connects `menu_requested` sets `has_menus`, which shows the menu buttons.
        self._rows, self.has_menus = rows, False

    def has_menu(self, section: int) -> bool:
        return self.has_menus and self._rows.is_own(section)

    def button(self, section: int) -> QRect:
        right = self.sectionViewportPosition(section) + self.sectionSize(section)
        return QRect(right - MENU_BUTTON - 2, 0, MENU_BUTTON, self.height())

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        colors, model = theme.colors(), self._rows
        table = model.table
        is_computed = (
            table and model.is_own(section) and table.columns[section - 1].name in model.computed
        )
        painter.fillRect(rect, QColor(colors.tint if is_computed else colors.surface))
        painter.fillRect(rect.adjusted(0, rect.height() - 1, 0, 0), QColor(colors.line))
        painter.fillRect(rect.adjusted(rect.width() - 1, 4, 0, -4), QColor(colors.line))
        room = rect.adjusted(4, 0, -4, -1)
        if self.has_menu(section):
            room.setRight(self.button(section).left())
            theme.icon("unfolded").paint(painter, self.button(section).adjusted(2, 0, -2, 0))
        is_sorted = section == self.sortIndicatorSection() and self.isSortIndicatorShown()
        arrow = "↑ " if self.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else "↓ "
        words = arrow * is_sorted + (model.headerData(section, HORIZONTAL) or "")
        painter.setPen(QColor(colors.link if is_sorted else colors.muted))
        shown = self.fontMetrics().elidedText(words, ELIDE, room.width())
        painter.drawText(room, model.headerData(section, HORIZONTAL, ALIGNMENT), shown)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = event.position().toPoint()
        section, is_left = self.logicalIndexAt(place), event.button() == Qt.MouseButton.LeftButton
        # The menu button excludes its last three pixels, which are for dragging the column's edge.
        on_button = self.button(section).adjusted(0, 0, -3, 0).contains(place)
        if is_left and on_button and self.has_menu(section):
            self.menu_requested.emit(section)
        else:
            super().mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.has_menu(section := self.logicalIndexAt(event.pos())):
            self.menu_requested.emit(section)
