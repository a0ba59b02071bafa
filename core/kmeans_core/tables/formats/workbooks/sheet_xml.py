"""Spells rows of cells as a sheet's XML, a column at a time in Arrow.

Numbers are numbers, dates are dates, and text is never a formula. Text is written in its cell, not
in the table of shared strings, so that nothing needs to be kept from one run of rows to the next.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.tables.formats.workbooks.formatting import column_letters
from kmeans_core.tables.formats.workbooks.list_formats import are_whole_dates, date_codes
from kmeans_core.tables.values.arrow_buffers import (
    from_numpy,
    from_texts,
    matches_pattern,
    scalar,
    to_bytes,
    to_numpy,
)
from kmeans_core.tables.values.cells import CellType, as_text, cell_types, format_places
from kmeans_core.tables.values.dates import EXCEL_1970, read_dates
from kmeans_core.tables.values.durations import read_durations
from kmeans_core.tables.values.number_formats import number_format
from kmeans_core.tables.values.numerals import NOT_AN_AMOUNT, digit_patterns, numeral, read_numbers
from kmeans_core.tables.values.parse import Style, read_values, styles_by_place

# The range of Excel's day numbers that are true dates. Its calendar is wrong before 1 March 1900.
_FIRST_TRUE_DAY, _LAST_DAY = 61, 2_958_465
_DATE_FORMATS = {CellType.DATE: "yyyy-mm-dd", CellType.MOMENT: "yyyy-mm-dd hh:mm:ss"}
_DURATION_FORMATS = {"h:mm:ss": "[h]:mm:ss", "h:mm": "[h]:mm", "m:ss": "[m]:ss"}
_OVER_15_DIGITS = r"^[-0.]*[1-9](?:\.?\d){14,}\.?[1-9]|^-?\d{16}"
_CONTROLS = [chr(code) for code in range(32) if chr(code) not in "\t\n"]
_ENDINGS = ("</v></c>", "</v></c>", "</t></is></c>")
_OPENINGS = ("><v>", ' t="b"><v>', ' t="inlineStr"><is><t xml:space="preserve">')
_NUMBER, _BOOLEAN, _TEXT = range(3)  # the kinds of cell, as indices into `_OPENINGS`


class SheetColumn:
    """Holds some cells of one column for writing. All are text until `put` makes them numbers."""

    def __init__(self, texts: pa.Array) -> None:
        self.texts = texts
        self.kinds = np.full(len(texts), _TEXT)
        # Each cell's number format, as an index into `codes`.
        self.formats = np.zeros(len(texts), int)
        self.codes = [""]

    def put(self, where: Mask, numbers: Floats, code: str | None = None) -> Mask:
        """Store `numbers` in the cells that `where` selects, skipping any that are not finite."""
        where = where & np.isfinite(numbers)
        if where.any():
            spelled = from_numpy(numbers[where]).cast(pa.string())
            mask = from_numpy(where)
            self.texts = spelled if where.all() else pc.replace_with_mask(self.texts, mask, spelled)
            self.kinds[where] = _NUMBER
            if code:
                self.format(where, [code], np.zeros(len(where), int))
        return where

    def format(self, where: Mask, codes: Sequence[str], places: Ints) -> None:
        self.formats[where] = len(self.codes) + places[where]
        self.codes += codes


def sheet_column(
    cells: pa.Array, style: Style | None, from_text: bool, code: str = ""
) -> SheetColumn:
    """Convert a column's cells for writing to a spreadsheet.

    With `from_text`, text becomes numbers or dates. A `code` is the number format for all cells.
    """
    texts, types = as_text(cells), cell_types(cells)
    column = SheetColumn(texts)
    if style and from_text and style.kind in ("number", "date"):
        for place, own in enumerate(styles_by_place(style)):
            here = (format_places(cells) == place) & (types == CellType.TEXT)
            put = _put_written_numbers if style.kind == "number" else _put_written_dates
            put(column, own, here)
    if (is_number := types == CellType.NUMBER).any():
        if pa.types.is_integer(cells.type) or pa.types.is_decimal(cells.type):
            is_number &= ~matches_pattern(texts, _OVER_15_DIGITS)
        column.kinds[is_number & np.isfinite(read_numbers(texts, "."))] = _NUMBER
    if (is_boolean := (types == CellType.BOOLEAN) & _filled(texts)).any():
        column.put(is_boolean, matches_pattern(texts, "TRUE").astype(float))
        column.kinds[is_boolean] = _BOOLEAN
    for kind, date_code in _DATE_FORMATS.items():
        if (types == kind).any():
            days = read_dates(texts, False) + EXCEL_1970
            in_range = (days >= _FIRST_TRUE_DAY) & (days < _LAST_DAY + 1)
            column.put((types == kind) & in_range, days, date_code)
    if (is_time := types == CellType.TIME).any():
        days = read_durations(texts, "h:mm:ss") / SECONDS_PER_DAY
        is_elapsed = (days >= 1) | bool(style and style.duration and style.kind == "number")
        column.put(is_time & (days >= 0) & ~is_elapsed, days, "hh:mm:ss")
        column.put(is_time & (days >= 0) & is_elapsed, days, "[h]:mm:ss")
    if style and (style.number_format or style.other_formats):
        _keep_formats(column, cells, (style.number_format, *style.other_formats))
    if code:
        are_numbers = (column.kinds == _NUMBER) & (types <= CellType.NUMBER)
        column.format(are_numbers, [code], np.zeros(len(cells), int))
    return column


def _keep_formats(column: SheetColumn, cells: pa.Array, codes: Sequence[str]) -> None:
    """Give a workbook's cells the number formats that they were read with."""
    places, types = format_places(cells), cell_types(cells)
    for place, code in enumerate(codes):
        if not code:
            continue
        kind, here = number_format(code).kind, places == place
        if kind == "code" and not code.strip("0"):  # store 00731 as 731, with its format
            texts = as_text(cells)
            padded = matches_pattern(texts, rf"^(\d{{{len(code)}}}|[1-9]\d{{{len(code)},}})$")
            column.put(here & padded & ~matches_pattern(texts, r"\d{16}"), read_numbers(texts, "."))
        is_for_times = kind in ("date", "month", "clock", "duration")
        suited = here & (column.kinds == _NUMBER) & ((types > CellType.BOOLEAN) == is_for_times)
        column.format(suited, [code], np.zeros(len(cells), int))


def _put_written_numbers(column: SheetColumn, style: Style, here: Mask) -> None:
    """Store the selected text cells as spreadsheet numbers, where their text is a number."""
    texts = column.texts
    if style.duration:
        days = read_durations(texts, style.duration) / SECONDS_PER_DAY
        column.put(here & (days >= 0), days, _DURATION_FORMATS[style.duration])
        return
    numbers = read_numbers(texts, style.decimal, style.prefix, style.suffix)
    if style.notation or style.suffix.strip() == "%":
        # Keep a cell as text if its digits alone are not its value, such as the bound "2,500-", or
        # a bare 0.32 among percentages.
        meant = read_values(texts, replace(style, missing_values=()))
        numbers = np.where(numbers == meant, numbers, np.nan)
    shapes = digit_patterns(texts)
    places = to_numpy(shapes.indices)
    codes = [_as_typed(shape, style) for shape in shapes.dictionary.to_pylist()]
    is_percent = np.array([number_format(code).percent for code in codes])[places]
    if is_percent.any():  # shift the decimal point, as 0.7 / 100 is not exactly 0.007
        digits = from_numpy(np.nan_to_num(numbers)).cast(pa.string())
        moved = read_numbers(pc.binary_join_element_wise(digits, scalar("e-2"), scalar("")), ".")
        hundredths = np.where(np.isfinite(numbers) & np.isfinite(moved), moved, numbers / 100)
        numbers = np.where(is_percent, hundredths, numbers)
    are_amounts = here & ~matches_pattern(texts, NOT_AN_AMOUNT)
    column.format(column.put(are_amounts, numbers), codes, places)


def _put_written_dates(column: SheetColumn, style: Style, here: Mask) -> None:
    """Store the selected text cells as spreadsheet dates, where those can hold them exactly."""
    if style.from_numbers:
        return
    texts = column.texts
    days = read_dates(texts, style.day_first, style.last_short_year) + EXCEL_1970
    fit = here & are_whole_dates(texts) & (days >= _FIRST_TRUE_DAY) & (days < _LAST_DAY + 1)
    column.format(column.put(fit, days), *date_codes(texts, style.day_first))


def _as_typed(shape: str, style: Style) -> str:
    """Return the number format that shows a cell as the file had it: 10.50, $1,200 or 12%."""
    found = numeral(shape, style.decimal)
    if found is None:
        return ""
    is_percent = style.suffix.strip() == "%"
    if "e" in found.digits.lower():
        return "0.00%" if is_percent else ""
    places = len(found.digits.partition(style.decimal)[2])
    digits = ("#,##0" if found.group_mark else "0") + ("." + "0" * min(places, 30)) * bool(places)
    prefix = f'"{style.prefix}"' if found.prefix else ""
    suffix = style.suffix if is_percent else f'"{style.suffix}"' if found.suffix else ""
    code = prefix + digits + suffix
    return f"{code};({code})" if "(" in shape else "" if code == "0" and len(shape) < 12 else code


def rows_xml(
    columns: Sequence[SheetColumn], first_row: int, style_of: Callable[[str], int]
) -> np.ndarray:
    """Return the XML of the rows from `first_row` on. `style_of` gives a format's style index."""
    count = len(columns[0].texts)
    numbers = from_numpy(np.arange(first_row, first_row + count)).cast(pa.string())
    nothing, endings = scalar(""), from_texts(_ENDINGS)
    cells = []
    for place, column in enumerate(columns):
        texts = _escaped(column.texts) if (column.kinds == _TEXT).any() else column.texts
        styles = [f' s="{style_of(code)}"' if style_of(code) else "" for code in column.codes]
        openings = from_texts([f'"{style}{each}' for style in styles for each in _OPENINGS])
        which = from_numpy(column.formats * len(_OPENINGS) + column.kinds, ~_filled(texts))
        parts = scalar(f'<c r="{column_letters(place)}'), numbers, openings.take(which), texts
        cells.append(
            pc.binary_join_element_wise(*parts, endings.take(from_numpy(column.kinds)), nothing)
        )
    parts = scalar('<row r="'), numbers, scalar('">'), *cells, scalar("</row>")
    return to_bytes(pc.binary_join_element_wise(*parts, nothing, null_handling="skip"))[1]


def _filled(texts: pa.Array) -> Mask:
    return np.diff(to_bytes(texts)[0]) > 0


def _escaped(texts: pa.Array) -> pa.Array:
    """Escape control characters, which XML cannot hold, in the xlsx form _x000D_."""
    data = to_bytes(texts)[1].tobytes()
    if b"_x" in data:  # escape text that already looks like such an escape
        texts = pc.replace_substring_regex(texts, r"_(x[0-9A-Fa-f]{4})", r"_x005F_\1")
    escapes = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    escapes |= {each: f"_x{ord(each):04X}_" for each in (*_CONTROLS, "\ufffe", "\uffff")}
    for character, escape in escapes.items():
        if character.encode() in data:
            texts = pc.replace_substring(texts, character, escape)
    return texts
