"""Finds the rows that occur in two of the stacked files, and so would be counted twice."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.base.notices import Notice
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import join_names, plural
from kmeans_core.tables.stacking.stack import source_column
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.arrow_buffers import to_numpy
from kmeans_core.tables.values.cells import as_text, take

SHARED_ROWS = "shared-rows"  # the name of the notice
_Hashes = NDArray[np.uint64]
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio (Fibonacci hashing)
# The leading bits of each row's hash that index a table of repeats. Its 4 MB stay in the
# processor's cache.
_FILTER_BITS = 22


def first_rows(table: Table) -> Ints:
    """Return the row at which each of the stacked files starts."""
    source = source_column(table)
    assert source is not None
    # Get the codes from a copy of the column, since the original would keep them in memory.
    codes = replace(source).levels()[0]
    return np.flatnonzero(np.append(True, codes[1:] != codes[:-1]))


def shared_rows(table: Table, names: Sequence[str], starts: Ints, progress: Progress) -> Ints:
    """Return the rows that repeat a row of an earlier stacked file in the named columns.

    `starts` holds each file's first row. Numbers and dates are compared by value, and first, so
    that few rows are left whose text must be compared.
    """
    columns = [table.column(name) for name in names]
    valued = [column for column in columns if column.numbers is not None]
    if not columns or any(_keeps_apart(numbers_of(column), starts) for column in valued):
        return np.empty(0, np.intp)
    rows, hashes = np.arange(table.n_rows, dtype=np.int32), np.zeros(table.n_rows, np.uint64)
    for group in (valued, [column for column in columns if column.numbers is None]):
        for column in group:
            progress.check()
            hashes ^= _codes(column, rows)
            hashes *= _MULTIPLIER
            hashes ^= hashes >> np.uint64(32)
        if group:
            repeats = _may_repeat(hashes)
            rows, hashes = rows[repeats], hashes[repeats]
    _, first, same = np.unique(hashes, return_index=True, return_inverse=True)
    parts = np.searchsorted(starts, rows, side="right")
    return rows[parts > parts[first][same]]


def shared_notice(table: Table, rows: Ints) -> list[Notice]:
    source = source_column(table)
    if not (len(rows) and source):
        return []
    files = join_names(as_text(take(source.cells, rows)).unique().to_pylist())
    count = plural(len(rows), "sampled row" if table.source_rows else "row")
    verb = "is" if len(rows) == 1 else "are"
    text = f"{count} of {files} {verb} also in an earlier file or sheet, and both copies count."
    return [Notice(SHARED_ROWS, text, (), tuple(rows.tolist()))]


def _may_repeat(hashes: _Hashes) -> Mask:
    """Return a mask of all hashes that occur twice, and of a few others that start alike."""
    ordered, shift = np.sort(hashes), np.uint64(64 - _FILTER_BITS)
    is_repeated = np.zeros(1 << _FILTER_BITS, bool)
    is_repeated[ordered[1:][ordered[1:] == ordered[:-1]] >> shift] = True
    del ordered  # free the sorted hashes before the next array of that size is made
    return is_repeated[(hashes >> shift).view(np.int64)]


def _keeps_apart(values: Floats, starts: Ints) -> bool:
    """Return whether the stacked files' values never overlap, as monthly files' dates do not."""
    lows, highs = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    ranges = sorted(zip(lows, highs, strict=True))
    return not np.isnan(lows).any() and all(a[1] < b[0] for a, b in pairwise(ranges))


def _codes(column: Column, rows: Ints) -> _Hashes:
    """Return a number for each of these rows, which is equal where their cells mean the same."""
    if column.numbers is None:
        texts = as_text(take(column.cells, rows))
        return to_numpy(texts.dictionary_encode().indices).astype(np.uint64)
    values = column.numbers[rows]
    values += 0.0  # adding zero turns -0.0 into 0.0
    values[np.isnan(values)] = np.inf  # give all missing values one bit pattern, as NaN has several
    return values.view(np.uint64)
