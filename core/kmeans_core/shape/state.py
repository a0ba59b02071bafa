"""Takes a table through its steps, one step at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.shape.causes import unknown_values
from kmeans_core.shape.compared_ids import choose_id_rules, compared_columns, compared_id_notices
from kmeans_core.shape.end_dates import end_date_notices, with_chosen_end_dates
from kmeans_core.shape.formula.compiler import RowCompiler
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.id_notices import with_steps
from kmeans_core.shape.join_notices import ALL_MATCH, Matches
from kmeans_core.shape.learned import Scales, Shaping
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.periods import DayCounts, Period
from kmeans_core.shape.plan import Plan
from kmeans_core.shape.repeated_rows import with_count_once_button
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.spreading import with_new_values_button, with_spread_values, without_spreads
from kmeans_core.shape.stages import stage_class
from kmeans_core.shape.stages.base import Stage, StageInput
from kmeans_core.shape.stages.ticks import with_options_of_all_rows
from kmeans_core.shape.steps import Step
from kmeans_core.shape.working import (
    ROWS_OF_DATABASE,
    FileSummary,
    NoRowsInSample,
    Passage,
    Working,
    trace_rows,
)
from kmeans_core.tables.ids import IdRule
from kmeans_core.tables.table import Table

_OF_SAMPLE = " Values and counts are those of the sample."


class WholeFile(Protocol):
    """Computes statistics from all rows of a file, even if only a sample of it is open."""

    def summarise(self, plan: Plan, runner: Runner) -> FileSummary: ...

    def learn_bands(self, before: "ShapeState", runner: Runner) -> None: ...

    def count_days(self, column: str) -> DayCounts: ...


@runtime_checkable
class WholeDatabaseTable(Protocol):
    """Computes statistics, or runs the latest step, on all rows of a table inside its database."""

    def learn_in_database(self, before: "ShapeState", runner: Runner) -> list[Notice]: ...

    def run_in_database(self, before: "ShapeState", runner: Runner) -> FileSummary: ...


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
    scales: tuple[Scales, ...] = ()
    file_summary: FileSummary | None = None
    kept: Shaping | None = None  # statistics from an earlier file, used in place of this table's
    is_preview: bool = False  # whether further steps run only on the loaded rows, not in a database

    @classmethod
    def start(cls, source: Table, kept: Shaping | None) -> "ShapeState":
        """Return the table as it stands before the first step."""
        plan, frame = Plan(map(Field.of, source.columns)), Frame.of(source.columns)
        return cls(plan, frame, frame.n_rows, scales=kept.scales if kept else (), kept=kept)

    def samples_database(self, source: Table) -> bool:
        """Return whether the rows are a sample, and a database can run the next step on all."""
        rows = self.file_summary.table if self.file_summary else source
        has_selection = any(step.selection for step in self.plan.steps)
        return bool(source.input.database and rows.source_rows) and not has_selection

    def samples_file(self, source: Table) -> bool:
        """Return whether the rows are a sample of a file on which the steps so far can be run."""
        has_selection = any(step.selection for step in self.plan.steps)
        is_sample = source.source_rows and not (self.file_summary or source.input.database)
        return bool(is_sample) and not has_selection

    def run_step(
        self,
        step: Step,
        source: Table,
        whole_file: WholeFile,
        saved: Shaping | None,
        progress: Progress,
        lookup: Lookup | None = None,
    ) -> "ShapeState":
        """Fill in a step's defaults, compile it and run it. Raise `UserError` if no row is left.

        A sample lacks most of each group's rows. So if `source` is one, the first grouping runs on
        `whole_file`, and in a database so does each filter. `saved` holds what this step learned in
        a project that has been opened. Its end dates and its rules for matching ids stay, so that
        the project keeps its values. `lookup` is the table of a join.
        """

        def frame_after(steps: Sequence[Step]) -> Frame:
            state = self
            for each in steps:
                state = state.run_step(each, source, whole_file, None, progress)
            return state.frame

        samples_file = self.samples_file(source)
        can_read_file = samples_file and source.input.can_be_reopened()
        given, step = step, stage_class(step).with_defaults(step, self.frame, progress)
        if can_read_file:
            step = with_options_of_all_rows(given, step, frame_after)
        step = with_chosen_end_dates(step, source, self.plan.fields)
        compiler = RowCompiler(self.plan.fields, self.plan.copy().context)
        step = with_spread_values(step, compiler, frame_after)
        plan = self.plan.copy()
        id_rules = choose_id_rules(step, self.frame, self._known_id_rules(step, saved))
        plan.context.id_rules |= id_rules
        stage = plan.add(step, lookup.shaping if lookup else None, lookup)
        if step.selection and source.input.database and self.file_summary:
            raise UserError(ROWS_OF_DATABASE)
        before = replace(self, plan=plan)
        in_database = before.samples_database(source) and not self.is_preview
        is_first_summary = stage.grouping and source.source_rows and not self.file_summary
        needs_file = is_first_summary and not (in_database or self.is_preview)
        for name in () if needs_file else plan.dates_counted_to():
            before = before._with_period(name, source, whole_file, saved)
        last_days = {period.column: period.last for period in before.periods}
        calls, scales = plan.context.scalings, self.scales
        if saved and (in_database or (samples_file and len(saved.scales) >= len(calls))):
            scales = saved.scales[: len(calls)]
        runner = Runner(calls, last_days, scales, progress)
        if can_read_file and any(call.n_bands for call in calls[len(scales) :]):
            whole_file.learn_bands(before, runner)
        if in_database:
            after = before._run_in_database(stage, runner, whole_file)
        elif needs_file:
            after = before._from_summary(whole_file.summarise(plan, runner))
        else:
            after = before.run_stage(stage, runner)
        if not after.frame.n_rows:
            why = stage.why_no_rows(self.frame, runner)
            if self.is_preview:
                raise NoRowsInSample(
                    f"No row of the sample is left. OK runs this on all rows. {why}"
                )
            raise UserError(why + _OF_SAMPLE * in_database)
        ends = end_date_notices(step, {period.column: period.last for period in after.periods})
        # Drop the notices on the end date for a new file, since `DayCounts` has already stated it.
        ends = [] if self.kept else ends
        typed = (
            without_spreads(step) if needs_file or in_database else step
        )  # Skip the check of a pivot's values on a sample, which lacks some of them.
        # After a database's filter, look for typed values in the rows that it found, since the
        # sample may lack them.
        holder = after.frame if in_database and step.drops_rows else self.frame
        unknown = unknown_values(typed, self.frame)
        said = [*stage.describe(self.frame), *(unknown and unknown_values(typed, holder))]
        said += compared_id_notices(id_rules, self.frame, len(self.counts), progress)
        notices = *after.notices, *(map(_of_sample, said) if in_database else said)
        return replace(after, notices=(*notices, *(end for end in ends if end not in notices)))

    def _run_in_database(
        self, stage: Stage[Any], runner: Runner, whole_file: WholeFile
    ) -> "ShapeState":
        """Run a step in the database if it filters or groups rows, and otherwise on the sample."""
        assert isinstance(whole_file, WholeDatabaseTable)
        notices = *self.notices, *whole_file.learn_in_database(self, runner)
        before = replace(self, notices=notices)
        if stage.step.changes_rows:
            return before._from_summary(whole_file.run_in_database(before, runner))
        after = before.run_stage(stage, runner)
        new = (
            _of_sample(n) if isinstance(n, Matches) else n for n in after.notices[len(notices) :]
        )
        return replace(after, notices=(*notices, *new))

    def run_stage(self, stage: Stage[Any], runner: Runner) -> "ShapeState":
        """Run a step that is already compiled, and return the table as it stands afterwards."""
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
        """Copy the remaining rows into the finished table. A model passes its own statistics."""
        is_grouped = any(stage.grouping for stage in self.plan.stages)
        source_rows = None if is_grouped else source.source_rows
        steps = self.plan.steps
        of_source = [*with_count_once_button(source, steps, self.passages)]
        table = replace(
            source,
            columns=self.frame.columns(progress),
            notices=tuple(self._renumbered(of_source)),
            source_rows=self.file_summary.table.source_rows if self.file_summary else source_rows,
        )
        return Working(
            table,
            self.source_rows,
            steps,
            self.counts,
            tuple(
                with_new_values_button(with_steps(notice, steps), steps)
                for notice in self.notices
                if notice.name != ALL_MATCH
            ),
            shaping or self._shaping(),
            self.passages,
            self.file_summary,
            self.kept,
            tuple(self.plan.lookups),
        )

    def _known_id_rules(self, step: Step, saved: Shaping | None) -> dict[str, IdRule]:
        """Return the rules for matching ids that an earlier step, file or project chose."""
        rules: dict[str, IdRule] = {}
        if saved:  # a format 2 project lists no id rules, and compared all ids loosely
            rules = dict.fromkeys(compared_columns(step, self.frame), "loose")
        for shaping in filter(None, (self.kept, saved)):
            rules.update(shaping.id_rules)
        return rules | self.plan.context.id_rules

    def _with_period(
        self, name: str, source: Table, whole_file: WholeFile, saved: Shaping | None
    ) -> "ShapeState":
        """Return a copy that knows the first and last days of this date column."""
        if any(period.column == name for period in self.periods):
            return self
        fitted, period = (each.period(name) if each else None for each in (self.kept, saved))
        joined = self.plan.joined_columns().get(name)
        is_sample = source.source_rows and not joined
        if is_sample and not source.input.can_be_reopened():
            period = period or fitted
        notices: list[Notice] = []
        # Use a sample's saved period, so that a project opens without reading its whole file.
        if not (period and is_sample):
            days = DayCounts.of(joined) if joined else whole_file.count_days(name)
            if period in (None, found := days.period(fitted)):
                period, notices = found, days.notices(fitted)
        assert period is not None
        return replace(self, periods=(*self.periods, period), notices=(*self.notices, *notices))

    def _from_summary(self, summary: FileSummary) -> "ShapeState":
        """Return a copy with the steps' result on the whole file in place of the sample's rows."""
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
        """Return the file reader's notices with their rows numbered as after the steps."""
        if self.file_summary:
            found = [replace(notice, rows=()) for notice in notices if notice.name != "sample"]
            if n_rows := (table := self.file_summary.table).source_rows:
                text = (
                    f"This is a random sample of {table.n_rows:,} of the {n_rows:,} rows that the "
                    "steps gave in the database."
                )
                found.insert(0, Notice("sample", text))
            return found
        if not any(len(notice.rows) for notice in notices):
            return notices
        moved = (np.unique(trace_rows(self.passages, np.array(n.rows, np.intp))) for n in notices)
        pairs = zip(notices, moved, strict=True)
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
            tuple(plan.context.id_rules.items()),
            tuple(lookup.shaping for lookup in plan.lookups),
        )


def _of_sample(notice: Notice) -> Notice:
    return replace(notice, text=notice.text + _OF_SAMPLE)
