"""The open table, its settings and its result. Panels read it, and edit it through `edit`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoStack

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.prepare.defaults.advice import Advice, check_defaults
from kmeans_core.present.map_axes import Space
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.comparison import Comparison
from kmeans_core.run.findings import Findings
from kmeans_core.run.looks import Look
from kmeans_core.run.new_data.earlier import Earlier
from kmeans_core.run.new_data.kept import kept_result
from kmeans_core.run.reshaping import Reshaped, reshaped
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import remembered
from kmeans_core.run.segments.identity import following, numbered_like
from kmeans_core.shape.steps import Step
from kmeans_core.shape.working import Working
from kmeans_core.store.project import Project
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.table import Table
from kmeans_gui.base import theme
from kmeans_gui.document.jobs import Job, Jobs
from kmeans_gui.document.listing import Listing
from kmeans_gui.document.messages import Messages
from kmeans_gui.document.sources import Source, stem_of
from kmeans_gui.document.state import Edit, State
from kmeans_gui.document.workings import Workings

UNDO_STEPS = 200
NO_ROWS = np.empty(0, np.intp)
_FOUND_AGAIN = "With this change the clusters are found again. Undo brings the kept ones back."
_UNPINNED = "The pinned runs were of other rows, so they are unpinned. Undo brings them back."
_EDITS_DROPPED = Notice(
    "edits-dropped",
    "The clusters that you merged, split or left out are not there under these settings, so "
    "those edits are dropped. Undo brings them back.",
)


class Document(QObject):
    """Lives on the GUI thread. Failed or cancelled work leaves the table and result in place."""

    about_to_open = Signal()  # a table has been read; the last moment to make panels for it
    opened = Signal()  # there is a new working table, from a file or from a change of steps
    reshaping_changed = Signal()
    edited = Signal()  # the state changed
    space_changed = Signal()
    frame_arrived = Signal(object)  # labels of the table's rows, from a fit in mid-flight
    result_changed = Signal()  # also after a fit that failed, so that live views settle back
    selection_changed = Signal()
    rows_requested = Signal(object, str)  # table rows to list, and what they are
    cluster_chosen = Signal()
    page_changed = Signal()
    comparison_changed = Signal()
    other_side_chosen = Signal()  # what to compare with
    view_requested = Signal(str)  # the title of a tab
    fix_requested = Signal(object, object)  # a Fix that needs the window, and its Source or None

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.messages = Messages(self)
        self.undo_stack = QUndoStack(self, undoLimit=UNDO_STEPS)
        self.source_table: Table | None = None  # as it was read
        self.working: Working | None = None  # what the steps make of it
        self.source: Source | None = None  # of the table, for reading it again
        self.project_path: Path | None = None
        self.earlier: Earlier | None = None  # the file before this one, after New data
        self.state = State(Recipe(()))
        self.last_entered = self.state  # unlike `state`, it stays the same through `_amend`
        self.view = ViewState()
        self.selection: Ints = NO_ROWS
        self.listing: Listing | None = None  # while the Data table shows only some rows
        self._selected_in_comparison = False
        self.cluster = 0  # the one being explained
        self.space: Space | None = None  # of the running fit, or else of the result
        self.result: Result | None = None
        self.findings: Findings | None = None
        self.comparison: tuple[Comparison, str] | None = None  # with the other run's title
        self._clusterer: Clusterer | None = None
        self._workings: Workings | None = None
        self._steps_on_the_way: tuple[Step, ...] = ()
        self._amended = WeakKeyDictionary[State, State]()
        self._when_settled: list[Callable[[], None]] = []
        self.jobs.ticked.connect(self._draw_frame)
        self.jobs.refused.connect(lambda error: self.messages.tell_error("event", error))

    @property
    def recipe(self) -> Recipe:
        return self.state.recipe

    @property
    def table(self) -> Table | None:
        """The working table. Selections, names and results count its rows."""
        return self.working.table if self.working else None

    @property
    def advice(self) -> dict[str, Advice]:
        return self.state.baseline.advice

    @property
    def reshaping(self) -> bool:
        return self.jobs.running("reshape") is not None

    @property
    def steps_wanted(self) -> tuple[Step, ...]:
        """The recipe's steps, or those that are being run to take their place."""
        return self._steps_on_the_way if self.reshaping else self.recipe.steps

    @property
    def fitting(self) -> bool:
        return self.reshaping or self.jobs.running("fit") is not None

    @property
    def outdated(self) -> bool:
        """Whether the last fit failed or was cancelled, and an earlier result is on screen."""
        return self.result is not None and self.result.recipe != self.recipe and not self.fitting

    @property
    def editable(self) -> bool:
        """Whether the clusters on screen are the recipe's, so that their numbers can be used."""
        return self.result is not None and self.result.recipe == self.recipe and not self.fitting

    @property
    def writing(self) -> bool:
        return self.jobs.busy("file") or bool(self._when_settled)

    @property
    def modified(self) -> bool:
        return not self.undo_stack.isClean()

    @property
    def stem(self) -> str:
        named = self.project_path or self.table
        return stem_of(named.name) if named else ""

    def auto_reason(self, name: str) -> str:
        """For the tooltip of a setting or a column, while it is as Auto chose."""
        reason = self.state.baseline.reason(name, self.recipe)
        return f"Auto chose this. {reason}" if reason else ""

    def as_project(self) -> Project:
        assert self.source_table is not None
        pinned, names = self.state.pinned, self.state.names
        return Project(
            self.source_table, self.recipe, self.result, pinned, self.view, names, self.earlier
        )

    # Opening

    def adopt(self, source: Source, project: Project, baseline: Baseline) -> None:
        """Replace all that is open."""
        self.about_to_open.emit()
        self.jobs.cancel_lanes("fit", "score", "view")
        table, result = project.table, project.result
        self.source_table, self._workings, self.view = table, Workings(table), project.view
        self.project_path = source.path if source.is_project else None
        self.source, self.earlier = source, project.earlier
        if source.is_project:
            self.source = Source(table.path, table.options) if table.path else None
        names = remembered(project.names, result) if result else project.names
        looks = result.looks if result and result.recipe == project.recipe else None
        state = State(project.recipe, names, project.pinned, baseline, looks)
        self.state = self.last_entered = state
        self._forget_rows()
        self.undo_stack.clear()
        self.undo_stack.setClean()  # clearing an empty stack leaves it as it was
        self.messages.clear()
        self._give_up_waiting()
        self._announce_table()
        self.edited.emit()
        # A project's settings can be ahead of its result, and its steps too.
        if result and self._same_table(result.recipe):
            self._accept(result)
        if not result or result.recipe != self.recipe:
            self.refit()

    def _forget_rows(self) -> None:
        """The state is about another working table now."""
        assert self._workings is not None
        self.working = self._workings.of(self.recipe)
        self.result = self.findings = self.space = self.comparison = self._clusterer = None
        self.selection, self.listing, self.cluster = NO_ROWS, None, 0

    def _announce_table(self) -> None:
        assert self.table is not None
        for topic in ("fit", "advice", "result", "verdict"):
            self.messages.tell(topic)
        self.messages.tell("table", self.table.notices)
        self.opened.emit()
        self.selection_changed.emit()
        self.reshaping_changed.emit()

    # Editing

    def edit(self, text: str, **changes: Any) -> None:
        """The one way to change the state. `text` names the step for Undo."""
        state = replace(self.state, **changes).replacing(self.state, has_looks="looks" in changes)
        if not self._same_table(state.recipe):
            self.reshape(text, state.recipe)
        elif changes.keys() != {"recipe"} or state.recipe != self.recipe:
            if self.fitting:  # once the user adjusts the settings, they hold still
                state = replace(state, baseline=state.baseline.without_auto())
            self._push(text, state)

    def edit_recipe(self, text: str, **changes: Any) -> None:
        self.edit(text, recipe=replace(self.recipe, **changes))

    def pin(self) -> None:
        """Keep the result on screen, to compare later ones with it."""
        if self.result:
            self.edit("Pin to compare", pinned=(*self.state.pinned, self.result))

    def restore(self, text: str, run: Result) -> None:
        """Go back to a pinned run, just as it was."""

        def enter(baseline: Baseline) -> None:
            assert self._workings is not None
            self._workings.keep(run.recipe, run.working)
            names = remembered(self.state.names, run)
            self._push(text, State(run.recipe, names, self.state.pinned, baseline, run.looks))

        def look_at_columns(job: Job) -> Baseline:
            return Baseline.of(run.working, job).without_auto()

        if self._same_table(run.recipe):
            enter(self.state.baseline.without_auto())
        else:
            self._steps_on_the_way = run.recipe.steps
            self.jobs.start("reshape", "fit", look_at_columns, enter, title="Shaping the table")

    def rename(self, cluster: int, name: str) -> None:
        """An empty name brings the automatic one back."""
        result, name = self.result, " ".join(name.split())
        if result and cluster < result.k and name != result.names[cluster]:
            self.restyle("Rename cluster", {cluster: replace(result.looks[cluster], name=name)})

    def restyle(self, text: str, changed: Mapping[int, Look]) -> None:
        """Give some of the clusters on screen other names, notes or colours."""
        if (result := self.result) is None:
            return
        looks = tuple(changed.get(cluster, look) for cluster, look in enumerate(result.looks))
        if looks != result.looks:
            names = remembered(self.state.names, result.with_looks(looks))
            self.edit(text, names=names, looks=looks if self.editable else None)

    def reshape(self, text: str, wanted: Recipe, earlier: Baseline | None = None) -> None:
        """`edit`, for a recipe with another working table. If its steps fail, nothing changes.

        `earlier` is the baseline that `wanted` grew from, if not the present one.
        """
        source, working, state = self.source_table, self.working, self.state
        assert source is not None and working is not None

        def work(job: Job) -> Reshaped:
            return reshaped(source, working, wanted, earlier or state.baseline, job)

        def done(found: Reshaped) -> None:
            assert self._workings is not None
            if earlier is None and self.recipe != state.recipe:  # it was edited meanwhile
                self.reshape(text, state.redone_on(self.recipe, wanted))
                return
            self._workings.keep(found.recipe, found.working)
            pinned = self.state.pinned
            edits = self.recipe.in_effect("edits") and not found.recipe.edits
            self._push(text, self.state.after(found))
            lost = [Notice("unpinned", _UNPINNED)] if pinned and not self.state.pinned else []
            self.messages.tell("event", lost + [_EDITS_DROPPED] * bool(edits))

        def failed(error: UserError) -> None:
            self.messages.tell_error("event", error)
            self.reshaping_changed.emit()
            self.edited.emit()  # the controls go back to the recipe
            self._call_waiting()

        self._steps_on_the_way = wanted.steps
        self.jobs.start("reshape", "fit", work, done, title="Shaping the table", failed=failed)
        self.reshaping_changed.emit()

    def _same_table(self, recipe: Recipe) -> bool:
        workings = self._workings
        return workings is None or workings.key(recipe) == workings.key(self.recipe)

    def _push(self, text: str, state: State) -> None:
        recipe, earlier = state.recipe, self.earlier
        lets_go = recipe.kept_from and not (earlier and earlier.keeps(recipe))
        if lets_go:
            state = replace(state, recipe=replace(recipe, kept_from=""))
        self.undo_stack.push(Edit(text, self._enter, self.last_entered, state))
        if lets_go:
            self.messages.tell("event", [Notice("found-again", _FOUND_AGAIN)])

    def _enter(self, state: State) -> None:
        self.last_entered, state = state, self._amended.get(state, state)
        old, self.state = self.state, state
        self.messages.tell("event")
        if state.baseline.advice is not old.baseline.advice:
            self.jobs.cancel("reshape")
            self.jobs.cancel_lanes("view")
            self._forget_rows()
            self._announce_table()
            self.refit()
        elif state.recipe != old.recipe:
            self.refit()
        elif state.names is not old.names and self.result:
            self._put_on_screen(self.result)
            self.result_changed.emit()
        self.edited.emit()

    # Fitting

    def refit(self) -> None:
        source, table, state, kept = self.source_table, self.table, self.state, self._clusterer
        earlier = self.earlier
        if source is None or table is None:
            return
        shown = self.result if state.renumbers else None

        def prepared(recipe: Recipe, last: Clusterer | None, job: Job) -> Clusterer:
            ready = last if last and last.serves(source, recipe) else Clusterer(source, recipe, job)
            job.post(self._prepared, ready)
            return ready

        def work(job: Job) -> Result:
            if earlier and state.recipe.kept_from:
                return kept_result(source, state.recipe, earlier, job)
            recipe, clusterer = state.recipe, prepared(state.recipe, kept, job)
            if state.baseline.awaits_auto:  # the map is on screen while Auto makes its trials
                recipe, baseline = state.baseline.after_auto(table, recipe, job)
                job.post(partial(self._take_auto, recipe), baseline)
                clusterer = prepared(recipe, clusterer, job)
            if shown:
                return following(clusterer, recipe, shown, job)
            return clusterer.result(recipe, job)

        def failed(error: UserError) -> None:
            self.messages.tell_error("fit", error)
            self._fit_ended_early()

        self.jobs.cancel_lanes("score")
        self.jobs.start(
            "fit", "fit", work, self._accept, title="Clustering", failed=failed, frames=True
        )

    def _take_auto(self, recipe: Recipe, baseline: Baseline) -> None:
        self._amend(recipe=recipe, baseline=baseline)
        self.edited.emit()

    def _amend(self, **changes: Any) -> None:
        """Add what a run has settled to the present step of Undo. It is no step of its own."""
        self.state = self._amended[self.last_entered] = replace(self.state, **changes)

    def cancel(self) -> None:
        """Stop what the status bar shows."""
        if not (job := self.jobs.announced):
            return
        was_fitting = job.lane == "fit" and self.fitting
        self.jobs.cancel_lanes(job.lane)
        self.reshaping_changed.emit()
        if job.lane == "file":
            self._tell_not_written()
        elif was_fitting:
            self._give_up_waiting()
            self._fit_ended_early()
        if was_fitting or job.lane == "score":
            shown = " What you see is from the earlier settings." if self.outdated else ""
            again = Fix("Run again", "action", {"name": "refit"})
            self.messages.tell("fit", [Notice("cancelled", f"Cancelled.{shown}", (again,))])

    def _give_up_waiting(self) -> None:
        if self._when_settled:
            self._when_settled.clear()
            self._tell_not_written()

    def _tell_not_written(self) -> None:
        self.messages.tell_error("event", UserError("Stopped, so your file was not written."))

    def _fit_ended_early(self) -> None:
        # These notices belong to the last result, and their buttons would bring its settings back.
        for topic in ("advice", "result"):
            self.messages.tell(topic)
        self._settle()

    def when_settled(self, then: Callable[[], None]) -> None:
        """Call `then` as soon as no fit is running, so that it sees the result on screen."""
        if self.fitting:
            self._when_settled.append(then)
        else:
            then()

    def _prepared(self, clusterer: Clusterer) -> None:
        self._clusterer = clusterer
        if self.space is None or self.space.prepared is not clusterer.prepared:
            self.space = Space(clusterer.table, clusterer.preparation, clusterer.prepared)
            self.space_changed.emit()

    def _draw_frame(self) -> None:
        job = self.jobs.running("fit")
        if job is None or job.frame is None or self.space is None:
            return
        labels, job.frame = job.frame, None
        if len(labels) == len(self.space.prepared.rows):
            labels = self.space.prepared.for_all_rows(labels.astype(np.int16), -1)
            self.frame_arrived.emit(numbered_like(labels, self.result))

    def _put_on_screen(self, result: Result) -> None:
        self.result = self.state.dressed(result, self.result)
        theme.use_cluster_colors(self.result.colors)

    def _take_numbers(self, result: Result) -> None:
        """The recipe takes the numbers that the run gave, and the state takes its looks."""
        edits = self.recipe.in_effect("edits")
        self._put_on_screen(result)
        assert self.result is not None
        recipe = replace(self.recipe, edits=result.recipe.edits)
        if recipe == result.recipe and (self.state.renumbers or recipe == self.recipe):
            names = remembered(self.state.names, self.result)
            self._amend(recipe=recipe, names=names, looks=self.result.looks, renumbers=False)
        if edits and not self.recipe.in_effect("edits"):
            self.messages.tell("event", [_EDITS_DROPPED])

    def _accept(self, result: Result) -> None:
        self.jobs.cancel_lanes("score")
        self._take_numbers(replace(result, earlier=self.earlier))
        self.findings = Findings(result, None if result.recipe.kept_from else self._clusterer)
        if self._selected_in_comparison:  # those rows were a cell of the earlier run
            self.clear_selection()
        self.comparison = None
        self.cluster = min(self.cluster, result.k - 1)
        for outdated in ("fit", "advice", "verdict"):
            self.messages.tell(outdated)
        self.messages.tell("result", [*result.notices, *check_defaults(self.advice, result.recipe)])
        self._settle()

    def _settle(self) -> None:
        result = self.result
        if result and (self.space is None or self.space.prepared is not result.prepared):
            self.space = Space.of(result)
        self.result_changed.emit()
        self._call_waiting()

    def _call_waiting(self) -> None:
        if not self.fitting:
            waiting, self._when_settled = self._when_settled, []
            for then in waiting:
                then()

    # What the panels point at

    def change_view(self, **changes: Any) -> None:
        self.view = replace(self.view, **changes)

    def show_page(self, title: str) -> None:
        self.change_view(page=title)
        self.page_changed.emit()

    def select(self, rows: Ints, *, in_comparison: bool = False) -> None:
        self.selection, self._selected_in_comparison = rows, in_comparison
        self.selection_changed.emit()

    def clear_selection(self) -> None:
        if len(self.selection):
            self.select(NO_ROWS)
            self.rows_requested.emit(NO_ROWS, "")

    def choose_cluster(self, cluster: int) -> None:
        if self.result and 0 <= cluster < self.result.k:
            self.cluster = cluster
            self.cluster_chosen.emit()

    def compare_with(self, pin: int | None, column: str | None = None) -> None:
        """With neither a pinned run's place nor a column, the other side is the raw values."""
        self.change_view(compare=pin, compare_column=column)
        self.other_side_chosen.emit()

    def show_comparison(self, comparison: tuple[Comparison, str] | None) -> None:
        self.comparison = comparison
        self.comparison_changed.emit()
