"""The Columns panel: ticks the columns to cluster on, and edits the selected columns' settings."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QGridLayout, QLineEdit, QMenu, QToolButton

from kmeans_core.recipe.choices import TRANSFORMS
from kmeans_core.recipe.recipe import MAX_WEIGHT, Recipe
from kmeans_gui.base import text
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.shaping.column_menu import ColumnMenu
from kmeans_gui.widgets.column_list import COLUMNS_AT_A_GLANCE, ColumnList, in_brief
from kmeans_gui.widgets.controls import (
    STRETCH,
    Choice,
    boxed,
    column,
    fold_button,
    label,
    leave_undo_to_the_window,
    row,
    rule,
    search_box,
    set_quietly,
    tool_button,
)

_KINDS = {"number": "Number", "category": "Category", "date": "Date", "text": "Text"}
_SHOWINGS = _ALL, _USED_ONLY, _BY_IMPORTANCE = "All columns", "Used only", "By importance"
_MIXED = "Mixed"
_FOLD_TIP = "The transform, weight, kind and missing values of the selected columns."
_UNFOLDED = "columns/unfolded"
_TRANSFORM_TIP = "A log or a square root keeps a few very large values from deciding the clusters."
_WEIGHT_TIP = "Multiplies the scaled column: at 2, a difference in it counts double."
_MISSING_TIP = 'Values that stand for "unknown", such as 0 or 999. Put ; between several.'


def _show_shared(box: Choice, keys: set[str]) -> None:
    box.setPlaceholderText(_MIXED)
    box.setCurrentIndex(box.keys.index(min(keys)) if len(keys) == 1 else -1)


class ColumnsPanel(QFrame):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._showing = _ALL
        self._ranking: list[str] = []
        # The column names before the latest step, to detect added ones.
        self._known: set[str] = set()
        document.about_to_open.connect(lambda: self._known.clear())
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
        self.showing = self._showing_button()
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
        self.unknown = QLineEdit()
        self.unknown.setAccessibleName("Missing values")
        self.unknown.setToolTip(text.tip(_MISSING_TIP))
        leave_undo_to_the_window(self.weight)
        leave_undo_to_the_window(self.unknown)
        details = QGridLayout()
        details.setContentsMargins(0, 0, 0, 0)
        details.setHorizontalSpacing(8)
        details.setVerticalSpacing(2)
        self._fields = (self.transform, self.weight, self.kind, self.unknown)
        for place, field in enumerate(self._fields):
            line, side = divmod(place, 2)
            details.addWidget(label(field.accessibleName(), "muted"), 2 * line, side)
            details.addWidget(field, 2 * line + 1, side)
            details.setColumnStretch(side, 1)
        heading = row(
            label("Columns", "heading"),
            self.showing,
            STRETCH,
            self.use_all,
            self.use_none,
            spacing=2,
        )
        fields = boxed(details)
        self.fold = fold_button("Column settings", fields, _FOLD_TIP)
        self.fold.setChecked(bool(QSettings().value(_UNFOLDED, False, bool)))
        self.fold.toggled.connect(lambda shown: QSettings().setValue(_UNFOLDED, shown))
        parts = heading, self.search, (self.list, 1), rule(), self.fold, fields
        self.setLayout(column(*parts, spacing=4))

        self.search.textChanged.connect(lambda: self._list())
        self.weight.valueChanged.connect(self._weigh)
        self.unknown.editingFinished.connect(self._mark_missing)
        self.list.selectionModel().selectionChanged.connect(self._show_column)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        document.edited.connect(self._list)
        document.result_changed.connect(self._rank)

    def _showing_button(self) -> QToolButton:
        button = tool_button(
            "Columns to list", None, role="drop", tip="Choose how they are listed."
        )
        menu, group = QMenu(button), QActionGroup(button)
        for showing in _SHOWINGS:
            action = group.addAction(menu.addAction(showing, partial(self._show_by, showing)))
            action.setCheckable(True)
            action.setChecked(showing == self._showing)
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def _start_over(self) -> None:
        """List a new table's columns, and select any added ones, or else the same as before."""
        names, known, selected = list(self._document.advice), self._known, self.list.selected
        self._ranking, self._known = [], set(names)
        self.list.columns.show_names([])
        added = [name for name in names if name not in known]
        if added or not known:
            self.search.clear()
        self.search.setVisible(len(names) > COLUMNS_AT_A_GLANCE or bool(self.search.text()))
        self._list(added if known and known <= self._known and added else selected if known else [])

    def _show_by(self, showing: str) -> None:
        self._showing = showing
        self._list()
        self._rank()

    def _list(self, selecting: list[str] | None = None) -> None:
        recipe, wanted = self._document.recipe, self.search.text().strip().casefold()
        names = [
            name
            for name in self._document.advice
            if wanted in f"{name}\n{self.list.columns.title(name)}".casefold()
        ]
        if self._showing == _USED_ONLY:
            names = [name for name in names if recipe.choice(name).used]
        elif self._showing == _BY_IMPORTANCE:
            places = {name: place for place, name in enumerate(self._ranking)}
            names.sort(key=lambda name: places.get(name, len(places)))
        if names != self.list.columns.names:
            kept = set(selecting or self.list.selected).intersection(names)
            self.list.columns.show_names(names)
            first = [name for name in names if recipe.choice(name).used][:1] or names[:1]
            self.list.select([*kept] or first)
        self._show_column()

    def _rank(self) -> None:
        """Rank the columns by how much they differ between clusters, with the used ones first."""
        findings = self._document.findings
        if findings is None or self._showing != _BY_IMPORTANCE:
            return

        def work(job: Job) -> list[str]:
            profiles = (*findings.used_profiles(job), *findings.other_profiles(job))
            return [found.column.name for found in profiles]

        def done(ranking: list[str]) -> None:
            self._ranking = ranking
            self._list()

        self._document.jobs.start("importance", "view", work, done)

    def _show_menu(self, place: QPoint) -> None:
        if names := self.list.selected:
            menu = ColumnMenu(self.list, self._document, names)
            menu.offer_for_columns()
            menu.popup(self.list.viewport().mapToGlobal(place))

    def _kind(self, name: str) -> str:
        table, choice = self._document.table, self._document.recipe.choice(name)
        assert table is not None
        return "number" if choice.order else choice.kind or table.column(name).kind

    def _show_column(self) -> None:
        """Fill the fields for the selected columns. A field whose values differ shows "Mixed"."""
        recipe, advice, names = self._document.recipe, self._document.advice, self.list.selected
        self.showing.setText(f"{len(recipe.used):,} of {len(advice):,} used")
        nothing = "No column selected" if self.list.columns.names else "No column matches"
        titles = [self.list.columns.title(name) for name in names]
        self.fold.setText(f"Settings of {text.caption(in_brief(titles), 24)}" if names else nothing)
        for field in self._fields:
            field.setEnabled(bool(names))
        if not names:
            return
        choice, *_ = choices = [recipe.choice(name) for name in names]
        _show_shared(self.transform, {each.transform for each in choices})
        self.transform.setEnabled(all(self._kind(name) == "number" for name in names))
        self.transform.setToolTip(text.tip(_TRANSFORM_TIP, advice[choice.name].transform_reason))
        set_quietly(self.weight, choice.weight)
        why_not = self._for_weights().why_no_weights
        self.weight.setEnabled(why_not is None)
        self.weight.setToolTip(text.tip(why_not or _WEIGHT_TIP))
        _show_shared(self.kind, {*map(self._kind, names)})
        is_mixed = any(each.missing_values != choice.missing_values for each in choices)
        self.unknown.setPlaceholderText(_MIXED if is_mixed else "such as 999")
        if not (self.unknown.hasFocus() and self.unknown.isModified()):
            self.unknown.setText("" if is_mixed else "; ".join(choice.missing_values))

    def _change(self, verb: str, **changes: Any) -> None:
        if names := self.list.selected:
            recipe = self._document.recipe.with_columns(*names, **changes)
            self._document.edit(f"{verb} {in_brief(names)}", recipe=recipe)

    def _for_weights(self) -> Recipe:
        """Return settings in which column weights count: an automatic distance becomes Euclidean.

        Other distances ignore weights, and a user's setting overrules Auto, as on the command line.
        """
        recipe = self._document.recipe
        is_autos = self._document.auto_reason("distance")
        return replace(recipe, distance="plain") if is_autos else recipe

    def _weigh(self, weight: float) -> None:
        if names := self.list.selected:
            recipe = self._for_weights().with_columns(*names, weight=weight)
            self._document.edit(f"Weigh {in_brief(names)}", recipe=recipe)

    def _read_as(self, kind: str) -> None:
        recipe, table, names = self._document.recipe, self._document.table, self.list.selected
        if table is None or not names:
            return
        for name in (name for name in names if self._kind(name) != kind):
            as_found = kind == table.column(name).kind
            recipe = recipe.with_columns(
                name, kind=None if as_found else kind, transform="none", order=()
            )
        self._document.edit(f"Reread {in_brief(names)}", recipe=recipe)

    def _mark_missing(self) -> None:
        # Do nothing if the field was not edited, or tabbing through it would copy one column's
        # codes for "missing" to the other selected ones.
        if not self.unknown.isModified():
            return
        self.unknown.setModified(False)
        values = (value.strip() for value in re.split(r";|,\s", self.unknown.text()))
        self._change("Mark missing values in", missing_values=tuple(filter(None, values)))

    def _use_listed(self, used: bool) -> None:
        document, names = self._document, self.list.columns.names
        if used and (table := document.table):  # skip free text, which cannot be clustered
            kinds = {column.name: column.kind for column in table.columns}
            names = [
                n
                for n in names
                if document.advice[n].meaning.varies and kinds[n] in ("number", "category")
            ]
        recipe = document.recipe.with_columns(*names, used=used)
        document.edit("Use all columns" if used else "Use no columns", recipe=recipe)
