"""Writes a workbook in which numbers are numbers, dates are dates, and text is never a formula."""

import math
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.tables.formats.outgoing import Batch, Target
from kmeans_core.tables.formats.read_ahead import give_way
from kmeans_core.tables.values.arrow_buffers import from_numpy, matches, to_numpy, whole
from kmeans_core.tables.values.cells import CellType, as_text, cell_types
from kmeans_core.tables.values.dates import EXCEL_1970, read_dates
from kmeans_core.tables.values.numerals import NOT_AN_AMOUNT, numeral, read_numbers, shapes_of
from kmeans_core.tables.values.parse import Style

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_CELLS_AT_ONCE = 50_000
_CELLS_IN_ONE_GO = 1_500
_FIRST_TRUE_DAY = 61  # 1 March 1900: before it Excel's calendar is wrong
_AS_CSV = Fix("Export as CSV", "action", {"name": "export-csv"})
_DATE_FORMATS = {CellType.DATE: "yyyy-mm-dd", CellType.MOMENT: "yyyy-mm-dd hh:mm:ss"}


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and some need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0").upper()


class _WatchedFile:
    """Packing the workbook is one long call, so Cancel is heard here.

    A zip that was given up still writes its index when it is collected, which must do nothing.
    """

    def __init__(self, file: IO[bytes], progress: Progress) -> None:
        self.file, self.progress = file, progress

    def write(self, data: bytes) -> int:
        if self.file.closed:
            return len(data)
        self.progress.check()
        return self.file.write(data)

    def seek(self, position: int) -> int:
        return 0 if self.file.closed else self.file.seek(position)

    def tell(self) -> int:
        return sys.maxsize if self.file.closed else self.file.tell()

    def flush(self) -> None:
        """The file's owner closes it."""


def write_xlsx(batches: Iterable[Batch], target: Target) -> list[Notice]:
    path, sheets, progress = target.path, target.sheets, target.progress
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, path.open("wb") as file:
        book = _Book(_WatchedFile(file, progress), scratch)
        try:
            for batch in batches:
                book.append(batch, progress)
            for name, rows in sheets.items():
                book.add_sheet(name, rows)
            book.close()
        finally:
            book.release()
    return []


class _Book:
    def __init__(self, file: _WatchedFile, scratch: str) -> None:
        settings = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        self.book = xlsxwriter.Workbook(file, settings)
        self.sheet = self.book.add_worksheet("Data")
        self.bold = self.book.add_format({"bold": True})
        self.format = cache(
            lambda code: self.book.add_format({"num_format": code}) if code else None
        )
        self.next_row = 0

    def append(self, batch: Batch, progress: Progress) -> None:
        headers, columns, n_rows = batch.headers, batch.columns, batch.table.n_rows
        check_fit(max(self.next_row, 1) + n_rows, len(headers))
        if not self.next_row:
            self._start(headers)
        from_text = batch.table.reading.separator is not None
        styles = [
            c.style if from_text and c.kind == "number" else None for c in batch.table.columns
        ]
        styles += [None] * len(batch.added)
        step = max(_CELLS_AT_ONCE // len(headers), 100)
        for start in range(0, n_rows, step):
            prepared = []
            for header, cells, style in zip(headers, columns, styles, strict=True):
                batch.report(progress, start)
                piece = whole(cells[start : start + step])
                _check_length(piece, header)
                values, codes = _sheet_cells(piece, style)
                prepared.append(zip(values, map(self.format, codes), strict=True))
            for row in zip(*prepared, strict=True):
                if self.next_row % max(_CELLS_IN_ONE_GO // len(row), 1) == 0:
                    progress.check()
                    give_way()
                self._write_row(self.sheet, self.next_row, row)
                self.next_row += 1

    def add_sheet(self, name: str, rows: Sequence[Sequence[object]]) -> None:
        sheet = self.book.add_worksheet(name)
        sheet.set_column(0, 0, 32)
        sheet.set_column(1, max(map(len, rows), default=1), 18)
        for place, row in enumerate(rows):
            look = self.bold if place == 0 else None
            self._write_row(sheet, place, ((_plain(value), look) for value in row))

    def close(self) -> None:
        try:
            self.book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk

    def release(self) -> None:
        """A workbook that is given up leaves its scratch files open, and Windows keeps those."""
        for sheet in self.book.worksheets():
            with suppress(OSError):
                sheet.row_data_fh.close()

    def _start(self, headers: list[str]) -> None:
        self.sheet.freeze_panes(1, 0)
        for place, header in enumerate(headers):
            self.sheet.set_column(place, place, min(max(len(header) + 3, 18), 40))
        self._write_row(self.sheet, 0, ((header, self.bold) for header in headers))
        self.next_row = 1

    @staticmethod
    def _write_row(sheet: Any, row: int, cells: Iterable[tuple[Any, Any]]) -> None:
        for column, (value, look) in enumerate(cells):
            if type(value) is float:
                sheet.write_number(row, column, _Exact(value), look)
            elif type(value) is bool:
                sheet.write_boolean(row, column, value, look)
            elif value:
                sheet.write_string(row, column, value, look)


def _sheet_cells(cells: pa.Array, style: Style | None) -> tuple[list[Any], list[str]]:
    """Each cell's value and number format. With a `style`, text that is a number becomes one."""
    texts, types = as_text(cells), cell_types(cells)
    values = np.array(texts.to_pylist(), object)
    codes = np.full(len(cells), "", object)

    def put(where: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        where = where & np.isfinite(numbers)
        values[where] = numbers[where]
        return where

    if style is not None:
        numbers = read_numbers(texts, style.decimal, style.prefix, style.suffix)
        shapes = shapes_of(texts)
        looks = [_as_typed(shape, style) for shape in shapes.dictionary.to_pylist()]
        done = put(~matches(texts, NOT_AN_AMOUNT), numbers)
        codes[done] = np.array(looks, object)[to_numpy(shapes.indices)][done]
    if (is_number := types == CellType.NUMBER).any():
        if pa.types.is_integer(cells.type) or pa.types.is_decimal(cells.type):
            is_number &= ~matches(texts, r"^[-0.]*[1-9](?:\.?\d){14,}\.?[1-9]|^-?\d{16}")
        put(is_number, read_numbers(texts, "."))
    is_boolean = (types == CellType.BOOLEAN) & (values != "")
    values[is_boolean] = values[is_boolean] == "TRUE"
    for kind, code in _DATE_FORMATS.items():
        if (types == kind).any():
            days = read_dates(texts, False) + EXCEL_1970
            codes[put((types == kind) & (days >= _FIRST_TRUE_DAY), days)] = code
    if (is_time := types == CellType.TIME).any():
        days = np.full(len(cells), np.nan)
        days[is_time] = list(map(_part_of_day, texts.filter(from_numpy(is_time)).to_pylist()))
        codes[put(is_time & (days >= 0), days)] = "hh:mm:ss"
        codes[days >= 1] = "[h]:mm:ss"
    return values.tolist(), codes.tolist()


def _as_typed(shape: str, style: Style) -> str:
    """The number format that shows a cell as the file had it: 10.50, $1,200 or 12%."""
    found = numeral(shape, style.decimal)
    if found is None or "e" in found.digits.lower():
        return ""
    places = len(found.digits.partition(style.decimal)[2])
    digits = ("#,##0" if found.group_mark else "0") + ("." + "0" * min(places, 30)) * bool(places)
    prefix = f'"{style.prefix}"' if found.prefix else ""
    suffix = f'"{style.suffix}"' if found.suffix else ""
    code = prefix + digits + suffix
    return f"{code};({code})" if "(" in shape else "" if code == "0" and len(shape) < 12 else code


def _part_of_day(clock: str) -> float:
    if not clock or clock.startswith("-"):
        return math.nan
    hours, minutes, seconds = map(float, clock.split(":"))
    return (hours * 3600 + minutes * 60 + seconds) / 86_400


def _plain(value: object) -> float | bool | str | None:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return float(value) if math.isfinite(value) else None
    return str(value)


def check_fit(rows: int, columns: int) -> None:
    if rows > SHEET_ROWS:
        raise UserError(
            f"A sheet holds {SHEET_ROWS - 1:,} rows under its header, and this table has more. "
            "Export it as CSV.",
            _AS_CSV,
        )
    if columns > SHEET_COLUMNS:
        raise UserError(
            f"A sheet holds {SHEET_COLUMNS:,} columns, and this table has {columns:,}. "
            "Export it as CSV.",
            _AS_CSV,
        )


def _check_length(cells: pa.Array, header: str) -> None:
    if to_numpy(pc.utf8_length(as_text(cells))).max() > CELL_CHARACTERS:
        raise UserError(
            f"A cell of {header} has over {CELL_CHARACTERS:,} characters, more than a sheet's "
            "cell holds. Export the table as CSV.",
            _AS_CSV,
        )
