"""Classifies the cells of a sheet's first or last rows, to find the table's header and footer."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.tables.values.arrow_buffers import (
    from_numpy,
    is_among,
    matches_pattern,
    to_numpy,
    whole,
)
from kmeans_core.tables.values.cells import as_text
from kmeans_core.tables.values.dates import DAY_AND_MONTH, read_dates
from kmeans_core.tables.values.durations import DURATION_PATTERN
from kmeans_core.tables.values.notations import ANY_ENDING
from kmeans_core.tables.values.numerals import CURRENCY, UNIT, digit_patterns, numeral
from kmeans_core.tables.values.parse import folded, says_missing

_REMARK = re.compile(r"\s*(#(?!\s*$|\d|[\w/]+[!?]?$)|//|\*|©|.*:\s*$)", re.DOTALL)
_NOTATED = re.compile(rf"[\W\d]{{0,24}}(?:{ANY_ENDING})")
_WORD = re.compile(rf"\s(?!(?:{CURRENCY}|{UNIT})$)[^\W\d_]{{3,}}")


@dataclass(frozen=True)
class EdgeRows:
    """Holds a few rows' texts, and masks of shape (rows, columns) that say what each cell is."""

    texts: list[list[str]]
    filled: Mask
    numbers: Mask
    dates: Mask  # marks the cells that hold dates or durations
    words: Mask  # marks the cells whose text is not a number, a date or a word for "missing"

    @classmethod
    def of(cls, grid: pa.Table) -> "EdgeRows":
        cells = pa.concat_arrays([as_text(whole(column)) for column in grid.columns])
        plain = folded(cells)
        shapes = digit_patterns(cells)
        spelled = shapes.dictionary.to_pylist()
        which = to_numpy(shapes.indices)
        parsed = [numeral(shape, ".") or numeral(shape, ",") for shape in spelled]
        is_number = np.array([found is not None for found in parsed], bool)
        # A number followed by letters may be an amount (361K) or a name (01 Cereals). It counts as
        # a number only if that is usual in its column.
        worded = np.array([bool(found and _WORD.fullmatch(found.suffix)) for found in parsed], bool)
        worded |= ~is_number & np.array([bool(_NOTATED.match(shape)) for shape in spelled], bool)
        numbers = (is_number & ~worded)[which] | is_among(plain, ("inf", "-inf"))
        numbers |= _usual_in_their_column(worded[which].reshape(grid.num_columns, -1)).ravel()
        dates = ~numbers & matches_pattern(cells, r"\d\d")
        dates[dates] = _are_dates(cells.filter(from_numpy(dates)))
        words = ~(numbers | dates | says_missing(cells))
        masks = (~is_among(plain, [""]), numbers, dates, words)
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
        """Return the texts of the row's filled cells."""
        return [self.texts[row][column].strip() for column in np.flatnonzero(self.filled[row])]

    def amounts(self, row: int, columns: Mask) -> Floats:
        found = (numeral(self.texts[row][column], ".") for column in np.flatnonzero(columns))
        return np.array([each.value(".") if each else np.nan for each in found])

    def is_remark(self, row: int) -> bool:
        """Return whether the row starts like a comment (#, //) or a caption ("Region:")."""
        return any(_REMARK.match(cell) for cell in self.cells(row)[:1])

    def profile(self) -> tuple[Mask, Mask]:
        """Return masks of the columns that the table uses, and of those with numbers or dates."""
        counts = self.filled.sum(axis=1)
        usual = np.sort(counts)[-min(2, len(counts))] if (counts > 1).sum() > 2 else counts.max()
        wide = np.flatnonzero(counts > usual / 2)
        lower = wide[len(wide) // 2 :]  # judge by the lower half, which is free of headers
        values, words = self.values[lower].sum(axis=0), self.words[lower].sum(axis=0)
        used = self.filled[lower].sum(axis=0) > len(lower) // 10
        return used, used & (values > 0) & (values >= words)


def _are_dates(texts: pa.Array) -> Mask:
    """Return a mask of the cells that are durations, or dates with the day or month first."""
    if not len(texts):
        return np.zeros(0, bool)
    found = ~np.isnan(read_dates(texts, True)) | matches_pattern(texts, DURATION_PATTERN)
    if (~found & matches_pattern(texts, DAY_AND_MONTH)).any():
        found |= ~np.isnan(read_dates(texts, False))
    return found


def _usual_in_their_column(marked: Mask) -> Mask:
    """Keep the marked cells only in columns that have several, not all in the first two rows.

    Such cells are data and not a header. `marked` has shape (columns, rows).
    """
    return marked & (marked[:, 2:].any(axis=1) & (marked.sum(axis=1) > 1))[:, None]
