"""Gives columns short labels, which all views use and the export ignores."""

from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.recipe.labels import LONGEST_LABEL
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.controls import STRETCH, OneLine, boxed, column, label, scrolled

_ABOUT = "Views, names, rules and reports use the label. Exports and formulas keep the name."


class LabelDialog(Dialog):
    def __init__(self, parent: QWidget, document: Document, names: Sequence[str]) -> None:
        super().__init__(parent, "Short label", Button.Ok | Button.Cancel)
        self._document, given = document, dict(document.recipe.short_labels)
        self.boxes = {n: QLineEdit(given.get(n, ""), maxLength=LONGEST_LABEL) for n in names}
        grid = QGridLayout()
        for line, (name, box) in enumerate(self.boxes.items()):
            box.setAccessibleName(f"Label of {name}")
            box.setPlaceholderText("No label")
            grid.addWidget(OneLine(name), line, 0)
            grid.addWidget(box, line, 1)
        grid.setColumnStretch(0, 2)
        grid.setColumnStretch(1, 1)
        lines = scrolled(boxed(column(grid, STRETCH, margin=8)))
        lines.setProperty("role", "boxed")
        self.problem = label(role="error", wrap=True)
        height = 140 + 32 * min(len(names), 12)
        self.lay_out(620, height, label(_ABOUT, "muted", wrap=True), (lines, 1), self.problem)
        self.boxes[names[0]].setFocus()
        document.opened.connect(self.reject)

    def accept(self) -> None:
        document, typed = self._document, {name: box.text() for name, box in self.boxes.items()}
        assert document.table is not None
        try:
            wanted = dict(document.recipe.short_labels) | typed
            labels = SETTINGS["short_labels"].for_table(wanted, document.table)
        except UserError as error:
            self.problem.setText(str(error))
            return
        document.edit_recipe(self.windowTitle(), short_labels=labels)
        super().accept()
