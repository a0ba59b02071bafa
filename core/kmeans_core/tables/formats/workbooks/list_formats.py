"""Chooses how an exported sheet shows dates and numbers. A format never changes a cell's value."""

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Ints, Mask, sample_rows
from kmeans_core.base.wording import decimals_for
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import matches_pattern, to_floats
from kmeans_core.tables.values.dates import DAY_AND_MONTH
from kmeans_core.tables.values.display import ColumnFormat, digits_code, literal_code

_SAMPLE_ROWS = 2_000
_MOST_DECIMALS = 8
# Matches what a sheet's date cannot hold: a time zone, or a part of a millisecond.
_TOO_DETAILED = r"(?i):\d\d(\.\d+)?\s?([ap]m)?\s?(z|utc|gmt|[-+]\d\d)|:\d\d\.\d{3}\d*[1-9]"
# Matches a date of two parts, such as 2024-03 or 5 May, to which a sheet would add the third.
_INCOMPLETE = r"^\s*[\pL\d]+[^\pL\d]+[\pL\d]+\.?\s*(\s\d\d?:.*)?$|月\s*$"
_TIMES = {"": "", r"\d:\d\d": " hh:mm", r"\d:\d\d:\d\d": " hh:mm:ss", r":\d\d\.\d": " hh:mm:ss.000"}


def are_whole_dates(texts: pa.Array) -> Mask:
    """Return a mask of the date texts that a spreadsheet's date can hold exactly."""
    return ~matches_pattern(texts, f"{_TOO_DETAILED}|{_INCOMPLETE}")


def date_codes(texts: pa.Array, day_first: bool) -> tuple[list[str], Ints]:
    """Return format codes for written dates, and each cell's index among them.

    A date such as 03/04/21 is shown in its own order, so that it reads as it did in the file.
    """
    order = "dd/mm/" if day_first else "mm/dd/"
    days = {
        "": "yyyy-mm-dd",
        DAY_AND_MONTH: order + "yy",
        DAY_AND_MONTH + r"\d\d": order + "yyyy",
    }
    codes = [day + time for day in days.values() for time in _TIMES.values()]
    return codes, _last_match(texts, [*days]) * len(_TIMES) + _last_match(texts, [*_TIMES])


def column_code(column: Column) -> str:
    """Return one spreadsheet format for all of a column's numbers, or "" to keep each as written.

    A column has one if it was computed, or if the user's settings make it money or a percentage.
    """
    written = column.format
    has_unit = column.chosen_format and written.kind in ("percent", "money")
    if column.kind != "number" or not (column.style.computed or has_unit):
        return ""
    # Give no format to a column with a unit, whose cells hold other numbers than the column does:
    # 0.72 for 72%.
    if not column.style.computed and not ColumnFormat.of(column.style).is_plain:
        return ""
    assert column.numbers is not None
    values = column.numbers[sample_rows(len(column.numbers), _SAMPLE_ROWS)]
    decimals = _rounded_decimals(values) if column.style.computed else _exact_decimals(values)
    if written.kind == "percent" and not written.shift:
        return digits_code(min(decimals, 2)) + literal_code("%")
    if written.is_plain and not decimals:
        return ""  # whole numbers may be years or codes, which take no thousands separator
    return written.spreadsheet_cell(1, decimals)[1]


def added_code(cells: pa.Array) -> str:
    """Return the format code for a column that the export adds, such as the distance."""
    if not pa.types.is_floating(cells.type):
        return ""
    decimals = _rounded_decimals(to_floats(cells[:_SAMPLE_ROWS]))
    return digits_code(decimals) if decimals else ""


def _last_match(texts: pa.Array, patterns: list[str]) -> Ints:
    """Return the index of the last pattern that each text matches. The first matches all."""
    places = np.zeros(len(texts), np.intp)
    for place, pattern in enumerate(patterns[1:], 1):
        places[matches_pattern(texts, pattern)] = place
    return places


def _exact_decimals(values: Floats) -> int:
    """Return the fewest decimals that show all the values in full."""
    known = values[np.abs(values) < 1e15]
    fits = (n for n in range(_MOST_DECIMALS) if (known.round(n) == known).all())
    return next(fits, _MOST_DECIMALS)


def _rounded_decimals(values: Floats) -> int:
    """Return the decimals that show a typical value to three figures, and at least two if any."""
    sizes = np.abs(values[np.abs(values) > 0])
    typical = max(2, decimals_for(float(np.median(sizes)))) if len(sizes) else 0
    return min(typical, _exact_decimals(values))
