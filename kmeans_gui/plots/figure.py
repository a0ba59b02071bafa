"""What every plot shares: the theme, and saving as PNG or SVG or to the clipboard."""

from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QEvent, QPoint, QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QColor, QContextMenuEvent, QCursor, QImage, QImageWriter, QPainter, QPen
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QMenu, QToolButton, QToolTip

from kmeans_core.base.atomic import replacing
from kmeans_core.base.notices import UserError
from kmeans_gui.base import text, theme
from kmeans_gui.widgets.controls import tool_button
from kmeans_gui.widgets.file_dialogs import ask_where_to_save, show_problem

PICTURE_SCALE = 2


class Figure(pg.GraphicsLayoutWidget):
    """Subclasses colour their own items in `restyle`."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumSize(120, 70)
        self.setAntialiasing(True)
        self.ci.setContentsMargins(2, 4, 6, 0)
        self.ci.setSpacing(2)
        self.colors = theme.colors()
        self.setBackground(self.colors.surface)
        self._menu = QMenu(self)
        self._menu.addAction("Copy picture", self.copy)
        self._menu.addAction("Save as PNG or SVG…", self._ask_and_save)
        self.scene().sigMouseMoved.connect(self._hover)

    def restyle(self) -> None:
        pass

    def tip_at(self, place: QPointF) -> str:
        """Plain text about a place in the scene, shown while the pointer is there."""
        return ""

    def add_plot(self, row: int = 0, col: int = 0, **options: Any) -> pg.PlotItem:
        plot = self.addPlot(row=row, col=col, enableMenu=False, **options)
        plot.hideButtons()
        self._style_axes(plot)
        return plot

    def pen(self, color: str, width: float = 1.6) -> QPen:
        """pyqtgraph's pens are measured in the screen's own pixels, however small those are."""
        return pg.mkPen(color, width=width * self.devicePixelRatioF())

    def menu_button(self) -> QToolButton:
        button = tool_button("Copy or save this picture", None, icon="picture")
        button.setMenu(self._menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def picture(self) -> QImage:
        image = QImage(self._page().size().toSize() * PICTURE_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(PICTURE_SCALE)
        with QPainter(image) as painter:
            self._render(painter)
        return image

    def encoded(self, suffix: str) -> bytes:
        """The picture as the bytes of a ".png" or an ".svg" file."""
        buffer = QBuffer()
        if suffix == ".png":
            QImageWriter(buffer, b"png").write(self.picture())
        else:
            # pyqtgraph's own SVG exporter raises on a scatter.
            size: QSize = self._page().size().toSize()
            svg = QSvgGenerator()
            svg.setSize(size)
            svg.setViewBox(QRect(QPoint(), size))
            svg.setTitle(self.accessibleName())
            svg.setResolution(self.logicalDpiX())
            svg.setOutputDevice(buffer)
            with QPainter(svg) as painter:
                self._render(painter)
        return bytes(buffer.data().data())

    def save(self, path: Path) -> None:
        with replacing(path) as temporary:
            temporary.write_bytes(self.encoded(".svg" if path.suffix.lower() == ".svg" else ".png"))

    def copy(self) -> None:
        QApplication.clipboard().setImage(self.picture())

    def viewportEvent(self, event: QEvent) -> bool:
        # Qt would look for an item's own tooltip, find none, and hide the one on show.
        return event.type() == QEvent.Type.ToolTip or super().viewportEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._menu.popup(event.globalPos())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        themed = event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange)
        if themed and getattr(self, "colors", None) not in (None, theme.colors()):
            self.colors = theme.colors()
            self.setBackground(self.colors.surface)
            for item in self.ci.items:
                if isinstance(item, pg.PlotItem):
                    self._style_axes(item)
            self.restyle()

    def _hover(self, place: QPointF) -> None:
        QToolTip.showText(QCursor.pos(), text.tip(self.tip_at(place)), self)

    def _page(self) -> QRectF:
        """The part of the scene that a picture holds."""
        return QRectF(self.ci.geometry())

    def _render(self, painter: QPainter) -> None:
        target = QRectF(QPoint(), self._page().size())
        painter.fillRect(target, QColor(self.colors.surface))
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing
        )
        items = [item for item in self.scene().items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True})
        self.scene().prepareForPaint()
        self.scene().render(painter, target, self._page())
        for item in items:
            item.setExportMode(False)

    def _style_axes(self, plot: pg.PlotItem) -> None:
        for side in ("left", "bottom"):
            axis = plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(self.colors.edge)
            axis.setTextPen(self.colors.muted)
            axis.setStyle(tickLength=3, maxTickLevel=0, maxTextLevel=0)

    def _ask_and_save(self) -> None:
        formats = {"PNG picture": ".png", "SVG drawing": ".svg"}
        if chosen := ask_where_to_save(self, "Save picture", self.accessibleName(), formats):
            try:
                self.save(chosen.path)
            except UserError as error:
                show_problem(self, str(error))
