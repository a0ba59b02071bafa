"""Runs the step that turns several ticked answers in one cell into a 0/1 column for each."""

from collections.abc import Callable

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import join_names, plural, shortened
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.stages.compute import ComputeStage
from kmeans_core.shape.steps import Aggregate, Step, Summarise, Ticks
from kmeans_core.shape.ticks import options_in, options_in_counts, unlisted_options
from kmeans_core.tables.column_names import find_column, free_name
from kmeans_core.tables.table import Column, Table, numbers_of


class TicksStage(ComputeStage[Ticks]):
    @classmethod
    def with_defaults(cls, step: Ticks, frame: Frame, progress: Progress) -> Ticks:
        if step.answers:
            return step
        column = _column(frame, step.column)
        found = options_in(column, step.separator)
        return Ticks(column.name, found.separator, tuple(found.rows))

    def describe(self, frame: Frame) -> list[Notice]:
        step = self.step
        text = (
            f"“{shortened(step.column, 60)}” lists several ticked answers in a cell, so it became "
            f"{plural(len(step.answers), 'flag')}: {join_names(step.answers)}."
        )
        if others := unlisted_options(_column(frame, step.column), step.separator, step.answers):
            text += f" There is no flag for {plural(others, 'other option')}."
        return [Notice("ticks", text)]


def with_options_of_all_rows(given: Step, filled: Step, run: Callable[[list[Step]], Frame]) -> Step:
    """Return a step that splits ticked answers, by default into the whole file's options."""
    if not (isinstance(given, Ticks) and isinstance(filled, Ticks)) or given.answers:
        return filled
    count = Aggregate(free_name("Rows", [filled.column]), "count()")
    cells, rows = (
        v.column for v in run([Summarise(filled.column, (count,), "exact")]).views.values()
    )
    found = options_in_counts(cells, numbers_of(rows), filled.separator)
    return Ticks(filled.column, filled.separator, tuple(found.rows)) if found else filled


def _column(frame: Frame, name: str) -> Column:
    table = Table(tuple(view.column for view in frame.views.values()), "The table")
    return frame.views[find_column(table, name)].copied()
