"""Runs changed filters, formulas and summaries on a worker, and holds the resulting table."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.locking import lock_of
from kmeans_core.run.reshaping import StepChange, change_steps
from kmeans_core.run.result import Result
from kmeans_core.run.row_map import RowMap
from kmeans_core.run.segments.given_names import record_names
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.steps import Step
from kmeans_core.shape.working import Working
from kmeans_core.tables.table import Table
from kmeans_gui.document.history import History
from kmeans_gui.document.jobs import Job, Jobs
from kmeans_gui.document.messages import Messages
from kmeans_gui.document.state import State

_TITLE = "Shaping the table"
_UNPINNED = Notice(
    "unpinned",
    "A row now stands for something else, so the pinned runs are unpinned. Undo brings them back.",
)


class Reshaper(QObject):
    """Runs changed data steps in the background, and adopts them only once they have succeeded."""

    started = Signal()
    failed = Signal()

    def __init__(
        self, parent: QObject, jobs: Jobs, messages: Messages, history: History,
        push: Callable[[str, State], None],
    ) -> None:  # fmt: skip
        super().__init__(parent)
        self._jobs, self._messages, self._history, self._push = jobs, messages, history, push
        self.working: Working | None = None
        self.tables: WorkingTables | None = None
        self._steps_on_the_way: tuple[Step, ...] = ()

    @property
    def source(self) -> Table | None:
        return self.tables.source if self.tables else None

    @property
    def running(self) -> bool:
        return self._jobs.running("reshape") is not None

    @property
    def steps_wanted(self) -> tuple[Step, ...]:
        """Return the data steps that are being run or, if none are, the current ones."""
        return self._steps_on_the_way if self.running else self._history.state.recipe.steps

    def take_table_of(self, recipe: Recipe) -> None:
        """Switch to the table that these settings produce, and cancel any being computed."""
        assert self.tables is not None
        self._jobs.cancel("reshape")
        self.working = self.tables.get(recipe)

    def same_table(self, recipe: Recipe) -> bool:
        """Return whether these settings produce the same table to cluster as the current ones."""
        tables = self.tables
        return tables is None or tables.key(recipe) == tables.key(self._history.state.recipe)

    def reshape(
        self, text: str, wanted: Recipe, earlier: Baseline | None = None, **changes: Any
    ) -> None:
        """Switch to settings that produce another table. If their steps fail, nothing changes.

        `earlier` has the column defaults that `wanted` started from, if not the current ones.
        `changes` are other fields of the state that change in the same undoable action.
        """
        tables, working, began = self.tables, self.working, self._history.state
        assert tables is not None and working is not None
        is_finished = replace(began, **changes).is_finished

        def work(job: Job) -> StepChange:
            return change_steps(
                tables, working, wanted, earlier or began.baseline, job,
                is_finished=is_finished, past=[run.recipe for run in began.past],
            )  # fmt: skip

        def done(found: StepChange) -> None:
            state = self._history.state
            # If the user edited the settings while the steps ran, run the steps again with those
            # edits.
            if earlier is None and state.recipe != began.recipe:
                rest = {name: value for name, value in changes.items() if name != "looks"}
                self.reshape(text, began.replay_on(state.recipe, wanted), **rest)
                return
            tables.put(found.recipe, found.working)
            # Detect whether a cluster was renamed while the steps ran, so that the new name is not
            # lost.
            was_stale = state.names is not began.names
            fresh = {name: v for name, v in changes.items() if not (was_stale and name == "looks")}
            self._push(text, replace(state, **fresh).after(found))
            if state.pinned and not self._history.state.pinned:
                self._messages.add("event", [_UNPINNED])

        def failed(error: UserError) -> None:
            self._messages.tell_error("event", error)
            self.failed.emit()

        self._steps_on_the_way = wanted.steps
        self._jobs.start("reshape", "fit", work, done, title=_TITLE, failed=failed)
        self.started.emit()

    def restore(self, text: str, run: Result) -> None:
        """Go back to a run that the user stored, with its settings, names and table."""

        def enter(baseline: Baseline) -> None:
            assert self.tables is not None and self.working is not None
            self.tables.put(run.recipe, run.working)
            state = self._history.state
            names = record_names(state.names_after(RowMap.between(self.working, run.working)), run)
            restored = State(
                run.recipe, names, state.pinned, baseline, run.looks,
                is_finished=state.is_finished, past=state.past,
                lock=lock_of(run) if run.recipe.kept_from else None,
            )  # fmt: skip
            self._push(text, restored)

        def look_at_columns(job: Job) -> Baseline:
            return Baseline.of(run.working, job).without_auto()

        if self.same_table(run.recipe):
            enter(self._history.state.baseline.without_auto())
        else:
            self._steps_on_the_way = run.recipe.steps
            self._jobs.start("reshape", "fit", look_at_columns, enter, title=_TITLE)
