"""Works out from a sample of each column what it holds and how it is written."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Ints, sample_rows
from kmeans_core.tables.options import Kind
from kmeans_core.tables.values.arrow_buffers import among, from_numpy, matches, to_bytes, to_numpy
from kmeans_core.tables.values.cells import (
    Cells,
    CellType,
    as_text,
    cell_types,
    is_date_type,
    is_number_type,
    pieces,
    take,
)
from kmeans_core.tables.values.dates import read_dates
from kmeans_core.tables.values.numerals import (
    CURRENCY,
    numeral,
    plain_numbers,
    read_numbers,
    shapes_of,
    unit_key,
)
from kmeans_core.tables.values.parse import Style, folded, read_values
from kmeans_core.vocabulary.cells import MISSING_WORDS, NO_WORDS, YES_WORDS

SAMPLE_CELLS = 1_000
_CODE = r"^([A-Za-z]+-?\d{3,}|\d{3,}[A-Z]{1,2})$"  # C536379 or 85123A
_LIKE_MONEY = r"^(\pL{1,3} |\W{1,2})?\d{1,3}([ ,.']?\d{3})*[.,]\d\d ?\D{0,4}$"
_SERIAL_DAYS = 20_000, 55_000  # 1954 to 2050
_ENOUGH_CELLS = 50
_MOST_LEVELS = 200  # in a sample
_EXACT_DIGITS = 15  # of a whole number, in a float and in a spreadsheet


@dataclass(frozen=True)
class Evidence:
    """What a column says on a question with two answers, such as the decimal mark."""

    first: int = 0  # cells that can be read only the first way
    second: int = 0
    doubtful: str = ""  # a cell that reads both ways, with different results
    leaning: bool | None = None  # where no cell decides: the way that the column as a whole suits

    @property
    def verdict(self) -> bool | None:
        """True for the first way."""
        return self.leaning if self.first == self.second else self.first > self.second


class ColumnSample:
    """Cells from all over a column that are neither blank nor a word for "missing"."""

    def __init__(self, cells: Cells) -> None:
        drawn = take(cells, _drawn_rows(len(cells)))
        self.cells = _telling(drawn)
        if len(self.cells) < _ENOUGH_CELLS and len(cells) > SAMPLE_CELLS:
            every = pa.chunked_array([_telling(piece) for _, piece in pieces(cells)])
            self.cells = take(every, sample_rows(len(every), SAMPLE_CELLS))
        self.texts = pc.utf8_trim_whitespace(as_text(self.cells))
        self.all_blank = not len(self.cells) and bool(among(folded(as_text(drawn)), [""]).all())
        self._written = self.texts.filter(from_numpy(cell_types(self.cells) == CellType.TEXT))
        self.prefix, self.suffix = _affixes(self._written, len(self.cells))

    def on_decimal_point(self) -> Evidence:
        """A point against a comma."""
        if not matches(self._written, r"\d[.,]|[.,]\d").any():
            return Evidence()
        point, comma = (read_numbers(self._written, m, self.prefix, self.suffix) for m in ".,")
        evidence = self._weigh(point, comma)
        # Beside 809, 2.701 and 5.120 are thousands: three decimals would have made it 809.000.
        # One such number proves nothing, since it may be a full 100 or the code 999.
        hundreds = np.unique(point[(point == comma) & (np.abs(point) >= 100)])
        if len(hundreds) >= 3 and evidence.doubtful:
            return replace(evidence, leaning="," in evidence.doubtful)
        return evidence

    def on_day_first(self) -> Evidence:
        if not matches(self._written, r"(^|\s)\d\d?[-/.] ?\d\d?[-/.] ?\d\d").any():
            return Evidence()
        return self._weigh(read_dates(self._written, True), read_dates(self._written, False))

    def style(self, decimal: str, day_first: bool) -> Style:
        number = Style("number", decimal, day_first, self.prefix, self.suffix)
        plain = replace(number, prefix="", suffix="")
        if self.all_blank:
            return replace(number, otherwise_numbers=True)
        if is_date_type(self.cells.type):
            return replace(plain, kind="date", otherwise_numbers=True)
        if pa.types.is_duration(self.cells.type):
            return replace(plain, duration="h:mm:ss", otherwise_numbers=True)
        if len(self.cells) and self._is_often_loose(number) and not self._holds_codes():
            return replace(number, loose=True, otherwise_numbers=True)
        if len(self.cells) and self._reads_as(number):
            kind = self._kind_of_words() if self._holds_codes() else "number"
            return replace(number, kind=kind, otherwise_numbers=True)
        if matches(self.texts, r"\d\d").any() and self._reads_as(replace(plain, kind="date")):
            return replace(plain, kind="date", otherwise_numbers=True)
        is_answer = among(folded(self.texts), YES_WORDS + NO_WORDS)
        if len(is_answer) and is_answer.mean() > 0.5:
            return replace(plain, kind="category", yes_no=True)
        return replace(number, kind=self._kind_of_words())

    def _weigh(self, first: np.ndarray, second: np.ndarray) -> Evidence:
        as_first, as_second = ~np.isnan(first), ~np.isnan(second)
        if (as_first | as_second).sum() <= len(first) / 2:
            return Evidence()  # a column of words says nothing, whatever a few of them look like
        doubtful = np.flatnonzero(as_first & as_second & (first != second))
        return Evidence(
            int((as_first & ~as_second).sum()),
            int((as_second & ~as_first).sum()),
            self._written[doubtful[0]].as_py() if len(doubtful) else "",
        )

    def _reads_as(self, style: Style) -> bool:
        """Whether all cells but a few strays do. The same word many times is few, too."""
        strays = self.texts.filter(from_numpy(np.isnan(read_values(self.cells, style))))
        share = len(strays) / len(self.cells)
        distinct = pc.unique(strays)
        if share > 0.005 and matches(distinct, _CODE).sum() >= 5:
            return False
        return share <= 0.1 or (len(distinct) <= 5 and share <= 1 / 3)

    def _is_often_loose(self, style: Style) -> bool:
        """A few "<5" are strays. Many are how the column is kept, and their rows must not go."""
        plain = np.isfinite(read_values(self.cells, style))
        if not 0.2 <= plain.mean() < 0.95:
            return False
        loose = replace(style, loose=True)
        gained = np.isfinite(read_values(self.cells, loose)).sum() - plain.sum()
        return bool(gained >= max(3, 0.05 * len(plain)) and self._reads_as(loose))

    def loose_cell(self, style: Style) -> tuple[str, float]:
        """A cell that has a value only because `style` is loose, and that value."""
        loose, plain = (read_values(self.cells, replace(style, loose=on)) for on in (True, False))
        place = int((np.isnan(plain) & ~np.isnan(loose)).argmax())
        return self.texts[place].as_py(), float(loose[place])

    def unreadable_number(self, style: Style) -> str:
        """In a column of text that is mostly amounts, a cell that kept it from being read so."""
        if style.otherwise_numbers:
            return ""
        amounts = matches(self.texts, _LIKE_MONEY)
        strays = np.isnan(read_values(self.cells, replace(style, kind="number")))
        if not strays.any() or max(amounts.mean(), 1 - strays.mean()) < 0.6:
            return ""
        cell = self.texts[int(strays.argmax())].as_py()
        return "" if re.match(_CODE, cell) else cell

    def _holds_codes(self) -> bool:
        """Whether the digits would lose something as numbers: 00731, or a 16-digit account."""
        texts = self._written
        if not len(texts) or matches(self.texts, r"\d[.,]\d").any():
            return False
        padded = matches(texts, r"^0\d+$")
        one_width = len(pc.unique(pc.binary_length(self.texts))) == 1
        return bool(
            (padded.any() and (one_width or padded.sum() > 0.05 * len(self.texts)))
            or matches(texts, rf"^\d{{{_EXACT_DIGITS + 1},}}$|^\+\d{{10,}}$").mean() > 0.5
        )

    def _kind_of_words(self) -> Kind:
        count, distinct = len(self.texts), len(pc.unique(folded(self.texts)))
        repeats = distinct <= min(count / 2, _MOST_LEVELS) or distinct <= min(count - 1, 12)
        return "category" if repeats or distinct <= 2 else "text"


@dataclass(frozen=True)
class PlainNumbers:
    """Stands in for a `ColumnSample` of plain numbers, so that thousands of columns open fast."""

    cells: pa.Array
    points: int  # that cannot be thousands marks

    def on_decimal_point(self) -> Evidence:
        return Evidence(self.points)

    def on_day_first(self) -> Evidence:
        return Evidence()

    def style(self, decimal: str, day_first: bool) -> Style:
        return Style("number", decimal, day_first, otherwise_numbers=True)


def sample_of(cells: Cells, decimal: str | None) -> ColumnSample | PlainNumbers:
    """`decimal` is the mark that the user asked for."""
    drawn = take(cells, _drawn_rows(len(cells)))
    if is_number_type(drawn.type):
        return PlainNumbers(drawn, 0)
    values = plain_numbers(drawn) if drawn.type == pa.string() and not drawn.null_count else None
    if values is None or decimal == "," or 2 * np.isfinite(values).sum() < len(values):
        return ColumnSample(cells)
    offsets, data = to_bytes(drawn)
    size, lengths = np.abs(values), np.diff(offsets)
    three_decimals = data.take(offsets[1:] - 4, mode="clip") == ord(".")
    like_thousands = three_decimals & (lengths > 4) & (size >= 1) & (size < 1000)
    points = int((data == ord(".")).sum() - like_thousands.sum())
    padded = (data.take(offsets[:-1], mode="clip") == ord("0")) & (lengths > 1)
    doubtful = like_thousands.any() or padded.any() or lengths.max() > 10
    return PlainNumbers(drawn, points) if points or not doubtful else ColumnSample(cells)


def counts_days(cells: pa.Array, style: Style) -> bool:
    """Whether the numbers could be a spreadsheet's dates that have lost their format."""
    values = read_values(cells, style)
    values = values[~np.isnan(values)]
    return bool(len(values) and ((values > _SERIAL_DAYS[0]) & (values < _SERIAL_DAYS[1])).all())


def settle(
    evidence: Sequence[Evidence], asked: bool | None, usual: bool
) -> tuple[bool, list[bool]]:
    """The answer for the file, and for each column: the file's, unless its cells rule that out."""
    if asked is not None:
        return asked, [asked] * len(evidence)
    votes = Counter(entry.verdict for entry in evidence)
    overall = usual if votes[True] == votes[False] else votes[True] > votes[False]
    return overall, [overall if entry.verdict is None else entry.verdict for entry in evidence]


@lru_cache(maxsize=1)
def _drawn_rows(n_rows: int) -> Ints:
    return sample_rows(n_rows, SAMPLE_CELLS)


def _telling(cells: pa.Array) -> pa.Array:
    return cells.filter(from_numpy(~among(folded(as_text(cells)), MISSING_WORDS)))


def _affixes(texts: pa.Array, n_cells: int) -> tuple[str, str]:
    """The currency or unit that the numbers are written with."""
    shapes = shapes_of(texts)
    counts = np.bincount(to_numpy(shapes.indices))
    prefixes, suffixes = Counter[str](), Counter[str]()
    for shape, count in zip(shapes.dictionary.to_pylist(), counts.tolist(), strict=True):
        if found := numeral(shape, ".") or numeral(shape, ","):
            prefixes[found.prefix] += count
            suffixes[found.suffix] += count

    def commonest(seen: Counter[str]) -> str:
        affix = next((affix for affix, _ in seen.most_common() if affix), "")
        uses = sum(count for other, count in seen.items() if unit_key(other) == unit_key(affix))
        # One "$5" among plain numbers is 5, but one "5 lbs" or "5%" may be on another scale.
        return affix if uses > n_cells / 2 or re.fullmatch(CURRENCY, affix.strip()) else ""

    suffix = commonest(suffixes)
    if "1" in suffix:  # the shape of "m2"
        cells = (numeral(text, ".") or numeral(text, ",") for text in texts.to_pylist())
        suffix = next(f.suffix for f in cells if f and unit_key(f.suffix) == unit_key(suffix))
    return commonest(prefixes), suffix
