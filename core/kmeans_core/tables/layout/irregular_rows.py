"""Finds notes beside a table, and rows with more cells than the header has names."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import plural, shortened
from kmeans_core.tables.options import BRING_BACK, IMPORT_OPTIONS
from kmeans_core.tables.values.arrow_buffers import to_numpy, whole
from kmeans_core.tables.values.cells import as_text, is_blank, pieces


def columns_to_keep(
    headers: Sequence[str], filled: Mapping[int, int], n_rows: int, keep_all: bool
) -> tuple[list[int], list[int]]:
    """Return the table's columns, and the columns that hold only a few notes beside it.

    `filled` counts the cells of each unnamed column. An unnamed column with none is dropped.
    """
    named = [place for place, header in enumerate(headers) if header.strip()]
    used = [place for place, count in filled.items() if count]
    beside = []
    if named and n_rows > 3 and not keep_all:
        # Only sparse columns beyond an empty one are side notes. An adjacent cell may be the
        # overflow of a row.
        empty = (place for place, count in filled.items() if place > named[-1] and not count)
        gap = min(empty, default=math.inf)
        beside = [place for place in used if place > gap and filled[place] <= max(1, n_rows // 10)]
    return sorted({*named, *used}.difference(beside)), sorted(beside)


def side_notes(head: pa.Table, beside: Sequence[int], first_notes: pa.Table) -> Notice:
    """Return the message that notes beside the table were left out, with an example."""
    found = (filled_rows(head.column(place)) for place in beside if place < head.num_columns)
    rows = np.unique(np.concatenate([np.empty(0, np.intp), *found]))
    examples = as_text(whole(first_notes.column(0)[:1])).to_pylist()
    example = "".join(f' ("{shortened(text)}")' for text in examples)
    text = f"Notes beside the table are left out{example}."
    return Notice("side-notes", text, (BRING_BACK,), tuple(rows.tolist()))


def uneven_rows(grid: pa.Table, headers: Sequence[str]) -> list[Notice]:
    """Return notices about a text file's rows that are shorter or longer than its header."""
    named = [column for column, header in enumerate(headers) if header.strip()]
    if not named or named[-1] >= grid.num_columns or grid.column(0).type != pa.string():
        return []
    last, notices = named[-1], []
    if grid.column(last).null_count:
        short = np.flatnonzero(to_numpy(grid.column(last)[:].is_null()))
        text = (
            f"Fewer cells than the header has names, in {plural(len(short), 'row')}: "
            "the rest count as missing."
        )
        if short.tolist() == [grid.num_rows - 1]:
            text = "The last row ends early, so the file may have been cut short."
        notices.append(Notice("short-rows", text, (), tuple(short.tolist())))
    if last + 1 < grid.num_columns and grid.column(last + 1).null_count:
        long = filled_rows(grid.column(last + 1))
        text = (
            f"More cells than the header has names, in {plural(len(long), 'row')}. "
            "A separator inside a cell may have moved the cells after it."
        )
        if len(long):
            notices.append(Notice("long-rows", text, (IMPORT_OPTIONS,), tuple(long.tolist())))
    return notices


def filled_rows(cells: pa.ChunkedArray) -> Ints:
    found = (rows.start + np.flatnonzero(~is_blank(piece)) for rows, piece in pieces(cells))
    return np.concatenate([np.empty(0, np.intp), *found])
