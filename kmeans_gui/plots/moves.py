"""A flow diagram of who moved between two files, from the earlier clusters to the current ones."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPainterPath

from kmeans_core.base.arrays import Ints
from kmeans_core.base.wording import plural
from kmeans_core.insight.moves import ABSENT, NO_CLUSTER, Moves
from kmeans_core.present.change_grids import move_in_words
from kmeans_gui.base import theme
from kmeans_gui.plots.bands import band
from kmeans_gui.plots.drawing import LEFT, RIGHT, Drawing
from kmeans_gui.widgets.controls import draw_chip

# Sizes in pixels: a bar's width, the gap between bars, and a cluster's numbered circle.
_BAR, _GAP, _CHIP = 10.0, 6.0, 16.0
_OPACITY_STAYED, _OPACITY_MOVED = 0.16, 0.62


class MovesDrawing(Drawing):
    band_chosen = Signal(int, int)  # emitted with the clicked band's earlier and current cluster

    def __init__(self) -> None:
        super().__init__("Who moved")
        self._moves: Moves | None = None
        self._bands: list[tuple[QPainterPath, int, int]] = []
        self.scene().sigMouseClicked.connect(self._click)

    def show_moves(self, moves: Moves | None) -> None:
        self._moves = moves
        self.restyle()

    def draw(self, painter: QPainter, room: QRectF) -> None:
        self._bands = []
        if self._moves is None:
            return
        counts, stays = self._moves.counts, self._moves.stays
        margin = self.fontMetrics().horizontalAdvance(f"Gone  {counts.sum():,}") + 8
        area = room.adjusted(margin, self.line_height + 4, -margin, -self.line_height / 3)
        sizes = counts.sum(axis=1), counts.sum(axis=0)
        most = max(np.count_nonzero(side) for side in sizes)
        gap = min(_GAP, area.height() / (4 * most))
        scale = (area.height() - gap * (most - 1)) / counts.sum()
        tops = [self._draw_side(painter, area, sizes[side], scale, gap, side) for side in (0, 1)]
        for start in tops[0]:
            for end in (end for end in tops[1] if counts[start, end]):
                height = counts[start, end] * scale
                left = QPointF(area.left() + _BAR, tops[0][start])
                right = QPointF(area.right() - _BAR, tops[1][end])
                self._bands.append((band(left, right, max(height, 0.8)), start, end))
                tops[0][start] += height
                tops[1][end] += height
        # Draw the bands of rows that changed cluster last, so that they lie on top.
        self._bands.sort(key=lambda band: not stays[band[1:]])
        for path, start, end in self._bands:
            color = QColor(theme.cluster_color(start))
            is_move = not stays[start, end] and min(start, end) >= 0
            color.setAlphaF(_OPACITY_MOVED if is_move else _OPACITY_STAYED)
            painter.fillPath(path, color)

    def tip_at(self, place: QPointF) -> str:
        if self._moves is None or (band := self._band_at(place)) is None:
            return ""
        return f"{move_in_words(*band)}: {plural(int(self._moves.counts[band]), 'row')}"

    def _draw_side(
        self, painter: QPainter, area: QRectF, sizes: Ints, scale: float, gap: float, side: int
    ) -> dict[int, float]:
        """Draw one file's bars (`side` 0 is the earlier), and return their tops by cluster."""
        margin, line = area.left(), self.line_height
        bar_left = area.right() - _BAR if side else area.left()
        text_left, align = (area.right() + 5, LEFT) if side else (0, RIGHT)
        title = QRectF(area.left(), 0, area.width(), line)
        words, edge = ("Now", RIGHT) if side else ("Before", LEFT)
        self.write(painter, title, words, edge, self.colors.muted)
        others = {NO_CLUSTER: "None", ABSENT: "Gone" if side else "New"}
        tops, top, written_to = {}, area.top(), 0.0
        for cluster in (c for c in (*range(len(sizes) - 2), *others) if sizes[c]):
            tops[cluster], height = top, max(1.0, sizes[cluster] * scale)
            painter.fillRect(QRectF(bar_left, top, _BAR, height), theme.cluster_color(cluster))
            box = QRectF(text_left, top + (height - line) / 2, margin - 5, line)
            if box.top() >= written_to:  # skip a label that would overlap the one above
                if cluster not in others:
                    left = box.left() if side else box.right() - _CHIP
                    chip = QRectF(left, box.center().y() - _CHIP / 2, _CHIP, _CHIP)
                    draw_chip(painter, chip, cluster, cluster)
                    box.translate((_CHIP + 4) * (1 if side else -1), 0)
                count = f"{others.get(cluster, '')} {sizes[cluster]:,}".lstrip()
                self.write(painter, box, count, align)
                written_to = box.bottom()
            top += sizes[cluster] * scale + gap
        return tops

    def _band_at(self, place: QPointF) -> tuple[int, int] | None:
        place = self._canvas.mapFromScene(place)
        near = QRectF(place.x() - 1, place.y() - 1, 2, 2)
        return next(((a, b) for path, a, b in reversed(self._bands) if path.intersects(near)), None)

    def _click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (hit := self._band_at(event.scenePos())):
            self.band_chosen.emit(*hit)
