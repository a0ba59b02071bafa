"""A flow (Sankey) diagram with a column for each k, and bands for the rows between them."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from kmeans_core.base.arrays import Floats
from kmeans_core.base.wording import plural
from kmeans_core.run.segments.hierarchy import HierarchyLevel
from kmeans_gui.plots.bands import band
from kmeans_gui.plots.drawing import CENTER
from kmeans_gui.plots.hierarchy.k_picker import _CHIP_SIZE, KPicker

_BAR, _GAP = 10.0, 7.0  # pixels: a bar's width, and the gap between bars
_OPACITY = 0.3
_THINNEST = 0.25  # bands thinner than this many pixels are not drawn


class FlowDrawing(KPicker):
    """Draws the flow diagram. In every column, rows have the colour of their current cluster."""

    def __init__(self) -> None:
        super().__init__("How the clusters divide")
        self.stages: Sequence[HierarchyLevel] = ()
        # The number of values of k to leave room for, including those not yet computed.
        self.places = 1
        self.columns: dict[int, QRectF] = {}
        self._bars: list[tuple[QRectF, HierarchyLevel, int]] = []

    def k_at(self, place: QPointF) -> int | None:
        return next((k for k, column in self.columns.items() if column.contains(place)), None)

    def tip_at(self, place: QPointF) -> str:
        place = self.on_canvas(place)
        for bar, stage, cluster in self._bars:
            if bar.adjusted(-_BAR, 0, _BAR, 0).contains(place):
                return self.composition_tip(stage.shares[:, cluster].sum(axis=0))
        k = self.k_at(place)
        return f"Click for {plural(k, 'cluster')}." if k and k != self.current else ""

    def draw(self, painter: QPainter, room: QRectF) -> None:
        self.columns, self._bars = {}, []
        if not self.stages:
            return
        width = room.width() / max(self.places, len(self.stages))
        area = room.adjusted(0, self.line_height + 12, 0, -6)
        most = max(self.stages[0].k + self.places - 1, self.stages[-1].k)
        gap = min(_GAP, area.height() / (3 * most))
        scale = area.height() - gap * (most - 1)
        tops = []
        for place, stage in enumerate(self.stages):
            self.columns[stage.k] = QRectF(place * width, 0, width, room.height())
            self._draw_heading(painter, stage.k)
            heights = stage.shares.sum(axis=(0, 2)) * scale + gap
            tops.append(area.center().y() - (heights.sum() - gap) / 2 + heights.cumsum() - heights)
        # Each bar is divided among the current clusters. Stack those parts in the order in which
        # the clusters lie in the last column, so that bands cross less.
        last = self.stages[-1].shares.sum(axis=0)
        order, stretches = np.argsort(tops[-1] @ last / np.maximum(last.sum(axis=0), 1e-12)), []
        for stage, top in zip(self.stages, tops, strict=True):
            heights = stage.shares.sum(axis=0)[:, order] * scale
            stretches.append((top[:, None] + heights.cumsum(axis=1) - heights)[:, order.argsort()])
        for place, stage in enumerate(self.stages[1:]):
            left, ends = (place + 0.5) * width + _BAR / 2, stretches[place : place + 2]
            self._draw_bands(painter, stage.shares * scale, ends, left, left + width - _BAR)
        for stage, top in zip(self.stages, stretches, strict=True):
            self._draw_bars(painter, stage, top, scale)

    def _draw_heading(self, painter: QPainter, k: int) -> None:
        column, is_current = self.columns[k], k == self.current
        if is_current or k == self.pointed:
            margin = max(0.0, (column.width() - 44) / 2)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(self.colors.tint if is_current else self.colors.line))
            painter.drawRoundedRect(column.adjusted(margin, 0, -margin, 0), 6, 6)
        title = QRectF(column.left(), 3, column.width(), self.line_height)
        color = self.colors.link if is_current else self.colors.muted
        self.write(painter, title, str(k), CENTER, color, bold=is_current)

    def _draw_bands(
        self,
        painter: QPainter,
        heights: Floats,
        ends: list[Floats],
        left: float,
        right: float,
    ) -> None:
        starts = ends[0][:, None] + heights.cumsum(axis=1) - heights
        stops = ends[1][None] + heights.cumsum(axis=0) - heights
        for at in map(tuple, np.argwhere(heights > _THINNEST).tolist()):
            color = self.color_of(at[2])
            color.setAlphaF(_OPACITY)
            path = band(QPointF(left, starts[at]), QPointF(right, stops[at]), heights[at])
            painter.fillPath(path, color)

    def _draw_bars(
        self, painter: QPainter, stage: HierarchyLevel, tops: Floats, scale: float
    ) -> None:
        middle, numbers = self.columns[stage.k].center().x(), []
        for cluster, heights in enumerate(stage.shares.sum(axis=0) * scale):
            bar = QRectF(middle - _BAR / 2, tops[cluster].min(), _BAR, max(1.0, heights.sum()))
            painter.fillRect(bar, self.color_of(int(heights.argmax())))
            for shown in np.flatnonzero(heights > _THINNEST).tolist():
                stretch = QRectF(bar.left(), tops[cluster, shown], _BAR, heights[shown])
                painter.fillRect(stretch, self.color_of(shown))
                # A cluster that fills a whole bar may also use the gap around the bar for its
                # number.
                room = heights[shown] + _GAP * (heights[shown] == heights.sum())
                if stage.k == self.current and room >= _CHIP_SIZE - 3:
                    numbers.append((stretch.center(), shown))
            self._bars.append((bar, stage, cluster))
        for center, shown in numbers:
            self.draw_number(painter, center, shown)
