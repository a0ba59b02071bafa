"""Combines a sheet's values and formatting into cells, and warns of anything unexpected."""

import re
from array import array
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import join_names, plural
from kmeans_core.tables.formats.isolated import Child
from kmeans_core.tables.formats.python_cells import mixed_cells
from kmeans_core.tables.formats.source import Source, grid_of
from kmeans_core.tables.formats.workbooks import library
from kmeans_core.tables.formats.workbooks.formatting import (
    TEXT,
    ColumnFormats,
    SheetFormatting,
    column_formats,
    column_letters,
)
from kmeans_core.tables.values.arrow_buffers import from_numpy
from kmeans_core.tables.values.cells import with_formats
from kmeans_core.tables.values.number_formats import number_format

_ISO_DURATION = re.compile(r"(-)?P(?:(\d{1,6})D)?T(\d{1,9})H(\d\d?)M(\d\d?(?:\.\d+)?)S")


def sheet_grids(child: Child, formatting: SheetFormatting, source: Source) -> Iterator[pa.Table]:
    """Yield the rows of the sheet that the child process has loaded, in batches."""
    formulas = _formulas_to_show(formatting)
    left = child.call(library.begin_rows, formatting.merges, formulas)
    coming = child.start(library.next_columns)
    formats = column_formats(formatting)
    source.declared = {column - left: each.declared() for column, each in formats.items()}
    top = 0
    while columns := coming():
        coming = child.start(library.next_columns)
        if not top:
            names = {left + place: _name(values) for place, values in enumerate(columns)}
            for notice in _notices(formatting, formulas, formats, names):
                source.note(notice)
        cells = []
        for column, values in enumerate(columns, left):
            child.progress.check()
            cells.append(_cells(values, formats.get(column), top))
        top += len(columns[0])
        yield grid_of(cells)


def _cells(values: Sequence[Any], formats: ColumnFormats | None, top: int) -> pa.Array:
    places = np.zeros(len(values), np.int8)
    if formats:
        known = formats.places[top : top + len(values)]
        places[: len(known)] = known
        values = _as_formatted(values, formats.codes, places)
    if isinstance(values, array):
        numbers = np.frombuffer(values)
        cells = from_numpy(numbers, np.isnan(numbers))
    else:
        cells = mixed_cells(values)
    return with_formats(cells, places) if places.any() else cells


def _as_formatted(values: Sequence[Any], codes: list[str], places: Ints) -> Sequence[Any]:
    """Return the values, with padded codes and long durations converted by their format.

    A number that shows as 00731 becomes that text, and is then judged as it is in a CSV. calamine
    gives OpenDocument's durations of over a day as text, such as PT32H05M00S.
    """
    forms = list(map(number_format, codes))
    if all(form.kind not in ("code", "duration", "clock") for form in forms):
        return values

    def as_shown(value: Any, place: int) -> Any:
        form = forms[place]
        if form.kind == "code" and type(value) in (int, float):
            return form.code_text(int(value)) if value >= 0 and not value % 1 else value
        if form.duration and type(value) is str and (found := _ISO_DURATION.fullmatch(value)):
            days, hours, minutes, seconds = map(float, found.groups("0")[1:])
            span = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
            return -span if found[1] else span
        return value

    return ["" if cell != cell else cell for cell in map(as_shown, values, places.tolist())]


def _formulas_to_show(formatting: SheetFormatting) -> dict[tuple[int, int], str]:
    """Return the text to show for each formula that has no saved result.

    Below the last row with a number it is blank, so that a row of totals does not look like data.
    """
    if not formatting.formulas:
        return {}
    is_number = formatting.styles != TEXT
    numbers = zip(
        formatting.rows[is_number].tolist(), formatting.columns[is_number].tolist(), strict=True
    )
    last = max(
        (row for row, column in numbers if (row, column) not in formatting.formulas), default=-1
    )
    return {
        at: text if at[0] <= last or last < 0 else "" for at, text in formatting.formulas.items()
    }


def _name(values: Sequence[Any]) -> str:
    """Return a column's likely name for a notice: the last text above its first value."""
    name = ""
    for value in values:
        if not isinstance(value, str) or value.startswith("="):
            break
        name = value.strip() or name
    return name


def _notices(
    formatting: SheetFormatting,
    formulas: dict[tuple[int, int], str],
    formats: dict[int, ColumnFormats],
    names: dict[int, str],
) -> Iterator[Notice]:
    def named(columns: list[int]) -> str:
        return join_names([names.get(each) or f"column {column_letters(each)}" for each in columns])

    if unsaved := sorted({column for (_, column), text in formulas.items() if text}):
        yield Notice(
            "unsaved-formulas",
            f"The formulas in {named(unsaved)} have no saved results, so they were read as text. "
            "Open the workbook in a spreadsheet, save it, and open it here again.",
        )
    if len(formatting.hidden_rows) and len(
        hidden := np.intersect1d(formatting.hidden_rows, formatting.rows)
    ):
        yield Notice(
            "hidden-rows",
            f"The sheet hides {plural(len(hidden), 'row')}, such as row {hidden[0] + 1:,}. Hidden "
            "rows were read like all others. To leave them out, copy the visible rows and paste.",
        )
    if unlike := [column for column, each in formats.items() if len(each.units) > 1]:
        units = join_names([unit or "no unit" for unit in formats[unlike[0]].units])
        yield Notice(
            "mixed-units",
            f"The cells of {named(unlike)} are shown in different units ({units}). Their numbers "
            "are compared as the sheet stores them, with nothing converted.",
        )
