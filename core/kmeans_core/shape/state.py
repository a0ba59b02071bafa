"""A table after some of its steps, and the move to the next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import plural
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.id_notices import spelling_notices, with_steps
from kmeans_core.shape.learned import GroupScales, Shaping
from kmeans_core.shape.periods import Period
from kmeans_core.shape.plan import Add, Group, Pick, Plan, Stage
from kmeans_core.shape.running.runner import Grouped, Runner
from kmeans_core.shape.words import why_left_out
from kmeans_core.shape.working import FileSummary, Passage, Working, traced
from kmeans_core.tables.table import Table


@dataclass(frozen=True, eq=False)
class ShapeState:
    plan: Plan
    frame: Frame
    source_rows: int
    counts: tuple[int, ...] = ()
    passages: tuple[Passage, ...] = ()
    notices: tuple[Notice, ...] = ()
    periods: tuple[Period, ...] = ()
    scales: tuple[GroupScales, ...] = ()
    file_summary: FileSummary | None = None
    kept: Shaping | None = None  # what the steps learned from an earlier file

    def after(self, stage: Stage, runner: Runner) -> "ShapeState":
        """`runner.plan` has the stage already."""
        frame, passages, notices = self.frame, [], []
        if isinstance(stage, Add):
            frame = runner.added(stage, frame)
        elif isinstance(stage, Group):
            grouped = runner.grouped(stage, frame)
            frame, passages = grouped.frame, [no_id_passage(stage, grouped.groups)]
            notices = id_notices(stage, len(self.counts), grouped)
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
        steps = tuple(stage.step for stage in self.plan.stages)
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
        return Shaping(
            tuple(stage.step for stage in plan.stages if not isinstance(stage, Pick)),
            tuple(plan.source[name] for name in plan.source_columns()),
            tuple(period for period in self.periods if period.column in counted_to),
            self.scales,
        )


def no_id_passage(stage: Group, groups: Ints) -> Passage:
    return Passage(groups, f"Left out: no {stage.per.name}")


def id_notices(stage: Group, place: int, grouped: Grouped) -> list[Notice]:
    """Return the notices of the summary that is step number `place`."""
    spellings = grouped.spellings
    about_spellings = spelling_notices(spellings, stage.ids, place) if spellings else []
    return [*about_spellings, *_no_id_notices(stage, grouped.groups)]


def _no_id_notices(stage: Group, groups: Ints) -> list[Notice]:
    if not (count := int(np.count_nonzero(groups < 0))):
        return []
    verbs = ("has", "is") if count == 1 else ("have", "are")
    text = f"{plural(count, 'row')} {verbs[0]} no {stage.per.name} and {verbs[1]} left out."
    return [Notice("no-id", text)]
