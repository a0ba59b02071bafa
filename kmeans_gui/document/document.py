"""The open table, its settings and its result. Panels read it, and edit it through `edit`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.insight.profiles.naming import GivenName, follow_names
from kmeans_core.prepare.defaults.advice import Advice, check_defaults
from kmeans_core.present.map_axes import Space
from kmeans_core.recipe.recipe import Recipe
from kmeans_core.run.clusterer import Clusterer, by_falling_size
from kmeans_core.run.comparison import Comparison
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.store.project import Project
from kmeans_core.store.view_state import ViewState
from kmeans_core.tables.table import Table
from kmeans_gui.document.jobs import Job, Jobs
from kmeans_gui.document.listing import Listing
from kmeans_gui.document.messages import Messages
from kmeans_gui.document.sources import Source, stem_of

UNDO_STEPS = 200
NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class State:
    """All that undo covers."""

    recipe: Recipe
    names: tuple[GivenName, ...] = ()
    pinned: tuple[Result, ...] = ()


class _Edit(QUndoCommand):
    def __init__(self, text: str, enter: Callable[[State], None], old: State, new: State) -> None:
        super().__init__(text)
        self._enter, self._old, self._new = enter, old, new

    def undo(self) -> None:
        self._enter(self._old)

    def redo(self) -> None:
        self._enter(self._new)


class Document(QObject):
    """Lives on the GUI thread. Failed or cancelled work leaves the table and result in place."""

    about_to_open = Signal()  # a table has been read; the last moment to make panels for it
    opened = Signal()
    edited = Signal()  # the state changed
    space_changed = Signal()
    frame_arrived = Signal(object)  # labels of the table's rows, from a fit in mid-flight
    result_changed = Signal()  # also after a fit that failed, so that live views settle back
    selection_changed = Signal()
    rows_requested = Signal(object, str)  # table rows to list, and what they are
    cluster_chosen = Signal()
    page_changed = Signal()
    comparison_changed = Signal()
    fix_requested = Signal(object, object)  # a Fix that needs the window, and its Source or None

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.messages = Messages(self)
        self.undo_stack = QUndoStack(self, undoLimit=UNDO_STEPS)
        self.table: Table | None = None
        self.source: Source | None = None  # of the table, for reading it again
        self.project_path: Path | None = None
        self.advice: dict[str, Advice] = {}
        self.state = State(Recipe(()))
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
        self._when_settled: list[Callable[[], None]] = []
        self.jobs.ticked.connect(self._draw_frame)
        self.jobs.refused.connect(lambda error: self.messages.tell_error("event", error))

    @property
    def recipe(self) -> Recipe:
        return self.state.recipe

    @property
    def fitting(self) -> bool:
        return self.jobs.running("fit") is not None

    @property
    def outdated(self) -> bool:
        """Whether the last fit failed or was cancelled, and an earlier result is on screen."""
        return self.result is not None and self.result.recipe != self.recipe and not self.fitting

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

    def as_project(self) -> Project:
        assert self.table is not None
        pinned, names = self.state.pinned, self.state.names
        return Project(self.table, self.recipe, self.result, pinned, self.view, names)

    # Opening

    def adopt(self, source: Source, project: Project, advice: dict[str, Advice]) -> None:
        """Replace all that is open."""
        self.about_to_open.emit()
        self.jobs.cancel_lanes("fit", "score", "view")
        table, result = project.table, project.result
        self.table, self.advice, self.view = table, advice, project.view
        self.project_path = source.path if source.is_project else None
        self.source = source
        if source.is_project:
            self.source = Source(table.path, table.options) if table.path else None
        given = result.given_names.items() if result else ()
        names = (GivenName(name, np.flatnonzero(result.labels == i)) for i, name in given if result)
        self.state = State(project.recipe, project.names or tuple(names), project.pinned)
        self.result = self.findings = self.space = self.comparison = self._clusterer = None
        self.selection, self.listing, self.cluster = NO_ROWS, None, 0
        self.undo_stack.clear()
        self.undo_stack.setClean()  # clearing an empty stack leaves it as it was
        self.messages.clear()
        self._give_up_waiting()
        self.messages.tell("table", table.notices)
        self.opened.emit()
        self.edited.emit()
        if result:
            self._accept(result)
        if not result or result.recipe != self.recipe:
            self.refit()

    # Editing

    def edit(self, text: str, **changes: Any) -> None:
        """The one way to change the state. `text` names the step for Undo."""
        if changes.keys() != {"recipe"} or changes["recipe"] != self.recipe:
            self.undo_stack.push(
                _Edit(text, self._enter, self.state, replace(self.state, **changes))
            )

    def edit_recipe(self, text: str, **changes: Any) -> None:
        self.edit(text, recipe=replace(self.recipe, **changes))

    def pin(self) -> None:
        """Keep the result on screen, to compare later ones with it."""
        if self.result:
            self.edit("Pin to compare", pinned=(*self.state.pinned, self.result))

    def rename(self, cluster: int, name: str) -> None:
        """An empty name brings the automatic one back."""
        result, name = self.result, " ".join(name.split())
        if result is None or cluster >= result.k or name == result.names[cluster]:
            return
        others = (
            group
            for group in self.state.names
            if cluster not in follow_names([group], result.labels, result.sizes)
        )
        new = [GivenName(name, np.flatnonzero(result.labels == cluster))] if name else []
        self.edit("Rename cluster", names=(*others, *new))

    def _enter(self, state: State) -> None:
        old, self.state = self.state, state
        self.messages.tell("event")
        if state.recipe != old.recipe:
            self.refit()
        elif state.names is not old.names and self.result:
            self.result = self._named(self.result)
            self.result_changed.emit()
        self.edited.emit()

    def _named(self, result: Result) -> Result:
        given = follow_names(self.state.names, result.labels, result.sizes)
        return result if given == result.given_names else result.renamed(given)

    # Fitting

    def refit(self) -> None:
        table, recipe, kept = self.table, self.recipe, self._clusterer
        if table is None:
            return

        def work(job: Job) -> Result:
            clusterer = (
                kept if kept and kept.serves(table, recipe) else Clusterer(table, recipe, job)
            )
            job.post(self._prepared, clusterer)
            return clusterer.result(recipe, job)

        def failed(error: UserError) -> None:
            self.messages.tell_error("fit", error)
            self._fit_ended_early()

        self.jobs.cancel_lanes("score")
        self.jobs.start(
            "fit", "fit", work, self._accept, title="Clustering", failed=failed, frames=True
        )

    def cancel(self) -> None:
        """Stop what the status bar shows."""
        if not (job := self.jobs.announced):
            return
        was_fitting = job.lane == "fit" and self.fitting
        self.jobs.cancel_lanes(job.lane)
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
            order = by_falling_size(labels, int(labels.max()) + 1)
            ranks = np.argsort(order).astype(np.int16)
            self.frame_arrived.emit(self.space.prepared.for_all_rows(ranks[labels], -1))

    def _accept(self, result: Result) -> None:
        self.jobs.cancel_lanes("score")
        self.result = self._named(result)
        self.findings = Findings(result, self._clusterer)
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

    def show_comparison(self, comparison: tuple[Comparison, str] | None) -> None:
        self.comparison = comparison
        self.comparison_changed.emit()
