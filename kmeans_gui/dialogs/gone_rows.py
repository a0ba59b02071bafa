"""The dialog that lists the earlier file's rows that are missing from the new file."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from kmeans_core.base.arrays import Ints
from kmeans_core.base.wording import plural
from kmeans_core.run.earlier import Earlier
from kmeans_gui.dialogs.dialog import Dialog
from kmeans_gui.widgets.controls import OneLine, boxed, column, label
from kmeans_gui.widgets.rows.view import RowsView


class GoneRowsDialog(Dialog):
    def __init__(self, parent: QWidget, earlier: Earlier, rows: Ints, title: str) -> None:
        super().__init__(parent, title)
        table = earlier.table
        id_first = sorted(table.columns, key=lambda each: each.name != earlier.id_column)
        self.view = RowsView("Rows that are gone")
        self.view.show_rows(replace(table, columns=tuple(id_first)), None, rows)
        hint = label(f"As they were in {table.name}. Select rows to copy them.", "muted")
        self.view.too_much_to_copy.connect(lambda: hint.setText("Select fewer rows to copy."))
        heading = OneLine(f"{title}: {plural(len(rows), 'row')}", "headline")
        self.lay_out(860, 480, heading, hint, (boxed(column(self.view, margin=6), card=True), 1))
