"""Finds the row of names among a sheet's first rows, and where the data starts."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kmeans_core.tables.layout.edge_rows import EdgeRows
from kmeans_core.tables.values.numerals import CURRENCY, UNIT
from kmeans_core.vocabulary.cells import ROLE_WORDS, TYPE_WORDS
from kmeans_core.vocabulary.folding import words_in

_UNIT = re.compile(
    rf"\(.*\)|\[.*\]|(?:in )?(?:{CURRENCY}|{UNIT}|[sKVAN#]|count|units?|n|number|pcs|score|points)"
    r"|[\wµ°%$€£]{1,5}(?:/[\wµ²³^]{1,6})+|[kcm]?m\^?[23²³]"
)
# Matches a cell that is nearly a number, such as <5, 1.2K or 79.9 p.
_ALMOST_A_NUMBER = re.compile(r"\s*[<>≤≥]|\W*\d[\d.,]*\s?\w{0,2}\W*$")
_LONGEST_PREAMBLE = 15  # the most rows of data-like text above a header
_MOST_COLUMNS_TESTED = 50
# The most characters in a label under a column's name. Longer texts are questions or descriptions.
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class Header:
    """Says which rows of a sheet name the columns, and where the data starts. Rows count from 0."""

    row: int | None
    groups: tuple[int, ...]  # the rows above the header whose text is part of the column names
    data_start: int
    texts: list[str]


def find_header(rows: EdgeRows, asked: int | None) -> Header:
    """Return the sheet's header. `asked` is its row, -1 for no header, or None to detect it."""
    search = _Search(rows)
    row, start = search.header_and_start() if asked is None else (asked, 0)
    if row < 0:
        return Header(None, (), start, [])
    while asked is None and search.continues_names(row):
        row += 1
    groups = search.groups_above(row) if asked is None else ()
    names = search.names(row, groups)
    if asked is None and search.labels_columns(row + 1):
        groups, row = (*groups, row), row + 1
        names = list(map(_with_label, names, search.labels(row)))
    start = row + 1
    while start < len(rows) - 1 and search.describes_columns(start):
        start += 1
    return Header(row, groups, start, names)


def _with_label(name: str, label: str) -> str:
    return " ".join(dict.fromkeys(filter(None, (name.strip(), label.strip()))))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))


class _Search:
    """Tests each of a sheet's first rows for being a title, names, labels, units or data."""

    def __init__(self, rows: EdgeRows) -> None:
        self.rows = rows
        self.used, self.valued = rows.profile()
        self.width = int(self.used.sum())
        lower = slice(len(rows) // 2, None)
        dated = rows.dates[lower].sum(axis=0) > rows.numbers[lower].sum(axis=0)
        # In a column of numbers, a date counts as a word, since it may be the column's name.
        self.values = self.valued & np.where(dated, rows.values, rows.numbers)
        self.words = self.valued & (rows.words | rows.values) & ~self.values

    def header_and_start(self) -> tuple[int, int]:
        """Return (the header's row, 0), or (-1, the first row of data) if there is no header."""
        filled = np.flatnonzero(self.rows.filled.any(axis=1)).tolist()
        if not self.valued.any():
            plain = (row for row in filled if self._is_wide(row) and not self.rows.is_remark(row))
            return next(plain, filled[0]), 0
        first, candidates = self._after_preamble(), list[int]()
        for row in (row for row in filled if row >= first):
            if self._is_data(row, bool(candidates)):
                if candidates:
                    break
                while row > first and self.values[row - 1].any() and not self._is_aside(row - 1):
                    row -= 1
                return -1, row
            if self._could_be_names(row):
                candidates.append(row)
        return max(candidates, key=self._header_score, default=filled[0]), 0

    def continues_names(self, row: int) -> bool:
        """Return whether the next row names columns that this row leaves blank."""
        below = row + 1
        if below >= len(self.rows) - 1 or self.values[below].any() or self._is_units(below):
            return False
        gaps = self.valued & ~self.rows.filled[row]
        return bool(gaps[1:].any() and self.words[below][gaps].all() and self._varies(below))

    def labels_columns(self, row: int) -> bool:
        """Return whether the row holds short labels, such as "Rice" under the name "LB03"."""
        if row >= len(self.rows) - 1 or self._is_units(row) or self._is_types(row):
            return False
        short = all(
            len(cell) <= _LONGEST_LABEL and "?" not in cell for cell in self.rows.cells(row)
        )
        return short and (self._has_words_for_all_numbers(row) or self._has_own_wording(row))

    def labels(self, row: int) -> list[str]:
        """Return the row's cells, with "" in place of a mark for missing such as NA."""
        is_label = self.rows.words[row] | self.rows.values[row]
        cells = zip(self.rows.texts[row], is_label, strict=True)
        return [text if keep else "" for text, keep in cells]

    def describes_columns(self, row: int) -> bool:
        """Return whether the row holds units, types, a ruled line or a survey's questions."""
        cells = self.rows.cells(row)
        if len(cells) > 1 and all(re.fullmatch(r":?[-–=_]+:?", cell) for cell in cells):
            return True
        if self._is_types(row) or (self._is_types(row - 1) and self._says(row, ROLE_WORDS)):
            return True
        if self._has_own_wording(row):
            return True
        if self.values[row].any() or not self.words[row].any():
            return False
        return self._is_units(row) or self._has_words_for_all_numbers(row)

    def groups_above(self, row: int) -> tuple[int, ...]:
        """Return the rows above the names that are needed to tell blank or repeated ones apart."""
        top = row
        while top > max(row - 2, 0) and len(self.rows.cells(top - 1)) > 1:
            if self.rows.is_remark(top - 1):
                break
            top -= 1
        return tuple(range(top, row)) if self._unclear(self.rows.texts[row]) else ()

    def names(self, row: int, groups: tuple[int, ...]) -> list[str]:
        """Return the header's column names. A blank or repeated one gains the heading above it."""
        names = list(self.rows.texts[row])
        for upper in reversed(groups):
            unclear, group = self._unclear(names), ""
            texts = [text.strip() for text in self.rows.texts[upper]]
            for column, (text, following) in enumerate(pairwise([*texts, "end"])):
                group = text or group  # a merged cell's text is in its leftmost column
                name = names[column].strip()
                # Text above a single column belongs in that column's name, such as "Age" above
                # "Response".
                alone = text and (not name or (following and upper == row - 1))
                if alone or (column in unclear and (name or text)):
                    names[column] = _with_label(group, name)
        return names

    def _unclear(self, names: list[str]) -> set[int]:
        uses = Counter(name.strip() for name in names)
        return {
            column
            for column, name in enumerate(map(str.strip, names))
            if (uses[name] > 1 if name else self.used[column])
        }

    def _after_preamble(self) -> int:
        """Return the row of names after a block of "key, value" rows and a blank row, or 0."""
        counts = self.rows.filled.sum(axis=1)
        for row in range(2, min(_LONGEST_PREAMBLE, len(counts) // 2 + 2, len(counts) - 1)):
            if counts[row - 1] > 2:
                break
            names = self.words[row].sum() == self.valued.sum() and counts[row] >= self.width
            if counts[row - 1] == 0 and names and self.values[row + 1].any():
                return row if counts[:row].max() <= 2 else 0
        return 0

    def _is_wide(self, row: int) -> bool:
        return bool((self.rows.filled[row] & self.used).sum() > self.width / 2)

    def _is_aside(self, row: int) -> bool:
        key_and_value = self.rows.words[row, 0] and not self.rows.filled[row, 2:].any()
        return self.rows.is_remark(row) or bool(key_and_value and self.width > 2)

    def _is_data(self, row: int, names_above: bool) -> bool:
        values, words = self.values[row].sum(), self.words[row].sum()
        if not values or not self._is_wide(row) or self._is_aside(row):
            return False
        if names_above:
            return bool(values >= words)
        return not words and not self._numbers_are_names(row)

    def _numbers_are_names(self, row: int) -> bool:
        """Return whether the row's numbers are column names: years, wavelengths, or 0, 1, 2."""
        if row + 1 >= len(self.rows):
            return False
        columns = self.valued & self.rows.numbers[row]
        here, below = self.rows.amounts(row, columns), self.rows.amounts(row + 1, columns)
        steps = np.diff(here)
        if self.used[0] and not self.rows.filled[row, 0] and self.rows.filled[row + 1 :, 0].all():
            # Under an empty corner cell above row names, rising numbers are column names.
            return bool((steps > 0).all())
        if not len(here) or not ((steps > 0).all() or (steps < 0).all()):
            return False

        def years(values: np.ndarray) -> np.ndarray:
            return (values >= 1900) & (values <= 2100) & (values == np.floor(values))

        if years(here).all():
            return not years(below).any() and (len(here) > 1 or bool(self.rows.words[row].any()))
        even = len(here) >= 3 and np.allclose(steps, steps[0]) and (here[0] == 0 or len(here) > 4)
        return bool(even and not np.allclose(np.diff(below), below[1] - below[0]))

    def _could_be_names(self, row: int) -> bool:
        named = (self.rows.filled[row] & self.used).sum()
        lone_title = self.width > 1 and not self.rows.filled[row, 1:].any()
        is_sparse_data = self.values[row].any() and (self._is_aside(row) or not self._is_wide(row))
        # A header with no name above a column of numbers needs at least two other names, and no
        # "NA" there.
        over_numbers = self.words[row].any() or self.values[row].any()
        no_names = not over_numbers and (named < 2 or (self.rows.filled[row] & self.valued).any())
        return bool(named >= self.width / 3 and not (lone_title or is_sparse_data or no_names))

    def _header_score(self, row: int) -> tuple[int, ...]:
        """Return a sort key that is highest for the row that looks most like column names."""
        named = (self.rows.words[row] | self.rows.values[row]) & self.used
        prose = self.rows.is_remark(row) or any(t.startswith(" ") for t in self.rows.texts[row])
        blank_rows_above = int((~self.rows.filled[:row].any(axis=1)).sum())
        distinct = len({self.rows.texts[row][column] for column in np.flatnonzero(named)})
        describes = self._is_units(row) or self._is_types(row)
        return not describes, int(named.sum()), not prose, distinct, blank_rows_above

    def _is_units(self, row: int) -> bool:
        cells = [self.rows.texts[row][column].strip() for column in np.flatnonzero(self.words[row])]
        units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
        unlabelled = (self.used & ~self.valued).any() and not (
            self.rows.words[row] & ~self.valued
        ).any()
        below_names = row > 0 and self._is_wide(row - 1)
        return below_names and bool(units > len(cells) / 2 or (units and unlabelled))

    def _is_types(self, row: int) -> bool:
        below_names = row > 0 and self._is_wide(row - 1) and self._is_wide(row)
        return below_names and not self.values[row].any() and self._says(row, TYPE_WORDS)

    def _says(self, row: int, vocabulary: frozenset[str]) -> bool:
        """Return whether most of the row's cells are in `vocabulary` and do not recur below."""
        columns = np.flatnonzero(self.rows.filled[row])
        found = [
            column
            for column in columns[:_MOST_COLUMNS_TESTED]
            if (words := words_in(self.rows.texts[row][column])) and vocabulary.issuperset(words)
        ]
        most = len(found) > 0.6 * min(len(columns), _MOST_COLUMNS_TESTED)
        return most and not self._recurs(row, found)

    def _has_words_for_all_numbers(self, row: int) -> bool:
        texts, columns = self.rows.texts, np.flatnonzero(self.valued).tolist()
        if self.words[row].sum() != len(columns) or not self._varies(row):
            return False
        if any(_ALMOST_A_NUMBER.match(texts[row][column]) for column in columns):
            return False
        # A row with only two words, such as "absent" and "ill", may be data. Take it for column
        # labels only if the names above are codes.
        under_codes = all(re.search(r"\d", texts[row - 1][column]) for column in columns)
        return len(columns) > 2 or (under_codes and not self._recurs(row, columns))

    def _has_own_wording(self, row: int) -> bool:
        """Return whether the row has a distinct text above most of the columns of numbers.

        That marks labels or questions, even if some columns have none and some labels start with a
        code, as in "01 Rice". Data has plain numbers, or words that repeat across or down.
        """
        texts, wordings = self.rows.texts, []
        for column in np.flatnonzero(self.words[row] | self.values[row]):
            letters = _letters(texts[row][column])
            if len(letters) < 2 or (self.values[row, column] and self.rows.dates[row, column]):
                return False  # the cell is a number, perhaps with a letter as in 79.9 p or 361K
            if any(_letters(below[column]) == letters for below in texts[row + 2 :]):
                return False
            wordings.append(re.sub(r"^[\W\d]+", "", texts[row][column]))
        return len(set(wordings)) > max(2, self.valued.sum() / 2)

    def _recurs(self, row: int, columns: list[int]) -> bool:
        texts = self.rows.texts
        return any(below[at] == texts[row][at] for below in texts[row + 2 :] for at in columns)

    def _varies(self, row: int) -> bool:
        return len({self.rows.texts[row][column] for column in np.flatnonzero(self.words[row])}) > 1
