"""Writes CSV that a spreadsheet opens as it is meant: UTF-8 with its mark, and no formulas."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from kmeans_core.base.notices import Notice
from kmeans_core.base.wording import join_names, plural
from kmeans_core.tables.formats.outgoing import Batch, Target
from kmeans_core.tables.formats.read_ahead import AT_ONCE, run_alongside
from kmeans_core.tables.formats.source import grid_of
from kmeans_core.tables.formats.text.formula_guard import guard_cells
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.arrow_buffers import from_numpy, from_texts, scalar, to_bytes, whole
from kmeans_core.tables.values.cells import (
    MIXED,
    Cells,
    CellType,
    as_text,
    cell_types,
    is_number_type,
    windows,
)
from kmeans_core.tables.values.number_formats import number_format, shown
from kmeans_core.tables.values.parse import Style

_LINE_END = "\r\n"
FORMULAS_GUARDED = Notice(
    "formulas-guarded", "A ' was put before each cell that a spreadsheet would run as a formula."
)


def write_csv(batches: Iterable[Batch], target: Target, separator: str | None) -> list[Notice]:
    """Write delimited text. With no `separator`, that of the source file is used."""
    guarded, dialect = 0, None
    notices: list[Notice] = []
    unwritten: list[pa.Buffer] = []

    def flush() -> None:
        file.writelines(unwritten)
        unwritten.clear()

    with target.path.open("wb") as file:
        for batch in batches:
            if dialect is None:
                dialect = _Dialect(batch.table.reading, separator, target.guard_formulas)
                names = [from_texts([header]) for header in batch.headers]
                header, guarded = dialect.lines(names, [None] * len(names), slice(0, 1))
                notices = _days_notice(batch.table)
                file.writelines([codecs.BOM_UTF8, header])
            columns = batch.columns
            pending = windows(batch.table.n_rows, 4 * sum(column.nbytes for column in columns))
            while group := list(islice(pending, AT_ONCE)):
                batch.report(target.progress, group[0].start)
                _, done = run_alongside(flush, partial(dialect.lines, columns, batch.styles), group)
                unwritten += (part for part, _ in done)
                guarded += sum(count for _, count in done)
        flush()
    if not guarded:
        return notices
    text = (
        f"A ' was put before {plural(guarded, 'cell')} that a spreadsheet would run as a formula."
    )
    return [replace(FORMULAS_GUARDED, text=text), *notices]


def _days_notice(table: Table) -> list[Notice]:
    names = [c.name for c in table.columns if number_format(c.style.number_format).kind == "month"]
    text = (
        f"The dates of {join_names(names)} were written as the sheet shows them, without their "
        "days. An export to xlsx keeps those."
    )
    return [Notice("months-written", text)] if names else []


class _Dialect:
    def __init__(self, reading: ReadOptions, separator: str | None, guard_formulas: bool) -> None:
        self.decimal, self.guard_formulas = reading.decimal or ".", guard_formulas
        self.separator = separator or reading.separator or " "
        # Write a comma or semicolon instead of white space, at which spreadsheets do not split a
        # .csv.
        if not separator and self.separator.isspace():
            self.separator = ";" if self.decimal == "," else ","

    def lines(
        self, columns: list[Cells], styles: Sequence[Style | None], rows: slice
    ) -> tuple[pa.Buffer, int]:
        """Return some rows as CSV bytes, and how many cells were escaped as formulas."""
        pieces = (whole(cells[rows]) for cells in columns)
        fields, counts = zip(*map(self._fields, pieces, styles), strict=True)
        sink = pa.BufferOutputStream()
        bare = csv.WriteOptions(
            include_header=False, delimiter=self.separator, eol=_LINE_END, quoting_style="none"
        )
        try:
            csv.write_csv(grid_of(fields), sink, bare)
            return sink.getvalue(), sum(counts)
        except pa.ArrowInvalid:
            # Some cells need quotes, which Arrow can only put on all cells or none.
            *first, last = map(self._quoted, fields)
            last = pc.binary_join_element_wise(last, scalar(_LINE_END), scalar(""))
            lines = pc.binary_join_element_wise(*first, last, scalar(self.separator))
            return pa.py_buffer(to_bytes(lines)[1]), sum(counts)

    def _fields(self, cells: pa.Array, style: Style | None) -> tuple[pa.Array, int]:
        texts = shown(cells, style, exact=True) if style else as_text(cells)
        if self.decimal != "." and (is_number_type(cells.type) or cells.type == MIXED):
            is_number = from_numpy(cell_types(cells) == CellType.NUMBER)
            ungrouped = pc.replace_substring(texts, ",", "")
            texts = pc.if_else(is_number, pc.replace_substring(ungrouped, ".", self.decimal), texts)
        # A formatted number needs the formula guard too, since its format can put any text before
        # it.
        is_plain_number = is_number_type(cells.type) and not (style and style.number_format)
        if self.guard_formulas and not is_plain_number:
            return guard_cells(texts)
        return texts, 0

    def _quoted(self, texts: pa.Array) -> pa.Array:
        data = to_bytes(texts)[1].tobytes()
        present = [mark for mark in f'"\r\n{self.separator}' if mark.encode() in data]
        if not present:
            return texts
        needed = reduce(pc.or_, (pc.match_substring(texts, mark) for mark in present))
        doubled = pc.replace_substring(texts, '"', '""') if '"' in present else texts
        quoted = pc.binary_join_element_wise(scalar('"'), doubled, scalar('"'), scalar(""))
        return pc.if_else(needed, quoted, texts)
