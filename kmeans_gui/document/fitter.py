"""Clusters the working table on a worker, and holds the result that is on screen."""

from dataclasses import replace
from functools import partial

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
from kmeans_core.run.new_data.kept import kept_result, shaped_afresh
from kmeans_core.run.result import Result
from kmeans_core.run.segments.given_names import remembered
from kmeans_core.run.segments.identity import following, numbered_like
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.tables.table import Table
from kmeans_gui.base import theme
from kmeans_gui.document.history import History
from kmeans_gui.document.jobs import Job, Jobs
from kmeans_gui.document.messages import EDITS_DROPPED, Messages


class Fitter(QObject):
    """It fits the recipe of the present state, and amends that state with what the run settles."""

    space_changed = Signal()
    frame_arrived = Signal(object)  # labels of the table's rows, from a fit in mid-flight
    auto_chose = Signal()  # the recipe has taken Auto's settings
    accepted = Signal(int)  # a new result has this many clusters; the panels hear of it next
    ended = Signal()  # with a new result, or with the earlier one still on screen

    def __init__(self, parent: QObject, jobs: Jobs, messages: Messages, history: History) -> None:
        super().__init__(parent)
        self._jobs, self._messages, self._history = jobs, messages, history
        self.space: Space | None = None  # of the running fit, or else of the result
        self.result: Result | None = None
        self.findings: Findings | None = None
        self._clusterer: Clusterer | None = None  # kept, so that a new k need not prepare again
        # Kept clusters that left the screen with their table. A new fit takes their numbers.
        self._last_kept: Result | None = None
        jobs.ticked.connect(self._draw_frame)

    @property
    def running(self) -> bool:
        return self._jobs.running("fit") is not None

    def forget_table(self) -> None:
        self._last_kept = self.result if self.result and self.result.recipe.kept_shaping else None
        self.result = self.findings = self.space = self._clusterer = None

    def start(self, tables: WorkingTables, table: Table, earlier: Earlier | None) -> None:
        """`table` is the present working table, and `earlier` the file before New data."""
        source, state, kept = tables.source, self._history.state, self._clusterer
        shown = self.result if state.renumbers else None
        left = self._last_kept if state.renumbers and not self.result else None

        def prepared(recipe: Recipe, last: Clusterer | None, job: Job) -> Clusterer:
            if last and last.serves(source, recipe):
                ready = last
            else:
                ready = Clusterer(tables, recipe, job, last)
            job.post(self._take_clusterer, ready)
            return ready

        def work(job: Job) -> Result:
            if earlier and state.recipe.kept_from:
                return kept_result(tables, state.recipe, earlier, job)
            recipe, clusterer = state.recipe, prepared(state.recipe, kept, job)
            if state.baseline.awaits_auto:  # the map is on screen while Auto makes its trials
                recipe, baseline = state.baseline.after_auto(table, recipe, job)
                job.post(partial(self._take_auto, recipe), baseline)
                clusterer = prepared(recipe, clusterer, job)
            if shown:
                return following(clusterer, recipe, shown, job)
            if left and left.source is source and left.recipe.steps == recipe.steps:
                guide = shaped_afresh(left, job)
                if guide.table.n_rows == table.n_rows:
                    return following(clusterer, recipe, guide, job)
            return clusterer.result(recipe, job)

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
        for outdated in ("fit", "advice", "verdict"):
            self._messages.tell(outdated)
        departures = check_defaults(self._history.state.baseline.advice, result.recipe)
        self._messages.tell("result", [*result.notices, *departures])
        self._end()

    def end_early(self) -> None:
        """The fit failed or was cancelled."""
        # These notices belong to the last result, and their buttons would bring its settings back.
        for topic in ("advice", "result"):
            self._messages.tell(topic)
        self._end()

    def show_with_looks(self, result: Result) -> Result:
        """Put `result` on screen under the names, notes and colours of the present state."""
        self.result = self._history.state.dressed(result, self.result)
        theme.use_cluster_colors(self.result.colors)
        return self.result

    def _take_clusterer(self, clusterer: Clusterer) -> None:
        self._clusterer = clusterer
        if self.space is None or self.space.prepared.points is not clusterer.prepared.points:
            self.space = Space(clusterer.table, clusterer.preparation, clusterer.prepared)
            self.space_changed.emit()

    def _take_auto(self, recipe: Recipe, baseline: Baseline) -> None:
        self._history.amend(recipe=recipe, baseline=baseline)
        self.auto_chose.emit()

    def _take_numbers(self, result: Result) -> None:
        """The recipe takes the numbers that the run gave, and the state takes its looks."""
        state, shown = self._history.state, self.show_with_looks(result)
        recipe = replace(state.recipe, edits=result.recipe.edits)
        if recipe == result.recipe and (state.renumbers or recipe == state.recipe):
            names = remembered(state.names, shown)
            self._history.amend(recipe=recipe, names=names, looks=shown.looks, renumbers=False)
        if state.recipe.in_effect("edits") and not self._history.state.recipe.in_effect("edits"):
            self._messages.tell("event", [EDITS_DROPPED])

    def _draw_frame(self) -> None:
        job = self._jobs.running("fit")
        if job is None or job.frame is None or self.space is None:
            return
        labels, job.frame = job.frame, None
        if len(labels) == len(self.space.prepared.rows):
            labels = self.space.prepared.for_all_rows(labels.astype(np.int16), -1)
            self.frame_arrived.emit(numbered_like(labels, self.result))

    def _end(self) -> None:
        result = self.result
        if result and (self.space is None or self.space.prepared is not result.prepared):
            self.space = Space.of(result)
        self.ended.emit()
