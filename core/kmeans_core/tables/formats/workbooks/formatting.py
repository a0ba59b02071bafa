"""Holds a sheet's formatting, and works out what it means for each column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.notices import UserError
from kmeans_core.tables import limits
from kmeans_core.tables.values.cells import MOST_FORMATS
from kmeans_core.tables.values.number_formats import number_format

TEXT = -1  # the format index of a cell that is not a number or date
# The most cells allowed in empty rows and columns between filled ones. calamine keeps 32 bytes for
# each, so these take 256 MB.
_MOST_EMPTY_CELLS = 8_000_000

# The built-in number formats, which xlsx and xls refer to by id (ECMA-376, part 1, 18.8.30).
BUILT_IN_FORMATS = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00"},
    **{12: "# ?/?", 13: "# ??/??", 14: "mm-dd-yy", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy"},
    **{18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "m/d/yy h:mm"},
    **{37: "#,##0 ;(#,##0)", 38: "#,##0 ;[Red](#,##0)", 39: "#,##0.00;(#,##0.00)"},
    **{40: "#,##0.00;[Red](#,##0.00)", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"},
    48: "##0.0E+0",
}


def _none() -> Ints:
    return np.empty(0, np.int32)


@dataclass
class SheetFormatting:
    """Holds a sheet's number formats, hidden rows, merges and unsaved formulas.

    `rows`, `columns` and `styles` have an entry for each filled cell. Rows and columns count from
    0.
    """

    rows: Ints = field(default_factory=_none)
    columns: Ints = field(default_factory=_none)
    # Each cell's number format, as an index into `codes`, or `TEXT` for a cell that is no number.
    styles: Ints = field(default_factory=_none)
    codes: Sequence[str] = ()  # the sheet's number formats
    hidden_rows: Ints = field(default_factory=_none)
    merges: Sequence[tuple[int, int, int]] = ()  # merged cells: column, first row, last row
    # Formulas whose results the file did not save, by (row, column).
    formulas: Mapping[tuple[int, int], str] = field(default_factory=dict)


@dataclass(frozen=True)
class ColumnFormats:
    """Holds the number formats of one column, the commonest first."""

    codes: list[str]
    counts: list[int]
    places: Ints  # each row's number format, as an index into `codes`

    @property
    def units(self) -> list[str]:
        """Return the units that the column shows, ignoring one that only a single cell has."""
        forms = [
            number_format(code) for code, n in zip(self.codes, self.counts, strict=True) if n > 1
        ]
        units = {(form.prefix + form.suffix).strip() for form in forms}
        return sorted(units if "%" in units else units - {""})

    def declared(self) -> dict[str, Any]:
        """Return the settings for parsing a column that follow from its number formats."""
        fields = {"number_format": self.codes[0], "other_formats": tuple(self.codes[1:])}
        # A column whose cells have different units gets no unit.
        if len(set(self.units) - {""}) > 1:
            return fields
        return fields | number_format(self.codes[0]).style_fields()


def column_formats(formatting: SheetFormatting) -> dict[int, ColumnFormats]:
    """Return the formats of each column that has any other than General."""
    plain = ("" if code.lower() in ("general", "@") else code for code in formatting.codes)
    codes, code_of_style = np.unique(["", *plain], return_inverse=True)
    if len(codes) == 1:
        return {}
    valued = np.flatnonzero(
        (formatting.styles != TEXT) & (formatting.styles < len(formatting.codes))
    )
    valued = valued[np.argsort(formatting.columns[valued].astype(np.int16), kind="stable")]
    found = {}
    for cells in np.split(valued, np.flatnonzero(np.diff(formatting.columns[valued])) + 1):
        used = code_of_style[formatting.styles[cells] + 1]
        if not used.any():
            continue
        counts = np.bincount(used)
        ranked = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_FORMATS)]
        place_of_code = np.zeros(len(codes), np.int8)
        place_of_code[ranked] = np.arange(len(ranked))
        places = np.zeros(formatting.rows[cells].max() + 1, np.int8)
        places[formatting.rows[cells]] = place_of_code[used]
        column = int(formatting.columns[cells[0]])
        found[column] = ColumnFormats(codes[ranked].tolist(), counts[ranked].tolist(), places)
    return found


def check_extent(name: str, sheet: str, rows: Ints, columns: Ints) -> None:
    """Refuse a sheet whose filled cells lie so far apart that reading it would fill memory."""
    if not len(rows):
        return
    area = (int(rows.max()) + 1) * (int(np.ptp(columns)) + 1)
    if area <= _MOST_EMPTY_CELLS:
        return
    used_rows, used_columns = np.unique(rows), np.unique(columns)
    if area - len(used_rows) * len(used_columns) > _MOST_EMPTY_CELLS:
        is_low = (rows.max() + 1) / len(used_rows) > (np.ptp(columns) + 1) / len(used_columns)
        far = (rows if is_low else columns).argmax()
        raise UserError(
            f'{name} has a cell at {column_letters(columns[far])}{rows[far] + 1} of "{sheet}", far '
            "from the rest of the sheet. Delete that cell, or save the table as CSV."
        )
    if area > limits.WORKBOOK_CELLS:
        raise too_many_cells(name)


def too_many_cells(name: str) -> UserError:
    return UserError(
        f"{name} has a sheet of over {limits.WORKBOOK_CELLS:,} cells. Save that sheet as CSV."
    )


def column_letters(column: int) -> str:
    """Return a column's letters in a spreadsheet: A for 0, and AA for 26."""
    rest, last = divmod(int(column), 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)
