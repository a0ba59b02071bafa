"""Draws the clusters' centres, trails and ellipses over a scatter plot's points."""

from typing import Any

import numpy as np
from PySide6.QtCore import QEasingCurve, QLineF, QPointF, QRectF, QVariantAnimation
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_gui.base import theme
from kmeans_gui.plots.map.cloud import Overlay
from kmeans_gui.widgets.controls import draw_chip

GLIDE_MS = 260
# The diameters in pixels of a cluster's numbered circle, and of the ring around it.
_CHIP, BADGE = 20, 24
_MOST_BADGES_MOVED, _PUSHES = 60, 40


def ellipses(x: Floats, y: Floats, labels: Ints, k: int) -> list[Floats]:
    """Return the outline of each cluster's ellipse at two standard deviations."""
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


def spread_badges(centers: Floats, room: QRectF) -> Floats:
    """Return positions in `room` for the centres' badges, pushed apart so that none overlap."""
    # With too many centres their badges cannot be kept apart, so leave them in place.
    if len(centers) > _MOST_BADGES_MOVED:
        return centers
    low = np.array([room.left(), room.top()]) + BADGE / 2
    high = np.array([room.right(), room.bottom()]) - BADGE / 2
    # A tiny offset lets identical centres move apart in different directions.
    turns = np.arange(len(centers))
    places = centers + 0.01 * np.column_stack([np.cos(turns), np.sin(turns)])
    for _ in range(_PUSHES):
        offsets = places[:, None] - places
        distances = np.linalg.norm(offsets, axis=2)
        overlaps = np.where(distances > 0, (BADGE + 2 - distances).clip(0), 0)
        pushes = offsets * (0.5 * overlaps / distances.clip(1e-9))[:, :, None]
        places = np.clip(places + pushes.sum(axis=1), low, high)
        if overlaps.max(initial=0) < 0.5:
            break
    return places


def _holds(room: QRectF, x: float, y: float) -> bool:
    """Return whether `room` contains the point. `QRectF.contains` would accept NaN."""
    return room.left() <= x <= room.right() and room.top() <= y <= room.bottom()


class Marks(Overlay):
    """Draws a numbered badge at each centre, animating its moves, and a line for each cluster."""

    def __init__(self) -> None:
        super().__init__()
        self.centers = np.empty((0, 2))
        self._start = self._shown = self.centers
        # Where each cluster's numbered circle was last drawn, in pixels.
        self.badges: dict[int, QPointF] = {}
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

    def cluster_at(self, place: QPointF) -> int | None:
        """Return the cluster whose badge is at a scene position, or None."""
        away = {cluster: QLineF(place, badge).length() for cluster, badge in self.badges.items()}
        return next((cluster for cluster in away if away[cluster] <= BADGE / 2 + 1), None)

    def paint(self, painter: QPainter, *_: Any) -> None:
        to_device, visible = self.switch_to_pixels(painter)
        for cluster, line in enumerate(self._lines):
            path = to_device.map(QPolygonF([QPointF(x, y) for x, y in line.tolist()]))
            for color, width in ((theme.colors().text, 3.2), (theme.cluster_color(cluster), 1.8)):
                painter.setPen(QPen(QColor(color), width))
                painter.drawPolyline(path)
        places = self._shown * [to_device.m11(), to_device.m22()] + [to_device.dx(), to_device.dy()]
        seen = [i for i, (x, y) in enumerate(places.tolist()) if _holds(visible, x, y)]
        centers = [QPointF(x, y) for x, y in places[seen].tolist()]
        badges = [QPointF(x, y) for x, y in spread_badges(places[seen], visible).tolist()]
        if not self.export:
            self.badges = dict(zip(seen, badges, strict=True))
        painter.setPen(QPen(QColor(theme.colors().text), 1))
        painter.setBrush(QColor(theme.colors().text))
        for center, badge in zip(centers, badges, strict=True):
            if QLineF(center, badge).length() > BADGE / 2:
                painter.drawLine(center, badge)
                painter.drawEllipse(center, 1.5, 1.5)
        painter.setBrush(QColor(theme.colors().surface))
        for cluster, badge in zip(seen, badges, strict=True):
            painter.drawEllipse(badge, BADGE / 2, BADGE / 2)
            chip = QRectF(badge.x() - _CHIP / 2, badge.y() - _CHIP / 2, _CHIP, _CHIP)
            draw_chip(painter, chip, cluster, cluster)

    def _advance(self, share: float) -> None:
        self._shown = self._start + share * (self.centers - self._start)
        self.update()
