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
from kmeans_core.shape.plan import Group, Plan, check_step_count
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.state import State, period_of
from kmeans_core.shape.steps import Step, Summarise
from kmeans_core.shape.stream import whole_file_summarised
from kmeans_core.shape.suggest import suggested_summaries
from kmeans_core.shape.working import Working, saved_summaries
from kmeans_core.tables.table import Column, Table

_RECENT = 3  # lists of steps whose states are kept: the current one, its undo and a preview


@dataclass
class _Memory:
    """A source table's recent states. A reference to the table here would keep it alive."""

    states: dict[tuple[Step, ...], State]
    workings: dict[tuple[Step, ...], Working] = field(default_factory=dict)
    recent: tuple[tuple[Step, ...], ...] = ()


@memoize
def _memory_of(source: Table) -> _Memory:
    return _Memory({(): _start(source.columns)})


def working_after(source: Table, steps: tuple[Step, ...], progress: Progress) -> Working:
    state = state_after(source, steps, progress)
    memory = _memory_of(source)
    if (working := memory.workings.get(steps)) is None:
        working = state.working(source, progress)
        last = list(memory.workings.items())[-1:]
        memory.workings = dict([*last, (steps, working), (working.steps, working)])
        memory.states = memory.states | {working.steps: state}
    return working


def state_after(source: Table, steps: tuple[Step, ...], progress: Progress) -> State:
    """Threads may call this at once: they replace the memory's dictionaries, never change them."""
    check_step_count(len(steps))
    memory = _memory_of(source)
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


def _start(columns: Sequence[Column]) -> State:
    frame = Frame.of(columns)
    return State(Plan(map(Field.of, columns)), frame, frame.n_rows)


def _of_whole_file(sample: Table, runner: Runner) -> State:
    steps = tuple(stage.step for stage in runner.plan.stages)
    summary = saved_summaries(sample).get(steps) or whole_file_summarised(sample, runner)
    return State(
        runner.plan,
        Frame.of(summary.table.columns),
        len(summary.passages[0].rows),
        summary.counts,
        summary.passages,
        summary.notices,
        summary.periods,
        summary.scales,
        summary,
    )


def _next(state: State, step: Step, source: Table, progress: Progress) -> State:
    if isinstance(step, Summarise) and not step.summaries:
        step = Summarise(step.per, suggested_summaries(state.frame, step.per, progress))
    step = with_chosen_end_dates(step, source, state.plan.fields)
    plan = state.plan.copy()
    stage = plan.add(step)
    known = {period.column: period for period in state.periods}
    names = dict.fromkeys([*plan.dates_counted_to(), *(known if state.file_summary else ())])
    periods = tuple(known.get(name) or period_of(source.column(name)) for name in names)
    runner = Runner(plan, {p.column: p.last for p in periods}, state.scales, progress)
    if isinstance(stage, Group) and source.source_rows and not state.file_summary:
        after = _of_whole_file(source, runner)
    else:
        after = replace(state, periods=periods).after(stage, runner)
    if not after.frame.n_rows:
        raise UserError(no_rows_left(stage, state.frame, runner))
    ends = end_date_notices(step, {period.column: period.last for period in after.periods})
    notices = *after.notices, *unknown_values(stage, state.frame)
    return replace(after, notices=(*notices, *(end for end in ends if end not in notices)))
