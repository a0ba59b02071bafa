"""The New data dialog: whether to keep the clusters, and which column matches the rows."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QRadioButton, QVBoxLayout, QWidget

from kmeans_core.prepare.row_word import counted
from kmeans_core.tables.table import Table
from kmeans_core.vocabulary.names import singular
from kmeans_gui.base import text
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.dialogs.import_options import ALL_SHEETS, sheet_choices
from kmeans_gui.dialogs.joined_files import JoinedFileList
from kmeans_gui.widgets.controls import STRETCH, Choice, OneLine, column, label, row

_ID_TIP = "A column that names the same customer or item in both files, such as a customer number."


class NewDataDialog(Dialog):
    # Emitted when the user picks another sheet. The dialog closes, and the receiver opens a new
    # one.
    sheet_chosen = Signal(object)

    def __init__(
        self,
        parent: QWidget,
        table: Table,
        ids: Sequence[str],
        suggested: str | None,
        chosen: Callable[[str | None, bool], None],
        joined: Sequence[str] = (),
        *,
        earlier_rows: int,
        follows_on: bool,
        rows_are: str,
        lines_are: str,
    ) -> None:
        """Build the dialog, which on OK passes the id column and whether to refit to `chosen`.

        `follows_on` says that the new lines' dates begin where the earlier ones end. `rows_are`
        is the word for the clustered rows, and `lines_are` that for the file's rows.
        """
        super().__init__(parent, "New data", Button.Ok | Button.Cancel)
        self.keep, self.refit = QRadioButton("Lock the clusters"), QRadioButton("Find them again")
        self.keep.setChecked(True)
        options = {None: "Do not match them"} | {name: name for name in ids}
        self.id = Choice("Match rows by", lambda _: None, options, _ID_TIP, width=20)
        self.id.show_key(suggested)
        self.id.setEnabled(bool(ids))
        about_id = "To see who moved." if ids else "No column is an id in both files."
        self.sheet = Choice("Sheet", self._choose_sheet, sheet_choices(table), width=14)
        self.sheet.show_key(ALL_SHEETS if table.reading.all_sheets else table.reading.sheet)
        sheets = [label("Sheet", "muted"), self.sheet] if len(self.sheet.keys) > 1 else []
        rows = counted(table.source_rows or table.n_rows, lines_are)
        earlier = counted(earlier_rows, lines_are)
        self.append = QCheckBox(text.caption(f"Append to the earlier {earlier}", 80))
        self.append.setChecked(follows_on)
        about_append = (
            "The new dates begin where the earlier ones end."
            if follows_on
            else f"Otherwise the new {lines_are} take their place."
        )
        one, match = singular(rows_are), label(f"Match {rows_are} by")
        self.joined = JoinedFileList(joined, held=joined)
        self.lay_out(
            480, 0,
            column(
                row((OneLine(table.name, "headline"), 1), *sheets),
                label(f"{rows}. Your steps, settings, names, notes and colours stay.", "muted"),
                spacing=2,
            ),
            _explained(self.append, about_append),
            *[self.joined] * bool(joined),
            _explained(self.keep, f"They stay as they are, and each {one} joins one of them."),
            _explained(self.refit, "They adapt to the new data, and keep their numbers and names."),
            row(match, self.id, label(about_id, "muted"), STRETCH, spacing=10),
        )  # fmt: skip
        self.accepted.connect(lambda: chosen(self.id.key, self.refit.isChecked()))

    def _choose_sheet(self, sheet: object) -> None:
        self.reject()
        self.sheet_chosen.emit(sheet)


def _explained(button: QAbstractButton, words: str) -> QVBoxLayout:
    explanation = label(words, "muted")
    explanation.setIndent(22)
    return column(button, explanation, spacing=0)
