"""Draws every row as a point, fast enough to pan through millions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QTransform

from kmeans_core.base.arrays import Floats, Ints
from kmeans_gui.plots.map.piles import Piles
from kmeans_gui.plots.map.raster import Raster
from kmeans_gui.plots.saving.page import MOST_VECTOR_POINTS
from kmeans_gui.widgets.controls import draw_marker

SYMBOL_LIMIT = 3_000  # up to this many rows are drawn as shapes on screen; more are rasterised
_FINEST = 4  # the most raster pixels to a screen pixel; more would add no visible detail
# The radii in pixels of the smallest and the largest circle that stands for rows on the same spot.
_PILE_RADII = 2.2, 16.0
_FULL_TURN = 360 * 16  # Qt measures angles in sixteenths of a degree


class Overlay(pg.GraphicsObject):
    """A plot item that paints in pixel coordinates, so that zooming does not stretch its marks."""

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    @property
    def export(self) -> dict[str, Any]:
        """Return the export options that `Figure` sets while saving a picture; empty on screen."""
        return self._exportOpts or {}

    def switch_to_pixels(self, painter: QPainter) -> tuple[QTransform, QRectF]:
        """Switch the painter to pixel coordinates.

        Return the transform from the plot's units to pixels, and the plot's rectangle in pixels.
        """
        base = self.export.get("base", QTransform())
        to_device = painter.transform() * base.inverted()[0]
        painter.setTransform(base)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return to_device, to_device.mapRect(self.boundingRect())


class Cloud(Overlay):
    """Draws points coloured by `palette[codes]`. A code of -1 takes the palette's last colour."""

    def __init__(self, growth: float = 0.0) -> None:
        super().__init__()
        self._growth = growth  # pixels added to each point's width
        self._x = self._y = np.empty(0)
        self._codes: Ints = np.empty(0, np.intp)
        self._palette: Sequence[QColor] = ()
        self._markers: Sequence[int] = ()
        # Circles for rows on the same spot; if set, they are drawn in place of the single rows.
        self.piles: Piles | None = None
        self._drawn_for: object = None
        self._raster: Raster | None = None
        self._pixels: NDArray[np.uint32] | None = None

    def show_points(
        self,
        x: Floats,
        y: Floats,
        codes: Ints,
        palette: Sequence[QColor],
        markers: Sequence[int] = (),
    ) -> None:
        self._markers = markers
        if x is not self._x or y is not self._y:
            self._raster = None
        self._x, self._y, self._codes, self._palette, self._pixels = x, y, codes, palette, None
        self.update()

    def row_near(self, point: QPointF, reach: int = 6) -> int | None:
        """Return the row nearest to `point` (in plot units) within `reach` pixels, or None."""
        view = self.getViewBox()
        rect = view.viewRect()
        if self.piles:
            return self._row_of_pile(point, reach, self.piles)
        if self._raster is None:
            across = (self._x - point.x()) * view.width() / rect.width()
            down = (self._y - point.y()) * view.height() / rect.height()
            distances = np.nan_to_num(np.hypot(across, down), nan=np.inf)
            return int(distances.argmin()) if (distances <= reach).any() else None
        height, width = self._raster.top.shape
        column = round((point.x() - rect.left()) / rect.width() * width)
        line = round((rect.bottom() - point.y()) / rect.height() * height)
        reach = round(reach * width / view.width())
        left, above = max(0, column - reach), max(0, line - reach)
        patch = self._raster.top[
            above : max(0, line + reach + 1), left : max(0, column + reach + 1)
        ]
        lines, columns = np.nonzero(patch >= 0)
        if not len(lines):
            return None
        nearest = np.hypot(lines + above - line, columns + left - column).argmin()
        return int(patch[lines[nearest], columns[nearest]])

    def paint(self, painter: QPainter, *_: Any) -> None:
        if not len(self._x) or self.export.get("detail") == 0:
            return
        to_device, target = self.switch_to_pixels(painter)
        if self.piles:
            self._paint_piles(painter, to_device, target, self.piles)
        elif len(self._x) <= (MOST_VECTOR_POINTS if self.export else SYMBOL_LIMIT):
            self._paint_symbols(painter, to_device, target)
        else:
            self._paint_image(painter, to_device, target)

    def _row_of_pile(self, point: QPointF, reach: int, piles: Piles) -> int | None:
        """Return a row of the nearest marker of coinciding points that is within reach, or None."""
        across, down = self.getViewBox().viewPixelSize()
        distances = np.hypot((piles.x - point.x()) / across, (piles.y - point.y()) / down)
        distances[distances > np.maximum(reach, _radii(piles))] = np.inf
        if np.isinf(distances[spot := distances.argmin()]):
            return None
        return int(np.argmax((self._x == piles.x[spot]) & (self._y == piles.y[spot])))

    def _paint_piles(
        self, painter: QPainter, to_device: QTransform, target: QRectF, piles: Piles
    ) -> None:
        """Draw a marker for each spot, or a pie where its rows differ in colour."""
        painter.setPen(Qt.PenStyle.NoPen)
        for x, y, counts, radius in zip(piles.x, piles.y, piles.counts, _radii(piles), strict=True):
            if not target.contains(place := to_device.map(QPointF(x, y))):
                continue
            present, start = np.flatnonzero(counts), 0
            ends = (_FULL_TURN * counts[present].cumsum() // counts.sum()).tolist()
            for code, end in zip(piles.codes[present], ends, strict=True):
                painter.setBrush(self._color(code))
                if len(present) == 1:
                    draw_marker(painter, place, radius, self._markers[code] if self._markers else 0)
                else:
                    box = QRectF(place.x() - radius, place.y() - radius, 2 * radius, 2 * radius)
                    painter.drawPie(box, start, end - start)
                start = end

    def _color(self, code: int) -> QColor:
        color = QColor(self._palette[code])
        color.setAlpha(255 if self._growth else 90 if code < 0 else 190)
        return color

    def _paint_symbols(self, painter: QPainter, to_device: QTransform, target: QRectF) -> None:
        width = np.interp(len(self._x), [150, SYMBOL_LIMIT, 15_000], [7.5, 4.5, 2.6])
        radius = (float(width) + self._growth) / 2
        across = self._x * to_device.m11() + to_device.dx()
        down = self._y * to_device.m22() + to_device.dy()
        # Skip the points outside the plot, because SVG output does not clip them.
        inside = abs(across - target.center().x()) <= target.width() / 2
        inside &= abs(down - target.center().y()) <= target.height() / 2
        painter.setPen(Qt.PenStyle.NoPen)
        for code in np.unique(self._codes):
            painter.setBrush(self._color(code))
            rows = inside & (self._codes == code)
            marker = self._markers[code] if self._markers else 0
            for x, y in zip(across[rows].tolist(), down[rows].tolist(), strict=True):
                draw_marker(painter, QPointF(x, y), radius, marker)

    def _paint_image(self, painter: QPainter, to_device: QTransform, target: QRectF) -> None:
        ratio = min(self.export.get("detail") or painter.device().devicePixelRatioF(), _FINEST)
        width, height = round(target.width() * ratio), round(target.height() * ratio)
        if width < 1 or height < 1:
            return
        to_pixels = (
            to_device
            * QTransform.fromTranslate(-target.left(), -target.top())
            * QTransform.fromScale(ratio, ratio)
        )
        if self._raster is None or self._drawn_for != (to_pixels, width, height):
            self._raster, self._pixels = Raster(self._x, self._y, to_pixels, width, height), None
            self._drawn_for = (to_pixels, width, height)
        if self._pixels is None:
            dot = round(ratio * ((3 if len(self._x) < 30_000 else 2) + self._growth))
            self._pixels = self._raster.image(self._codes, self._palette, dot)
        painter.drawImage(
            target, QImage(self._pixels.data, width, height, QImage.Format.Format_ARGB32)
        )


def _radii(piles: Piles) -> Floats:
    """Return the pixel radius of each marker of coinciding points, with area by their count."""
    least, most = _PILE_RADII
    roots = np.sqrt(piles.sizes)
    return np.maximum(least, roots * min(1.3 * least, most / roots[0]))
