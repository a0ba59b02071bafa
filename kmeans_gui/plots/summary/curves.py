"""The line chart of each cluster's means across ordered columns, such as months."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from kmeans_core.base.arrays import Floats
from kmeans_core.base.wording import number
from kmeans_core.present.summary.curves import Curves
from kmeans_gui.base import theme
from kmeans_gui.plots.drawing import CENTER, RIGHT, Drawing
from kmeans_gui.plots.saving.page import LegendEntry
from kmeans_gui.plots.ticks import round_values
from kmeans_gui.widgets.controls import draw_chip

_HEIGHT, _CHIP = 250, 18
_MOST_DOTS = 31  # a series with more points than this is drawn as lines without dots


class CurvesDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__("Curves")
        self.curves: Curves | None = None
        self._names: Sequence[str] = ()
        # The x position at which each of the series' columns was last drawn.
        self._xs: Floats = np.empty(0)

    def show_curves(self, curves: Curves, names: Sequence[str]) -> None:
        self.curves, self._names, self.title = curves, names, curves.title
        self._xs = np.empty(0)
        self.fit_height()

    def legend(self) -> list[LegendEntry]:
        return [LegendEntry(name, cluster=cluster) for cluster, name in enumerate(self._names)]

    def least_size(self, width: float) -> QSize:
        return QSize(0, max(_HEIGHT, _CHIP * (len(self._names) + 3)))

    def draw(self, painter: QPainter, room: QRectF) -> None:
        curves = self.curves
        if curves is None or np.isnan(curves.means).all():
            return
        low, high = float(np.nanmin(curves.means)), float(np.nanmax(curves.means))
        margin = 0.06 * (high - low) or 1.0
        low, high = low - margin, high + margin
        values = round_values(low, high, room.height() / 45)
        ticks = {value: number(value, _decimals(values)) for value in values}
        left = max(map(self.fontMetrics().horizontalAdvance, ticks.values()), default=0) + 14
        plot = room.adjusted(left, 6, -2 * _CHIP - 6, -self.line_height - 6)

        def y_of(value: Floats | float) -> Floats:
            return np.asarray(plot.bottom() - (value - low) / (high - low) * plot.height())

        for value, words in ticks.items():
            y = float(y_of(value))
            painter.setPen(QPen(QColor(self.colors.line), 1))
            painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
            self.write(painter, QRectF(0, y - 10, left - 8, 20), words, RIGHT, self.colors.muted)
        places = curves.positions
        self._xs = plot.left() + 8 + (places - places[0]) / np.ptp(places) * (plot.width() - 8)
        self._draw_labels(painter, curves.labels, room, plot.bottom() + 4)
        heights = y_of(curves.means)
        for cluster, ys in enumerate(heights):
            self._draw_curve(painter, cluster, ys)
        self._draw_chips(painter, heights, plot)

    def tip_at(self, place: QPointF) -> str:
        if self.curves is None or not len(self._xs):
            return ""
        at = int(np.abs(self._xs - self.on_canvas(place).x()).argmin())
        rows = zip(self._names, self.curves.texts, strict=True)
        return "\n".join([self.curves.columns[at], *(f"{n}: {row[at].text}" for n, row in rows)])

    def _draw_labels(
        self, painter: QPainter, labels: Sequence[str], room: QRectF, top: float
    ) -> None:
        """Write the columns' labels under the plot, leaving out those that would overlap."""
        width = min(max(map(self.fontMetrics().horizontalAdvance, labels)), 140) + 14
        free_from = -np.inf
        for x, words in zip(self._xs, labels, strict=True):
            left = float(np.clip(x - width / 2, room.left(), room.right() - width))
            if left >= free_from:
                box = QRectF(left, top, width, self.line_height)
                self.write(painter, box, words, CENTER, self.colors.muted)
                free_from = left + width

    def _draw_curve(self, painter: QPainter, cluster: int, ys: Floats) -> None:
        color, known = theme.cluster_color(cluster), ~np.isnan(ys)
        points = [QPointF(x, y) for x, y in zip(self._xs, ys, strict=True)]
        painter.setPen(QPen(color, 2, c=Qt.PenCapStyle.RoundCap))
        for at in np.flatnonzero(known[:-1] & known[1:]):
            painter.drawLine(points[at], points[at + 1])
        # A value between two missing ones has no line, so it always gets a dot.
        alone = ~np.append(known[1:], False) & ~np.append(False, known[:-1])
        painter.setBrush(color)
        for at in np.flatnonzero(known & (alone | (len(ys) <= _MOST_DOTS))):
            painter.drawEllipse(points[at], 1.8, 1.8)

    def _draw_chips(self, painter: QPainter, heights: Floats, plot: QRectF) -> None:
        """Draw each cluster's number beside its curve's last value, moved apart where they meet."""
        known = {cluster: ys[~np.isnan(ys)] for cluster, ys in enumerate(heights)}
        ends = sorted((float(ys[-1]), cluster) for cluster, ys in known.items() if len(ys))
        y = plot.top() - _CHIP / 2
        for rank, (end, cluster) in enumerate(ends):
            lowest = plot.bottom() - (len(ends) - 1 - rank) * _CHIP
            y = min(max(end, y + _CHIP), lowest)
            box = QRectF(plot.right() + 10, y - _CHIP / 2, _CHIP, _CHIP)
            draw_chip(painter, box, cluster, cluster)


def _decimals(ticks: Sequence[float]) -> int:
    """Return how many decimals the step between these round values has."""
    return max(0, -int(np.floor(np.log10(ticks[1] - ticks[0]) + 1e-9))) if len(ticks) > 1 else 2
