"""Writes CSV that a spreadsheet opens as it is meant: UTF-8 with its mark, and no formulas."""

import codecs
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.notices import Notice
from kmeans_core.parallel import parallel_map
from kmeans_core.progress import Progress
from kmeans_core.tables.bridge import from_numpy, from_texts, matches, scalar, to_bytes, whole
from kmeans_core.tables.cells import MIXED, CellType, as_text, cell_types, is_number_type, windows
from kmeans_core.tables.formulas import guard
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.outgoing import Batch, groups_of
from kmeans_core.wording import counted

_LINE_END = "\r\n"


def write_csv(
    batches: Iterable[Batch], path: Path, suffix: str, guard_formulas: bool, progress: Progress
) -> list[Notice]:
    guarded, dialect = 0, None
    with path.open("wb") as file:
        for batch in batches:
            if dialect is None:
                dialect = _Dialect(batch.table.reading, suffix, guard_formulas)
                names = [from_texts([header]) for header in batch.headers]
                header, guarded = dialect.lines(names, slice(0, 1))
                file.write(codecs.BOM_UTF8 + header.tobytes())
            size = sum(column.nbytes for column in batch.columns)
            for group in groups_of(windows(batch.table.n_rows, 2 * size)):
                batch.report(progress, group[0].start)
                for lines, count in parallel_map(partial(dialect.lines, batch.columns), group):
                    file.write(lines.data)
                    guarded += count
    if not guarded:
        return []
    text = (
        f"A ' was put before {counted(guarded, 'cell')} that a spreadsheet would run as a formula."
    )
    return [Notice("formulas-guarded", text)]


class _Dialect:
    def __init__(self, reading: ReadOptions, suffix: str, guard_formulas: bool) -> None:
        self.decimal, self.guard_formulas = reading.decimal or ".", guard_formulas
        self.separator = reading.separator or " "
        if suffix == ".tsv":
            self.separator = "\t"
        elif self.separator.isspace():  # a spreadsheet would not split a .csv there
            self.separator = ";" if self.decimal == "," else ","

    def lines(self, columns: list[pa.ChunkedArray], rows: slice) -> tuple[np.ndarray, int]:
        """The bytes of some rows, and the count of cells guarded in them."""
        fields, counts = zip(*(self._fields(whole(cells[rows])) for cells in columns), strict=True)
        last = pc.binary_join_element_wise(fields[-1], scalar(_LINE_END), scalar(""))
        lines = pc.binary_join_element_wise(*fields[:-1], last, scalar(self.separator))
        return to_bytes(lines)[1], sum(counts)

    def _fields(self, cells: pa.Array) -> tuple[pa.Array, int]:
        if pa.types.is_dictionary(cells.type):
            levels, count = self._fields(cells.dictionary)
            if not count:  # otherwise the cells have to be counted one by one
                return as_text(levels.take(cells.indices)), 0
        texts, count = as_text(cells), 0
        if self.decimal != "." and (is_number_type(cells.type) or cells.type == MIXED):
            is_number = from_numpy(cell_types(cells) == CellType.NUMBER)
            texts = pc.if_else(is_number, pc.replace_substring(texts, ".", self.decimal), texts)
        if self.guard_formulas and not is_number_type(cells.type):
            texts, count = guard(texts)
        return self._quoted(texts), count

    def _quoted(self, texts: pa.Array) -> pa.Array:
        data = to_bytes(texts)[1].tobytes()
        present = [mark for mark in f'"\r\n{self.separator}' if mark.encode() in data]
        if not present:
            return texts
        marks = "".join(rf"\x{ord(mark):02x}" for mark in present)
        doubled = pc.replace_substring(texts, '"', '""') if '"' in present else texts
        quoted = pc.binary_join_element_wise(scalar('"'), doubled, scalar('"'), scalar(""))
        return pc.if_else(from_numpy(matches(texts, f"[{marks}]")), quoted, texts)
