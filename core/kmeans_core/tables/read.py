"""Reads a file or database whole, as a sample or in batches.

All three find the same rows in the same order, so a row's number identifies it.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.tables.assemble import stray_notices
from kmeans_core.tables.formats.data_frames import read_frame
from kmeans_core.tables.formats.opening import check_options, repeatable
from kmeans_core.tables.formats.source import stacked
from kmeans_core.tables.given_input import input_of
from kmeans_core.tables.inputs import DatabaseInput, Files, Input, MemoryInput, PastedInput
from kmeans_core.tables.layout.irregular_rows import uneven_rows
from kmeans_core.tables.layout.totals import unproven_totals
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.reader import MisleadingStartError, Reader, within_limits
from kmeans_core.tables.reading import Reading, ReadPass
from kmeans_core.tables.stacking.shared_rows import first_rows, shared_notice, shared_rows
from kmeans_core.tables.stacking.stack_reader import StackReader
from kmeans_core.tables.survey import ReservoirSample
from kmeans_core.tables.table import Table

if TYPE_CHECKING:
    from pandas import DataFrame

_Answer = TypeVar("_Answer")
# A function that yields a file's batches, from the start on each call.
Batches = Callable[[], Iterable[Table]]

BATCH_BYTES = 24 << 20
_MANY_CELLS = 20_000_000
_AS_FOUND = ReadOptions()


def read_table(
    input: Input | Files, options: ReadOptions | None = None, progress: Progress = SILENT
) -> Table:
    """Read a table from files or a database: all rows, or the sample that the options ask for."""
    input = input_of(input, options)
    if input.database:
        table = _read_database(input.database, progress)
    else:
        table = _read_stack(input, progress) if input.is_stack else _read_one(input, progress)
    _give_back_memory(table)
    return table


def read_text(text: str, options: ReadOptions = _AS_FOUND) -> Table:
    """Return the table in some text, such as the clipboard's."""
    return read_table(PastedInput(text, options=options))


def from_dataframe(frame: "DataFrame") -> Table:
    return _read_all_rows(ReadPass(read_frame(frame), MemoryInput(), SILENT))


def read_preview(input: Input, rows: int = 100, progress: Progress = SILENT) -> Table:
    """Return a table's first rows for a preview, parsed as the start of the file suggests."""
    if input.database:
        return _read_database(input.database, progress, first=rows)
    if input.is_stack:
        return StackReader(input, progress, BATCH_BYTES).preview(rows)
    with Reader(input, progress, BATCH_BYTES).opened() as start:
        start.survey.add(grid := next(start.batches(1)))
        reading = start.settled(lambda: [grid])
    return reading.table(next(reading.without_totals([grid])).slice(0, rows))


def read_batches(input: Input, progress: Progress = SILENT) -> Iterator[Table]:
    """Yield a table's rows a batch at a time, parsed as `read_table` would but never sampled.

    A file of several batches is first scanned to its end. Values are parsed when asked for.
    """
    if input.is_stack:
        return StackReader(input, progress, BATCH_BYTES).tables()
    return Reader(input, progress, BATCH_BYTES).tables(trust_the_start=False)


def work_through_batches(
    work: Callable[[Batches], _Answer],
    input: Input,
    progress: Progress = SILENT,
) -> _Answer:
    """Run `work` on a file's batches of rows, in a single pass where that is possible.

    The first batches are parsed as the start of the file suggests. If later rows contradict that,
    the batches end in an exception and `work` is called again, so it must leave nothing behind when
    it fails. The last batch has all the notices.
    """

    def work_on(tables: Callable[[], Generator[Table]]) -> _Answer:
        with ExitStack() as passes:
            return work(lambda: passes.enter_context(closing(tables())))

    if input.is_stack:
        return work_on(StackReader(input, progress, BATCH_BYTES).tables)
    with repeatable(input, progress) as opener:
        reader = Reader(input, progress, BATCH_BYTES, opener)
        try:
            return work_on(lambda: reader.tables(trust_the_start=True))
        except MisleadingStartError as error:
            reading = error.reading
        return work_on(lambda: reader.tables_by(reading))


def sample_of(grids: Iterable[pa.Table], size: int) -> pa.Table:
    """Return a seeded sample of the batches' rows, or all if there are no more than `size`."""
    return _drawn(grids, size).grid()


def _read_database(input: DatabaseInput, progress: Progress, first: int | None = None) -> Table:
    """Return a server's table: whole if it is small, else a sample, or only its `first` rows."""
    # Import the database modules late, because they load the slow sqlglot.
    from kmeans_core.tables.formats.databases.connection import connect
    from kmeans_core.tables.formats.databases.rows import DatabaseTable, rows_to_fetch

    check_options(input.options)
    with connect(input, progress) as connection:
        found = DatabaseTable(connection, input)
        if first:
            grid, n_rows = found.rows.first(first), 0
        else:
            n_rows = found.rows.count()
            size = rows_to_fetch(input, found.name, n_rows, len(found.columns))
            grid = found.rows.at_most(size, n_rows, sample_of)
    source = found.source(iter([grid]))
    input = replace(input, is_whole=False).with_options(sheet=source.found.sheet)
    table = _read_all_rows(ReadPass(source, input, progress))
    if first or size == n_rows:
        return table
    text = f"This is a random sample of {table.n_rows:,} of the database's {n_rows:,} rows."
    return replace(table, notices=(Notice("sample", text), *table.notices), source_rows=n_rows)


def _read_one(input: Input, progress: Progress) -> Table:
    reader, size = Reader(input, progress, BATCH_BYTES), input.options.sample
    with reader.opened() as rows:
        return _read_all_rows(rows) if size is None else _sample(rows, size, reader)


def _read_stack(input: Input, progress: Progress) -> Table:
    reader = StackReader(input, progress, BATCH_BYTES)
    if (size := input.options.sample) is None:
        table = with_values(reader.whole(), progress)
    else:
        draw = _drawn(reader.grids(), size)
        table = _marked_as_sample(with_values(reader.stack.table(draw.grid()), progress), draw)
    shared = shared_rows(table, reader.stack.common_names, first_rows(table), progress)
    notices = (*shared_notice(table, shared), *table.notices, *unproven_totals(table))
    return replace(table, notices=notices)


def _read_all_rows(rows: ReadPass) -> Table:
    rows.survey.add(grid := stacked(list(within_limits(rows))))
    reading = rows.settled(lambda: [grid])
    return _parsed(rows, reading, next(reading.without_totals([grid])))


def _sample(rows: ReadPass, size: int, reader: Reader) -> Table:
    draw = ReservoirSample(size)
    for grid in rows.batches(BATCH_BYTES):
        rows.survey.add(grid)
        draw.add(grid)
    reading = rows.settled(reader.grids)
    if len(reading.totals):
        draw = _drawn(reading.without_totals(reader.grids()), size)
    return _marked_as_sample(_parsed(rows, reading, draw.grid()), draw)


def _drawn(grids: Iterable[pa.Table], size: int) -> ReservoirSample:
    draw = ReservoirSample(size)
    for grid in grids:
        draw.add(grid)
    return draw


def _marked_as_sample(table: Table, draw: ReservoirSample) -> Table:
    if table.n_rows == draw.n_rows:
        return table
    whose = "files'" if len(table.input.files) > 1 else "file's"
    text = f"This is a random sample of {table.n_rows:,} of the {whose} {draw.n_rows:,} rows."
    return replace(table, notices=(Notice("sample", text), *table.notices), source_rows=draw.n_rows)


def _parsed(rows: ReadPass, reading: Reading, grid: pa.Table) -> Table:
    """Return the table with its values parsed, and notices about unreadable cells and rows."""
    table = with_values(reading.table(grid), rows.progress)
    if rows.source.headers is not None:
        return table
    notices = (*table.notices, *uneven_rows(grid, rows.headers), *unproven_totals(table))
    return replace(table, notices=notices)


def with_values(table: Table, progress: Progress) -> Table:
    """Return the table with its values parsed, and notices about the unreadable cells."""
    for place, column in enumerate(table.columns):
        progress.report(f"Reading {table.name}", 0.6 + 0.4 * place / len(table.columns))
        column.parse(progress)
    notices = (*table.notices, *stray_notices(table.columns, progress))
    columns = tuple(column.compacted() for column in table.columns)
    return replace(table, columns=columns, notices=notices)


def _give_back_memory(table: Table) -> None:
    """Return Arrow's freed memory to the system after a large table, so that NumPy can use it."""
    if table.n_rows * len(table.columns) > _MANY_CELLS:
        pa.default_memory_pool().release_unused()
