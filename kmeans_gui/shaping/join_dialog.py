"""The dialog that adds or changes the step which joins another table's columns by key."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QStackedWidget, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import join_names
from kmeans_core.shape.assist.editing import Preview
from kmeans_core.shape.join_notices import Matches, RepeatedKeys, refuse_no_match
from kmeans_core.shape.steps import Aggregate, Join, Step
from kmeans_core.shape.steps.join import JoinedColumn, JoinKey, words_for_keys
from kmeans_core.tables.column_names import free_name
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.table import Table
from kmeans_gui.base import text
from kmeans_gui.document.document import Document
from kmeans_gui.shaping.formula_edit import FormulaEdit
from kmeans_gui.shaping.step_dialog import StepDialog, StepPosition, Unfinished
from kmeans_gui.widgets.controls import (
    STRETCH,
    Choice,
    OneLine,
    boxed,
    column,
    label,
    row,
    scrolled,
    tool_button,
)
from kmeans_gui.widgets.file_dialogs import ask_for_table
from kmeans_gui.widgets.tick_list import TickList

_CASE_TIP = "Count ids such as ab12 and AB12 as one."


@dataclass(frozen=True)
class TableToJoin:
    """Holds the table that the dialog offers to join, and the keys suggested for it."""

    name: str  # the name by which steps refer to the table
    table: Table
    # The suggested join keys: the likeliest, and any that match nearly as well.
    choices: Sequence[Sequence[JoinKey]]
    # A function that opens the join dialog again, for another file or sheet.
    reopen: Callable[[Input], None]


class _KeyLine(QFrame):
    def __init__(self, key: JoinKey, dialog: "JoinDialog") -> None:
        super().__init__()
        self.own = Choice("Key in this table", dialog.keys_changed, dialog.titles, width=16)
        theirs = {name: name for name in dialog.their_names}
        self.theirs = Choice("Key in the other table", dialog.keys_changed, theirs, width=16)
        self.own.show_key(key.column)
        self.theirs.show_key(key.theirs)
        self.remove = tool_button("Remove this key", lambda: dialog.remove_key(self), icon="close")
        words = label("here, and", "muted"), label("there", "muted")
        self.setLayout(row((self.own, 1), words[0], (self.theirs, 1), words[1], self.remove))


class _SummaryLine(QFrame):
    def __init__(self, summary: Aggregate, dialog: "JoinDialog") -> None:
        super().__init__()
        self.name = QLineEdit(summary.name)
        self.name.setAccessibleName("Name")
        self.formula = FormulaEdit("Formula", dialog.their_names, lines=1, in_summary=True)
        self.formula.setPlainText(summary.formula)
        self.formula.setPlaceholderText("Such as: sum(Quantity * [Unit price])")
        self.remove = tool_button(
            "Remove this summary", lambda: dialog.remove_summary(self), icon="close"
        )
        self.setLayout(row((self.name, 1), label("=", "muted"), (self.formula, 2), self.remove))
        self.name.textChanged.connect(dialog.changed)
        self.formula.textChanged.connect(dialog.changed)


class JoinDialog(StepDialog):
    def __init__(
        self, parent: QWidget, document: Document, place: StepPosition, other: TableToJoin
    ) -> None:
        super().__init__(parent, document, place, "Change table" if place.old else "Add a table")
        self._other, self._old = other, place.old.join if place.old else None
        table = other.table
        self.their_names = [each.name for each in table.columns]
        self.key_lines: list[_KeyLine] = []
        self.summary_lines: list[_SummaryLine] = []
        # Whether keys match regardless of upper or lower case; None until that is chosen.
        self._ignores_case: bool | None = None

        sheets = {sheet: sheet for sheet in table.sheets}
        sheet_word = "Table" if table.input.database else "Sheet"
        self.sheet = Choice(sheet_word, self._choose_sheet, sheets, width=14)
        self.sheet.show_key(table.reading.sheet)
        can_choose = len(sheets) > 1 and table.input.can_be_reopened()
        self.other_file = tool_button("Other file…", self._choose_file, role="link")
        title = OneLine(other.name, "headline")
        top = row(
            (title, 1), *[label(sheet_word, "muted"), self.sheet] * can_choose, self.other_file
        )

        self._keys = column(spacing=4)
        self.add_key = tool_button("Add a key", self._add_further_key, role="link")
        self.ignore_case = QCheckBox("Ignore letter case")
        self.ignore_case.setToolTip(text.tip(_CASE_TIP))
        self.ignore_case.clicked.connect(self._choose_case)
        match = row(label("Match the rows by", "heading"), STRETCH, self.ignore_case, self.add_key)

        self.summarise = QCheckBox("Summarise it first, to one row for each key")
        self.summarise.hide()  # hide the option to summarise until a key is found to repeat
        self.columns = TickList("columns")
        self.about_summary = label(role="muted", wrap=True)
        self._summaries = column(self.about_summary, spacing=4)
        self.add_summary = tool_button("Add a summary", self._add_blank_summary, role="link")
        listed = scrolled(
            boxed(column(self._summaries, row(self.add_summary, STRETCH), STRETCH, margin=6))
        )
        listed.setProperty("role", "boxed")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.columns)
        self._pages.addWidget(listed)
        adds = label("Add these columns", "heading")
        adds.setMinimumHeight(self.summarise.sizeHint().height())
        self.lay_out(
            720, 620, top, column(match, self._keys, spacing=4), row(adds, STRETCH, self.summarise),
            (self._pages, 1), self.preview, self.outcome,
        )  # fmt: skip

        old = self._old
        if old and old.summaries is not None:
            self.summarise.show()
            self.summarise.setChecked(True)
            self._pages.setCurrentIndex(1)
            self._add_summaries(old.summaries)
        copied = {each.theirs for each in old.columns} if old and not old.summaries else None
        self._unticked = set(self.their_names) - copied if copied else set()
        for key in next(iter(other.choices), [JoinKey(self.names[0], self.their_names[0])]):
            self._add_key(key)
        self.columns.changed.connect(self._ticks_changed)
        self.summarise.toggled.connect(self._switch)
        self.keys_changed()

    def steps(self) -> tuple[Step, ...]:
        old, table = self._old, self._other.table
        summaries = self._typed_summaries() if self.summarise.isChecked() else None
        chosen = [str(name) for name in self.columns.ticked]
        if summaries is not None:
            chosen = [summary.name for summary in summaries]
        elif not chosen:
            raise Unfinished("Tick the columns to add.")
        # Keep the names that columns already have, since later steps and the settings use them.
        names = {each.theirs: each.name for each in old.columns} if old else {}
        columns = tuple(JoinedColumn(names.get(theirs, theirs), theirs) for theirs in chosen)
        sheet = table.reading.sheet if len(table.sheets) > 1 and not table.input.database else None
        return (Join(self._other.name, self._chosen_keys(), columns, summaries, sheet),)

    def effect(self, previews: list[Preview]) -> str:
        step, notices = previews[0].step.join, previews[0].notices
        assert step is not None
        self.ignore_case.setChecked(any(key.ids == "loose" for key in step.on))
        if step.summaries and not self.summary_lines:
            self._add_summaries(step.summaries)
        refuse_no_match(notices, [step.table])
        words = [notice.text for notice in notices if isinstance(notice, Matches)]
        choices = [words_for_keys(keys) for keys in self._other.choices]
        if len(choices) > 1 and step.key_words() == choices[0]:
            words.insert(0, f"Check the key, as {choices[1]} fits too.")
        if renamed := [each for each in step.columns if each.name != each.theirs]:
            verb = "becomes" if len(renamed) == 1 else "become"
            old, new = (join_names([getattr(c, n) for c in renamed]) for n in ("theirs", "name"))
            words.append(f"Its {old} {verb} {new}.")
        others = [n.text for n in notices if not isinstance(n, Matches)]
        if step.summaries is None:
            return " ".join([*words, *others])
        self.about_summary.setText(" ".join(t.removeprefix(f"{step.table}: ") for t in others))
        self.about_summary.setVisible(bool(others))
        return " ".join(words)

    def refusal(self, error: UserError) -> str:
        if not isinstance(error, RepeatedKeys):
            return super().refusal(error)
        self.summarise.show()
        return f"{error.problem} Tick “Summarise it first”, or add a key."

    def keys_changed(self, _: object = None) -> None:
        for line in self.key_lines:
            line.remove.setEnabled(len(self.key_lines) > 1)
        keys = {line.theirs.key for line in self.key_lines}
        offered = [name for name in self.their_names if name not in keys]
        self.columns.offer(dict.fromkeys(offered, ""), set(offered) - self._unticked)
        self.changed()

    def remove_key(self, line: _KeyLine) -> None:
        self.key_lines.remove(line)
        _discard(line)
        self.keys_changed()

    def remove_summary(self, line: _SummaryLine) -> None:
        self.summary_lines.remove(line)
        _discard(line)
        # Keep one blank summary line, since an empty list would bring the suggestions back.
        if not self.summary_lines:
            self._add_blank_summary()
        self.changed()

    def _chosen_keys(self) -> tuple[JoinKey, ...]:
        kept = {(key.column, key.theirs): key.ids for key in (self._old.on if self._old else ())}
        keys = []
        for pair in dict.fromkeys((line.own.key, line.theirs.key) for line in self.key_lines):
            rule = kept.get(pair)
            is_number = self.place.table.column(pair[0]).kind == "number"
            if self._ignores_case is not None and not is_number:
                rule = "loose" if self._ignores_case else "exact"
            keys.append(JoinKey(*pair, rule))
        return tuple(keys)

    def _typed_summaries(self) -> tuple[Aggregate, ...]:
        lines = self.summary_lines
        if blank := [line for line in lines if not line.formula.formula.strip()]:
            raise Unfinished(f"Type a formula for {blank[0].name.text()}, or remove it.")
        return tuple(Aggregate(" ".join(n.name.text().split()), n.formula.formula) for n in lines)

    def _add_key(self, key: JoinKey) -> None:
        self.key_lines.append(line := _KeyLine(key, self))
        self._keys.addWidget(line)

    def _add_further_key(self) -> None:
        """Add a pair of join keys, preset to an unused column name that both tables have."""
        used = {line.theirs.key for line in self.key_lines}
        spare = [name for name in self.their_names if name not in used] or self.their_names
        name = next((name for name in spare if name in self.names), spare[0])
        self._add_key(JoinKey(name, name))
        self.keys_changed()

    def _add_summaries(self, summaries: Sequence[Aggregate]) -> None:
        for summary in summaries:
            self.summary_lines.append(line := _SummaryLine(summary, self))
            self._summaries.addWidget(line)

    def _add_blank_summary(self) -> None:
        taken = [line.name.text() for line in self.summary_lines]
        self._add_summaries([Aggregate(free_name("New column", taken), "")])
        self.summary_lines[-1].formula.setFocus()
        self.changed()

    def _ticks_changed(self) -> None:
        ticked = set(self.columns.ticked)
        self._unticked = {str(name) for name in self.columns.items if name not in ticked}
        self.changed()

    def _switch(self, summarises: bool) -> None:
        self._pages.setCurrentIndex(int(summarises))
        self.changed()

    def _choose_case(self, ignores: bool) -> None:
        self._ignores_case = ignores
        self.changed()

    def _choose_sheet(self, sheet: str) -> None:
        self.reject()
        self._other.reopen(self._other.table.input.with_options(sheet=sheet))

    def _choose_file(self) -> None:
        if path := ask_for_table(self, "Table to add"):
            self.reject()
            self._other.reopen(input_of(path))


def _discard(line: QWidget) -> None:
    line.hide()
    line.deleteLater()
