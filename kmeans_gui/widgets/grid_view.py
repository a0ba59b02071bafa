"""Shows a `Grid`: labels down the side, clusters across the top, shaded cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QHeaderView, QTableView

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.present.grid import Grid, Heading
from kmeans_gui.base import text, theme
from kmeans_gui.widgets.controls import draw_chip
from kmeans_gui.widgets.grid_copy import copy_grid
from kmeans_gui.widgets.grid_headings import HEADING_CHIP_SIZE, Headings, width_for, wrapped

ItemRole = Qt.ItemDataRole
# Aliases for speed: looking up a Qt enum takes 4 µs, and happens for each cell on screen.
DISPLAY, TOOLTIP, ALIGNMENT = ItemRole.DisplayRole, ItemRole.ToolTipRole, ItemRole.TextAlignmentRole
BACKGROUND, FOREGROUND = ItemRole.BackgroundRole, ItemRole.ForegroundRole
HORIZONTAL, VERTICAL = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
CELL_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
CELL_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ELIDE = Qt.TextElideMode.ElideRight

_ROWS_MEASURED, _COLUMNS_MEASURED = 25, 30
_WIDEST_NAME = 220
_LEAST_LABEL_LIMIT, _USUAL_LABEL_LIMIT, _WIDEST_CELL = 170, 250, 280


class _GridModel(QAbstractTableModel):
    grid = Grid()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.grid.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.grid.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, TOOLTIP):
            return None
        if orientation == HORIZONTAL:
            words, more = self.grid.headings[section].plain, ""
        else:
            words, more = self.grid.rows[section].plain, self.grid.rows[section].tip
        return words if role == DISPLAY else text.tip(words, more)

    def data(self, index: Any, role: int = DISPLAY) -> Any:
        row = self.grid.rows[index.row()]
        if role == ALIGNMENT:
            return CELL_RIGHT
        if row.cell is None or role not in (DISPLAY, TOOLTIP, BACKGROUND, FOREGROUND):
            return None
        cell = row.cell(index.column())
        if role == FOREGROUND:
            return QColor(theme.colors().muted) if row.minor and abs(cell.shade) < 0.3 else None
        if role == BACKGROUND:
            return theme.shade_color(cell.shade) if cell.shade else None
        return cell.text if role == DISPLAY else text.tip(cell.tip)


class _Pinned(QTableView):
    """An overlay that freezes the last columns, such as "All rows", while the clusters scroll."""

    def __init__(self, whole: QTableView, model: _GridModel) -> None:
        super().__init__(whole, showGrid=False, wordWrap=False)
        self._whole, self.headings = whole, Headings(1)
        self.setAccessibleName(whole.accessibleName())
        self.setProperty("role", "pinned")
        self.setHorizontalHeader(self.headings)
        self.setModel(model)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        whole.verticalScrollBar().valueChanged.connect(self.verticalScrollBar().setValue)
        self.hide()

    def cover(self, headings: Sequence[Heading]) -> None:
        """Lay the overlay over the table's right edge, if the table scrolls sideways."""
        whole, port = self._whole, self._whole.viewport().geometry()
        first = 1 + max((i for i, h in enumerate(headings) if h.number is not None), default=-1)
        width = sum(map(whole.columnWidth, range(first, len(headings)))) + 1 if first else 0
        scrolls = whole.horizontalHeader().length() > port.width()
        self.setVisible(scrolls and 1 < width < port.width() / 2)
        if self.isHidden():
            return
        self.headings.headings = headings
        self.headings.setFixedHeight(port.top())
        self.verticalHeader().setDefaultSectionSize(whole.verticalHeader().defaultSectionSize())
        for place in range(len(headings)):
            self.setColumnHidden(place, place < first)
            self.setColumnWidth(place, whole.columnWidth(place))
        for place in range(whole.model().rowCount() if whole.wordWrap() else 0):
            self.setRowHeight(place, whole.rowHeight(place))
        self.setGeometry(port.right() + 1 - width, 0, width, port.bottom() + 1)
        self.raise_()
        self.updateGeometries()
        self.verticalScrollBar().setValue(whole.verticalScrollBar().value())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._whole.wheelEvent(event)


class _Labels(QHeaderView):
    def __init__(self, model: _GridModel) -> None:
        super().__init__(VERTICAL)
        self._grid_model = model
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def font_of(self, is_title: bool) -> QFont:
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold if is_title else QFont.Weight.Normal)
        return font

    def paintSection(self, painter: QPainter, rect: QRect, index: int) -> None:
        row, colors = self._grid_model.grid.rows[index], theme.colors()
        painter.fillRect(rect, QColor(colors.surface))
        painter.setFont(self.font_of(row.cell is None))
        painter.setPen(QColor(colors.muted if row.minor or row.cell is None else colors.text))
        room = rect.adjusted(18 if row.minor else 6, 0, -4, 0)
        if row.cluster is not None:
            chip = QRectF(
                room.left(),
                room.center().y() - HEADING_CHIP_SIZE / 2 + 1,
                HEADING_CHIP_SIZE,
                HEADING_CHIP_SIZE,
            )
            draw_chip(painter, chip, row.cluster, row.cluster)
            room.setLeft(room.left() + HEADING_CHIP_SIZE + 6)
        words = " ".join(row.label.split())
        metrics, lines = painter.fontMetrics(), [words]
        if room.height() > self.defaultSectionSize():
            first, *rest = wrapped(words.split(), room.width(), metrics)
            lines = [*filter(None, (first, " ".join(rest)))]
        shown = (text.elided_in_the_middle(each, metrics, room.width()) for each in lines)
        painter.drawText(room, CELL_LEFT, "\n".join(shown))

    def make_room_to_wrap(self) -> None:
        metrics, plain = self.fontMetrics(), self.defaultSectionSize()
        for place, row in enumerate(self._grid_model.grid.rows):
            is_long = metrics.horizontalAdvance(row.label) + 12 * row.minor > self.width() - 14
            self.resizeSection(place, plain + metrics.lineSpacing() * is_long)


class GridView(QTableView):
    """A table view of a `Grid`.

    Its columns stretch to fill the width, or scroll if it is too small.
    """

    cell_chosen = Signal(int, int)  # emitted with a cell's row and column, on a click or Enter
    laid_out = Signal()

    def __init__(
        self, name: str, least_width: int = 84, most_lines: int = 3, wraps_labels: bool = False
    ) -> None:
        """A heading wraps to at most `most_lines`.

        With `wraps_labels`, a row label may take two.
        """
        super().__init__(showGrid=False, wordWrap=wraps_labels)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self._least_width, self._most_lines = least_width, most_lines
        self._label_need = 0
        self._widths: list[tuple[int, int]] = []  # each column's (minimum, preferred) width
        self._model = _GridModel(self)
        self._labels = _Labels(self._model)
        self._headings, self.pinned = Headings(most_lines), _Pinned(self, self._model)
        self.setHorizontalHeader(self._headings)
        self.setVerticalHeader(self._labels)
        self.setModel(self._model)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self._labels.setMinimumSectionSize(1)
        self._labels.setDefaultSectionSize(
            max(HEADING_CHIP_SIZE + 2, self.fontMetrics().height() + 5)
        )
        self.clicked.connect(lambda index: self.cell_chosen.emit(index.row(), index.column()))

    @property
    def grid(self) -> Grid:
        return self._model.grid

    def show_grid(self, grid: Grid) -> None:
        """Show a new grid, keeping the scroll position and the current cell."""
        top, current = self.verticalScrollBar().value(), self.currentIndex()
        place = current.row(), current.column()
        self._model.beginResetModel()
        self._model.grid, self._headings.headings, self._widths = grid, grid.headings, []
        self.pinned.hide()
        self._model.endResetModel()
        self._measure()
        self._share_width()
        self.selectionModel().setCurrentIndex(
            self._model.index(*place), self.selectionModel().SelectionFlag.NoUpdate
        )
        self.verticalScrollBar().setValue(top)

    def copy(self, *, as_shown: bool = False, notes: Sequence[str] = ()) -> None:
        copy_grid(self.grid, as_shown=as_shown, notes=notes)

    def whole_height(self) -> int:
        """Return the height in pixels at which all rows are visible without scrolling."""
        scrolls = self._headings.length() + self._labels.width() > self.width()
        return self._headings.sizeHint().height() + self._labels.length() + 2 + 12 * scrolls

    def scrollTo(self, index: Any, hint: Any = QTableView.ScrollHint.EnsureVisible) -> None:
        super().scrollTo(index, hint)
        if not self.pinned.isHidden():
            covered = self.visualRect(index).right() + self.viewport().x() - self.pinned.x()
            self.horizontalScrollBar().setValue(
                self.horizontalScrollBar().value() + max(0, covered)
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        current = self.currentIndex()
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and current.isValid():
            self.cell_chosen.emit(current.row(), current.column())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()

    def _measure(self) -> None:
        """Measure the row labels, and each column's minimum and preferred width."""
        grid, advance = self.grid, self.fontMetrics().horizontalAdvance
        labels = (
            advance(row.label) * (1.15 if row.cell is None else 1)
            + 12 * row.minor
            + (HEADING_CHIP_SIZE + 6) * (row.cluster is not None)
            for row in grid.rows[:200]
        )
        # For speed, measure only the first rows. A table that wraps its text measures twelve times
        # as many.
        measured = grid.rows[: _ROWS_MEASURED * (12 if self.wordWrap() else 1)]
        self._label_need = round(max(labels, default=0)) + 16
        sample = [row.cell for row in measured if row.cell and (row.parts or not row.minor)]
        for i, heading in enumerate(grid.headings):
            cells = [advance(cell(i).text) + 18 for cell in sample if i < _COLUMNS_MEASURED]
            least = advance(heading.text) + 14 if heading.number is None else self._least_width
            need = wish = min(_WIDEST_CELL, max([least, *cells]))
            if heading.number is not None and i >= _COLUMNS_MEASURED:
                need = wish = _WIDEST_NAME
            elif heading.number is not None:
                need, wish = (
                    max(need, width_for(heading.text, lines, self.fontMetrics(), _WIDEST_NAME))
                    for lines in (self._most_lines, 2)
                )
            self._widths.append((need, max(need, wish)))

    def _share_width(self) -> None:
        if not self._widths:
            self.updateGeometries()
            return
        needs, wishes = np.array(self._widths).T
        # Always reserve room for the scroll bar. Otherwise showing it would start an endless resize
        # loop.
        room = self.width() - 13
        # Row labels may exceed their usual width if the cells leave room.
        limit = max(_USUAL_LABEL_LIMIT, min(room * 3 // 5, room - wishes.sum()))
        # Narrow the row labels if that avoids scrolling sideways.
        if _LEAST_LABEL_LIMIT <= room - needs.sum() < limit:
            limit = room - needs.sum()
        self._labels.setFixedWidth(min(self._label_need, int(limit)))
        room -= self._labels.width()
        if room >= wishes.sum():
            clusters = np.array([heading.number is not None for heading in self.grid.headings])
            widths = _widen_evenly(wishes, clusters | ~clusters.any(), room)
        elif room >= needs.sum():
            widths = needs + (wishes - needs) * (room - needs.sum()) / (wishes - needs).sum()
        else:
            widths = needs
        for i, width in enumerate(widths.tolist()):
            self.setColumnWidth(i, min(_WIDEST_CELL, int(width)))
        if self.wordWrap():
            self._labels.make_room_to_wrap()
        self._headings.fit_lines()
        self.updateGeometries()
        self.pinned.cover(self.grid.headings)
        self.laid_out.emit()


def _widen_evenly(widths: Ints, growing: Mask, room: int) -> Ints:
    """Return `widths` enlarged to fill `room`, widening the narrowest `growing` columns first."""
    levels = np.arange(_WIDEST_CELL + 1)[:, None]
    tries = np.where(growing, np.maximum(widths, levels), widths)
    return np.asarray(tries[tries.sum(axis=1) <= room][-1])
