"""Which columns to cluster on, and what to do with the selected one."""

import re
from typing import Any

from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QGridLayout, QLineEdit

from kmeans_core.recipe.choices import TRANSFORMS
from kmeans_core.recipe.recipe import MAX_WEIGHT
from kmeans_gui.base import text
from kmeans_gui.document.document import Document
from kmeans_gui.widgets.column_list import ColumnList
from kmeans_gui.widgets.controls import (
    STRETCH,
    Choice,
    OneLine,
    column,
    label,
    leave_undo_to_the_window,
    row,
    rule,
    search_box,
    set_quietly,
    tool_button,
)

_KINDS = {"number": "Number", "category": "Category", "date": "Date", "text": "Text"}
_TRANSFORM_TIP = "A log or a square root keeps a few very large values from deciding the clusters."
_WEIGHT_TIP = "Multiplies the scaled column: at 2, a difference in it counts double."
_MISSING_TIP = 'Values that stand for "unknown", such as 0 or 999. Put ; between several.'


class ColumnsPanel(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        document.opened.connect(self._start_over)
        self.search = search_box("Search columns")
        self.use_all = tool_button(
            "All",
            lambda: self._use_listed(True),
            role="link",
            tip="Use every listed column of numbers or categories.",
        )
        self.use_none = tool_button(
            "None", lambda: self._use_listed(False), role="link", tip="Use no listed column."
        )
        self.list = ColumnList(document)
        self._count, self._name = label(role="muted"), OneLine(role="heading")
        self.transform = Choice(
            "Transform",
            lambda key: self._change("Transform", transform=key),
            TRANSFORMS,
        )
        self.weight = QDoubleSpinBox(minimum=0.01, maximum=MAX_WEIGHT, singleStep=0.5)
        self.weight.setKeyboardTracking(False)
        self.weight.setAccessibleName("Weight")
        self.weight.setMinimumWidth(50)
        self.kind = Choice(
            "Read as", self._read_as, _KINDS, "What kind of values the column holds."
        )
        self.unknown = QLineEdit(placeholderText="such as 999")
        self.unknown.setAccessibleName("Means missing")
        self.unknown.setToolTip(text.tip(_MISSING_TIP))
        leave_undo_to_the_window(self.weight)
        leave_undo_to_the_window(self.unknown)
        details = QGridLayout()
        details.setHorizontalSpacing(8)
        details.setVerticalSpacing(2)
        self._fields = (self.transform, self.weight, self.kind, self.unknown)
        for place, field in enumerate(self._fields):
            line, side = divmod(place, 2)
            details.addWidget(label(field.accessibleName(), "muted"), 2 * line, side)
            details.addWidget(field, 2 * line + 1, side)
            details.setColumnStretch(side, 1)
        heading = row(
            label("Columns", "heading"), self._count, STRETCH, self.use_all, self.use_none
        )
        self.setLayout(column(heading, self.search, (self.list, 1), rule(), self._name, details))

        self.search.textChanged.connect(self._search)
        self.weight.valueChanged.connect(lambda weight: self._change("Weigh", weight=weight))
        self.unknown.editingFinished.connect(self._mark_missing)
        self.list.selectionModel().currentChanged.connect(self._show_column)
        self.list.columns.dataChanged.connect(self._show_column)

    def _start_over(self) -> None:
        self.search.clear()
        self._search("")

    def _search(self, words: str) -> None:
        model = self.list.columns
        model.search(words)
        first_used = next((i for i in range(model.rowCount()) if model.choice(i).used), 0)
        self.list.setCurrentIndex(model.index(first_used))
        self.list.scrollToTop()
        self._show_column()

    def _show_column(self) -> None:
        recipe, choice = self._document.recipe, self.list.current
        self._count.setText(f"{len(recipe.used):,} of {len(recipe.columns):,} used")
        self._name.say(choice.name if choice else "No column matches")
        for field in self._fields:
            field.setEnabled(choice is not None)
        if choice is None or self._document.table is None:
            return
        kind = choice.kind or self._document.table.column(choice.name).kind
        self.transform.show_key(choice.transform)
        self.transform.setEnabled(kind == "number")
        advice = self._document.advice[choice.name]
        self.transform.setToolTip(text.tip(_TRANSFORM_TIP, advice.transform_reason))
        set_quietly(self.weight, choice.weight)
        self.weight.setEnabled(recipe.why_no_weights is None)
        self.weight.setToolTip(text.tip(recipe.why_no_weights or _WEIGHT_TIP))
        self.kind.show_key(kind)
        if not (self.unknown.hasFocus() and self.unknown.isModified()):
            self.unknown.setText("; ".join(choice.missing_values))

    def _change(self, verb: str, **changes: Any) -> None:
        if choice := self.list.current:
            recipe = self._document.recipe.with_columns(choice.name, **changes)
            self._document.edit(f"{verb} {choice.name}", recipe=recipe)

    def _read_as(self, kind: str) -> None:
        if (choice := self.list.current) and (table := self._document.table):
            found = table.column(choice.name).kind
            transform = choice.transform if kind == "number" else "none"
            self._change("Reread", kind=None if kind == found else kind, transform=transform)

    def _mark_missing(self) -> None:
        self.unknown.setModified(False)
        values = (value.strip() for value in re.split(r";|,\s", self.unknown.text()))
        self._change("Mark missing values in", missing_values=tuple(filter(None, values)))

    def _use_listed(self, used: bool) -> None:
        document, names = self._document, self.list.columns.names
        if used and (table := document.table):  # free text could only make the run fail
            kinds = {column.name: column.kind for column in table.columns}
            names = [n for n in names if document.advice[n].role or kinds[n] == "category"]
        recipe = document.recipe.with_columns(*names, used=used)
        document.edit("Use all columns" if used else "Use no columns", recipe=recipe)
