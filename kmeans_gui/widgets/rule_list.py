"""A list of the clusters with their rules, in which the user can pick a cluster."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QListView,
    QListWidget,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from kmeans_core.base.wording import shortened
from kmeans_core.insight.rules.explain import Rule
from kmeans_core.present.sentences import rules_in_words
from kmeans_core.run.result import Result
from kmeans_gui.base import text, theme
from kmeans_gui.widgets.controls import draw_chip
from kmeans_gui.widgets.grid_headings import HEADING_CHIP_SIZE
from kmeans_gui.widgets.grid_view import CELL_LEFT, CELL_RIGHT, ELIDE

_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignLeft
_INDENT, _PADDING = HEADING_CHIP_SIZE + 12, 5


class _Entry(QStyledItemDelegate):
    def __init__(self, view: "RuleList") -> None:
        super().__init__(view)
        self._view = view

    def initStyleOption(self, option: Any, index: Any) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def sizeHint(self, option: QStyleOptionViewItem, index: Any) -> QSize:
        boxes = self._boxes(option, index.row())
        return QSize(
            100, (boxes[-1][0].bottom() if boxes else HEADING_CHIP_SIZE + _PADDING) + _PADDING + 1
        )

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Any) -> None:
        super().paint(painter, option, index)
        cluster, colors = index.row(), theme.colors()
        name, size = self._view.titles[cluster]
        painter.save()
        painter.translate(option.rect.topLeft())
        draw_chip(
            painter, QRectF(6, _PADDING, HEADING_CHIP_SIZE, HEADING_CHIP_SIZE), cluster, cluster
        )
        for box, words, minor in self._boxes(option, cluster):
            painter.setPen(QColor(colors.muted if minor else colors.text))
            painter.drawText(box, _WRAPPED, words)
        title = QRect(_INDENT, _PADDING, option.rect.width() - _INDENT - 8, HEADING_CHIP_SIZE)
        painter.setPen(QColor(colors.muted))
        painter.drawText(title, CELL_RIGHT, size)
        title.setWidth(title.width() - option.fontMetrics.horizontalAdvance(size) - 8)
        bold = QFont(option.font)
        bold.setWeight(QFont.Weight.DemiBold)
        painter.setFont(bold)
        painter.setPen(QColor(colors.text))
        painter.drawText(
            title, CELL_LEFT, painter.fontMetrics().elidedText(name, ELIDE, title.width())
        )
        painter.restore()

    def _boxes(self, option: QStyleOptionViewItem, cluster: int) -> list[tuple[QRect, str, bool]]:
        """Return (rectangle, text, is muted) for each paragraph under a cluster's title."""
        boxes, top = [], HEADING_CHIP_SIZE + _PADDING + 2
        width = self._view.viewport().width() - _INDENT - 8
        for rule in self._view.rules[cluster]:
            for words, minor in zip(rule, (False, True), strict=True):
                room = QRect(_INDENT, top, width, 10_000)
                room.setHeight(option.fontMetrics.boundingRect(room, _WRAPPED, words).height())
                boxes.append((room, words, minor))
                top += room.height()
        return boxes


class RuleList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Clusters and their rules")
        self.titles: list[tuple[str, str]] = []
        self.rules: list[list[tuple[str, str]]] = []
        self.setItemDelegate(_Entry(self))
        self.setResizeMode(QListView.ResizeMode.Adjust)
        # Word wrap makes the view ask for the rows' heights again when its width changes.
        self.setWordWrap(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_rules(
        self, result: Result, rules: Sequence[Sequence[Rule]] | None, cluster: int
    ) -> None:
        """List the clusters and select `cluster`. `rules` is None while they are being computed."""
        self.blockSignals(True)
        self.clear()
        self.titles = [
            (shortened(name, 120), result.counted(size))
            for name, size in zip(result.names, result.sizes, strict=True)
        ]
        worded = [rules_in_words(own, result.rows_are) for own in rules or ()]
        self.rules = worded or [[]] * result.k
        self.addItems(["\n".join(self._lines(number)) for number in range(result.k)])
        self.setCurrentRow(cluster)
        self.blockSignals(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            lines = (line for i in range(self.count()) for line in self._lines(i))
            QApplication.clipboard().setText(text.tab_separated([line] for line in lines))
        else:
            super().keyPressEvent(event)

    def _lines(self, cluster: int) -> list[str]:
        said = (f"{rule}. {figures}" for rule, figures in self.rules[cluster])
        return [f"{cluster + 1} {self.titles[cluster][0]}", *said]
