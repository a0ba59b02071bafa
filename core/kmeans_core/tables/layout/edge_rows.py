"""A few rows from the top or the bottom of a sheet, for finding the table's edges."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.tables.values.arrow_buffers import among, matches, to_numpy, whole
from kmeans_core.tables.values.cells import as_text
from kmeans_core.tables.values.dates import read_dates
from kmeans_core.tables.values.numerals import numeral, shapes_of
from kmeans_core.tables.values.parse import folded
from kmeans_core.vocabulary.cells import MISSING_WORDS

_REMARK = re.compile(r"\s*(#(?!\s*$|\d|[\w/]+[!?]?$)|//|\*|©|.*:\s*$)", re.DOTALL)


@dataclass(frozen=True)
class Rows:
    """Each mask has a row for each row and a column for each column."""

    texts: list[list[str]]
    filled: Mask
    numbers: Mask
    dates: Mask
    words: Mask  # filled with neither a value nor a word for "missing"

    @classmethod
    def of(cls, grid: pa.Table) -> "Rows":
        cells = pa.concat_arrays([as_text(whole(column)) for column in grid.columns])
        plain = folded(cells)
        shapes = shapes_of(cells)
        spelled = shapes.dictionary.to_pylist()
        is_number = np.array([_is_number(shape) for shape in spelled], bool)
        numbers = is_number[to_numpy(shapes.indices)] | among(plain, ("inf", "-inf"))
        dates = ~numbers & matches(cells, r"\d\d")
        if dates.any():
            dates &= ~(np.isnan(read_dates(cells, True)) & np.isnan(read_dates(cells, False)))
        words = ~(numbers | dates | among(plain, MISSING_WORDS))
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
        """The filled ones."""
        return [self.texts[row][column].strip() for column in np.flatnonzero(self.filled[row])]

    def amounts(self, row: int, columns: Mask, decimal: str = ".") -> Floats:
        found = (numeral(self.texts[row][column], decimal) for column in np.flatnonzero(columns))
        return np.array([each.value(decimal) if each else np.nan for each in found])

    def is_remark(self, row: int) -> bool:
        """Whether it starts like a comment, or like "Region:"."""
        return any(_REMARK.match(cell) for cell in self.cells(row)[:1])

    def profile(self) -> tuple[Mask, Mask]:
        """The columns that the table uses, and those of them that hold numbers or dates."""
        counts = self.filled.sum(axis=1)
        usual = np.sort(counts)[-min(2, len(counts))] if (counts > 1).sum() > 2 else counts.max()
        wide = np.flatnonzero(counts > usual / 2)
        lower = wide[len(wide) // 2 :]  # clear of the header
        values, words = self.values[lower].sum(axis=0), self.words[lower].sum(axis=0)
        used = self.filled[lower].sum(axis=0) > len(lower) // 10
        return used, used & (values > 0) & (values >= words)


def _is_number(shape: str) -> bool:
    return bool(numeral(shape, ".") or numeral(shape, ","))
