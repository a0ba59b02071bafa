"""Reads the number formats, hidden rows and merges of an OpenDocument spreadsheet."""

import zipfile
from array import array
from xml.etree.ElementTree import Element

import numpy as np

from kmeans_core.base.progress import Progress
from kmeans_core.tables import limits
from kmeans_core.tables.formats.workbooks.formatting import TEXT, SheetFormatting, too_many_cells
from kmeans_core.tables.formats.workbooks.xml_parts import xml_elements, xml_root

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_DATE_PARTS = {  # the format codes of each date part, short and long
    **{"day": ("d", "dd"), "month": ("m", "mm"), "year": ("yy", "yyyy"), "hours": ("h", "hh")},
    **{"minutes": ("m", "mm"), "seconds": ("s", "ss"), "day-of-week": ("ddd", "dddd")},
    "am-pm": ("AM/PM", "AM/PM"),
}


def ods_formatting(
    name: str, archive: zipfile.ZipFile, progress: Progress
) -> dict[str, SheetFormatting]:
    """Return every sheet's formatting by its name, since calamine loads them all at once."""
    shared_styles = []
    if "styles.xml" in archive.namelist():
        with archive.open("styles.xml") as stream:
            shared_styles.append(xml_root(stream))
    formats, sheets = _cell_formats(shared_styles), {}
    scan = _SheetScan(name, formats)
    with archive.open("content.xml") as stream:
        wanted = "automatic-styles", "table-column", "table-row", "table"
        for kind, element in xml_elements(stream, *wanted):
            progress.check()
            if kind == "table-row":
                scan.add_row(element)
            elif kind == "table-column":
                scan.add_column(element)
            elif kind == "table":
                sheets[_get(element, "name")] = scan.formatting()
                scan = _SheetScan(name, formats)
            else:  # any other element holds the styles, which come before the sheets
                formats = _cell_formats([element, *shared_styles])
                scan = _SheetScan(name, formats)
    return sheets


class _SheetScan:
    """Collects a sheet's formatting. One element may stand for a run of equal rows or cells."""

    def __init__(self, file_name: str, formats: dict[str, str]) -> None:
        self._file_name, self._codes = file_name, ["", *formats.values()]
        self._style_numbers = {style: place for place, style in enumerate(formats, 1)}
        self._column_styles: dict[int, str] = {}
        self._n_rows = 0
        self._rows, self._columns, self._styles = array("i"), array("i"), array("i")
        self._hidden = array("i")
        self._merges: list[tuple[int, int, int]] = []

    def add_column(self, column: Element) -> None:
        first = len(self._column_styles)
        end = min(first + _count(column, "columns-repeated"), limits.COLUMNS)
        style = column.get(_TABLE + "default-cell-style-name", "")
        self._column_styles |= dict.fromkeys(range(first, end), style)

    def add_row(self, row: Element) -> None:
        numbers = range(self._n_rows, self._n_rows + _count(row, "rows-repeated"))
        self._n_rows, left = numbers.stop, 0
        columns, styles = array("i"), array("i")
        for cell in row:
            run = range(left, left + _count(cell, "columns-repeated"))
            if (span := _count(cell, "rows-spanned")) > 1:
                self._merges.append((left, numbers.start, numbers.start + span - 1))
            if _VALUE_TYPE in cell.attrib:
                added = (len(columns) + len(run)) * len(numbers)
                if len(self._rows) + added > limits.WORKBOOK_CELLS:
                    raise too_many_cells(self._file_name)
                columns.extend(run)
                styles.extend(self._style(cell, column) for column in run)
            left = run.stop
        if not columns:
            return
        for number in numbers:
            self._rows += array("i", [number]) * len(columns)
        self._columns += columns * len(numbers)
        self._styles += styles * len(numbers)
        if row.get(_TABLE + "visibility", "visible") != "visible":
            self._hidden.extend(numbers)

    def formatting(self) -> SheetFormatting:
        found = self._rows, self._columns, self._styles, self._hidden
        rows, columns, styles, hidden = (np.frombuffer(each, np.int32) for each in found)
        return SheetFormatting(rows, columns, styles, self._codes, hidden, self._merges)

    def _style(self, cell: Element, column: int) -> int:
        if cell.get(_VALUE_TYPE) in ("string", "boolean"):
            return TEXT
        name = cell.get(_TABLE + "style-name") or self._column_styles.get(column, "")
        return self._style_numbers.get(name, 0)


def _count(element: Element, what: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{what}", 1)), 1)


def _cell_formats(roots: list[Element]) -> dict[str, str]:
    """Return each cell style's number format by the style's name, written as in xlsx."""
    every = [element for root in roots for element in root.iter() if _get(element, "name")]
    cells = {_get(each, "name"): each for each in every if _get(each, "family") == "table-cell"}
    numbers = {_get(each, "name"): each for each in every if each.tag.endswith("-style")}
    codes = {}
    for name, style in cells.items():
        parent = cells.get(_get(style, "parent-style-name"), style)
        number = numbers.get(_get(style, "data-style-name") or _get(parent, "data-style-name"))
        if number is not None:  # a style may point to others for positive and negative numbers
            sections = [numbers.get(_get(m, "apply-style-name")) for m in number.iterfind("{*}map")]
            codes[name] = ";".join(_code(each) for each in [*sections, number] if each is not None)
    return codes


def _code(style: Element) -> str:
    parts, elapsed = [], _get(style, "truncate-on-overflow") == "false"
    for element in style:
        kind, text = element.tag.rpartition("}")[2], element.text or ""
        if kind == "number" and _get(element, "decimal-places"):
            digits = "0" * int(_get(element, "min-integer-digits") or 1)
            whole = "#,##0" if _get(element, "grouping") == "true" else digits or "#"
            parts.append(f"{whole}.{'0' * int(_get(element, 'decimal-places'))}".rstrip("."))
        elif kind in _DATE_PARTS:
            part = _DATE_PARTS[kind][_get(element, "style") == "long"]
            part += "mm" * (_get(element, "textual") == "true")
            parts.append(f"[{part}]" if elapsed else part)
            elapsed = False
        elif kind == "text" and style.tag.endswith("percentage-style") and text.strip() == "%":
            parts.append(text)
        elif kind in ("text", "currency-symbol"):
            is_bare = not text.strip(" -/:()")
            parts.append(text if is_bare else '"' + text.replace('"', "") + '"')
        elif kind.endswith(("number", "fraction")):
            return "General"
    return "".join(parts)


def _get(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith("}" + name)), "")
