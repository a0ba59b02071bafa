"""Reads the number formats, hidden rows, merges and unsaved formulas of an xlsx sheet."""

import posixpath
import zipfile
from array import array
from functools import cache
from string import digits
from xml.etree.ElementTree import Element

import numpy as np

from kmeans_core.base.progress import Progress
from kmeans_core.tables.formats.workbooks.formatting import BUILT_IN_FORMATS, TEXT, SheetFormatting
from kmeans_core.tables.formats.workbooks.xml_parts import xml_elements, xml_root

_SHARED_FORMULA = "(the formula of a cell before it)"
_TRUE = ("1", "true")


class XlsxParts:
    """Reads the XML files in an xlsx. A missing one raises KeyError, a damaged one ParseError."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        book = self._parsed("xl/workbook.xml")
        targets = {
            link.get("Id"): posixpath.join("/xl", link.get("Target", ""))
            for link in self._parsed("xl/_rels/workbook.xml.rels")
        }
        self._sheets = {
            sheet.get("name"): posixpath.normpath(targets[link])[1:].lower()
            for sheet in book.iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link in targets
        }
        self._recalculates = any(
            each.get("fullCalcOnLoad") in _TRUE for each in book.iterfind("{*}calcPr")
        )
        self._codes = self._number_formats() if "xl/styles.xml" in self._names else []

    def formatting(self, sheet: str, progress: Progress) -> SheetFormatting:
        scan = _SheetScan(self._recalculates)
        with self._archive.open(self._names[self._sheets[sheet]]) as stream:
            for name, element in xml_elements(stream, "row", "mergeCell"):
                progress.check()
                if name == "row":
                    scan.add_row(element)
                else:
                    scan.add_merge(element.get("ref", ""))
        return scan.formatting(self._codes)

    def _parsed(self, name: str) -> Element:
        with self._archive.open(self._names[name]) as stream:
            return xml_root(stream)

    def _number_formats(self) -> list[str]:
        styles = self._parsed("xl/styles.xml")
        codes = {str(number): code for number, code in BUILT_IN_FORMATS.items()}
        for entry in styles.iterfind("{*}numFmts/{*}numFmt"):
            codes[entry.get("numFmtId", "")] = entry.get("formatCode", "")
        return [codes.get(xf.get("numFmtId", ""), "") for xf in styles.iterfind("{*}cellXfs/{*}xf")]


class _SheetScan:
    """Collects a sheet's `SheetFormatting` row by row. Rows and columns count from 0."""

    def __init__(self, recalculates: bool) -> None:
        self._row = -1
        self._cells = array("i")  # the row, column and style of each filled cell in turn
        self._hidden: list[int] = []
        self._merges: list[tuple[int, int, int]] = []
        self._unsaved: dict[tuple[int, int], str] = {}
        # XlsxWriter, which pandas uses, saves 0 as every formula's result and asks Excel to
        # recalculate. Such zeros count as unsaved, unless some formula has another result.
        self._zeros: dict[tuple[int, int], str] = {}
        self._zeros_are_results = not recalculates

    def add_row(self, row: Element) -> None:
        """Note a row's cells. A row or cell without a reference follows the one before it."""
        self._row = int(row.get("r") or self._row + 2) - 1
        if row.get("hidden") in _TRUE:
            self._hidden.append(self._row)
        cell_tag, value_tag, text_tag, formula_tag = _tags_beside(row.tag)
        column = -1
        for cell in row.findall(cell_tag):
            reference, kind = cell.get("r"), cell.get("t", "n")
            column = _column_number(reference.rstrip(digits)) if reference else column + 1
            value = cell.findtext(value_tag)
            if is_filled := bool(value) or cell.find(text_tag) is not None:
                style = int(cell.get("s") or 0) if kind in ("n", "d") else TEXT
                self._cells.extend((self._row, column, style))
            if (formula := cell.findtext(formula_tag)) is None:
                continue
            place, text = (self._row, column), "=" + (formula or _SHARED_FORMULA)
            # A formula's result may be empty text.
            if not is_filled and (value, kind) != ("", "str"):
                self._unsaved[place] = text
            elif value != "0":
                self._zeros_are_results = True
            elif not self._zeros_are_results:
                self._zeros[place] = text

    def add_merge(self, reference: str) -> None:
        """Note a merged range such as B2:C5."""
        first, _, last = reference.partition(":")
        if last:
            top, bottom = (int(cell[len(cell.rstrip(digits)) :]) - 1 for cell in (first, last))
            self._merges.append((_column_number(first.rstrip(digits)), top, bottom))

    def formatting(self, codes: list[str]) -> SheetFormatting:
        rows, columns, styles = np.frombuffer(self._cells, np.int32).reshape(-1, 3).T
        formulas = self._unsaved | ({} if self._zeros_are_results else self._zeros)
        hidden = np.array(self._hidden, np.int32)
        return SheetFormatting(rows, columns, styles, codes, hidden, self._merges, formulas)


@cache
def _tags_beside(row_tag: str) -> list[str]:
    """Return the tags of a cell, value, inline text and formula, in the row's namespace."""
    return [row_tag.removesuffix("row") + name for name in ("c", "v", "is", "f")]


@cache
def _column_number(letters: str) -> int:
    """Return 0 for A, and 26 for AA."""
    if not (letters.isalpha() and len(letters) <= 3):
        raise ValueError(f"{letters} is not a column")
    return sum((int(each, 36) - 9) * 26**power for power, each in enumerate(letters[::-1])) - 1
