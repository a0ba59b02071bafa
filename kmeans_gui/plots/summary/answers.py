"""Draws the profile plot of latent classes: a line for each class through its answers."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from kmeans_core.present.summary.answers import AnswerPanel
from kmeans_gui.base import theme
from kmeans_gui.plots.drawing import CENTER, RIGHT, Drawing
from kmeans_gui.plots.saving.page import LegendEntry
from kmeans_gui.widgets.controls import draw_chip
from kmeans_gui.widgets.grid_headings import wrapped

# Widths in pixels: the axis labels, the gap between panels, and a cluster's numbered circle.
_AXIS, _GAP, _CHIP = 40, 18, 18
_NARROWEST, _WIDEST = 22, 84  # the least and the greatest preferred width of one answer, in pixels
# A plot's height in pixels when the panels fit in one row, and when they take several.
_ONE_LINE_HEIGHT, _LINE_HEIGHT = 200, 110
_LABEL_LINES = 2
# When there are several rows of panels, a short one is widened by this factor at most.
_MOST_STRETCH = 1.6


class AnswersDrawing(Drawing):
    """Lays panels out in lines, like words, so that every answer keeps a readable label."""

    def __init__(self) -> None:
        super().__init__("Probability of each answer, by class")
        self.panels: Sequence[AnswerPanel] = ()
        self._names: Sequence[str] = ()
        self._spots: list[tuple[QRectF, AnswerPanel, int]] = []  # where each answer was last drawn

    def show_answers(self, panels: Sequence[AnswerPanel], names: Sequence[str]) -> None:
        self.panels, self._names, self._spots = panels, names, []
        self.fit_height()

    def legend(self) -> list[LegendEntry]:
        return [LegendEntry(name, cluster=cluster) for cluster, name in enumerate(self._names)]

    def least_size(self, width: float) -> QSize:
        count = len(self._lines(width))
        plot = max(_ONE_LINE_HEIGHT if count == 1 else _LINE_HEIGHT, _CHIP * len(self._names))
        return QSize(0, round(count * (plot + self._above + self._below)))

    @property
    def _above(self) -> float:
        return 10 + self.line_height * any(panel.title for panel in self.panels)

    @property
    def _below(self) -> float:
        return 10 + _LABEL_LINES * self.line_height

    def _wanted_width(self, panel: AnswerPanel) -> float:
        advance = self.fontMetrics().horizontalAdvance
        # In a panel without a title the labels are column names, so allow them twice the width.
        widest = _WIDEST if panel.title else 2 * _WIDEST
        each = np.clip(max(map(advance, panel.labels)) + 8, _NARROWEST, widest)
        return max(float(each) * len(panel.labels), min(advance(panel.title), 3 * _WIDEST)) + _GAP

    def _lines(self, width: float) -> list[list[AnswerPanel]]:
        """Divide the plot's panels into lines that fit this width."""
        lines: list[list[AnswerPanel]] = []
        free = 0.0
        for panel in self.panels:
            if (wanted := self._wanted_width(panel)) > free:
                lines.append([])
                free = width - _AXIS - _CHIP
            lines[-1].append(panel)
            free -= wanted
        return lines

    def draw(self, painter: QPainter, room: QRectF) -> None:
        lines, self._spots = self._lines(room.width()), []
        if not lines:
            return
        height = room.height() / len(lines)
        for number, line in enumerate(lines):
            stretch = (room.width() - _AXIS - _CHIP) / sum(map(self._wanted_width, line))
            stretch = stretch if len(lines) == 1 else min(stretch, _MOST_STRETCH)
            top, left = room.top() + number * height + self._above, room.left() + _AXIS
            plot = QRectF(left, top, 0, height - self._above - self._below)
            for share in (0, 0.5, 1):
                box = QRectF(room.left(), _y(plot, share) - 10, _AXIS - 8, 20)
                self.write(painter, box, f"{share:.1f}", RIGHT, self.colors.muted)
            for panel in line:
                width = stretch * self._wanted_width(panel)
                plot = QRectF(left, top, width - _GAP, plot.height())
                self._draw_panel(painter, panel, plot)
                left += width
            self._draw_chips(painter, line[-1], plot)

    def tip_at(self, place: QPointF) -> str:
        for box, panel, at in self._spots:
            if box.contains(self.on_canvas(place)):
                values = zip(self._names, panel.probabilities[:, at], strict=True)
                lines = [f"{name}: {value:.3f}" for name, value in values if not np.isnan(value)]
                return "\n".join(filter(None, [panel.title, panel.labels[at], *lines]))
        return super().tip_at(place)

    def _draw_panel(self, painter: QPainter, panel: AnswerPanel, plot: QRectF) -> None:
        above = QRectF(plot.left(), plot.top() - self._above, plot.width(), self.line_height + 4)
        self.write(painter, above, panel.title, CENTER)
        painter.setPen(QPen(QColor(self.colors.line), 1))
        for y in (_y(plot, share) for share in (0, 0.25, 0.5, 0.75, 1)):
            painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
        step = plot.width() / len(panel.labels)
        for at, words in enumerate(panel.labels):
            box = QRectF(plot.left() + at * step, plot.top(), step, plot.height() + self._below)
            self._spots.append((box, panel, at))
            for place, part in enumerate(self._wrapped(words, step - 4)):
                y = plot.bottom() + 4 + place * self.line_height
                box = QRectF(box.left(), y, step, self.line_height)
                self.write(painter, box, part, CENTER, self.colors.muted)
        for cluster, values in enumerate(panel.probabilities):
            if not np.isnan(values).any():
                color = theme.cluster_color(cluster)
                xs = plot.left() + step * (np.arange(len(values)) + 0.5)
                points = [QPointF(x, _y(plot, value)) for x, value in zip(xs, values, strict=True)]
                painter.setPen(QPen(color, 2, c=Qt.PenCapStyle.RoundCap))
                painter.setBrush(color)
                for start, end in pairwise(points):
                    painter.drawLine(start, end)
                for point in points:
                    painter.drawEllipse(point, 2.2, 2.2)

    def _wrapped(self, label: str, width: float) -> list[str]:
        """Split a label into the words that fit on a first line, and the rest."""
        first, *rest = wrapped(label.split(), int(width), self.fontMetrics()) or [""]
        return [first, " ".join(rest)]

    def _draw_chips(self, painter: QPainter, panel: AnswerPanel, plot: QRectF) -> None:
        """Draw each class's number beside its last answer, moved apart where they meet."""
        lasts = enumerate(panel.probabilities[:, -1])
        ends = sorted((_y(plot, value), cluster) for cluster, value in lasts if not np.isnan(value))
        y = plot.top() - _CHIP
        for rank, (end, cluster) in enumerate(ends):
            y = min(max(end, y + _CHIP), plot.bottom() - (len(ends) - 1 - rank) * _CHIP)
            box = QRectF(plot.right() + 6, y - _CHIP / 2, _CHIP, _CHIP)
            draw_chip(painter, box, cluster, cluster)


def _y(plot: QRectF, probability: float) -> float:
    return plot.bottom() - float(probability) * plot.height()
