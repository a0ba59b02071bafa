"""Shows the rows of a table: it sizes and places the columns, and copies the selection."""

from typing import Any

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from kmeans_core.base.arrays import Ints
from kmeans_core.numerics.row_scores import RowScores
from kmeans_core.run.result import Result
from kmeans_core.tables.table import Table
from kmeans_gui.base import text, theme
from kmeans_gui.widgets.controls import draw_chip
from kmeans_gui.widgets.grid_view import (
    CELL_LEFT,
    ELIDE,
    HORIZONTAL,
)
from kmeans_gui.widgets.rows.header import MENU_BUTTON, RowsHeader
from kmeans_gui.widgets.rows.model import CLUSTER_COLUMN, SCORE_COLUMNS, RowsModel

MOST_CELLS_COPIED = 200_000
_COLUMNS_MEASURED = 120
# The widths in pixels of a cluster's numbered circle, and of the widest column.
_CHIP, _WIDEST = 17, 260


class _Chips(QStyledItemDelegate):
    """Draws a cluster's number in a coloured circle, and in the Cluster column its name."""

    def initStyleOption(self, option: Any, index: Any) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Any) -> None:
        super().paint(painter, option, index)
        model, line, colors = index.model(), index.row(), theme.colors()
        room, cluster = option.rect.adjusted(4, 0, -4, 0), model.cluster(line, index.column())
        if cluster >= 0:
            chip = QRectF(room.left(), room.center().y() - _CHIP / 2 + 1, _CHIP, _CHIP)
            draw_chip(painter, chip, cluster, cluster)
            room.setLeft(room.left() + _CHIP + 6)
        if index.column() != CLUSTER_COLUMN:
            return
        painter.setPen(QColor(colors.text if cluster >= 0 else colors.muted))
        words = " ".join(model.cell(line, CLUSTER_COLUMN).split())
        painter.drawText(room, CELL_LEFT, option.fontMetrics.elidedText(words, ELIDE, room.width()))


class RowsView(QTableView):
    too_much_to_copy = Signal()

    def __init__(self, name: str, *, is_steady: bool = False) -> None:
        """Build the view. With `is_steady`, the Cluster column has its width before any result."""
        super().__init__(wordWrap=False)
        self._is_steady = is_steady
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self._known: list[str] = []  # the previous column names, to detect added columns
        self._scrolled = 0
        self.rows = RowsModel(self)
        self.header = RowsHeader(self.rows, self)
        self.setHorizontalHeader(self.header)
        self.setModel(self.rows)
        self._chips = _Chips(self)
        self.setItemDelegateForColumn(CLUSTER_COLUMN, self._chips)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # Give each header its own selection model. With the view's, Select All makes it scan
            # every row.
            header.setSelectionModel(QItemSelectionModel(self.rows, header))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)

    def show_rows(self, table: Table | None, result: Result | None, order: Ints) -> None:
        """Show the rows in `order`.

        Column widths are measured once for a table, on its first rows.
        """
        old, bar = self.rows.table, self.horizontalScrollBar()
        self._scrolled = bar.value() if old else self._scrolled
        same = table and old and table.columns[0].cells is old.columns[0].cells
        widths = [self.columnWidth(i) for i in range(self.rows.columnCount())] if same else []
        top = self.verticalScrollBar().value()
        same_rows = same and np.array_equal(order, self.rows.order)
        self._place_scores(in_front=False)
        self.rows.show_rows(table, result, order)
        for section, width in enumerate(widths or self._measured_widths()):
            self.setColumnWidth(section, width or 200)
        self.setColumnHidden(CLUSTER_COLUMN, result is None and not self._is_steady)
        self._place_scores(in_front=True)
        self._widen_for_names()
        if table:  # scroll to any columns that a step has just added
            known, self._known = self._known, [column.name for column in table.columns]
            grew = (
                bool(known) and len(known) < len(self._known) and self._known[: len(known)] == known
            )
            self.updateGeometries()
            bar.setValue(bar.maximum() if grew else self._scrolled * (known == self._known))
            self.verticalScrollBar().setValue(top if same_rows else 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._widen_for_names()

    def _widen_for_names(self) -> None:
        """Widen the Cluster column into unused space, as far as the longest name needs."""
        spare, result = self.viewport().width() - self.header.length(), self.rows.result
        if result and spare > 0 and not self._is_steady:
            need = max(map(self.fontMetrics().horizontalAdvance, result.names)) + _CHIP + 18
            width = self.columnWidth(CLUSTER_COLUMN)
            self.setColumnWidth(CLUSTER_COLUMN, max(width, min(need, width + spare)))

    def show_scores(self, scores: RowScores) -> None:
        self.rows.scores = scores
        self.viewport().update()

    def _place_scores(self, *, in_front: bool) -> None:
        """Move the score columns to the front, or back to the end before a model reset."""
        if not (count := self.rows.columnCount()):
            return
        result, advance = self.rows.result, self.fontMetrics().horizontalAdvance
        self.setItemDelegateForColumn(count - 1, self._chips if in_front else self.itemDelegate())
        for section, title in zip(range(count - 1, 0, -1), reversed(SCORE_COLUMNS), strict=False):
            self.header.moveSection(self.header.visualIndex(section), 1 if in_front else section)
            self.setColumnHidden(section, False)
            self.setColumnWidth(section, advance(f"↑ {title}") + 12)
            self.setColumnHidden(section, in_front and (result is None or result.k < 2))

    def selected_rows(self) -> Ints:
        """Return the selected rows' positions in the table.

        This is much faster than `selectedRows`.
        """
        ranges = self.selectionModel().selection().toList()
        spans = [self.rows.order[span.top() : span.bottom() + 1] for span in ranges]
        return np.concatenate([self.rows.order[:0], *spans])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        elif (event.key(), event.modifiers()) == (Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier):
            if self.header.has_menu(section := self.currentIndex().column()):
                # Alt+Down opens the column's menu, as in a spreadsheet.
                self.header.menu_requested.emit(section)
        else:
            super().keyPressEvent(event)

    def _copy(self) -> None:
        if table := self.rows.table:
            rows = self.selected_rows()
            if len(rows) * len(table.columns) > MOST_CELLS_COPIED:
                self.too_much_to_copy.emit()
                return
            cells = ([column.name, *column.texts(rows)] for column in table.columns)
            QApplication.clipboard().setText(text.tab_separated(zip(*cells, strict=True)))

    def _measured_widths(self) -> list[int]:
        advance, model = self.fontMetrics().horizontalAdvance, self.rows
        lines = range(min(model.rowCount(), 12))
        widths = [200]
        for section in range(1, min(model.columnCount(), _COLUMNS_MEASURED)):
            cells = max((advance(model.cell(line, section)[:60]) for line in lines), default=0)
            header = advance(model.headerData(section, HORIZONTAL)) + MENU_BUTTON + 6
            widths.append(min(_WIDEST, max(cells, header, 30) + 20))
        return widths
