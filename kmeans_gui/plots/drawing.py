"""The base class of figures that are painted with QPainter, and have no axes to pan or zoom."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QPainter

from kmeans_gui.base.text import elided_in_the_middle
from kmeans_gui.plots.figure import Figure
from kmeans_gui.widgets.grid_headings import wrapped

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTER = Qt.AlignmentFlag.AlignCenter


class _Canvas(pg.GraphicsWidget):
    def __init__(self, drawing: "Drawing") -> None:
        super().__init__()
        self._drawing = drawing

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._drawing.cut_short.clear()
        self._drawing.draw(painter, self.rect())


class Drawing(Figure):
    """A figure whose subclass paints it in `draw`.

    If it can grow large, put it in a scroll area.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(6, 4, 6, 4)
        # The boxes in which text was cut short, each with the full text for a tooltip.
        self.cut_short: list[tuple[QRectF, str]] = []
        self._canvas = _Canvas(self)
        self.addItem(self._canvas)
        self._width_fitted = -1

    @property
    def line_height(self) -> int:
        return self.fontMetrics().height()

    def draw(self, painter: QPainter, room: QRectF) -> None:
        raise NotImplementedError

    def restyle(self) -> None:
        self._canvas.update()

    def need(self, size: QSizeF) -> None:
        """Set the drawing's minimum size, and repaint it."""
        self.setMinimumSize(size.toSize().expandedTo(QSizeF(120, 70).toSize()))
        self.restyle()

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def least_size(self, width: float) -> QSize:
        return self.minimumSize()

    def fit_height(self) -> None:
        """Set the minimum size from `least_size` at the current width, now and on every resize."""
        self._width_fitted = self.width()
        self.need(QSizeF(self.least_size(self.width())))

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if getattr(self, "_width_fitted", -1) not in (-1, self.width()):
            self.fit_height()

    def on_canvas(self, place: QPointF) -> QPointF:
        """Convert a scene position to the coordinates that `draw` uses."""
        return QPointF(self._canvas.mapFromScene(place))

    def wheelEvent(self, event: Any) -> None:
        event.ignore()  # pass the wheel on to any enclosing scroll area

    def write(
        self, painter: QPainter, box: QRectF, words: str, align: Qt.AlignmentFlag = LEFT,
        color: str = "", bold: bool = False,
    ) -> None:  # fmt: skip
        """Draw one line of text. If it has to be shortened, the full text becomes a tooltip."""
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        painter.setFont(font)
        painter.setPen(QColor(color or self.colors.text))
        one_line = " ".join(words.split())
        shown = elided_in_the_middle(one_line, painter.fontMetrics(), int(box.width()))
        painter.drawText(box, align, shown)
        if shown != one_line:
            self.cut_short.append((QRectF(box), words))

    def write_name(self, painter: QPainter, box: QRectF, words: str, color: str = "") -> None:
        """Draw a name, on two lines if it needs them and the box is high enough."""
        first, *rest = wrapped(words.split(), int(box.width()), self.fontMetrics())
        if not (first and rest) or box.height() < 2 * self.line_height:
            self.write(painter, box, words, color=color)
            return
        line = QRectF(box.left(), box.center().y(), box.width(), self.line_height)
        self.write(painter, line.translated(0, -self.line_height), first, color=color)
        self.write(painter, line, " ".join(rest), color=color)

    def tip_at(self, place: QPointF) -> str:
        place = self.on_canvas(place)
        return next((words for box, words in self.cut_short if box.contains(place)), "")
