"""Bar charts by cluster: the outcome with its interval, and the share of a total."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from kmeans_core.present.summary.highlights import AmountTotals, Outcome, in_a_sentence
from kmeans_gui.base import theme
from kmeans_gui.plots.drawing import RIGHT, Drawing
from kmeans_gui.widgets.controls import draw_chip

_CHIP, _GAP = 18, 16
_TALLEST_LINE, _THICKEST_BAR = 60, 26


class _Lines(Drawing):
    """The base of charts with a header line, and then a line for each cluster with its name."""

    names: Sequence[str] = ()
    noun = "rows"  # the word for the table's rows, such as "customers"

    def _make_room(self, lines: int, least_step: int) -> None:
        self.need(QSizeF(0, self.line_height + 12 + lines * least_step))

    def _boxes(self, room: QRectF, lines: int) -> tuple[QRectF, list[QRectF]]:
        head = QRectF(0, 0, room.width(), self.line_height + 4)
        tallest = _TALLEST_LINE * (2 if self.is_printing else 1)
        step = min(tallest, (room.height() - head.height()) / lines)
        return head, [QRectF(0, head.bottom() + i * step, room.width(), step) for i in range(lines)]

    def _draw_names(self, painter: QPainter, boxes: Sequence[QRectF]) -> float:
        """Draw the clusters' names, and return the x position at which the bars start."""
        names = [*self.names, f"All {self.noun}"]
        widest = max(map(self.fontMetrics().horizontalAdvance, names))
        width = min(widest + 4, boxes[0].width() * 0.42)
        for cluster, (name, box) in enumerate(zip(names, boxes, strict=False)):
            is_cluster = cluster < len(self.names)
            if is_cluster:
                chip = QRectF(0, box.center().y() - _CHIP / 2, _CHIP, _CHIP)
                draw_chip(painter, chip, cluster, cluster)
            words = QRectF(_CHIP + 6, box.top(), width, box.height())
            self.write_name(painter, words, name, "" if is_cluster else self.colors.muted)
        return _CHIP + 6 + width + _GAP


class OutcomeChart(_Lines):
    def __init__(self) -> None:
        super().__init__("Outcome")
        self.outcome: Outcome | None = None

    def show_outcome(
        self, outcome: Outcome | None, names: Sequence[str] = (), noun: str = "rows"
    ) -> None:
        self.outcome, self.names, self.noun = outcome, names, noun
        self.title = f"{outcome.label}, by cluster" if outcome else ""
        self._make_room(len(names) + 1, self.line_height + (14 if len(names) < 7 else 9))

    def draw(self, painter: QPainter, room: QRectF) -> None:
        if self.outcome is None:
            return
        head, boxes = self._boxes(room, len(self.names) + 1)
        left = self._draw_names(painter, boxes)
        right = self._draw_figures(painter, self.outcome, [head, *boxes], left)
        self._draw_bars(painter, self.outcome, boxes, left, right - _GAP)

    def _draw_figures(
        self, painter: QPainter, outcome: Outcome, boxes: list[QRectF], left: float
    ) -> float:
        """Draw the columns of numbers at the right, and return the x of their left edge."""
        right, advance = boxes[0].right(), self.fontMetrics().horizontalAdvance
        intervals = ["95% interval", *outcome.intervals]
        columns = [["Rate" if outcome.is_rate else "Mean", *(v.text for v in outcome.values)]]
        columns += [intervals] if right - left > 3 * max(map(advance, intervals)) else []
        columns += [["Lift", *(lift.text for lift in outcome.lifts)]] if outcome.lifts else []
        for cells in reversed(columns):
            width, is_main = max(map(advance, cells)) * 1.15 + _GAP, cells is columns[0]
            right -= width
            for line, (words, box) in enumerate(zip(cells, boxes, strict=True)):
                color = self.colors.muted if not line or cells is intervals else ""
                cell = QRectF(right, box.top(), width, box.height())
                self.write(painter, cell, words, RIGHT, color, bold=is_main and line > 0)
        return right

    def _draw_bars(
        self, painter: QPainter, outcome: Outcome, boxes: list[QRectF], left: float, right: float
    ) -> None:
        """Draw the values and intervals: as bars, or as dots if there is no true zero (dates)."""
        series = (outcome.values, outcome.lows, outcome.highs)
        figures = np.array([[figure.value for figure in each] for each in series])
        low, high = np.nanmin(figures[0]), np.nanmax(figures[0])
        low = 0 if outcome.lifts else low
        # Limit the axis, so that a tiny cluster's huge confidence interval does not shrink all the
        # bars.
        usual = np.median(np.nan_to_num(figures[2] - figures[1]))
        reach = max(high - low, 2 * usual) or abs(high) or 1
        low = 0 if outcome.lifts else max(np.nanmin(figures), low - reach)
        high = max(min(np.nanmax(figures), high + reach / 2), low + reach * 1e-6)
        places = left + (right - left) * np.clip((figures - low) / (high - low), 0, 1)
        painter.setPen(QPen(QColor(self.colors.faint), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(places[0, -1], boxes[0].top(), places[0, -1], boxes[-1].bottom()))
        for cluster, (box, (value, start, end)) in enumerate(zip(boxes, places.T, strict=True)):
            if np.isnan(value):
                continue
            middle, half = box.center().y(), min(box.height() * 0.3, _THICKEST_BAR / 2)
            is_cluster = cluster < len(self.names)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(
                theme.cluster_color(cluster) if is_cluster else QColor(self.colors.edge)
            )
            if outcome.lifts:
                painter.drawRoundedRect(QRectF(left, middle - half, value - left, 2 * half), 2, 2)
            else:
                painter.drawEllipse(QRectF(value - 6, middle - 6, 12, 12))
            if not np.isnan(start + end):
                painter.setPen(QPen(QColor(self.colors.text), 1.2))
                painter.drawLine(QLineF(start, middle, end, middle))
                ends = zip((start, end), figures[1:, cluster], strict=True)
                # Draw a cap on each end of the confidence interval, unless the axis cuts that end
                # off.
                for x in (x for x, figure in ends if low <= figure <= high):
                    painter.drawLine(QLineF(x, middle - 3, x, middle + 3))


class SharesChart(_Lines):
    """Draws each cluster's share of the rows, in grey, above its share of the total."""

    def __init__(self) -> None:
        super().__init__("Shares of the total")
        self.totals: AmountTotals | None = None

    def show_totals(
        self, totals: AmountTotals | None, names: Sequence[str] = (), noun: str = "rows"
    ) -> None:
        self.totals, self.names, self.noun = totals, names, noun
        self.title = (totals.headline or f"Shares of {totals.label}") if totals else ""
        self._make_room(len(names), 2 * self.line_height + 8)

    def draw(self, painter: QPainter, room: QRectF) -> None:
        if (totals := self.totals) is None:
            return
        head, boxes = self._boxes(room, len(self.names))
        left = self._draw_names(painter, boxes)
        figure = "total" if totals.are_held_equal else "share"
        key = f"Grey: share of {self.noun}. " + ("Below" if theme.in_grey() else "Colour")
        self.write(
            painter,
            head,
            f"{key}: {figure} of {in_a_sentence(totals.label)}.",
            color=self.colors.muted,
        )
        largest = np.nanmax([share.value for share in totals.shares[:-1] + totals.row_shares[:-1]])
        figures = totals.totals if totals.are_held_equal else totals.shares
        widest = max(
            map(self.fontMetrics().horizontalAdvance, [">99%", *(f.text for f in figures)])
        )
        longest = room.width() - left - widest - 14
        line = min(max(self.line_height, 0.36 * boxes[0].height()), _THICKEST_BAR)
        for cluster, box in enumerate(boxes):
            for share, color, top, is_total in (
                (totals.row_shares[cluster], QColor(self.colors.edge), 1 - line, False),
                (totals.shares[cluster], theme.cluster_color(cluster), -1, True),
            ):
                bar = QRectF(left, box.center().y() + top, 0, line)
                bar.setWidth(longest * np.nan_to_num(share.value) / largest)
                painter.fillRect(bar.adjusted(0, 2, 0, -2), color)
                words = QRectF(bar.right() + 5, bar.top(), room.width() - bar.right() - 5, line)
                ink = "" if is_total else self.colors.muted
                self.write(
                    painter,
                    words,
                    (figures[cluster] if is_total else share).text,
                    color=ink,
                    bold=is_total,
                )
