"""Calls calamine to read a workbook's values, in a child process.

That process serves one reader at a time, so the open workbook is kept in a module variable.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import python_calamine as calamine

from kmeans_core.tables.formats.isolated import LibraryFailed

_CELLS_AT_ONCE = 50_000
# The rows in a sheet's first batch. It is short, because the header in it makes all its columns
# text.
FIRST_ROWS = 250

_open = SimpleNamespace()
MergedRange = tuple[int, int, int]


def open_book(path: Path) -> dict[str, bool] | None:
    """Open a workbook, and return whether each sheet is visible. None if it has a password."""
    try:
        try:
            with path.open("rb") as file:
                _open.book = calamine.load_workbook(file)  # detect the format from the content
        except calamine.CalamineError:
            # Calamine reports that a password is needed only when it is given a path.
            _open.book = calamine.load_workbook(path)
    except calamine.PasswordError:
        return None
    except calamine.CalamineError:
        raise LibraryFailed from None
    return {
        sheet.name: sheet.visible == calamine.SheetVisibleEnum.Visible
        for sheet in _open.book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
    }


def load_sheet(name: str, with_merges: bool) -> tuple[int, list[list[Any]], list[MergedRange]]:
    """Load a sheet, and return its count of cells, its first rows, and its merges if asked."""
    try:
        sheet = _open.sheet = _open.book.get_sheet_by_name(name, load_merged_cells=with_merges)
    except calamine.CalamineError:
        raise LibraryFailed from None
    ranges = sheet.merged_cell_ranges if with_merges else ()
    merges = [(left, top, bottom) for (top, left), (bottom, _) in ranges]
    return sheet.height * sheet.width, sheet.to_python(nrows=60), merges


def begin_rows(merges: Sequence[MergedRange], texts: Mapping[tuple[int, int], str]) -> int:
    """Start reading the loaded sheet's rows, and return the index of their first column.

    `texts` replace the cells at their (row, column).
    """
    sheet = _open.sheet
    _open.rows, _open.count = iter(()), FIRST_ROWS
    if not sheet.height or not sheet.width:
        return 0
    left, right = sheet.start[1], sheet.end[1]
    rows: Iterable[list[Any]] = sheet.iter_rows(preserve_errors=True)
    if texts:
        columns = [left, right, *(column for _, column in texts)]
        before, after = [""] * (left - min(columns)), [""] * (max(columns) - right)
        rows, left = (before + row + after for row in rows), min(columns)
        rows = _with_texts(rows, texts, left)
    if tall := [(column - left, top, bottom) for column, top, bottom in merges if bottom > top]:
        rows = _filled_down(rows, tall)
    _open.rows = rows
    return left


def next_columns() -> list[Sequence[Any]]:
    """Return the next rows, column by column. At the end, close the workbook and return []."""
    rows = list(islice(_open.rows, _open.count))
    if not rows:
        vars(_open).clear()
        return []
    _open.count = max(_CELLS_AT_ONCE // len(rows[0]), FIRST_ROWS)
    return list(map(_as_number_array, zip(*rows, strict=True)))


def _as_number_array(cells: tuple[Any, ...]) -> Sequence[Any]:
    """Return a column of numbers and blanks as an array with NaN, and any other as it is."""
    kinds = set(map(type, cells))
    if kinds <= {int, float}:
        return array("d", cells)
    if kinds <= {int, float, str} and (blanks := cells.count("")):
        if blanks == len(cells):
            return array("d", [math.nan]) * blanks
        if blanks == list(map(type, cells)).count(str):
            return array("d", [math.nan if cell == "" else cell for cell in cells])
    if calamine.CellError in kinds:
        return [getattr(cell, "value", cell) for cell in cells]
    return cells


def _with_texts(
    rows: Iterable[list[Any]], texts: Mapping[tuple[int, int], str], left: int
) -> Iterator[list[Any]]:
    by_row = defaultdict(list)
    for (number, column), text in texts.items():
        by_row[number].append((column - left, text))
    for number, row in enumerate(rows):
        for column, text in by_row.get(number, ()):
            row[column] = text
        yield row


def _filled_down(rows: Iterable[list[Any]], merges: Sequence[MergedRange]) -> Iterator[list[Any]]:
    """Yield the rows with a merged cell's value repeated in each row that it spans.

    A row with nothing of its own stays blank: it only makes a title or a header taller.
    """
    starting = defaultdict(list)
    for column, top, bottom in merges:
        starting[top].append((column, bottom))
    running: list[tuple[int, int, Any]] = []
    for number, row in enumerate(rows):
        running = [merge for merge in running if merge[1] >= number]
        if running and row.count("") < len(row):
            for column, _, value in running:
                row[column] = value if row[column] == "" else row[column]
        for column, bottom in starting.get(number, ()):
            if 0 <= column < len(row):
                running.append((column, bottom, row[column]))
        yield row
