"""What may be odd inside a table's edges: notes beside it, uneven rows and subtotals."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kmeans_core.arrays import Ints
from kmeans_core.notices import Notice
from kmeans_core.tables.bridge import among, to_numpy
from kmeans_core.tables.cells import as_text, is_blank, pieces, take
from kmeans_core.tables.options import BRING_BACK, IMPORT_OPTIONS
from kmeans_core.tables.source import Source
from kmeans_core.tables.table import Column
from kmeans_core.wording import counted, shortened

_TOTALS = ("total", "subtotal", "sub-total", "grand total", "summe", "zwischensumme", "gesamt")
_TOTAL_LABELS = [case(word) for word in _TOTALS for case in (str.lower, str.upper, str.title)]


def columns_to_keep(
    grid: pa.Table, headers: Sequence[str], source: Source, keep_all: bool
) -> list[int]:
    """All but the unnamed columns that are empty, or that hold a few notes beside the table."""
    named = [column for column, header in enumerate(headers) if header.strip()]
    keep, notes = set(named), {}
    for column in set(range(grid.num_columns)) - keep:
        rows = filled_rows(grid.column(column))
        beside = named and column > named[-1] and len(rows) <= max(1, grid.num_rows // 10)
        if (
            len(rows)
            and beside
            and grid.num_rows > 3
            and not keep_all
            and _apart(grid, column, named)
        ):
            notes[column] = rows
        elif len(rows):
            keep.add(column)
    if notes:
        column, rows = min(notes.items())
        example = shortened(as_text(take(grid.column(column), rows[:1]))[0].as_py())
        every = np.unique(np.concatenate(list(notes.values())))
        text = (
            f'Notes beside the table, in {counted(len(every), "row")}, are left out ("{example}").'
        )
        source.note(Notice("side-notes", text, (BRING_BACK,), tuple(every.tolist())))
    return sorted(keep)


def _apart(grid: pa.Table, column: int, named: Sequence[int]) -> bool:
    """Whether an empty column parts it from the table. Without one, it may be a row's overflow."""
    return any(not len(filled_rows(grid.column(at))) for at in range(named[-1] + 1, column))


def uneven_rows(grid: pa.Table, headers: Sequence[str]) -> list[Notice]:
    """The rows of a text file that are shorter or longer than its header."""
    named = [column for column, header in enumerate(headers) if header.strip()]
    if not named or grid.column(0).type != pa.string():
        return []
    last, notices = named[-1], []
    if grid.column(last).null_count:
        short = np.flatnonzero(to_numpy(grid.column(last).is_null()))
        text = (
            f"Fewer cells than the header has names, in {counted(len(short), 'row')}: "
            "the rest count as missing."
        )
        if short.tolist() == [grid.num_rows - 1]:
            text = "The last row ends early, so the file may have been cut short."
        notices.append(Notice("short-rows", text, (), tuple(short.tolist())))
    if last + 1 < grid.num_columns and grid.column(last + 1).null_count:
        long = filled_rows(grid.column(last + 1))
        text = (
            f"More cells than the header has names, in {counted(len(long), 'row')}. "
            "A separator inside a cell may have moved the cells after it."
        )
        if len(long):
            notices.append(Notice("long-rows", text, (IMPORT_OPTIONS,), tuple(long.tolist())))
    return notices


def filled_rows(cells: pa.ChunkedArray) -> Ints:
    found = (rows.start + np.flatnonzero(~is_blank(piece)) for rows, piece in pieces(cells))
    return np.concatenate([np.empty(0, np.intp), *found])


def inner_totals(first: Column) -> list[Notice]:
    """Rows among the data that call themselves totals. They stay: they may be what is wanted."""
    if first.numbers is not None and not first.missing:
        return []
    found = (
        rows.start + np.flatnonzero(among(as_text(piece), _TOTAL_LABELS))
        for rows, piece in pieces(first.cells)
    )
    totals = np.concatenate(list(found))
    if not len(totals):
        return []
    text = f"Totals seem to stand among the data, in {counted(len(totals), 'row')}. They are kept."
    return [Notice("inner-totals", text, (), tuple(totals.tolist()))]
