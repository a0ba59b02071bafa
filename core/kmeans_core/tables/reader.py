"""Reads one file, sheet or text in batches, going through it again where that is needed."""

import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from kmeans_core.base.progress import Progress
from kmeans_core.tables import limits
from kmeans_core.tables.formats.opening import SourceOpener, open_source
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.reading import Reading, ReadPass
from kmeans_core.tables.table import Table

_SMALL = 50 << 20  # below this many bytes of cells, memory is not a concern


@dataclass
class MisleadingStartError(Exception):
    """Says that the batches so far were read in a way that later rows contradict."""

    reading: Reading  # the correct reading, based on the whole file


@dataclass(frozen=True)
class Reader:
    """Reads the rows of one file or sheet, in as many passes as are needed."""

    input: Input
    progress: Progress
    batch_bytes: int
    # A function that starts each pass through the rows, in place of opening the input anew.
    opener: SourceOpener | None = None

    @contextmanager
    def opened(self) -> Iterator[ReadPass]:
        with self.opener() if self.opener else open_source(self.input, self.progress) as source:
            yield ReadPass(source, self.input, self.progress)

    def grids(self) -> Iterator[pa.Table]:
        with self.opened() as rows:
            yield from rows.batches(self.batch_bytes)

    def tables_by(self, reading: Reading) -> Generator[Table]:
        yield from map(reading.table, reading.without_totals(self.grids()))

    def tables(self, trust_the_start: bool) -> Generator[Table]:
        """Yield the file's rows in batches. `trust_the_start` parses them as the first suggests."""
        with self.opened() as rows:
            grids = rows.batches(self.batch_bytes if rows.source.streams else math.inf)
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
            raise MisleadingStartError(reading)
        if above and not guess:
            yield from self.tables_by(reading)
        else:
            yield from map(reading.table, reading.without_totals([last], above))


def within_limits(rows: ReadPass) -> Iterator[pa.Table]:
    """Yield batches of rows, and raise as soon as they show that the file is too large."""
    count = size = memory = 0
    for grid in rows.batches(1):
        count, size = count + grid.num_rows, size + grid.nbytes
        whole = 1 / max(rows.source.fraction, 1e-9)
        if size * whole > _SMALL:
            memory = memory or limits.free_memory()
            name = rows.source.name
            limits.check_size(name, count * whole, grid.num_columns, size * whole, memory)
        yield grid
