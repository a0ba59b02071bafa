"""Describes the clustered array to a method: its columns, category levels and missing cells."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class PointColumn:
    """One column of the table, and where it lies in the array of points.

    A number or a rating takes one column of the array. A category takes one for each level, and
    that column is above zero in the rows that have the level.
    """

    name: str
    kind: Literal["number", "rating", "category"]
    start: int  # the index at which this column starts in the array of points
    levels: tuple[str, ...] = ()  # a category's levels, or a rating's words from low to high
    factor: float = 1.0  # what a number was multiplied by when it was scaled

    @property
    def span(self) -> slice:
        width = len(self.levels) if self.kind == "category" else 1
        return slice(self.start, self.start + width)

    def level_codes(self, points: Floats) -> Ints:
        """Return each row's index in a category's `levels`, or -1 if it has none of them."""
        indicators = points[:, self.span]
        return np.where(indicators.max(axis=1) > 0, indicators.argmax(axis=1), -1)


# The table columns that the points hold, from left to right. It is empty if the points are plain
# numbers, as they are once a distance metric has mixed the columns.
Columns = tuple[PointColumn, ...]


def category_spans(columns: Columns) -> list[slice]:
    """Return the columns of the array that each category of two or more levels takes."""
    return [c.span for c in columns if c.kind == "category" and len(c.levels) > 1]


def array_names(columns: Columns) -> list[str]:
    """Return a name for each column of the array, such as "Colour=red" for a level's indicator."""
    return [
        f"{column.name}={level}"
        for column in columns
        for level in (column.levels if column.kind == "category" else ("",))
    ]


@dataclass(frozen=True, eq=False)
class Gaps:
    """Marks which cells of the array were missing. The array holds a finite stand-in there."""

    rows: Ints  # the indices of the points with a missing value, in rising order
    cells: Mask  # true for each missing value; shape (len(rows), d)

    def of_subset(self, rows: Ints) -> "Gaps | None":
        """Return the missing cells of the given rows alone, or None if those rows are complete."""
        places = self.rows.searchsorted(rows)
        with_gaps = np.flatnonzero(self.rows.take(places, mode="clip") == rows)
        return Gaps(with_gaps, self.cells[places[with_gaps]]) if len(with_gaps) else None
