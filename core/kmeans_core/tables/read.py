"""Opens tables: format, then layout, then styles, then values."""

import io
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.tables import limits
from kmeans_core.tables.assemble import find_styles, stray_notices, unique_names
from kmeans_core.tables.formats.data_frames import read_frame
from kmeans_core.tables.formats.opening import check_options, open_source
from kmeans_core.tables.formats.source import Source, stacked, without_rows
from kmeans_core.tables.formats.text.delimited import read_delimited
from kmeans_core.tables.layout.edges import Layout, no_rows
from kmeans_core.tables.layout.irregular_rows import (
    columns_to_keep,
    filled_rows,
    swallowed_rows,
    uneven_rows,
)
from kmeans_core.tables.layout.totals import left_out_notice, rows_that_add_up, unproven_totals
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.arrow_buffers import from_numpy
from kmeans_core.tables.values.cells import Cells, narrowed

if TYPE_CHECKING:
    from pandas import DataFrame

BATCH_BYTES = 24 << 20
_AS_FOUND = ReadOptions()
_SMALL = 50 << 20  # bytes of cells that any machine can hold


def read_table(
    path: str | PathLike[str], options: ReadOptions = _AS_FOUND, progress: Progress = SILENT
) -> Table:
    with open_source(Path(path), options, progress) as source:
        return _Reader(source, Path(path), options, progress).everything()


def read_text(text: str, options: ReadOptions = _AS_FOUND, progress: Progress = SILENT) -> Table:
    """A table from the clipboard."""
    check_options(options)
    data = text.encode(errors="replace")
    stream, decoded = io.BytesIO(data), replace(options, encoding="utf-8")
    source = read_delimited(
        "Pasted table", stream, lambda: stream.tell() / max(len(data), 1), decoded, progress
    )
    return _Reader(source, None, options, progress).everything()


def from_dataframe(frame: "DataFrame") -> Table:
    return _Reader(read_frame(frame), None, _AS_FOUND, SILENT).everything()


def preview(path: str | PathLike[str], options: ReadOptions = _AS_FOUND, rows: int = 100) -> Table:
    """The first rows, read in the way that the start of the file suggests."""
    with open_source(Path(path), options, SILENT) as source:
        reader = _Reader(source, Path(path), options, SILENT)
        table = reader.table(next(reader.batches(1)))
    columns = (replace(column, cells=column.cells[:rows]) for column in table.columns)
    return replace(table, columns=tuple(columns))


def read_batches(
    path: str | PathLike[str], options: ReadOptions = _AS_FOUND, progress: Progress = SILENT
) -> Iterator[Table]:
    """All rows, a batch at a time, in the columns and styles of the first. `sample` is ignored.

    Values are parsed only when asked for. A batch has the notices so far, so the last has all.
    """
    with open_source(Path(path), options, progress) as source:
        reader = _Reader(source, Path(path), options, progress)
        batches = reader.batches(BATCH_BYTES if source.streams else math.inf)
        table, _ = reader.without_totals(next(batches))
        for grid in batches:
            yield table
            table = reader.next_table(table, grid)
        yield replace(table, notices=tuple(source.notices))


class _Reader:
    def __init__(
        self, source: Source, path: Path | None, options: ReadOptions, progress: Progress
    ) -> None:
        self.source, self.path, self.options, self.progress = source, path, options, progress
        self.stage = f"Reading {source.name}"
        progress.report(self.stage, 0)
        self.grids, self.headers = source.grids, list(source.headers or ())
        if source.headers is None:
            layout = Layout(source, options)
            self.grids, self.headers = layout.grids(), layout.headers
        if len(self.headers) > limits.COLUMNS:
            raise limits.too_wide(source.name)
        self.kept: list[int] = []
        self.has_totals = False

    def everything(self) -> Table:
        source_rows = None
        if self.options.sample is None:
            grid = stacked(list(self._within_limits(self.batches(1))))
        else:
            grid, source_rows = _sampled(self.batches(1), self.options.sample)
        table, grid = self.without_totals(grid)
        for place, column in enumerate(table.columns):
            self.progress.report(self.stage, 0.6 + 0.4 * place / len(table.columns))
            column.parse(self.progress)
        notices = [*table.notices, *stray_notices(table.columns, self.progress)]
        if self.source.headers is None:
            notices += uneven_rows(grid, self.headers) + swallowed_rows(table)
            notices += unproven_totals(table)
        if source_rows is None or source_rows == table.n_rows:
            return replace(table, notices=tuple(notices))
        text = f"This is a random sample of {table.n_rows:,} of the file's {source_rows:,} rows."
        return replace(table, notices=(Notice("sample", text), *notices), source_rows=source_rows)

    def batches(self, least_bytes: float) -> Iterator[pa.Table]:
        """The rows of data in at least one batch, none of them empty."""
        held, size, any_rows = [], 0, False
        for grid in self.grids:
            self.progress.report(self.stage, 0.6 * self.source.fraction)
            if grid.num_rows:
                held.append(grid)
                size, any_rows = size + grid.nbytes, True
            if size >= least_bytes:
                yield stacked(held)
                held, size = [], 0
        if held:
            yield stacked(held)
        if not any_rows:
            raise no_rows(self.source)

    def table(self, grid: pa.Table) -> Table:
        source = self.source
        self.kept = list(range(grid.num_columns))
        if source.headers is None:
            self.kept = columns_to_keep(grid, self.headers, source, self.options.keep_all)
        if not self.kept:
            raise no_rows(source)
        cells = parallel_map(self._narrowed, (grid.column(place) for place in self.kept))
        padded = self.headers + [""] * grid.num_columns
        headers = [padded[place] for place in self.kept]
        names = unique_names(headers, source)
        styles = find_styles(names, cells, source, self.options, self.progress)
        columns = map(Column, names, headers if self.headers else names, cells, styles)
        reading = replace(source.found, keep_all=self.options.keep_all, sample=self.options.sample)
        notices = tuple(source.notices)
        return Table(
            tuple(columns), source.name, self.path, self.options, reading, source.sheets, notices
        )

    def without_totals(self, grid: pa.Table) -> tuple[Table, pa.Table]:
        """`table`, less the rows that are sums of others, and the grid that is left."""
        source, said = self.source, list(self.source.notices)
        table = self.table(grid)
        may_have_totals = source.headers is None and not self.options.keep_all
        if not may_have_totals or not len(totals := rows_that_add_up(table)):
            return table, grid
        source.notices = [*said, left_out_notice(table, totals)]
        grid, self.has_totals = without_rows(grid, totals), True
        return self.table(grid), grid

    def next_table(self, before: Table, grid: pa.Table) -> Table:
        beyond = set(range(grid.num_columns)).difference(self.kept)
        if any(len(filled_rows(grid.column(place))) for place in beyond):
            text = "Some rows have cells outside the table's columns. Those cells are left out."
            self.source.note(Notice("cells-left-out", text))
        table = self._with_cells(before, grid)
        if self.has_totals and len(totals := rows_that_add_up(table, continued=True)):
            return self._with_cells(before, without_rows(grid, totals))
        return table

    def _with_cells(self, before: Table, grid: pa.Table) -> Table:
        columns = (
            replace(column, cells=grid.column(place))
            for column, place in zip(before.columns, self.kept, strict=True)
        )
        return replace(before, columns=tuple(columns), notices=tuple(self.source.notices))

    def _narrowed(self, cells: Cells) -> Cells:
        self.progress.check()
        return narrowed(cells)

    def _within_limits(self, grids: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """Refuses as soon as the part that has been read shows that the whole will not fit."""
        rows = size = memory = 0
        for grid in grids:
            rows, size = rows + grid.num_rows, size + grid.nbytes
            whole = 1 / max(self.source.fraction, 1e-9)
            if size * whole > _SMALL:
                memory = memory or limits.free_memory()
                name = self.source.name
                limits.check_size(name, rows * whole, grid.num_columns, size * whole, memory)
            yield grid


def _sampled(grids: Iterable[pa.Table], size: int) -> tuple[pa.Table, int]:
    """The rows with the lowest of a random key each, in the file's order, and the count of all."""
    random = np.random.default_rng(0)
    held: list[pa.Table] = []
    keys: list[np.ndarray] = []
    highest, n_rows = 1.0, 0

    def thin_out() -> float:
        every = np.concatenate(keys)
        limit = np.partition(every, size)[size] if len(every) > size else highest
        held[:] = [
            grid.filter(from_numpy(key < limit)) for grid, key in zip(held, keys, strict=True)
        ]
        keys[:] = [key[key < limit] for key in keys]
        return float(limit)

    for grid in grids:
        n_rows += grid.num_rows
        drawn = random.random(grid.num_rows)
        held.append(grid.filter(from_numpy(drawn < highest)))
        keys.append(drawn[drawn < highest])
        if sum(map(len, keys)) > 1.5 * size:
            highest = thin_out()
    thin_out()
    return stacked(held), n_rows
