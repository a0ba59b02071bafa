"""Shows a `Grid`: labels down the side, clusters across the top, shaded cells."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QKeySequence, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView

from kmeans_core.present.grid import Grid
from kmeans_gui.base import text, theme
from kmeans_gui.widgets.controls import draw_chip

Role = Qt.ItemDataRole
# These have names of their own, as looking a Qt enum up costs 4 µs for each cell on screen.
DISPLAY, TOOLTIP, ALIGNMENT = Role.DisplayRole, Role.ToolTipRole, Role.TextAlignmentRole
BACKGROUND, FOREGROUND = Role.BackgroundRole, Role.ForegroundRole
HORIZONTAL, VERTICAL = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ELIDE = Qt.TextElideMode.ElideRight

CHIP = 18
_ROWS_MEASURED, _COLUMNS_MEASURED = 25, 30
_WIDEST_NAME = 190
_USUAL_LABEL_LIMIT, _WIDEST_CELL = 250, 260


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
            return RIGHT
        if row.cell is None or role not in (DISPLAY, TOOLTIP, BACKGROUND, FOREGROUND):
            return None
        cell = row.cell(index.column())
        if role == FOREGROUND:
            return QColor(theme.colors().muted) if row.minor and abs(cell.shade) < 0.3 else None
        if role == BACKGROUND:
            return theme.shade_color(cell.shade) if cell.shade else None
        return cell.text if role == DISPLAY else text.tip(cell.tip)


class _Headings(QHeaderView):
    """A chip and a name of up to two lines, over a line in the cluster's colour."""

    def __init__(self, model: _GridModel) -> None:
        super().__init__(HORIZONTAL, sectionsClickable=True)
        self._grid_model = model

    def sizeHint(self) -> QSize:
        named = any(h.text and h.number is not None for h in self._grid_model.grid.headings)
        return QSize(0, max(CHIP, self.fontMetrics().height() * (2 if named else 1)) + 10)

    def paintSection(self, painter: QPainter, rect: QRect, index: int) -> None:
        heading, colors = self._grid_model.grid.headings[index], theme.colors()
        painter.fillRect(rect, QColor(colors.surface))
        is_cluster = heading.number is not None
        line = theme.cluster_color(heading.color) if is_cluster else QColor(colors.line)
        painter.fillRect(rect.left() + 2, rect.bottom() - 1, rect.width() - 4, 2, line)
        room = rect.adjusted(4, 2, -4, -4)
        metrics = self.fontMetrics()
        width = room.width() - (CHIP + 5) * is_cluster
        lines = self._lines(heading.text, width, room.height() // metrics.height())
        if heading.number is not None:
            used = max(metrics.horizontalAdvance(words) for words in lines)
            left = room.right() - CHIP - (used + 5 if used else 0)
            chip = QRectF(left, room.center().y() - CHIP / 2 + 1, CHIP, CHIP)
            draw_chip(painter, chip, heading.number, heading.color)
            room.setLeft(left + CHIP + 5)
        painter.setFont(self.font())
        painter.setPen(QColor(colors.text if is_cluster else colors.muted))
        painter.drawText(room, LEFT if is_cluster else RIGHT, "\n".join(lines))

    def _lines(self, words: str, width: int, most: int) -> list[str]:
        metrics = self.fontMetrics()
        lines = [words]
        if most > 1 and metrics.horizontalAdvance(words) > width:
            joint = ", " if ", " in words else " "
            parts = words.split(joint)
            fitting = range(len(parts) - 1, 1, -1)
            cut = next(
                (n for n in fitting if metrics.horizontalAdvance(joint.join(parts[:n])) < width), 1
            )
            lines = [joint.join(part) for part in (parts[:cut], parts[cut:]) if part]
        return [metrics.elidedText(line, ELIDE, width) for line in lines]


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
            chip = QRectF(room.left(), room.center().y() - CHIP / 2 + 1, CHIP, CHIP)
            draw_chip(painter, chip, row.cluster, row.cluster)
            room.setLeft(room.left() + CHIP + 6)
        words = " ".join(row.label.split())
        shown = painter.fontMetrics().elidedText(words, Qt.TextElideMode.ElideMiddle, room.width())
        painter.drawText(room, LEFT, shown)


class GridView(QTableView):
    """Columns share the width where there is room, and scroll where there is not."""

    cell_chosen = Signal(int, int)  # by a click or by Enter

    def __init__(self, name: str, least_width: int = 104) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self._least_width = least_width
        self._label_need = 0
        self._widths: list[tuple[int, int]] = []  # for each column, the least and the best
        self._model = _GridModel(self)
        self._labels = _Labels(self._model)
        self.setHorizontalHeader(_Headings(self._model))
        self.setVerticalHeader(self._labels)
        self.setModel(self._model)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self._labels.setMinimumSectionSize(1)
        self._labels.setDefaultSectionSize(max(CHIP + 3, self.fontMetrics().height() + 5))
        self.clicked.connect(lambda index: self.cell_chosen.emit(index.row(), index.column()))

    @property
    def grid(self) -> Grid:
        return self._model.grid

    def show_grid(self, grid: Grid) -> None:
        """The scroll position and the current cell stay, so that a rerun keeps the place."""
        top, current = self.verticalScrollBar().value(), self.currentIndex()
        place = current.row(), current.column()
        self._model.beginResetModel()
        self._model.grid, self._widths = grid, []
        self._model.endResetModel()
        self._measure()
        self._share_width()
        self.updateGeometries()
        self.selectionModel().setCurrentIndex(
            self._model.index(*place), self.selectionModel().SelectionFlag.NoUpdate
        )
        self.verticalScrollBar().setValue(top)

    def copy(self) -> None:
        QApplication.clipboard().setText(text.tab_separated(self.grid.as_text()))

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
        """What each column needs for its cells, and would like for its heading."""
        grid, advance = self.grid, self.fontMetrics().horizontalAdvance
        labels = (
            advance(row.label) * (1.15 if row.cell is None else 1)
            + 12 * row.minor
            + (CHIP + 6) * (row.cluster is not None)
            for row in grid.rows[:200]
        )
        self._label_need = round(max(labels, default=0)) + 16
        sample = [row.cell for row in grid.rows[:_ROWS_MEASURED] if row.cell and not row.minor]
        for i, heading in enumerate(grid.headings):
            cells = [advance(cell(i).text) + 18 for cell in sample if i < _COLUMNS_MEASURED]
            least = advance(heading.text) + 14 if heading.number is None else self._least_width
            need = min(_WIDEST_CELL, max([least, *cells]))
            name = max(map(advance, heading.text.split(", "))) + CHIP + 16
            self._widths.append(
                (need, max(need, min(_WIDEST_NAME, name) * (heading.number is not None)))
            )

    def _share_width(self) -> None:
        if not self._widths:
            return
        needs, wishes = np.array(self._widths).T
        # The scroll bar's room is always kept, or showing it would start a loop of resizes.
        room = self.width() - 13
        # Labels may outgrow their usual limit where the cells are few.
        limit = max(_USUAL_LABEL_LIMIT, min(room * 3 // 5, room - wishes.sum()))
        self._labels.setFixedWidth(min(self._label_need, int(limit)))
        room -= self._labels.width()
        widths = wishes
        if room >= wishes.sum():
            clusters = np.array([heading.number is not None for heading in self.grid.headings])
            growing = clusters | ~clusters.any()
            widths = wishes + growing * (room - wishes.sum()) / growing.sum()
        elif room >= needs.sum():  # with less room it scrolls, so the names get their full width
            widths = needs + (wishes - needs) * (room - needs.sum()) / (wishes - needs).sum()
        for i, width in enumerate(widths.tolist()):
            self.setColumnWidth(i, min(_WIDEST_CELL, int(width)))
