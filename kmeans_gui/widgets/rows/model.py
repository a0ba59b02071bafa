"""The Qt model of a table's rows. It formats cells on demand, a page of rows at a time."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QTableView,
)

from kmeans_core.base.arrays import Ints, sample_rows
from kmeans_core.base.wording import decimals_for, shortened
from kmeans_core.numerics.row_scores import RowScores
from kmeans_core.run.result import Result
from kmeans_core.tables.table import Column, Table
from kmeans_gui.base import text, theme
from kmeans_gui.widgets.grid_view import (
    ALIGNMENT,
    CELL_LEFT,
    CELL_RIGHT,
    DISPLAY,
    FOREGROUND,
    HORIZONTAL,
    TOOLTIP,
)

CLUSTER_COLUMN = 0  # the cluster is shown first, and the table's own columns follow
# The score columns come last in the model, so that they do not shift the table's columns. The view
# moves them to the front.
SCORE_COLUMNS = {
    "Separation": "How much nearer the row is to its own cluster than to the next (silhouette). "
    "Near 0 it lies on the border.",
    "Next": "The second-nearest cluster.",
}
_PAGE = 64  # the number of rows that are formatted at once
_PAGES_KEPT = 2_000
_LONGEST_SHOWN = 300  # a cell shows at most this many characters


class RowsModel(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.table: Table | None = None
        self.result: Result | None = None
        self.order: Ints = np.empty(0, np.intp)  # for each displayed line, its row in the table
        # The rows' scores; None until a worker has computed them.
        self.scores: RowScores | None = None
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
        """Return whether a displayed column holds the table's data, not the cluster or a score."""
        return CLUSTER_COLUMN < section < self.columnCount() - len(SCORE_COLUMNS)

    def headerData(self, section: int, orientation: Any, role: int = DISPLAY) -> Any:
        if orientation != HORIZONTAL:
            if role == ALIGNMENT:
                return CELL_RIGHT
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
        """Return a shown row's cluster or, in a score column, its second-nearest; -1 for none."""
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
                rounded_cells(column, rows) if is_computed else column.texts(rows)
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
            return CELL_RIGHT if section == len(columns) + 1 else CELL_LEFT
        return CELL_RIGHT if columns[section - 1].kind == "number" else CELL_LEFT


def rounded_cells(column: Column, rows: Ints) -> list[str]:
    """Return a computed column's cells as text, rounded to suit its typical value."""
    if column.kind != "number" or (numbers := column.numbers) is None or column.style.order:
        return column.texts(rows)
    sample = np.abs(numbers[sample_rows(len(numbers), 1_000)])
    fractions = sample[sample % 1 > 0]
    if not len(fractions) and column.format.is_plain:
        return column.texts(rows)
    decimals = max(2, decimals_for(float(np.median(fractions)))) if len(fractions) else 0
    return ["" if np.isnan(v) else column.format.text(v, decimals) for v in numbers[rows]]
