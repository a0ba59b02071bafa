"""Holds the open table, its settings and its result. Panels change them through `edit`.

It joins four parts: `History` has the state and Undo, `Reshaper` the tables, `Fitter` the result,
and `Focus` the selection.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.prepare.defaults.advice import Advice
from kmeans_core.recipe.hand_moves import HandMove
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.compare.replication import Discovery
from kmeans_core.run.earlier import Earlier
from kmeans_core.run.findings import Findings
from kmeans_core.run.lock import Lock, unlocked
from kmeans_core.run.locking import lock_of
from kmeans_core.run.looks import Look
from kmeans_core.run.moving_rows import moves_with
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import record_names
from kmeans_core.shape.working import Working
from kmeans_core.store.project import Project
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.table import Table
from kmeans_gui.document.fitter import Fitter, differs_by_written_k
from kmeans_gui.document.focus import Focus
from kmeans_gui.document.history import History
from kmeans_gui.document.jobs import Jobs
from kmeans_gui.document.messages import Messages
from kmeans_gui.document.reshaper import Reshaper
from kmeans_gui.document.sources import project_file, stem_of
from kmeans_gui.document.state import State

_FOUND_AGAIN = "This change unlocks the clusters, and they are found again. Undo locks them again."


class Document(QObject):
    """Holds the open work on the GUI thread. A failed or cancelled job leaves it as it was."""

    # Emitted when a table has been read but is not yet open, so that panels can be created for it.
    about_to_open = Signal()
    opened = Signal()  # emitted for a new working table, from a file or a change of steps
    reshaping_changed = Signal()
    edited = Signal()  # emitted when anything that Undo covers has changed
    # Emitted for a new result, and also after a failed fit, so that views drop its partial labels.
    result_changed = Signal()
    modified_changed = Signal()  # emitted when the unsaved work may have changed
    page_changed = Signal()
    other_side_chosen = Signal()  # emitted when the user picks what to compare the run with
    view_requested = Signal(str)  # asks the window to open the tab with this title
    # Asks the window to apply a notice's Fix. It carries the Fix, and its Input or None.
    fix_requested = Signal(object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.messages = Messages(self)
        self.history = History(self)
        self.reshaper = Reshaper(self, self.jobs, self.messages, self.history, self._push)
        self.fitter = Fitter(self, self.jobs, self.messages, self.history)
        self.focus = Focus(self)
        self.undo_stack = self.history.undo_stack
        self.input: Input | None = None  # where the table came from, for reading it again
        self.project_path: Path | None = None
        # The previous file and its clusters, after the New data command.
        self.earlier: Earlier | None = None
        self.view = self._saved_view = ViewState()
        self._was_saved = False  # whether the work was ever saved; Undo does not reset this
        self._when_settled: list[Callable[[], None]] = []
        self.jobs.refused.connect(lambda error: self.messages.tell_error("event", error))
        self.undo_stack.cleanChanged.connect(self.modified_changed)
        self.reshaping_changed.connect(self.modified_changed)
        self.history.entered.connect(self._follow_state)
        self.reshaper.started.connect(self.reshaping_changed)
        self.reshaper.failed.connect(self._reshaping_failed)
        self.fitter.auto_chose.connect(self.edited)
        self.fitter.accepted.connect(self.focus.follow_result)
        self.fitter.ended.connect(self._fit_ended)

    @property
    def state(self) -> State:
        return self.history.state

    @property
    def recipe(self) -> Recipe:
        return self.state.recipe

    @property
    def source_table(self) -> Table | None:
        """Return the table as it was read."""
        return self.reshaper.source

    @property
    def working(self) -> Working | None:
        """Return the table after filters, formulas and summaries, and a record of what they did."""
        return self.reshaper.working

    @property
    def table(self) -> Table | None:
        """Return the table after filters, formulas and summaries, to which row numbers refer."""
        return self.working.table if self.working else None

    @property
    def advice(self) -> dict[str, Advice]:
        return self.state.baseline.advice

    @property
    def result(self) -> Result | None:
        return self.fitter.result

    @property
    def findings(self) -> Findings | None:
        return self.fitter.findings

    @property
    def fitting(self) -> bool:
        return self.reshaper.running or self.fitter.running

    @property
    def outdated(self) -> bool:
        """Return whether an earlier result is on screen, as the last fit failed or was stopped."""
        return self.result is not None and self.result.recipe != self.recipe and not self.fitting

    @property
    def editable(self) -> bool:
        """Return whether the clusters on screen match the current settings, with no fit running."""
        return self.result is not None and self.result.recipe == self.recipe and not self.fitting

    @property
    def writing(self) -> bool:
        return self.jobs.busy("file") or bool(self._when_settled)

    @property
    def modified(self) -> bool:
        """Return whether there is unsaved work, which includes a step that is still running."""
        view_changed = self.view.authored != self._saved_view.authored
        return view_changed or self.reshaper.running or not self.undo_stack.isClean()

    @property
    def revision(self) -> tuple[object, ...]:
        """Return a value that stays equal for as long as the user changes nothing."""
        return self.history.last_entered, self.view.authored

    def mark_saved(self, view: ViewState) -> None:
        """Mark the open work and these view settings as saved."""
        self._saved_view, self._was_saved = view, True
        self.undo_stack.setClean()
        self.modified_changed.emit()

    @property
    def stem(self) -> str:
        named = self.project_path or self.table
        return stem_of(named.name) if named else ""

    def auto_reason(self, name: str) -> str:
        """Return the tooltip on why Auto chose a setting or column, unless it was changed."""
        reason = self.state.baseline.reason(name, self.recipe)
        return f"Auto chose this. {reason}" if reason else ""

    def as_project(self) -> Project:
        assert self.source_table is not None
        pinned, names = self.state.pinned, self.state.names
        assert self.reshaper.tables is not None
        return Project(
            self.source_table,
            self.recipe,
            self.result,
            pinned,
            self.view,
            names,
            self.earlier,
            joined=self.reshaper.tables.joined,
        )

    def adopt(self, input: Input, project: Project, baseline: Baseline) -> None:
        """Replace all that is open with `project`, and cluster it if it has no current result."""
        self.about_to_open.emit()
        self.jobs.cancel_lanes("fit", "score", "view")
        table, result = project.table, project.result
        self.project_path = project_file(input)
        self.input, self.earlier, self.view = input, project.earlier, project.view
        self._saved_view = project.view
        if self.project_path:
            self.input = table.input if table.input.is_external else None
        self.reshaper.tables = project.working_tables
        lock = _lock_for(project)
        recipe = project.recipe if lock else replace(project.recipe, kept_from="")
        self._was_saved = result is not None
        self._take_table_of(recipe, has_same_source=False)
        names = record_names(project.names, result) if result else project.names
        looks = result.looks if result and result.recipe == recipe else None
        self.history.restart(State(recipe, names, project.pinned, baseline, looks, lock=lock))
        self.messages.clear()
        self._give_up_waiting()
        self._announce_table()
        self.edited.emit()
        # A project may have been saved with newer settings or steps than those of its result.
        if result and self.reshaper.same_table(result.recipe):
            self.fitter.accept(result, self.earlier)
        if not result or result.recipe != self.recipe:
            self.refit()

    def _take_table_of(self, recipe: Recipe, *, has_same_source: bool = True) -> None:
        self.reshaper.take_table_of(recipe)
        self.fitter.forget_table(has_same_source=has_same_source)
        self.focus.forget_table()

    def _announce_table(self) -> None:
        assert self.table is not None
        for topic in ("fit", "result", "verdict"):
            self.messages.tell(topic)
        self.messages.tell("table", self.table.notices)
        self.opened.emit()
        self.focus.selection_changed.emit()
        self.reshaping_changed.emit()

    def edit(self, text: str, **changes: Any) -> None:
        """Change the settings or the clusters' names, in one step of Undo that `text` names."""
        before = self.state
        if changes.keys() == {"recipe"} and changes["recipe"] == before.recipe:
            return
        state = replace(before, **changes)
        has_work = state.has_cluster_work_since(before)
        state = state.with_numbering(before, has_looks="looks" in changes)
        if has_work:
            state = state.with_cluster_work()
        is_finished = has_work or state.names or state.recipe.kept_from or self._was_saved
        if is_finished and not state.is_finished:
            state = state.finished(self.result if self.editable else None)
        state = state.with_lock_checked(before)
        if not self.reshaper.same_table(state.recipe):
            fields = ("looks", "is_finished", "past", "lock", "lapsed")
            self.reshaper.reshape(text, state.recipe, **{f: getattr(state, f) for f in fields})
            return
        if self.fitting:  # once the user adjusts the settings, Auto no longer changes them
            state = replace(state, baseline=state.baseline.without_auto())
        self._push(text, state)

    def edit_recipe(self, text: str, **changes: Any) -> None:
        self.edit(text, recipe=replace(self.recipe, **changes))

    def lock(self) -> None:
        """Freeze the clusters on screen, so that rows are assigned to them without refitting."""
        if self.result and self.editable and not self.recipe.kept_from:
            lock = lock_of(self.result)
            self.edit("Lock the clusters", recipe=lock.recipe, looks=self.result.looks, lock=lock)

    def unlock(self) -> None:
        """Let the clusters be fitted to the present rows again."""
        self.edit("Find them again", recipe=unlocked(self.recipe))

    def move_rows(self, rows: Ints, cluster: int | None) -> None:
        """Assign these rows to a cluster by hand. None returns them to their fitted clusters."""
        if (result := self.result) is None or not self.editable:
            return

        def done(moves: tuple[HandMove, ...]) -> None:
            if self.result is result and self.editable and moves != result.recipe.moves:
                text = "Put rows back" if cluster is None else "Move rows"
                self.edit(text, recipe=replace(self.recipe, moves=moves), looks=result.looks)

        self.jobs.start("move rows", "view", lambda _: moves_with(result, rows, cluster), done)

    def pin(self) -> None:
        """Store the current result, so that later ones can be compared with it."""
        if self.result:
            self.edit("Pin to compare", pinned=(*self.state.pinned, self.result))

    def rename(self, cluster: int, name: str) -> None:
        """Give a cluster a name. An empty one brings the automatic name back."""
        result, name = self.result, " ".join(name.split())
        if result and cluster < result.k and name != result.names[cluster]:
            self.restyle("Rename cluster", {cluster: replace(result.looks[cluster], name=name)})

    def restyle(self, text: str, changed: Mapping[int, Look]) -> None:
        """Give some of the clusters on screen other names, notes or colours."""
        if (result := self.result) is None:
            return
        looks = tuple(changed.get(cluster, look) for cluster, look in enumerate(result.looks))
        if looks != result.looks:
            names = record_names(self.state.names, result.with_looks(looks))
            self.edit(text, names=names, looks=looks if self.editable else None)

    def _push(self, text: str, state: State) -> None:
        """Record a change for Undo, and tell the user if it makes frozen clusters refit."""
        was_locked, lapses = self.recipe.kept_from, bool(state.lapsed)
        # The clusters cannot stay locked if a step has removed a clustered column.
        if state.recipe.kept_from and not state.holds_lock:
            state, lapses = replace(state, recipe=replace(state.recipe, kept_from="")), True
        self.history.push(text, state)
        if was_locked and lapses:
            self.messages.add("event", [Notice("found-again", _FOUND_AGAIN)])

    def _follow_state(self, left: State) -> None:
        state = self.state
        self.messages.tell("event")
        # Detect a new working table by its advice on columns, since each table has its own.
        if state.baseline.advice is not left.baseline.advice:
            self.jobs.cancel_lanes("view")
            self._take_table_of(state.recipe)
            self._announce_table()
            self.refit()
        elif state.recipe != left.recipe and not self._only_restyles(left):
            self.refit()
        elif self.result and (state.names is not left.names or state.looks != left.looks):
            self.fitter.restyle()
            self.result_changed.emit()
        self.edited.emit()

    def _only_restyles(self, left: State) -> bool:
        """Return whether the last edit only named or coloured clusters, and so needs no refit."""
        state, result = self.state, self.result
        has_new_looks = state.looks is not None and state.looks != left.looks
        is_shown = result and not self.fitter.running and differs_by_written_k(result, state.recipe)
        return bool(has_new_looks and is_shown)

    def refit(self) -> None:
        if self.reshaper.tables and self.working is not None:
            self.fitter.start(self.reshaper.tables, self.working, self.earlier)

    def cancel(self) -> None:
        """Cancel the job that the status bar shows."""
        if not (job := self.jobs.announced):
            return
        was_fitting = job.lane == "fit" and self.fitting
        self.jobs.cancel_lanes(job.lane)
        self.reshaping_changed.emit()
        if job.lane == "file":
            self._tell_not_written()
        elif was_fitting:
            self._give_up_waiting()
            self.fitter.end_early()
        if was_fitting or job.lane == "score":
            shown = " What you see is from the earlier settings." if self.outdated else ""
            again = Fix("Run again", "action", {"name": "refit"})
            self.messages.tell("fit", [Notice("cancelled", f"Cancelled.{shown}", (again,))])

    def when_settled(self, then: Callable[[], None]) -> None:
        """Call `then` as soon as no fit is running, so that it sees the result on screen."""
        if self.fitting:
            self._when_settled.append(then)
        else:
            then()

    def _fit_ended(self) -> None:
        self.result_changed.emit()
        self._call_waiting()

    def _reshaping_failed(self) -> None:
        self.reshaping_changed.emit()
        # Reset the controls to the recipe, which the failed steps left unchanged.
        self.edited.emit()
        self._call_waiting()

    def _call_waiting(self) -> None:
        if not self.fitting:
            waiting, self._when_settled = self._when_settled, []
            for then in waiting:
                then()

    def _give_up_waiting(self) -> None:
        if self._when_settled:
            self._when_settled.clear()
            self._tell_not_written()

    def _tell_not_written(self) -> None:
        self.messages.tell_error("event", UserError("Stopped, so your file was not written."))

    def change_view(self, **changes: Any) -> None:
        earlier, self.view = self.view, replace(self.view, **changes)
        if self.view.authored != earlier.authored:
            self.modified_changed.emit()

    def show_page(self, title: str) -> None:
        self.change_view(page=title)
        self.page_changed.emit()

    def compare_with(self, pin: int | None, column: str | None = None) -> None:
        """Compare the result with a stored run, a column or, given neither, a fit of raw values."""
        self.change_view(compare=pin, compare_column=column, shows_replication=False)
        self.other_side_chosen.emit()

    def replicate(self, discovery: Discovery) -> None:
        """Show how well clusters fitted on some rows recur when the other rows are fitted."""
        self.change_view(discovery=discovery, shows_replication=True)
        self.other_side_chosen.emit()
        self.view_requested.emit("Compare")


def _lock_for(project: Project) -> Lock | None:
    """Return the frozen model that a project's settings use, or None if its clusters refit."""
    if not project.recipe.kept_from:
        return None
    result, earlier = project.result, project.earlier
    locks = project.lock, result and lock_of(result), earlier and earlier.lock
    return next((lock for lock in locks if lock and lock.keeps(project.recipe)), None)
