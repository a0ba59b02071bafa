"""A heat map of the correlations between columns."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QPainter

from kmeans_core.base.arrays import Floats
from kmeans_gui.base import theme
from kmeans_gui.plots.drawing import CENTER, RIGHT, Drawing

MOST_HEAT_MAP_COLUMNS = 24


class HeatMap(Drawing):
    """Draws a correlation matrix, limited to the most correlated columns."""

    def __init__(self, names: Sequence[str], matrix: Floats) -> None:
        super().__init__("Correlations")
        strongest = np.abs(matrix - np.eye(len(names))).max(axis=0, initial=0)
        shown = np.sort(np.argsort(-strongest, kind="stable")[:MOST_HEAT_MAP_COLUMNS])
        self.names = [names[index] for index in shown]
        self._matrix = matrix[np.ix_(shown, shown)]
        advance = self.fontMetrics().horizontalAdvance
        self._labels = min(
            240, max((advance(f"{name}  00") for name in self.names), default=0) + 16
        )
        self._cell = QSizeF(advance("-0.00") + (20 if len(shown) < 10 else 4), self.line_height + 8)
        width, height = len(shown) * self._cell.width(), (len(shown) + 1) * self._cell.height()
        self.need(QSizeF(self._labels + width + 16, height + 12))

    def draw(self, painter: QPainter, room: QRectF) -> None:
        width, height = self._cell.width(), self._cell.height()
        for i, name in enumerate(self.names):
            top = (i + 1) * height
            self.write(painter, QRectF(0, top, self._labels - 30, height), name, RIGHT)
            for box in (
                QRectF(self._labels - 26, top, 24, height),
                QRectF(self._labels + i * width, 0, width, height),
            ):
                self.write(painter, box, str(i + 1), CENTER, self.colors.muted)
            for j, value in enumerate(self._matrix[i].tolist()):
                if i != j:
                    box = QRectF(self._labels + j * width, top, width - 1, height - 1)
                    painter.fillRect(box, theme.shade_color(value))
                    self.write(painter, box, f"{value:z.2f}", CENTER)
