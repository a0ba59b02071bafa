"""Lays out a saved picture's page, with title and legend, and encodes it as PNG, SVG or PDF."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QImageWriter,
    QPageSize,
    QPainter,
    QPdfWriter,
)
from PySide6.QtSvg import QSvgGenerator

from kmeans_gui.base import theme
from kmeans_gui.widgets.controls import draw_chip, draw_marker

PIXELS_AN_INCH, MM_AN_INCH = 96, 25.4  # figures are laid out at 96 pixels to the inch
MOST_VECTOR_POINTS = 50_000  # more points are rasterised; this many make an SVG of about 5 MB
_MARGIN, _CHIP, _GAP = 8, 17, 16
_LINE = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class FigurePage:
    width: float  # the page's width in millimetres, including the title and the legend
    height: float
    dpi: int = 300
    title: str = ""
    legend: bool = True
    grey: bool = False

    @property
    def size(self) -> QSizeF:
        return QSizeF(self.width, self.height) * (PIXELS_AN_INCH / MM_AN_INCH)


@dataclass(frozen=True)
class LegendEntry:
    """One entry of a legend. If it has a `cluster`, that cluster's numbered circle is drawn too."""

    words: str
    color: QColor | None = None
    marker: int | None = None  # the shape of the entry's marker; see `draw_marker`
    cluster: int | None = None


class Captions:
    """Lays out a page's title and legend. `above` and `below` are their heights in pixels."""

    def __init__(self, font: QFont, width: float, title: str, keys: Sequence[LegendEntry]) -> None:
        self._font, self._title_font = QFont(font), QFont(font)
        self._title_font.setWeight(QFont.Weight.DemiBold)
        self._title_font.setPointSizeF(font.pointSizeF() + 2)
        self._title, self._keys, self._width = title, keys, width - 2 * _MARGIN
        room = QRectF(0, 0, self._width, 0)
        box = QFontMetricsF(self._title_font).boundingRect(room, Qt.TextFlag.TextWordWrap, title)
        self.above = box.height() + 1.5 * _MARGIN if title else 0
        metrics = QFontMetricsF(font)
        self._step = max(metrics.height(), _CHIP) + 4
        widest = max((metrics.horizontalAdvance(key.words) for key in keys), default=0)
        self._indent = max((self._symbols(key) for key in keys), default=0)
        self._across = max(1, int((self._width + _GAP) // (widest + self._indent + _GAP)))
        self._pitch = min(widest + self._indent + 2 * _GAP, (self._width + _GAP) / self._across)
        self.below = -(-len(keys) // self._across) * self._step + _MARGIN if keys else 0

    def draw(self, painter: QPainter, height: float) -> None:
        painter.setFont(self._title_font)
        painter.setPen(QColor(theme.colors().text))
        box = QRectF(_MARGIN, _MARGIN, self._width, self.above)
        painter.drawText(box, Qt.TextFlag.TextWordWrap, self._title)
        painter.setFont(self._font)
        for place, key in enumerate(self._keys):
            line, across = divmod(place, self._across)
            top = height - self.below + 2 + line * self._step
            box = QRectF(_MARGIN + across * self._pitch, top, self._pitch - _GAP + 2, self._step)
            self._draw_key(painter, box, key)

    def _symbols(self, key: LegendEntry) -> int:
        return (_CHIP + 5) * (key.cluster is not None) + 14 * (key.marker is not None)

    def _draw_key(self, painter: QPainter, box: QRectF, key: LegendEntry) -> None:
        middle = box.center().y()
        if key.cluster is not None:
            chip = QRectF(box.left(), middle - _CHIP / 2, _CHIP, _CHIP)
            draw_chip(painter, chip, key.cluster, key.cluster)
        words = box.adjusted(self._indent, 0, 0, 0)
        if key.marker is not None:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(key.color or theme.cluster_color(key.cluster))
            draw_marker(painter, QPointF(words.left() - 10, middle), 4, key.marker)
        painter.setPen(QColor(theme.colors().text))
        shown = QFontMetricsF(self._font).elidedText(
            " ".join(key.words.split()), Qt.TextElideMode.ElideRight, words.width()
        )
        painter.drawText(words, _LINE, shown)


def as_image(size: QSizeF, dpi: float, paint: Callable[[QPainter], None]) -> QImage:
    image = QImage((size * (dpi / PIXELS_AN_INCH)).toSize(), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(dpi / PIXELS_AN_INCH)
    image.fill(QColor(theme.colors().surface))
    with QPainter(image) as painter:
        paint(painter)
    # Record the resolution, which gives other programs the printed size. Setting it before painting
    # would make Qt scale the fonts.
    image.setDotsPerMeterX(round(1_000 * dpi / MM_AN_INCH))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    return image


def as_file(
    suffix: str, page: FigurePage, paint: Callable[[QPainter], None], font_dpi: int
) -> bytes:
    """Return the bytes of a ".png", ".svg" or ".pdf" file.

    `font_dpi` is the figure's logical DPI.
    """
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    if suffix == ".png":
        QImageWriter(buffer, b"png").write(as_image(page.size, page.dpi, paint))
    else:
        device = _svg(buffer, page, font_dpi) if suffix == ".svg" else _pdf(buffer, page, font_dpi)
        with QPainter(device) as painter:
            paint(painter)
    return bytes(buffer.data().data())


def _svg(buffer: QBuffer, page: FigurePage, font_dpi: int) -> QSvgGenerator:
    # Use Qt's generator, because pyqtgraph's SVG exporter raises an error on a scatter plot.
    svg = QSvgGenerator()
    svg.setResolution(font_dpi)
    svg.setSize((page.size * (font_dpi / PIXELS_AN_INCH)).toSize())
    svg.setViewBox(QRectF(QPointF(), page.size))
    svg.setTitle(page.title)
    svg.setDescription("")
    svg.setOutputDevice(buffer)
    return svg


def _pdf(buffer: QBuffer, page: FigurePage, font_dpi: int) -> QPdfWriter:
    pdf = QPdfWriter(buffer)
    pdf.setResolution(font_dpi)
    size, exact = QSizeF(page.width, page.height), QPageSize.SizeMatchPolicy.ExactMatch
    pdf.setPageSize(QPageSize(size, QPageSize.Unit.Millimeter, "", exact))
    pdf.setPageMargins(QMarginsF())
    pdf.setTitle(page.title)
    return pdf
