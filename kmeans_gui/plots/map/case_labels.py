"""Writes each row's name beside its point, in the map of a small table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from kmeans_core.base.arrays import Floats
from kmeans_gui.base import theme
from kmeans_gui.plots.map.cloud import Overlay
from kmeans_gui.plots.map.marks import BADGE, Marks

_GAP = 5  # the pixels from a point's middle to its name
# The positions tried in turn for a point's name, as steps across and down: beside, above, below,
# and diagonally.
_SIDES = (1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1)


class CaseLabels(Overlay):
    """Draws the names that fit without covering anything. Zooming in makes room for the rest."""

    def __init__(self, marks: Marks, font: QFont) -> None:
        super().__init__()
        self._marks, self._font = marks, QFont(font)
        self._font.setPointSizeF(0.82 * font.pointSizeF())
        self._names: Sequence[str] = ()
        self._places: Floats = np.empty((0, 2))
        self.drawn: dict[str, QRectF] = {}  # where each point's name was last drawn, in pixels

    def show_names(self, names: Sequence[str], x: Floats, y: Floats) -> None:
        self._names, self._places = names, np.column_stack([x[: len(names)], y[: len(names)]])
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        self.drawn = {}
        if not self._names:
            return
        to_device, visible = self.switch_to_pixels(painter)
        painter.setFont(self._font)
        painter.setPen(QColor(theme.colors().muted))
        metrics = QFontMetricsF(self._font)

        def boxes(places: Floats, size: float) -> dict[int, QRectF]:
            known = np.flatnonzero(~np.isnan(places).any(axis=1)).tolist()
            points = {i: to_device.map(QPointF(*places[i])) for i in known}
            return {
                i: QRectF(p.x() - size / 2, p.y() - size / 2, size, size) for i, p in points.items()
            }

        # The box around each point that other points' names must avoid, or they would seem to be
        # its own.
        dots = boxes(self._places, 2 * _GAP + 2)
        taken = [*boxes(self._marks.centers, BADGE).values()]

        def room_around(row: int) -> float:
            others = (dots[other].center() - dots[row].center() for other in dots if other != row)
            return min((step.manhattanLength() for step in others), default=0)

        # Place the names of the most crowded points first.
        for row in sorted(dots, key=room_around):
            name, dot = self._names[row], dots[row]
            box = QRectF(0, 0, metrics.horizontalAdvance(name) + 2, metrics.ascent())
            for across, down in _SIDES if visible.contains(dot) else ():
                step = QPointF(across * (box.width() / 2 + _GAP), down * (box.height() / 2 + _GAP))
                box.moveCenter(dot.center() + step)
                others = (each for each in (*taken, *dots.values()) if each is not dot)
                if visible.contains(box) and not any(map(box.intersects, others)):
                    painter.drawText(
                        box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, name
                    )
                    if across and down:  # draw a line from a diagonally placed name to its point
                        corner = QPointF(across, down) * _GAP
                        painter.drawLine(dot.center() + corner / 2, dot.center() + corner * 1.4)
                    taken.append(box)
                    self.drawn[name] = box
                    break
