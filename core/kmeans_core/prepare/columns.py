"""Questions about a column that preparing and profiling both ask."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.tables.table import Column, numbers_of


def known_values(column: Column, rows: Ints | None = None) -> Floats:
    values = numbers_of(column) if rows is None else numbers_of(column)[rows]
    return values[~np.isnan(values)]


def gaps(column: Column) -> Mask:
    return column.categories()[0] < 0 if column.numbers is None else np.isnan(column.numbers)


def is_mark(column: Column) -> bool:
    """Whether the column holds one mark, such as "Y", or nothing: its blanks then mean no."""
    return column.numbers is None and column.missing > 0 and len(column.categories()[1]) == 1
