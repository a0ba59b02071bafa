"""The Steps panel, which animates plain k-means (Lloyd's algorithm) on the user's rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.wording import join_names, number
from kmeans_core.insight.agreement import overlap
from kmeans_core.methods.kmeans.plain_steps import LloydStep, Start, plain_steps
from kmeans_core.present.map_axes import Axis, Space
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import ViewState
from kmeans_gui.base import theme
from kmeans_gui.document.document import Document
from kmeans_gui.document.jobs import Job
from kmeans_gui.plots.cost_plot import CostPlot
from kmeans_gui.plots.map.coloring import Coloring
from kmeans_gui.plots.map.scatter import Scatter
from kmeans_gui.widgets.controls import Choice, OneLine, boxed, column, label, row, tool_button
from kmeans_gui.widgets.panel import Panel

PLAY_MS = 450
RUNS_KEPT = 6
# The work allowed for looking ahead to where the animated run ends, in cells times steps.
_LOOK_AHEAD = 30_000_000
_STARTS = {"random": "Start from random rows", "plus-plus": "Start from k-means++"}
_STORY = {
    "start": ("Start", "A few rows are picked as the first centres."),
    "assign": ("Round {}: assign", "Each row joins its nearest centre."),
    "move": ("Round {}: move", "Each centre moves to the mean of its rows."),
    "done": (
        "Done after {} rounds",
        "No row changes its cluster. Another start may end elsewhere.",
    ),
}


@dataclass(eq=False)
class _Run:
    result: Result
    steps: Iterator[LloydStep]
    axes: tuple[Axis, Axis]
    step: LloydStep | None = None
    # The centres' positions on the map at each step.
    trail: list[Floats] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)


class StepsPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.runs: list[_Run] = []
        self._starts_made = 0
        self._timer = QTimer(self, interval=PLAY_MS)
        self._timer.timeout.connect(self._advance)
        self.scatter, self.costs = Scatter("Steps of k-means"), CostPlot()
        self.start = Choice("Start", lambda _: self._start_run(), _STARTS, width=19)
        self.again = tool_button("New start", self._start_run)
        self.play = tool_button("Play or pause", self._toggle, icon="play")
        self.step = tool_button("One step", self._step_once, icon="step")
        menu = self.scatter.menu_button()
        self.tools.setLayout(row(self.start, self.again, self.play, self.step, menu, spacing=2))
        self.title, self.story = OneLine(role="heading"), label(wrap=True)
        self.cost, self.distances = label(role="muted", wrap=True), label(role="muted", wrap=True)
        side = boxed(
            column(self.title, self.story, (self.costs, 1), self.cost, self.distances, spacing=4)
        )
        side.setFixedWidth(21 * self.fontMetrics().height())
        self.setLayout(row((self.scatter, 1), side, spacing=12))
        self.scatter.picked.connect(self._pick)

    def reset(self) -> None:
        self.runs = []
        self._set_playing(False)
        self.scatter.show_axes(None)
        self.costs.show_runs([])
        for words in (self.title, self.story, self.cost, self.distances):
            words.clear()

    def show_result(self, result: Result, findings: Findings) -> None:
        old = self.runs[-1].result if self.runs else None
        if not (old and old.prepared is result.prepared and old.k == result.k):
            self.reset()
        # Always start a new run: a new result cancels any step in progress, so the old run cannot
        # resume.
        self._start_run()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._set_playing(False)

    def _start_run(self) -> None:
        result, view, start = self.document.result, self.document.view, self.start.key
        if result is None:
            return
        self._starts_made += 1
        seed, axes = result.recipe.seed + self._starts_made, self.scatter.axes

        def work(job: Job) -> tuple[_Run, LloydStep]:
            space = Space.of(result)
            steps = _steps_in_map_colors(result, start, seed, job)
            return _Run(result, steps, axes or _axes_with_centers(space, view)), next(steps)

        def started(answer: tuple[_Run, LloydStep]) -> None:
            for old in self.runs:
                old.steps = iter(())  # drop the old generator, to free its copy of the rows
            self.runs = [*(run for run in self.runs[1 - RUNS_KEPT :] if run.costs), answer[0]]
            self._show(answer[1])

        self.ask("step", work, started)

    def _toggle(self) -> None:
        self._set_playing(not self._timer.isActive())
        if self._timer.isActive():
            self._advance()

    def _step_once(self) -> None:
        self._set_playing(False)
        self._advance()

    def _set_playing(self, playing: bool) -> None:
        self._timer.start() if playing else self._timer.stop()
        self.play.setIcon(theme.icon("pause" if playing else "play"))

    def _advance(self) -> None:
        if not self.runs or self.is_asking("step"):
            return
        run = self.runs[-1]
        if run.step and run.step.kind == "done":
            self._start_run()
        else:
            self.ask("step", lambda _: next(run.steps), self._show)

    def _show(self, step: LloydStep) -> None:
        run = self.runs[-1]
        run.step, result = step, run.result
        places = np.column_stack([axis.place(step.centers) for axis in run.axes if axis.place])
        run.trail.append(places)
        coloring = None
        if step.labels is not None:
            coloring = Coloring(result.prepared.for_all_rows(step.labels, -1), result.k)
            run.costs += [step.cost] * (step.kind != "done")
        self.scatter.show_axes(run.axes, coloring)
        self.scatter.marks.show_centers(places, glide=step.kind == "move")
        self.scatter.marks.show_lines(list(np.stack(run.trail, axis=1)))
        self.costs.show_runs([earlier.costs for earlier in self.runs])
        title, story = _STORY[step.kind]
        self.title.say(title.format(step.iteration))
        self.story.setText(story)
        ends = [number(r.costs[-1]) for r in self.runs[:-1] if r.step and r.step.kind == "done"]
        sentences = [
            f"Cost {number(step.cost)}." if run.costs else "Press play to see the cost fall.",
            f"Earlier starts ended at {join_names(ends, RUNS_KEPT)}." if ends else "",
            "" if result.recipe.advanced_choices else f"The map's run has {number(result.cost)}.",
        ]
        self.cost.setText(" ".join(filter(None, sentences)))
        self._pick(self.scatter.selection)
        if step.kind == "done":
            self._set_playing(False)

    def _pick(self, rows: Ints) -> None:
        run = self.runs[-1] if self.runs else None
        if run is None or run.step is None:
            return
        prepared = run.result.prepared
        self.scatter.show_selection(rows[:1])
        if not len(rows):
            self.distances.setText("Click a point to see its distance to every centre.")
        elif run.result.labels[rows[0]] < 0:
            self.distances.setText(f"Row {rows[0] + 1:,}. {prepared.notes.text(int(rows[0]))}.")
        else:
            point = prepared.points[np.searchsorted(prepared.rows, rows[:1])]
            lengths = np.linalg.norm(run.step.centers - point, axis=1)
            nearest = [f"{number(lengths[i])} from centre {i + 1}" for i in np.argsort(lengths)]
            self.distances.setText(f"Row {rows[0] + 1:,} is {join_names(nearest, 20)}.")


def _steps_in_map_colors(result: Result, start: Start, seed: int, job: Job) -> Iterator[LloydStep]:
    """Return a run's steps, with each centre renumbered as the map's cluster that it ends nearest.

    The run is played ahead once to find that match, so that its colours agree with the map's.
    """
    points, k = result.prepared.points, result.k
    labels = result.assignment.labels
    ahead = max(2, _LOOK_AHEAD // (len(points) * points.shape[1]))
    for step in islice(plain_steps(points, k, start, seed), ahead):
        job.check()
        labels = labels if step.labels is None else step.labels
    matches = overlap(labels, k, result.assignment.labels, k).matches
    numbers = np.array([matches[cluster] for cluster in range(k)], np.int32)
    return (
        replace(
            step,
            centers=step.centers[np.argsort(numbers)],
            labels=None if step.labels is None else numbers[step.labels],
        )
        for step in plain_steps(points, k, start, seed)
    )


def _axes_with_centers(space: Space, view: ViewState) -> tuple[Axis, Axis]:
    """Return the map's axes, or the default ones if the centres cannot be drawn on those."""
    x, y = (space.axis(key) for key in space.chosen_axes(view))
    return (x, y) if x.place and y.place else _axes_with_centers(space, ViewState())
