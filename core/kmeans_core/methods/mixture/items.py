"""Finds the columns that a mixture models as answers, and reads each row's answer to them.

Such a column is an *item*. A class gives each of its levels a probability, and not a mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.methods.columns import Columns, Gaps, PointColumn

# The most levels that a column may have to count as categorical. The longest usual rating scale
# runs from 0 to 10, and the longest list of codes to about 7.
_MOST_LEVELS = {"rating": 11, "number": 7}
_ROWS_CHECKED = 1_000  # the rows checked first, to rule out a continuous column quickly
# A category's 0/1 column counts as 1 if it is within this share of its range from its highest
# value.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Item:
    """Says how to read one answer from a row of the points."""

    start: int  # the index of the item's first column in the points
    # For an item in one column, the prepared value of each level, rising. Any other value counts
    # as the nearest of them.
    values: tuple[float, ...] = ()
    # For a category, the value above which each level's 0/1 column counts as 1.
    thresholds: tuple[float, ...] = ()

    @property
    def n_levels(self) -> int:
        return len(self.values or self.thresholds)

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + (len(self.thresholds) or 1))

    @property
    def midpoints(self) -> Floats:
        """Return the cut points halfway between the successive values of a rating."""
        return np.add(self.values[1:], self.values[:-1]) / 2

    def codes(self, points: Floats, gaps: Mask | None = None) -> Ints:
        """Return each row's level, or -1 for a gap or a level that the fit did not see."""
        if self.values:
            codes = self.midpoints.searchsorted(points[:, self.start])
            return codes if gaps is None else np.where(gaps[:, self.start], -1, codes)
        is_on = points[:, self.span] > self.thresholds
        if gaps is not None:
            is_on &= ~gaps[:, self.span]
        codes = np.full(len(points), -1, np.int16)
        for level in reversed(range(self.n_levels)):
            np.copyto(codes, level, where=is_on[:, level])
        return codes

    def shifted(self, shift: Floats) -> Self:
        """Return the item for points from which the row `shift` is subtracted."""
        if self.values:
            return replace(self, values=tuple((self.values - shift[self.span]).tolist()))
        return replace(self, thresholds=tuple((self.thresholds - shift[self.span]).tolist()))


def find_items(
    points: Floats, columns: Columns, gaps: Gaps | None, progress: Progress, *, ratings: bool
) -> tuple[Item, ...]:
    """Return an item for each category and, with `ratings`, for each number with few values."""
    items = []
    for column in columns:
        progress.check()
        if column.kind == "category" and len(column.levels) > 1:
            low, high = points[:, column.span].min(axis=0), points[:, column.span].max(axis=0)
            thresholds = np.where(high > low, high - _ROUNDING * (high - low), 0)
            items.append(Item(column.start, thresholds=tuple(thresholds.tolist())))
        elif ratings and (values := _few_values(points, column, gaps)):
            items.append(Item(column.start, values))
    return tuple(items)


def _few_values(points: Floats, column: PointColumn, gaps: Gaps | None) -> tuple[float, ...]:
    """Return the different values of a number or rating, or nothing if they are too many."""
    values, most = points[:, column.start], _MOST_LEVELS.get(column.kind, 0)
    if gaps:
        values = np.delete(values, gaps.rows[gaps.cells[:, column.start]])
    if len(np.unique(values[sample_rows(len(values), _ROWS_CHECKED)])) > most:
        return ()
    distinct = np.unique(values)
    return tuple(distinct.tolist()) if len(distinct) <= most else ()


def number_columns(items: Sequence[Item], width: int) -> Ints:
    """Return the indices of the points' columns that belong to no item."""
    is_number = np.ones(width, bool)
    for item in items:
        is_number[item.span] = False
    return np.flatnonzero(is_number)
