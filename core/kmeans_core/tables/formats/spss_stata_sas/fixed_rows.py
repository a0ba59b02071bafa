"""Reads the rows of Stata and SAS transport files with NumPy, since each row has the same bytes.

The library makes a Python object of every cell, which takes over ten times as long. It still reads
the dictionary, and the rows of any file whose layout is not one of those here. The layouts are from
Stata's `help dta` and SAS's technical note TS-140.
"""

import os
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from io import BufferedIOBase
from typing import IO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import slices
from kmeans_core.tables.formats.isolated import LibraryFailed
from kmeans_core.tables.formats.spss_stata_sas.library import Numbers, Variable
from kmeans_core.tables.values.arrow_buffers import from_bytes, from_texts

_BYTES_AT_ONCE, _CACHED_BYTES = 32 << 20, 1 << 19
_FEWEST_ROWS = 4_096  # in that buffer, or a wide file's time would go to Python's loop
_STATA_NUMBERS = ("i1", "i2", "i4", "f4", "f8")
# By type: the bits of Stata's plain missing value, and the step to .a, .b and so on.
_STATA_MISSING = {
    "i1": (101, 1),
    "i2": (32_741, 1),
    "i4": (2_147_483_621, 1),
    "f4": (0x7F00_0000, 0x800),
    "f8": (0x7FE0 << 48, 1 << 40),
}
_LONGEST_STATA_TEXT = 2_045
_RECORD = 80  # bytes; a transport file is a whole number of them
_HEADER = b"HEADER RECORD*******"


@dataclass(frozen=True)
class FixedRows:
    start: int
    count: int
    types: list[str]  # NumPy's, with S for text
    numbers: Callable[[np.ndarray], Numbers]
    encoding: str
    padding: str = ""  # what fills up a text, besides zero bytes

    def read(self, file: IO[bytes], encoding: str | None) -> Iterator[list[Numbers | pa.Array]]:
        row = np.dtype([("", each) for each in self.types])
        file.seek(self.start)
        for run in slices(self.count, _BYTES_AT_ONCE // row.itemsize + 1):
            yield [
                _texts(each, encoding or self.encoding, self.padding)
                if each.dtype.kind == "S"
                else self.numbers(each)
                for each in _columns(file, row, run.stop - run.start)
            ]


def _columns(file: IO[bytes], row: np.dtype, count: int) -> list[np.ndarray]:
    """The next rows, which pass through one buffer that is small enough to stay in the cache."""
    columns = {name: np.empty(count, row[name]) for name in row.names or ()}
    buffer = np.empty(min(max(_CACHED_BYTES // row.itemsize, _FEWEST_ROWS), count), row)
    for rows in slices(count, len(buffer)):
        block = buffer[: rows.stop - rows.start]
        if cast(BufferedIOBase, file).readinto(block.view(np.uint8).data) < block.nbytes:
            raise LibraryFailed
        for name, column in columns.items():
            column[rows] = block[name]
    return [*columns.values()]


def stata_rows(file: IO[bytes], variables: Sequence[Variable], n_rows: int) -> FixedRows | None:
    head, width = file.read(2_048), len(variables)
    if head[0] in (114, 115):  # Stata 10 to 12, and what pandas writes
        order = "<" if head[1] == 2 else ">"
        file.seek(109)
        types = [order + _STATA_NUMBERS[c - 251] if c > 250 else f"S{c}" for c in file.read(width)]
        file.seek(109 + 199 * width + 2)
        while (extra := struct.unpack(order + "BI", file.read(5))) != (0, 0):
            file.seek(extra[1], os.SEEK_CUR)
        return FixedRows(file.tell(), n_rows, types, _stata_numbers, "cp1252")
    if (at := head.find(b"</header><map>")) < 0:
        return None
    order = "<" if b"<byteorder>LSF" in head else ">"
    sections = struct.unpack_from(order + "14Q", head, at + len(b"</header><map>"))
    if max(sections) > os.fstat(file.fileno()).st_size:
        return None
    file.seek(sections[2] + len(b"<variable_types>"))
    codes = struct.unpack(f"{order}{width}H", file.read(2 * width))
    if not all(0 < code <= _LONGEST_STATA_TEXT or 65_526 <= code <= 65_530 for code in codes):
        return None  # a long text, which is stored apart from its row
    types = [order + _STATA_NUMBERS[65_530 - c] if c > 65_525 else f"S{c}" for c in codes]
    size = n_rows * sum(np.dtype(each).itemsize for each in types)
    if sections[10] - sections[9] != size + len(b"<data></data>"):
        return None
    encoding = "cp1252" if b"<release>117" in head else "utf-8"
    return FixedRows(sections[9] + len(b"<data>"), n_rows, types, _stata_numbers, encoding)


def transport_rows(file: IO[bytes], variables: Sequence[Variable], n_rows: int) -> FixedRows | None:
    """The file does not count its rows. Blanks pad the last record, and a header ends the rows."""
    end = os.fstat(file.fileno()).st_size
    if end % _RECORD:
        raise LibraryFailed
    while not (record := file.read(_RECORD)).startswith(_HEADER + b"OBS"):
        if not record:
            return None
    start = position = file.tell()
    while records := file.read(_RECORD << 15):
        following = np.flatnonzero(np.frombuffer(records, f"S{_RECORD}").astype("S20") == _HEADER)
        if len(following):
            end = position + _RECORD * int(following[0])
            break
        position += len(records)
    if not all(0 < each.width <= (32_767 if each.type == "string" else 8) for each in variables):
        return None
    size = sum(each.width for each in variables)
    count, rest = divmod(end - start, size)
    file.seek(end - rest)
    if file.read(rest).strip(b" \0"):
        raise LibraryFailed
    while count and end - start - (count - 1) * size < _RECORD:
        file.seek(start + (count - 1) * size)
        if file.read(size).strip(b" "):
            break
        count -= 1
    types = [f"{'S' if each.type == 'string' else 'V'}{each.width}" for each in variables]
    return FixedRows(start, count, types, _ibm_numbers, "utf-8", " ")


def _stata_numbers(stored: np.ndarray) -> Numbers:
    first, step = _STATA_MISSING[stored.dtype.str[1:]]
    bits = stored.view(stored.dtype.str.replace("f", "i"))
    gaps = bits >= first
    values = stored.astype(np.float32 if stored.dtype.char == "f" else float, copy=False)
    if not gaps.any():
        return Numbers(values)
    places = (np.maximum(bits, first) - first) // step
    letters = np.where((places >= 1) & (places <= 26), places + (ord("a") - 1), 0).astype(np.uint8)
    return Numbers(np.where(gaps, np.nan, values), letters if letters.any() else None)


def _ibm_numbers(stored: np.ndarray) -> Numbers:
    """IBM's floats: a sign, a power of 16, and a fraction of up to 56 bits."""
    bits = stored.astype("V8", copy=False).view(">u8").astype(np.uint64).view(np.int64)
    first, fraction = (bits >> 56).astype(np.uint8), bits & (2**56 - 1)
    scales = np.ldexp(np.repeat([1.0, -1.0], 128), 4 * (np.arange(256) % 128 - 64) - 56)
    values = fraction * scales[first]
    gaps = (fraction == 0) & (first % 128 != 0)  # then the first byte is ".", a letter or "_"
    if not gaps.any():
        return Numbers(values)
    letters = first * (gaps & (first >= ord("A")) & (first <= ord("_")))
    return Numbers(np.where(gaps, np.nan, values), letters if letters.any() else None)


def _texts(stored: np.ndarray, encoding: str, padding: str) -> pa.Array:
    """A text ends at its first zero byte."""
    grid = stored.view(np.uint8).reshape(len(stored), -1)
    used = np.logical_and.accumulate(grid != 0, axis=1)
    data = grid[used]
    texts = from_bytes(np.append(0, np.cumsum(used.sum(axis=1))), data)
    if data.max(initial=0) >= 0x80:
        distinct = texts.view(pa.binary()).dictionary_encode()
        decoded = [each.decode(encoding) for each in distinct.dictionary.to_pylist()]
        texts = from_texts(decoded).take(distinct.indices)
    return pc.ascii_rtrim(texts, padding)
