"""The forms that a column's cells take, and their text.

A text file gives strings. Parquet and the statistics packages give Arrow's own types. A workbook's
column may hold cells of several types: it is then `MIXED`, each cell's text beside its type.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Ints, Mask
from kmeans_core.tables.values.arrow_buffers import (
    from_bytes,
    from_numpy,
    from_texts,
    scalar,
    to_bytes,
    to_numpy,
    whole,
)

Cells: TypeAlias = pa.ChunkedArray
MIXED = pa.struct([("cell_text", pa.string()), ("cell_type", pa.int8())])
WINDOW_ROWS = 65_536  # few enough to stay in the cache and to answer Cancel at once
_WINDOW_BYTES = 16 << 20
_NOTHING = scalar("")


class CellType(IntEnum):
    TEXT = 0
    NUMBER = 1
    BOOLEAN = 2
    DATE = 3
    MOMENT = 4
    TIME = 5


_ARROW_TYPES: dict[int, pa.DataType] = {
    CellType.TEXT: pa.string(),
    CellType.NUMBER: pa.float64(),
    CellType.BOOLEAN: pa.bool_(),
    CellType.DATE: pa.date32(),
    CellType.MOMENT: pa.timestamp("us"),
}


def mixed(texts: pa.Array, types: Ints) -> pa.Array:
    return pa.StructArray.from_arrays([texts, from_numpy(types.astype(np.int8))], fields=MIXED)


def as_mixed(cells: Cells) -> Cells:
    parts = [mixed(as_text(chunk), cell_types(chunk)) for chunk in cells.chunks]
    return pa.chunked_array(parts, MIXED)


def is_number_type(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def is_date_type(kind: pa.DataType) -> bool:
    return bool(pa.types.is_date(kind) or pa.types.is_timestamp(kind))


def cell_types(cells: pa.Array) -> Ints:
    """The `CellType` of each cell."""
    if cells.type == MIXED:
        return to_numpy(cells.field(1))
    tests = {
        CellType.NUMBER: is_number_type,
        CellType.BOOLEAN: pa.types.is_boolean,
        CellType.DATE: pa.types.is_date,
        CellType.MOMENT: lambda kind: pa.types.is_timestamp(kind) and kind.tz is None,
        CellType.TIME: pa.types.is_time,
    }
    found = next((name for name, test in tests.items() if test(cells.type)), CellType.TEXT)
    return np.full(len(cells), found, np.int8)


def storable(cells: pa.Array | Cells) -> pa.Array | Cells:
    """The same values in the plainest of Arrow's several types for them."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if cells.type in (pa.large_string(), pa.string_view(), pa.null()):
        return cells.cast(pa.string())
    return cells.cast(pa.float32()) if cells.type == pa.float16() else cells


def narrowed(cells: Cells) -> Cells:
    """A `MIXED` column in Arrow's own type, if its filled cells are all of one."""
    if cells.type != MIXED:
        return cells
    parts = [piece for _, piece in pieces(cells)]
    filled = [np.diff(to_bytes(as_text(part))[0]) > 0 for part in parts]
    present = {
        code
        for part, mask in zip(parts, filled, strict=True)
        for code in np.flatnonzero(np.bincount(cell_types(part)[mask])).tolist()
    }
    if present == {CellType.DATE, CellType.MOMENT}:
        present = {CellType.MOMENT}
    if len(present) > 1:
        return cells
    kind = _ARROW_TYPES.get(max(present, default=CellType.TEXT))
    if kind is None:
        return cells
    texts = (
        from_bytes(*to_bytes(as_text(part)), ~mask)
        for part, mask in zip(parts, filled, strict=True)
    )
    return pa.chunked_array([part.cast(kind) for part in texts])


def windows(n_rows: int, n_bytes: int = 0) -> Iterator[slice]:
    """Runs of rows, each a moment's work."""
    step = max(1, min(WINDOW_ROWS, n_rows * _WINDOW_BYTES // max(n_bytes, 1)))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def pieces(cells: Cells) -> Iterator[tuple[slice, pa.Array]]:
    return ((rows, whole(cells[rows])) for rows in windows(len(cells), cells.nbytes))


def take(cells: Cells, rows: Ints) -> pa.Array:
    """Some cells, in the order asked. Arrow's own `take` would first join all the chunks."""
    if cells.num_chunks < 2 or len(cells) < 100 * cells.num_chunks or not len(rows):
        return whole(cells if len(rows) else cells[:0]).take(from_numpy(rows))
    starts = np.cumsum([0, *map(len, cells.chunks)])
    order = np.argsort(rows, kind="stable")
    rising = rows[order]
    cuts = np.searchsorted(rising, starts)
    parts = [
        cells.chunk(index).take(from_numpy(rising[cuts[index] : cuts[index + 1]] - starts[index]))
        for index in np.flatnonzero(np.diff(cuts))
    ]
    return pa.concat_arrays(parts).take(from_numpy(np.argsort(order)))


def as_text(cells: pa.Array) -> pa.Array:
    """Cells of any form as strings, empty for nothing."""
    texts = _spelled(cells)
    return pc.coalesce(texts, _NOTHING) if texts.null_count else texts


def is_blank(cells: pa.Array) -> Mask:
    offsets, data = to_bytes(texts := as_text(cells))
    if ((data <= ord(" ")) | (data > ord("~"))).any():
        offsets, _ = to_bytes(pc.utf8_trim_whitespace(texts))
    return offsets[1:] == offsets[:-1]


def _spelled(cells: pa.Array) -> pa.Array:
    kind = cells.type
    if kind == pa.string():
        return cells
    if kind == MIXED:
        return cells.field(0)
    if pa.types.is_dictionary(kind):
        return _spelled(cells.dictionary).take(cells.indices)
    if pa.types.is_floating(kind):
        return _spelled_floats(cells)
    if pa.types.is_duration(kind) or pa.types.is_nested(kind):
        return _spelled_by_python(cells)
    try:
        texts = cells.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # bytes that are no text, and the like
        return _spelled_by_python(cells)
    if pa.types.is_boolean(kind):
        return pc.ascii_upper(texts)
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        return pc.replace_substring_regex(texts, r"\.0+($|[-+Z])", r"\1")
    return texts


def _spelled_floats(cells: pa.Array) -> pa.Array:
    """The shortest text that gives the number back. Long whole numbers are spelled out."""
    texts = cells.cast(pa.string())
    values = to_numpy(cells.cast(pa.float64()))
    size = np.abs(values)
    long = (size >= 1e10) & (size < 2**53)
    if long.any():
        spelled = [np.format_float_positional(value, trim="-") for value in values[long]]
        texts = pc.replace_with_mask(texts, from_numpy(long), from_texts(spelled))
    unknown = np.isnan(values)
    return pc.if_else(from_numpy(unknown), _NOTHING, texts) if unknown.any() else texts


def _spelled_by_python(cells: pa.Array) -> pa.Array:
    def spell(value: object) -> str:
        return "" if value is None else value.hex() if isinstance(value, bytes) else str(value)

    return from_texts([spell(value) for value in cells.to_pylist()])
