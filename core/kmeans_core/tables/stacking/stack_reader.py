"""Reads several files or sheets as one table, parsing each in its own way, whole or in batches."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kmeans_core.base.progress import Progress
from kmeans_core.tables import limits
from kmeans_core.tables.formats.opening import check_options, open_source
from kmeans_core.tables.formats.source import stacked
from kmeans_core.tables.inputs import FileInput, Input
from kmeans_core.tables.layout.edges import NoRowsError
from kmeans_core.tables.layout.irregular_rows import uneven_rows
from kmeans_core.tables.reader import Reader, within_limits
from kmeans_core.tables.reading import Reading, ReadPass
from kmeans_core.tables.stacking.labels import file_labels, stack_name
from kmeans_core.tables.stacking.part import Part, samples_of
from kmeans_core.tables.stacking.stack import Stack, left_out_notice
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import from_numpy


class _Read(NamedTuple):
    """Holds one of the stacked files, and what is needed to read it again."""

    part: Part
    reader: Reader
    reading: Reading
    streams: bool


# A function that reads one file or sheet, and returns how it was read and the rows to keep.
_Pass = Callable[[ReadPass, Reader], tuple[Reading, Table]]


class StackReader:
    """Reads several files as one table. Batches take two passes, as any file may add a column."""

    def __init__(self, input: Input, progress: Progress, batch_bytes: int) -> None:
        check_options(input.options)
        self._input, self._progress, self._batch_bytes = input, progress, batch_bytes
        self._name = stack_name(input.files)
        self._reads: list[_Read] = []
        self._empty_sheets: list[str] = []

    def whole(self) -> Table:
        memory = limits.free_memory()
        rows = size = 0
        for read in self._read_parts(_keep_all_rows):
            columns = read.part.table.columns
            rows, size = rows + read.part.n_rows, size + sum(c.cells.nbytes for c in columns)
            limits.check_size(self._title, rows, len(columns), size, memory)
        return self.stack.whole([read.part.table for read in self._reads])

    def preview(self, rows: int) -> Table:
        """Return the first rows of each of the stacked files, about `rows` in all."""
        tables = [read.part.table for read in self._read_parts(_keep_start)]
        count = math.ceil(rows / len(tables))
        return self.stack.whole([_first_rows(table, count) for table in tables])

    def grids(self) -> Generator[pa.Table]:
        """Yield the rows of all the stacked files in batches, in the combined table's columns."""
        for index in self.stack.parts:
            _, reader, reading, streams = self._reads[index]
            with reader.opened() as rows:
                grids = rows.batches(reader.batch_bytes if streams else math.inf)
                for grid in reading.without_totals(grids):
                    yield self.stack.grid(index, reading.table(grid))

    def tables(self) -> Generator[Table]:
        yield from map(self.stack.table, self.grids())

    @cached_property
    def stack(self) -> Stack:
        reads = self._reads or list(self._read_parts(_keep_no_rows))
        stack = Stack([read.part for read in reads], self._name, self._input)
        notices = (*left_out_notice(self._empty_sheets, "for having no rows"),)
        stack.template = replace(stack.template, notices=notices + stack.template.notices)
        return stack

    @property
    def _title(self) -> str:
        return f"The stack of {self._name}"

    def _read_parts(self, make_pass: _Pass) -> Iterator[_Read]:
        inputs = list(self._part_inputs())
        for place, (label, input, is_sheet) in enumerate(inputs):
            reader = Reader(
                input, _PartProgress(self._progress, place, len(inputs)), self._batch_bytes
            )
            try:
                with reader.opened() as rows:
                    reading, table = make_pass(rows, reader)
            except NoRowsError:
                self._empty_sheets.append(label)
                if not is_sheet or len(self._empty_sheets) == len(inputs):
                    raise
                continue
            n_rows = rows.survey.n_rows - len(reading.totals)
            part = Part(label, table, samples_of(rows.survey, reading.places), n_rows, is_sheet)
            self._reads.append(_Read(part, reader, reading, rows.source.streams))
            yield self._reads[-1]

    def _part_inputs(self) -> Iterator[tuple[str, Input, bool]]:
        """Yield each file or sheet to stack, its label, and whether it came with "all sheets"."""
        files, asked = self._input.files, self._input.options
        # Read each file without the user's decimal mark and date order. Those are applied later,
        # and only where a file is in doubt.
        options = replace(asked, all_sheets=False, sample=None, decimal=None, day_first=None)
        for label, file in zip(file_labels(files), files, strict=True):
            input, sheets = FileInput(file, options=options), []
            if asked.all_sheets:
                with open_source(input, self._progress) as source:
                    sheets = [name for name in source.sheets if name not in source.hidden_sheets]
            for sheet in sheets:
                named = f"{label}: {sheet}" if len(files) > 1 else sheet
                yield named, input.with_options(sheet=sheet), True
            if not sheets:
                yield label, input, False


class _PartProgress(Progress):
    """Reports the progress of reading one file as its share of reading all the stacked files."""

    def __init__(self, whole: Progress, place: int, count: int) -> None:
        self._whole, self._place, self._count = whole, place, count

    def check(self) -> None:
        self._whole.check()

    def report(self, stage: str, fraction: float | None = None) -> None:
        # Reading the cells takes up the first 0.6 of a file's progress, and parsing the rest.
        self._whole.report(stage, (0.6 * self._place + (fraction or 0)) / self._count)


def _keep_all_rows(rows: ReadPass, _: Reader) -> tuple[Reading, Table]:
    rows.survey.add(grid := stacked(list(within_limits(rows))))
    reading = rows.settled(lambda: [grid])
    table = reading.table(grid := next(reading.without_totals([grid])))
    uneven = uneven_rows(grid, rows.headers) if rows.source.headers is None else []
    return reading, replace(table, notices=(*table.notices, *uneven))


def _keep_start(rows: ReadPass, _: Reader) -> tuple[Reading, Table]:
    rows.survey.add(grid := next(rows.batches(1)))
    reading = rows.settled(lambda: [grid])
    return reading, reading.table(next(reading.without_totals([grid])))


def _keep_no_rows(rows: ReadPass, reader: Reader) -> tuple[Reading, Table]:
    if not rows.source.streams:  # this format's column types are known only after reading every row
        reading, table = _keep_all_rows(rows, reader)
        return reading, _first_rows(table, 0)
    for grid in rows.batches(reader.batch_bytes):
        rows.survey.add(grid)
    reading = rows.settled(reader.grids)
    return reading, _first_rows(reading.table(grid), 0)


def _first_rows(table: Table, count: int) -> Table:
    """Return a copy of a table's first rows, which lets go of the memory of the others."""
    rows = from_numpy(np.arange(min(count, table.n_rows)))
    columns = (replace(c, cells=c.cells[:count].take(rows)) for c in table.columns)
    return replace(table, columns=tuple(columns))
