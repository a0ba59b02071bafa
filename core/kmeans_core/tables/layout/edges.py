"""Cuts the table out of a sheet or a text file, and says what it leaves behind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.wording import join_names, plural, shortened
from kmeans_core.tables.formats.source import Source, stacked, without_rows
from kmeans_core.tables.layout.edge_rows import EdgeRows
from kmeans_core.tables.layout.footer import TAIL_ROWS, footer_start
from kmeans_core.tables.layout.header import find_header
from kmeans_core.tables.options import BRING_BACK, IMPORT_OPTIONS, ReadOptions, read_again
from kmeans_core.tables.values.arrow_buffers import from_numpy, whole
from kmeans_core.tables.values.cells import as_text, is_blank, take

_HEAD_ROWS = 200
_HEAD_CELLS = 50_000


class Layout:
    """Finds a sheet's header and footer, and yields the rows of data between them.

    `left_out` describes the other rows. It is complete once all rows have been read.
    """

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source, self._keep_all = source, options.keep_all
        self.left_out: list[str] = []
        self._blank_rows = 0
        self._row = source.rows_skipped  # the sheet row at which the next batch starts
        asked = options.header_row
        if asked is not None:
            asked = max(asked - 1 - source.rows_skipped, 0) if asked else -1
        self._first = self._first_rows(max(asked or 0, 0) + _HEAD_ROWS)
        # Look for the header from the first non-empty row, or from the row that the user named.
        filled = np.setdiff1d(np.arange(self._first.num_rows), _blank_rows(self._first))
        if not len(filled):
            raise no_rows(source)
        top = int(filled[0]) if asked is None or asked < 0 else asked
        if top >= self._first.num_rows:
            raise UserError(
                f"{source.name} has only {plural(self._row + self._first.num_rows, 'row')}, so "
                f"row {options.header_row} cannot be the header. Choose another.",
                IMPORT_OPTIONS,
            )
        length = np.clip(_HEAD_CELLS // self._first.num_columns, 20, _HEAD_ROWS)
        head = EdgeRows.of(self._first.slice(top, length))
        self._used, self._valued = head.profile()
        header = find_header(head, None if asked is None else min(asked, 0))
        self.headers = header.texts
        self._start = top + header.data_start
        names = [] if header.row is None else [top + row for row in (*header.groups, header.row)]
        self._above = np.setdiff1d(filled[filled < self._start], names)
        self._note_top(names, guessed=asked is None)
        if names:
            self._shift_over_row_names(names[-1])

    def grids(self) -> Iterator[pa.Table]:
        held = self._first.slice(self._start)
        self._row += self._start
        if self._keep_all and len(self._above):
            held = stacked([self._first.take(from_numpy(self._above)), held])
        del self._first
        following, filled = [], 0
        for grid in self._source.grids:
            following.append(grid)
            filled += grid.num_rows - len(_blank_rows(grid))
            if filled >= TAIL_ROWS:  # enough rows follow, so the rows held back are not a footer
                yield self._without_blanks(held)
                held, following, filled = stacked(following), [], 0
        last = self._without_blanks(self._without_footer(stacked([held, *following])))
        if self._blank_rows:
            self.left_out.append(plural(self._blank_rows, "blank row"))
        yield last

    def _first_rows(self, count: int) -> pa.Table:
        grids, filled = [], 0
        for grid in self._source.grids:
            grids.append(grid)
            filled += grid.num_rows - len(_blank_rows(grid))
            if filled >= count or (not filled and len(grids) > 8):
                break
        if not grids:
            raise no_rows(self._source)
        return stacked(grids)

    def _note_top(self, names: Sequence[int], guessed: bool) -> None:
        source = self._source
        source.found = replace(source.found, header_row=self._row + names[-1] + 1 if names else 0)
        edge = names[0] if names else self._start
        self._name_rows(self._first, self._above[self._above < edge], "above the table")
        self._name_rows(self._first, self._above[self._above > edge], "under the names")
        fixes: tuple[Fix, ...] = (IMPORT_OPTIONS,)
        if len(names) > 1:
            rows = join_names([str(self._row + row + 1) for row in names])
            source.note(Notice("header-rows", f"Rows {rows} were joined into the names.", fixes))
        if not names and guessed:
            row = self._row + self._start + 1
            text = f"Row {row} holds values, not names, so the columns are numbered."
            fixes = (read_again(f"Use row {row} as names", header_row=row), *fixes)
            source.note(Notice("no-header", text, fixes))

    def _shift_over_row_names(self, header_row: int) -> None:
        """Move the names one column right if the first column has none, as R writes tables."""
        if self._first.num_columns < 2 or self._first.num_rows < self._start + 2:
            return
        before_last, last = self._first.columns[-2:]
        first = whole(self._first.column(0)[self._start : self._start + _HEAD_ROWS])
        one_short = before_last[header_row].is_valid and not last[header_row].is_valid
        full = not is_blank(whole(last[self._start : self._start + _HEAD_ROWS])).any()
        if one_short and full and len(first.unique()) == len(first):
            self.headers = ["", *self.headers[:-1]]
            text = "The header is one name short, so the first column was read as row names."
            self._source.note(Notice("row-names", text))

    def _without_footer(self, grid: pa.Table) -> pa.Table:
        blank = _blank_rows(grid)
        end = grid.num_rows - int((blank == grid.num_rows - np.arange(len(blank), 0, -1)).sum())
        if self._keep_all or end < 2:
            return grid.slice(0, end)
        top = max(end - TAIL_ROWS, 0)
        tail = EdgeRows.of(grid.slice(top, end - top))
        used, valued = (
            np.pad(mask, (0, grid.num_columns))[: grid.num_columns]
            for mask in (self._used, self._valued)
        )
        start = footer_start(tail, used, valued)
        notes = top + start + np.flatnonzero(tail.filled[start:].any(axis=1))
        self._name_rows(grid, notes, "below the table")
        return grid.slice(0, top + start)

    def _without_blanks(self, grid: pa.Table) -> pa.Table:
        self._row += grid.num_rows
        if self._keep_all or not len(blank := _blank_rows(grid)):
            return grid
        self._blank_rows += len(blank)
        return without_rows(grid, blank)

    def _name_rows(self, grid: pa.Table, rows: Ints, where: str) -> None:
        """Record that these rows were left out, with their numbers and an example cell."""
        if len(rows):
            first, last = self._row + rows[[0, -1]] + 1
            cells = (as_text(take(column, rows[:1]))[0].as_py() for column in grid.columns)
            start = shortened(next(cell for cell in chain(cells, "…") if cell.strip()), 30)
            span = f"row {first:,}" if first == last else f"rows {first:,} to {last:,}"
            self.left_out.append(f'{span} {where} ("{start}")')


def left_out_notices(parts: Sequence[str]) -> list[Notice]:
    text = f"Left out as not part of the table: {join_names(parts, 6)}."
    return [Notice("lines-left-out", text, (BRING_BACK, IMPORT_OPTIONS))] if parts else []


class NoRowsError(UserError):
    """Says that a file or a sheet holds no rows of data."""


def no_rows(source: Source) -> NoRowsError:
    if len(source.sheets) > 1:
        text = f'The sheet "{source.found.sheet}" of {source.name} has no rows. Choose another.'
        return NoRowsError(text, IMPORT_OPTIONS)
    if source.found.header_row or source.headers:
        text = f"{source.name} has names but no rows of data. Check the header row or the file."
        return NoRowsError(text, IMPORT_OPTIONS)
    return NoRowsError(f"{source.name} is empty. Choose a file that holds a table.")


def _blank_rows(grid: pa.Table) -> Ints:
    rows = np.flatnonzero(is_blank(whole(grid.column(0))))
    for column in range(1, grid.num_columns):
        if not len(rows):
            break
        rows = rows[is_blank(take(grid.column(column), rows))]
    return rows
