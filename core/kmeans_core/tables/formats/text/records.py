"""Cuts UTF-8 text into blocks of whole rows whose quotes are in order, and splits them to cells."""

import re
from collections.abc import Iterator
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from kmeans_core.tables.formats.text.row_shape import RowShape
from kmeans_core.tables.values.arrow_buffers import from_bytes, to_bytes

_QUOTE = ord('"')
_REST_OF_LINE = re.compile(rb"[^\r\n]*")
_LONGEST_QUOTED = 1 << 20  # a quotation mark not closed within this many bytes is plain text


class RowSplitter:
    """Takes a file's bytes in portions of any size, and gives back blocks of whole rows."""

    def __init__(self, separator: str, head: bytes) -> None:
        self.separator = separator
        self._shape = RowShape(head, separator)
        self.stray_quote = ""  # the first cell with a quotation mark that was read as plain text
        self._rest = b""
        self._ends = separator.encode() + b"\r\n"
        ends, opened = rf"\x{ord(separator):02x}\r\n", '"[^"]*(?:""[^"]*)*'
        pad = "" if separator == " " else " *"
        self._quoted = re.compile(
            rf'(?P<closed>{opened}"){pad}(?=[{ends}])|(?P<open>{opened}\Z)'.encode()
        )
        self._unquoted = re.compile(rf"[^{ends}]*".encode())

    def cut(self, more: bytes, last: bool) -> pa.Buffer:
        """Return the whole rows that have arrived since the last call."""
        data = self._rest + more
        if last and data and not data.endswith((b"\n", b"\r")):
            data += b"\n"
        # Hold back a final \r, since it may be the first half of \r\n.
        end = len(data) if last else _after_last_line(data, 0, len(data) - data.endswith(b"\r"))
        block = pa.py_buffer(data)[:end]
        if data.find(b'"', 0, end) >= 0 and not self._is_in_order(data, block):
            block, end = self._mend(data[:end], last)
        self._rest = data[end:]
        return _single_spaced(block) if self.separator == " " else block

    def _is_in_order(self, text: bytes, block: pa.Buffer) -> bool:
        """Return whether the block's quotes are valid CSV, so that Arrow can parse it as it is."""
        data = np.frombuffer(block, np.uint8)
        quotes = np.flatnonzero(data == _QUOTE)
        opening, closing = quotes[0::2], quotes[1::2]
        # Get the byte on each side of every quoted cell. At the block's start, index -1 wraps to
        # the final line break, which is a valid neighbour.
        before, after = data.take(opening - 1), data.take(closing + 1)
        neighbours = before.tobytes() + after.tobytes()
        if len(before) != len(after) or neighbours.translate(None, self._ends + b'"'):
            return False
        breaks = np.flatnonzero(data == data[-1])
        quoted_breaks = breaks[np.searchsorted(quotes, breaks) & 1 == 1]
        if not len(quoted_breaks):
            return True
        starts, ends = opening[before != _QUOTE], closing[after != _QUOTE]
        cells = np.unique(np.searchsorted(starts, quoted_breaks) - 1)
        spans = zip(starts[cells].tolist(), ends[cells].tolist(), strict=True)
        return not any(self._holds_rows(text, start, end) for start, end in spans)

    def _holds_rows(self, data: bytes, opening: int, closing: int) -> bool:
        """Return whether two quotes enclose whole rows, and so are ditto or inch marks."""
        inner = data[opening + 1 : closing]
        if self._ends[:1] not in inner or not (b"\n" in inner or b"\r" in inner):
            return False
        start = data.rfind(b"\n" if b"\n" in inner else b"\r", 0, opening) + 1
        rest = cast(re.Match[bytes], _REST_OF_LINE.match(data, closing + 1))[0]
        return self._shape.fits(data[start:opening] + b"'" + inner + b"'" + rest)

    def _mend(self, data: bytes, last: bool) -> tuple[pa.Buffer, int]:
        """Return the rows with stray quotes escaped, and the number of bytes of `data` used.

        It stops before a row whose quoted cell goes on in the next portion of the file.
        """
        mended = bytearray()
        at = row_start = mended_row_start = 0
        for quote, start in self._opening_quotes(data):
            if start < at:
                continue
            if line_end := _after_last_line(data, at, start):
                row_start, mended_row_start = line_end, len(mended) + line_end - at
            mended += data[at:start]
            found = self._quoted.match(data, quote)
            closed = found and found["closed"]
            if found and closed and not self._holds_rows(data, quote, quote + len(closed) - 1):
                mended += closed
                at = found.end()
            elif found and not closed and not last and len(found["open"]) < _LONGEST_QUOTED:
                return pa.py_buffer(mended[:mended_row_start]), row_start
            else:
                cell = cast(re.Match[bytes], self._unquoted.match(data, start))[0]
                self.stray_quote = self.stray_quote or cell.decode(errors="replace")
                mended += b'"' + cell.replace(b'"', b'""') + b'"'
                at = start + len(cell)
        return pa.py_buffer(mended + data[at:]), len(data)

    def _opening_quotes(self, data: bytes) -> Iterator[tuple[int, int]]:
        """Yield the position of each quote that may open a cell, and where that cell starts."""
        for found in re.finditer(b'"', data):
            start = found.start()
            while self.separator != " " and data[start - 1] == ord(" "):
                start -= 1
            if data[start - 1] in self._ends:
                yield found.start(), start


def split(block: pa.Buffer, separator: str, width: int, most_columns: int) -> pa.Table | None:
    """Return the cells as strings, null where a row ends early. None if a row is too wide."""
    while width <= most_columns:
        names = [str(place) for place in range(width)]
        try:
            return csv.read_csv(
                block,
                csv.ReadOptions(column_names=names, use_threads=False, block_size=block.size + 1),
                csv.ParseOptions(
                    delimiter=separator, ignore_empty_lines=False, pad_short_rows=True
                ),
                csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False),
            )
        except pa.ArrowInvalid as error:
            longer = re.search(r"Expected \d+ columns, got (\d+)", str(error))
            if longer is None:
                raise
            width = int(longer[1])
    return None


def _after_last_line(data: bytes, start: int, stop: int) -> int:
    feed = data.rfind(b"\n", start, stop)
    return max(feed, data.rfind(b"\r", max(feed, start), stop)) + 1


def _single_spaced(block: pa.Buffer) -> pa.Buffer:
    """Return text whose columns were lined up with spaces, with one space between cells."""
    pattern = r'("[^"]*")|(?m:^ +| +(\r?)$)|( ) +'
    spaced = pc.replace_substring_regex(
        from_bytes(np.array([0, block.size]), block), pattern, r"\1\2\3"
    )
    return pa.py_buffer(to_bytes(spaced)[1])
