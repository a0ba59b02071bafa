"""Takes a table through its steps one at a time, and remembers the states on the way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import counted
from kmeans_core.shape.causes import no_rows_left, unknown_values
from kmeans_core.shape.formula.fields import Field
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.learned import GroupScales, Period, Shaping
from kmeans_core.shape.plan import Add, Group, Pick, Plan, Stage
from kmeans_core.shape.running.runner import Runner
from kmeans_core.shape.steps import Step, Summarise
from kmeans_core.shape.suggest import suggested_summaries
from kmeans_core.shape.words import why_left_out
from kmeans_core.shape.working import FileSummary, Passage, Working, saved_summaries, traced
from kmeans_core.tables.table import Column, Table, numbers_of

_RECENT = 3  # lists of steps whose states are kept: the current one, its undo and a preview


@dataclass(frozen=True, eq=False)
class State:
    plan: Plan
    frame: Frame
    source_rows: int
    counts: tuple[int, ...] = ()
    passages: tuple[Passage, ...] = ()
    notices: tuple[Notice, ...] = ()
    periods: tuple[Period, ...] = ()
    scales: tuple[GroupScales, ...] = ()
    file_summary: FileSummary | None = None

    def after(self, stage: Stage, runner: Runner) -> "State":
        """`runner.plan` has the stage already."""
        frame, passages, notices = self.frame, [], []
        if isinstance(stage, Add):
            frame = runner.added(stage, frame)
        elif isinstance(stage, Group):
            frame, groups = runner.grouped(stage, frame)
            passages, notices = [no_id_passage(stage, groups)], no_id_notices(stage, groups)
        else:
            kept = (
                self._picked(stage)
                if isinstance(stage, Pick)
                else runner.passing(stage.test, frame)
            )
            frame, passages = frame.keeping(kept), [Passage(kept, why_left_out(stage.step))]
        return replace(
            self,
            plan=runner.plan,
            frame=frame,
            counts=(*self.counts, frame.n_rows),
            passages=(*self.passages, *passages),
            notices=(*self.notices, *notices),
            scales=tuple(scales for _, scales in sorted(runner.scales.items())),
        )

    def _picked(self, stage: Pick) -> Mask:
        places = traced(self.passages, self.source_rows)[stage.selection.mask(self.source_rows)]
        picked = np.zeros(self.frame.n_rows, bool)
        picked[places[places >= 0]] = True
        return picked if stage.selection.keep else ~picked

    def working(self, source: Table, progress: Progress, shaping: Shaping | None = None) -> Working:
        is_grouped = any(isinstance(stage, Group) for stage in self.plan.stages)
        table = replace(
            source,
            columns=self.frame.columns(progress),
            notices=tuple(self._renumbered(source.notices)),
            source_rows=None if is_grouped else source.source_rows,
        )
        return Working(
            table,
            self.source_rows,
            tuple(stage.step for stage in self.plan.stages),
            self.counts,
            self.notices,
            shaping or self._shaping(),
            self.passages,
            self.file_summary,
        )

    def _renumbered(self, notices: Sequence[Notice]) -> Iterable[Notice]:
        """The reader's notices, pointing at working rows."""
        if self.file_summary:
            return (replace(notice, rows=()) for notice in notices if notice.name != "sample")
        if not any(len(notice.rows) for notice in notices):
            return notices
        places = traced(self.passages, self.source_rows)
        found = (np.unique(places[np.array(notice.rows, np.intp)]) for notice in notices)
        pairs = zip(notices, found, strict=True)
        return (replace(notice, rows=tuple(rows[rows >= 0].tolist())) for notice, rows in pairs)

    def _shaping(self) -> Shaping:
        plan = self.plan
        counted_to = plan.dates_counted_to()
        dated = plan.context.last_dated() if counted_to else ""
        return Shaping(
            tuple(stage.step for stage in plan.stages if not isinstance(stage, Pick)),
            tuple(plan.source[name] for name in plan.source_columns()),
            tuple(period for period in self.periods if period.column in counted_to),
            self.scales,
            dated if dated in counted_to else "",
        )


def no_id_passage(stage: Group, groups: Ints) -> Passage:
    return Passage(groups, f"Left out: no {stage.per.name}")


def no_id_notices(stage: Group, groups: Ints) -> list[Notice]:
    if not (count := int(np.count_nonzero(groups < 0))):
        return []
    verbs = ("has", "is") if count == 1 else ("have", "are")
    text = f"{counted(count, 'row')} {verbs[0]} no {stage.per.name} and {verbs[1]} left out."
    return [Notice("no-id", text)]


def period_of(column: Column) -> Period:
    days = numbers_of(column)
    first, last = (np.floor(end.reduce(days, initial=np.nan)) for end in (np.fmin, np.fmax))
    return Period(column.name, float(first), float(last))


@dataclass
class _Memory:
    """A source table's recent states. A reference to the table here would keep it alive."""

    states: dict[tuple[Step, ...], State]
    workings: dict[tuple[Step, ...], Working] = field(default_factory=dict)
    recent: tuple[tuple[Step, ...], ...] = ()


_memories = WeakKeyDictionary[Table, _Memory]()


def working_after(source: Table, steps: tuple[Step, ...], progress: Progress) -> Working:
    state = state_after(source, steps, progress)
    memory = _memories[source]
    if (working := memory.workings.get(steps)) is None:
        working = state.working(source, progress)
        last = list(memory.workings.items())[-1:]
        memory.workings = dict([*last, (steps, working), (working.steps, working)])
        memory.states = memory.states | {working.steps: state}
    return working


def state_after(source: Table, steps: tuple[Step, ...], progress: Progress) -> State:
    """Threads may call this at once: they replace the memory's dictionaries, never change them."""
    if (memory := _memories.get(source)) is None:
        memory = _memories.setdefault(source, _Memory({(): _start(source.columns)}))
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
    @cache
    def last_dated() -> str:
        periods = (period_of(column) for column in columns if column.kind == "date")
        ends = {period.column: period.last for period in periods if not np.isnan(period.last)}
        return max(ends, key=lambda name: ends[name], default="")

    frame = Frame.of(columns)
    return State(Plan(map(Field.of, columns), last_dated), frame, frame.n_rows)


def _of_whole_file(sample: Table, runner: Runner) -> State:
    from kmeans_core.shape.stream import whole_file_summarised

    steps = tuple(stage.step for stage in runner.plan.stages)
    summary = saved_summaries.get(sample, {}).get(steps) or whole_file_summarised(sample, runner)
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
    return replace(after, notices=(*after.notices, *unknown_values(stage, state.frame)))
