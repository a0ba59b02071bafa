"""Reads one sheet of an Excel or OpenDocument workbook, as its user sees it."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.wording import join_names
from kmeans_core.tables import limits
from kmeans_core.tables.formats.isolated import LibraryFailed, run_isolated
from kmeans_core.tables.formats.source import Opening, Source, unreadable
from kmeans_core.tables.formats.workbooks import library
from kmeans_core.tables.formats.workbooks.formatting import (
    BUILT_IN_FORMATS,
    SheetFormatting,
    check_extent,
)
from kmeans_core.tables.formats.workbooks.ods_formatting import ods_formatting
from kmeans_core.tables.formats.workbooks.sheet_grids import sheet_grids
from kmeans_core.tables.formats.workbooks.xlsx_formatting import XlsxParts
from kmeans_core.tables.options import ALL_SHEETS, IMPORT_OPTIONS, ReadOptions
from kmeans_core.tables.values.numerals import numeral

_SIGNS_OF_DAMAGE = (
    *(LibraryFailed, zipfile.BadZipFile, zlib.error),
    *(EOFError, UnicodeError, NotImplementedError),  # zipfile raises these for a damaged index
)
# The errors raised when reading the formatting of a malformed workbook.
_SIGNS_OF_ODD_FORMATTING = ParseError, LookupError, ValueError, OverflowError, OSError, struct.error
_XLS_COLUMNS = 256


def read_workbook(opening: Opening) -> Source:
    source = Source(opening.path.name)
    with _as_damage(source.name):
        book = _Book(opening, source)
        source.sheets = tuple(book.visible)
        source.hidden_sheets = tuple(name for name, shown in book.visible.items() if not shown)
        sheet, formatting = book.load(opening.options.sheet)
    source.found = ReadOptions(sheet=sheet)
    if len(source.sheets) > 1 and opening.options.sheet is None:
        others = join_names([f'"{name}"' for name in source.sheets if name != sheet])
        text = f'The sheet "{sheet}" was read. The workbook also has {others}.'
        source.note(Notice("several-sheets", text, (ALL_SHEETS, IMPORT_OPTIONS)))

    def grids() -> Iterator[pa.Table]:
        with _as_damage(source.name):
            yield from sheet_grids(book.child, formatting, source)

    source.grids = grids()
    return source


@contextmanager
def _as_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _SIGNS_OF_DAMAGE as error:
        raise unreadable(name, "workbook", error) from None


class _Book:
    """Loads a sheet's values through calamine, and its formatting by parsing the file directly."""

    def __init__(self, opening: Opening, source: Source) -> None:
        self.path, self.progress, self.source = opening.path.absolute(), opening.progress, source
        is_zip = opening.file.read(2) == b"PK"
        self.archive = zipfile.ZipFile(opening.file) if is_zip else None
        size = self._unpacked_size(self.archive) if self.archive else self.path.stat().st_size
        self.child = opening.cleanup.enter_context(run_isolated(size, self.progress))
        parts = {name.lower() for name in self.archive.namelist()} if self.archive else set()
        self.has_binary_sheets = not is_zip or "xl/workbook.bin" in parts
        self.xlsx_parts: XlsxParts | None = None
        self.ods_sheets: dict[str, SheetFormatting] | None = None
        if "content.xml" in parts:
            self.ods_sheets = {}
            with self._formatting_may_fail():
                assert self.archive
                self.ods_sheets = ods_formatting(source.name, self.archive, self.progress)
            for sheet, formatting in self.ods_sheets.items():
                check_extent(source.name, sheet, formatting.rows, formatting.columns)
                # Allow the reading process more time for each cell, since an ods file stores
                # repeated cells only once.
                self.child.size += len(formatting.rows)
        visible = self.child.call(library.open_book, self.path)
        if visible is None:
            raise UserError(
                f"{source.name} is protected by a password. Save a copy without one, and open that."
            )
        self.visible = visible

    def load(self, asked: str | None) -> tuple[str, SheetFormatting]:
        """Load the sheet asked for, or else the first that holds a table, or else the largest."""
        names, file = list(self.visible), self.source.name
        if asked is not None:
            alike = [name for name in names if name.strip().lower() == asked.strip().lower()]
            if not alike:
                text = f'{file} has no sheet "{asked}". It has {join_names(names, 12)}.'
                raise UserError(text, IMPORT_OPTIONS)
            names = [asked if asked in names else alike[0]]
        if not names:
            raise UserError(f"{file} has no sheet of cells. Choose a file that holds a table.")
        sizes = {}
        for name in sorted(names, key=lambda name: not self.visible[name]):
            formatting, sizes[name], first_rows = self._load(name)
            if len(names) == 1 or _holds_a_table(first_rows):
                return name, formatting
        largest = max(sizes, key=sizes.__getitem__)
        return largest, self._load(largest)[0]

    def _load(self, sheet: str) -> tuple[SheetFormatting, int, list[list[Any]]]:
        """Return a sheet's `SheetFormatting`, its count of cells and its first rows.

        The formatting comes first: it shows any far-off cell that would make calamine fill memory.
        """
        formatting = SheetFormatting()
        with self._formatting_may_fail():
            if self.ods_sheets is not None:
                formatting = self.ods_sheets[sheet]
            elif not self.archive:
                formatting = self._xls_formatting(sheet)
            elif not self.has_binary_sheets:
                parts = self.xlsx_parts = self.xlsx_parts or XlsxParts(self.archive)
                formatting = parts.formatting(sheet, self.progress)
            else:
                self._note_formats_unread()
        check_extent(self.source.name, sheet, formatting.rows, formatting.columns)
        # Allow the reading process more time and memory for the sheet's whole area, empty cells
        # included.
        if len(formatting.rows):
            self.child.size += (int(formatting.rows.max()) + 1) * (
                int(np.ptp(formatting.columns)) + 1
            )
        size, first_rows, merges = self.child.call(
            library.load_sheet, sheet, self.has_binary_sheets
        )
        return replace(formatting, merges=formatting.merges or merges), size, first_rows

    def _xls_formatting(self, sheet: str) -> SheetFormatting:
        from kmeans_core.tables.formats.workbooks.xls_records import xls_records

        if (records := self.child.call(xls_records, self.path, sheet)) is None:
            self._note_formats_unread()
            return SheetFormatting()
        cells, numbers, own_codes, hidden = records
        rows, columns, styles = np.array(cells, np.int32).reshape(-1, 3).T
        if columns.max(initial=0) >= _XLS_COLUMNS:
            raise LibraryFailed
        codes = [own_codes.get(number, BUILT_IN_FORMATS.get(number, "")) for number in numbers]
        return SheetFormatting(rows, columns, styles, codes, np.array(hidden, np.int32))

    @contextmanager
    def _formatting_may_fail(self) -> Iterator[None]:
        """Turn an error in reading the formatting into a notice, since the values may be fine."""
        try:
            yield
        except UserError:
            raise
        except _SIGNS_OF_ODD_FORMATTING:
            self._note_formats_unread()

    def _note_formats_unread(self) -> None:
        text = (
            f"The cell formats of {self.source.name} cannot be read, so 12% counts as 0.12. "
            "Open it in a spreadsheet and save it as xlsx."
        )
        self.source.note(Notice("formats-unread", text))

    def _unpacked_size(self, archive: zipfile.ZipFile) -> int:
        name, parts = self.source.name, archive.infolist()
        if not any(part.filename.lower().startswith(("xl/", "content.xml")) for part in parts):
            raise UserError(f"{name} is a zip archive, not a workbook. Unpack it first.")
        largest = max(part.file_size for part in parts)
        if largest > limits.WORKBOOK_BYTES or 3 * largest > limits.free_memory():
            raise UserError(
                f"{name} is too large: it unpacks to over {largest / 2**30:.1f} GB. "
                "Save the sheet as CSV, and open that."
            )
        return sum(part.file_size for part in parts)


def _holds_a_table(rows: list[list[Any]]) -> bool:
    """Return whether several rows have numbers in one column, unlike a cover or notes."""

    def is_number(cell: object) -> bool:
        if isinstance(cell, str):
            return bool(numeral(cell, ".") or numeral(cell, ","))
        return type(cell) in (int, float)

    counts = [sum(map(is_number, column)) for column in islice(zip(*rows, strict=True), 200)]
    return max(counts, default=0) >= 3 or sum(count >= 2 for count in counts) >= 2
