"""Works out from a sample of each column what it holds and how it is written."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.tables.options import Kind
from kmeans_core.tables.values.arrow_buffers import from_numpy, is_among, matches_pattern, to_bytes
from kmeans_core.tables.values.cells import (
    CellType,
    as_text,
    cell_types,
    is_blank,
    is_date_type,
    is_number_type,
)
from kmeans_core.tables.values.dates import DAY_AND_MONTH, are_days_without_a_year, read_dates
from kmeans_core.tables.values.durations import DURATION_PATTERN, duration_form
from kmeans_core.tables.values.notations import find_notation, has_bottom_code, split_endings
from kmeans_core.tables.values.numerals import (
    find_affixes,
    plain_numbers,
    read_numbers,
)
from kmeans_core.tables.values.open_ends import find_open_ends
from kmeans_core.tables.values.parse import Style, folded, read_values
from kmeans_core.vocabulary.cells import NO_WORDS, YES_WORDS

_CODE = r"^([A-Za-z]+-?\d{3,}|\d{3,}[A-Z]{1,2})$"  # matches an id such as C536379 or 85123A
_LIKE_MONEY = r"^([A-Za-zÀ-я]{1,3} |\W{1,2})?\d{1,3}([ ,.']?\d{3})*[.,]\d\d ?\D{0,4}$"
_SERIAL_DAYS = 20_000, 55_000  # spreadsheet day numbers for the years 1954 to 2050
_MOST_CATEGORY_VALUES = 200  # the most different values that a category may show in a sample
_EXACT_DIGITS = 15  # digits of a whole number that a float and a spreadsheet keep


@dataclass(frozen=True)
class ReadingVotes:
    """Counts the cells that support each of two rival notations, such as decimal point or comma."""

    first: int = 0  # the number of cells that can be read only the first way
    second: int = 0
    doubtful: str = ""  # a cell that reads both ways, with different results
    leaning: bool | None = None  # the likelier reading, if no single cell decides

    @property
    def verdict(self) -> bool | None:
        """Return True if the first notation wins, False if the second, or None if undecided."""
        return self.leaning if self.first == self.second else self.first > self.second


class Surveyed(Protocol):
    """Gives the samples of a column's cells that are kept while its file is read."""

    def drawn(self) -> pa.Array:
        """Return a random sample of the cells."""

    def non_missing(self) -> pa.Array:
        """Return a sample of the cells that are neither blank nor a word for "missing"."""

    def head(self) -> pa.Array:
        """Return the first cells, of which there are many more than in the sample."""


class ColumnSample:
    """Guesses a column's kind, and how its values are written, from a sample of its cells."""

    def __init__(self, column: Surveyed) -> None:
        self._column = column
        self.cells = column.non_missing()
        self.texts = pc.utf8_trim_whitespace(as_text(self.cells))
        self.all_blank = not len(self.cells) and bool(is_blank(column.drawn()).all())
        written = self.texts.filter(from_numpy(cell_types(self.cells) == CellType.TEXT))
        self._notation = find_notation(written, len(self.cells))
        self._written, _ = split_endings(written, self._notation)
        self.prefix, self.suffix = find_affixes(self._written, len(self.cells))

    def on_decimal_point(self) -> ReadingVotes:
        """Count the cells that speak for a decimal point, and those for a decimal comma."""
        if not matches_pattern(self._written, r"\d[.,]|[.,]\d").any():
            return ReadingVotes()
        point, comma = (read_numbers(self._written, m, self.prefix, self.suffix) for m in ".,")
        evidence = self._weigh(point, comma)
        # If other cells are like 809, then 2.701 means 2701: with three decimals, 809 would be
        # written 809.000. Several such cells are needed, since one may be a code such as 999.
        hundreds = np.unique(point[(point == comma) & (np.abs(point) >= 100)])
        if len(hundreds) >= 3 and evidence.doubtful:
            return replace(evidence, leaning="," in evidence.doubtful)
        return evidence

    def on_day_first(self) -> ReadingVotes:
        if not matches_pattern(self._written, DAY_AND_MONTH).any():
            return ReadingVotes()
        return self._weigh(read_dates(self._written, True), read_dates(self._written, False))

    def style(self, name: str, decimal: str, day_first: bool) -> Style:
        plain = Style("number", decimal, day_first)
        number = replace(plain, prefix=self.prefix, suffix=self.suffix, notation=self._notation)
        if self.all_blank:
            return replace(number, otherwise_numbers=True)
        if is_date_type(self.cells.type):
            return replace(plain, kind="date", otherwise_numbers=True)
        if pa.types.is_duration(self.cells.type):
            return replace(plain, duration="h:mm:ss", otherwise_numbers=True)
        if len(self.cells) and (found := self._as_numbers(number) or self._as_times(name, plain)):
            return replace(found, otherwise_numbers=True)
        is_answer = is_among(folded(self.texts), YES_WORDS + NO_WORDS)
        if len(is_answer) and is_answer.mean() > 0.5:
            return replace(plain, kind="category", yes_no=True)
        return replace(number, kind=self._kind_of_words())

    def _as_numbers(self, style: Style) -> Style | None:
        if self._is_often_loose(style) and not self._holds_codes():
            style = replace(style, loose=True)
        elif not self._reads_as(style):
            return None
        elif self._holds_codes():
            return replace(style, kind=self._kind_of_words())
        values = read_values(self.cells, style)
        style = replace(style, open_ends=find_open_ends(folded(self.texts), values, style.decimal))
        # Look for a bound such as "2,500-" beyond the sample too. If missed, it would be read as a
        # negative number.
        if not style.notation and has_bottom_code(self._column.head(), style.decimal):
            return replace(style, notation="bounds")
        return style

    def _as_times(self, name: str, plain: Style) -> Style | None:
        if not matches_pattern(self.texts, r"\d\d").any():
            return None
        if matches_pattern(self.texts, DURATION_PATTERN).mean() > 0.5:
            form, measures = duration_form(self.texts, name)
            style = replace(plain, duration=form)
            # If other cells are like 1:5 or 1:80, then 1:10 is a ratio or a range and not a time.
            others = matches_pattern(self.texts, r"^\d+:\d+$") & ~matches_pattern(
                self.texts, DURATION_PATTERN
            )
            if others.mean() > 0.02 or not self._reads_as(style):
                return None
            return style if measures else replace(style, kind=self._kind_of_words())
        style = replace(plain, kind="date")
        return style if self._reads_as(style) and not are_days_without_a_year(self.texts) else None

    def _weigh(self, first: np.ndarray, second: np.ndarray) -> ReadingVotes:
        as_first, as_second = ~np.isnan(first), ~np.isnan(second)
        if (as_first | as_second).sum() <= len(first) / 2:
            return ReadingVotes()  # mostly words, so no evidence on the order of dates
        doubtful = np.flatnonzero(as_first & as_second & (first != second))
        return ReadingVotes(
            int((as_first & ~as_second).sum()),
            int((as_second & ~as_first).sum()),
            self._written[doubtful[0]].as_py() if len(doubtful) else "",
        )

    def _reads_as(self, style: Style) -> bool:
        """Return whether a style parses nine cells in ten, or two in three if the rest repeat."""
        strays = self.texts.filter(from_numpy(np.isnan(read_values(self.cells, style))))
        share = len(strays) / len(self.cells)
        distinct = pc.unique(strays)
        if share > 0.005 and matches_pattern(distinct, _CODE).sum() >= 5:
            return False
        return share <= 0.1 or (len(distinct) <= 5 and share <= 1 / 3)

    def _is_often_loose(self, style: Style) -> bool:
        """Return whether cells such as "<5" are so common that to lose them would be a bias."""
        plain = np.isfinite(read_values(self.cells, style))
        if not 0.2 <= plain.mean() < 0.95:
            return False
        loose = replace(style, loose=True)
        gained = np.isfinite(read_values(self.cells, loose)).sum() - plain.sum()
        return bool(gained >= max(3, 0.05 * len(plain)) and self._reads_as(loose))

    def unusual_cell(self, style: Style) -> tuple[str, float] | None:
        """Return an example such as "<5" or "361K" with the value that it gets, or None."""
        cells = self._column.head() if style.notation == "bounds" else self.cells
        usual = read_values(cells, replace(style, loose=False, notation="", open_ends=()))
        values = read_values(cells, replace(style, open_ends=()))
        places = np.flatnonzero(~np.isnan(values) & (values != usual))
        if not len(places):
            return None
        place = int(places[values[places].argmin()] if style.notation else places[0])
        return as_text(cells)[place].as_py().strip(), float(values[place])

    def unreadable_number(self, style: Style) -> str:
        """Return a cell that kept a column of mostly amounts from being read as numbers, or ""."""
        if (
            style.otherwise_numbers
            or matches_pattern(self.texts, r"\d").sum() <= len(self.texts) / 2
        ):
            return ""
        amounts = matches_pattern(self.texts, _LIKE_MONEY)
        strays = np.isnan(read_values(self.cells, replace(style, kind="number")))
        if not strays.any() or max(amounts.mean(), 1 - strays.mean()) < 0.6:
            return ""
        cell = self.texts[int(strays.argmax())].as_py()
        return "" if re.match(_CODE, cell) else cell

    def _holds_codes(self) -> bool:
        """Return whether the digits would be damaged as numbers: 00731, or a 16-digit account."""
        texts = self._written
        if not len(texts) or matches_pattern(self.texts, r"\d[.,]\d").any():
            return False
        padded = matches_pattern(texts, r"^'?0\d+$")  # an apostrophe marks text for spreadsheets
        one_width = len(pc.unique(pc.binary_length(self.texts))) == 1
        return bool(
            (padded.any() and (one_width or padded.sum() > 0.05 * len(self.texts)))
            or matches_pattern(texts, rf"^\d{{{_EXACT_DIGITS + 1},}}$|^\+\d{{10,}}$").mean() > 0.5
        )

    def _kind_of_words(self) -> Kind:
        count, distinct = len(self.texts), len(pc.unique(folded(self.texts)))
        repeats = distinct <= min(count / 2, _MOST_CATEGORY_VALUES) or distinct <= min(
            count - 1, 12
        )
        return "category" if repeats or distinct <= 2 else "text"


@dataclass(frozen=True)
class PlainNumbers:
    """Stands in for a `ColumnSample` of plain numbers, so that thousands of columns open fast."""

    cells: pa.Array
    points: int  # the number of cells whose point can only be a decimal point

    def on_decimal_point(self) -> ReadingVotes:
        return ReadingVotes(self.points)

    def on_day_first(self) -> ReadingVotes:
        return ReadingVotes()

    def style(self, name: str, decimal: str, day_first: bool) -> Style:
        return Style("number", decimal, day_first, otherwise_numbers=True)


def style_guesser(column: Surveyed, decimal: str | None) -> ColumnSample | PlainNumbers:
    """Return the object that guesses a column's type and notation from a sample of it."""
    drawn = column.drawn()
    if is_number_type(drawn.type):
        return PlainNumbers(drawn, 0)
    values = plain_numbers(drawn) if drawn.type == pa.string() and not drawn.null_count else None
    if values is None or decimal == "," or 2 * np.isfinite(values).sum() < len(values):
        return ColumnSample(column)
    offsets, data = to_bytes(drawn)
    size, lengths = np.abs(values), np.diff(offsets)
    three_decimals = data.take(offsets[1:] - 4, mode="clip") == ord(".")
    like_thousands = three_decimals & (lengths > 4) & (size >= 1) & (size < 1000)
    points = int((data == ord(".")).sum() - like_thousands.sum())
    padded = (data.take(offsets[:-1], mode="clip") == ord("0")) & (lengths > 1)
    doubtful = like_thousands.any() or padded.any() or lengths.max() > 10
    return PlainNumbers(drawn, points) if points or not doubtful else ColumnSample(column)


def counts_days(cells: pa.Array, style: Style) -> bool:
    """Return whether the numbers could be a spreadsheet's dates that lost their format."""
    values = read_values(cells, style)
    values = values[~np.isnan(values)]
    return bool(len(values) and ((values > _SERIAL_DAYS[0]) & (values < _SERIAL_DAYS[1])).all())


def settle(
    evidence: Sequence[ReadingVotes], asked: bool | None, usual: bool
) -> tuple[bool, list[bool]]:
    """Choose between two notations for the file by majority, and for each column that disagrees."""
    if asked is not None:
        return asked, [asked] * len(evidence)
    votes = Counter(entry.verdict for entry in evidence)
    overall = usual if votes[True] == votes[False] else votes[True] > votes[False]
    return overall, [overall if entry.verdict is None else entry.verdict for entry in evidence]
