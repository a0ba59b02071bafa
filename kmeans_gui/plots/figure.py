"""What every plot shares: the theme, and saving to a file or to the clipboard."""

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
_NARROWEST = 440  # pixels; on a narrower page the text shrinks, or it would crowd the plot out


class Figure(pg.GraphicsLayoutWidget):
    """Subclasses colour their own items in `restyle`."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.title = name  # what a saved picture is headed with, unless the user types another
        self.is_printing = False
        self.setMinimumSize(120, 70)
        self.setAntialiasing(True)
        self.ci.setContentsMargins(2, 4, 6, 0)
        self.ci.setSpacing(2)
        self.colors = theme.colors()
        self.setBackground(self.colors.surface)
        # A menu for whatever is at a place in the scene. The picture's own actions are added to it.
        self.menu_at: Callable[[QPointF], QMenu | None] = lambda _: None
        self._menu = QMenu(self)
        self._menu.addAction("Copy picture", self.copy)
        self._menu.addAction("Save picture…", self.ask_and_save)
        self.scene().sigMouseMoved.connect(self._hover)

    def restyle(self) -> None:
        pass

    def legend(self) -> list[LegendEntry]:
        """For a picture that leaves the app, and with it the tables that name its colours."""
        return []

    def least_size(self, width: float) -> QSize:
        """The room that it needs on a page of this width."""
        return QSize(0, round(width / 3))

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

    def picture(self, page: FigurePage | None = None) -> QImage:
        """Without a `page`, as it is on screen."""
        with self._printing(page) as (whole, paint):
            return as_image(whole.size, whole.dpi, paint)

    def encoded(self, suffix: str, page: FigurePage | None = None) -> bytes:
        """The picture as the bytes of a ".png", ".svg" or ".pdf" file."""
        with self._printing(page) as (whole, paint):
            return as_file(suffix, whole, paint, self.logicalDpiX())

    def save(self, path: Path, page: FigurePage | None = None) -> None:
        with atomic_write(path) as temporary:
            temporary.write_bytes(self.encoded(path.suffix.lower(), page))

    def copy(self) -> None:
        """At its size on screen, but on white and with its legend."""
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
        # Qt would look for an item's own tooltip, find none, and hide the one on show.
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
        """Lays the figure out anew for a page, on white, and afterwards as it was."""
        on_screen = self.ci.geometry()
        if page is None:
            size = on_screen.size() * _MM_A_PIXEL
            page = FigurePage(size.width(), size.height(), _SCREEN_DPI)
            yield page, partial(self._render, target=on_screen, dpi=page.dpi)
            return
        try:
            with theme.on_paper(grey=page.grey):
                self.is_printing = True
                self._follow_theme()
                yield page, self._laid_out_for(page)
        finally:
            self.is_printing = False
            self._follow_theme()
            self.ci.setGeometry(on_screen)

    def _laid_out_for(self, page: FigurePage) -> Callable[[QPainter], None]:
        """What does not fit is drawn on a larger page of the same shape, and then shrunk."""
        keys, size = self.legend() if page.legend else [], page.size
        size *= max(1.0, _NARROWEST / size.width())
        while True:
            captions = Captions(self.font(), size.width(), page.title, keys)
            room = QRectF(0, captions.above, size.width(), size.height() - captions.above)
            room.setBottom(size.height() - captions.below)
            least = self.least_size(size.width())
            if room.width() >= least.width() and room.height() >= max(least.height(), room.top()):
                break
            size *= 1.05
        self.ci.setGeometry(QRectF(QPointF(), room.size()))
        for _ in range(2):  # axes learn the room that their ticks and titles need by being painted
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
        """At a `dpi` of 0 the rows are left out."""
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
