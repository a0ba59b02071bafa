"""Clusters the table on a worker thread, and holds the result that is on screen."""

from dataclasses import replace
from functools import partial
from weakref import WeakSet

import numpy as np
from PySide6.QtCore import QObject, Signal

from kmeans_core.base.notices import UserError
from kmeans_core.prepare.defaults.advice import check_defaults
from kmeans_core.present.map_axes import Space
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.baseline import Baseline
from kmeans_core.run.clusterer import Clusterer
from kmeans_core.run.earlier import Earlier
from kmeans_core.run.findings import Findings
from kmeans_core.run.locking import locked_result
from kmeans_core.run.new_data.kept import place_new_file
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import looks_after_rerun, record_names
from kmeans_core.run.segments.identity import Guide, number_like_result
from kmeans_core.run.segments.losses import losses
from kmeans_core.run.segments.rerun import run_after_change, run_as_given
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.scale_score import RELIABLE_SCALE
from kmeans_core.shape.working import Working
from kmeans_gui.base import theme
from kmeans_gui.document.history import History
from kmeans_gui.document.jobs import Job, Jobs
from kmeans_gui.document.messages import Messages
from kmeans_gui.document.state import State

_UNDO = "Undo takes this change back."


def differs_by_written_k(result: Result, recipe: Recipe) -> bool:
    """Return whether settings equal a result's, except that the suggested k is fixed or not."""
    own, other = (replace(each, k=None) for each in (result.recipe, recipe))
    return bool(result.suggestion and own == other and recipe.k in (None, result.suggestion.k))


class Fitter(QObject):
    """Fits the current settings, and records automatic choices and clusters' names and colours."""

    space_changed = Signal()
    frame_arrived = Signal(object)  # emitted during a fit with the rows' labels so far
    auto_chose = Signal()  # emitted once the settings that Auto chose are in the recipe
    # Emitted with a new result's number of clusters, just before the panels are told of the result.
    accepted = Signal(int)
    ended = Signal()  # emitted when a fit ends, whether or not it gave a new result

    def __init__(self, parent: QObject, jobs: Jobs, messages: Messages, history: History) -> None:
        super().__init__(parent)
        self._jobs, self._messages, self._history = jobs, messages, history
        # The axes on which the map draws the rows: the running fit's, or else the result's.
        self.space: Space | None = None
        self.result: Result | None = None
        self.findings: Findings | None = None
        # The last clusterer is kept, so that a new k reuses its prepared rows.
        self._clusterer: Clusterer | None = None
        # The last result shown before the working table was replaced.
        self._left: Result | None = None
        # The steps of Undo for which the user has already been told of lost edits.
        self._reported = WeakSet[State]()
        jobs.ticked.connect(self._draw_frame)

    @property
    def running(self) -> bool:
        return self._jobs.running("fit") is not None

    def forget_table(self, *, has_same_source: bool) -> None:
        """Clear the result. If the file is the same, the next fit reuses its cluster numbers."""
        self._left = (self.result or self._left) if has_same_source else None
        self.result = self.findings = self.space = self._clusterer = None

    def start(self, tables: WorkingTables, working: Working, earlier: Earlier | None) -> None:
        """Start a fit with the current settings. `earlier` is any previous file to compare with."""
        source = tables.source
        state, kept, table = self._history.state, self._clusterer, working.table
        shown, is_on_screen = self.result or self._left, self.result is not None

        def prepared(recipe: Recipe, last: Clusterer | None, job: Job) -> Clusterer:
            if last and last.serves(source, recipe):
                ready = last
            else:
                ready = Clusterer(tables, recipe, job, last)
            job.post(self._take_clusterer, ready)
            return ready

        def work(job: Job) -> Result:
            recipe = state.recipe
            guide = None
            if shown:
                guide = Guide(shown) if is_on_screen else Guide.towards(shown, working)
            if recipe.kept_from and state.lock:
                if earlier and not recipe.locked_on:
                    result = place_new_file(tables, recipe, earlier, job, state.lock)
                else:
                    result = locked_result(tables, recipe, state.lock, job)
                return result.with_looks(
                    state.looks or looks_after_rerun(result, state.names, guide)
                )
            clusterer = prepared(recipe, kept, job)
            # Run Auto's trials only now, so that the map is on screen while they run.
            if state.baseline.awaits_auto:
                recipe, baseline = state.baseline.after_auto(table, recipe, job)
                job.post(partial(self._take_auto, recipe), baseline)
                clusterer = prepared(recipe, clusterer, job)
            if state.renumbers:
                return run_after_change(clusterer, recipe, guide, state.past, state.names, job)
            result = run_as_given(clusterer, recipe, guide, state.past, state.names, job)
            return result.with_looks(state.looks) if state.looks else result

        def failed(error: UserError) -> None:
            self._messages.tell_error("fit", error)
            self.end_early()

        done = partial(self.accept, earlier=earlier)
        self._jobs.cancel_lanes("score")
        self._jobs.start("fit", "fit", work, done, title="Clustering", failed=failed, frames=True)

    def accept(self, result: Result, earlier: Earlier | None) -> None:
        """Put a result on screen, from a fit or from a project."""
        self._jobs.cancel_lanes("score")
        self._take_numbers(replace(result, earlier=earlier))
        self.findings = Findings(result, None if result.recipe.kept_from else self._clusterer)
        self.accepted.emit(result.k)
        for outdated in ("fit", "verdict"):
            self._messages.tell(outdated)
        departures = check_defaults(self._history.state.baseline.advice, result.recipe)
        # Hide the notice that a scale is reliable: it needs no attention, and the scale's dialog
        # shows Cronbach's alpha.
        notices = [notice for notice in result.notices if notice.name != RELIABLE_SCALE]
        self._messages.tell("result", [*notices, *departures])
        self._end()

    def end_early(self) -> None:
        """Keep the earlier result on screen after a fit failed or was cancelled."""
        # Clear the last result's notices, since their buttons would bring its settings back.
        self._messages.tell("result")
        self._end()

    def show(self, result: Result) -> None:
        """Put `result` on screen, with the current names and colours if it is the current run."""
        state = self._history.state
        is_own = result.recipe == state.recipe
        self.result = result.with_looks(state.looks) if state.looks and is_own else result
        theme.use_cluster_colors(self.result.colors)

    def restyle(self) -> None:
        """Show the result again after names, notes or colours changed without a run."""
        assert self.result is not None
        state, result = self._history.state, self.result
        if differs_by_written_k(result, state.recipe):
            result = replace(result, recipe=state.recipe)
        if state.looks is None or result.recipe != state.recipe:
            result = result.with_looks(looks_after_rerun(result, state.names, Guide(result)))
        self.show(result)
        if self.result.recipe == state.recipe:
            self._history.amend(past=state.remembering(self.result))

    def _take_clusterer(self, clusterer: Clusterer) -> None:
        self._clusterer = clusterer
        if self.space is None or self.space.prepared.points is not clusterer.prepared.points:
            self.space = Space(clusterer.table, clusterer.preparation, clusterer.prepared)
            self.space_changed.emit()

    def _take_auto(self, recipe: Recipe, baseline: Baseline) -> None:
        self._history.amend(recipe=recipe, baseline=baseline)
        self.auto_chose.emit()

    def _take_numbers(self, result: Result) -> None:
        """Show the result, and record its clusters' numbers, edits, names and colours."""
        before, state, self._left = self.result or self._left, self._history.state, None
        self.show(result)
        shown = self.result
        assert shown is not None
        recipe = replace(state.recipe, edits=result.recipe.edits, moves=result.recipe.moves)
        if recipe == result.recipe and (state.renumbers or recipe == state.recipe):
            names = record_names(state.names, shown)
            self._history.amend(
                recipe=recipe,
                names=names,
                looks=shown.looks,
                renumbers=False,
                past=replace(state, names=names).remembering(shown),
                lock=state.lock.after(shown.model, recipe)
                if state.lock and recipe.kept_from
                else state.lock,
            )
        if before and self._history.last_entered not in self._reported:
            self._tell_losses(before, state, shown)
        self._reported.add(self._history.last_entered)

    def _tell_losses(self, before: Result, state: State, result: Result) -> None:
        own, old = state.recipe, before.recipe
        is_taken_back = replace(own, edits=old.edits, moves=old.moves, k=old.k) == old
        is_taken_back &= len(own.in_effect("edits")) <= len(old.in_effect("edits"))
        # Work out which cluster edits and moved rows the user still wants, since those that they
        # took back are no loss. Leaving a cluster out ends its moves.
        wanted = (
            own
            if is_taken_back
            else replace(own if own.in_effect("edits") else old, moves=old.moves)
        )
        if lost := losses(wanted, before.given_names.values(), result):
            self._messages.add("event", (replace(n, text=f"{n.text} {_UNDO}") for n in lost))

    def _draw_frame(self) -> None:
        job = self._jobs.running("fit")
        if job is None or job.frame is None or self.space is None:
            return
        labels, job.frame = job.frame, None
        if len(labels) == len(self.space.prepared.rows):
            labels = self.space.prepared.for_all_rows(labels.astype(np.int16), -1)
            self.frame_arrived.emit(number_like_result(labels, self.result))

    def _end(self) -> None:
        result = self.result
        if result and (self.space is None or self.space.prepared is not result.prepared):
            self.space = Space.of(result)
        self.ended.emit()
