"""Defines `Strip`, a full-width part of a PDF page that a page break never cuts.

A strip records its drawing, so that it can be measured first and painted later. The PDF is painted
because Qt's HTML layout cannot draw bars or keep a heading with its table.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QTextLayout, QTextOption

from kmeans_gui.report.ink import PAPER, printable, text_color_on

TEXT_LEFT, TEXT_RIGHT, TEXT_CENTER = (
    Qt.AlignmentFlag.AlignLeft,
    Qt.AlignmentFlag.AlignRight,
    Qt.AlignmentFlag.AlignHCenter,
)
PDF_CHIP_SIZE = 17
_LEADING = 1.38
_FAMILIES = ["Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "Liberation Sans", "Arial"]
_FIXED_FAMILIES = ["Consolas", "Menlo", "DejaVu Sans Mono", "Liberation Mono"]


@dataclass(frozen=True)
class Type:
    size: int  # the font size in pixels, at 96 to the inch
    color: str = PAPER.text
    bold: bool = False
    fixed: bool = False

    @property
    def line(self) -> float:
        return self.size * _LEADING

    def font(self) -> QFont:
        font = QFont(_FIXED_FAMILIES if self.fixed else _FAMILIES)
        font.setStyleHint(QFont.StyleHint.Monospace if self.fixed else QFont.StyleHint.SansSerif)
        font.setPixelSize(self.size)
        font.setWeight(QFont.Weight.DemiBold if self.bold else QFont.Weight.Normal)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        # Turn ligatures off: a joined "fi" cannot be searched for or copied.
        for feature in ("liga", "clig", "calt"):
            font.setFeature(QFont.Tag(feature), 0)
        return font

    def width_of(self, text: str) -> float:
        return QFontMetricsF(self.font()).horizontalAdvance(text)


TITLE, HEADLINE, HEADING = Type(25, bold=True), Type(19, bold=True), Type(16, bold=True)
BODY, STRONG, LEAD = Type(12), Type(12, bold=True), Type(11, PAPER.muted)
CELL, CELL_STRONG, NOTE = Type(11), Type(11, bold=True), Type(10, PAPER.muted)
CODE = Type(9, fixed=True)


@dataclass
class Strip:
    height: float = 0.0
    space_before: float = 0.0  # the space above the strip, ignored at the top of a page
    keeps_with_next: bool = False
    header: "Strip | None" = None  # a table's header, repeated if this strip starts a page
    _marks: list[Callable[[QPainter], object]] = field(default_factory=list)

    def paint(self, painter: QPainter) -> None:
        for mark in self._marks:
            mark(painter)

    def text(
        self, words: str, x: float, y: float, width: float, kind: Type,
        align: Qt.AlignmentFlag = TEXT_LEFT, *, most_lines: int = 40, lead: str = "",
    ) -> float:  # fmt: skip
        """Add wrapped text, led by `lead` in bold, and return the y position of its bottom."""
        if not words:
            return y
        layout = _laid_out(words, lead, width, kind, align, most_lines)

        def draw(painter: QPainter) -> None:
            painter.setPen(QColor(kind.color))
            layout.draw(painter, QPointF(x, y))

        self._marks.append(draw)
        return self.reach(y + layout.lineCount() * kind.line)

    def box(self, rect: QRectF, color: str, radius: float = 0, *, behind: bool = False) -> None:
        def draw(painter: QPainter) -> None:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(color))
            painter.drawRoundedRect(rect, radius, radius)

        self._marks.insert(0 if behind else len(self._marks), draw)

    def rule(self, x: float, y: float, width: float, color: str = PAPER.line) -> None:
        self.box(QRectF(x, y - 0.7, width, 0.7), color)

    def chip(self, number: int, fill: str, x: float, y: float) -> None:
        self.box(QRectF(x, y, PDF_CHIP_SIZE, PDF_CHIP_SIZE), fill, PDF_CHIP_SIZE / 2)
        kind = Type(10 if number < 99 else 8, text_color_on(fill), bold=True)
        self.text(
            str(number + 1),
            x - 5,
            y + (PDF_CHIP_SIZE - kind.line) / 2,
            PDF_CHIP_SIZE + 10,
            kind,
            TEXT_CENTER,
        )
        self.reach(y + PDF_CHIP_SIZE)

    def image(self, image: QImage, rect: QRectF) -> None:
        self._marks.append(lambda painter: painter.drawImage(rect, image))
        self.reach(rect.bottom())

    def reach(self, y: float) -> float:
        """Grow the strip to at least the height `y`, and return `y`."""
        self.height = max(self.height, y)
        return y


def _laid_out(
    words: str, lead: str, width: float, kind: Type, align: Qt.AlignmentFlag, most_lines: int
) -> QTextLayout:
    """Return the text wrapped to `width`, and cut short with "…" after `most_lines`."""
    text = printable(f"{lead} {words}" if lead else words).replace("\n", "\u2028")
    while True:
        layout, option = QTextLayout(text, kind.font()), QTextOption(align)
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setUseDesignMetrics(True)
        layout.setTextOption(option)
        if lead:
            bold = QTextLayout.FormatRange()
            bold.start, bold.length = 0, len(lead)
            bold.format.setFontWeight(QFont.Weight.DemiBold)
            layout.setFormats([bold])
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            # Position lines by their baseline, since a letter from a fallback font can change the
            # ascent.
            baseline = line.lineNumber() * kind.line + (kind.line + 0.72 * kind.size) / 2
            line.setPosition(QPointF(0, baseline - line.ascent()))
        layout.endLayout()
        if layout.lineCount() <= most_lines or len(text) < 3:
            return layout
        end = min(layout.lineAt(most_lines).textStart(), len(text))
        text = text[: end - 2].rstrip() + "…"
