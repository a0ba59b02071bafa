"""Lists the short labels of all columns for editing. Views use them, and the export does not."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from kmeans_core.base.notices import UserError
from kmeans_core.insight.profiles.short_labels import automatic_labels
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_gui.base import text
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.controls import label

_ABOUT = (
    "Cluster names, the summary and reports use these labels. Exports and formulas keep the "
    "column's name. Type over a label to change it, or empty it to get the app's own back."
)
NAME, LABEL = 0, 1


class LabelDialog(Dialog):
    def __init__(self, parent: QWidget, document: Document, chosen: Sequence[str] = ()) -> None:
        """List every column, starting at the first of `chosen`."""
        super().__init__(parent, "Short labels", Button.Ok | Button.Cancel)
        assert document.table is not None
        self._document, self._automatic = document, automatic_labels(document.table.columns)
        self._names, given = [*self._automatic], dict(document.recipe.short_labels)
        self.list = _empty_list(len(self._names))
        for line, name in enumerate(self._names):
            fixed = QTableWidgetItem(name)
            fixed.setFlags(Qt.ItemFlag.ItemIsEnabled)
            fixed.setToolTip(text.tip(name))
            self.list.setItem(line, NAME, fixed)
            self.list.setItem(line, LABEL, QTableWidgetItem(given.get(name, "")))
        self.list.itemChanged.connect(self._show_origin)
        for line in range(len(self._names)):
            self._show_origin(self._item(line))
        self.list.currentCellChanged.connect(lambda line, *_: self.list.setCurrentCell(line, LABEL))
        self.problem = label(role="error", wrap=True)
        height = 190 + 28 * min(len(self._names), 14)
        self.lay_out(760, height, label(_ABOUT, "muted", wrap=True), (self.list, 1), self.problem)
        self.list.setCurrentCell(self._names.index(chosen[0]) if chosen else 0, LABEL)
        self.list.setFocus()
        document.opened.connect(self.reject)

    def accept(self) -> None:
        # Moving the focus ends any cell edit that is under way, and keeps its text.
        self.list.setFocus()
        document = self._document
        assert document.table is not None
        shown = {name: self._item(line).text() for line, name in enumerate(self._names)}
        typed = {name: own for name, own in shown.items() if own != self._automatic[name]}
        try:
            labels = SETTINGS["short_labels"].for_table(typed, document.table)
        except UserError as error:
            self.problem.setText(str(error))
            return
        document.edit_recipe(self.windowTitle(), short_labels=labels)
        super().accept()

    def _item(self, line: int) -> QTableWidgetItem:
        item = self.list.item(line, LABEL)
        assert item is not None
        return item

    def _show_origin(self, item: QTableWidgetItem) -> None:
        """Put the app's label in an emptied cell, and show the user's own labels in bold."""
        automatic, font = self._automatic[self._names[item.row()]], item.font()
        item.setText(item.text().strip() or automatic)
        font.setBold(item.text() != automatic)
        item.setFont(font)


def _empty_list(lines: int) -> QTableWidget:
    table = QTableWidget(lines, 2)
    table.setAccessibleName("Short labels")
    table.setProperty("role", "boxed")
    table.setHorizontalHeaderLabels(["Column", "Short label"])
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    table.verticalHeader().hide()
    table.setWordWrap(False)
    # Shorten names in the middle, since long survey questions often differ only at their ends.
    table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.setTabKeyNavigation(False)
    return table
