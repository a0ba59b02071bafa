"""Fills the report's template, and writes it as one HTML file or as PDF. Runs on any thread."""

import base64
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from PySide6.QtCore import QBuffer, QEventLoop, QMarginsF, QSizeF
from PySide6.QtGui import QPageLayout, QPageSize, QPdfWriter, QTextDocument

from kmeans_core.base.atomic import replacing
from kmeans_core.base.wording import APP_NAME, counted, percent, shortened
from kmeans_core.present import result_grids, sentences
from kmeans_core.present.command_line import command_for
from kmeans_core.present.methods_paragraph import methods_paragraph
from kmeans_core.store.privacy import FEWEST_ROWS
from kmeans_gui.base import theme
from kmeans_gui.base.assets import resource
from kmeans_gui.report.content import Content
from kmeans_gui.report.pictures import PAGE_WIDTH

_SCREEN_DPI = 96


def write_report(content: Content, pictures: Mapping[str, bytes], path: Path) -> None:
    page = _html(content, pictures)
    data = _pdf(page, content.result.table.name) if path.suffix.lower() == ".pdf" else page.encode()
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def _html(content: Content, pictures: Mapping[str, bytes]) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(resource("report/report.html").read_text(encoding="utf-8"))
    return template.render(
        content=content,
        result=content.result,
        pictures={name: base64.b64encode(png).decode() for name, png in pictures.items()},
        width=PAGE_WIDTH,
        today=date.today().isoformat(),
        methods=methods_paragraph(content.result),
        command=command_for(content.result, with_folder=False),
        grids=result_grids,
        sentences=sentences,
        theme=theme,
        counted=counted,
        percent=percent,
        shortened=shortened,
        fewest_rows=FEWEST_ROWS,
    )


def _pdf(page: str, title: str) -> bytes:
    QEventLoop()  # gives a worker thread the event dispatcher that the layout's timers expect
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setCreator(APP_NAME)
    writer.setResolution(_SCREEN_DPI)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(13, 15, 13, 15), QPageLayout.Unit.Millimeter)
    document = QTextDocument()
    document.documentLayout().setPaintDevice(writer)
    document.setHtml(page)
    document.setPageSize(QSizeF(writer.width(), writer.height()))
    document.print_(writer)
    return bytes(buffer.data().data())
