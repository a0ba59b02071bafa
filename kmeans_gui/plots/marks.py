"""What is drawn over a scatter's points: centres, their trails, and ellipses."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEasingCurve, QPointF, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_gui.base import theme
from kmeans_gui.widgets.controls import draw_chip

GLIDE_MS = 260
_CHIP = 20


def ellipses(x: Floats, y: Floats, labels: Ints, k: int) -> list[Floats]:
    """An outline at two standard deviations around each cluster."""
    angles = np.linspace(0, 2 * np.pi, 72)
    circle = 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    rows = sample_rows(len(x), 100_000)
    places, labels = np.column_stack([x[rows], y[rows]]), labels[rows]
    drawn = ~np.isnan(places).any(axis=1)
    outlines = []
    for cluster in range(k):
        members = places[drawn & (labels == cluster)]
        if len(members) < 3:
            outlines.append(np.empty((0, 2)))
            continue
        variances, directions = np.linalg.eigh(np.cov(members.T))
        outlines.append(members.mean(axis=0) + circle * np.sqrt(variances.clip(0)) @ directions.T)
    return outlines


class Marks(pg.GraphicsObject):
    """Numbered centres that glide to new places, and a line in each cluster's colour."""

    def __init__(self) -> None:
        super().__init__()
        self.centers = np.empty((0, 2))
        self._start = self._shown = self.centers
        self._lines: list[Floats] = []
        self._glide = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=GLIDE_MS)
        self._glide.setEasingCurve(QEasingCurve.Type.OutCubic)
        self._glide.valueChanged.connect(self._advance)

    def show_centers(self, centers: Floats, *, glide: bool = False) -> None:
        self._glide.stop()
        self.centers, self._start = centers, centers.copy()
        if glide:
            shared = min(len(centers), len(self._shown))
            self._start[:shared] = self._shown[:shared]
            self._start = np.where(np.isnan(self._start), centers, self._start)
            self._glide.start()
        self._advance(0.0)

    def show_lines(self, lines: list[Floats]) -> None:
        self._lines = lines
        self.update()

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: Any) -> None:
        to_device = painter.transform()
        visible = to_device.mapRect(self.boundingRect())
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for cluster, line in enumerate(self._lines):
            path = to_device.map(QPolygonF([QPointF(x, y) for x, y in line.tolist()]))
            for color, width in ((theme.colors().text, 3.2), (theme.cluster_color(cluster), 1.8)):
                painter.setPen(QPen(QColor(color), width))
                painter.drawPolyline(path)
        for cluster, (x, y) in reversed(list(enumerate(self._shown.tolist()))):
            place = to_device.map(QPointF(x, y))
            if np.isnan(x + y) or not visible.contains(place):
                continue
            painter.setPen(QPen(QColor(theme.colors().text), 1))
            painter.setBrush(QColor(theme.colors().surface))
            painter.drawEllipse(place, _CHIP / 2 + 2, _CHIP / 2 + 2)
            painter.setPen(Qt.PenStyle.NoPen)
            draw_chip(
                painter,
                QRectF(place.x() - _CHIP / 2, place.y() - _CHIP / 2, _CHIP, _CHIP),
                cluster,
                cluster,
            )

    def _advance(self, share: float) -> None:
        self._shown = self._start + share * (self.centers - self._start)
        self.update()
