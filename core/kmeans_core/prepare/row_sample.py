"""Samples a table's rows by their values, so that sorting the table changes no default."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.numerics.blocks import map_blocks
from kmeans_core.numerics.content_order import fast_argsort, stratified_sample
from kmeans_core.tables.table import Column, numbers_of

# The stand-in for a missing value in a row's sort key. Values are scaled from 0 to 1, so any
# unusual negative number does.
_GAP = -0.318


def sample_by_content(
    columns: Sequence[Column], limits: Sequence[int], seed: int, progress: Progress
) -> list[Ints]:
    """Return a sample of row numbers, rising, for each limit on their count.

    The rows drawn depend on the values of the number and category columns, but not on the order of
    the rows or the columns, nor on the units.
    """
    n_rows = len(columns[0].cells)
    order = np.arange(n_rows) if n_rows <= min(limits) else order_by_content(columns, progress)
    return [np.sort(stratified_sample(order, limit, seed)) for limit in limits]


def order_by_content(columns: Sequence[Column], progress: Progress) -> Ints:
    """Return all row numbers, in an order that depends only on the rows' values."""
    return fast_argsort(_keys(columns, progress)) if len(columns[0].cells) else np.arange(0)


def _keys(columns: Sequence[Column], progress: Progress) -> Floats:
    """Return a number for each row, which differs between any two rows that differ."""
    terms = []
    for column in sorted(columns, key=lambda column: column.name):
        progress.check()
        if column.kind in ("number", "category") and not column.style.names_source:
            values = numbers_of(column) if column.kind == "number" else column.categories()[0]
            low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
            weight = 1 + crc32(column.name.encode(errors="replace")) / 2**32
            if low < high:
                terms.append((values, low, weight / (high - low), weight * _GAP))

    def add_up(rows: slice) -> Floats:
        keys = np.zeros(rows.stop - rows.start)
        for values, low, factor, gap in terms:
            # `fmax` replaces each NaN with the stand-in for a missing value.
            keys += np.fmax((values[rows] - low) * factor, gap)
        return keys

    return np.concatenate(map_blocks(add_up, len(columns[0].cells), 16, progress))
