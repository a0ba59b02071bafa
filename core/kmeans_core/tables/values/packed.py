"""Holds a large text file's cells of digits in about a third of the memory, every byte as typed.

The sixteen characters from + to : are those of numbers, dates and times, so each fits half a byte,
as in packed decimal. A cell's length takes one byte, where Arrow's offset takes four. Packing and
unpacking each take about a nanosecond a cell: zstd, which saves as much, took eight to pack.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Self

import numpy as np
import pyarrow as pa

from kmeans_core.tables.values.arrow_buffers import from_bytes, to_bytes

_FIRST = ord("+")
# A character beyond the sixteen, as in NA or 1e-05, takes five bytes.
_MOST_OTHERS = 0.1


class PackedTexts:
    """A run of cells. Slicing it gives them back as Arrow strings."""

    def __init__(self, lengths: np.ndarray, codes: np.ndarray, is_other: np.ndarray) -> None:
        self._lengths = lengths.astype(np.uint8)
        self._other_places = np.flatnonzero(is_other).astype(np.int32)
        self._other_codes = codes[self._other_places]
        codes[self._other_places] = 0
        pairs = codes.view("<u2")
        self._halves = (pairs | pairs >> 4).astype(np.uint8)
        self.nbytes = len(codes) + 4 * len(lengths)  # once unpacked

    @classmethod
    def of(cls, texts: pa.Array) -> Self | None:
        """None for cells that packing would not suit."""
        if texts.type != pa.string() or texts.null_count:
            return None
        offsets, data = to_bytes(texts)
        codes = np.zeros(len(data) + len(data) % 2, np.uint8)
        np.subtract(data, _FIRST, out=codes[: len(data)])
        lengths, is_other = np.diff(offsets), codes > 15
        if lengths.max(initial=0) > 255 or np.count_nonzero(is_other) > _MOST_OTHERS * len(data):
            return None
        return cls(lengths, codes, is_other)

    def __len__(self) -> int:
        return len(self._lengths)

    def __getitem__(self, rows: slice) -> pa.Array:
        first, last, _ = rows.indices(len(self))
        offsets = np.zeros(last - first + 1, np.int32)
        np.cumsum(self._lengths[first:last], dtype=np.int32, out=offsets[1:])
        start = int(self._lengths[:first].sum(dtype=np.int32))
        stop = start + int(offsets[-1])
        pairs = self._halves[start // 2 : (stop + 1) // 2].astype("<u2")
        pairs |= pairs << 4
        pairs &= 0x0F0F
        codes = pairs.view(np.uint8)[start % 2 :][: stop - start]
        others = slice(*self._other_places.searchsorted([start, stop]))
        codes[self._other_places[others] - start] = self._other_codes[others]
        codes += _FIRST
        return from_bytes(offsets, codes)


class PackedCells:
    """Stands in for a chunked array of strings. A slice of it is such an array."""

    type = pa.string()

    def __init__(self, runs: Sequence[PackedTexts | pa.Array]) -> None:
        self._runs = runs
        self.starts = [0, *accumulate(map(len, runs))]  # of the runs, and then the end of the last
        self.nbytes = sum(run.nbytes for run in runs)
        self.null_count = sum(run.null_count for run in runs if isinstance(run, pa.Array))

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, rows: slice) -> pa.ChunkedArray:
        start, stop, _ = rows.indices(len(self))
        first, last = bisect_right(self.starts, start) - 1, bisect_left(self.starts, stop)
        runs = zip(self._runs[first:last], self.starts[first:last], strict=True)
        parts = [run[max(start - at, 0) : stop - at] for run, at in runs if start < stop]
        return pa.chunked_array(parts, self.type)

    def filter(self, kept: pa.Array) -> pa.ChunkedArray:
        runs = zip(self._runs, self.starts, strict=False)
        return pa.chunked_array([run[:].filter(kept.slice(at, len(run))) for run, at in runs])
