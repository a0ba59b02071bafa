"""Draws the top of a dendrogram, with a cut line that the user drags to choose k."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen

from kmeans_core.base.arrays import Floats
from kmeans_core.base.wording import number, percent, plural
from kmeans_core.run.segments.hierarchy import Branches
from kmeans_gui.plots.drawing import CENTER, LEFT, RIGHT
from kmeans_gui.plots.hierarchy.k_picker import _CHIP_SIZE, KPicker

_TALLEST_BAR, _BAR_OVER_NAMES = 26, 4
_SMALLEST_TYPE = 8  # a leaf's name is drawn only if the leaf is this many pixels wide


class DendrogramDrawing(KPicker):
    """A dendrogram coloured by cluster. A leaf has its rows' names, or a bar for its size."""

    def __init__(self) -> None:
        super().__init__("Dendrogram")
        self.setCursor(Qt.CursorShape.SizeVerCursor)
        self.branches: Branches | None = None
        self._area = QRectF()
        self._leaves: list[tuple[QRectF, int]] = []

    def cut_at(self, k: int) -> float:
        """Return the y position on the canvas of the cut that gives `k` clusters."""
        assert self.branches is not None
        heights = self.branches.all_heights
        joins = self._join_places() if heights is None else self._y_of(heights)
        edges = [self._area.top(), *joins[::-1], self._area.bottom()]
        return float(np.mean(edges[min(k, len(edges) - 1) - 1 :][:2]))

    def k_at(self, place: QPointF) -> int | None:
        if self.branches is None or (place.y() > self._area.bottom() and not self.dragging):
            return None
        return 1 + int(np.count_nonzero(self._join_places() < place.y()))

    def _join_places(self) -> Floats:
        """Return the joins' y positions, from the lowest to the root."""
        assert self.branches is not None
        return self._y_of(self.branches.dendrogram.heights)

    def _y_of(self, heights: Floats) -> Floats:
        assert self.branches is not None
        root = self.branches.dendrogram.heights[-1] or 1
        return self._area.bottom() - (self._area.height() - self.line_height) * heights / root

    def tip_at(self, place: QPointF) -> str:
        place = self.on_canvas(place)
        leaf = next((leaf for box, leaf in self._leaves if box.contains(place)), None)
        if self.branches is None or leaf is None:
            return ""
        names = self.branches.names[leaf : leaf + 1]
        return "\n".join([*names, self.composition_tip(self.branches.shares[leaf])])

    def draw(self, painter: QPainter, room: QRectF) -> None:
        self._leaves = []
        if self.branches is None:
            return
        tree, shares = self.branches.dendrogram, self.branches.shares
        margin = self.fontMetrics().horizontalAdvance("00 clusters") + 22
        ticks = _ticks(float(tree.heights[-1]), room.height() / (4 * self.line_height))
        axis = self.line_height + 14 + max(map(self.fontMetrics().horizontalAdvance, ticks))
        under, width = tree.leaves_under(), (room.width() - axis - margin) / tree.n_leaves
        font = QFont(self.font())
        font.setPixelSize(max(1, int(min(0.85 * width, self.fontInfo().pixelSize()))))
        below = float(_TALLEST_BAR)
        if is_named := bool(self.branches.names) and width >= _SMALLEST_TYPE:
            longest = max(map(QFontMetricsF(font).horizontalAdvance, self.branches.names))
            below = min(longest + 2 * _BAR_OVER_NAMES + 2, room.height() / 3)
        self._area = area = room.adjusted(axis, 4, -margin, -(below + _CHIP_SIZE + 8))
        self._draw_axis(painter, room, ticks)
        xs = (area.left() + (np.argsort(under[-1]) + 0.5) * width).tolist()
        ys = [area.bottom()] * tree.n_leaves + self._join_places().tolist()
        # The tree's nodes with an index under this lie below the cut line.
        below_cut = 2 * tree.n_leaves - self.current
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
        self._draw_leaves(painter, under[-1], below, font if is_named else None)
        if self.pointed not in (None, self.current):
            self._draw_cut(painter, room, self.pointed or 1, strong=self.dragging)
        self._draw_cut(
            painter, room, self.current, strong=not self.dragging or self.pointed == self.current
        )

    def _draw_axis(self, painter: QPainter, room: QRectF, ticks: dict[str, float]) -> None:
        area, line = self._area, self.line_height
        x = area.left() - 4
        for words, y in zip(ticks, self._y_of(np.array([*ticks.values()])).tolist(), strict=True):
            self.write(
                painter, QRectF(0, y - line / 2, x - 6, line), words, RIGHT, self.colors.muted
            )
            painter.drawLine(QPointF(x - 3, y), QPointF(x, y))
        painter.drawLine(QPointF(x, area.top() + line), QPointF(x, area.bottom()))
        painter.save()
        painter.translate(room.left(), area.bottom())
        painter.rotate(-90)
        painter.drawText(QRectF(0, 0, area.height() - line, line), CENTER, "Height")
        painter.restore()

    def _draw_name(self, painter: QPainter, box: QRectF, name: str, font: QFont) -> None:
        """Write a name under its leaf, turned so that it reads upwards."""
        length = box.height() - 2 * _BAR_OVER_NAMES
        name = QFontMetricsF(font).elidedText(name, Qt.TextElideMode.ElideRight, length)
        painter.save()
        painter.setFont(font)
        painter.setPen(QColor(self.colors.text))
        painter.translate(box.bottomLeft())
        painter.rotate(-90)
        painter.drawText(QRectF(0, 0, length, box.width()), RIGHT | Qt.TextFlag.TextDontClip, name)
        painter.restore()

    def _draw_leaves(
        self, painter: QPainter, order: list[int], height: float, name_font: QFont | None
    ) -> None:
        assert self.branches is not None
        shares, area = self.branches.shares[order], self._area
        sizes, owners, width = shares.sum(axis=1), shares.argmax(axis=1), area.width() / len(order)
        for place, leaf in enumerate(order):
            box = QRectF(area.left() + place * width, area.bottom(), width, height)
            bar = box.adjusted(1, 0, -1, 0)
            bar.setHeight(max(1.5, _TALLEST_BAR * sizes[place] / sizes.max()))
            if name_font:
                bar.setHeight(_BAR_OVER_NAMES)
                self._draw_name(painter, box, self.branches.names[leaf], name_font)
            painter.fillRect(bar, self.color_of(int(owners[place])))
            self._leaves.append((box, leaf))
        for run in np.split(np.arange(len(order)), np.flatnonzero(np.diff(owners)) + 1):
            span, cluster = len(run) * width, int(owners[run[0]])
            middle = QPointF(area.left() + run[0] * width + span / 2, area.bottom() + height + 14)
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
        painter.drawLine(QPointF(self._area.left(), y), QPointF(right, y))
        height = self.line_height + 4
        handle = QRectF(right, max(0, y - height / 2), room.right() - right, height)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color if strong else QColor(self.colors.line))
        painter.drawRoundedRect(handle, height / 2, height / 2)
        self.write(painter, handle, plural(k, "cluster"), CENTER, "#ffffff" if strong else "")


def _ticks(top: float, about: float) -> dict[str, float]:
    """Return roughly `about` round axis ticks from 0 to `top`, keyed by their labels."""
    rough = (top or 1) / max(about, 2)
    power = 10 ** np.floor(np.log10(rough))
    step = power * min((1, 2, 5, 10), key=lambda factor: abs(np.log(factor * power / rough)))
    return {number(height): height for height in np.arange(0, top * 1.000001 or 1, step).tolist()}
