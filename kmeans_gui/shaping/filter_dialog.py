"""The dialog that adds or changes a filter: by ticked values, a range, text or a condition."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import shortened
from kmeans_core.shape.assist.conditions import TEXT_TESTS, value_counts
from kmeans_core.shape.assist.recognising import MOST_VALUES_TO_TICK, Clicks, day_number
from kmeans_core.shape.formula.tokens import written_number
from kmeans_core.shape.steps import Filter, Step
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.display import day_text
from kmeans_gui.document.document import Document
from kmeans_gui.shaping.formula_edit import FormulaEdit
from kmeans_gui.shaping.range_bars import Bars, RangeBars
from kmeans_gui.shaping.step_dialog import StepDialog, StepPosition, Unfinished
from kmeans_gui.widgets.controls import STRETCH, Choice, boxed, column, label, row
from kmeans_gui.widgets.tick_list import TickKey, TickList

TYPED = "typed"
# A column with at most this many distinct numbers starts as a list to tick, not as a range.
_FEW_NUMBERS = 12
_EXAMPLE = "For example: Age >= 18 and Region in ('North', 'East')"
_JOB = "filter values"


@dataclass(frozen=True)
class _Facts:
    """A column's value counts, range and histogram, computed on a worker for the dialog."""

    # Each value's number of rows as text; empty if there are too many values to tick.
    counts: dict[TickKey, str]
    # The column's lowest and highest values, as one would type them.
    ends: tuple[str, str] | None = None
    bars: Bars | None = None

    @classmethod
    def of(cls, column: Column) -> "_Facts":
        counts: dict[TickKey, str] = {}
        if len(column.levels()[1]) <= MOST_VALUES_TO_TICK:
            values, blanks = value_counts(column)
            if column.numbers is None:
                values.sort(key=lambda pair: -pair[1])
            counts = {value: f"{rows:,}" for value, rows in (*values, (None, blanks)) if rows}
        if column.numbers is None or column.missing == len(column.cells):
            return cls(counts)
        low, high = (_as_typed(column, end(column.numbers)) for end in (np.nanmin, np.nanmax))
        return cls(counts, (low, high), Bars.of(column.numbers))


def first_category(table: Table) -> str:
    return next((c for c in table.columns if c.kind == "category"), table.columns[0]).name


class FilterDialog(StepDialog):
    def __init__(
        self, parent: QWidget, document: Document, place: StepPosition, start: Clicks | str | None
    ) -> None:
        """Open on the column named `start`, or with the controls of an existing filter."""
        super().__init__(parent, document, place, "Change filter" if place.old else "Filter")
        # The table column that the filter's controls currently show.
        self._shown: Column | None = None
        self._last: Clicks | None = None
        self.column = Choice("Column", self._load, self.titles, width=16)
        self.test = Choice("Test", self._show_test, {TYPED: "Typed condition"}, width=16)
        self.values = TickList("values")
        self.low, self.high, self.text = (_box(name) for name in ("From", "To", "Text"))
        self.condition = FormulaEdit("Condition", self.names, lines=4)
        ends = row(label("From"), (self.low, 1), label("to"), (self.high, 1))
        both_count = label("Type the ends or drag over the bars. Both ends count.", "muted")
        self.bars = RangeBars()
        self.bars.dragged.connect(self._show_limits)
        self._forms = {
            "values": self.values,
            "range": boxed(column(ends, both_count, (self.bars, 1))),
            "text": boxed(column(self.text, label("Letter case is ignored.", "muted"), STRETCH)),
            TYPED: boxed(column(self.condition, label(_EXAMPLE, "muted"), STRETCH)),
            "none": QWidget(),
        }
        self._stack = QStackedWidget()
        for form in self._forms.values():
            self._stack.addWidget(form)
        top = row(label("Keep rows where"), (self.column, 1), (self.test, 1))
        self.lay_out(560, 420, top, (self._stack, 1), self.outcome)
        for box in (self.low, self.high, self.text, self.condition):
            box.textChanged.connect(self.changed)
        self.values.changed.connect(self.changed)
        self.finished.connect(lambda: document.jobs.cancel(_JOB))

        if start is None and isinstance(place.old, Filter):
            self.condition.setPlainText(place.old.condition)
            start = Clicks(self.names[0], TYPED)
        # With no column given, start on the first category and focus the list of columns, so that
        # typing picks another.
        if start is None:
            start = first_category(place.table)
            self.column.is_stepping = True
            self.column.setFocus()
        self.column.show_key(start.column if isinstance(start, Clicks) else start)
        self._load(self.column.key, start if isinstance(start, Clicks) else None)

    def steps(self) -> tuple[Step, ...]:
        if self.test.key == TYPED:
            if not self.condition.formula.strip():
                raise Unfinished("Type a condition. Names complete as you type.")
            return (Filter(self.condition.formula),)
        if self._shown is None:
            raise Unfinished("Reading the column…")
        ticked, in_range = self.values.ticked, self.test.key == "range"
        clicks = Clicks(
            self._shown.name,
            self.test.key,
            frozenset(value for value in ticked if value is not None),
            None in ticked or (None not in self.values.items and len(ticked) > 0),
            _limit(self._shown, self.low.text()) if in_range else None,
            _limit(self._shown, self.high.text()) if in_range else None,
            self.text.text(),
        )
        self.bars.show_range(clicks.low, clicks.high)
        try:
            step = clicks.as_filter(self.place.table)
        except UserError as error:
            raise Unfinished(str(error)) from None
        self._last = clicks
        return (step,)

    def _load(self, name: str, start: Clicks | None = None) -> None:
        chosen, self._shown, self._last = self.place.table.column(name), None, None
        self.changed()
        self.document.jobs.start(
            _JOB, "view", lambda _: _Facts.of(chosen), lambda f: self._fill(chosen, f, start)
        )

    def _fill(self, chosen: Column, facts: _Facts, start: Clicks | None) -> None:
        self._shown = chosen
        tests = {"values": "is one of"} if facts.counts else {}
        if facts.ends:
            tests["range"] = "is in a range"
        if chosen.kind != "date":
            tests |= {test: test for test in TEXT_TESTS}
        tests |= {"blank": "is blank", "not blank": "is not blank", TYPED: "a typed condition"}
        self.test.offer(tests)
        by_range = facts.ends and not 0 < len(facts.counts) <= _FEW_NUMBERS
        self.test.show_key(start.test if start else "range" if by_range else None)

        start = start or Clicks(chosen.name, "")
        ticked = {*start.values, *[None] * start.blanks}
        self.values.search.clear()
        self.values.offer(facts.counts, ticked if start.test == "values" else facts.counts)
        for box, end in zip((self.low, self.high), facts.ends or ("", ""), strict=True):
            box.setPlaceholderText(end)
        self.bars.bars = facts.bars
        self._show_limits(start.low, start.high)
        self.text.setText(start.text)
        self._show_test(self.test.key)

    def _show_limits(self, low: float | None, high: float | None) -> None:
        for box, limit in (self.low, low), (self.high, high):
            box.setText(_as_typed(self._shown, limit) if self._shown and limit is not None else "")
        self.bars.show_range(low, high)

    def _show_test(self, test: str) -> None:
        form = "text" if test in TEXT_TESTS else test if test in self._forms else "none"
        self._stack.setCurrentWidget(self._forms[form])
        self.column.setEnabled(test != TYPED)
        if test == TYPED and self._last:  # start the typed condition from the filter clicked so far
            with suppress(UserError):
                self.condition.setPlainText(self._last.as_filter(self.place.table).condition)
        first = {"values": self.values.search, "range": self.low, "text": self.text}
        if not any(
            each.is_stepping and each is self.focusWidget() for each in (self.column, self.test)
        ):
            (first | {TYPED: self.condition}).get(form, self.test).setFocus()
        self.changed()


def _box(name: str) -> QLineEdit:
    box = QLineEdit()
    box.setAccessibleName(name)
    return box


def _as_typed(column: Column, value: float) -> str:
    return day_text(value) if column.kind == "date" else written_number(value)


def _limit(column: Column, typed: str) -> float | None:
    """Parse a typed end of a range. Return None for an empty box."""
    if not (typed := typed.strip()):
        return None
    with suppress(ValueError):
        if column.kind == "date":
            return day_number(typed)
        value = float(typed.removeprefix(column.prefix).removesuffix(column.suffix.strip()))
        if math.isfinite(value):
            return value
    like = "a date as in 2024-12-31" if column.kind == "date" else "a number as in 50000 or 1.5"
    raise UserError(f"“{shortened(typed)}” cannot be read. Write {like}.")
