"""The New data dialog: whether to keep the clusters, and which column matches the rows."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QRadioButton, QVBoxLayout, QWidget

from kmeans_core.base.wording import plural
from kmeans_core.tables.table import Table
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.dialogs.joined_files import JoinedFileList
from kmeans_gui.widgets.controls import STRETCH, Choice, OneLine, column, label, row

_ID_TIP = "A column that names the same customer or item in both files, such as a customer number."


class NewDataDialog(Dialog):
    # Emitted when the user picks another sheet. The dialog closes, and the receiver opens a new
    # one.
    sheet_chosen = Signal(str)

    def __init__(
        self,
        parent: QWidget,
        table: Table,
        ids: Sequence[str],
        suggested: str | None,
        chosen: Callable[[str | None, bool], None],
        joined: Sequence[str] = (),
    ) -> None:
        """On OK, `chosen` is called with the id column and whether to fit the clusters again."""
        super().__init__(parent, "New data", Button.Ok | Button.Cancel)
        self.keep, self.refit = QRadioButton("Lock the clusters"), QRadioButton("Find them again")
        self.keep.setChecked(True)
        options = {None: "Do not match them"} | {name: name for name in ids}
        self.id = Choice("Match rows by", lambda _: None, options, _ID_TIP, width=20)
        self.id.show_key(suggested)
        self.id.setEnabled(bool(ids))
        about_id = "To see who moved." if ids else "No column is an id in both files."
        self.sheet = Choice("Sheet", self._choose_sheet, {s: s for s in table.sheets}, width=14)
        self.sheet.show_key(table.reading.sheet)
        sheets = [label("Sheet", "muted"), self.sheet] if len(table.sheets) > 1 else []
        rows = plural(table.source_rows or table.n_rows, "row")
        self.joined = JoinedFileList(joined, held=joined)
        self.lay_out(
            480, 0,
            column(
                row((OneLine(table.name, "headline"), 1), *sheets),
                label(f"{rows}. Your steps, settings, names, notes and colours stay.", "muted"),
                spacing=2,
            ),
            *[self.joined] * bool(joined),
            _explained(self.keep, "They stay as they are, and each row joins one of them."),
            _explained(self.refit, "They adapt to the new rows, and keep their numbers and names."),
            row(label("Match rows by"), self.id, label(about_id, "muted"), STRETCH, spacing=10),
        )  # fmt: skip
        self.accepted.connect(lambda: chosen(self.id.key, self.refit.isChecked()))

    def _choose_sheet(self, sheet: str) -> None:
        self.reject()
        self.sheet_chosen.emit(sheet)


def _explained(button: QRadioButton, words: str) -> QVBoxLayout:
    explanation = label(words, "muted")
    explanation.setIndent(22)
    return column(button, explanation, spacing=0)
