"""Draws a grid's column headings. A cluster's has its number, name and a coloured line."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QHeaderView

from kmeans_core.present.grid import Heading
from kmeans_gui.base import theme
from kmeans_gui.widgets.controls import draw_chip

HEADING_CHIP_SIZE = 18
# Sizes in pixels. A heading's first line is indented to make room for the cluster's numbered
# circle.
_INDENT, _MARGIN = HEADING_CHIP_SIZE + 5, 5


def wrapped(parts: Sequence[str], width: int, metrics: QFontMetrics, indent: int = 0) -> list[str]:
    """Return `parts` wrapped into lines of `width` pixels.

    The first line is shorter by `indent`, and stays empty if the first part does not fit there.
    """
    lines = [""]
    for part in parts:
        longer = f"{lines[-1]} {part}".lstrip()
        fits = metrics.horizontalAdvance(longer) <= width - indent * (len(lines) == 1)
        lines[-1:] = [longer] if fits else [lines[-1], part]
    return lines


def name_lines(name: str, width: int, metrics: QFontMetrics, indent: int = _INDENT) -> list[str]:
    """Return a cluster's name wrapped into lines, breaking between traits if that adds no line."""
    by_word = wrapped(name.split(), width, metrics, indent)
    # Break a cluster's name after its commas or, if it has only one trait, after its colon.
    mark = "," if ", " in name else ":"
    by_trait = [
        line
        for place, trait in enumerate(name.replace(f"{mark} ", f"{mark}\n").split("\n"))
        for line in wrapped(trait.split(), width, metrics, 0 if place else indent)
    ]
    return by_trait if len(by_trait) <= len(by_word) else by_word


def width_for(name: str, lines: int, metrics: QFontMetrics, widest: int) -> int:
    """Return the least column width, up to `widest`, at which the name fits in `lines` lines."""
    longest_word = max(map(metrics.horizontalAdvance, name.split()), default=0)
    width = max(longest_word, (metrics.horizontalAdvance(name) + _INDENT) // lines)
    while width < widest and len(name_lines(name, width, metrics)) > lines:
        width += 4
    return min(widest, width + 2 * _MARGIN + 2)


class Headings(QHeaderView):
    def __init__(self, most_lines: int) -> None:
        super().__init__(Qt.Orientation.Horizontal, sectionsClickable=True)
        self.headings: Sequence[Heading] = ()
        self.lines, self._most_lines = 1, most_lines

    def fit_lines(self) -> None:
        """Set the header's number of lines to what the names need at the current column widths."""
        needs = (
            len(name_lines(heading.text, self.sectionSize(i) - 2 * _MARGIN, self.fontMetrics()))
            for i, heading in enumerate(self.headings)
            if heading.number is not None
        )
        self.lines = min(self._most_lines, max(needs, default=1))

    def sizeHint(self) -> QSize:
        return QSize(0, max(HEADING_CHIP_SIZE, self.fontMetrics().lineSpacing() * self.lines) + 12)

    def paintSection(self, painter: QPainter, rect: QRect, index: int) -> None:
        heading, colors, metrics = self.headings[index], theme.colors(), self.fontMetrics()
        painter.fillRect(rect, QColor(colors.surface))
        is_cluster = heading.number is not None
        line = theme.cluster_color(heading.color) if is_cluster else QColor(colors.line)
        painter.fillRect(rect.left() + 2, rect.bottom() - 1, rect.width() - 4, 2, line)
        room = rect.adjusted(_MARGIN, 0, -_MARGIN, -7)
        lines = name_lines(heading.text, room.width(), metrics) if is_cluster else [heading.text]
        lines[self.lines - 1 :] = [" ".join(lines[self.lines - 1 :])] * (len(lines) >= self.lines)
        painter.setFont(self.font())
        painter.setPen(QColor(colors.text if is_cluster else colors.muted))
        step = metrics.lineSpacing()
        # Cluster names are top-aligned, so that their numbers line up. Other headings are
        # bottom-aligned.
        top = room.bottom() - step * (self.lines if is_cluster else 1)
        for place, words in enumerate(lines):
            box = QRect(room.left(), top + place * step, room.width(), step)
            has_chip = heading.number is not None and not place
            width = box.width() - _INDENT * has_chip
            shown = metrics.elidedText(words, Qt.TextElideMode.ElideRight, width + 1)
            painter.drawText(
                box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, shown
            )
            if heading.number is not None and not place:
                left = box.right() - (
                    metrics.horizontalAdvance(shown) + _INDENT if shown else HEADING_CHIP_SIZE
                )
                chip = QRectF(
                    left,
                    box.center().y() - HEADING_CHIP_SIZE / 2,
                    HEADING_CHIP_SIZE,
                    HEADING_CHIP_SIZE,
                )
                draw_chip(painter, chip, heading.number, heading.color)
