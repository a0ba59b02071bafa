"""Takes a table through its steps one at a time, and remembers the states on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kmeans_core.base.memo import memoize
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.shape.causes import no_rows_left, unknown_values
from kmeans_core.shape.end_dates import end_date_notices, with_chosen_end_dates
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.learned import Shaping
from kmeans_core.shape.periods import DayCounts
from kmeans_core.shape.plan import Group, Plan, check_step_count
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.state import ShapeState
from kmeans_core.shape.steps import Step, Summarise
from kmeans_core.shape.stream import whole_file_summarised
from kmeans_core.shape.suggest import suggested_summaries
from kmeans_core.shape.working import Working, saved_summaries
from kmeans_core.tables.column_names import name_among
from kmeans_core.tables.ids import choose_rule
from kmeans_core.tables.table import Column, Table

_RECENT = 3  # lists of steps whose states are kept: the current one, its undo and a preview


@dataclass
class _Memory:
    """A source table's recent states. A reference to the table here would keep it alive."""

    states: dict[tuple[Step, ...], ShapeState]
    workings: dict[tuple[Step, ...], Working] = field(default_factory=dict)
    recent: tuple[tuple[Step, ...], ...] = ()


@memoize
def _memory_of(source: Table, kept: Shaping | None) -> _Memory:
    return _Memory({(): _start(source.columns, kept)})


def working_after(
    source: Table, steps: tuple[Step, ...], progress: Progress, kept: Shaping | None
) -> Working:
    state = state_after(source, steps, progress, kept)
    memory = _memory_of(source, kept)
    if (working := memory.workings.get(steps)) is None:
        working = state.working(source, progress)
        last = list(memory.workings.items())[-1:]
        memory.workings = dict([*last, (steps, working), (working.steps, working)])
        memory.states = memory.states | {working.steps: state}
    return working


def state_after(
    source: Table, steps: tuple[Step, ...], progress: Progress, kept: Shaping | None = None
) -> ShapeState:
    """Threads may call this at once: they replace the memory's dictionaries, never change them."""
    check_step_count(len(steps))
    memory = _memory_of(source, kept)
    states = dict(memory.states)
    done = max(count for count in range(len(steps) + 1) if steps[:count] in states)
    for count in range(done, len(steps)):
        progress.report("Shaping the table", count / len(steps))
        states[steps[: count + 1]] = _next(states[steps[:count]], steps[count], source, progress)
    memory.recent = (*(other for other in memory.recent if other != steps), steps)[-_RECENT:]
    memory.states = {
        key: state
        for key, state in states.items()
        if any(key == recent[: len(key)] for recent in memory.recent)
    }
    return states[steps]


def _start(columns: Sequence[Column], kept: Shaping | None) -> ShapeState:
    frame = Frame.of(columns)
    return ShapeState(
        Plan(map(Field.of, columns)),
        frame,
        frame.n_rows,
        scales=kept.scales if kept else (),
        kept=kept,
    )


def _of_whole_file(sample: Table, runner: Runner, kept: Shaping | None) -> ShapeState:
    steps = tuple(stage.step for stage in runner.plan.stages)
    summary = saved_summaries(sample, kept).get(steps)
    summary = summary or whole_file_summarised(sample, runner, kept or Shaping())
    return ShapeState(
        runner.plan,
        Frame.of(summary.table.columns),
        len(summary.passages[0].rows),
        summary.counts,
        summary.passages,
        summary.notices,
        summary.periods,
        summary.scales,
        summary,
        kept,
    )


def _written_out(step: Summarise, frame: Frame, progress: Progress) -> Summarise:
    """Return the step with the choices that it left to the app."""
    per = frame.views[name_among(step.per, list(frame.views), "The table")]
    ids = step.ids or choose_rule(per.column)
    return Summarise(
        step.per, step.summaries or suggested_summaries(frame, step.per, progress, ids), ids
    )


def _with_periods(state: ShapeState, names: Sequence[str], source: Table) -> ShapeState:
    """Return the state with the periods of these date columns too."""
    known = {period.column for period in state.periods}
    for name in (name for name in names if name not in known):
        days = DayCounts(name, state.kept.period(name) if state.kept else None)
        days.add(source.column(name))
        periods, notices = (*state.periods, days.period()), (*state.notices, *days.notices())
        state = replace(state, periods=periods, notices=notices)
    return state


def _next(state: ShapeState, step: Step, source: Table, progress: Progress) -> ShapeState:
    if isinstance(step, Summarise):
        step = _written_out(step, state.frame, progress)
    step = with_chosen_end_dates(step, source, state.plan.fields)
    plan = state.plan.copy()
    stage = plan.add(step)
    state = _with_periods(state, plan.dates_counted_to(), source)
    runner = Runner(plan, {p.column: p.last for p in state.periods}, state.scales, progress)
    if isinstance(stage, Group) and source.source_rows and not state.file_summary:
        after = _of_whole_file(source, runner, state.kept)
    else:
        after = state.after(stage, runner)
    if not after.frame.n_rows:
        raise UserError(no_rows_left(stage, state.frame, runner))
    ends = end_date_notices(step, {period.column: period.last for period in after.periods})
    ends = [] if state.kept else ends  # `DayCounts` has stated the day
    notices = *after.notices, *unknown_values(stage, state.frame)
    return replace(after, notices=(*notices, *(end for end in ends if end not in notices)))
