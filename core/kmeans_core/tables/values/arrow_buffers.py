"""Moves values between Arrow, NumPy and Python by their buffers.

`pa.array`, `pa.scalar`, `to_numpy` and any Python value given to a compute function import pandas,
which takes longer than reading a large file.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kmeans_core.base.arrays import Floats, Ints, Mask


def whole(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return the values as one array, joining the chunks if there are several."""
    if isinstance(values, pa.Array):
        return values
    if values.num_chunks == 1:
        return values.chunk(0)
    return pa.concat_arrays(values.chunks) if values.num_chunks else pa.nulls(0, values.type)


def from_numpy(values: NDArray[Any], missing: Mask | None = None) -> pa.Array:
    """Return numbers or booleans as an Arrow array, with nulls where `missing`."""
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if missing is None else _bits(~missing)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def to_numpy(values: pa.Array | pa.ChunkedArray, null: Any = 0) -> NDArray[Any]:
    """Return numbers or booleans as a NumPy array, maybe read-only, with `null` for nulls."""
    array = whole(values)
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8()), int(null)).view(bool)
    dtype = np.dtype(str(array.type).replace("float", "float32"))
    if not len(array):
        return np.empty(0, dtype)
    data = np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
    return np.where(to_numpy(array.is_valid()), data, null) if array.null_count else data


def to_floats(values: pa.Array) -> Floats:
    return to_numpy(values.cast(pa.float64(), safe=False), np.nan)


def from_texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.zeros(len(encoded) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(encoded)), out=offsets[1:])
    return from_bytes(offsets, b"".join(encoded))


def scalar(text: str) -> pa.Scalar:
    """Return the text as an Arrow scalar, without importing pandas as `pa.scalar` does."""
    return from_texts([text])[0]


def from_bytes(offsets: Ints, data: Any, missing: Mask | None = None) -> pa.Array:
    """Return the Arrow strings that lie between neighbouring `offsets` in `data`."""
    validity = None if missing is None else _bits(~missing)
    buffers = [validity, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def to_bytes(texts: pa.Array) -> tuple[Ints, NDArray[np.uint8]]:
    """Return the offsets and the bytes of an Arrow array of type `string`."""
    if not len(texts):
        return np.zeros(1, np.int32), np.empty(0, np.uint8)
    _, offset_buffer, data = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(texts) + 1, 4 * texts.offset)
    used = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return (offsets - offsets[0] if offsets[0] else offsets), used


def matches_pattern(texts: pa.Array, pattern: str) -> Mask:
    return to_numpy(pc.match_substring_regex(texts, pattern))


def is_among(texts: pa.Array, choices: Sequence[str]) -> Mask:
    return to_numpy(pc.is_in(texts, from_texts(choices)))


def _bits(mask: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(mask, bitorder="little"))
