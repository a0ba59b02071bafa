"""Runs steps on a file one batch at a time, so that the file may be larger than memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.join_notices import added_up
from kmeans_core.shape.learned import Shaping
from kmeans_core.shape.lookup import Lookup
from kmeans_core.shape.periods import DayCounts, Period
from kmeans_core.shape.plan import Plan, plan_of
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.stages.summarise import summary_output, with_helpers
from kmeans_core.shape.state import ShapeState
from kmeans_core.shape.working import FileSummary, Passage, Working, no_rows_pass
from kmeans_core.tables.formats.source import grid_of
from kmeans_core.tables.read import Batches, work_through_batches
from kmeans_core.tables.survey import ReservoirSample
from kmeans_core.tables.table import Table


class Replay:
    """Runs a saved model's steps on a new file, which must have the columns that they read."""

    def __init__(
        self, shaping: Shaping, progress: Progress, lookups: Sequence[Lookup] = ()
    ) -> None:
        self._shaping = shaping
        self.matches: list[Notice] = []  # notices of how many rows each join has matched so far
        self._plan = plan = plan_of(shaping, lookups)
        self._runner = Runner(plan.context.scalings, {}, shaping.scales, progress)
        self._dates = _Dates(plan, self._runner, plan.dates_counted_to(), shaping)

    def find_last_days(self, batches: Iterable[Table]) -> None:
        """Find the days that "days since" counts to. Call this before running the steps.

        It reads the batches only if a step needs such a day before the whole file has been seen.
        """
        self._dates.look_ahead(batches)

    def keep_last_days(self) -> None:
        """Make "days since" count to the same days as in the fit, without looking at the file.

        This is for labelling the very file from which the fitted sample was drawn.
        """
        self._runner.last_days |= {period.column: period.last for period in self._shaping.periods}

    def run_batch(self, batch: Table) -> Working:
        """Run steps that do not group rows on one batch. The result may have no rows."""
        state = _run_stages(batch, self._plan, len(self._plan.stages), self._runner)
        self.matches = added_up([*self.matches, *state.notices])
        return state.working(batch, self._runner.progress, self._shaping)

    def summarise(self, batches: Iterable[Table]) -> Working:
        """Run steps that group rows on all batches. The grouped table must fit in memory."""
        runner = self._runner
        state, last_batch = _run_to_summary(batches, self._plan, runner, self._dates)
        for stage in self._plan.stages[len(state.counts) :]:
            state = state.run_stage(stage, runner) if state.frame.n_rows else state
        if not state.frame.n_rows:
            reason = next(passage.reason for passage in state.passages if passage.stops.all())
            raise no_rows_pass(last_batch.name, reason)
        self.matches = added_up(state.notices)
        notices = tuple(replace(notice, rows=()) for notice in last_batch.notices)
        return state.working(replace(last_batch, notices=notices), runner.progress, self._shaping)

    def notices(self) -> list[Notice]:
        """Return notices of the days that "days since" counted to, once the file has been read."""
        return self._dates.notices()


def summarise_whole_file(
    sample: Table, plan: Plan, runner: Runner, kept: Shaping | None
) -> FileSummary:
    """Run steps that end in a grouping on the whole file from which a sample was drawn.

    The sample itself holds only some of each customer's rows, so its totals would be too low.
    """
    if any(step.selection for step in plan.steps):
        raise UserError(
            "A summary reads the whole file, where rows selected in the sample cannot be found. "
            "Remove that step, and filter by a column."
        )
    if not sample.input.can_be_reopened():
        raise UserError(f"A summary needs all rows of {sample.name}. Open that file again.")

    def summarise(read: Batches) -> ShapeState:
        # Track all date columns: a later step may need a last day that the sample lacks.
        dates = _Dates(plan, runner, plan.context.source_dates, kept or Shaping())
        dates.look_ahead(_as_sampled(read(), sample))
        state = _run_to_summary(_as_sampled(read(), sample), plan, runner, dates)[0]
        return replace(state, notices=(*state.notices, *dates.notices()))

    state = work_through_batches(summarise, sample.input.all_rows(), runner.progress)
    if not state.frame.n_rows:
        raise UserError(f"No row of {sample.name} is left to summarise. Change the steps.")
    return FileSummary(
        plan.steps,
        Table(state.frame.columns(runner.progress), sample.name),
        state.counts,
        state.passages,
        state.notices,
        state.periods,
        state.scales,
    )


def filter_whole_file(sample: Table, plan: Plan, runner: Runner, most: int) -> tuple[pa.Table, int]:
    """Return a sample of the whole file's rows that pass the filters, and how many pass."""

    def drawn(read: Batches) -> ReservoirSample:
        draw = ReservoirSample(most)
        for batch in _as_sampled(read(), sample):
            views = _run_stages(batch, plan, len(plan.stages), runner).frame.views
            draw.add(grid_of([views[column.name].copied().cells for column in batch.columns]))
        return draw

    draw = work_through_batches(drawn, sample.input.all_rows(), runner.progress)
    return draw.grid() if draw.n_rows else grid_of(
        [c.cells[:0] for c in sample.columns]
    ), draw.n_rows


def learn_bands_of_whole_file(sample: Table, before: ShapeState, runner: Runner) -> None:
    """Learn the `ntile` cut points of the latest step from all rows of a sampled file."""
    plan, known = before.plan, dict(runner.scales)

    def learn(read: Batches) -> None:
        def frames() -> Iterator[Frame]:
            for batch in _as_sampled(read(), sample):
                yield _run_stages(batch, plan, len(plan.stages) - 1, runner).frame

        # Reset the statistics, since the reader may start the file again.
        runner.scales = dict(known)
        runner.learn_bands_from(before.frame, frames)

    work_through_batches(learn, sample.input.all_rows(), runner.progress)


def count_days_of_whole_file(sample: Table, name: str, progress: Progress) -> DayCounts:
    """Count the days of a date column in the whole file from which `sample` was drawn."""
    if not sample.input.can_be_reopened():
        raise UserError(f"The last {name} needs all rows of {sample.name}. Open that file again.")

    def count(read: Batches) -> DayCounts:
        days = DayCounts(name)
        for batch in _as_sampled(read(), sample):
            days.add(batch.column(name))
        return days

    return work_through_batches(count, sample.input.all_rows(), progress)


def _as_sampled(batches: Iterable[Table], sample: Table) -> Iterator[Table]:
    """Yield the batches of a sample's file, with each column read as the sample's is."""
    for batch in batches:
        if [c.name for c in batch.columns] != [c.name for c in sample.columns]:
            # Read the remaining batches, so that the reader can restart if it has only missed a
            # column.
            for _ in batches:
                pass
            raise UserError(f"The columns of {sample.name} have changed. Open it again.")
        pairs = zip(batch.columns, sample.columns, strict=True)
        yield replace(batch, columns=tuple(replace(c, style=s.style) for c, s in pairs))


class _Dates:
    """Tracks the last day of each date column over a file's batches, for "days since"."""

    def __init__(self, plan: Plan, runner: Runner, names: Sequence[str], fitted: Shaping) -> None:
        self._plan, self._runner, self._seen_all = plan, runner, False
        self._days = {name: DayCounts(name) for name in names}
        joined = plan.joined_columns()  # Joined tables are in memory, so their dates are known now.
        self._in_batches = {n: days for n, days in self._days.items() if n not in joined}
        for name in self._days.keys() & joined.keys():
            self._days[name].add(joined[name])
            runner.last_days[name] = self._days[name].period(fitted.period(name)).last
        self._fitted = fitted.period

    def periods(self) -> tuple[Period, ...]:
        return tuple(days.period(self._fitted(name)) for name, days in self._days.items())

    def notices(self) -> list[Notice]:
        used = self._plan.dates_counted_to()
        names = (name for name in self._days if name in used or self._fitted(name))
        return [notice for name in names for notice in self._days[name].notices(self._fitted(name))]

    def see(self, batch: Table) -> None:
        """Count a batch's dates, unless `look_ahead` has already counted the whole file."""
        for name, days in () if self._seen_all else self._in_batches.items():
            days.add(batch.column(name))
            self._runner.last_days[name] = days.period(self._fitted(name)).last

    def look_ahead(self, batches: Iterable[Table]) -> None:
        """Read all dates in an extra pass, if a step needs the last day for each single row.

        A summary's `days_since` needs no extra pass, since it is computed after the last batch.
        """
        for stage in self._plan.stages:
            if any(wanted.view == "latest" for wanted in stage.row_inputs):
                for batch in batches:
                    self.see(batch)
                self._seen_all = True
            if self._seen_all or stage.grouping:
                return


def _run_stages(batch: Table, plan: Plan, n_stages: int, runner: Runner) -> ShapeState:
    """Return one batch of rows as it stands after the first `n_stages` steps."""
    state = ShapeState(plan, Frame.of(batch.columns), batch.n_rows)
    for stage in plan.stages[:n_stages]:
        state = state.run_stage(stage, runner)
    return state


def _run_to_summary(
    batches: Iterable[Table], plan: Plan, runner: Runner, dates: _Dates
) -> tuple[ShapeState, Table]:
    """Return the table after the first summary, and the last batch for its notices."""
    place, grouping = next((i, s.grouping) for i, s in enumerate(plan.stages) if s.grouping)
    seen: list[ShapeState] = []
    last_batch: list[Table] = []

    def frames() -> Iterator[Frame]:
        for batch in batches:
            dates.see(batch)
            state = _run_stages(batch, plan, place, runner)
            seen.append(replace(state, frame=Frame({}, 0)))
            last_batch[:] = [batch]
            yield with_helpers(grouping, state.frame, runner)

    grouped = runner.group_batches(grouping, frames())
    frame, passage, notices = summary_output(grouping, grouped, place)
    assert passage is not None
    filters = (
        Passage(np.concatenate([passage.rows for passage in same]), same[0].reason)
        for same in zip(*(state.passages for state in seen), strict=True)
    )
    state = ShapeState(
        plan,
        frame,
        sum(state.source_rows for state in seen),
        (*map(sum, zip(*(state.counts for state in seen), strict=True)), frame.n_rows),
        (*filters, passage),
        (
            *added_up(notice for state in seen for notice in state.notices),
            *(n for stage in plan.stages[:place] if stage.lookup for n in stage.lookup.notices),
            *notices,
        ),
        dates.periods(),
        runner.learned_scales(),
    )
    return state, last_batch[0]
