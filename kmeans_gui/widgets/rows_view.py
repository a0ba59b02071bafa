"""The rows of a table as the file has them, fetched a page at a time."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QKeySequence, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from kmeans_core.base.arrays import Ints, sample_rows
from kmeans_core.base.wording import decimals_for, shortened
from kmeans_core.numerics.row_scores import RowScores
from kmeans_core.run.result import Result
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.display import styled_text
from kmeans_gui.base import text, theme
from kmeans_gui.widgets.controls import draw_chip
from kmeans_gui.widgets.grid_view import (
    ALIGNMENT,
    DISPLAY,
    ELIDE,
    FOREGROUND,
    HORIZONTAL,
    LEFT,
    RIGHT,
    TOOLTIP,
)

CLUSTER_COLUMN = 0  # the table's own columns follow it
# These come last in the model, so that the table's columns keep their places, and are shown first.
SCORE_COLUMNS = {
    "Separation": "How much nearer the row is to its own cluster than to the next (silhouette). "
    "Near 0 it lies on the border.",
    "Next": "The second-nearest cluster.",
}
MOST_CELLS_COPIED = 200_000
_PAGE, _PAGES_KEPT, _COLUMNS_MEASURED = 64, 2_000, 120
_CHIP, _LONGEST_SHOWN, _WIDEST = 17, 300, 260
_MENU_BUTTON = 18  # pixels, at the right of a header


class RowsModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.table: Table | None = None
        self.result: Result | None = None
        self.order: Ints = np.empty(0, np.intp)  # the table row on each line
        self.scores: RowScores | None = None  # of the result, once they are worked out
        self.computed: set[str] = set()  # the names of the columns that steps made
        self._pages: dict[tuple[int, int], list[str]] = {}

    def show_rows(self, table: Table | None, result: Result | None, order: Ints) -> None:
        self.beginResetModel()
        if not (result and self.result and result.assignment is self.result.assignment):
            self.scores = None
        self.table, self.result, self.order, self._pages = table, result, order, {}
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.table.columns) + 1 + len(SCORE_COLUMNS) if self.table else 0

    def is_own(self, section: int) -> bool:
        """Whether the section is one of the table's own columns."""
        return CLUSTER_COLUMN < section < self.columnCount() - len(SCORE_COLUMNS)

    def headerData(self, section: int, orientation: Any, role: int = DISPLAY) -> Any:
        if orientation != HORIZONTAL:
            if role == ALIGNMENT:
                return RIGHT
            return f"{self.order[section] + 1:,}" if role == DISPLAY else None
        if role == ALIGNMENT:
            return self._alignment(section)
        if self.table is None or role not in (DISPLAY, TOOLTIP):
            return None
        if section == CLUSTER_COLUMN:
            return "Cluster" if role == DISPLAY else None
        if not self.is_own(section):
            title, about = [*SCORE_COLUMNS.items()][section - self.columnCount()]
            return title if role == DISPLAY else text.tip(about)
        column = self.table.columns[section - 1]
        if role == TOOLTIP:
            return text.tip(column.name, f"Read as {column.kind}; {column.missing:,} missing.")
        return shortened(column.title, 60)

    def data(self, index: Any, role: int = DISPLAY) -> Any:
        if role == ALIGNMENT:
            return self._alignment(index.column())
        if role == DISPLAY:
            return self.cell(index.row(), index.column())[:_LONGEST_SHOWN]
        if role == TOOLTIP:
            return text.tip(self._tip(index.row(), index.column()))
        if role == FOREGROUND and self.table and self.is_own(index.column()):
            numbers = self.table.columns[index.column() - 1].numbers
            if numbers is not None and np.isnan(numbers[self.order[index.row()]]):
                return QColor(theme.colors().faint)
        return None

    def cluster(self, line: int, section: int = CLUSTER_COLUMN) -> int:
        """The row's own cluster, or in the last section its second-nearest."""
        if section != CLUSTER_COLUMN:
            return int(self.scores.second[self.order[line]]) if self.scores else -1
        return int(self.result.labels[self.order[line]]) if self.result else -1

    def cell(self, line: int, section: int) -> str:
        if self.table is None:
            return ""
        if section == CLUSTER_COLUMN:
            cluster = self.cluster(line)
            return self.result.names[cluster] if self.result and cluster >= 0 else self._note(line)
        if not self.is_own(section):
            second = self.cluster(line, section)
            if not (self.scores and self.result) or second < 0:
                return ""
            separation = f"{self.scores.separation[self.order[line]]:z.2f}"
            return self.result.names[second] if section == self.columnCount() - 1 else separation
        page, place = divmod(line, _PAGE)
        if (page, section) not in self._pages:
            if len(self._pages) > _PAGES_KEPT:
                self._pages.clear()
            rows = self.order[page * _PAGE : (page + 1) * _PAGE]
            column = self.table.columns[section - 1]
            is_computed = column.name in self.computed
            self._pages[page, section] = (
                _rounded(column, rows) if is_computed else column.texts(rows)
            )
        return self._pages[page, section][place]

    def _note(self, line: int) -> str:
        return self.result.prepared.notes.text(int(self.order[line])) if self.result else ""

    def _tip(self, line: int, section: int) -> str:
        words = self.cell(line, section)
        if section == CLUSTER_COLUMN:
            return "\n".join(filter(None, dict.fromkeys([words, self._note(line)])))
        return words[:2_000] if len(words) > 24 or not self.is_own(section) else ""

    def _alignment(self, section: int) -> Any:
        columns = self.table.columns if self.table else ()
        if not self.is_own(section):
            return RIGHT if section == len(columns) + 1 else LEFT
        return RIGHT if columns[section - 1].kind == "number" else LEFT


def _rounded(column: Column, rows: Ints) -> list[str]:
    """A quotient has 15 digits, and is shown with as many as the column's typical value needs."""
    if column.kind != "number" or (numbers := column.numbers) is None or column.style.order:
        return column.texts(rows)
    sample = np.abs(numbers[sample_rows(len(numbers), 1_000)])
    fractions = sample[sample % 1 > 0]
    if not len(fractions):
        return column.texts(rows)
    decimals = max(2, decimals_for(float(np.median(fractions))))
    return ["" if np.isnan(v) else styled_text(column.style, v, decimals) for v in numbers[rows]]


class _Header(QHeaderView):
    """Each of the table's own columns has a button for its menu. Elsewhere a click sorts."""

    menu_requested = Signal(int)

    def __init__(self, rows: RowsModel, parent: QTableView) -> None:
        super().__init__(HORIZONTAL, parent)
        self._rows, self.has_menus = rows, True

    def has_menu(self, section: int) -> bool:
        return self.has_menus and self._rows.is_own(section)

    def button(self, section: int) -> QRect:
        right = self.sectionViewportPosition(section) + self.sectionSize(section)
        return QRect(right - _MENU_BUTTON - 2, 0, _MENU_BUTTON, self.height())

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
        on_button = self.button(section).adjusted(0, 0, -3, 0).contains(place)  # the edge resizes
        if is_left and on_button and self.has_menu(section):
            self.menu_requested.emit(section)
        else:
            super().mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.has_menu(section := self.logicalIndexAt(event.pos())):
            self.menu_requested.emit(section)


class _Chips(QStyledItemDelegate):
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
        painter.drawText(room, LEFT, option.fontMetrics.elidedText(words, ELIDE, room.width()))


class RowsView(QTableView):
    too_much_to_copy = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(wordWrap=False)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self._known: list[str] = []  # the columns last shown, kept through a change of steps
        self._scrolled = 0
        self.rows = RowsModel(self)
        self.header = _Header(self.rows, self)
        self.setHorizontalHeader(self.header)
        self.setModel(self.rows)
        self._chips = _Chips(self)
        self.setItemDelegateForColumn(CLUSTER_COLUMN, self._chips)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # Each header gets its own selection. With the view's, it scans every row on Select All.
            header.setSelectionModel(QItemSelectionModel(self.rows, header))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)

    def show_rows(self, table: Table | None, result: Result | None, order: Ints) -> None:
        """Columns are sized once for a table, from its first lines."""
        old, bar = self.rows.table, self.horizontalScrollBar()
        self._scrolled = bar.value() if old else self._scrolled
        same = table and old and table.columns[0].cells is old.columns[0].cells
        widths = [self.columnWidth(i) for i in range(self.rows.columnCount())] if same else []
        self._place_scores(in_front=False)
        self.rows.show_rows(table, result, order)
        for section, width in enumerate(widths or self._measured_widths()):
            self.setColumnWidth(section, width or 200)
        self.setColumnHidden(CLUSTER_COLUMN, result is None)
        self._place_scores(in_front=True)
        if table:  # the columns that a step added come into view
            known, self._known = self._known, [column.name for column in table.columns]
            grew = (
                bool(known) and len(known) < len(self._known) and self._known[: len(known)] == known
            )
            self.updateGeometries()
            bar.setValue(bar.maximum() if grew else self._scrolled * (known == self._known))

    def show_scores(self, scores: RowScores) -> None:
        self.rows.scores = scores
        self.viewport().update()

    def _place_scores(self, *, in_front: bool) -> None:
        """They go back to their own places before the model changes its columns."""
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
        """From the selection's ranges; `selectedRows` would make an object for each."""
        ranges = self.selectionModel().selection().toList()
        spans = [self.rows.order[span.top() : span.bottom() + 1] for span in ranges]
        return np.concatenate([self.rows.order[:0], *spans])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        elif (event.key(), event.modifiers()) == (Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier):
            if self.header.has_menu(section := self.currentIndex().column()):
                self.header.menu_requested.emit(section)  # as in a spreadsheet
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
            header = advance(model.headerData(section, HORIZONTAL)) + _MENU_BUTTON + 6
            widths.append(min(_WIDEST, max(cells, header, 30) + 20))
        return widths
