"""Puts the values of a category in order, so that they count as 1, 2, 3 and so on."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPushButton, QWidget

from kmeans_core.base.wording import shortened
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.controls import STRETCH, column, label, row

_VALUE = Qt.ItemDataRole.UserRole
_ABOUT = "Drag the lowest value to the top. In a ticked column, values count as 1, 2, 3 and so on."


class OrderDialog(Dialog):
    def __init__(
        self, parent: QWidget, document: Document, names: Sequence[str], values: Sequence[str]
    ) -> None:
        """Build the dialog that orders these columns' values, without changing which are used."""
        super().__init__(parent, "Put the values in order", Button.Ok | Button.Cancel)
        self._document, self._names = document, names
        self.values = QListWidget()
        self.values.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.values.setSpacing(2)
        self.values.setAccessibleName("Values from lowest to highest")
        self.values.setProperty("role", "boxed")
        for value in values:
            item = QListWidgetItem(shortened(value, 80), self.values)
            item.setData(_VALUE, value)
        self.values.setCurrentRow(0)
        self.up, self.down = (QPushButton(name, autoDefault=False) for name in ("&Up", "&Down"))
        self.up.clicked.connect(lambda: self._move(-1))
        self.down.clicked.connect(lambda: self._move(1))
        ordering = row((self.values, 1), column(self.up, self.down, STRETCH))
        self.lay_out(400, 340, label(_ABOUT, "muted", wrap=True), (ordering, 1))
        document.opened.connect(self.reject)

    def accept(self) -> None:
        order = tuple(self.values.item(line).data(_VALUE) for line in range(self.values.count()))
        recipe = self._document.recipe.with_columns(*self._names, order=order, kind=None)
        self._document.edit(self.windowTitle(), recipe=recipe)
        super().accept()

    def _move(self, by: int) -> None:
        line = self.values.currentRow()
        if line >= 0 and 0 <= line + by < self.values.count():
            self.values.insertItem(line + by, self.values.takeItem(line))
            self.values.setCurrentRow(line + by)
