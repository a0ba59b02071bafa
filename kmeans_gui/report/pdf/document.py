"""Distributes the PDF's strips over A4 pages, and paints them."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import QBuffer, QMarginsF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter

from kmeans_core.base.wording import APP_NAME
from kmeans_core.present.report.blocks import Pictures, Report
from kmeans_gui.report.pdf.blocks import BlockRenderer
from kmeans_gui.report.pdf.strip import NOTE, TEXT_RIGHT, Strip

# A page's horizontal strips of content, each with the y position of its top.
PdfPage = list[tuple[Strip, float]]

_DPI = 96
# The text area in pixels, on an A4 page of 794 by 1,123.
_LEFT, _TOP, _WIDTH, _HEIGHT = 54, 56, 686, 1_000
_SCALES = (1.0, 0.96, 0.92, 0.88, 1.04)
# If the PDF's last page is less full than this, the layout is tried at another scale.
_LEAST_LAST_PAGE_FILL = 0.4


def pdf_of(report: Report, pictures: Pictures) -> bytes:
    scale, pages = _best_layout(report, pictures)
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(report.title)
    writer.setCreator(APP_NAME)
    writer.setResolution(_DPI)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for number, page in enumerate(pages, 1):
            if number > 1:
                writer.newPage()
            for strip, y in page:
                _paint(painter, strip, _TOP + scale * y, scale)
            footer = Strip()
            footer.text(report.title, 0, 0, _WIDTH - 80, NOTE, most_lines=1)
            footer.text(f"{number} of {len(pages)}", 0, 0, _WIDTH, NOTE, TEXT_RIGHT)
            _paint(painter, footer, _TOP + _HEIGHT + 20, 1)
    return bytes(buffer.data().data())


def _paint(painter: QPainter, strip: Strip, top: float, scale: float) -> None:
    painter.save()
    painter.translate(_LEFT, top)
    painter.scale(scale, scale)
    strip.paint(painter)
    painter.restore()


def _best_layout(report: Report, pictures: Pictures) -> tuple[float, list[PdfPage]]:
    """Return a scale and the pages, scaling slightly if that avoids a nearly empty last page."""
    layouts = []
    for scale in _SCALES:
        height = _HEIGHT / scale
        pages = _pages(BlockRenderer(report, pictures, _WIDTH / scale).strips(), height)
        last, top = pages[-1][-1]
        filled = (top + last.height) / height
        if len(pages) == 1 or filled >= _LEAST_LAST_PAGE_FILL:
            return scale, pages
        layouts.append((filled, scale, pages))
    return max(layouts, key=lambda layout: layout[0])[1:]


def _pages(strips: Iterable[Strip], height: float) -> list[PdfPage]:
    pages: list[PdfPage] = [[]]
    y = 0.0
    for run in _runs(strips):
        needed = sum(strip.space_before + strip.height for strip in run)
        for strip in run:
            # Start a new page for a group of strips that does not fit here, unless it fits on no
            # page.
            is_due = strip is run[0] and needed <= height and y + needed > height
            if y and (is_due or y + strip.space_before + strip.height > height):
                pages.append([(strip.header, 0)] if strip.header else [])
                y = strip.header.height if strip.header else 0
            y += strip.space_before if y else 0
            pages[-1].append((strip, y))
            y += strip.height
    return pages


def _runs(strips: Iterable[Strip]) -> Iterator[list[Strip]]:
    """Yield the groups of consecutive strips that must stay on one page."""
    run = []
    for strip in strips:
        run.append(strip)
        if not strip.keeps_with_next:
            yield run
            run = []
    if run:
        yield run
