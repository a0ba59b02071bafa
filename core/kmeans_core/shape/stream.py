"""Shapes a file a batch at a time, so that it may be larger than memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.shape.formula.terms import inputs_of
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.learned import Period, Shaping
from kmeans_core.shape.plan import Group, Pick, Plan, Stage
from kmeans_core.shape.runner import Runner
from kmeans_core.shape.states import State, no_id_notices, no_id_passage, period_of
from kmeans_core.shape.working import Passage, Working
from kmeans_core.tables.read import read_batches
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.display import day_text

Batches = Callable[
    [], Iterable[Table]
]  # reads the file from its start, each time that it is called


def plan_of(shaping: Shaping) -> Plan:
    plan = Plan(shaping.fields, lambda: shaping.last_dated)
    for step in shaping.steps:
        plan.add(step)
    return plan


class Replay:
    """A model's steps on a new file, whose batches have the columns of `shaping.fields`."""

    def __init__(self, shaping: Shaping, read: Batches, progress: Progress) -> None:
        self._shaping, self._read = shaping, read
        self._runner = Runner(plan_of(shaping), {}, shaping.scales, progress)

    def each_batch(self) -> Iterator[Working]:
        """For steps without a summary. A batch may be left with no rows."""
        runner = self._runner
        if self._shaping.periods:
            _Dates(runner, self._shaping.periods).see_all(self._read())
        for batch in self._read():
            state = _through(batch, runner.plan.stages, runner)
            yield state.working(batch, runner.progress, self._shaping)

    def summarised(self) -> Working:
        """For steps with a summary, whose rows are held in memory."""
        runner = self._runner
        state, last_batch = _summarised(self._read, runner, self._shaping.periods)
        for stage in runner.plan.stages[len(state.counts) :]:
            state = state.after(stage, runner)
        return state.working(last_batch, runner.progress, self._shaping)

    def notices(self) -> Iterator[Notice]:
        """Once the file has been read: the days that "since" counted to."""
        for period in self._shaping.periods:
            day, fitted = self._runner.last_days[period.column], day_text(period.last)
            text = f"Time since a date is counted to {fitted}, as in the fit."
            if day != period.last:
                text = (
                    f"Time since a date is counted to {day_text(day)}, the last {period.column} "
                    f"in this file. The fit counted to {fitted}."
                )
            yield Notice("counted-to", text)


def whole_file_summarised(sample: Table, runner: Runner) -> State:
    """A sample holds only some of each customer's rows, so a summary goes back to the file."""
    if any(isinstance(stage, Pick) for stage in runner.plan.stages):
        raise UserError(
            "A summary reads the whole file, where rows selected in the sample cannot be found. "
            "Remove that step, and filter by a column."
        )
    if sample.path is None or not sample.path.is_file():
        raise UserError(f"A summary needs all rows of {sample.name}. Open that file again.")
    path, options = sample.path, replace(sample.options, sample=None)

    def read() -> Iterator[Table]:
        for batch in read_batches(path, options, runner.progress):
            if [c.name for c in batch.columns] != [c.name for c in sample.columns]:
                raise UserError(f"The columns of {sample.name} have changed. Open it again.")
            pairs = zip(batch.columns, sample.columns, strict=True)
            yield replace(batch, columns=tuple(replace(c, style=s.style) for c, s in pairs))

    return _summarised(read, runner, ())[0]


class _Dates:
    """Watches the batches for the first and last days, and tells the runner the day to count to."""

    def __init__(self, runner: Runner, fitted: Sequence[Period]) -> None:
        self._runner, self._fitted = runner, {period.column: period for period in fitted}
        self.periods = {n: Period(n, np.nan, np.nan) for n in runner.plan.dates_counted_to()}

    def see(self, batch: Table) -> None:
        for name, before in self.periods.items():
            here = period_of(batch.column(name))
            first, last = np.fmin(before.first, here.first), np.fmax(before.last, here.last)
            self.periods[name] = Period(name, float(first), float(last))
            fitted = self._fitted.get(name)
            self._runner.last_days[name] = fitted.moved_to(float(last)) if fitted else float(last)

    def see_all(self, batches: Iterable[Table]) -> None:
        for batch in batches:
            self.see(batch)


def _through(batch: Table, stages: Sequence[Stage], runner: Runner) -> State:
    state = State(runner.plan, Frame.of(batch.columns), batch.n_rows)
    for stage in stages:
        state = state.after(stage, runner)
    return state


def _summarised(read: Batches, runner: Runner, fitted: Sequence[Period]) -> tuple[State, Table]:
    """The state after the plan's first summary, and the last batch, for its notices."""
    plan = runner.plan
    place, group = next((i, s) for i, s in enumerate(plan.stages) if isinstance(s, Group))
    row_inputs = chain(*map(plan.row_inputs, plan.stages[:place]), inputs_of(group.aggregates))
    dates = _Dates(runner, fitted)
    if needs_dates_first := any(wanted.view == "latest" for wanted in row_inputs):
        dates.see_all(read())
    seen: list[State] = []
    last_batch: list[Table] = []

    def frames() -> Iterator[Frame]:
        for batch in read():
            if not needs_dates_first:
                dates.see(batch)
            state = _through(batch, plan.stages[:place], runner)
            seen.append(replace(state, frame=Frame({}, 0)))
            last_batch[:] = [batch]
            yield state.frame

    frame, groups = runner.grouped_batches(group, frames())
    filters = (
        Passage(np.concatenate([passage.rows for passage in same]), same[0].reason)
        for same in zip(*(state.passages for state in seen), strict=True)
    )
    state = State(
        plan,
        frame,
        sum(state.source_rows for state in seen),
        (*map(sum, zip(*(state.counts for state in seen), strict=True)), frame.n_rows),
        (*filters, no_id_passage(group, groups)),
        tuple(no_id_notices(group, groups)),
        tuple(dates.periods.values()),
        seen[-1].scales,
        of_whole_file=True,
    )
    return state, last_batch[0]
