"""Runs a change of the shape steps on a worker, and holds the source and the working table."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.reshaping import RowMap, StepChange, change_steps
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import remembered
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.steps import Step
from kmeans_core.shape.working import Working
from kmeans_core.tables.table import Table
from kmeans_gui.document.history import History
from kmeans_gui.document.jobs import Job, Jobs
from kmeans_gui.document.messages import EDITS_DROPPED, Messages
from kmeans_gui.document.state import State

_TITLE = "Shaping the table"
_UNPINNED = Notice(
    "unpinned",
    "A row now stands for something else, so the pinned runs are unpinned. Undo brings them back.",
)


class Reshaper(QObject):
    """A state with other steps is pushed only once its working table has been made."""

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
        """The recipe's steps, or those that are being run to take their place."""
        return self._steps_on_the_way if self.running else self._history.state.recipe.steps

    def take_table_of(self, recipe: Recipe) -> None:
        """Make the recipe's working table the present one, and drop any that is on its way."""
        assert self.tables is not None
        self._jobs.cancel("reshape")
        self.working = self.tables.get(recipe)

    def same_table(self, recipe: Recipe) -> bool:
        """Whether `recipe` has the working table of the present state."""
        tables = self.tables
        return tables is None or tables.key(recipe) == tables.key(self._history.state.recipe)

    def reshape(self, text: str, wanted: Recipe, earlier: Baseline | None = None) -> None:
        """Go to a recipe with another working table. If its steps fail, nothing changes.

        `earlier` is the baseline that `wanted` grew from, if not the present one.
        """
        tables, working, began = self.tables, self.working, self._history.state
        assert tables is not None and working is not None

        def work(job: Job) -> StepChange:
            return change_steps(tables, working, wanted, earlier or began.baseline, job)

        def done(found: StepChange) -> None:
            state = self._history.state
            if earlier is None and state.recipe != began.recipe:  # it was edited meanwhile
                self.reshape(text, began.redone_on(state.recipe, wanted))
                return
            tables.put(found.recipe, found.working)
            self._push(text, state.after(found))
            lost = [_UNPINNED] if state.pinned and not self._history.state.pinned else []
            if state.recipe.in_effect("edits") and not found.recipe.edits:
                lost.append(EDITS_DROPPED)
            if lost:  # otherwise any notice that came with the new state stays
                self._messages.tell("event", lost)

        def failed(error: UserError) -> None:
            self._messages.tell_error("event", error)
            self.failed.emit()

        self._steps_on_the_way = wanted.steps
        self._jobs.start("reshape", "fit", work, done, title=_TITLE, failed=failed)
        self.started.emit()

    def restore(self, text: str, run: Result) -> None:
        """Go back to a pinned run, just as it was, and to its working table if that differs."""

        def enter(baseline: Baseline) -> None:
            assert self.tables is not None and self.working is not None
            self.tables.put(run.recipe, run.working)
            state = self._history.state
            names = remembered(state.names_after(RowMap.between(self.working, run.working)), run)
            self._push(text, State(run.recipe, names, state.pinned, baseline, run.looks))

        def look_at_columns(job: Job) -> Baseline:
            return Baseline.of(run.working, job).without_auto()

        if self.same_table(run.recipe):
            enter(self._history.state.baseline.without_auto())
        else:
            self._steps_on_the_way = run.recipe.steps
            self._jobs.start("reshape", "fit", look_at_columns, enter, title=_TITLE)
