"""The control that chooses the end date of "days since" and "years since"."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QDate, Qt
from PySide6.QtWidgets import QDateEdit, QFrame

from kmeans_core.shape.formula.rewriting import counting_to, since_arguments
from kmeans_core.shape.formula.tokens import written_name, written_text
from kmeans_core.tables.table import Table, numbers_of
from kmeans_core.tables.values.display import day_text
from kmeans_gui.shaping.formula_edit import FormulaEdit
from kmeans_gui.widgets.controls import STRETCH, Choice, label, row

_ISO = Qt.DateFormat.ISODate
_TIP = "The last date moves on with each new file. The clock is never used."


class SinceDate(QFrame):
    """Picks the date that a "days since" formula counts to, and writes it into the formula."""

    def __init__(self, table: Table, formulas: Callable[[], list[FormulaEdit]]) -> None:
        super().__init__()
        self._formulas = formulas
        dates = {c.name: numbers_of(c) for c in table.columns if c.kind == "date"}
        last = np.fmax.reduce([np.fmax.reduce(days) for days in dates.values()], initial=np.nan)
        # The choices of end date, by key: False is the last date in the file, True a fixed date,
        # and a column's name that column's last date.
        ways: dict[bool | str, str] = {} if np.isnan(last) else {False: "the last date in the file"}
        if len(dates) > 1:
            ways |= {name: f"the last {name}" for name in dates}
        self.fixed = Choice("Count to", self._rewrite, ways | {True: "a fixed date"}, _TIP, 18)
        self.day = QDateEdit()
        self.day.setDisplayFormat("yyyy-MM-dd")
        self.day.setAccessibleName("The date to count to")
        self.day.setKeyboardTracking(False)
        if not np.isnan(last):
            self.day.setDate(QDate.fromString(day_text(last), _ISO))
        self.day.dateChanged.connect(self._rewrite)
        self.setLayout(row(label("Count to"), self.fixed, self.day, STRETCH))

    def follow(self) -> None:
        """Update the control from the formulas' current text."""
        calls = [found for box in self._formulas() if (found := since_arguments(box.formula))]
        self.setVisible(bool(calls))
        until = next((arguments[1] for arguments in calls if len(arguments) > 1), None)
        if until and until.value == "latest" and until.arguments:
            self.fixed.show_key(until.arguments[0].value)
        else:
            self.fixed.show_key(until is not None)
        self.day.setVisible(self.fixed.key is True)
        # A bare year, as in years_since(Born, 2014), is shown as its last day.
        day = QDate.fromString(f"{until and until.value}-12-31"[:10], _ISO)
        if day.isValid():
            self.day.blockSignals(True)
            self.day.setDate(day)
            self.day.blockSignals(False)

    def _rewrite(self, _: object) -> None:
        end = ""
        if isinstance(self.fixed.key, str):
            end = f"latest({written_name(self.fixed.key)})"
        elif self.fixed.key:
            end = written_text(self.day.date().toString(_ISO))
        for box in self._formulas():
            if (rewritten := counting_to(box.formula, end)) != box.formula:
                box.setPlainText(rewritten)
