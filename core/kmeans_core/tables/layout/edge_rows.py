"""A few rows from the top or the bottom of a sheet, for finding the table's edges."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.tables.values.arrow_buffers import among, from_numpy, matches, to_numpy, whole
from kmeans_core.tables.values.cells import as_text
from kmeans_core.tables.values.dates import DAY_AND_MONTH, read_dates
from kmeans_core.tables.values.durations import DURATION
from kmeans_core.tables.values.notations import ANY_ENDING
from kmeans_core.tables.values.numerals import CURRENCY, UNIT, numeral, shapes_of
from kmeans_core.tables.values.parse import folded, says_missing

_REMARK = re.compile(r"\s*(#(?!\s*$|\d|[\w/]+[!?]?$)|//|\*|©|.*:\s*$)", re.DOTALL)
_NOTATED = re.compile(rf"[\W\d]{{0,24}}(?:{ANY_ENDING})")
_WORD = re.compile(rf"\s(?!(?:{CURRENCY}|{UNIT})$)[^\W\d_]{{3,}}")


@dataclass(frozen=True)
class Rows:
    """Each mask has a row for each row and a column for each column."""

    texts: list[list[str]]
    filled: Mask
    numbers: Mask
    dates: Mask  # and durations
    words: Mask  # filled with neither a value nor a word for "missing"

    @classmethod
    def of(cls, grid: pa.Table) -> "Rows":
        cells = pa.concat_arrays([as_text(whole(column)) for column in grid.columns])
        plain = folded(cells)
        shapes = shapes_of(cells)
        spelled = shapes.dictionary.to_pylist()
        which = to_numpy(shapes.indices)
        parsed = [numeral(shape, ".") or numeral(shape, ",") for shape in spelled]
        is_number = np.array([found is not None for found in parsed], bool)
        # A number with letters after it may be an amount (361K) or a name (01 Cereals).
        worded = np.array([bool(found and _WORD.fullmatch(found.suffix)) for found in parsed], bool)
        worded |= ~is_number & np.array([bool(_NOTATED.match(shape)) for shape in spelled], bool)
        numbers = (is_number & ~worded)[which] | among(plain, ("inf", "-inf"))
        numbers |= _usual_in_their_column(worded[which].reshape(grid.num_columns, -1)).ravel()
        dates = ~numbers & matches(cells, r"\d\d")
        dates[dates] = _are_dates(cells.filter(from_numpy(dates)))
        words = ~(numbers | dates | says_missing(cells))
        masks = (~among(plain, [""]), numbers, dates, words)
        texts = cells.to_pylist()
        return cls(
            [texts[row :: grid.num_rows] for row in range(grid.num_rows)],
            *(mask.reshape(grid.num_columns, grid.num_rows).T for mask in masks),
        )

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def values(self) -> Mask:
        return self.numbers | self.dates

    def cells(self, row: int) -> list[str]:
        """The row's filled cells."""
        return [self.texts[row][column].strip() for column in np.flatnonzero(self.filled[row])]

    def amounts(self, row: int, columns: Mask) -> Floats:
        found = (numeral(self.texts[row][column], ".") for column in np.flatnonzero(columns))
        return np.array([each.value(".") if each else np.nan for each in found])

    def is_remark(self, row: int) -> bool:
        """Whether it starts like a comment, or like "Region:"."""
        return any(_REMARK.match(cell) for cell in self.cells(row)[:1])

    def profile(self) -> tuple[Mask, Mask]:
        """The columns that the table uses, and those of them that hold numbers or dates."""
        counts = self.filled.sum(axis=1)
        usual = np.sort(counts)[-min(2, len(counts))] if (counts > 1).sum() > 2 else counts.max()
        wide = np.flatnonzero(counts > usual / 2)
        lower = wide[len(wide) // 2 :]  # the lower half has no header in it
        values, words = self.values[lower].sum(axis=0), self.words[lower].sum(axis=0)
        used = self.filled[lower].sum(axis=0) > len(lower) // 10
        return used, used & (values > 0) & (values >= words)


def _are_dates(texts: pa.Array) -> Mask:
    """The cells that are durations, or dates with either the day or the month first."""
    if not len(texts):
        return np.zeros(0, bool)
    found = ~np.isnan(read_dates(texts, True)) | matches(texts, DURATION)
    if (~found & matches(texts, DAY_AND_MONTH)).any():
        found |= ~np.isnan(read_dates(texts, False))
    return found


def _usual_in_their_column(marked: Mask) -> Mask:
    """The marked cells of those columns that have several, one of them below the second row.

    `marked` has a row for each column.
    """
    return marked & (marked[:, 2:].any(axis=1) & (marked.sum(axis=1) > 1))[:, None]
