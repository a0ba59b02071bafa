"""Settles, once for a whole file, which of its columns and rows count and how cells are read."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from kmeans_core.base.arrays import Ints
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.tables import limits
from kmeans_core.tables.assemble import find_styles, unique_names
from kmeans_core.tables.formats.source import Source, in_batches, without_rows
from kmeans_core.tables.inputs import Input
from kmeans_core.tables.layout.edges import Layout, left_out_notices, no_rows
from kmeans_core.tables.layout.irregular_rows import columns_to_keep, side_notes
from kmeans_core.tables.layout.totals import Totals, find_totals
from kmeans_core.tables.survey import NO_ROWS, Survey, SurveyedColumn, column_at
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.cells import MIXED, Cells, narrowed

_NO_TOTALS = Totals(NO_ROWS, "")


@dataclass(frozen=True)
class Reading:
    """Holds the decisions on how to parse a file, and applies them to any batch of its rows."""

    template: Table  # the columns' names and styles, without cells
    places: tuple[int, ...]  # the index of each of those columns in a raw batch
    totals: Ints  # the rows of totals to leave out, counted from the first row of data
    progress: Progress

    def table(self, grid: pa.Table) -> Table:
        def narrow(cells: Cells) -> Cells:
            self.progress.check()
            return narrowed(cells)

        cells = [column_at(grid, place) for place in self.places]
        if any(each.type == MIXED for each in cells):
            cells = parallel_map(narrow, cells)
        columns = (
            Column(column.name, column.header, each, column.style)
            for column, each in zip(self.template.columns, cells, strict=True)
        )
        return replace(self.template, columns=tuple(columns))

    def without_totals(self, grids: Iterable[pa.Table], start: int = 0) -> Iterator[pa.Table]:
        """Yield the batches without their rows of totals. `start` is the first row's number."""
        for grid in grids:
            rows = self.totals[(self.totals >= start) & (self.totals < start + grid.num_rows)]
            if len(rows) < grid.num_rows:
                yield without_rows(grid, rows - start) if len(rows) else grid
            start += grid.num_rows

    def agrees_with(self, other: "Reading") -> bool:
        """Return whether two ways of parsing a file give the same columns and the same values."""

        def styles(reading: Reading) -> list[object]:
            return [
                replace(column.style, kind="text") if column.kind == "category" else column.style
                for column in reading.template.columns
            ]

        return self.places == other.places and styles(self) == styles(other)


class ReadPass:
    """Goes once through an open file, from its first row of data to its last."""

    def __init__(self, source: Source, input: Input, progress: Progress) -> None:
        self.source, self.input, self.progress = source, input, progress
        self.options = input.options
        self.stage = f"Reading {source.name}"
        progress.report(self.stage, 0)
        self._grids, self.headers = source.grids, list(source.headers or ())
        self._left_out: list[str] = []
        if source.headers is None:
            layout = Layout(source, self.options)
            self._grids, self.headers = layout.grids(), layout.headers
            self._left_out = layout.left_out
        if len(self.headers) > limits.COLUMNS:
            raise limits.too_wide(source.name)
        self.survey = Survey(self.headers)

    def batches(self, least_bytes: float = math.inf) -> Iterator[pa.Table]:
        """Yield the rows of data in batches that are not empty. Refuse a file with no such rows."""
        return in_batches(self._filled_grids(), least_bytes)

    def _filled_grids(self) -> Iterator[pa.Table]:
        any_rows = False
        for grid in self._grids:
            self.progress.report(self.stage, 0.6 * self.source.fraction)
            if grid.num_rows:
                any_rows = True
                yield grid
        if not any_rows:
            raise no_rows(self.source)

    def settled(self, again: Callable[[], Iterable[pa.Table]]) -> Reading:
        """Return the final decisions on how to parse the file, including which rows are totals."""
        survey, reading = self.survey, self.reading()
        if self.source.headers is not None or self.options.keep_all:
            return reading
        head, tail = reading.table(survey.head), reading.table(survey.tail)
        totals = find_totals(head, tail, survey.n_rows, lambda: map(reading.table, again()))
        return self.reading(totals) if len(totals.rows) else reading

    def reading(self, totals: Totals = _NO_TOTALS) -> Reading:
        """Return how to parse the file, judging from the rows seen so far."""
        survey, options = self.survey, self.options
        left_out = [*self._left_out, *filter(None, [totals.description])]
        notices = [*self.source.notices, *([] if options.keep_all else left_out_notices(left_out))]
        # Work on a copy of the source, since this method may run twice.
        source = replace(self.source, notices=notices)
        places = list(range(survey.width))
        if source.headers is None:
            places, beside = columns_to_keep(
                self.headers, survey.filled, survey.n_rows, options.keep_all
            )
            if beside:
                source.note(side_notes(survey.head, beside, survey.first_non_missing(beside[0])))
        if not places:
            raise no_rows(source)
        padded = self.headers + [""] * survey.width
        headers = [padded[place] for place in places]
        names = unique_names(headers, source)
        draw = survey.draw.grid(without=totals.rows)
        surveyed = [SurveyedColumn(survey, draw, place) for place in places]
        styles = find_styles(names, surveyed, source, options, self.progress)
        no_cells = [pa.chunked_array([], pa.string())] * len(places)
        template = Table(
            tuple(map(Column, names, headers if self.headers else names, no_cells, styles)),
            source.name,
            self.input,
            replace(source.found, keep_all=options.keep_all, sample=options.sample),
            source.sheets,
            tuple(source.notices),
        )
        return Reading(template, tuple(places), totals.rows, self.progress)
