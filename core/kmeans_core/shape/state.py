"""Takes a table through its steps, one step at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.shape.causes import unknown_values
from kmeans_core.shape.end_dates import end_date_notices, with_chosen_end_dates
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.id_notices import with_steps
from kmeans_core.shape.learned import GroupScales, Shaping
from kmeans_core.shape.periods import DayCounts, Period
from kmeans_core.shape.plan import Plan
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.stages import stage_class
from kmeans_core.shape.stages.base import Stage, StageInput
from kmeans_core.shape.steps import Step
from kmeans_core.shape.working import FileSummary, Passage, Working, trace_rows
from kmeans_core.tables.table import Table


@dataclass(frozen=True, eq=False)
class ShapeState:
    """A table after some of its steps, with the record of what those steps did."""

    plan: Plan
    frame: Frame
    source_rows: int
    counts: tuple[int, ...] = ()  # the number of rows after each step
    passages: tuple[Passage, ...] = ()
    notices: tuple[Notice, ...] = ()
    periods: tuple[Period, ...] = ()
    scales: tuple[GroupScales, ...] = ()
    file_summary: FileSummary | None = None
    kept: Shaping | None = None  # statistics from an earlier file, used in place of this table's

    @classmethod
    def start(cls, source: Table, kept: Shaping | None) -> "ShapeState":
        """Return the state before the first step."""
        plan, frame = Plan(map(Field.of, source.columns)), Frame.of(source.columns)
        return cls(plan, frame, frame.n_rows, scales=kept.scales if kept else (), kept=kept)

    def run_step(
        self,
        step: Step,
        source: Table,
        summarise_file: Callable[[Plan, Runner], FileSummary],
        progress: Progress,
    ) -> "ShapeState":
        """Fill in a step's defaults, compile it and run it. Raise `UserError` if no row is left.

        If `source` is a sample, it lacks most of each group's rows. The first summary then comes
        from `summarise_file`, which reads the whole file.
        """
        step = stage_class(step).with_defaults(step, self.frame, progress)
        step = with_chosen_end_dates(step, source, self.plan.fields)
        plan = self.plan.copy()
        stage = plan.add(step)
        before = replace(self, plan=plan)._with_periods(plan.dates_counted_to(), source)
        last_days = {period.column: period.last for period in before.periods}
        runner = Runner(plan.context.scalings, last_days, self.scales, progress)
        if stage.grouping and source.source_rows and not self.file_summary:
            after = before._from_summary(summarise_file(plan, runner))
        else:
            after = before.run_stage(stage, runner)
        if not after.frame.n_rows:
            raise UserError(stage.why_no_rows(self.frame, runner))
        ends = end_date_notices(step, {period.column: period.last for period in after.periods})
        ends = [] if self.kept else ends  # for a new file, `DayCounts` has already stated the day
        notices = *after.notices, *unknown_values(step, self.frame)
        return replace(after, notices=(*notices, *(end for end in ends if end not in notices)))

    def run_stage(self, stage: Stage[Any], runner: Runner) -> "ShapeState":
        """Return the state after a step that is already compiled into `plan`."""
        rows = StageInput(self.frame, len(self.counts), self.passages, self.source_rows)
        frame, passage, notices = stage.run(rows, runner)
        return replace(
            self,
            frame=frame,
            counts=(*self.counts, frame.n_rows),
            passages=(*self.passages, passage) if passage else self.passages,
            notices=(*self.notices, *notices),
            scales=runner.learned_scales(),
        )

    def working(self, source: Table, progress: Progress, shaping: Shaping | None = None) -> Working:
        """Copy the remaining rows into a working table. A model passes its own `shaping`."""
        is_grouped = any(stage.grouping for stage in self.plan.stages)
        table = replace(
            source,
            columns=self.frame.columns(progress),
            notices=tuple(self._renumbered(source.notices)),
            source_rows=None if is_grouped else source.source_rows,
        )
        steps = self.plan.steps
        return Working(
            table,
            self.source_rows,
            steps,
            self.counts,
            tuple(with_steps(notice, steps) for notice in self.notices),
            shaping or self._shaping(),
            self.passages,
            self.file_summary,
            self.kept,
        )

    def _with_periods(self, names: Sequence[str], source: Table) -> "ShapeState":
        """Return the state with the first and last days of these date columns added."""
        state, known = self, {period.column for period in self.periods}
        for name in (name for name in names if name not in known):
            days = DayCounts(name, self.kept.period(name) if self.kept else None)
            days.add(source.column(name))
            periods, notices = (*state.periods, days.period()), (*state.notices, *days.notices())
            state = replace(state, periods=periods, notices=notices)
        return state

    def _from_summary(self, summary: FileSummary) -> "ShapeState":
        """Return the state with the whole file's summary in place of the sample's rows."""
        return ShapeState(
            self.plan,
            Frame.of(summary.table.columns),
            len(summary.passages[0].rows),
            summary.counts,
            summary.passages,
            summary.notices,
            summary.periods,
            summary.scales,
            summary,
            self.kept,
        )

    def _renumbered(self, notices: Sequence[Notice]) -> Iterable[Notice]:
        """Return the file reader's notices with working rows in place of their source rows."""
        if self.file_summary:
            return (replace(notice, rows=()) for notice in notices if notice.name != "sample")
        if not any(len(notice.rows) for notice in notices):
            return notices
        places = trace_rows(self.passages, self.source_rows)
        found = (np.unique(places[np.array(notice.rows, np.intp)]) for notice in notices)
        pairs = zip(notices, found, strict=True)
        return (replace(notice, rows=tuple(rows[rows >= 0].tolist())) for notice, rows in pairs)

    def _shaping(self) -> Shaping:
        """Return what a model needs in order to repeat these steps on another file."""
        plan = self.plan
        counted_to = plan.dates_counted_to()
        return Shaping(
            tuple(step for step in plan.steps if not step.selection),
            tuple(plan.source[name] for name in plan.source_columns()),
            tuple(period for period in self.periods if period.column in counted_to),
            self.scales,
        )
