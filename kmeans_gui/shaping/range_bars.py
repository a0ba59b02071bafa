"""A column's histogram, on which the kept range is coloured and can be dragged."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_gui.base import theme

_MOST_BARS, _SAMPLE = 50, 50_000


@dataclass(frozen=True, eq=False)
class Bars:
    """A histogram. `lows` and `highs` are the smallest and largest values in each bar."""

    places: Floats  # the positions of the bars' left edges, from 0 to 1
    width: float
    heights: Floats
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, numbers: Floats) -> "Bars":
        """Bin the numbers. The outer 1% join the end bars, so that outliers squash nothing."""
        known = numbers[~np.isnan(numbers)]
        values = np.sort(known[sample_rows(len(known), _SAMPLE)])
        # Halve the values, so that their difference cannot overflow.
        low, high = np.quantile(values, [0.01, 0.99], method="nearest") / 2
        span = high - low
        if (values % 1).any():
            step = span / (_MOST_BARS - 1) or 1
        else:  # for whole numbers, give each bar equally many values
            step = np.ceil((span + 0.5) / _MOST_BARS * 2) / 2
        bins = np.floor(((values / 2).clip(low, high) - low) / step)
        found, first, counts = np.unique(bins, return_index=True, return_counts=True)
        width = 1 / (found[-1] + 1)
        last = first + counts - 1
        return cls(found * width, width, counts / counts.max(), values[first], values[last])


class RangeBars(QWidget):
    # Emitted with the dragged range's lowest and highest value, each None for no limit.
    dragged = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Histogram")
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.bars: Bars | None = None
        self._kept = -np.inf, np.inf
        self._pressed = 0

    def show_range(self, low: float | None, high: float | None) -> None:
        self._kept = -np.inf if low is None else low, np.inf if high is None else high
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (bars := self.bars):
            return
        colors, (low, high) = theme.colors(), self._kept
        kept = (bars.highs >= low) & (bars.lows <= high)
        with QPainter(self) as painter:
            for place, height, is_kept in zip(bars.places, bars.heights, kept, strict=True):
                size = bars.width * self.width() - 1.5, -max(2, height * self.height())
                box = QRectF(place * self.width(), self.height(), *size)
                painter.fillRect(box, QColor(colors.accent if is_kept else colors.edge))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._bar_at(event)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if bars := self.bars:
            first, last = sorted((self._pressed, self._bar_at(event)))
            self.dragged.emit(
                float(bars.lows[first]) if first else None,
                float(bars.highs[last]) if last < len(bars.highs) - 1 else None,
            )

    def _bar_at(self, event: QMouseEvent) -> int:
        places = self.bars.places if self.bars else np.empty(0)
        return max(0, int(np.searchsorted(places, event.position().x() / self.width())) - 1)
