"""A bar chart of how much each column drives the clusters, in each of two runs."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter

from kmeans_core.base.wording import percent
from kmeans_gui.plots.drawing import Drawing

MOST_DRIVERS = 30


class DriversDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__("What drives each run")
        self._runs: Sequence[tuple[str, Mapping[str, float]]] = ()
        self._columns: list[str] = []

    def show_drivers(self, both: Sequence[Mapping[str, float]], other_title: str = "") -> None:
        """Show the importance of each column in this run and another, or clear the chart."""
        self._runs = runs = list(
            zip(("This run", other_title[:1].upper() + other_title[1:]), both, strict=False)
        )
        names = dict.fromkeys(name for _, shares in runs for name in shares)
        ranked = sorted(names, key=lambda name: -max(shares.get(name, 0) for _, shares in runs))
        self._columns = ranked[:MOST_DRIVERS]
        self.need(QSizeF(0, (len(self._columns) + 1) * (self.line_height + 7) + 10))

    def draw(self, painter: QPainter, room: QRectF) -> None:
        if not self._columns:
            return
        step, advance = self.line_height + 7, self.fontMetrics().horizontalAdvance
        labels = min(room.width() * 0.4, max(advance(name) for name in self._columns) + 10)
        width = (room.width() - labels) / len(self._runs)
        longest = width - advance(">99.9%") - 14
        largest = max(max(shares.values(), default=0) for _, shares in self._runs) or 1
        for line, name in enumerate(self._columns, start=1):
            self.write(painter, QRectF(0, line * step, labels - 6, step), name)
        for index, (title, shares) in enumerate(self._runs):
            left = labels + index * width
            self.write(painter, QRectF(left, 0, width - 4, step), title, color=self.colors.muted)
            color = QColor(self.colors.faint if index else self.colors.accent)
            for line, name in enumerate(self._columns, start=1):
                length = longest * shares.get(name, 0) / largest
                painter.fillRect(QRectF(left, line * step + 5, length, step - 10), color)
                words = percent(shares[name]) if name in shares else "not used"
                box = QRectF(left + length + 4, line * step, width - length - 4, step)
                self.write(painter, box, words, color=self.colors.muted)
