"""Defines the types that a column's cells can have, and converts them to text.

A text file gives strings. Parquet and the statistics packages give Arrow's own types. A workbook's
column may hold cells of several types: it is then `MIXED`, each cell's text beside its type.
The type's upper bits hold the place of the cell's number format among those of its column's style.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Ints, Mask, slices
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
# The rows handled at a time: few enough to fit the CPU cache and keep Cancel quick.
WINDOW_ROWS = 65_536
_WINDOW_BYTES = 16 << 20
_STRING_BYTES = 1 << 28
_PLAINER_TYPES = {
    pa.null(): pa.string(),
    pa.float16(): pa.float32(),
    pa.binary_view(): pa.large_binary(),
}
_NOTHING = scalar("")
_TYPE_BITS = 3
MOST_FORMATS = 1 << (7 - _TYPE_BITS)  # the most number formats in one column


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
    """Combine each cell's text and `CellType` into one `MIXED` array."""
    return pa.StructArray.from_arrays([texts, from_numpy(types.astype(np.int8))], fields=MIXED)


def with_formats(cells: pa.Array, places: Ints) -> pa.Array:
    """Return the cells as `MIXED`, each with the index of its number format."""
    return mixed(as_text(cells), cell_types(cells) + (places << _TYPE_BITS))


def format_places(cells: pa.Array) -> Ints:
    """Return each cell's number format: 0 for the column's main one, and from 1 for others."""
    if cells.type == MIXED:
        return to_numpy(cells.field(1)) >> _TYPE_BITS
    return np.zeros(len(cells), np.int8)


def as_mixed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    parts = [mixed(as_text(chunk), cell_types(chunk)) for chunk in cells.chunks]
    return pa.chunked_array(parts, MIXED)


def is_number_type(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def is_date_type(kind: pa.DataType) -> bool:
    return bool(pa.types.is_date(kind) or pa.types.is_timestamp(kind))


def cell_types(cells: pa.Array) -> Ints:
    """Return the `CellType` of each cell."""
    if cells.type == MIXED:
        return to_numpy(cells.field(1)) % (1 << _TYPE_BITS)
    tests = {
        CellType.NUMBER: is_number_type,
        CellType.BOOLEAN: pa.types.is_boolean,
        CellType.DATE: pa.types.is_date,
        CellType.MOMENT: lambda kind: pa.types.is_timestamp(kind) and kind.tz is None,
        CellType.TIME: lambda kind: pa.types.is_time(kind) or pa.types.is_duration(kind),
    }
    found = next((name for name, test in tests.items() if test(cells.type)), CellType.TEXT)
    return np.full(len(cells), found, np.int8)


def storable(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Return the same values in the simplest Arrow type that holds them."""
    kind = cells.type
    if isinstance(cells, pa.ChunkedArray):
        parts = [storable(chunk) for chunk in cells.chunks or [whole(cells)]]
        return pa.chunked_array(
            [each for part in parts for each in getattr(part, "chunks", [part])]
        )
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "arrow.uuid":
            return _as_text_by_python(cells)
        is_boolean = kind.extension_name == "arrow.bool8"
        return storable(cells.storage.cast(pa.bool_()) if is_boolean else cells.storage)
    if pa.types.is_dictionary(kind):
        is_text = kind.value_type in (pa.string(), pa.string_view())
        values = cells.dictionary.cast(pa.large_string()) if is_text else cells.dictionary
        return storable(values.take(cells.indices))
    if kind in (pa.large_string(), pa.string_view()):
        return _short_strings(cells.cast(pa.large_string()))
    if pa.types.is_nested(kind) and re.search(r"(string|binary)_view", str(kind)):
        return _as_text_by_python(cells)  # Arrow cannot select rows of these types
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        return cells.cast(pa.decimal128(kind.precision, kind.scale))
    return cells.cast(_PLAINER_TYPES[kind]) if kind in _PLAINER_TYPES else cells


def _short_strings(texts: pa.Array) -> pa.Array | pa.ChunkedArray:
    """Return the texts as Arrow's `string`, in several chunks if they might pass its 2 GB."""
    if texts.get_total_buffer_size() < _STRING_BYTES:
        return texts.cast(pa.string())
    before = np.cumsum(to_numpy(pc.binary_length(texts)))
    cuts = [0, *(np.flatnonzero(np.diff(before // _STRING_BYTES)) + 1), len(texts)]
    # Copy each slice with `concat_arrays`, since a slice still refers to the whole buffer.
    parts = (pa.concat_arrays([texts[start:stop]]) for start, stop in pairwise(cuts))
    return pa.chunked_array([part.cast(pa.string()) for part in parts])


def narrowed(cells: Cells) -> Cells:
    """Return a `MIXED` column as a typed Arrow column, if its filled cells share one type."""
    if cells.type != MIXED:
        return cells
    parts = [piece for _, piece in pieces(cells)]
    if any(format_places(part).any() for part in parts):
        return cells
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
    """Return slices of the rows, each small enough to be processed in milliseconds."""
    step = max(1, min(WINDOW_ROWS, n_rows * _WINDOW_BYTES // max(n_bytes, 1)))
    return iter(slices(n_rows, step))


def pieces(cells: Cells) -> Iterator[tuple[slice, pa.Array]]:
    """Yield a column's cells in small pieces, each with its slice of rows."""
    return ((rows, whole(cells[rows])) for rows in windows(len(cells), cells.nbytes))


def take(cells: Cells, rows: Ints) -> pa.Array:
    """Return these rows' cells, without joining all chunks first as Arrow's `take` does."""
    if not len(rows):
        return whole(cells[:0])
    if cells.num_chunks < 2 or len(cells) < 100 * cells.num_chunks:
        return whole(cells).take(from_numpy(rows))
    starts = [0, *accumulate(map(len, cells.chunks))]
    order = np.argsort(rows, kind="stable")
    rising = rows[order]
    cuts = np.searchsorted(rising, starts)
    runs = (rising[first:last] for first, last in pairwise(cuts) if first < last)
    parts = [_take_rising(cells, run) for run in runs]
    return pa.concat_arrays(parts).take(from_numpy(np.argsort(order)))


def _take_rising(cells: Cells, rows: Ints) -> pa.Array:
    return whole(cells[int(rows[0]) : int(rows[-1]) + 1]).take(from_numpy(rows - rows[0]))


def are_same(cells: Cells, others: Cells) -> bool:
    runs = windows(len(cells), cells.nbytes)
    is_alike = len(cells) == len(others) and cells.type == others.type
    return is_alike and all(cells[rows].equals(others[rows]) for rows in runs)


def as_text(cells: pa.Array) -> pa.Array:
    """Return cells of any type as strings, with "" for null."""
    texts = _spelled(cells)
    return pc.coalesce(texts, _NOTHING) if texts.null_count else texts


def is_blank(cells: pa.Array) -> Mask:
    """Return a mask of the cells that are empty or hold only white space."""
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
        return _floats_as_text(cells)
    if pa.types.is_duration(kind):
        return _durations_as_text(cells)
    if pa.types.is_nested(kind):
        return _as_text_by_python(cells)
    try:
        texts = cells.cast(pa.string())
    # Arrow's cast to text fails on some cells, such as bytes that are not UTF-8.
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return _as_text_by_python(cells)
    if pa.types.is_boolean(kind):
        return pc.ascii_upper(texts)
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        return pc.replace_substring_regex(texts, r"\.0+($|[-+Z])", r"\1")
    return texts


def _floats_as_text(cells: pa.Array) -> pa.Array:
    """Return the shortest text that gives each number back, with no exponent for long ids."""
    texts = cells.cast(pa.string())
    values = to_numpy(cells.cast(pa.float64()))
    size = np.abs(values)
    long = (size >= 1e10) & (size < 2**53)
    if long.any():
        spelled = [np.format_float_positional(value, trim="-") for value in values[long]]
        texts = pc.replace_with_mask(texts, from_numpy(long), from_texts(spelled))
    unknown = np.isnan(values)
    return pc.if_else(from_numpy(unknown), _NOTHING, texts) if unknown.any() else texts


def _durations_as_text(cells: pa.Array) -> pa.Array:
    """Return durations as hours, minutes and seconds, even past a day: 30:05:00."""
    ticks = to_numpy(cells.cast(pa.int64()))
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[cells.type.unit]
    hours, rest = np.divmod(np.abs(ticks), 3_600 * per_second)
    within_hour = from_numpy(rest * (10**9 // per_second)).cast(pa.time64("ns")).cast(pa.string())
    parts = (
        from_texts(["", "-"]).take(from_numpy((ticks < 0).astype(np.int8))),
        pc.ascii_lpad(from_numpy(hours, to_numpy(cells.is_null())).cast(pa.string()), 2, "0"),
        pc.ascii_rtrim(pc.ascii_rtrim(pc.utf8_slice_codeunits(within_hour, 2), "0"), "."),
    )
    return pc.binary_join_element_wise(*parts, _NOTHING)


def _as_text_by_python(cells: pa.Array) -> pa.Array:
    def spell(value: object) -> str:
        return "" if value is None else value.hex() if isinstance(value, bytes) else str(value)

    try:
        return from_texts([spell(value) for value in cells.to_pylist()])
    except (OverflowError, ValueError):  # a list may hold dates outside Python's range
        every = (cells.slice(row, 1) for row in range(len(cells)))
        spelled = ("" if c.null_count else c.to_string(window=1_000) for c in every)
        return from_texts([" ".join(text.split()) for text in spelled])
