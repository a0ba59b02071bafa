"""Reads an input whole, as a sample or in batches.

All three use the same `Reading`, so they find the same rows in the same order: a row's number
identifies it.
"""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.tables import limits
from kmeans_core.tables.assemble import stray_notices
from kmeans_core.tables.formats.data_frames import read_frame
from kmeans_core.tables.formats.opening import open_source
from kmeans_core.tables.formats.source import stacked
from kmeans_core.tables.inputs import File, Input, MemoryInput, PastedInput, input_of
from kmeans_core.tables.layout.irregular_rows import uneven_rows
from kmeans_core.tables.layout.totals import unproven_totals
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.reading import Reading, ReadPass
from kmeans_core.tables.survey import ReservoirSample
from kmeans_core.tables.table import Table

if TYPE_CHECKING:
    from pandas import DataFrame

_Answer = TypeVar("_Answer")
Batches = Callable[[], Iterable[Table]]  # each call reads the file again from its start

BATCH_BYTES = 24 << 20
_MANY_CELLS = 20_000_000
_AS_FOUND = ReadOptions()
_SMALL = 50 << 20  # below this many bytes of cells, memory is not a concern


def read_table(
    input: Input | File, options: ReadOptions | None = None, progress: Progress = SILENT
) -> Table:
    """Return all of an input's rows, or the sample that its options ask for."""
    reader = _Reader(input_of(input, options), progress)
    with reader.opened() as rows:
        size = rows.options.sample
        table = _read_all_rows(rows) if size is None else _sample(rows, size, reader)
    del rows  # free the cells that were kept for guessing types
    _give_back_memory(table)
    return table


def read_text(text: str, options: ReadOptions = _AS_FOUND) -> Table:
    """Return the table in some text, such as the clipboard's."""
    return read_table(PastedInput(text, options=options))


def from_dataframe(frame: "DataFrame") -> Table:
    return _read_all_rows(ReadPass(read_frame(frame), MemoryInput(), SILENT))


def read_preview(input: Input, rows: int = 100) -> Table:
    """Return the first rows, read in the way that the start of the input suggests."""
    with _Reader(input, SILENT).opened() as start:
        start.survey.add(grid := next(start.batches(1)))
        reading = start.settled(lambda: [grid])
    return reading.table(next(reading.without_totals([grid])).slice(0, rows))


def read_batches(input: Input, progress: Progress = SILENT) -> Iterator[Table]:
    """Yield the rows and values of `read_table` a batch at a time, ignoring the option `sample`.

    An input of several batches is surveyed to its end first. Values are parsed when asked for.
    """
    return _Reader(input, progress).tables(trust_the_start=False)


def work_through_batches(
    work: Callable[[Batches], _Answer],
    input: Input,
    progress: Progress = SILENT,
) -> _Answer:
    """Call `work` with a way to read the batches, in a single pass where that is possible.

    The first batches are read as the start of the input suggests. If later rows contradict that,
    they end in an exception and `work` is called again, so it must leave nothing behind when it
    fails. The last batch has all the notices.
    """
    reader = _Reader(input, progress)

    def work_on(tables: Callable[[], Generator[Table]]) -> _Answer:
        with ExitStack() as passes:
            return work(lambda: passes.enter_context(closing(tables())))

    try:
        return work_on(lambda: reader.tables(trust_the_start=True))
    except _MisleadingStartError as error:
        reading = error.reading
    return work_on(lambda: reader.tables_by(reading))


@dataclass
class _MisleadingStartError(Exception):
    """Says that the batches so far were read in a way that later rows contradict."""

    reading: Reading  # the correct reading, based on the whole file


@dataclass(frozen=True)
class _Reader:
    """Makes as many passes through one input as are needed."""

    input: Input
    progress: Progress

    @contextmanager
    def opened(self) -> Iterator[ReadPass]:
        with open_source(self.input, self.progress) as source:
            yield ReadPass(source, self.input, self.progress)

    def grids(self) -> Iterator[pa.Table]:
        with self.opened() as rows:
            yield from rows.batches(BATCH_BYTES)

    def tables_by(self, reading: Reading) -> Generator[Table]:
        yield from map(reading.table, reading.without_totals(self.grids()))

    def tables(self, trust_the_start: bool) -> Generator[Table]:
        """Yield the batches as tables. With `trust_the_start`, start before the survey ends."""
        with self.opened() as rows:
            grids = rows.batches(BATCH_BYTES if rows.source.streams else math.inf)
            rows.survey.add(last := next(grids))
            guess, above = None, 0
            for grid in grids:
                if trust_the_start and not above and not rows.survey.has_blank_column():
                    guess = rows.reading()
                if guess:
                    yield guess.table(last)
                above += last.num_rows
                rows.survey.add(last := grid)
            reading = rows.settled(self.grids if above else lambda: [last])
        if guess and not (guess.agrees_with(reading) and (reading.totals >= above).all()):
            raise _MisleadingStartError(reading)
        if above and not guess:
            yield from self.tables_by(reading)
        else:
            yield from map(reading.table, reading.without_totals([last], above))


def _read_all_rows(rows: ReadPass) -> Table:
    rows.survey.add(grid := stacked(list(_within_limits(rows))))
    reading = rows.settled(lambda: [grid])
    return _parsed(rows, reading, next(reading.without_totals([grid])))


def _sample(rows: ReadPass, size: int, reader: _Reader) -> Table:
    draw = ReservoirSample(size)
    for grid in rows.batches(BATCH_BYTES):
        rows.survey.add(grid)
        draw.add(grid)
    reading = rows.settled(reader.grids)
    if len(reading.totals):
        draw = _drawn(reading.without_totals(reader.grids()), size)
    return _as_sample(rows, reading, draw)


def _drawn(grids: Iterable[pa.Table], size: int) -> ReservoirSample:
    draw = ReservoirSample(size)
    for grid in grids:
        draw.add(grid)
    return draw


def _as_sample(rows: ReadPass, reading: Reading, draw: ReservoirSample) -> Table:
    table = _parsed(rows, reading, draw.grid())
    if table.n_rows == draw.n_rows:
        return table
    text = f"This is a random sample of {table.n_rows:,} of the file's {draw.n_rows:,} rows."
    return replace(table, notices=(Notice("sample", text), *table.notices), source_rows=draw.n_rows)


def _parsed(rows: ReadPass, reading: Reading, grid: pa.Table) -> Table:
    """Return the table with its values parsed, and notices about unreadable cells and rows."""
    table = reading.table(grid)
    for place, column in enumerate(table.columns):
        rows.progress.report(rows.stage, 0.6 + 0.4 * place / len(table.columns))
        column.parse(rows.progress)
    notices = [*table.notices, *stray_notices(table.columns, rows.progress)]
    if rows.source.headers is None:
        notices += uneven_rows(grid, rows.headers) + unproven_totals(table)
    columns = tuple(column.compacted() for column in table.columns)
    return replace(table, columns=columns, notices=tuple(notices))


def _give_back_memory(table: Table) -> None:
    """Return Arrow's freed memory to the system after a large table, so that NumPy can use it."""
    if table.n_rows * len(table.columns) > _MANY_CELLS:
        pa.default_memory_pool().release_unused()


def _within_limits(rows: ReadPass) -> Iterator[pa.Table]:
    """Yield the grids, and refuse as soon as those so far show that the whole will not fit."""
    count = size = memory = 0
    for grid in rows.batches(1):
        count, size = count + grid.num_rows, size + grid.nbytes
        whole = 1 / max(rows.source.fraction, 1e-9)
        if size * whole > _SMALL:
            memory = memory or limits.free_memory()
            name = rows.source.name
            limits.check_size(name, count * whole, grid.num_columns, size * whole, memory)
        yield grid
