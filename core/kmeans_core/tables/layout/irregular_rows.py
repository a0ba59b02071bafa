"""What may be odd inside a table's edges: notes beside it, and uneven or swallowed rows."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import counted, shortened
from kmeans_core.tables.formats.source import Source
from kmeans_core.tables.options import BRING_BACK, IMPORT_OPTIONS
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import matches, to_bytes, to_numpy
from kmeans_core.tables.values.cells import as_text, is_blank, pieces, take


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


def swallowed_rows(table: Table) -> list[Notice]:
    """Quoted cells that hold what looks like whole rows, as between two inch marks."""
    separator, width = table.reading.separator, len(table.columns)
    if separator in (None, " ") or width == 1:
        return []
    found = [np.empty(0, np.intp)]
    with_words = (column for column in table.columns if column.numbers is None or column.missing)
    for rows, piece in chain.from_iterable(pieces(column.cells) for column in with_words):
        if (to_bytes(piece)[1] == ord("\n")).any():
            breaks, marks = (to_numpy(pc.count_substring(piece, c)) for c in ("\n", separator))
            whole_rows = (marks == breaks * (width - 1)) & (marks > 1)
            found.append(rows.start + np.flatnonzero(whole_rows & matches(piece, r"\d")))
    if not len(swallowers := np.unique(np.concatenate(found))):
        return []
    text = (
        f"A cell in row {swallowers[0] + 1:,} seems to hold several rows of the table. If so, "
        "remove the quotation marks at its start and end from the file."
    )
    return [Notice("swallowed-rows", text, (), tuple(swallowers.tolist()))]
