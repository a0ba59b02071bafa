"""Reads one sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import python_calamine as calamine

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress, awaited
from kmeans_core.base.wording import listed
from kmeans_core.tables import limits
from kmeans_core.tables.formats.python_cells import mixed_cells
from kmeans_core.tables.formats.source import Opening, Source, damaged, grid_of
from kmeans_core.tables.options import IMPORT_OPTIONS, ReadOptions
from kmeans_core.tables.values.numerals import numeral

_CELLS_AT_ONCE = 50_000
_SIGNS_OF_DAMAGE = (
    *(calamine.CalamineError, zipfile.BadZipFile, zlib.error),
    *(EOFError, UnicodeError, NotImplementedError),  # what `zipfile` makes of a garbled index
)
_MARKS_OF_A_WORKBOOK = ("xl/", "content.xml")
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')


def read_workbook(opening: Opening) -> Source:
    path, options, progress = opening.path, opening.options, opening.progress
    try:
        _check_archive(path, progress)
        names, sheet = awaited(partial(_load, path, options.sheet), progress)
    except calamine.PasswordError:
        raise UserError(
            f"{path.name} is protected by a password. Save a copy without one, and open that."
        ) from None
    except _SIGNS_OF_DAMAGE:
        raise damaged(path.name, "workbook") from None
    source = Source(path.name, found=ReadOptions(sheet=sheet.name), sheets=names)
    if len(names) > 1 and options.sheet is None:
        others = listed([f'"{name}"' for name in names if name != sheet.name])
        text = f'The sheet "{sheet.name}" was read. The workbook also has {others}.'
        source.note(Notice("several-sheets", text, (IMPORT_OPTIONS,)))
    source.grids = _grids(sheet, progress)
    return source


def _load(path: Path, asked: str | None) -> tuple[tuple[str, ...], Any]:
    """The names of the sheets, and the sheet asked for or else the first that holds a table."""
    with path.open("rb") as file, _opened(file, path) as book:
        sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in sheets)
        load = partial(book.get_sheet_by_name, load_merged_cells=False)
        if asked is not None:
            alike = [name for name in names if name.strip().lower() == asked.strip().lower()]
            if not alike:
                raise UserError(
                    f'{path.name} has no sheet "{asked}". It has {listed(names, 12)}.',
                    IMPORT_OPTIONS,
                )
            return names, load(asked if asked in names else alike[0])
        best = None
        for entry in sorted(sheets, key=lambda s: s.visible != calamine.SheetVisibleEnum.Visible):
            sheet = load(entry.name)
            if _holds_a_table(sheet):
                return names, sheet
            if best is None or sheet.height * sheet.width > best.height * best.width:
                best = sheet
        if best is None:
            raise UserError(f"{path.name} has no sheet of cells. Choose a file that holds a table.")
        return names, best


def _opened(file: IO[bytes], path: Path) -> Any:
    try:
        return calamine.load_workbook(file)  # by its content, whatever its name
    except calamine.CalamineError:
        return calamine.load_workbook(path)  # only by name does the library tell of a password


def _holds_a_table(sheet: Any) -> bool:
    """As opposed to a cover or a page of notes: several rows have numbers in one column."""

    def is_number(cell: object) -> bool:
        if isinstance(cell, str):
            return bool(numeral(cell, ".") or numeral(cell, ","))
        return type(cell) in (int, float)

    rows = sheet.to_python(nrows=60)
    counts = [sum(map(is_number, column)) for column in islice(zip(*rows, strict=True), 200)]
    return max(counts, default=0) >= 3 or sum(count >= 2 for count in counts) >= 2


def _grids(sheet: Any, progress: Progress) -> Iterator[pa.Table]:
    if not sheet.height or not sheet.width:
        return
    rows = sheet.iter_rows(preserve_errors=True)
    while some := list(islice(rows, max(_CELLS_AT_ONCE // sheet.width, 200))):
        columns = []
        for values in zip(*some, strict=True):
            progress.check()
            columns.append(mixed_cells(values))
        yield grid_of(columns)


def _check_archive(path: Path, progress: Progress) -> None:
    """The library unpacks a sheet whole and ends the process if memory runs out, so look first."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        if not any(part.filename.lower().startswith(_MARKS_OF_A_WORKBOOK) for part in parts):
            raise UserError(f"{path.name} is a zip archive, not a workbook. Unpack it first.")
        largest = max(part.file_size for part in parts)
        if largest > limits.WORKBOOK_BYTES or 3 * largest > limits.free_memory():
            raise UserError(
                f"{path.name} is too large: it unpacks to over {largest / 2**30:.1f} GB. "
                "Save the sheet as CSV, and open that."
            )
        for part in parts:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                with archive.open(part) as sheet:
                    _check_extent(path.name, sheet, progress)


def _check_extent(name: str, sheet: IO[bytes], progress: Progress) -> None:
    portion = sheet.read(4096)
    declared = _DIMENSION.findall(portion)
    if not declared or _area(declared) <= limits.WORKBOOK_CELLS:
        return
    corners: list[
        tuple[bytes, bytes]
    ] = []  # the declared extent also counts cells that are only formatted
    while portion:
        progress.check()
        corners = [_corner([*corners, *_FILLED_CELL.findall(portion)])]
        portion = portion[-200:] + more if (more := sheet.read(1 << 20)) else b""
    if _area(corners) > limits.WORKBOOK_CELLS:
        letters, row = corners[0]
        raise UserError(
            f"{name} has a sheet that reaches to {letters.decode()}{int(row)}, which is over "
            f"{limits.WORKBOOK_CELLS:,} cells. Delete the stray cells, or save the table as CSV."
        )


def _corner(cells: list[tuple[bytes, bytes]]) -> tuple[bytes, bytes]:
    letters, rows = zip((b"A", b"1"), *cells, strict=True)
    return max(letters, key=lambda name: (len(name), name)), max(rows, key=int)


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    letters, row = _corner(cells)
    columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
    return columns * int(row)
