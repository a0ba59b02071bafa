"""Learns what a text file's rows look like, to tell new rows from line breaks in a cell."""

import csv
import io
import re
from collections import Counter
from functools import cached_property
from itertools import islice

from kmeans_core.vocabulary.cells import MISSING_WORDS

# The bytes examined at the start of a file, kept below the csv module's limit on a cell's length.
_HEAD_BYTES = 100_000
_LINES = 200
_NUMBER = re.compile(r"\W*\d[\d\W]*")  # matches a number, date, time or price
# The fewest lines that can show a file's row layout. Fewer may look like rows by chance.
_ENOUGH_LINES = 4


class RowShape:
    """Learns from a file's first lines how many cells a row has, and which are numbers."""

    def __init__(self, head: bytes, separator: str) -> None:
        self._head, self._separator = head[:_HEAD_BYTES], separator

    def fits(self, text: bytes) -> bool:
        """Return whether the first and last lines of `text`, and most between, look like rows."""
        first, *between, last = text.splitlines()
        if not (self._is_row(first) and self._is_row(last)):
            return False
        between = list(islice(filter(bytes.strip, between), _LINES))
        if sum(map(self._is_row, between)) < 0.8 * len(between):
            return False
        if len(between) + 2 >= _ENOUGH_LINES:
            return True
        return self._has_numbers(first, last) and not self._has_cells_of_several_lines

    def _is_row(self, line: bytes) -> bool:
        width, numbers = self._shape
        if width < 2 or line.count(self._separator.encode()) < width - 1:
            return False
        cells = self._cells(line)
        return len(cells) == width and all(
            _NUMBER.fullmatch(cell := cells[place].strip(" '")) or cell.lower() in MISSING_WORDS
            for place in numbers
        )

    def _has_numbers(self, *lines: bytes) -> bool:
        """Return whether each line has a number in at least one of the columns of numbers."""
        places = self._shape[1]
        rows = map(self._cells, lines)
        return all(any(_NUMBER.fullmatch(row[place]) for place in places) for row in rows)

    @cached_property
    def _records(self) -> list[list[str]]:
        text = io.StringIO(self._head.decode(errors="replace"), newline="")
        return list(islice(csv.reader(text, delimiter=self._separator), _LINES))

    @cached_property
    def _has_cells_of_several_lines(self) -> bool:
        """Return whether a quoted cell has line breaks, but not the separators of whole rows."""
        gaps = self._shape[0] - 1
        return any(
            (breaks := max(cell.count("\n"), cell.count("\r")))
            and cell.count(self._separator) != breaks * gaps
            for record in self._records[:-1]  # the last record may be cut off
            for cell in record
        )

    @cached_property
    def _shape(self) -> tuple[int, list[int]]:
        lines = (line for line in self._head.splitlines() if line.count(b'"') % 2 == 0)
        rows = [self._cells(line) for line in islice(lines, _LINES)]
        records = self._records
        # Count the columns both with and without honouring quotes: stray quotes spoil one count,
        # and multi-line cells the other.
        width = max(_commonest_length(rows), _commonest_length(records))
        even = [row for row in (*rows[1:], *records[1:]) if len(row) == width]
        counts = Counter(
            at for row in even for at, cell in enumerate(row) if _NUMBER.fullmatch(cell)
        )
        return width, [place for place, count in counts.items() if count > 0.8 * len(even)]

    def _cells(self, line: bytes) -> list[str]:
        text = line[:_HEAD_BYTES].decode(errors="replace")
        return next(csv.reader([text], delimiter=self._separator, skipinitialspace=True), [])


def _commonest_length(rows: list[list[str]]) -> int:
    lengths = Counter(len(row) for row in rows if row)
    return max(lengths, key=lambda length: (lengths[length], length), default=0)
