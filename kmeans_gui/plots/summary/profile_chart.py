"""The profile chart: a line for each column, with the clusters' distances from its mean."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from kmeans_core.base.arrays import Floats
from kmeans_core.present.summary.highlights import ProfileLine
from kmeans_gui.plots.drawing import CENTER, LEFT, RIGHT, Drawing
from kmeans_gui.plots.saving.page import LegendEntry
from kmeans_gui.widgets.controls import draw_chip

# The axis ends at this many standard deviations, so that outliers do not squeeze the rest.
FURTHEST = 3.0
_CHIP, _PADDING, _MOST_PADDING = 18, 10, 80


def chip_offsets(places: Floats) -> Floats:
    """Return the least vertical offsets that keep circles at the x positions `places` apart."""
    offsets = np.full(len(places), np.nan)
    for chip in np.argsort(places)[: np.count_nonzero(~np.isnan(places))]:
        near = (np.abs(places - places[chip]) < _CHIP) & ~np.isnan(offsets)
        clear = np.sqrt(_CHIP**2 - (places[near] - places[chip]) ** 2)
        tries = np.array([0, *(offsets[near] + clear), *(offsets[near] - clear)])
        is_free = (np.abs(tries[:, None] - offsets[near]) >= clear - 1e-6).all(axis=1)
        offsets[chip] = min(tries[is_free], key=abs)
    return np.nan_to_num(offsets)


class ProfileDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__("How the clusters differ")
        self.lines: Sequence[ProfileLine] = ()
        # Where each cluster's numbered circle was last drawn, with its tooltip.
        self.chips: list[tuple[QRectF, str]] = []
        self._names: Sequence[str] = ()

    def show_profile(self, lines: Sequence[ProfileLine], names: Sequence[str] = ()) -> None:
        self.lines, self._names = lines, names
        self.fit_height()

    def legend(self) -> list[LegendEntry]:
        return [LegendEntry(name, cluster=cluster) for cluster, name in enumerate(self._names)]

    def least_size(self, width: float) -> QSize:
        heights = self._heights(self._places(width - 12)[1]) if self.lines else []
        return QSizeF(0, sum(heights) + 2 * self.line_height + 14).toSize()

    def draw(self, painter: QPainter, room: QRectF) -> None:
        self.chips = []
        if not self.lines:
            return
        (labels, zero, unit), places = self._places(room.width())
        heights = np.array(self._heights(places))
        spare = room.height() - 2 * self.line_height - 6 - heights.sum()
        heights += np.clip(spare / len(heights), -_PADDING, _MOST_PADDING)
        tops = np.cumsum([0, *heights])
        for stripe in range(0, len(heights), 2):
            box = QRectF(0, tops[stripe], room.width(), heights[stripe])
            painter.fillRect(box, QColor(self.colors.hover))
        self._draw_scale(painter, QRectF(labels, 0, room.width() - labels, tops[-1]), zero, unit)
        for line, xs, top, height in zip(self.lines, places, tops, heights, strict=False):
            self.write_name(painter, QRectF(6, top, labels - 12, height), line.label)
            self._draw_line(painter, line, xs, QRectF(labels, top, room.width() - labels, height))

    def tip_at(self, place: QPointF) -> str:
        inside = self.on_canvas(place)
        return next((w for box, w in self.chips if box.contains(inside)), super().tip_at(place))

    def _places(self, width: float) -> tuple[tuple[float, float, float], Floats]:
        """Return (label width, x of the mean, pixels a standard deviation) and each cluster's x."""
        advance = self.fontMetrics().horizontalAdvance
        labels = min(0.38 * width, max(advance(line.label) for line in self.lines) + 20)
        values = max(advance(value.text) for line in self.lines for value in line.values) + _CHIP
        effects = np.clip([line.effects[:-1] for line in self.lines], -FURTHEST, FURTHEST)
        low, high = np.nanmin(effects, initial=-0.5), np.nanmax(effects, initial=0.5)
        unit = max(width - labels - 2 * values - 8, 40) / (high - low)
        zero = labels + values - low * unit
        return (labels, zero, unit), zero + effects * unit

    def _heights(self, places: Floats) -> list[float]:
        return [np.ptp(chip_offsets(xs)) + _CHIP + _PADDING for xs in places]

    def _draw_scale(self, painter: QPainter, plot: QRectF, zero: float, unit: float) -> None:
        line, muted = self.line_height, self.colors.muted
        for step in np.arange(-FURTHEST, FURTHEST + 0.1, 0.5 if unit > 170 else 1):
            x = zero + step * unit
            if plot.left() + 12 < x < plot.right() - 16:
                painter.setPen(QPen(QColor(self.colors.line if step else self.colors.faint), 1))
                painter.drawLine(QLineF(x, 0, x, plot.bottom() + 3))
                words = f"{step:+g}".replace("-", "\N{MINUS SIGN}") if step else "0"
                self.write(
                    painter, QRectF(x - 30, plot.bottom() + 4, 60, line), words, CENTER, muted
                )
        below = QRectF(plot.left(), plot.bottom() + line + 5, plot.width(), line)
        self.write(painter, below, "Standard deviations from the average", CENTER, muted)

    def _draw_line(self, painter: QPainter, line: ProfileLine, xs: Floats, box: QRectF) -> None:
        shown = np.flatnonzero(~np.isnan(xs)).tolist()
        if not shown:
            return
        lanes, middle = chip_offsets(xs), box.center().y()
        middle -= (lanes.min() + lanes.max()) / 2
        ys = middle + lanes
        first, last = min(shown, key=xs.__getitem__), max(shown, key=xs.__getitem__)
        painter.setPen(QPen(QColor(self.colors.edge), 2, c=Qt.PenCapStyle.FlatCap))
        painter.drawLine(QLineF(xs[first], middle, xs[last], middle))
        for cluster in shown:
            chip = QRectF(xs[cluster] - _CHIP / 2, ys[cluster] - _CHIP / 2, _CHIP, _CHIP)
            draw_chip(painter, chip, cluster, cluster)
            figures = f"{line.values[cluster].text}, against {line.values[-1].text} overall"
            self.chips.append((chip, f"{self._names[cluster]}\n{line.label}: {figures}"))
        # Print the values of the two outermost clusters, to show the line's scale in original
        # units.
        gap, muted = _CHIP / 2 + 5, self.colors.muted
        for cluster, left, right, align in (
            (first, box.left(), xs[first] - gap, RIGHT),
            (last, xs[last] + gap, box.right(), LEFT),
        ):
            room = QRectF(left, ys[cluster] - _CHIP / 2, right - left, _CHIP)
            self.write(painter, room, line.values[cluster].text, align, muted)
