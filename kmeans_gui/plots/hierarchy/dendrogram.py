"""Draws the top of a dendrogram, with a cut line that the user drags to choose k."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from kmeans_core.base.arrays import Floats
from kmeans_core.base.wording import percent, plural
from kmeans_core.run.segments.hierarchy import Branches
from kmeans_gui.plots.drawing import CENTER, LEFT
from kmeans_gui.plots.hierarchy.k_picker import _CHIP_SIZE, KPicker

# How much of a join's drawn height comes from its rank and not its true height. Without this, joins
# of similar height would leave no room for the cut line between them.
_BY_RANK = 0.5
_TALLEST_BAR = 26


class DendrogramDrawing(KPicker):
    """A dendrogram coloured by cluster. Each leaf is a group of rows, with a bar for its size."""

    def __init__(self) -> None:
        super().__init__("Dendrogram")
        self.setCursor(Qt.CursorShape.SizeVerCursor)
        self.branches: Branches | None = None
        self._area = QRectF()
        self._leaves: list[tuple[QRectF, int]] = []

    def cut_at(self, k: int) -> float:
        """Return the y position on the canvas of the cut that gives `k` clusters."""
        edges = [self._area.top(), *self._join_places()[::-1], self._area.bottom()]
        return float(np.mean(edges[min(k, len(edges) - 1) - 1 :][:2]))

    def k_at(self, place: QPointF) -> int | None:
        if self.branches is None or (place.y() > self._area.bottom() and not self.dragging):
            return None
        return 1 + int(np.count_nonzero(self._join_places() < place.y()))

    def _join_places(self) -> Floats:
        """Return the joins' y positions, from the lowest to the root, spread out for dragging."""
        assert self.branches is not None
        heights = self.branches.dendrogram.heights
        by_rank = 1 - np.log(np.arange(len(heights), 0, -1)) / np.log(len(heights) + 1)
        levels = (1 - _BY_RANK) * np.sqrt(heights / (heights[-1] or 1)) + _BY_RANK * by_rank
        return self._area.bottom() - (self._area.height() - self.line_height) * levels

    def tip_at(self, place: QPointF) -> str:
        place = self.on_canvas(place)
        leaf = next((leaf for box, leaf in self._leaves if box.contains(place)), None)
        return (
            self.composition_tip(self.branches.shares[leaf])
            if self.branches and leaf is not None
            else ""
        )

    def draw(self, painter: QPainter, room: QRectF) -> None:
        self._leaves = []
        if self.branches is None:
            return
        tree, shares = self.branches.dendrogram, self.branches.shares
        margin = self.fontMetrics().horizontalAdvance("00 clusters") + 22
        self._area = area = room.adjusted(4, 4, -margin, -(_TALLEST_BAR + _CHIP_SIZE + 14))
        under, width = tree.leaves_under(), area.width() / tree.n_leaves
        xs = (area.left() + (np.argsort(under[-1]) + 0.5) * width).tolist()
        ys = [area.bottom()] * tree.n_leaves + self._join_places().tolist()
        below_cut = 2 * tree.n_leaves - self.current  # nodes with a smaller index lie below the cut
        for node, children in enumerate(tree.joins.tolist(), tree.n_leaves):
            xs.append((xs[children[0]] + xs[children[1]]) / 2)
            for child in children:
                color = self.color_of(int(shares[under[child]].sum(axis=0).argmax()))
                corner = QPointF(xs[child], ys[node])
                painter.setPen(QPen(color if node < below_cut else QColor(self.colors.faint), 1.6))
                painter.drawLine(QPointF(xs[node], ys[node]), corner)
                if child < below_cut:
                    painter.setPen(QPen(color, 1.6))
                painter.drawLine(corner, QPointF(xs[child], ys[child]))
        self._draw_leaves(painter, under[-1], width)
        if self.pointed not in (None, self.current):
            self._draw_cut(painter, room, self.pointed or 1, strong=self.dragging)
        self._draw_cut(
            painter, room, self.current, strong=not self.dragging or self.pointed == self.current
        )

    def _draw_leaves(self, painter: QPainter, order: list[int], width: float) -> None:
        assert self.branches is not None
        shares, area = self.branches.shares[order], self._area
        sizes, owners = shares.sum(axis=1), shares.argmax(axis=1)
        for place, leaf in enumerate(order):
            box = QRectF(area.left() + place * width, area.bottom(), width, _TALLEST_BAR)
            bar = box.adjusted(1, 0, -1, 0)
            bar.setHeight(max(1.5, _TALLEST_BAR * sizes[place] / sizes.max()))
            painter.fillRect(bar, self.color_of(int(owners[place])))
            self._leaves.append((box, leaf))
        for run in np.split(np.arange(len(order)), np.flatnonzero(np.diff(owners)) + 1):
            span, cluster = len(run) * width, int(owners[run[0]])
            middle = QPointF(
                area.left() + run[0] * width + span / 2, area.bottom() + _TALLEST_BAR + 14
            )
            words = percent(shares[:, cluster].sum())
            needed = self.fontMetrics().horizontalAdvance(words) + 5
            if span >= _CHIP_SIZE + needed + 4 and cluster < len(self.names):
                middle.setX(middle.x() - needed / 2)
                box = QRectF(
                    middle.x() + _CHIP_SIZE / 2 + 4, middle.y() - _CHIP_SIZE / 2, needed, _CHIP_SIZE
                )
                self.write(painter, box, words, LEFT, self.colors.muted)
            if span >= _CHIP_SIZE - 4:
                self.draw_number(painter, middle, cluster)

    def _draw_cut(self, painter: QPainter, room: QRectF, k: int, *, strong: bool) -> None:
        y, right = self.cut_at(k), self._area.right() + 6
        color = QColor(self.colors.accent if strong else self.colors.faint)
        painter.setPen(QPen(color, 1.2, Qt.PenStyle.DashLine))
        painter.drawLine(QPointF(0, y), QPointF(right, y))
        height = self.line_height + 4
        handle = QRectF(right, max(0, y - height / 2), room.right() - right, height)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color if strong else QColor(self.colors.line))
        painter.drawRoundedRect(handle, height / 2, height / 2)
        self.write(painter, handle, plural(k, "cluster"), CENTER, "#ffffff" if strong else "")
