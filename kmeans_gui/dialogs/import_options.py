"""The Import options dialog, which changes how a file is read and shows a live preview."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import plural, shortened
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.options import ENCODINGS, SEPARATORS, ReadOptions
from kmeans_core.tables.read import read_preview
from kmeans_core.tables.table import Table
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.document.jobs import Jobs
from kmeans_gui.widgets.controls import Choice, boxed, column, label, set_role
from kmeans_gui.widgets.rows.view import RowsView

_FIELDS: dict[str, tuple[str, Mapping[Any, str]]] = {
    "sheet": ("Sheet", {}),
    "header_row": ("Header", {0: "No header"} | {row: f"Row {row}" for row in range(1, 101)}),
    "separator": ("Separator", SEPARATORS),
    "decimal": ("Decimal mark", {".": "Point (1.5)", ",": "Comma (1,5)"}),
    "encoding": ("Encoding", ENCODINGS),
    "day_first": ("Dates", {True: "Day first (31/12)", False: "Month first (12/31)"}),
}
_JOB = "preview"
# The key of the "All sheets" entry in the list of sheets. No sheet's name can equal it.
ALL_SHEETS = True


def sheet_choices(table: Table) -> dict[Any, str]:
    """Return the entries of a list of the table's sheets, with one that stacks them all."""
    # A database's tables are not listed as sheets, since they are chosen in the Database dialog.
    if table.input.database:
        return {}
    sheets: dict[Any, str] = {sheet: sheet for sheet in table.sheets}
    return sheets | {ALL_SHEETS: "All sheets"} if len(sheets) > 1 else sheets


def sheet_options(key: Any) -> dict[str, Any]:
    """Return the reading options for an entry of `sheet_choices`."""
    return {"sheet": None if key is ALL_SHEETS else key, "all_sheets": key is ALL_SHEETS}


class ImportDialog(Dialog):
    def __init__(
        self, parent: QWidget, jobs: Jobs, input: Input, accepted: Callable[[ReadOptions], None]
    ) -> None:
        super().__init__(parent, "Import options", Button.Ok | Button.Cancel)
        self._jobs, self._input = jobs, input
        self.choices: dict[str, Choice] = {}
        form = QGridLayout()
        form.setHorizontalSpacing(12)
        form.setVerticalSpacing(3)
        for place, (field, (name, options)) in enumerate(_FIELDS.items()):
            choice = self.choices[field] = Choice(
                name, partial(self._set, field), {None: "Automatic", **options}
            )
            choice.show_key(getattr(input.options, field))
            line, side = divmod(place, 3)
            form.addWidget(label(name, "muted"), 2 * line, side)
            form.addWidget(choice, 2 * line + 1, side)
        self.keep_all = QCheckBox("Keep blank rows, totals and notes as rows of the table")
        self.keep_all.setChecked(input.options.keep_all)
        self.keep_all.toggled.connect(partial(self._set, "keep_all"))
        self.preview, self.summary = RowsView("Preview"), label(wrap=True)
        card = boxed(column(self.preview, margin=4), card=True)
        self.lay_out(860, 560, form, self.keep_all, (card, 1), self.summary)
        self.accepted.connect(lambda: accepted(self._input.options))
        self.finished.connect(lambda: jobs.cancel(_JOB))
        self._read()

    def _set(self, field: str, value: Any) -> None:
        changes = sheet_options(value) if field == "sheet" else {field: value}
        self._input = self._input.with_options(**changes)
        self._read()

    def _read(self) -> None:
        input = self._input
        self._jobs.start(
            _JOB,
            "view",
            lambda job: read_preview(input, progress=job),
            self._show,
            failed=self._refuse,
        )

    def _show(self, table: Table) -> None:
        self.preview.show_rows(table, None, np.arange(min(100, table.n_rows)))
        sheets = sheet_choices(table)
        self.choices["sheet"].offer({None: "Automatic", **sheets})
        for field, choice in self.choices.items():
            asked, found = getattr(self._input.options, field), getattr(table.reading, field)
            choice.show_key(asked)
            if asked is None and found is not None:
                name = _FIELDS[field][1].get(found, str(found))
                choice.setItemText(0, shortened(f"Automatic: {name}", 60))
        if self._input.options.all_sheets:
            self.choices["sheet"].show_key(ALL_SHEETS)
        self.choices["sheet"].setEnabled(bool(sheets))
        for field in ("separator", "encoding"):
            self.choices[field].setEnabled(getattr(table.reading, field) is not None)
        numbers = sum(column.kind == "number" for column in table.columns)
        said = f"{plural(len(table.columns), 'column')}, {numbers:,} of them read as numbers."
        self._say(" ".join([said, *(notice.text for notice in table.notices[:3])]), "muted")

    def _refuse(self, error: UserError) -> None:
        self.preview.show_rows(None, None, np.arange(0))
        self._say(str(error), "error")

    def _say(self, words: str, role: str) -> None:
        self.summary.setText(shortened(words, 500))
        set_role(self.summary, role)
        self.buttons.button(Button.Ok).setEnabled(role != "error")
