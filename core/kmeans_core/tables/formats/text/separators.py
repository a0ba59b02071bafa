"""Finds the separator of a text file from its first lines."""

import csv
import io
from collections import Counter
from itertools import islice

from kmeans_core.tables.values.numerals import numeral

_LINES = 100
_CELLS_A_LINE = 50
# Separators in order of preference. The comma is last, since it is most often part of a cell.
_BY_PREFERENCE = "\t;|,"
_LONGEST = 120_000  # the most characters to examine, as the csv module refuses longer cells


def find_separator(head: str) -> str:
    """Guess the separator of a text file from its first lines."""
    head = head[:_LONGEST].replace("\0", "")
    lines = [line for line in head.splitlines()[:_LINES] if line.strip()]
    if len(lines) > 1 and not set(lines[0]) & set(_BY_PREFERENCE) and _are_numbers(lines[1:]):
        # The file is one column of numbers, so choose a separator that does not split them at their
        # commas.
        return "\t" if "," in head else ","
    scores = {mark: _score(_rows(head, mark), mark) for mark in _BY_PREFERENCE if mark in head}
    best = max(scores, key=scores.__getitem__, default=",")
    if scores.get(best, 0) > 1 or not _splits_at_spaces(_rows("\n".join(lines), " ")):
        return best if scores.get(best) else next((m for m in ",\t|;" if m not in scores), ",")
    return " "


def _rows(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return [row for row in islice(reader, _LINES) if row]


def _score(rows: list[list[str]], separator: str) -> float:
    """Score a separator from 0 to 2: the share of rows of equal length plus that of clean cells."""
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    if not lengths or (len(rows[0]) == 1 and lengths.total() < min(len(rows) / 4, 3)):
        return 0
    others = set(_BY_PREFERENCE + '"') - {separator}
    cells = [cell for row in rows if len(row) > 1 for cell in row[:_CELLS_A_LINE]]
    torn = sum(not others.isdisjoint(cell) and not _are_numbers([cell]) for cell in cells)
    return max(lengths.values()) / len(rows) + 1 - torn / len(cells)


def _splits_at_spaces(rows: list[list[str]]) -> bool:
    rows = [list(filter(None, row)) for row in rows]
    lengths = Counter(map(len, rows)).most_common(1)
    if not lengths or lengths[0][0] < 2 or lengths[0][1] < 0.8 * len(rows):
        return False
    even = [row for row in rows[1:] if len(row) == lengths[0][0]]
    names_fit = len(rows[0]) > 1 or len(rows[0]) == lengths[0][0]
    return bool(even) and names_fit and any(map(_are_numbers, zip(*even[-5:], strict=True)))


def _are_numbers(texts: list[str] | tuple[str, ...]) -> bool:
    return all(numeral(text, ".") or numeral(text, ",") for text in texts)
