"""Writes a workbook, streaming each sheet into the zip so that memory does not grow with it."""

import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.tables.formats.outgoing import Batch, Formatted, Target
from kmeans_core.tables.formats.python_cells import mixed_cells
from kmeans_core.tables.formats.read_ahead import run_alongside
from kmeans_core.tables.formats.workbooks.formatting import BUILT_IN_FORMATS, column_letters
from kmeans_core.tables.formats.workbooks.list_formats import added_code, column_code
from kmeans_core.tables.formats.workbooks.sheet_xml import SheetColumn, rows_xml, sheet_column
from kmeans_core.tables.values.arrow_buffers import from_texts, to_numpy, whole

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_NAME_CHARACTERS = 31
# Matches the characters that count twice in a cell's length, since they take two UTF-16 units.
_TWO_UNITS = r"[\x{10000}-\x{10FFFF}]"
_CELLS_AT_ONCE, _FEWEST_ROWS, _BYTES_AT_ONCE = 100_000, 500, 16 << 20
_AS_CSV = Fix("Export as CSV", "action", {"name": "export-csv"})
_BOLD = 1  # the index of the bold style; number formats follow it
_FIRST_OWN_FORMAT = 164
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" '
    'activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
)


def write_xlsx(batches: Iterable[Batch], target: Target) -> list[Notice]:
    # Use the fastest compression. Even that takes half of the export's time.
    with zipfile.ZipFile(target.path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        book = _Book(archive, target.progress)
        remaining = iter(batches)
        for batch in remaining:
            book.add_table(batch, () if batch.is_whole else remaining)
        for name, rows in target.sheets.items():
            book.add_rows(name, rows)
        for name, xml in _index_parts(book.names, list(book.styles), book.filters).items():
            archive.writestr(name, _XML + xml)
    return []


class _Book:
    def __init__(self, archive: zipfile.ZipFile, progress: Progress) -> None:
        self.archive, self.progress = archive, progress
        self.names: list[str] = []
        self.styles: dict[str, int] = {}  # the style index of each number format
        self.filters: dict[int, str] = {}  # the range with filter arrows, by the sheet's index
        self._last_row = 1

    def add_table(self, first: Batch, batches: Iterable[Batch]) -> None:
        headers = first.headers
        widths = [min(max(len(header) + 5, 20), 40) for header in headers]
        codes = [*map(column_code, first.table.columns), *map(added_code, first.added.values())]
        runs = self._runs(chain([first], batches), codes)
        n_rows = first.table.n_rows if first.is_whole else SHEET_ROWS
        # Use zip64 only for a sheet that may need it, since some programs cannot read it.
        row_bytes = sum(cells.nbytes for cells in first.columns) / max(first.table.n_rows, 1)
        is_large = n_rows * (2 * row_bytes + 100 * len(headers)) > zipfile.ZIP64_LIMIT
        corner = f"{column_letters(len(headers) - 1)}{n_rows + 1}"
        view = (f'<dimension ref="A1:{corner}"/>' if first.is_whole else "") + _FROZEN_HEADER
        self._add_sheet(first.sheet, view, widths, headers, runs, is_large, is_list=True)

    def add_rows(self, name: str, rows: Sequence[Sequence[object]]) -> None:
        width = max([1, *map(len, rows)])
        header, *body = ([*row, *[None] * (width - len(row))] for row in rows or [[]])
        columns = list(map(_plain_column, zip(*body, strict=True)))
        runs = [rows_xml(columns, 2, self._style)] if body else []
        self._add_sheet(name, "", [32] + [18] * (width - 1), header, iter(runs), False)

    def _add_sheet(
        self,
        name: str,
        view: str,
        widths: list[int],
        header: Sequence[object],
        runs: Iterator[Any],
        is_large: bool,
        *,
        is_list: bool = False,
    ) -> None:
        self.names.append(_sheet_name(name, self.names))
        columns = "".join(
            f'<col min="{place}" max="{place}" width="{width}" customWidth="1"/>'
            for place, width in enumerate(widths, 1)
        )
        path = f"xl/worksheets/sheet{len(self.names)}.xml"
        with self.archive.open(path, "w", force_zip64=is_large) as part:
            part.write(f"{_XML}<worksheet {_MAIN}>{view}<cols>{columns}</cols><sheetData>".encode())
            run: Any = rows_xml([_plain_column([cell]) for cell in header], 1, lambda code: _BOLD)
            size = 0
            while run is not None:  # compress one batch while the next is turned into XML
                if (size := size + len(run)) > zipfile.ZIP64_LIMIT - (1 << 20) and not is_large:
                    raise UserError(
                        "This table is too large for a sheet. Export it as CSV.", _AS_CSV
                    )
                run, _ = run_alongside(partial(next, runs, None), part.write, [run])
            part.write(b"</sheetData>")
            if is_list:
                last = column_letters(len(header) - 1)
                self.filters[len(self.names) - 1] = f"$A$1:${last}${self._last_row}"
                part.write(f'<autoFilter ref="A1:{last}{self._last_row}"/>'.encode())
            part.write(b"</worksheet>")

    def _runs(self, batches: Iterable[Batch], codes: list[str]) -> Iterator[np.ndarray]:
        done = 1
        for batch in batches:
            headers, columns, n_rows = batch.headers, batch.columns, batch.table.n_rows
            check_fit(done + n_rows, len(headers))
            from_text = batch.table.reading.separator is not None
            styles = batch.styles
            by_bytes = n_rows * _BYTES_AT_ONCE // max(sum(cells.nbytes for cells in columns), 1)
            step = min(max(_CELLS_AT_ONCE // len(headers), _FEWEST_ROWS), by_bytes + 1)
            for start in range(0, n_rows, step):
                run = []
                for header, cells, style, code in zip(headers, columns, styles, codes, strict=True):
                    batch.report(self.progress, start)
                    some = whole(cells[start : start + step])
                    run.append(sheet_column(some, style, from_text, code))
                    _check_length(run[-1].texts, header)
                yield rows_xml(run, done + start + 1, self._style)
            self._last_row = done = done + n_rows

    def _style(self, code: str) -> int:
        return self.styles.setdefault(code, _BOLD + 1 + len(self.styles)) if code else 0


def _plain_column(values: Sequence[object]) -> SheetColumn:
    def plain(value: object) -> object:
        value = value.value if isinstance(value, Formatted) else value
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, int | float):
            return value if math.isfinite(value) else None
        return None if value is None else _cut(str(value), CELL_CHARACTERS)

    cells = list(map(plain, values))
    if all(isinstance(cell, str) for cell in cells):
        return SheetColumn(from_texts(list(map(str, cells))))
    column = sheet_column(mixed_cells(cells), None, False)
    codes = [value.code if isinstance(value, Formatted) else "" for value in values]
    column.format(np.array([*map(bool, codes)]), codes, np.arange(len(codes)))
    return column


def _cut(text: str, length: int) -> str:
    """Return the start of `text`. Excel counts UTF-16 units, of which an emoji takes two."""
    return text.encode("utf-16-le", "replace")[: 2 * length].decode("utf-16-le", "ignore")


def _sheet_name(wanted: str, taken: Sequence[str]) -> str:
    """Return a sheet name that is not taken and that Excel accepts.

    Excel allows 31 characters, none of []:*?/\\, no apostrophe at either end, and not "History".
    """
    stem = " ".join(re.sub(r"[\[\]:*?/\\\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", wanted).split())
    used = {name.casefold() for name in (*taken, "History")}
    for number in range(1, len(used) + 2):
        ending = f" ({number})" if number > 1 else ""
        name = (_cut(stem, _NAME_CHARACTERS - len(ending)).strip("' ") or "Sheet") + ending
        if name.casefold() not in used:
            break
    return name


def _index_parts(names: list[str], codes: list[str], filters: dict[int, str]) -> dict[str, str]:
    """Return the XML files that list a workbook's sheets and styles, by their paths in the zip."""
    sheets = {f"worksheets/sheet{place}.xml": "worksheet" for place in range(1, len(names) + 1)}
    parts = {**sheets, "styles.xml": "styles"}

    def links(kinds: dict[str, str]) -> str:
        entries = "".join(
            f'<Relationship Id="rId{place}" Type="{_LINKS}/{kind}" Target="{path}"/>'
            for place, (path, kind) in enumerate(kinds.items(), 1)
        )
        space = f"{_SCHEMAS}/package/2006/relationships"
        return f'<Relationships xmlns="{space}">{entries}</Relationships>'

    types = "".join(
        f'<Override PartName="/xl/{path}" ContentType="application/'
        f'vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for path, kind in {"workbook.xml": "sheet.main", **parts}.items()
    )
    entries = "".join(
        f'<sheet name={quoteattr(name)} sheetId="{place}" r:id="rId{place}"/>'
        for place, name in enumerate(names, 1)
    )
    # Define each sheet's filter range under the hidden name by which spreadsheets look it up.
    ranges = "".join(
        f'<definedName name="_xlnm._FilterDatabase" localSheetId="{place}" hidden="1">'
        + escape("'{}'!{}".format(names[place].replace("'", "''"), cells))
        + "</definedName>"
        for place, cells in filters.items()
    )
    ranges = ranges and f"<definedNames>{ranges}</definedNames>"
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": links({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": links(parts),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINKS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{entries}</sheets>{ranges}</workbook>",
        "xl/styles.xml": _styles(codes),
    }


def _styles(codes: list[str]) -> str:
    # Refer to a built-in format by its id, so that the spreadsheet shows it in the user's locale.
    built_in = {code: number for number, code in BUILT_IN_FORMATS.items()}
    own = {code: n for n, code in enumerate(codes, _FIRST_OWN_FORMAT) if code not in built_in}
    formats = "".join(f'<numFmt numFmtId="{n}" formatCode={quoteattr(c)}/>' for c, n in own.items())
    looks = [(0, 0), (0, 1), *(((built_in | own)[code], 0) for code in codes)]
    cells = "".join(
        f'<xf numFmtId="{number}" fontId="{font}" fillId="0" borderId="0" xfId="0" '
        'applyNumberFormat="1" applyFont="1"/>'
        for number, font in looks
    )
    font = '<sz val="11"/><name val="Calibri"/><family val="2"/>'
    return (
        f"<styleSheet {_MAIN}>"
        + (f'<numFmts count="{len(own)}">{formats}</numFmts>' if own else "")
        + f'<fonts count="2"><font>{font}</font><font><b/>{font}</font></fonts>'
        '<fills count="2"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'
        f'</cellStyleXfs><cellXfs count="{len(looks)}">{cells}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
        "</styleSheet>"
    )


def check_fit(rows: int, columns: int) -> None:
    """Refuse a table with more rows or columns than a sheet can hold."""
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


def _check_length(texts: pa.Array, header: str) -> None:
    lengths = to_numpy(pc.utf8_length(texts))
    if 2 * lengths.max() > CELL_CHARACTERS:
        lengths = lengths + to_numpy(pc.count_substring_regex(texts, _TWO_UNITS))
    if lengths.max() > CELL_CHARACTERS:
        raise UserError(
            f"A cell of {header} has over {CELL_CHARACTERS:,} characters, more than a sheet's "
            "cell holds. An emoji counts as two. Export the table as CSV.",
            _AS_CSV,
        )
