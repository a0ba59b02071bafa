"""The base of the step dialogs: a live preview, and an OK that accepts only steps that run."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractItemView, QTableWidget, QTableWidgetItem, QWidget

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import percent, plural, shortened
from kmeans_core.shape.assist.editing import Preview, preview_step, replaced
from kmeans_core.shape.formula.tokens import FormulaError
from kmeans_core.shape.steps import Step
from kmeans_core.shape.working import NoRowsInSample
from kmeans_core.tables.table import Table
from kmeans_gui.dialogs.dialog import Button, Dialog
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.shaping.formula_edit import FormulaEdit
from kmeans_gui.widgets.controls import label, set_role
from kmeans_gui.widgets.grid_view import CELL_RIGHT

_PAUSE_MS = 120  # the pause in typing after which the preview is computed
_PREVIEW_ROWS = 4
_OF_SAMPLE = "This preview is of the sample; OK runs the step on all rows. "
_JOB = "step preview"


@dataclass(frozen=True)
class StepPosition:
    """The position in the list of steps that a dialog edits, and the table just before it."""

    index: int
    table: Table
    old: Step | None = None  # the step that is being changed

    def among(self, steps: tuple[Step, ...], new: tuple[Step, ...]) -> tuple[Step, ...]:
        """Return `steps` with the `new` ones inserted here, in place of any step being changed."""
        if self.old:
            steps, new = replaced(steps, self.index, new[0]), new[1:]
        cut = self.index + bool(self.old)
        return (*steps[:cut], *new, *steps[cut:])


class Unfinished(UserError):
    """Raised while the dialog is not fully filled in. It is shown as a hint, not an error."""


class StepDialog(Dialog):
    """A dialog whose subclass implements `steps`, and calls `changed` after each edit."""

    def __init__(
        self, parent: QWidget, document: Document, place: StepPosition, title: str
    ) -> None:
        super().__init__(parent, title, Button.Ok | Button.Cancel)
        self.document, self.place = document, place
        self.names = [column.name for column in place.table.columns]
        self.titles = {name: document.recipe.title(name) for name in self.names}
        self.outcome = label(wrap=True)
        self.outcome.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.preview = _PreviewTable()
        # The whole list of steps with this change, once a preview has shown that it runs.
        self._checked: tuple[Step, ...] | None = None
        self._accept_when_checked = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._check)
        self.finished.connect(self._stop)
        # Close the dialog when the table that it was about is replaced.
        document.opened.connect(self.reject)

    def steps(self) -> tuple[Step, ...]:
        raise NotImplementedError

    @property
    def checking(self) -> bool:
        return self._pause.isActive() or self.document.jobs.running(_JOB) is not None

    def changed(self, *_: Any) -> None:
        self._stop()
        self._checked, self._accept_when_checked = None, False
        self.buttons.button(Button.Ok).setEnabled(True)
        self._pause.start()

    def accept(self) -> None:
        if self._checked is not None:
            self.document.edit_recipe(self.windowTitle(), steps=self._checked)
            super().accept()
        else:
            self._accept_when_checked = True
            self._check()

    def _stop(self) -> None:
        self._pause.stop()
        self.document.jobs.cancel(_JOB)

    def _check(self) -> None:
        self._stop()
        tables, recipe, first = (
            self.document.reshaper.tables,
            self.document.recipe,
            self.place.index,
        )
        assert tables is not None
        try:
            new = self.steps()
            steps = self.place.among(recipe.steps, new)
        except UserError as error:
            self._refuse(error)
            return

        # Check the lock before previewing: locked clusters keep their fitted z-scores and end
        # dates, unless this change unlocks them.
        state = self.document.state
        wanted = replace(state, recipe=replace(recipe, steps=steps)).with_lock_checked(state).recipe

        def work(job: Job) -> tuple[list[Preview], bool]:
            # Run all the steps, to check that those after this one still work.
            states = tables.states(wanted, job, preview_from=first)
            pairs = pairwise(states[first : first + len(new) + 1])
            previews = [preview_step(before, after, rows=_PREVIEW_ROWS) for before, after in pairs]
            return previews, states[-1].is_preview

        def failed(error: UserError) -> None:
            if isinstance(error, NoRowsInSample):
                self.say(str(error), "")
                self._allow(steps, {})
            else:
                self._refuse(error)

        self.document.jobs.start(
            _JOB, "view", work, lambda found: self._show(steps, *found), failed=failed
        )

    def _show(self, steps: tuple[Step, ...], previews: list[Preview], of_sample: bool) -> None:
        try:
            self.say(_OF_SAMPLE * of_sample + self.effect(previews), "")
        except UserError as error:
            self._refuse(error)
            return
        self._allow(steps, self.previewed(previews))

    def _allow(self, steps: tuple[Step, ...], cells: dict[str, list[str]]) -> None:
        self._checked = steps
        self.preview.show_columns(cells)
        if self._accept_when_checked:
            self.accept()

    def _refuse(self, error: UserError) -> None:
        self._accept_when_checked = False
        self.buttons.button(Button.Ok).setEnabled(False)
        self.preview.show_columns({})
        self.say(self.refusal(error), "muted" if isinstance(error, Unfinished) else "error")

    def previewed(self, previews: list[Preview]) -> dict[str, list[str]]:
        """Return the cells that the preview shows, by the title of their column."""
        return {name: cells for each in previews for name, cells in each.columns.items()}

    def effect(self, previews: list[Preview]) -> str:
        """Return what the steps do, in words. Raise `UserError` if they must not be accepted."""
        notes = dict.fromkeys(note for each in previews for note in each.notes)
        return " ".join([_effect(previews[0].step, previews), *notes])

    def refusal(self, error: UserError) -> str:
        """Point at the cause of an error, and return the words for it."""
        marked = [box.mark(error) for box in self.findChildren(FormulaEdit) if box.isVisible()]
        return error.problem if isinstance(error, FormulaError) and any(marked) else str(error)

    def say(self, words: str, role: str) -> None:
        self.outcome.setText(shortened(words, 260))
        set_role(self.outcome, role)


def _effect(step: Step, previews: list[Preview]) -> str:
    """Return a sentence on what the previewed steps do to the rows or the columns."""
    before, after = previews[0].rows_before, previews[0].rows_after
    if step.drops_rows:
        return f"Keeps {after:,} of {plural(before, 'row')} ({percent(after / before)})."
    if step.group_key:
        return f"Makes {plural(after, 'row')} from {before:,}."
    added = f"Adds {plural(sum(len(each.columns) for each in previews), 'column')}"
    blanks = max(count for each in previews for count in each.blanks.values())
    return f"{added}, blank in {blanks:,} of {plural(after, 'row')}." if blanks else f"{added}."


class _PreviewTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(False)
        self.setAccessibleName("Preview")
        self.setProperty("role", "boxed")
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        line = self.fontMetrics().height() + 7
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(line)
        self.setFixedHeight((_PREVIEW_ROWS + 1) * line + 16)

    def show_columns(self, columns: dict[str, list[str]]) -> None:
        self.setColumnCount(len(columns))
        self.setRowCount(max(map(len, columns.values()), default=0))
        self.setHorizontalHeaderLabels([shortened(name) for name in columns])
        for section, cells in enumerate(columns.values()):
            for line, cell in enumerate(cells):
                item = QTableWidgetItem(shortened(cell))
                item.setTextAlignment(CELL_RIGHT)
                self.setItem(line, section, item)
        self.resizeColumnsToContents()
