"""The base class of all plots: follows the theme, and saves to a file or the clipboard."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QCursor,
    QImage,
    QPainter,
    QPdfWriter,
    QPen,
)
from PySide6.QtWidgets import QApplication, QMenu, QToolButton, QToolTip

from kmeans_core.base.atomic import atomic_write
from kmeans_core.base.notices import UserError
from kmeans_gui.base import text, theme
from kmeans_gui.plots.saving.dialog import PictureDialog
from kmeans_gui.plots.saving.page import (
    MM_AN_INCH,
    PIXELS_AN_INCH,
    Captions,
    FigurePage,
    LegendEntry,
    as_file,
    as_image,
)
from kmeans_gui.widgets.controls import tool_button
from kmeans_gui.widgets.file_dialogs import ask_where_to_save, show_problem

_SCREEN_DPI, _MM_A_PIXEL = 2 * PIXELS_AN_INCH, MM_AN_INCH / PIXELS_AN_INCH
_NARROWEST = 440  # the least layout width in pixels; a narrower page is drawn scaled down


class Figure(pg.GraphicsLayoutWidget):
    """A themed plot that can be saved. Subclasses apply the theme's colours in `restyle`."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.title = name  # the default title of a saved picture
        self.is_printing = False
        self.setMinimumSize(120, 70)
        self.setAntialiasing(True)
        self.ci.setContentsMargins(2, 4, 6, 0)
        self.ci.setSpacing(2)
        self.colors = theme.colors()
        self.setBackground(self.colors.surface)
        # Returns a context menu for a scene position, or None. Copy and Save are appended to it.
        self.menu_at: Callable[[QPointF], QMenu | None] = lambda _: None
        self._menu = QMenu(self)
        self._menu.addAction("Copy picture", self.copy)
        self._menu.addAction("Save picture…", self.ask_and_save)
        self.scene().sigMouseMoved.connect(self._hover)

    def restyle(self) -> None:
        """Redraw with the current data and theme colours."""
        pass

    def legend(self) -> list[LegendEntry]:
        """Return the legend of a saved or copied picture. On screen, tables explain the colours."""
        return []

    def least_size(self, width: float) -> QSize:
        """Return the least size in pixels that the figure needs on a page of this width."""
        return QSize(0, _NARROWEST // 3)

    def tip_at(self, place: QPointF) -> str:
        """Return the plain-text tooltip for a scene position, or "" for none."""
        return ""

    def add_plot(self, row: int = 0, col: int = 0, **options: Any) -> pg.PlotItem:
        plot = self.addPlot(row=row, col=col, enableMenu=False, **options)
        plot.hideButtons()
        self._style_axes(plot)
        return plot

    def pen(self, color: str, width: float = 1.6) -> QPen:
        """Return a pen scaled for the screen, since pyqtgraph measures pens in device pixels."""
        return pg.mkPen(color, width=width * self.devicePixelRatioF())

    def menu_button(self) -> QToolButton:
        button = tool_button("Copy or save this picture", None, icon="picture")
        button.setMenu(self._menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def picture(self, page: FigurePage | None = None) -> QImage:
        """Return the figure as an image, laid out for `page` or else as it is on screen."""
        with self._printing(page) as (whole, paint):
            return as_image(whole.size, whole.dpi, paint)

    def encoded(self, suffix: str, page: FigurePage | None = None) -> bytes:
        """Return the figure as the bytes of a ".png", ".svg" or ".pdf" file."""
        with self._printing(page) as (whole, paint):
            return as_file(suffix, whole, paint, self.logicalDpiX())

    def save(self, path: Path, page: FigurePage | None = None) -> None:
        with atomic_write(path) as temporary:
            temporary.write_bytes(self.encoded(path.suffix.lower(), page))

    def copy(self) -> None:
        """Copy the figure to the clipboard at its screen size, on white and with a legend."""
        size = self.ci.size()
        height = size.height() + Captions(self.font(), size.width(), "", self.legend()).below
        page = FigurePage(size.width() * _MM_A_PIXEL, height * _MM_A_PIXEL, _SCREEN_DPI)
        QApplication.clipboard().setImage(self.picture(page))

    def ask_and_save(self) -> PictureDialog:
        dialog = PictureDialog(self.window(), self.title or self.accessibleName(), self.picture)
        dialog.accepted.connect(lambda: self._save_as(dialog.page))
        dialog.open()
        return dialog

    def viewportEvent(self, event: QEvent) -> bool:
        # Swallow Qt's tooltip event, which would hide the tooltip that `_hover` shows.
        return event.type() == QEvent.Type.ToolTip or super().viewportEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if menu := self.menu_at(self.mapToScene(event.pos())):
            menu.addSeparator()
            menu.addActions(self._menu.actions())
        (menu or self._menu).popup(event.globalPos())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        themed = event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange)
        if themed and getattr(self, "colors", None) not in (None, theme.colors()):
            self._follow_theme()

    def _follow_theme(self) -> None:
        self.colors = theme.colors()
        self.setBackground(self.colors.surface)
        for item in self.ci.items:
            if isinstance(item, pg.PlotItem):
                self._style_axes(item)
        self.restyle()

    def _hover(self, place: QPointF) -> None:
        QToolTip.showText(QCursor.pos(), text.tip(self.tip_at(place)), self)

    @contextmanager
    def _printing(
        self, page: FigurePage | None
    ) -> Iterator[tuple[FigurePage, Callable[[QPainter], None]]]:
        """Yield the page and a function that paints it, then restore the screen layout."""
        on_screen = self.ci.geometry()
        if page is None:
            size = on_screen.size() * _MM_A_PIXEL
            page = FigurePage(size.width(), size.height(), _SCREEN_DPI)
            yield page, partial(self._render, target=on_screen, dpi=page.dpi)
            return
        try:
            with theme.print_colors(grey=page.grey):
                self.is_printing = True
                self._follow_theme()
                yield page, self._laid_out_for(page)
        finally:
            self.is_printing = False
            self._follow_theme()
            self.ci.setGeometry(on_screen)

    def _laid_out_for(self, page: FigurePage) -> Callable[[QPainter], None]:
        """Lay the figure out for `page`, and return a function that paints it.

        If the figure does not fit, it is laid out on a larger page of the same shape and scaled
        down.
        """
        keys, size = self.legend() if page.legend else [], page.size
        size *= max(1.0, _NARROWEST / size.width())
        while True:
            captions = Captions(self.font(), size.width(), page.title, keys)
            room = QRectF(0, captions.above, size.width(), size.height() - captions.above)
            room.setBottom(size.height() - captions.below)
            least = self.least_size(size.width())
            height = max(least.height(), size.height() / 2)  # title and legend get half at most
            if room.width() >= least.width() and room.height() >= height:
                break
            size *= 1.05
        self.ci.setGeometry(QRectF(QPointF(), room.size()))
        # Paint twice off screen: pyqtgraph's axes measure their labels only while painting.
        for _ in range(2):
            as_image(QSizeF(1, 1), PIXELS_AN_INCH, partial(self._render, target=room, dpi=0))
            self.ci.layout.activate()

        def paint(painter: QPainter) -> None:
            is_pdf = isinstance(painter.device(), QPdfWriter)
            scale = (painter.device().width() if is_pdf else page.size.width()) / size.width()
            painter.scale(scale, scale)
            painter.fillRect(QRectF(QPointF(), size), QColor(self.colors.surface))
            self._render(painter, room, page.dpi * scale)
            captions.draw(painter, size.height())

        return paint

    def _render(self, painter: QPainter, target: QRectF, dpi: float) -> None:
        """Paint the scene into `target`. A `dpi` of 0 skips the points, for a quick layout pass."""
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing
        )
        items = [item for item in self.scene().items() if hasattr(item, "setExportMode")]
        options = {"antialias": True, "detail": dpi / PIXELS_AN_INCH, "base": painter.transform()}
        for item in items:
            item.setExportMode(True, options)
        self.scene().prepareForPaint()
        self.scene().render(painter, target, self.ci.geometry())
        for item in items:
            item.setExportMode(False)

    def _style_axes(self, plot: pg.PlotItem) -> None:
        for side in ("left", "bottom"):
            axis = plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(self.colors.edge)
            axis.setTextPen(self.colors.muted)
            axis.setStyle(tickLength=3, maxTickLevel=0, maxTextLevel=0)

    def _save_as(self, page: FigurePage) -> None:
        formats = {"PNG picture": ".png", "SVG drawing": ".svg", "PDF drawing": ".pdf"}
        if chosen := ask_where_to_save(self, "Save picture", self.accessibleName(), formats):
            try:
                self.save(chosen.path, page)
            except UserError as error:
                show_problem(self, str(error))
