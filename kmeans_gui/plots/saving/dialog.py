"""The Save picture dialog, with a preview of the file."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QWidget,
)

from kmeans_gui.plots.saving.page import MM_AN_INCH, MOST_VECTOR_POINTS, FigurePage
from kmeans_gui.widgets.controls import (
    STRETCH,
    Choice,
    column,
    label,
    row,
    set_quietly,
    whole_number,
)

SIZES = {
    (170, 110): "Page width",
    (85, 75): "Half a page's width",
    (254, 130): "Slide",
    None: "Another size",
}
RESOLUTIONS = {150: "150 dpi, for a screen", 300: "300 dpi, for print", 600: "600 dpi"}
_LEAST_MM, _MOST_MM = 40, 400
_PREVIEW = QSize(520, 350)
_KEPT = "pictures/page"


def last_saved_page(title: str) -> FigurePage:
    """Return the page settings of the last saved picture, so that a paper's figures match."""
    try:
        width, height, dpi, grey = map(int, str(QSettings().value(_KEPT)).split())
    except ValueError:
        return FigurePage(*next(filter(None, SIZES)), title=title)
    return FigurePage(width, height, dpi, title, grey=bool(grey))


class PictureDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, draw: Callable[[FigurePage], QImage]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save picture")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._draw, page = draw, last_saved_page(title)
        self.title = QLineEdit(title, placeholderText="No title", maxLength=200)
        self.sizes = Choice("Size", self._choose_size, SIZES)
        self.across, self.down = (
            whole_number(name, _LEAST_MM, _MOST_MM, self._show) for name in ("Width", "Height")
        )
        for box, value in ((self.across, page.width), (self.down, page.height)):
            box.setSuffix(" mm")
            set_quietly(box, int(value))
        self.resolution = Choice("Resolution", self._show, RESOLUTIONS, width=18)
        self.resolution.show_key(page.dpi)
        self.legend, self.grey = QCheckBox("Legend"), QCheckBox("In grey")
        self.legend.setChecked(True)
        self.grey.setChecked(page.grey)
        self.preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(_PREVIEW)
        self._note = label(role="muted", wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, self)
        self.save = buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        form = QFormLayout()
        for name, part in (("Title", self.title), ("Size", self.sizes)):
            form.addRow(name, part)
        form.addRow("", row((self.across, 1), label("by", "muted"), (self.down, 1)))
        form.addRow("Resolution", self.resolution)
        form.addRow("", row(self.legend, self.grey, STRETCH, spacing=14))
        side = column(form, self._note, STRETCH, buttons, spacing=12)
        self.setLayout(row(self.preview, side, margin=14, spacing=16))
        for changed in (self.title.editingFinished, self.legend.toggled, self.grey.toggled):
            changed.connect(self._show)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(self._keep)
        self._show()

    @property
    def page(self) -> FigurePage:
        size, title = (self.across.value(), self.down.value()), self.title.text().strip()
        shown = self.legend.isChecked(), self.grey.isChecked()
        return FigurePage(*size, self.resolution.key, title, *shown)

    def _choose_size(self, size: tuple[int, int] | None) -> None:
        if size:
            set_quietly(self.across, size[0])
            set_quietly(self.down, size[1])
            self._show()

    def _show(self, *_: object) -> None:
        page, ratio = self.page, self.devicePixelRatioF()
        size = (int(page.width), int(page.height))
        self.sizes.show_key(size if size in SIZES else None)
        fit = min(_PREVIEW.width() / page.width, _PREVIEW.height() / page.height)
        image = self._draw(replace(page, dpi=int(fit * MM_AN_INCH * ratio)))
        image.setDevicePixelRatio(ratio)
        self.preview.setPixmap(QPixmap.fromImage(image))
        across, down = (round(side / MM_AN_INCH * page.dpi) for side in size)
        self._note.setText(
            f"As PNG it has {across:,} by {down:,} pixels. As SVG or PDF it is a drawing, with "
            f"each of up to {MOST_VECTOR_POINTS:,} rows a shape of its own."
        )

    def _keep(self) -> None:
        page = self.page
        QSettings().setValue(_KEPT, f"{page.width} {page.height} {page.dpi} {page.grey:d}")
