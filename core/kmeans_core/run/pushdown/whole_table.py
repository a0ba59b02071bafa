"""Runs filters and summaries on all rows of a database's table, of which the app has a sample.

The database does the work where it can. Where it cannot, as when a step joins a file, the app
fetches every row and does it in batches, with the same result.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.sql_nodes import filled_in
from kmeans_core.run.pushdown.queries import PushdownWriter
from kmeans_core.shape.formula.fields import Field, Placeholder
from kmeans_core.shape.formula.outputs import Grouping
from kmeans_core.shape.formula.terms import slot
from kmeans_core.shape.formula.translation import DialectLacks
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.periods import DayCounts
from kmeans_core.shape.plan import Plan
from kmeans_core.shape.running.computed import computed_column
from kmeans_core.shape.running.runner import Grouped, Runner
from kmeans_core.shape.stages.summarise import summary_output
from kmeans_core.shape.state import ShapeState
from kmeans_core.shape.stream import (
    count_days_of_whole_file,
    filter_whole_file,
    summarise_whole_file,
)
from kmeans_core.shape.working import FileSummary, Passage
from kmeans_core.tables import limits
from kmeans_core.tables.formats.databases.columns import describe, plain_values
from kmeans_core.tables.formats.databases.connection import Connection, connect
from kmeans_core.tables.formats.databases.faults import QueryRefused
from kmeans_core.tables.formats.databases.rows import RowFetcher, rows_to_fetch
from kmeans_core.tables.ids import with_texts
from kmeans_core.tables.inputs import DatabaseInput
from kmeans_core.tables.read import sample_of
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.arrow_buffers import to_floats, whole

FETCHED_ALL = "fetched-all"
_WORKING = "The database is running the steps"
# After these errors the app runs the steps itself, in place of the database.
CANNOT_RUN = (DialectLacks, QueryRefused)


@dataclass(frozen=True)
class WholeTable:
    """Stands for all rows of the database table from which `sample` was drawn."""

    sample: Table  # the sampled rows, with their columns read as the recipe says
    progress: Progress

    @property
    def _input(self) -> DatabaseInput:
        assert self.sample.input.database is not None
        return self.sample.input.database

    @contextmanager
    def writer(
        self, plan: Plan, n_stages: int, runner: Runner, also_read: Sequence[str] = ()
    ) -> Iterator[tuple[Connection, PushdownWriter]]:
        """Yield a connection and a query writer for the first steps, or raise `CANNOT_RUN`."""
        tables = {}
        for lookup in plan.lookups:
            tables[lookup.step.table] = other = lookup.source.input.database
            if other is None or other.url != self._input.url:
                raise DialectLacks(f"{lookup.step.table} is not in the database.")
        with connect(self._input, self.progress) as connection:
            if not (connection.dialect and connection.dialect.draw):
                raise DialectLacks("The app cannot write steps for this kind of database.")
            table = connection.relation(self._input)
            joined = {name: connection.relation(each) for name, each in tables.items() if each}
            dialect = connection.dialect
            connection.execute(*dialect.tuning)
            self.progress.report(_WORKING)
            yield (
                connection,
                PushdownWriter(
                    self.sample,
                    plan,
                    n_stages,
                    runner,
                    dialect,
                    table,
                    joined,
                    connection.answer,
                    also_read,
                ),
            )

    def count_days(self, name: str) -> DayCounts:
        """Count the rows of each day in a date column."""
        plan, runner = Plan(map(Field.of, self.sample.columns)), Runner((), {}, (), self.progress)
        day = filled_in("FLOOR(x)", slot(Placeholder("number", name)))
        with suppress(*CANNOT_RUN), self.writer(plan, 0, runner, [name]) as (connection, writer):
            days, rows = map(numbers_in, plain_values(connection.answer(writer.by_value([day]))))
            return DayCounts.of_counts(name, days, rows)
        return count_days_of_whole_file(self.sample, name, self.progress)

    def fetch(self, before: ShapeState, runner: Runner) -> FileSummary:
        """Return the table after the plan's last step, or a sample of it if it is too large.

        `before` is the table ahead of that step, which filters or groups rows.
        """
        plan = before.plan
        places = [place for place, stage in enumerate(plan.stages) if stage.grouping]
        try:
            state, n_rows = (self._groups if places else self._filtered)(before, runner)
        except CANNOT_RUN as error:
            # Give up if an earlier step is a summary, which is too large for the app to redo.
            if places[:1] not in ([], [len(plan.stages) - 1]):
                raise
            state, n_rows = self._in_the_app(before, runner, error)
        frame = state.frame
        is_sample = 0 < frame.n_rows < n_rows
        table = Table(frame.columns(self.progress), self.sample.name)
        return FileSummary(
            plan.steps,
            replace(table, source_rows=n_rows if is_sample else None),
            (*before.counts, n_rows),
            # Treat the fetched rows as the source rows, since none can be traced to a row in the
            # database.
            (Passage(np.arange(frame.n_rows, dtype=np.int32), ""),),
            (*before.notices, *state.notices),
            before.periods,
            runner.learned_scales(),
            before.file_summary,
        )

    def _filtered(self, before: ShapeState, runner: Runner) -> tuple[ShapeState, int]:
        plan, headers = before.plan, [column.header for column in self.sample.columns]
        with self.writer(plan, len(plan.stages), runner) as (connection, writer):
            described = {c.name: c for c in describe(connection, connection.relation(self._input))}
            if not described.keys() >= {*headers}:
                raise UserError(f"The columns of {self.sample.name} have changed. Open it again.")
            columns = [described[header] for header in headers]
            rows = RowFetcher(connection, writer.source_rows(headers), columns)
            n_rows = rows.count()
            grid = rows.at_most(self._rows_to_fetch(n_rows), n_rows, sample_of)
        return self._with_steps_run(grid, plan, runner), n_rows

    def _rows_to_fetch(self, n_rows: int) -> int:
        return rows_to_fetch(self._input, self.sample.name, n_rows, len(self.sample.columns))

    def _with_steps_run(self, grid: pa.Table, plan: Plan, runner: Runner) -> ShapeState:
        """Return the source rows that passed the filters, with the columns that the steps add."""
        pairs = zip(self.sample.columns, grid.columns, strict=True)
        frame = Frame.of([replace(column, cells=cells) for column, cells in pairs])
        return _run_from(0, frame, plan, runner)

    def _groups(self, before: ShapeState, runner: Runner) -> tuple[ShapeState, int]:
        plan = before.plan
        place, grouping = [(i, s.grouping) for i, s in enumerate(plan.stages) if s.grouping][-1]
        most = limits.database_rows(len(grouping.aggregates) + 1)
        with self.writer(plan, len(plan.stages), runner) as (connection, writer):
            total, rows, is_blank, *columns = plain_values(
                connection.answer(writer.groups(most + 1))
            )
        n_blank = int(numbers_in(is_blank).sum())
        if len(total) == n_blank:
            return ShapeState(plan, before.frame.keeping(np.zeros(before.frame.n_rows, bool)), 0), 0
        ids, *aggregates = (column[n_blank : n_blank + most] for column in columns)
        like = before.frame.views[grouping.per.name].column
        order = pc.sort_indices((column := _id_column(grouping, like, ids)).cells)
        column = replace(column, cells=column.cells.take(order))
        frame = runner.summarised(grouping, column, [each.take(order) for each in aggregates])
        grouped = Grouped(
            frame,
            np.arange(frame.n_rows, dtype=np.int32),
            with_texts(column, whole(column.cells)),
            int(numbers_in(rows)[:n_blank].sum()),
        )
        frame, _, notices = summary_output(grouping, grouped, place)
        state = _run_from(place + 1, frame, plan, runner)
        # Keep the summary's notices only if it is the last step; otherwise they are known already.
        is_last = place == len(plan.stages) - 1
        return replace(state, notices=(*notices,) * is_last), int(total[0].as_py()) - n_blank

    def _in_the_app(
        self, before: ShapeState, runner: Runner, error: UserError
    ) -> tuple[ShapeState, int]:
        plan = before.plan
        # Do not repeat the server's error message: it may quote a cell, and reports include this
        # notice.
        cause = "It refused the query, as it does for cells that only the app can read"
        if isinstance(error, DialectLacks):
            cause = str(error).partition(". ")[0].rstrip(".")
        text = f"The database could not run the steps, so all rows were fetched. {cause}."
        if plan.stages[-1].grouping:
            found = summarise_whole_file(self.sample, plan, runner, before.kept)
            frame, n_rows = Frame.of(found.table.columns), found.table.n_rows
            notices = [notice for notice in found.notices if notice not in before.notices]
        else:
            most = limits.database_rows(len(self.sample.columns))
            grid, n_rows = filter_whole_file(
                self.sample, plan, runner, self._input.options.sample or most
            )
            frame, notices = self._with_steps_run(grid, plan, runner).frame, []
        if all(notice.name != FETCHED_ALL for notice in before.notices):
            notices.append(Notice(FETCHED_ALL, text))
        return ShapeState(plan, frame, 0, notices=tuple(notices)), n_rows


def numbers_in(column: pa.ChunkedArray) -> np.ndarray:
    return to_floats(whole(column.cast(pa.float64())))


def _run_from(place: int, frame: Frame, plan: Plan, runner: Runner) -> ShapeState:
    """Compute the columns of the remaining steps, on rows that the database has filtered."""
    state = ShapeState(plan, frame, frame.n_rows)
    for stage in plan.stages[place:]:
        state = state if stage.step.drops_rows else state.run_stage(stage, runner)
    return replace(state, notices=())


def _id_column(grouping: Grouping, like: Column, ids: pa.ChunkedArray) -> Column:
    """Return a column of the group ids that a database gave, cast to the type of `like`."""
    if grouping.per.computed or grouping.per.kind == "date":
        return replace(like, cells=computed_column(grouping.per, ids).cells)
    with suppress(pa.ArrowException):
        ids = ids.cast(like.cells.type)
    return replace(like, cells=ids)
