"""Reads a column's known values and its gaps, for preparing and for profiling."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.tables.table import Column, numbers_of


def known_values(column: Column, rows: Ints | None = None) -> Floats:
    """Return the numbers of the column, or of these rows of it, without the gaps."""
    values = numbers_of(column) if rows is None else numbers_of(column)[rows]
    return values[~np.isnan(values)]


def gaps(column: Column) -> Mask:
    """Return which rows have no value in the column."""
    return column.categories()[0] < 0 if column.numbers is None else np.isnan(column.numbers)


def is_mark(column: Column) -> bool:
    """Return whether the column holds one mark, such as "Y", and gaps, which then mean no."""
    return column.numbers is None and column.missing > 0 and len(column.categories()[1]) == 1
